package turn

import (
	"slices"
	"time"

	"github.com/finishline/finishline/normalize"
)

// Abandon fails a call that stopped renewing its lease at then. If that call settles
// before another begins or ends, its outcome replaces the failure.
func (inv *Invocation) Abandon(call CallID, then time.Time) {
	if !slices.Contains(inv.InFlight, call) {
		return
	}
	inv.remove(call)
	inv.addUnsettled(call)
	inv.Current, inv.Latest = call, 0
	inv.conclude(normalize.Internal.Outcome(), At(then))
}

// Rejoin puts a parallel call that is still running back in flight, after it was abandoned
// or the store lost it, and reports whether inv changed. If there is no room, the call
// only counts when it settles.
func (inv *Invocation) Rejoin(call CallID, now time.Time) bool {
	if !inv.Parallel() {
		return false
	}
	lost := !inv.awaits(call)
	if lost {
		inv.addUnsettled(call)
	}
	return inv.reopen(call, At(now)) || lost
}

// reopen puts an unsettled call back in flight, and reports whether it could.
func (inv *Invocation) reopen(call CallID, now Instant) bool {
	if inv.full() || inv.Seal == SealedByCancel || !slices.Contains(inv.Unsettled, call) {
		return false
	}
	inv.remove(call)
	inv.InFlight = append(inv.InFlight, call)
	inv.setOutcome(running, now)
	return true
}

// CatchUp brings inv, the stored copy, up to date with local, the copy in the
// process that runs or ran the call, and reports whether inv changed. If the call
// has settled in local, it must be local's only call.
func (inv *Invocation) CatchUp(call CallID, local *Invocation, now time.Time) bool {
	if !inv.awaits(call) {
		return false
	}
	changed := inv.Current == call && inv.reopen(call, At(now)) // it was abandoned too soon
	if local.Ended != 0 {
		now = local.Ended.Time()
	}
	switch local.Seal {
	case SealedByInterrupt:
		changed = inv.Interrupt(now) || changed
	case SealedByCancel:
		changed = inv.Cancel(now) || changed
	case Unsealed, SealedByLimit:
	}
	if local.awaits(call) {
		return changed
	}
	inv.SessionSpent = max(inv.SessionSpent, local.SessionSpent)
	inv.Settle(call, &Result{
		Outcome: local.Outcome, Messages: local.Messages, Usage: local.Usage,
		Cost: local.Cost, Priced: local.Priced, Answered: local.ModelCalls > 0,
	}, now)
	if slices.Contains(local.Unsettled, call.Pending()) {
		inv.addUnsettled(call.Pending())
	}
	return true
}
