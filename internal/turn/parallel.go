package turn

import (
	"time"

	"github.com/finishline/finishline/normalize"
)

// Parallel reports whether several calls may be in flight at once.
func (inv *Invocation) Parallel() bool { return inv.Limits.MaxParallel > 1 }

// conclude gives the invocation the outcome of a call that has ended or was refused,
// unless another is in flight. With parallel calls, an interrupt or a spent limit
// stands, whichever call ends last.
func (inv *Invocation) conclude(outcome normalize.Outcome, now Instant) {
	switch {
	case inv.Open():
		return
	case inv.Parallel() && inv.Seal == SealedByInterrupt:
		outcome = interrupted
	case inv.Spent != "":
		outcome = inv.atLimit(inv.Spent)
	}
	inv.setOutcome(outcome, now)
}

// OutcomeAfter returns the outcome to give the caller whose call has just got this verdict.
func (inv *Invocation) OutcomeAfter(verdict Verdict) normalize.Outcome {
	switch {
	case !inv.Open(), verdict == Proceed, verdict == Busy:
		return inv.Outcome
	case verdict == EndStop:
		return interrupted
	case verdict == Unpriced:
		return normalize.CostUnavailable.Outcome()
	default:
		return inv.atLimit(inv.Spent)
	}
}

// ShowOwn makes a caller's copy of a turn of parallel calls show the outcome of that
// caller's call, since a sub-agent branches on it. The copy must not be saved afterwards.
func (inv *Invocation) ShowOwn(call CallID, own normalize.Outcome, now time.Time) {
	if !inv.Parallel() || own == inv.Outcome {
		return
	}
	inv.setOutcome(own, At(now))
	if call != inv.Current {
		inv.Latest = 0
	}
}
