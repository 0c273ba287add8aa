package proxy

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const holding = "recover: {hold: calls}\n"

var halfACall = &fakellm.Call{Name: "weather", Arguments: []string{`{"city":"Pa`}}

func (a *answer) wantNoCall() *answer {
	a.t.Helper()
	if strings.Contains(a.text, "weather") || strings.Contains(a.text, "city") {
		a.t.Errorf("some of a call left: %s", a.text)
	}
	return a
}

func TestACapInsideAHeldCall(t *testing.T) {
	each(t, map[string]*fakellm.Form{"chat": fakellm.Chat, "anthropic": fakellm.Anthropic, "responses": fakellm.Responses, "cohere": fakellm.Cohere},
		func(t *testing.T, form *fakellm.Form) {
			for _, stream := range modes {
				reply := fakellm.Reply{Text: hello.Text, Call: halfACall, Ending: form.LengthWord}
				if form == fakellm.Anthropic && !stream {
					reply.Call = &fakellm.Call{Name: "weather"} // its whole body has an empty object
				}
				r := newRig(t, setup{config: holding, scripts: scripts(form.Script(reply, stream))})
				a := r.post("/p"+form.Path(stream), string(form.Request("Hi", stream)), named).wantNoCall()
				if form == fakellm.Chat || form == fakellm.Anthropic {
					a.want(http.StatusOK).wantText("Hello", `_reason":"`+form.LengthWord)
				} else {
					equal(t, "is an error", a.StatusCode == http.StatusBadGateway || a.err != nil, true)
				}
				r.wantInvocation("a", "error.code", "budget_exceeded")
			}
		})
}

func TestAnEndingWithoutItsCallKeepsTheProvidersUsageAndWord(t *testing.T) {
	t.Parallel()
	const usage = `"usage":{"prompt_tokens":900,"completion_tokens":40,"prompt_tokens_details":{"cached_tokens":800},"cost":0.5}`
	capped := chunks("a", role, content("So"), `"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"weather","arguments":"{"}}]}`, `"delta":{},"finish_reason":"length"`)
	capped.Parts = append(capped.Parts, []byte(`data: {"choices":[],`+usage+"}\n\ndata: [DONE]\n\n"))
	const word = "model_context_window_exceeded"
	overflowed := fakellm.Anthropic.Script(fakellm.Reply{Text: hello.Text, Call: halfACall, Ending: word, Usage: fakellm.Usage{Input: 9, Output: 2}}, true)

	r := newRig(t, setup{config: holding, scripts: scripts(capped, overflowed)})
	r.post(chatPath, withTools).want(http.StatusOK).wantNoCall().wantText(usage)
	a := r.post("/v1/messages", string(fakellm.Anthropic.Request("Hi", true))).want(http.StatusOK).wantNoCall()
	equal(t, "reason and tokens", [2]string{a.joined("delta.stop_reason"), a.joined("usage.output_tokens")}, [2]string{word, "2"})
}

func TestAWholeCallIsWithheldWhenItsResponseFails(t *testing.T) {
	each(t, modes, func(t *testing.T, stream bool) {
		r := newRig(t, setup{config: holding, scripts: scripts(says(fakellm.Reply{Text: hello.Text, Call: toolCall.Call, Ending: "content_filter"}, stream))})
		r.chat(stream).wantNoCall().wantJSON("error.code", "provider_error")
	})
}

func TestAnInterruptKeepsHeldTextAndDropsHeldCalls(t *testing.T) {
	forms := formsByName()
	delete(forms, "completions")
	each(t, forms, func(t *testing.T, form *fakellm.Form) {
		reply := fakellm.Reply{Text: hello.Text, Call: toolCall.Call}
		script := stopsAfter(form.Script(reply, true), form.Stream(reply).Ending, fakellm.Hang)
		r := newRig(t, setup{config: "recover: {hold: all}\nclosing_text: Stopped.\n", scripts: scripts(script)})
		a := r.send(r.request(http.MethodPost, "/p"+form.Path(true), strings.NewReader(string(form.Request("Hi", true))), named))
		r.steer("a", "interrupt", "")
		a.finish().want(http.StatusOK).wantNoCall()
		equal(t, "has either the held text or the closing text", strings.Contains(a.text, "Hello") != strings.Contains(a.text, "Stopped."), true)
		r.wantInvocation("a", "stop_reason", "interrupted")
	})
}

func TestHeartbeatsGoOnWhileOutputIsHeld(t *testing.T) {
	t.Parallel()
	script, open := gated(says(hello, true), 3)
	r := newRig(t, setup{config: "recover: {hold: all}\ntimeouts: {heartbeat: 10ms}\n", scripts: scripts(script)})
	a := r.stream().until(": ping\n: ping\n")
	equal(t, "text left", strings.Contains(a.text, "Hello"), false)
	open()
	equal(t, "the stream", strings.ReplaceAll(a.finish().text, ": ping\n", ""), bodyOf(script))
}

func TestTooMuchHeldIsOversized(t *testing.T) {
	t.Parallel()
	large := fakellm.Reply{Call: &fakellm.Call{Name: "weather", Arguments: strings.Split(`{"city":"`+strings.Repeat("a", 500)+`"}`, "")}}
	r := newRig(t, setup{config: "recover: {attempts: 3, hold: calls}\nmax_body_bytes: 65536\n", scripts: scripts(says(large, true))})
	equal(t, "end of the body", r.chat(true, named).wantNoCall().err, io.ErrUnexpectedEOF)
	r.wantInvocation("a", "error.details.reason", "oversized")
	r.wantRequests(1)
}
