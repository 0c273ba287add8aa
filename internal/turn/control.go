package turn

import (
	"cmp"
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
	ErrLowered   = errors.New(KeyMaxParallel + " cannot be lowered while calls are running")
)

// Interrupt ends the turn and keeps its work, and reports whether that changed
// anything. Calls in flight go on holding the invocation until they settle.
func (inv *Invocation) Interrupt(now time.Time) bool {
	ended := inv.Outcome.Status.Terminal()
	stoppable := inv.Seal == Unsealed || inv.Seal == SealedByLimit && inv.Open() // a spent limit lets calls in flight go on
	if !stoppable || ended && !inv.mayGoOn() {
		return false
	}
	inv.Seal, inv.Spent = SealedByInterrupt, ""
	if !inv.Open() && !ended {
		inv.setOutcome(interrupted, At(now))
	}
	return true
}

// Cancel ends the turn at once, and reports whether that changed anything.
func (inv *Invocation) Cancel(now time.Time) bool {
	switch {
	case !inv.Outcome.Status.Terminal(), slices.Contains(inv.Unsettled, inv.Current): // an abandoned call may still be running
		inv.setOutcome(cancelled, At(now))
	case inv.Seal != Unsealed || !inv.mayGoOn():
		return false
	}
	inv.sealByCancel()
	return true
}

// ForceCancel is [Invocation.Cancel], and also refuses the later calls of a turn that has
// ended in any other way. That turn keeps its outcome until one is refused.
func (inv *Invocation) ForceCancel(now time.Time) bool {
	changed := inv.Cancel(now) || inv.Seal != SealedByCancel
	if changed {
		inv.sealByCancel()
	}
	return changed
}

func (inv *Invocation) sealByCancel() {
	inv.DetachOthers(0)
	inv.Seal, inv.Spent, inv.Current = SealedByCancel, "", 0
}

// mayGoOn reports whether a turn that has ended may yet get a call: an SDK may retry a
// failure, and with parallel calls an answer may be only a sub-agent's. An interrupt or
// cancel that comes first leaves the outcome as it is, but must seal the invocation
// so that the call is refused.
func (inv *Invocation) mayGoOn() bool {
	status := inv.Outcome.Status
	return status == normalize.Failed || status == normalize.Cancelled || inv.Parallel() && status.Terminal()
}

// Resume queues a paused invocation under new limits, held within ceiling.
// A limit that is not given keeps its value. After an error nothing has changed.
func (inv *Invocation) Resume(limits, ceiling Limits, now time.Time) error {
	if !inv.paused() {
		return fmt.Errorf("%w: it is %s", ErrNotPaused, inv.Outcome.Status)
	}
	next := limits.or(inv.Limits).Within(ceiling)
	if err := inv.checkRaised(next, ceiling); err != nil {
		return err
	}
	if inv.Open() && next.MaxParallel < inv.Limits.MaxParallel {
		return ErrLowered
	}
	inv.Limits, inv.Spent, inv.OutputNeeded = next, "", 0
	inv.conclude(normalize.Outcome{Status: normalize.Queued}, At(now))
	return nil
}

func (inv *Invocation) checkRaised(next, ceiling Limits) error {
	switch cmp.Or(inv.Spent, inv.Outcome.StopReason) {
	case normalize.MaxIterations:
		return checkAbove(KeyMaxIterations, inv.iterations(), next.MaxIterations, ceiling.MaxIterations)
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
