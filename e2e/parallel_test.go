package e2e

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const parallelHeader = "Finishline-Max-Parallel-Calls"

// delegation is the lead agent's answer that starts both of its sub-agents.
var delegation = fakellm.Script{ContentType: fakellm.JSON, Parts: [][]byte{[]byte(`{
	"id": "lead", "object": "chat.completion", "model": "fake-model",
	"choices": [{"index": 0, "finish_reason": "tool_calls", "message": {"role": "assistant", "content": null, "tool_calls": [
		{"id": "call_1", "type": "function", "function": {"name": "north", "arguments": "{\"input\":\"Lille?\"}"}},
		{"id": "call_2", "type": "function", "function": {"name": "south", "arguments": "{\"input\":\"Nice?\"}"}}
	]}}],
	"usage": {"prompt_tokens": 12, "completion_tokens": 9, "total_tokens": 21}
}`)}}

func TestTwoSubAgentsShareATurn(t *testing.T) {
	f := startFleet(t, "")
	team := inNode("frameworks/agents", "team")(t)
	// start returns once both sub-agents are waiting for their answers, which come when gate is closed.
	start := func(t *testing.T, gate chan struct{}) (question, func() result) {
		report := fakellm.Chat.Script(fakellm.Reply{Text: []string{toolResult}}, false)
		report.Gates = map[int]<-chan struct{}{0: gate}
		q := f.provider.question(false, delegation, report, report, fakellm.Chat.Script(greeting, false)).with(parallelHeader, "2")
		wait := team.inBackground(t, f.a.route(), q)
		eventually(t, "both sub-agents are at the provider", func() bool { return len(f.provider.received(q)) == 3 })
		f.b.wantOutcome(t, q.id(), "running")
		return q, wait
	}

	t.Run("both answer", func(t *testing.T) {
		gate := make(chan struct{})
		q, wait := start(t, gate)
		close(gate)
		wait().want(t, answer{Text: wholeGreeting})
		if calls := f.b.wantOutcome(t, q.id(), "completed end_turn").Usage.ModelCalls; calls != 4 {
			t.Fatalf("the turn had %d calls, want 4", calls)
		}
		if last := f.provider.received(q)[3].Body; bytes.Count(last, []byte(toolResult)) != 2 {
			t.Errorf("the lead agent lacks an answer: %s", last)
		}
	})
	t.Run("one cancel stops both", func(t *testing.T) {
		q, wait := start(t, make(chan struct{}))
		f.b.signal(t, q.id(), "cancel")
		wait().wantRaised(t, "cancelled")
		for _, call := range f.provider.received(q)[1:] {
			wantHungUp(t, call)
		}
		f.provider.wantCalls(t, q, 3)
		f.a.wantOutcome(t, q.id(), "cancelled")
	})
}

func TestInterruptReachesParallelCallsOnBothReplicas(t *testing.T) {
	f := startFleet(t, "limits: {max_parallel_calls: 2}")
	q := f.provider.question(true, halfStream(fakellm.Chat, fakellm.Hang))
	waits := []func() result{chat.untilHalfway(t, f.a.route(), q), chat.untilHalfway(t, f.b.route(), q)}
	chat.at(t, f.a.route(), q).wantRefused(t, http.StatusConflict, "max_parallel_calls")
	f.a.signal(t, q.id(), "interrupt")
	for _, wait := range waits {
		wait().want(t, answer{Text: halfGreeting, Ending: "stop"})
	}
	f.b.wantOutcome(t, q.id(), "completed interrupted")
}

func TestKilledReplicaFreesOnlyItsOwnCalls(t *testing.T) {
	f := startFleet(t, "limits: {max_parallel_calls: 2}")
	stalled := halfStream(fakellm.Chat, fakellm.Hang)
	q := f.provider.question(true, stalled, stalled, fakellm.Chat.Script(greeting, true))
	lost, alive := chat.untilHalfway(t, f.a.route(), q), chat.untilHalfway(t, f.b.route(), q)
	f.a.kill()
	lost().wantRaised(t, "")

	chat.onceFree(t, f.b, q).want(t, greeted)
	f.b.wantOutcome(t, q.id(), "running")
	f.b.signal(t, q.id(), "interrupt")
	alive().want(t, answer{Text: halfGreeting, Ending: "stop"})
	f.b.wantOutcome(t, q.id(), "completed interrupted")
}
