package proxy

import (
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const asX = headerInvocation + ": x"

// wantEmptyEndings checks that later calls of x end by themselves, whole or streamed.
func (r *rig) wantEmptyEndings(reason, stopReason string, headers ...string) {
	r.t.Helper()
	before := len(r.provider.Requests())
	for _, stream := range modes {
		a := r.chat(stream, append(headers, asX)...).want(200, "choices.0.finish_reason", reason, "finishline.stop_reason", stopReason)
		a.wantHeaders("Content-Type: "+fakellm.Chat.ContentType(stream), asX, headerStopReason+": "+stopReason)
		equal(r.t, "has [DONE]", strings.HasSuffix(a.text, "data: [DONE]\n\n"), stream)
	}
	r.wantRequests(before)
}

func TestInterruptEndsAStreamWithTheTextSoFar(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.Hang))})
	a := r.stream(asX).until("Hello")
	r.steer("x", "interrupt", "").want(200, "id", "x")
	a.finish().want(200, "choices.0.finish_reason", "stop", "finishline.stop_reason", "interrupted").wantText("[DONE]")
	await(t, "the provider's connection to close", r.received(0).HungUp())
	r.steer("x", "interrupt", "").want(200, "status", "completed", "stop_reason", "interrupted")
	r.steer("x", "cancel", "").want(200, "status", "completed")
	r.wantEmptyEndings("stop", "interrupted")
}

func TestACallWithNoIDCanBeSteeredByTheOneItIsGiven(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.Hang))})
	a := r.stream().until("Hello")
	r.steer(a.Header.Get(headerInvocation), "interrupt", "").want(200)
	a.finish().want(200, "finishline.stop_reason", "interrupted")
}

func TestSteeringACallThatHasNoAnswerYet(t *testing.T) {
	type steering struct {
		scheme, verb string
		status       int
		path, value  string
	}
	each(t, map[string]steering{
		"interrupt in the handshake": {"https", "interrupt", 200, "finishline.stop_reason", "interrupted"},
		"interrupt before the head":  {"http", "interrupt", 200, "finishline.stop_reason", "interrupted"},
		"cancel in the handshake":    {"https", "cancel", 400, "error.code", "cancelled"},
		"cancel before the head":     {"http", "cancel", 400, "error.code", "cancelled"},
	}, func(t *testing.T, c steering) {
		provider := newByHand(t)
		r := newRig(t, setup{url: provider.url(c.scheme), config: "timeouts: {connect: 1m}"})
		caller := r.dial().write(posting(chatPath, question(true), asX))
		upstream := provider.accept()
		must(upstream.in.Peek(1))
		r.steer("x", c.verb, "").want(200)
		caller.answer().finish().want(c.status, c.path, c.value)
		upstream.wantClosed()
	})
}

func TestInterruptLetsAWholeAnswerOrABegunCallFinish(t *testing.T) {
	type interrupted struct {
		reply      fakellm.Reply
		stream     bool
		gate       int
		stopReason string
	}
	each(t, map[string]interrupted{
		"a call in a stream": {toolCall, true, 3, "interrupted"},
		"a whole call":       {toolCall, false, 0, "interrupted"},
		"whole text":         {hello, false, 0, "end_turn"},
	}, func(t *testing.T, c interrupted) {
		if c.reply.Call != nil {
			c.reply.Ending = "tool_calls"
		}
		script, open := gated(says(c.reply, c.stream), c.gate)
		r := newRig(t, setup{scripts: scripts(script)})
		caller := r.dial().write(posting(chatPath, question(c.stream), asX))
		var a *answer
		r.received(0)
		if c.stream {
			a = caller.answer().until("city")
		}
		r.steer("x", "interrupt", "").want(200)
		open()
		if a == nil {
			a = caller.answer()
		}
		a.finish().wantBody(200, bodyOf(script))
		r.get(controlPrefix+"x").want(200, "status", "completed", "stop_reason", c.stopReason)
	})
}

func TestSteeringBetweenCalls(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(says(toolCall, false))})
	r.chat(false, asX).wantHeaders(headerStatus + ": waiting")
	r.steer("x", "interrupt", "").want(200, "status", "completed", "stop_reason", "interrupted")
	r.wantEmptyEndings("stop", "interrupted")

	r.chat(false, headerInvocation+": y").want(200)
	r.steer("y", "cancel", "").want(200, "status", "cancelled")
	r.chat(true, headerInvocation+": y").want(400, "error.code", "cancelled")
	r.wantRequests(2)
}

func TestCancelFailsACallInFlightForGood(t *testing.T) {
	each(t, modes, func(t *testing.T, stream bool) {
		script := says(toolCall, stream)
		r := newRig(t, setup{scripts: scripts(stopsAfter(script, min(3, len(script.Parts)), fakellm.Hang))})
		caller := r.dial().write(posting(chatPath, question(stream), asX))
		r.received(0)
		if stream {
			a := caller.answer().until("city")
			r.steer("x", "cancel", "").want(200)
			a.finish().wantCut("cancelled")
		} else {
			r.steer("x", "cancel", "").want(200)
			caller.answer().finish().want(400, "error.code", "cancelled").wantHeaders(headerShouldRetry + ": false")
		}
		await(t, "the provider's connection to close", r.received(0).HungUp())
		r.steer("x", "cancel", "").want(200, "status", "cancelled")
		r.chat(stream, asX).want(400, "error.code", "cancelled", "error.finishline.status", "cancelled").wantHeaders(headerShouldRetry + ": false")
		r.wantRequests(1)
	})
}

func TestOneCallOfAnInvocationRunsAtATime(t *testing.T) {
	t.Parallel()
	script, open := gated(says(toolCall, true), 1)
	r := newRig(t, setup{scripts: scripts(script, plain(500, ""), says(hello, false))})
	first := r.stream(asX)
	r.chat(false, asX).want(409, "error.code", "invocation_busy").wantHeaders(asX, headerShouldRetry)
	open()
	first.finish().want(200)
	r.chat(false, asX).want(500)
	r.chat(false, asX).want(200)
	r.get(controlPrefix+"x").want(200, "status", "completed", "usage.model_calls", "2", "usage.input_tokens", "24")
}

const controlPrefix = "/v1/invocations/"

func TestInvocationsAreFoundUnderEveryBaseURL(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	r.chat(false, asX).want(200)
	for _, base := range []string{"/v1", "/p", "/p/v1"} {
		r.get(base+"/invocations/x").want(200, "status", "completed")
	}
	r.wantRequests(1)
}

func TestAWebPageCannotSteerATurnOnALentKey(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "providers: {p: {base_url: $URL, api_key_env: KEY}}", env: map[string]string{"KEY": "k"}})
	r.chat(false, asX).want(200)
	r.get(controlPrefix+"x", "Origin: https://page.example").want(403, "error.code", "origin_forbidden")
}
