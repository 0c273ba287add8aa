package proxy

import (
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// At these prices, costly takes one dollar.
const priced = "prices: {fake-model: {input: 0, output: 10000}}\n"

var costly = fakellm.Reply{Call: toolCall.Call, Usage: fakellm.Usage{Input: 12, Output: 100}}

// limit allows two costly calls.
type limit struct{ key, header, value, raised, stopReason string }

var limits = map[string]limit{
	"iterations": {"max_iterations", "Finishline-Max-Iterations", "2", "3", "max_iterations"},
	"tokens":     {"max_output_tokens", "Finishline-Max-Output-Tokens", "200", "300", "max_output_tokens"},
	"cost":       {"max_estimated_cost_usd", "Finishline-Max-Estimated-Cost-Usd", "1.5", "2.5", "max_estimated_cost"},
	"session":    {"session_budget_usd", "Finishline-Session-Budget-Usd", "1.5", "2.5", "session_budget"},
}

const inSession = headerSession + ": s"

func TestASpentLimitEndsTheTurn(t *testing.T) {
	each(t, limits, func(t *testing.T, l limit) {
		for _, c := range []struct{ config, header string }{
			{"", l.header + ": " + l.value},
			{"limits: {" + l.key + ": " + l.value + "}", "X-None: 1"},
			{"limits: {" + l.key + ": " + l.value + "}", l.header + ": " + l.raised},
		} {
			r := newRig(t, setup{config: priced + c.config, scripts: scripts(says(costly, false), says(costly, true))})
			r.chat(false, asX, inSession, c.header).want(200)
			r.chat(true, asX, inSession).want(200)
			r.wantRequests(2)
			r.wantEmptyEndings("length", l.stopReason, inSession)
			r.get(controlPrefix+"x").want(200, "status", "incomplete", "limits."+l.key, l.value, "usage.estimated_cost_usd", "2")
		}
	})
}

func TestAPausedTurnGoesOnOnceItsLimitIsRaised(t *testing.T) {
	each(t, limits, func(t *testing.T, l limit) {
		r := newRig(t, setup{config: priced, scripts: scripts(says(costly, false))})
		headers := []string{asX, inSession, l.header + ": " + l.value, "Finishline-On-Budget-Exhausted: pause"}
		r.chat(false, headers...).want(200)
		r.chat(false, headers...).want(200)
		for _, stream := range modes {
			r.chat(stream, headers...).want(402, "error.code", "paused", "error.finishline.stop_reason", l.stopReason).
				wantHeaders(headerStatus+": paused", headerShouldRetry+": false")
		}
		r.steer("x", "resume", `{"limits":{"`+l.key+`":`+l.value+`}}`).want(400, "error.code", "invalid_limits")
		r.steer("x", "resume", `{"limits":{"`+l.key+`":`+l.raised+`}}`).want(200, "status", "queued")
		r.chat(false, headers...).want(200)
		r.chat(false, headers...).want(402)
		r.wantRequests(3)
	})
}

func TestASessionsBudgetSpansItsInvocations(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: priced + "limits: {session_budget_usd: 1}", scripts: scripts(says(costly, false))})
	r.chat(false, inSession).wantHeaders(headerStatus + ": waiting")
	r.wantEmptyEndings("length", "session_budget", inSession)
	r.chat(false, headerSession+": other").wantHeaders(headerStatus + ": waiting")
}

func TestIterationsAreCountedInTheTranscriptOfACallWithNoID(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "limits: {max_iterations: 2}"})
	loop := func(rounds int) string {
		return `{"messages":[{"role":"user"}` + strings.Repeat(`,{"role":"assistant"},{"role":"tool"}`, rounds) + `]}`
	}
	r.post(chatPath, loop(1)).want(200, "choices.0.finish_reason", "stop")
	r.post(chatPath, loop(2)).want(200, "choices.0.finish_reason", "length", "finishline.stop_reason", "max_iterations")
	r.wantRequests(1)
}

func TestTheRequestsCapIsLoweredToWhatIsLeft(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "limits: {max_output_tokens: 250}", scripts: scripts(says(costly, false))})
	for i, c := range []struct{ sent, want string }{
		{`{"max_tokens":200}`, "200"}, {`{"max_tokens":200}`, "150"}, {`{"model":"m"}`, "50"},
	} {
		r.post(chatPath, c.sent, asX).want(200)
		equal(t, "the cap", gjson.GetBytes(r.received(i).Body, "max_tokens").Raw, c.want)
	}
}

func TestUsageThatALimitNeedsIsAskedForAndHidden(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: priced + "limits: {max_estimated_cost_usd: 5}", scripts: scripts(says(costly, true))})
	r.chat(true, asX).want(200, "usage", "")
	equal(t, "usage was asked for", gjson.GetBytes(r.received(0).Body, "stream_options.include_usage").Bool(), true)
	r.get(controlPrefix+"x").want(200, "usage.output_tokens", "100")
}

func TestACostLimitNeedsAPrice(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	r.chat(true, "Finishline-Max-Estimated-Cost-Usd: 1").want(402, "error.code", "budget_exceeded", detail, "estimated_cost_unavailable")
	r.wantRequests(0)
}

func TestTheDeadline(t *testing.T) {
	const deadline = "Finishline-Deadline: 700ms"
	hangs := func(reply fakellm.Reply, stream bool, parts int) setup {
		return setup{scripts: scripts(stopsAfter(says(reply, stream), parts, fakellm.Hang))}
	}
	each(t, map[string]func(*testing.T){
		"in text": func(t *testing.T) {
			r := newRig(t, hangs(hello, true, 2))
			r.chat(true, asX, deadline).want(200, "choices.0.finish_reason", "length", "finishline.stop_reason", "deadline").wantText("Hello", "[DONE]")
			await(t, "the provider's connection to close", r.received(0).HungUp())
			r.wantEmptyEndings("length", "deadline")
		},
		"in a tool call": func(t *testing.T) {
			newRig(t, hangs(toolCall, true, 3)).chat(true, deadline).wantCut("deadline_exceeded")
		},
		"in a whole body": func(t *testing.T) {
			newRig(t, hangs(hello, false, 1)).chat(false, deadline).want(504, "error.code", "deadline_exceeded")
		},
		"before the head": func(t *testing.T) {
			newRig(t, setup{scripts: scripts(silence)}).chat(true, "Finishline-Deadline: 100ms").want(504, "error.code", "deadline_exceeded")
		},
		"in the handshake": func(t *testing.T) {
			newRig(t, setup{url: newByHand(t).url("https")}).chat(true, "Finishline-Deadline: 100ms").want(504, "error.code", "deadline_exceeded")
		},
		"between calls": func(t *testing.T) {
			r := newRig(t, setup{scripts: scripts(says(toolCall, false))})
			r.chat(false, asX, deadline).want(200)
			time.Sleep(700 * time.Millisecond)
			r.wantEmptyEndings("length", "deadline")
		},
	}, func(t *testing.T, run func(*testing.T)) { run(t) })
}
