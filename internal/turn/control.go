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
	if inv.Seal != Unsealed || ended && !inv.invitesRetry() {
		return false
	}
	if inv.Seal = SealedByInterrupt; !inv.Open && !ended {
		inv.enter(interrupted, At(now))
	}
	return true
}

// Cancel ends the turn at once, and reports whether that changed anything.
func (inv *Invocation) Cancel(now time.Time) bool {
	switch {
	case !inv.Outcome.Status.Terminal(), slices.Contains(inv.Unsettled, inv.Current): // an abandoned call may yet be alive
		inv.enter(normalize.Outcome{Status: normalize.Cancelled}, At(now))
	case inv.Seal != Unsealed || !inv.invitesRetry():
		return false
	}
	inv.Seal, inv.Open, inv.Current = SealedByCancel, false, 0
	return true
}

// invitesRetry reports whether the turn ended in a way that an SDK may follow with
// a retry of its own. A stop button pressed during its back-off, or just after
// hanging up, leaves the outcome as it is but must still keep that retry out.
func (inv *Invocation) invitesRetry() bool {
	return inv.Outcome.Status == normalize.Failed || inv.Outcome.Status == normalize.Cancelled
}

// Resume queues a paused invocation under new limits, held within ceiling.
// Those that limits leaves unset stay. After an error nothing has changed.
func (inv *Invocation) Resume(limits, ceiling Limits, now time.Time) error {
	if inv.Outcome.Status != normalize.Paused {
		return fmt.Errorf("%w: it is %s", ErrNotPaused, inv.Outcome.Status)
	}
	next := limits.or(inv.Limits).Within(ceiling)
	if err := inv.checkRaised(next, ceiling); err != nil {
		return err
	}
	inv.Limits, inv.OutputNeeded = next, 0
	inv.enter(normalize.Outcome{Status: normalize.Queued}, At(now))
	return nil
}

func (inv *Invocation) checkRaised(next, ceiling Limits) error {
	switch inv.Outcome.StopReason {
	case normalize.MaxIterations:
		return above(KeyMaxIterations, inv.ModelCalls, next.MaxIterations, ceiling.MaxIterations)
	case normalize.MaxOutputTokens:
		used := inv.Usage.Output + min(max(inv.OutputNeeded, 1), maxTokens) - 1
		return above(KeyMaxOutputTokens, used, next.MaxOutputTokens, ceiling.MaxOutputTokens)
	case normalize.MaxEstimatedCost:
		return above(KeyMaxCost, inv.Cost, next.MaxCost, ceiling.MaxCost)
	default:
		return above(KeySessionBudget, inv.SessionSpent, next.SessionBudget, ceiling.SessionBudget)
	}
}

func above[T ~int64](key string, used, limit, ceiling T) error {
	switch {
	case reached(used, ceiling):
		return fmt.Errorf("%w: %s must be above %v, but the configured ceiling is %v", ErrNotRaised, key, used, ceiling)
	case reached(used, limit):
		return fmt.Errorf("%w: %s must be above %v", ErrNotRaised, key, used)
	default:
		return nil
	}
}
