package turn

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/finishline/finishline/normalize"
)

// The ways in which a resume is refused.
var (
	ErrNotPaused = errors.New("the invocation is not paused")
	ErrNotRaised = errors.New("the spent limit is not raised")
)

// Interrupt ends the turn and keeps its work, and reports whether that changed
// anything. A call in flight goes on holding the invocation until it settles.
func (inv *Invocation) Interrupt(now time.Time) bool {
	ended := inv.Outcome.Status.Terminal()
	if inv.Seal != Unsealed || ended && !inv.mayBeRetried() {
		return false
	}
	inv.Seal = SealedByInterrupt
	if !inv.Open && !ended {
		inv.setOutcome(interrupted, At(now))
	}
	return true
}

// Cancel ends the turn at once, and reports whether that changed anything.
func (inv *Invocation) Cancel(now time.Time) bool {
	switch {
	case !inv.Outcome.Status.Terminal(), slices.Contains(inv.Unsettled, inv.Current): // an abandoned call may still be running
		inv.setOutcome(normalize.Outcome{Status: normalize.Cancelled}, At(now))
	case inv.Seal != Unsealed || !inv.mayBeRetried():
		return false
	}
	inv.Seal, inv.Open, inv.Current = SealedByCancel, false, 0
	return true
}

// mayBeRetried reports whether an SDK may retry the call that ended the turn. An
// interrupt or cancel that comes before that retry leaves the outcome as it is,
// but must seal the invocation so that the retry is refused.
func (inv *Invocation) mayBeRetried() bool {
	return inv.Outcome.Status == normalize.Failed || inv.Outcome.Status == normalize.Cancelled
}

// Resume queues a paused invocation under new limits, held within ceiling.
// A limit that is not given keeps its value. After an error nothing has changed.
func (inv *Invocation) Resume(limits, ceiling Limits, now time.Time) error {
	if inv.Outcome.Status != normalize.Paused {
		return fmt.Errorf("%w: it is %s", ErrNotPaused, inv.Outcome.Status)
	}
	next := limits.or(inv.Limits).Within(ceiling)
	if err := inv.checkRaised(next, ceiling); err != nil {
		return err
	}
	inv.Limits, inv.OutputNeeded = next, 0
	inv.setOutcome(normalize.Outcome{Status: normalize.Queued}, At(now))
	return nil
}

func (inv *Invocation) checkRaised(next, ceiling Limits) error {
	switch inv.Outcome.StopReason {
	case normalize.MaxIterations:
		return checkAbove(KeyMaxIterations, inv.ModelCalls, next.MaxIterations, ceiling.MaxIterations)
	case normalize.MaxOutputTokens:
		used := inv.Usage.Output + min(max(inv.OutputNeeded, 1), maxTokens) - 1
		return checkAbove(KeyMaxOutputTokens, used, next.MaxOutputTokens, ceiling.MaxOutputTokens)
	case normalize.MaxEstimatedCost:
		return checkAbove(KeyMaxCost, inv.Cost, next.MaxCost, ceiling.MaxCost)
	default:
		return checkAbove(KeySessionBudget, inv.SessionSpent, next.SessionBudget, ceiling.SessionBudget)
	}
}

func checkAbove[T ~int64](key string, used, limit, ceiling T) error {
	switch {
	case reached(used, ceiling):
		return fmt.Errorf("%w: %s must be above %v, but the configured ceiling is %v", ErrNotRaised, key, used, ceiling)
	case reached(used, limit):
		return fmt.Errorf("%w: %s must be above %v", ErrNotRaised, key, used)
	default:
		return nil
	}
}
