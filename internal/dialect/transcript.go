package dialect

import (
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
	// Clients put the role first, so this does not walk a long tool result.
	if role := message.Get("role").Text(); role != "assistant" && role != "model" {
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
