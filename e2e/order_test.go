package e2e

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// assemblers are the SDKs' stream helpers, by language. Each offers the weather tool and gives its final
// message, with a notice if the events had other text or finished other calls. Responses are not stored.
var assemblers = map[*fakellm.Form]map[string]opener{
	fakellm.Chat:      {"python": inPython("final_chat"), "node": inNode("openai", "finalChat")},
	fakellm.Anthropic: {"python": inPython("final_message"), "node": inNode("anthropic", "finalMessage")},
	fakellm.Responses: {"python": inPython("final_response"), "node": inNode("openai", "finalResponse")},
}

var greetingAndCall = fakellm.Reply{Text: greeting.Text, Call: weatherCall.Call}

// A disorder is a stream that the proxy must repair, and the message that it means.
type disorder struct {
	name   string
	script fakellm.Script
	want   answer
}

func TestEventsOutOfOrder(t *testing.T) {
	for form, disorders := range map[*fakellm.Form][]disorder{
		fakellm.Chat: chatDisorders(), fakellm.Anthropic: anthropicDisorders(), fakellm.Responses: responsesDisorders(),
	} {
		t.Run(form.Name, func(t *testing.T) {
			a := newAssembly(t, form)
			for _, d := range disorders {
				t.Run(d.name, func(t *testing.T) { a.wantRepaired(t, d, "reshaped") })
			}
		})
	}
}

func TestLiftedCallsAreAssembled(t *testing.T) {
	markup := []string{"<tool", "_call>\n{\"name\": \"weather\", ", `"arguments": {"city":"Pa`, "ris\"}}\n</tool_call>"}
	for _, form := range []*fakellm.Form{fakellm.Anthropic, fakellm.Responses} {
		t.Run(form.Name, func(t *testing.T) {
			a := newAssembly(t, form, "--recover")
			for name, c := range map[string]struct {
				pieces []string
				text   string
			}{
				"alone":              {markup, ""},
				"after text":         {slices.Concat(greeting.Text, markup), wholeGreeting},
				"in the text's tail": {slices.Concat([]string{wholeGreeting + markup[0]}, markup[1:]), wholeGreeting},
			} {
				t.Run(name, func(t *testing.T) {
					want := answer{Text: c.text, Call: wholeCall, IDs: 1, Ending: form.ToolWord}
					a.wantRepaired(t, disorder{script: form.Script(fakellm.Reply{Text: c.pieces}, true), want: want}, "lifted")
				})
			}
		})
	}
}

// assembly is the assemblers of one API, with a provider and a proxy in front of that.
type assembly struct {
	askers   map[string]asker
	provider *provider
	proxy    *proxy
}

// newAssembly checks that each SDK reads a sound stream, so that a wrong message is the fault of a disorder.
func newAssembly(t *testing.T, form *fakellm.Form, flags ...string) assembly {
	a := assembly{askers: map[string]asker{}, provider: startProvider(t)}
	a.proxy = startProxy(t, a.provider, "", flags...)
	sound := a.provider.question(true, form.Script(endingIn(form.ToolWord, greetingAndCall), true))
	for language, open := range assemblers[form] {
		a.askers[language] = open(t)
		a.askers[language].at(t, a.provider.endpoint, sound).want(t, greetedAndCalled(form))
	}
	return a
}

func greetedAndCalled(form *fakellm.Form) answer {
	return answer{Text: wholeGreeting, Call: wholeCall, IDs: 1, Ending: form.ToolWord}
}

// wantRepaired checks that d misleads some SDK without the proxy, and none with it.
func (a assembly) wantRepaired(t *testing.T, d disorder, repair string) {
	misled := false
	for language, ask := range a.askers {
		direct := ask.at(t, a.provider.endpoint, a.provider.question(true, d.script))
		right := direct.err == nil && direct.answer == d.want
		misled = misled || !right
		t.Logf("%s without the proxy is right: %t, with %+v and error %v", language, right, direct.answer, direct.err)

		t.Run(language, func(t *testing.T) {
			q := a.provider.question(true, d.script)
			ask.at(t, a.proxy.route(), q).want(t, d.want)
			wantRepair(t, a.proxy.wantOutcome(t, q.id(), "waiting"), repair)
			a.provider.wantCalls(t, q, 1)
		})
	}
	if !misled {
		t.Error("every SDK is right without the proxy, so the stream shows nothing")
	}
	if t.Failed() {
		t.Logf("the provider sent:\n%s", bytes.Join(d.script.Parts, nil))
	}
}

func chatDisorders() []disorder {
	const (
		first, second = `"index":0,"id":"a",`, `"index":1,"id":"b",`
		namedRest     = `"index":0,"function":{"name":"weather","arguments":"\"Oslo\"}"}`
	)
	one := answer{Call: "weather" + oslo, IDs: 1, Ending: "tool_calls"}
	two := answer{Call: "weather" + oslo + "weather" + rome, IDs: 2, Ending: "tool_calls"}
	streamOf := func(pieces ...string) fakellm.Script { return callsIn(pieces, false) }
	return []disorder{
		{name: "name again with no id", script: streamOf(first+opening, namedRest), want: one},
		{name: "whole call again", script: streamOf(first+wholeOslo, first+wholeOslo), want: one},
		{name: "whole call after its pieces", script: streamOf(first+opening, `"index":0,`+restOfOslo, first+wholeOslo), want: one},
		{name: "whole call again before another", script: streamOf(first+wholeOslo, first+wholeOslo, second+wholeRome), want: two},
	}
}

func anthropicDisorders() []disorder {
	sound := fakellm.Anthropic.Stream(endingIn("tool_use", greetingAndCall)).Frames
	start, ending := sound[:1], sound[len(sound)-2:]
	text := func(index int) [][]byte {
		return blockEvents(index, `{"type":"text","text":""}`, `"type":"text_delta","text"`, greeting.Text...)
	}
	call := func(index int, id, arguments string) [][]byte {
		block := fmt.Sprintf(`{"type":"tool_use","id":%q,"name":"weather","input":{}}`, id)
		return blockEvents(index, block, `"type":"input_json_delta","partial_json"`, arguments[:10], arguments[10:])
	}
	open := func(block [][]byte) [][]byte { return block[:len(block)-1] }
	streamOf := func(events ...[][]byte) fakellm.Script {
		return fakellm.Script{ContentType: fakellm.SSE, Parts: slices.Concat(start, slices.Concat(events...), ending)}
	}
	first, second := call(1, "a", oslo), call(2, "b", rome)
	want := answer{Text: wholeGreeting, Call: "weather" + oslo + "weather" + rome, IDs: 2, Ending: "tool_use"}
	return []disorder{
		{name: "second message_start at once", script: streamOf(start, text(0), first, second), want: want},
		{name: "second message_start after a block", script: streamOf(text(0), start, first, second), want: want},
		{name: "block open at the next", script: streamOf(open(text(0)), open(first), second), want: want},
		{name: "block open at the ending", script: streamOf(text(0), first, open(second)), want: want},
		{name: "index from 1", script: streamOf(text(1), call(2, "a", oslo), call(3, "b", rome)), want: want},
		{name: "index skipped", script: streamOf(text(0), call(2, "a", oslo), call(3, "b", rome)), want: want},
		{name: "index of the text used again", script: streamOf(text(0), call(0, "a", oslo), call(1, "b", rome)), want: want},
		{name: "index of a call used again", script: streamOf(text(0), first, call(1, "b", rome)), want: want},
		{name: "id used twice", script: streamOf(text(0), first, call(2, "a", rome)), want: want},
	}
}

// blockEvents spells an Anthropic block from its start to its stop. delta is a delta's members, up to its piece.
func blockEvents(index int, block, delta string, pieces ...string) [][]byte {
	event := func(name, members string) []byte {
		return fmt.Appendf(nil, "event: %s\ndata: {\"type\":%[1]q,\"index\":%d%s}\n\n", name, index, members)
	}
	events := [][]byte{event("content_block_start", `,"content_block":`+block)}
	for _, piece := range pieces {
		events = append(events, event("content_block_delta", `,"delta":{`+delta+`:`+fakellm.Quote(piece)+`}`))
	}
	return append(events, event("content_block_stop", ""))
}

func responsesDisorders() []disorder {
	const (
		itemAdded = `"output_index":0,"item":{"id":"msg_1","type":"message","status":"in_progress"`
		partAdded = "response.content_part.added"
		ofTheCall = `"output_index":1`
		paris     = `{"city":"Paris"}`
	)
	without := func(marks ...string) fakellm.Script {
		script := fakellm.Responses.Script(greetingAndCall, true)
		for _, mark := range marks {
			script.Parts = slices.DeleteFunc(script.Parts, func(event []byte) bool { return bytes.Contains(event, []byte(mark)) })
		}
		return script
	}
	withObject := func(script fakellm.Script) fakellm.Script {
		for i, event := range script.Parts {
			script.Parts[i] = renamed(fakellm.Quote(paris), paris)(event)
		}
		return script
	}
	want := greetedAndCalled(fakellm.Responses)
	return []disorder{
		{name: "text with no item or part", script: without(itemAdded, partAdded), want: want},
		{name: "text with no part", script: without(partAdded), want: want},
		{name: "call only in the closing event", script: without(ofTheCall), want: want},
		{name: "arguments as an object", script: withObject(without("response.function_call_arguments.delta")), want: want},
		{name: "arguments as an object after deltas", script: withObject(without()), want: want},
		{name: "arguments as an object only in the closing event", script: withObject(without(ofTheCall)), want: want},
	}
}
