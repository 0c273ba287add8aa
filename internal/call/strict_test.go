package call

import (
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// strictReaders fail where a typed SDK would, or the provider when it gets the response back.
var strictReaders = map[*fakellm.Form]func([]gjson.Result) error{
	fakellm.Anthropic: readAnthropic, fakellm.Responses: readResponses, fakellm.Gemini: readGemini,
}

func eventsIn(stream []byte) (events []gjson.Result) {
	for line := range strings.Lines(string(stream)) {
		if data, ok := strings.CutPrefix(line, "data: "); ok {
			events = append(events, gjson.Parse(data))
		}
	}
	return events
}

func readAnthropic(events []gjson.Result) error {
	blocks, signatures, open, content := int64(0), 0, false, ""
	for _, e := range events {
		switch kind, index := e.Get("type").Str, e.Get("index").Int(); {
		case kind == "content_block_start" && !open && index == blocks:
			blocks, open, content = blocks+1, true, ""
		case kind == "content_block_delta" && open && index == blocks-1:
			content += e.Get("[delta.text,delta.signature,delta.partial_json].0").Str
			signatures += strings.Count(e.Get("delta.signature").Str, "sig-")
		case kind == "content_block_stop" && open && index == blocks-1 && content != "":
			open = false
		case strings.HasPrefix(kind, "content_block"), open && kind != "ping":
			return fmt.Errorf("out of order, or ends a block with no text or signature: %s", e.Raw)
		}
	}
	if signatures != 1 {
		return fmt.Errorf("it has %d signatures", signatures)
	}
	return nil
}

func readResponses(events []gjson.Result) error {
	var done []string
	var id, text string // of the open item
	ids := map[string]bool{}
	for n, e := range events {
		kind, item := strings.TrimPrefix(e.Get("type").Str, "response."), e.Get("item")
		ok := e.Get("sequence_number").Int() == int64(n) && (!e.Get("output_index").Exists() || e.Get("output_index").Int() == int64(len(done)))
		switch {
		case kind == "output_item.added":
			ok = ok && id == "" && !ids[item.Get("id").Str]
			id, text = item.Get("id").Str, ""
			ids[id] = true
		case kind == "output_item.done":
			ok = ok && item.Get("id").Str == id && strings.Join(stringsOf(item.Get("content.#.text")), "") == text
			id, done = "", append(done, item.Raw)
		case kind == "output_text.delta":
			text += e.Get("delta").Str
			fallthrough
		case e.Get("item_id").Exists():
			ok = ok && e.Get("item_id").Str == id && (kind != "output_text.done" || strings.HasSuffix(text, e.Get("text").Str))
		}
		if !ok {
			return fmt.Errorf("out of order: %s", e.Raw)
		}
	}
	output := events[len(events)-1].Get("response.output")
	if id != "" || output.Raw != "["+strings.Join(done, ",")+"]" {
		return errors.New("the closing event does not have the finished items")
	}
	kinds := strings.Join(stringsOf(output.Get("#.type")), " ")
	if !strings.HasPrefix(kinds, "reasoning") || strings.HasSuffix(kinds, "reasoning") || strings.Count(kinds, "function_call") > 1 {
		return fmt.Errorf("the items are %s", kinds)
	}
	return nil
}

func stringsOf(array gjson.Result) (all []string) {
	for _, item := range array.Array() {
		all = append(all, item.Str)
	}
	return all
}

func readGemini(events []gjson.Result) error {
	for _, e := range events {
		if !e.Get("candidates.0.content.parts.0").Exists() {
			return fmt.Errorf("a chunk has no parts: %s", e.Raw)
		}
	}
	return nil
}
