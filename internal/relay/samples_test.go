package relay

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/fakellm"
)

// Pieces of chat responses. A reason of null is written as JSON's, any other as a string.
const (
	null      = "\x00"
	envelope  = `"id":"c1","object":"chat.completion.chunk","created":1,"model":"m"`
	usedFive  = `"usage":{"prompt_tokens":3,"completion_tokens":5}`
	usageOnly = `data: {` + envelope + `,"choices":[],` + usedFive + "}\n\n"
	done      = "data: [DONE]\n\n"
	comment   = ": busy\n\n"
	overload  = `data: {"error":{"message":"busy","code":503}}` + "\n\n"

	role       = `"role":"assistant"`
	hello      = role + `,"content":"Hello"`
	world      = `"content":" world"`
	thought    = `"reasoning_content":"hmm"`
	wholeCall  = role + `,"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"n\":1}"}}]`
	halfCall   = role + `,"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"n\""}}]`
	restOfCall = `"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]`
	legacyCall = role + `,"function_call":{"name":"f","arguments":"{}"}`
)

// atCap is a request whose cap the samples' usage reaches, to a provider whose stop is believed.
var atCap = testOptions{Cap: 5, TrustStop: true}

var (
	textReply     = fakellm.Reply{Text: []string{"Hello", " \"wörld\"\n"}}
	reasonedReply = fakellm.Reply{Thought: []string{"hm", "m"}, Text: []string{"Let ", "me ", "see", "."}, Call: callReply.Call}
	callReply     = fakellm.Reply{Text: []string{"Let me see."}, Call: &fakellm.Call{Name: "f", Arguments: []string{`{"n"`, `:1}`}}}
)

func native(word string) string { return `"native_finish_reason":` + strconv.Quote(word) }

func choiceOf(index int, part, content, reason string, more ...string) string {
	word := strconv.Quote(reason)
	if reason == null {
		word = "null"
	}
	return fmt.Sprintf(`{"index":%d,%q:{%s},"finish_reason":%s}`, index, part, content, strings.Join(append([]string{word}, more...), ","))
}

// chunkOf returns an event for one choice. more are other members of the choice.
func chunkOf(index int, delta, reason string, more ...string) string {
	return `data: {` + envelope + `,"choices":[` + choiceOf(index, "delta", delta, reason, more...) + "]}\n\n"
}

func chunk(delta, reason string, more ...string) string { return chunkOf(0, delta, reason, more...) }

func bodyOf(choices ...string) string {
	return `{"id":"c1","choices":[` + strings.Join(choices, ",") + `],` + usedFive + `}`
}

func body(message, reason string, more ...string) string {
	return bodyOf(choiceOf(0, "message", message, reason, more...))
}

// with adds a top-level member to a body or event.
func with(document, member string) string {
	end := strings.LastIndexByte(document, '}')
	return document[:end] + "," + member + document[end:]
}
