package store

import (
	"strconv"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// refusedTurn is a way to leave a turn whose next call must not reach the provider.
type refusedTurn struct {
	limits  turn.Limits
	leave   func(l *Ledger, c *testCall)
	verdict turn.Verdict
}

func (r refusedTurn) make(t *testing.T, l *Ledger, name string) (id string) {
	c := begin(t, l, Request{ID: name, Limits: r.limits}, turn.Proceed)
	c.Publish()
	r.leave(l, c)
	return c.text()
}

func stoppedTurns() map[string]refusedTurn {
	type control func(*Ledger, Owner, string) ([]byte, error)
	after := func(outcome normalize.Outcome, stop control) func(*Ledger, *testCall) {
		return func(l *Ledger, c *testCall) {
			c.end(outcome)
			show(stop(l, alice, c.text()))
		}
	}
	during := func(stop control) func(*Ledger, *testCall) {
		return func(l *Ledger, c *testCall) {
			show(stop(l, alice, c.text()))
			c.end(waiting)
		}
	}
	return map[string]refusedTurn{
		"cancelled":                {leave: after(waiting, (*Ledger).Cancel), verdict: turn.Cancelled},
		"cancelled in a call":      {leave: during((*Ledger).Cancel), verdict: turn.Cancelled},
		"cancelled by an operator": {leave: after(endTurn, (*Ledger).ForceCancel), verdict: turn.Cancelled},
		"interrupted":              {leave: after(waiting, (*Ledger).Interrupt), verdict: turn.EndStop},
		"interrupted in a call":    {leave: during((*Ledger).Interrupt), verdict: turn.EndStop},
	}
}

func spentTurns() map[string]refusedTurn {
	ends := func(outcome normalize.Outcome) func(*Ledger, *testCall) {
		return func(_ *Ledger, c *testCall) { c.end(outcome) }
	}
	budget := turn.Limits{MaxCost: callCost}
	capped := normalize.Outcome{Status: normalize.Incomplete, StopReason: normalize.MaxOutputTokens}
	return map[string]refusedTurn{
		"failed":     {budget, ends(normalize.Cut.Outcome()), turn.EndLength},
		"hung up":    {budget, ends(cancelled), turn.EndLength},
		"incomplete": {budget, ends(capped), turn.EndLength},
		"paused":     {turn.Limits{MaxOutputTokens: 20, OnExhausted: turn.OnExhaustedPause}, ends(capped), turn.Pause},
	}
}

// fillWithFinished fills each pool many times over with turns that have completed.
func fillWithFinished(t *testing.T, l *Ledger) {
	for i := range 100 {
		for _, id := range []string{"", "finished" + strconv.Itoa(i), ""} {
			c := begin(t, l, Request{ID: id}, turn.Proceed)
			if i%2 == 0 {
				c.end(endTurn)
				continue
			}
			leavePending(c, c.text())
			pollEnd(l, c.text())
		}
	}
}

func testOutlastsFinishedTurns(t *testing.T, name string, r refusedTurn) {
	o := Options{MaxInvocations: 5}
	w := watch(&o)
	l := openLedger(t, o, defaultTiming, time.Now)
	id := r.make(t, l, name)
	fillWithFinished(t, l)
	begin(t, l, Request{ID: id}, r.verdict)
	equal(t, "dropped for finished turns", w.dropped["invocation"].Load(), 0)

	l = openLedger(t, o, defaultTiming, time.Now)
	for i := range o.MaxInvocations + 1 {
		if name != "" {
			name += strconv.Itoa(i)
		}
		r.make(t, l, name)
	}
	equal(t, "dropped for its own kind", w.dropped["invocation"].Load(), 1)
}

func TestAStoppedTurnOutlastsFinishedOnes(t *testing.T) {
	for kind, r := range stoppedTurns() {
		t.Run(kind, func(t *testing.T) { testOutlastsFinishedTurns(t, "t", r) })
		t.Run(kind+", by its generated id", func(t *testing.T) { testOutlastsFinishedTurns(t, "", r) })
	}
}

func TestASpentTurnOutlastsFinishedOnes(t *testing.T) {
	for kind, r := range spentTurns() {
		t.Run(kind, func(t *testing.T) { testOutlastsFinishedTurns(t, "t", r) })
	}
}

func TestABackgroundResponseOutlastsFinishedTurns(t *testing.T) {
	for _, id := range []string{"t", ""} {
		l := openLedger(t, Options{MaxInvocations: 5}, defaultTiming, time.Now)
		c := begin(t, l, Request{ID: id, SessionID: "s"}, turn.Proceed)
		leavePending(c, "slow")
		fillWithFinished(t, l)
		for range 10 { // these share a pool with the background calls that sent no id
			twoChoices := answer(endTurn)
			twoChoices.Messages = append(twoChoices.Messages, twoChoices.Messages...)
			begin(t, l, Request{}, turn.Proceed).Settle(twoChoices, l.now())
		}
		equal(t, "settled", pollEnd(l, "slow"), true)
		equal(t, "the session", get(l, c.text()).Session.Cost, callCost)
	}
}

func TestADroppedBackgroundResponseIsCounted(t *testing.T) {
	o := Options{MaxInvocations: 5}
	w := watch(&o)
	l := openLedger(t, o, defaultTiming, time.Now)
	for i := range 8 {
		leavePending(begin(t, l, Request{}, turn.Proceed), strconv.Itoa(i))
	}
	equal(t, "dropped", w.dropped["background_response"].Load(), 3)
}

func TestASessionIsFavoredOnceItsBudgetRefusesACall(t *testing.T) {
	l := openLedger(t, Options{MaxInvocations: 5}, defaultTiming, time.Now)
	begin(t, l, Request{SessionID: "s"}, turn.Proceed).end(endTurn)
	budgeted := Request{SessionID: "s", Limits: turn.Limits{SessionBudget: callCost}}
	begin(t, l, budgeted, turn.EndLength)
	for i := range 10 {
		begin(t, l, Request{SessionID: strconv.Itoa(i)}, turn.Proceed).end(endTurn)
	}
	begin(t, l, budgeted, turn.EndLength)
}
