package proxy

import (
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const twoAtOnce = "Finishline-Max-Parallel-Calls: 2"

var stalled = stopsAfter(says(hello, true), 2, fakellm.Hang)

func TestMaxParallelCallsHasADefaultAndACeiling(t *testing.T) {
	type source struct{ config, header string }
	each(t, map[string]source{
		"a header":                {"", twoAtOnce},
		"the config":              {"limits: {max_parallel_calls: 2}", "X-None: 1"},
		"a header above a config": {"limits: {max_parallel_calls: 2}", "Finishline-Max-Parallel-Calls: 64"},
		"a header below a config": {"limits: {max_parallel_calls: 8}", twoAtOnce},
	}, func(t *testing.T, c source) {
		r := newRig(t, setup{config: c.config, scripts: scripts(stalled)})
		r.stream(asX, c.header).until("Hello")
		r.stream(asX).until("Hello")
		r.chat(false, asX, "Finishline-Max-Parallel-Calls: 3").want(409, "error.code", "invocation_busy").wantText("max_parallel_calls")
		r.get(controlPrefix+"x").want(200, "status", "running", "limits.max_parallel_calls", "2")
		r.wantRequests(2)
	})
}

func TestABadMaxParallelCallsIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	for _, value := range []string{"0", "-1", "65", "4294967298", "many"} {
		r.chat(false, asX, "Finishline-Max-Parallel-Calls: "+value).want(400, "error.code", "invalid_header").wantText("from 1 to 64")
	}
	r.wantRequests(0)
}

func TestEachParallelCallIsToldItsOwnOutcome(t *testing.T) {
	t.Parallel()
	slow, open := gated(says(hello, true), 2)
	r := newRig(t, setup{config: "inline_outcome: true", scripts: scripts(slow, says(toolCall, false), stopsAfter(says(hello, true), 2, fakellm.Clean))})
	first := r.stream(asX, twoAtOnce).until("Hello")
	r.chat(false, asX).want(200, "finishline.status", "waiting").wantHeaders(headerStatus + ": waiting")
	r.chat(true, asX).wantCut("provider_error").wantJSON("error.finishline.status", "failed")
	r.get(controlPrefix+"x").want(200, "status", "running", "error", "", "ended_at", "")
	open()
	first.finish().want(200, "finishline.status", "completed")
	r.get(controlPrefix+"x").want(200, "status", "completed", "stop_reason", "end_turn")

	equal(t, "failures are logged", eventually(func() bool { return len(r.logLines("call failed")) == 1 }), true)
	metrics := r.getAdmin("/metrics").wantText(`status="waiting",stop_reason=""} 1`, `status="failed",stop_reason=""} 1`, `status="completed",stop_reason="end_turn"} 1`)
	equal(t, "a call is counted as running", strings.Contains(metrics.text, `status="running"`), false)
}

func TestAHangUpEndsOnlyItsOwnCall(t *testing.T) {
	t.Parallel()
	slow, open := gated(says(hello, true), 2)
	r := newRig(t, setup{scripts: scripts(slow, stalled)})
	staying := r.stream(asX, twoAtOnce).until("Hello")
	check(r.stream(asX).until("Hello").Body.Close())
	r.wantInvocation("x", "messages.#", "1", "status", "running")
	open()
	staying.finish().wantBody(200, bodyOf(slow))
	r.get(controlPrefix+"x").want(200, "status", "completed")
}

func TestAStopReachesEveryCall(t *testing.T) {
	type stop struct{ verb, status string }
	each(t, map[string]stop{"interrupt": {"interrupt", "completed"}, "cancel": {"cancel", "cancelled"}}, func(t *testing.T, c stop) {
		r := newRig(t, setup{scripts: scripts(stalled)})
		calls := []*answer{r.stream(asX, twoAtOnce).until("Hello"), r.stream(asX).until("Hello")}
		r.steer("x", c.verb, "").want(200)
		for i, a := range calls {
			if c.verb == "cancel" {
				a.finish().wantCut("cancelled")
			} else {
				a.finish().want(200, "choices.0.finish_reason", "stop", "finishline.stop_reason", "interrupted")
			}
			await(t, "the provider's connection to close", r.received(i).HungUp())
		}
		r.get(controlPrefix+"x").want(200, "status", c.status, "usage.model_calls", "2")
	})
}

func TestAnInterruptSealsATurnAfterASubAgentsAnswer(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(says(toolCall, false), says(hello, false))})
	r.chat(false, asX, twoAtOnce).wantHeaders(headerStatus + ": waiting")
	r.chat(false, asX).wantHeaders(headerStatus + ": completed")
	r.steer("x", "interrupt", "").want(200, "stop_reason", "end_turn")
	r.wantEmptyEndings("stop", "interrupted")
	r.get(controlPrefix+"x").want(200, "stop_reason", "interrupted")
}

func TestASpentLimitLetsCallsInFlightFinish(t *testing.T) {
	t.Parallel()
	slow, open := gated(says(hello, true), 2)
	r := newRig(t, setup{scripts: scripts(slow)})
	first := r.stream(asX, twoAtOnce, "Finishline-Max-Iterations: 1").until("Hello")
	r.wantEmptyEndings("length", "max_iterations")
	r.get(controlPrefix+"x").want(200, "status", "running")
	open()
	first.finish().wantBody(200, bodyOf(slow))
	r.get(controlPrefix+"x").want(200, "status", "incomplete", "stop_reason", "max_iterations")
}

func TestASubAgentResumesWhileAnotherRuns(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(stalled, says(hello, false))})
	r.stream(asX, twoAtOnce, "Finishline-Max-Iterations: 1", "Finishline-On-Budget-Exhausted: pause").until("Hello")
	r.chat(false, asX).want(402, "error.code", "paused", "error.finishline.stop_reason", "max_iterations").wantHeaders(headerStatus + ": paused")
	r.steer("x", "resume", `{"limits":{"max_iterations":2,"max_parallel_calls":1}}`).want(400, "error.code", "invalid_limits")
	r.steer("x", "resume", `{"limits":{"max_iterations":2}}`).want(200, "status", "running")
	r.chat(false, asX).want(200).wantHeaders(headerStatus + ": completed")
}
