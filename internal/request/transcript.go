package request

import (
	"iter"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// speaker says who made an item of a transcript.
type speaker uint8

const (
	byOther     speaker = iota // the system, or a tool
	byUser                     // a person, starting a new turn
	byModel                    // one model call
	byModelPart                // one model call, together with its neighbours of this kind
)

// Iterations counts the model's messages since the user's last one.
func (r *Request) Iterations() (count int64) {
	previous := byOther
	for _, item := range r.transcript.Items() {
		who := r.speaker(item)
		switch {
		case who == byUser:
			count = 0
		case who == byModel, who == byModelPart && previous != byModelPart:
			count++
		}
		previous = who
	}
	return count
}

// EndsInToolResult reports whether the model is to answer a tool's result.
func (r *Request) EndsInToolResult() (ends bool) {
	for _, item := range r.transcript.Items() {
		if !isInstruction(item) {
			ends = r.speaker(item) == byOther
		}
	}
	return ends
}

// isInstruction reports whether an item of a transcript is the application's own.
func isInstruction(item jsonscan.Value) bool {
	role := item.Get("role").Text()
	return role == "system" || role == "developer"
}

// foreignTexts yields, as JSON, what users and tools have put into a transcript.
func foreignTexts(transcript jsonscan.Value, speakerOf func(jsonscan.Value) speaker) iter.Seq[string] {
	return func(yield func(string) bool) {
		if transcript.IsString() && !yield(transcript.Raw) {
			return
		}
		for _, item := range transcript.Items() {
			texts := []string{item.Raw}
			if who := speakerOf(item); who == byModel || who == byModelPart {
				texts = resultsIn(item)
			}
			if !isInstruction(item) && slices.ContainsFunc(texts, func(text string) bool { return !yield(text) }) {
				return
			}
		}
	}
}

// resultsIn returns the results of the provider's own tools, which stand in the model's items.
func resultsIn(item jsonscan.Value) []string {
	results := []string{item.Member("output").Raw, item.Member("results").Raw}
	for _, block := range item.Member("content").Items() {
		if strings.HasSuffix(block.Get("type").Text(), "_result") {
			results = append(results, block.Raw)
		}
	}
	return results
}

// byRole reads a message of the APIs that have user and assistant roles. Some
// send tool results as the user, in a content block.
func byRole(message jsonscan.Value) speaker {
	switch message.Get("role").Text() {
	case "assistant":
		return byModel
	case "user":
		for _, block := range message.Member("content").Items() {
			if strings.HasSuffix(block.Get("type").Text(), "tool_result") || block.Get("toolResult").Exists() {
				return byOther
			}
		}
		return byUser
	}
	return byOther
}

// Prefix returns the text of the model's message in which the request ends, if it
// ends in one that has no call. The answer goes on from that text.
func (r *Request) Prefix() []byte {
	text, _ := openMessage(r.lastItem)
	return text
}

// openMessage reports whether a message is the model's and has no call, and returns its text if so.
func openMessage(message jsonscan.Value) (text []byte, open bool) {
	if role := message.Member("role").Text(); role != "assistant" && role != "model" {
		return nil, false
	}
	hasCall := false
	message.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "content", "parts":
			text = v.AppendText(text)
			for _, part := range v.Items() {
				text = part.Member("text").AppendText(text)
				hasCall = hasCall || part.Get("type").Text() == "tool_use" || part.Get("toolUse").Exists() || part.Get("functionCall").Exists()
			}
		case "tool_calls", "function_call":
			hasCall = hasCall || v.Filled()
		}
	})
	if hasCall {
		return nil, false
	}
	return text, true
}
