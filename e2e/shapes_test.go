package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	oslo, rome = `{"city":"Oslo"}`, `{"city":"Rome"}`

	// These are the function members of a call's pieces.
	wholeOslo  = `"function":{"name":"weather","arguments":"{\"city\":\"Oslo\"}"}`
	wholeRome  = `"function":{"name":"weather","arguments":"{\"city\":\"Rome\"}"}`
	objectOslo = `"function":{"name":"weather","arguments":` + oslo + `}`
	opening    = `"function":{"name":"weather","arguments":"{\"city\":"}`
	restOfOslo = `"function":{"arguments":"\"Oslo\"}"}`
	restOfRome = `"function":{"arguments":"\"Rome\"}"}`
)

// illShapedCalls has the members of each piece of tool_calls, and the arguments of the calls that they mean.
var illShapedCalls = []struct {
	name         string
	whole        bool
	pieces, want []string
}{
	{name: "no index", pieces: []string{`"id":"a",` + wholeOslo, `"id":"b",` + wholeRome}, want: []string{oslo, rome}},
	{name: "no index, in pieces", pieces: []string{`"id":"a",` + opening, restOfOslo, `"id":"b",` + opening, restOfRome}, want: []string{oslo, rome}},
	{name: "shared index", pieces: []string{`"index":0,"id":"a",` + wholeOslo, `"index":0,"id":"b",` + wholeRome}, want: []string{oslo, rome}},
	{name: "shared index and no id", pieces: []string{`"index":0,` + wholeOslo, `"index":0,` + wholeRome}, want: []string{oslo, rome}},
	{name: "index from 1", pieces: []string{`"index":1,"id":"a",` + opening, `"index":1,` + restOfOslo}, want: []string{oslo}},
	{name: "gap in the indexes", pieces: []string{`"index":0,"id":"a",` + wholeOslo, `"index":2,"id":"b",` + wholeRome}, want: []string{oslo, rome}},
	{name: "no id", pieces: []string{`"index":0,` + opening, `"index":0,` + restOfOslo}, want: []string{oslo}},
	{name: "empty id", pieces: []string{`"index":0,"id":"",` + wholeOslo, `"index":1,"id":"",` + wholeRome}, want: []string{oslo, rome}},
	{name: "id used twice", pieces: []string{`"index":0,"id":"a",` + wholeOslo, `"index":1,"id":"a",` + wholeRome}, want: []string{oslo, rome}},
	{name: "arguments as an object", pieces: []string{`"index":0,"id":"a",` + objectOslo}, want: []string{oslo}},
	{name: "whole, empty id and an object", whole: true, pieces: []string{`"id":"",` + objectOslo}, want: []string{oslo}},
	{name: "whole, id used twice", whole: true, pieces: []string{`"id":"a",` + wholeOslo, `"id":"a",` + wholeRome}, want: []string{oslo, rome}},
}

// TestReshapedCalls lets an agent run the calls. Its next request shows what its SDK assembled.
func TestReshapedCalls(t *testing.T) {
	for name, open := range map[string]opener{
		"python-raw":     inPython("raw_agent"),
		"python-stream":  inPython("helper_agent"),
		"node-raw":       inNode("openai", "rawAgent"),
		"node-stream":    inNode("openai", "helperAgent"),
		"node-run-tools": inNode("openai", "runTools"),
		"node-vercel":    inNode("vercel", "agent"),
	} {
		t.Run(name, func(t *testing.T) {
			tr := newTrial(t, sdk{open: open})
			for _, c := range illShapedCalls {
				t.Run(c.name, func(t *testing.T) {
					q := tr.provider.question(!c.whole, callsIn(c.pieces, c.whole), fakellm.Chat.Script(greeting, !c.whole))
					got := tr.proxied(t, q)
					requests := tr.provider.received(q)
					if got.err != nil || got.Ran != len(c.want) || len(requests) != 2 {
						t.Fatalf("got %+v and error %v after %d requests", got.answer, got.err, len(requests))
					}
					wantAnsweredCalls(t, requests[1].Body, c.want)
					wantRepair(t, tr.proxy.wantOutcome(t, q.id(), "completed end_turn"), "reshaped")
				})
			}
		})
	}
}

// callsIn spells a chat response with these pieces of tool calls.
func callsIn(pieces []string, whole bool) fakellm.Script {
	const envelope = `{"id":"c","object":%q,"created":1,"model":"m","choices":[{"index":0,%s,"finish_reason":%s}]}`
	var calls []string
	for _, members := range pieces {
		if strings.Contains(members, `"name"`) {
			members = `"type":"function",` + members
		}
		calls = append(calls, "{"+members+"}")
	}
	if whole {
		message := `"message":{"role":"assistant","content":null,"tool_calls":[` + strings.Join(calls, ",") + `]}`
		return fakellm.Script{ContentType: fakellm.JSON, Parts: [][]byte{fmt.Appendf(nil, envelope, "chat.completion", message, `"tool_calls"`)}}
	}
	chunk := func(delta, reason string) []byte {
		return fmt.Appendf(nil, "data: "+envelope+"\n\n", "chat.completion.chunk", `"delta":{`+delta+`}`, reason)
	}
	parts := [][]byte{chunk(`"role":"assistant"`, "null")}
	for _, call := range calls {
		parts = append(parts, chunk(`"tool_calls":[`+call+`]`, "null"))
	}
	return fakellm.Script{ContentType: fakellm.SSE, Parts: append(parts, chunk("", `"tool_calls"`), []byte("data: [DONE]\n\n"))}
}

// wantAnsweredCalls checks that a chat request holds calls of the weather tool
// with these arguments, each with an id of its own and a result under that id.
func wantAnsweredCalls(t *testing.T, body []byte, want []string) {
	t.Helper()
	var request struct {
		Messages []struct {
			ResultOf string `json:"tool_call_id"`
			Calls    []struct {
				ID       string
				Function struct{ Name, Arguments string }
			} `json:"tool_calls"`
		}
	}
	must(t, json.Unmarshal(body, &request))
	var arguments, ids, answered []string
	for _, message := range request.Messages {
		for _, call := range message.Calls {
			if call.Function.Name != "weather" || call.ID == "" || slices.Contains(ids, call.ID) {
				t.Errorf("a call has a wrong name or id: %s", body)
			}
			arguments, ids = append(arguments, call.Function.Arguments), append(ids, call.ID)
		}
		if message.ResultOf != "" {
			answered = append(answered, message.ResultOf)
		}
	}
	if !slices.Equal(arguments, want) || !slices.Equal(answered, ids) {
		t.Errorf("want a call and a result for each of %s, got %s", want, body)
	}
}

func wantRepair(t *testing.T, inv invocation, repair string) {
	t.Helper()
	if len(inv.Messages) == 0 || !slices.Contains(inv.Messages[0].Repairs, repair) {
		t.Errorf("the first response was not %s: %+v", repair, inv.Messages)
	}
}

func TestClosedStreams(t *testing.T) {
	reply := fakellm.Reply{Text: greeting.Text, Call: weatherCall.Call}
	anthropicSDKs := map[string]opener{"python": inPython("anthropic_stream"), "node": inNode("anthropic", "stream")}
	responsesSDKs := map[string]opener{"python": inPython("responses"), "node": inNode("openai", "responses")}
	for _, c := range []struct {
		name            string
		sdks            map[string]opener
		script          fakellm.Script
		ending, outcome string
	}{
		{
			"no message_stop", anthropicSDKs,
			withLastEvent(fakellm.Anthropic, endingIn("tool_use", reply), func([]byte) []byte { return nil }),
			"tool_use", "waiting",
		},
		{
			"empty output", responsesSDKs,
			withLastEvent(fakellm.Responses, reply, func(event []byte) []byte {
				return bytes.Replace(event, fakellm.Responses.Whole(reply), fakellm.Responses.Whole(fakellm.Reply{}), 1)
			}),
			"completed", "waiting",
		},
		{
			"completed, named incomplete", responsesSDKs,
			withLastEvent(fakellm.Responses, reply, renamed("response.completed", "response.incomplete")),
			"completed", "waiting",
		},
		{
			"incomplete, named completed", responsesSDKs,
			withLastEvent(fakellm.Responses, endingIn("max_output_tokens", reply), renamed("response.incomplete", "response.completed")),
			"max_output_tokens", "incomplete max_output_tokens",
		},
	} {
		for name, open := range c.sdks {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				tr := newTrial(t, sdk{open: open})
				q := tr.provider.question(true, c.script)
				tr.proxied(t, q).want(t, answer{Text: wholeGreeting, Call: wholeCall, Ending: c.ending})
				wantRepair(t, tr.proxy.wantOutcome(t, q.id(), c.outcome), "closed")
			})
		}
	}
}

func withLastEvent(form *fakellm.Form, reply fakellm.Reply, edit func([]byte) []byte) fakellm.Script {
	script := form.Script(reply, true)
	last := len(script.Parts) - 1
	script.Parts[last] = edit(script.Parts[last])
	return script
}

func renamed(from, to string) func([]byte) []byte {
	return func(event []byte) []byte { return bytes.ReplaceAll(event, []byte(from), []byte(to)) }
}
