package store

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// model drives one invocation through two replicas, and tracks what it should show.
type model struct {
	replicas []*Ledger
	clock    *atomic.Int64
	id       string

	limits           turn.Limits
	started, paused  bool
	stopped          turn.Verdict // what every call gets once the turn is final; until then Proceed
	elapsed          time.Duration
	calls, output    int64
	cost, others     price.USD // others is the rest of the session's spend
	running, settled *testCall
}

// The clock stands still between steps, so that a deadline is met exactly.
func testRandomTurns(t *testing.T, open pair, turnsPerCheck int) {
	var now atomic.Int64
	now.Store(time.Now().UnixNano())
	a, b := open(t, Options{TTL: 10_000 * time.Hour}, func() time.Time { return time.Unix(0, now.Load()) })
	turns := 0
	rapid.Check(t, func(t *rapid.T) {
		for range turnsPerCheck {
			turns++
			m := &model{replicas: []*Ledger{a, b}, clock: &now, id: "t" + strconv.Itoa(turns), limits: drawLimits(t, 1)}
			m.limits.OnExhausted = rapid.SampledFrom([]turn.OnExhausted{turn.OnExhaustedPause, turn.OnExhaustedStop}).Draw(t, "action")
			m.run(t)
		}
	})
}

func (m *model) run(t *rapid.T) {
	steps := []func(*rapid.T){m.call, m.call, m.call, m.call, m.settle, m.settle, m.settle, m.settle,
		m.resume, m.resume, m.wait, m.wait, m.spendElsewhere, m.settleAgain, m.interrupt, m.cancel}
	m.call(t)
	for range 30 {
		steps[rapid.IntRange(0, len(steps)-1).Draw(t, "step")](t)
		m.check(t)
	}
	m.settle(t)
}

func drawLimits(t *rapid.T, scale int64) turn.Limits {
	draw := func(name string) int64 { return scale * max(rapid.Int64Range(-3, 4).Draw(t, name), 0) }
	return turn.Limits{
		MaxIterations: draw("iterations"), MaxOutputTokens: 25 * draw("tokens"), Deadline: time.Duration(draw("deadline")) * time.Second,
		MaxCost: callCost * price.USD(draw("cost")), SessionBudget: callCost * price.USD(draw("budget")),
	}
}

func (m *model) any(t *rapid.T) *Ledger { return m.replicas[rapid.IntRange(0, 1).Draw(t, "replica")] }

func (m *model) spent(needed int64) bool {
	l := m.limits
	return l.MaxIterations > 0 && m.calls >= l.MaxIterations ||
		l.MaxOutputTokens > 0 && m.output+needed > l.MaxOutputTokens ||
		l.MaxCost > 0 && m.cost >= l.MaxCost ||
		l.SessionBudget > 0 && m.cost+m.others >= l.SessionBudget
}

func (m *model) call(t *rapid.T) {
	r := Request{ID: m.id, SessionID: m.id, Limits: m.limits, MinOutput: rapid.Int64Range(1, 10).Draw(t, "needed")}
	if m.started {
		r.Limits = turn.Limits{MaxIterations: 1} // only the first call's count
	}
	want, late := turn.Proceed, m.limits.Deadline > 0 && m.elapsed >= m.limits.Deadline
	switch {
	case m.running != nil && m.stopped != turn.Cancelled:
		want = turn.Busy
	case m.stopped != turn.Proceed:
		want = m.stopped
	case m.paused, !late && m.spent(r.MinOutput) && m.limits.OnExhausted == turn.OnExhaustedPause:
		want, m.paused = turn.Pause, true
	case late, m.spent(r.MinOutput):
		want, m.stopped = turn.EndLength, turn.EndLength
	}
	l := m.any(t)
	c, got, err := try(l, r)
	m.started = true
	if err != nil || got.Verdict != want {
		t.Fatalf("verdict %d, error %v; want %d for %+v", got.Verdict, err, want, m)
	}
	if want != turn.Proceed {
		return
	}
	m.running = c
	if m.limits.MaxOutputTokens > 0 && got.OutputLeft != m.limits.MaxOutputTokens-m.output ||
		m.limits.Deadline > 0 && got.Deadline.Sub(l.now()) != m.limits.Deadline-m.elapsed {
		t.Fatalf("terms %+v for %+v", got, m)
	}
}

func (m *model) settle(t *rapid.T) {
	if m.running == nil {
		return
	}
	length := normalize.Outcome{Status: normalize.Incomplete, StopReason: normalize.MaxOutputTokens}
	outcome := rapid.SampledFrom([]normalize.Outcome{waiting, endTurn, length, cancelled, normalize.Cut.Outcome(), {Status: normalize.Running}}).Draw(t, "ending")
	result := answer(outcome)
	if outcome.Error != nil && rapid.Bool().Draw(t, "unanswered") {
		result = &turn.Result{Outcome: outcome}
	} else {
		m.calls, m.output, m.cost = m.calls+1, m.output+20, m.cost+callCost
	}
	if outcome == length && m.stopped == turn.Proceed && m.limits.MaxOutputTokens > 0 && m.output >= m.limits.MaxOutputTokens {
		m.paused = m.limits.OnExhausted == turn.OnExhaustedPause
		if !m.paused {
			m.stopped = turn.EndLength
		}
	}
	got := m.running.Settle(result, m.running.ledger.now())
	if record := get(m.any(t), m.id); string(got.Status) != record.Status || string(got.StopReason) != record.StopReason {
		t.Fatalf("the call was told %+v, and the record says %s", got, record.state())
	}
	m.running, m.settled = nil, m.running
}

func (m *model) settleAgain(*rapid.T) {
	if m.settled != nil {
		m.settled.end(endTurn)
	}
}

// control returns the status before it, and checks that an ended turn is left as it is.
func (m *model) control(t *rapid.T, seal turn.Seal, transition func(*turn.Invocation, time.Time) bool) normalize.Status {
	before := get(m.any(t), m.id)
	after := show(asJSON(m.any(t).stop(key{Owner: alice, ID: m.id}, seal, transition)))
	status := normalize.Status(before.Status)
	if status.Terminal() && (after.state() != before.state() || after.EndedAt != before.EndedAt) {
		t.Fatalf("%+v became %+v", before, after)
	}
	m.paused = false
	return status
}

// stoppable reports whether a turn is live, or an SDK might yet retry it.
func (m *model) stoppable(status normalize.Status) bool {
	return !status.Terminal() || m.stopped == turn.Proceed && (status == normalize.Failed || status == normalize.Cancelled)
}

func (m *model) interrupt(t *rapid.T) {
	if m.stoppable(m.control(t, turn.SealedByInterrupt, (*turn.Invocation).Interrupt)) {
		m.stopped = turn.EndStop
	}
}

func (m *model) cancel(t *rapid.T) {
	if m.stoppable(m.control(t, turn.SealedByCancel, (*turn.Invocation).Cancel)) {
		m.stopped = turn.Cancelled
	}
}

func (m *model) resume(t *rapid.T) {
	raised := drawLimits(t, 2)
	data, err := m.any(t).Resume(alice, m.id, raised, turn.Limits{})
	switch {
	case !m.paused && errors.Is(err, turn.ErrNotPaused), m.paused && errors.Is(err, turn.ErrNotRaised):
	case m.paused && show(data, err).state() == "queued":
		m.paused = false
		m.limits = turn.Limits{
			MaxIterations: cmp.Or(raised.MaxIterations, m.limits.MaxIterations), MaxOutputTokens: cmp.Or(raised.MaxOutputTokens, m.limits.MaxOutputTokens),
			MaxCost: cmp.Or(raised.MaxCost, m.limits.MaxCost), SessionBudget: cmp.Or(raised.SessionBudget, m.limits.SessionBudget),
			Deadline: cmp.Or(raised.Deadline, m.limits.Deadline), OnExhausted: m.limits.OnExhausted,
		}
	default:
		t.Fatalf("resume: %s, %v for %+v", data, err, m)
	}
}

func (m *model) wait(*rapid.T) {
	m.clock.Add(int64(time.Second / 2))
	if !m.paused {
		m.elapsed += time.Second / 2
	}
}

func (m *model) spendElsewhere(t *rapid.T) {
	c, _, _ := try(m.any(t), Request{SessionID: m.id})
	c.end(endTurn)
	m.others += callCost
}

var limitWords = []string{"max_iterations", "max_output_tokens", "max_estimated_cost", "session_budget"}

var stopReasons = map[string][]string{
	"queued": {""}, "running": {""}, "waiting": {""}, "failed": {""}, "cancelled": {""},
	"completed": {"end_turn", "interrupted"}, "paused": limitWords, "incomplete": append([]string{"deadline"}, limitWords...),
}

func (m *model) check(t *rapid.T) {
	got := get(m.any(t), m.id)
	finals := 0
	for _, message := range got.Messages {
		if message.Phase == "final_answer" {
			finals++
		}
	}
	for rule, holds := range map[string]bool{
		"stop_reason fits status":  slices.Contains(stopReasons[got.Status], got.StopReason),
		"error goes with failed":   (got.Error != nil) == (got.Status == "failed"),
		"ended_at goes with ended": (got.EndedAt != "") == normalize.Status(got.Status).Terminal(),
		"paused when it should be": (got.Status == "paused") == m.paused,
		"each call counts once":    got.Usage.Calls == m.calls && got.Usage.Output == m.output && got.Usage.Cost == m.cost,
		"the session adds up":      got.Session.Cost == m.cost+m.others,
		"one final answer at most": finals <= 1 && (finals == 1) == (got.StopReason == "end_turn"),
	} {
		if !holds {
			t.Fatalf("not so: %s\n%+v\n%+v", rule, got, m)
		}
	}
}
