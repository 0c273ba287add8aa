package store

import (
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

func atOnce(id string, n int32) Request {
	return Request{ID: id, SessionID: id, Limits: turn.Limits{MaxParallel: n}}
}

func testParallelBound(t *testing.T, a, b *Ledger) {
	const most, callers = 64, 80
	var verdicts [turn.Unpriced + 1]atomic.Int32
	var begun, ended sync.WaitGroup
	begun.Add(callers)
	for i := range callers {
		ended.Go(func() {
			c, admission, err := try([]*Ledger{a, b}[i%2], atOnce("t", most))
			if err == nil {
				verdicts[admission.Verdict].Add(1)
			}
			begun.Done()
			begun.Wait()
			c.end(waiting)
		})
	}
	ended.Wait()
	equal(t, "admitted", verdicts[turn.Proceed].Load(), most)
	equal(t, "busy", verdicts[turn.Busy].Load(), callers-most)
	got := get(a, "t")
	equal(t, "the turn", fmt.Sprint(got.state(), got.Usage, got.Session), "waiting{1280 64 1.92} {1.92}")
}

func testParallelOutcomes(t *testing.T, a, b *Ledger) {
	r := atOnce("t", 3)
	first, second, third := begin(t, a, r, turn.Proceed), begin(t, b, r, turn.Proceed), begin(t, a, r, turn.Proceed)
	equal(t, "one too many", show(begin(t, b, r, turn.Busy).AppendJSON(nil), nil).state(), "running")
	equal(t, "a failure", second.end(normalize.Cut.Outcome()).Status, normalize.Failed)
	equal(t, "its own copy", show(second.AppendJSON(nil), nil).state(), "failed provider_error")
	equal(t, "an answer", third.end(endTurn), endTurn)
	equal(t, "meanwhile", get(b, "t").state(), "running")
	equal(t, "the last", first.end(waiting), waiting)
	equal(t, "the turn", get(b, "t").state(), "waiting")
}

func testParallelStop(t *testing.T, a, b *Ledger) {
	for id, want := range map[string]normalize.Outcome{"interrupt": interrupted, "cancel": cancelled} {
		r := atOnce(id, 4)
		r.Limits.MaxIterations = 3
		calls := []*testCall{begin(t, a, r, turn.Proceed), begin(t, b, r, turn.Proceed), begin(t, b, r, turn.Proceed)}
		begin(t, a, r, turn.EndLength) // which leaves the others running
		_, err := map[string]func(Owner, string) ([]byte, error){"interrupt": a.Interrupt, "cancel": a.Cancel}[id](alice, id)
		equal(t, "error", err, nil)
		for _, c := range calls {
			eventually(t, id, map[string]*atomic.Int32{"interrupt": &c.interrupts, "cancel": &c.cancels}[id].Load, 1)
			equal(t, "a call's outcome", c.end(waiting), want)
		}
		got := get(b, id)
		equal(t, "the turn", fmt.Sprint(got.Status, got.Usage), string(want.Status)+"{60 3 0.09}")
	}
}

func testParallelPause(t *testing.T, a, b *Ledger) {
	r := atOnce("t", 2)
	r.Limits.SessionBudget, r.Limits.OnExhausted = callCost, turn.OnExhaustedPause
	slow := begin(t, a, r, turn.Proceed)
	begin(t, b, r, turn.Proceed).end(waiting)
	equal(t, "the refused call's copy", show(begin(t, b, r, turn.Pause).AppendJSON(nil), nil).state(), "paused session_budget")
	equal(t, "resumed at once", show(b.Resume(alice, "t", turn.Limits{SessionBudget: 2 * callCost}, turn.Limits{})).state(), "running")
	_, err := a.Resume(alice, "t", turn.Limits{}, turn.Limits{})
	equal(t, "a second resume", errors.Is(err, turn.ErrNotPaused), true)
	begin(t, b, r, turn.Proceed).end(waiting)
	begin(t, b, r, turn.Pause)
	equal(t, "the call in flight", slow.end(endTurn), endTurn)
	got := get(b, "t")
	equal(t, "the turn", fmt.Sprint(got.state(), got.Session), "paused session_budget{0.09}")
}
