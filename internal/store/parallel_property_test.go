package store

import (
	"errors"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// parallelModel drives a turn of parallel calls through two replicas, and tracks its exact outcome.
type parallelModel struct {
	replicas []*Ledger
	id       string
	limits   turn.Limits

	running  []*testCall
	answered int64
	refusal  turn.Verdict      // what every call gets; Proceed if nothing has stopped or paused the turn
	standing normalize.Outcome // what goes with refusal
	idle     normalize.Outcome // the outcome when no call is running
}

func testRandomParallelTurns(t *testing.T, open pair, turnsPerCheck int) {
	a, b := open(t, Options{}, time.Now)
	turns := 0
	rapid.Check(t, func(t *rapid.T) {
		for range turnsPerCheck {
			turns++
			m := &parallelModel{replicas: []*Ledger{a, b}, id: "t" + strconv.Itoa(turns), limits: drawLimits(t, 2)}
			m.limits.Deadline, m.limits.MaxParallel = 0, rapid.Int32Range(2, 4).Draw(t, "parallel")
			m.limits.OnExhausted = rapid.SampledFrom([]turn.OnExhausted{turn.OnExhaustedPause, turn.OnExhaustedStop}).Draw(t, "action")
			m.run(t)
		}
	})
}

func (m *parallelModel) run(t *rapid.T) {
	steps := slices.Concat(slices.Repeat([]func(*rapid.T){m.call, m.settle, m.call, m.settle, m.call, m.resume}, 4), []func(*rapid.T){m.stop})
	m.call(t)
	for range 30 {
		steps[rapid.IntRange(0, len(steps)-1).Draw(t, "step")](t)
		m.check(t)
	}
	for len(m.running) > 0 {
		m.settle(t)
		m.check(t)
	}
}

func (m *parallelModel) any(t *rapid.T) *Ledger {
	return m.replicas[rapid.IntRange(0, 1).Draw(t, "replica")]
}

func (m *parallelModel) cost() price.USD { return callCost * price.USD(m.answered) }

func (m *parallelModel) lacksOutput() bool {
	return m.limits.MaxOutputTokens > 0 && 20*m.answered >= m.limits.MaxOutputTokens
}

func (m *parallelModel) spentLimit() normalize.StopReason {
	switch l := m.limits; {
	case l.MaxIterations > 0 && m.answered+int64(len(m.running)) >= l.MaxIterations:
		return normalize.MaxIterations
	case m.lacksOutput():
		return normalize.MaxOutputTokens
	case l.MaxCost > 0 && m.cost() >= l.MaxCost:
		return normalize.MaxEstimatedCost
	case l.SessionBudget > 0 && m.cost() >= l.SessionBudget:
		return normalize.SessionBudget
	}
	return ""
}

func (m *parallelModel) exhaust(limit normalize.StopReason) {
	m.refusal, m.standing = turn.EndLength, normalize.Outcome{Status: normalize.Incomplete, StopReason: limit}
	if m.limits.OnExhausted == turn.OnExhaustedPause {
		m.refusal, m.standing.Status = turn.Pause, normalize.Paused
	}
}

func (m *parallelModel) call(t *rapid.T) {
	want, told := turn.Busy, normalize.Outcome{Status: normalize.Running}
	if len(m.running) < int(m.limits.MaxParallel) || m.refusal == turn.Cancelled {
		if limit := m.spentLimit(); limit != "" && m.refusal == turn.Proceed {
			m.exhaust(limit)
		}
		want = m.refusal
		if want != turn.Proceed {
			told, m.idle = m.standing, m.standing
		}
	}
	c, got, err := try(m.any(t), Request{ID: m.id, SessionID: m.id, Limits: m.limits})
	if err != nil || got.Verdict != want {
		t.Fatalf("verdict %d, error %v; want %d for %+v", got.Verdict, err, want, m)
	}
	m.wantTold(t, c, told)
	if want == turn.Proceed {
		m.running = append(m.running, c)
	}
}

func (m *parallelModel) settle(t *rapid.T) {
	if len(m.running) == 0 {
		return
	}
	i := rapid.IntRange(0, len(m.running)-1).Draw(t, "call")
	c := m.running[i]
	m.running = slices.Delete(m.running, i, i+1)
	length := normalize.Outcome{Status: normalize.Incomplete, StopReason: normalize.MaxOutputTokens}
	own := rapid.SampledFrom([]normalize.Outcome{waiting, endTurn, length, cancelled, normalize.Cut.Outcome()}).Draw(t, "ending")
	result := &turn.Result{Outcome: own}
	if own.Error == nil {
		result = answer(own)
		m.answered++
	}
	switch {
	case m.refusal == turn.Cancelled, m.refusal == turn.EndStop && own == waiting:
		own = m.standing
	case (m.refusal == turn.Proceed || m.refusal == turn.Pause) && own == length && m.lacksOutput():
		m.exhaust(normalize.MaxOutputTokens)
		own = m.standing
	}
	m.idle = own
	if m.refusal != turn.Proceed {
		m.idle = m.standing
	}
	c.Settle(result, time.Now())
	m.wantTold(t, c, own)
}

func (m *parallelModel) stop(t *rapid.T) {
	seal, transition, refusal, outcome := turn.SealedByInterrupt, (*turn.Invocation).Interrupt, turn.EndStop, interrupted
	if rapid.Bool().Draw(t, "cancel") {
		seal, transition, refusal, outcome = turn.SealedByCancel, (*turn.Invocation).Cancel, turn.Cancelled, cancelled
	}
	if _, err := m.any(t).stop(key{Owner: alice, ID: m.id}, seal, transition); err != nil {
		t.Fatal(err)
	}
	live := m.refusal != turn.Cancelled && (len(m.running) > 0 || !m.idle.Status.Terminal())
	if live || m.refusal == turn.Proceed {
		m.refusal, m.standing = refusal, outcome
	}
	if live {
		m.idle = outcome
	}
}

func (m *parallelModel) resume(t *rapid.T) {
	raised := m.limits
	raised.MaxIterations, raised.MaxOutputTokens = m.answered+int64(len(m.running))+2, 20*m.answered+50
	raised.MaxCost, raised.SessionBudget = m.cost()+3*callCost, m.cost()+4*callCost
	switch _, err := m.any(t).Resume(alice, m.id, raised, turn.Limits{}); {
	case m.refusal != turn.Pause && errors.Is(err, turn.ErrNotPaused):
	case m.refusal == turn.Pause && err == nil:
		m.limits, m.refusal, m.idle = raised, turn.Proceed, normalize.Outcome{Status: normalize.Queued}
	default:
		t.Fatalf("resume: %v for %+v", err, m)
	}
}

func stateOf(o normalize.Outcome) string {
	return shown{Status: string(o.Status), StopReason: string(o.StopReason), Error: o.Error}.state()
}

func (m *parallelModel) wantTold(t *rapid.T, c *testCall, want normalize.Outcome) {
	if told, copied := stateOf(c.Outcome()), show(c.AppendJSON(nil), nil).state(); told != stateOf(want) || copied != told {
		t.Fatalf("the call was told %q, and its copy says %q; want %q for %+v", told, copied, stateOf(want), m)
	}
}

func (m *parallelModel) check(t *rapid.T) {
	got, want := get(m.any(t), m.id), stateOf(m.idle)
	if len(m.running) > 0 && m.refusal != turn.Cancelled {
		want = "running"
	}
	final := slices.IndexFunc(got.Messages, func(message struct{ Phase, Model string }) bool { return message.Phase == "final_answer" })
	for rule, holds := range map[string]bool{
		"the outcome is " + want:   got.state() == want,
		"ended_at goes with ended": (got.EndedAt != "") == normalize.Status(got.Status).Terminal(),
		"each call counts once":    got.Usage.Calls == m.answered && got.Usage.Output == 20*m.answered && got.Usage.Cost == m.cost(),
		"the session adds up":      got.Session.Cost == m.cost(),
		"the final answer is last": final < 0 && got.StopReason != "end_turn" || final == len(got.Messages)-1 && got.StopReason == "end_turn",
	} {
		if !holds {
			t.Fatalf("not so: %s\n%+v\n%+v", rule, got, m)
		}
	}
}
