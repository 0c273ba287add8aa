package turn

import (
	"slices"
	"time"

	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// maxTokens bounds one reported count, so that no provider can make a sum wrap
// around and lift a limit.
const maxTokens = 1 << 40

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
		inv.InFlight, inv.Unsettled = without(inv.InFlight, call), without(inv.Unsettled, call)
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

func (inv *Invocation) addUsage(r *Result) {
	clamp := func(n int64) int64 { return min(max(n, 0), maxTokens) }
	inv.Usage = inv.Usage.Add(usage.Tokens{
		Input:       clamp(r.Usage.Input),
		CachedInput: clamp(r.Usage.CachedInput),
		CacheWrite:  clamp(r.Usage.CacheWrite),
		Output:      clamp(r.Usage.Output),
		Reasoning:   clamp(r.Usage.Reasoning),
		Estimated:   r.Usage.Estimated,
	})
	if r.Answered {
		inv.ModelCalls++
	}
	if r.Priced {
		inv.Cost, inv.Priced = inv.Cost.Add(max(r.Cost, 0)), true
	}
}

// addMessages keeps the current call's messages last, because only the last Latest
// messages can be the final answer.
func (inv *Invocation) addMessages(messages []Message, current bool) {
	if current {
		inv.Messages, inv.Latest = append(inv.Messages, messages...), len(messages)
	} else {
		inv.Messages = slices.Insert(inv.Messages, len(inv.Messages)-inv.Latest, messages...)
	}
	if excess := len(inv.Messages) - MaxMessages; excess > 0 {
		inv.Messages = slices.Clone(inv.Messages[excess:])
		inv.Latest = min(inv.Latest, MaxMessages)
		inv.Dropped += int64(excess)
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
	case inv.lacksOutput(inv.Limits.MaxOutputTokens, 0) && inv.endedAtOutputCap(outcome):
		outcome = inv.stopOrPause(normalize.MaxOutputTokens, 0)
	}
	inv.conclude(outcome, now)
	return outcome
}

// endedAtOutputCap reports whether a call that used up max_output_tokens should stop
// or pause the turn now. A tool call cut by the cap may pause it, since more tokens
// can complete the call. Without a pause it stays a failure.
func (inv *Invocation) endedAtOutputCap(outcome normalize.Outcome) bool {
	if outcome.Error != nil {
		return inv.Limits.OnExhausted == OnExhaustedPause && *outcome.Error == *normalize.CapInsideCall.Failure()
	}
	return outcome.StopReason == normalize.MaxOutputTokens
}
