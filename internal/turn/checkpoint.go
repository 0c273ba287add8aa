package turn

import (
	"slices"
	"time"

	"github.com/finishline/finishline/normalize"
)

// Checkpoint is how an invocation stood before a call began. It serves when a store
// has saved an admission that it did not confirm, or has lost one that it did.
type Checkpoint struct {
	outcome   normalize.Outcome
	ended     Instant
	sessionID string
	current   CallID
	latest    int
	open      bool
	parallel  bool
	progress  progress
}

// progress changes when another call settles with anything to show, or is abandoned.
type progress struct{ calls, messages, unsettled int64 }

func progressOf(inv *Invocation) progress {
	return progress{inv.ModelCalls, int64(len(inv.Messages)) + inv.Dropped, int64(len(inv.Unsettled))}
}

// Checkpoint is to be taken just before [Invocation.Begin].
func (inv *Invocation) Checkpoint() Checkpoint {
	return Checkpoint{
		outcome: inv.Outcome, ended: inv.Ended, sessionID: inv.SessionID,
		current: inv.Current, latest: inv.Latest, open: inv.Open(), parallel: inv.Parallel(), progress: progressOf(inv),
	}
}

// Withdraw takes back the admission of a call that never reached the provider, and
// reports whether inv changed. If nothing else has happened since, the turn is as it was
// before; one that the call began is left with no status. If parallel calls have ended
// since, their outcomes were not kept, and the turn is waiting.
func (before Checkpoint) Withdraw(inv *Invocation, call CallID, now time.Time) bool {
	if !inv.awaits(call) {
		return false
	}
	last := inv.Current == call
	decides := last || slices.Contains(inv.InFlight, call)
	inv.remove(call)
	if inv.Spent == normalize.MaxIterations && !reached(inv.iterations(), inv.Limits.MaxIterations) {
		// The limit was spent only by counting this call.
		inv.Spent, inv.Seal, inv.OutputNeeded, decides = "", Unsealed, 0, true
	}
	switch {
	case inv.Open() || !decides:
	case inv.Seal == SealedByInterrupt:
		inv.setOutcome(interrupted, At(now))
	case !last || before.open || progressOf(inv) != before.progress || inv.Seal != Unsealed || inv.Spent != "":
		inv.conclude(normalize.Outcome{Status: normalize.Waiting}, At(now))
	case before.outcome.Status == "":
		*inv = Invocation{ID: inv.ID}
	default:
		inv.setOutcome(before.outcome, At(now))
		inv.Ended, inv.SessionID, inv.Current, inv.Latest = before.ended, before.sessionID, before.current, before.latest
	}
	return true
}

// LostAdmission reports whether a turn of one call at a time has gone back to the call
// before the checkpoint, as it does when a failover loses the last writes.
func (before Checkpoint) LostAdmission(inv *Invocation) bool {
	return !before.parallel && inv.Seal == Unsealed && before.current != 0 && inv.Current == before.current
}
