package turn

import (
	"slices"
	"time"

	"github.com/finishline/finishline/normalize"
)

var (
	running     = normalize.Outcome{Status: normalize.Running}
	cancelled   = normalize.Outcome{Status: normalize.Cancelled}
	interrupted = normalize.Outcome{Status: normalize.Completed, StopReason: normalize.Interrupted}
)

// Settle records the end of an admitted call, and returns the outcome to give
// its caller. Settling a call again changes nothing. A call that was cancelled
// or overtaken by a later one adds its usage and leaves the outcome alone.
func (inv *Invocation) Settle(call CallID, r *Result, now time.Time) normalize.Outcome {
	own := r.Outcome
	if inv.awaits(call) {
		if slices.Contains(inv.InFlight, call) {
			inv.Current = call
		}
		inv.remove(call)
		if r.PendingID != "" {
			inv.addUnsettled(call.Pending())
		}
		inv.addUsage(r)
		inv.addMessages(r.Messages, call == inv.Current)
		if call == inv.Current {
			own = inv.applyOutcome(r.Outcome, At(now))
		}
	}
	switch {
	case !inv.Parallel() && (call == inv.Current || inv.Seal == SealedByCancel):
		return inv.Outcome
	case inv.Seal == SealedByCancel:
		return cancelled
	default:
		return own
	}
}

// applyOutcome sets the invocation's outcome from that of the current call, and
// returns the call's own, as an interrupt or a limit leaves it.
func (inv *Invocation) applyOutcome(outcome normalize.Outcome, now Instant) normalize.Outcome {
	if outcome.Error != nil {
		failure := *outcome.Error
		outcome.Error = &failure
	}
	switch {
	case inv.Seal == SealedByInterrupt:
		if !outcome.Status.Terminal() {
			outcome = interrupted
		}
	case outcome.StopReason == normalize.Interrupted:
		inv.Seal, inv.Spent = SealedByInterrupt, ""
	case inv.Seal == SealedByLimit: // by a parallel call
	case outcome.StopReason == normalize.Deadline:
		outcome = inv.stopOrPause(normalize.Deadline, 0)
	case inv.lacksOutput(inv.Limits.MaxOutputTokens, 0) && inv.Limits.endedAtOutputCap(outcome):
		outcome = inv.stopOrPause(normalize.MaxOutputTokens, 0)
	}
	inv.conclude(outcome, now)
	return outcome
}

// endedAtOutputCap reports whether a call that used up max_output_tokens should stop
// or pause the turn now. A tool call cut by the cap may pause it, since more tokens
// can complete the call. Without a pause it stays a failure.
func (l Limits) endedAtOutputCap(outcome normalize.Outcome) bool {
	if outcome.Error != nil {
		return l.OnExhausted == OnExhaustedPause && *outcome.Error == *normalize.CapInsideCall.Failure()
	}
	return outcome.StopReason == normalize.MaxOutputTokens
}
