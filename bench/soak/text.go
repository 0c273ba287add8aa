package main

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// tagPrefix starts every piece of a prompt or an answer, and every key.
const tagPrefix = "soaktag"

// tag returns piece i of a call's text. The index comes first, so that no two
// pieces of an answer begin with the same 16 bytes.
func tag(number, i int) string { return fmt.Sprintf("%s-%03d-%07d;", tagPrefix, i, number) }

// tags gives each whole tag in data, with the number of its call.
func tags(data []byte) iter.Seq2[[]byte, int] {
	const numberAt, longest = len(tagPrefix + "-000-"), 32
	return func(yield func([]byte, int) bool) {
		for rest := data; ; rest = rest[len(tagPrefix):] {
			at := bytes.Index(rest, []byte(tagPrefix))
			if at < 0 {
				return
			}
			rest = rest[at:]
			end := bytes.IndexByte(rest[:min(len(rest), longest)], ';')
			if end <= numberAt {
				continue
			}
			if number, err := strconv.Atoi(string(rest[numberAt:end])); err == nil && !yield(rest[:end+1], number) {
				return
			}
		}
	}
}

func hasForeignTag(data []byte, own int) bool {
	for _, number := range tags(data) {
		if number != own {
			return true
		}
	}
	return false
}

// textPaths says where an API's events have their new text. Chat, Responses and
// Anthropic also have the arguments of a call here.
var textPaths = map[string][]string{
	"chat":                {"choices.0.delta.content", "choices.0.delta.tool_calls.0.function.arguments"},
	"completions":         {"choices.0.text"},
	"responses":           {"delta"},
	"anthropic":           {"delta.text", "delta.partial_json"},
	"gemini":              {"candidates.0.content.parts.0.text"},
	"gemini_interactions": {"delta.text"},
	"cohere":              {"delta.message.content.text"},
	"bedrock":             {"delta.text"},
	"ollama":              {"message.content"},
}

// said returns the text that a client would read in a stream, or the tags of a whole body.
// It uses none of the proxy's parsers, so that it cannot share a fault with them.
func said(p *plan, body []byte) string {
	var text strings.Builder
	if !p.stream {
		for piece := range tags(body) {
			text.Write(piece)
		}
		return text.String()
	}
	for _, event := range events(p.form, body) {
		for _, path := range textPaths[p.form.API] {
			text.WriteString(gjson.Get(event, path).Str)
		}
	}
	return text.String()
}

// events returns the JSON of each event in a stream.
func events(form *fakellm.Form, body []byte) (found []string) {
	if form.StreamType == fakellm.EventStream {
		const prelude, checksum = 12, 4
		for len(body) >= prelude {
			size, headers := int(binary.BigEndian.Uint32(body)), int(binary.BigEndian.Uint32(body[4:]))
			if size > len(body) || prelude+headers+checksum > size {
				break
			}
			found, body = append(found, string(body[prelude+headers:size-checksum])), body[size:]
		}
		return found
	}
	if form.StreamType == fakellm.SSE {
		return serverSentEvents(string(body))
	}
	// In the other framings, the samples have each event on a line of its own.
	for line := range strings.Lines(string(body)) {
		if at := strings.IndexByte(line, '{'); at >= 0 {
			found = append(found, line[at:])
		}
	}
	return found
}

// serverSentEvents returns the data of each event, and of a last event that has no terminator.
func serverSentEvents(body string) (found []string) {
	lineEnds := strings.NewReplacer("\r\n", "\n", "\r", "\n")
	for event := range strings.SplitSeq(lineEnds.Replace(body), "\n\n") {
		data := ""
		for line := range strings.Lines(event) {
			if value, ok := strings.CutPrefix(line, "data:"); ok {
				data += value
			}
		}
		if data != "" {
			found = append(found, data)
		}
	}
	return found
}

// compareText judges the text that a caller got. It must be a start of all, and at least least.
func compareText(got, least, all string) violation {
	if strings.HasPrefix(all, got) && len(got) >= len(least) {
		return violation{}
	}
	left := map[string]int{}
	for piece := range tags([]byte(all)) {
		left[string(piece)]++
	}
	doubled := len(got) > len(all)
	for piece := range tags([]byte(got)) {
		left[string(piece)]--
		doubled = doubled || left[string(piece)] < 0
	}
	if doubled {
		return violation{textDoubled, "the caller got text twice, or text that is not of the answer"}
	}
	return violation{textLost, "a part of the text is missing or out of place"}
}
