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

var interrupted = normalize.Outcome{Status: normalize.Completed, StopReason: normalize.Interrupted}

// Settle records the end of an admitted call, and returns the outcome to give
// its caller. Settling a call again changes nothing. A call that was cancelled
// or overtaken by a later one adds its usage and leaves the outcome alone.
func (inv *Invocation) Settle(call CallID, r *Result, now time.Time) normalize.Outcome {
	if i := slices.Index(inv.Unsettled, call); i >= 0 {
		inv.Unsettled = slices.Delete(inv.Unsettled, i, i+1)
		if r.PendingID != "" {
			inv.addUnsettled(call.Pending())
		}
		inv.addUsage(r)
		inv.addMessages(r.Messages, call == inv.Current)
		if call == inv.Current {
			inv.Open = false
			inv.applyOutcome(r.Outcome, At(now))
		}
	}
	if call == inv.Current || inv.Seal == SealedByCancel {
		return inv.Outcome
	}
	return r.Outcome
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

// applyOutcome sets the invocation's outcome from that of the current call.
func (inv *Invocation) applyOutcome(outcome normalize.Outcome, now Instant) {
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
		inv.Seal = SealedByInterrupt
	case outcome.StopReason == normalize.Deadline:
		inv.Seal = SealedByLimit
	case inv.lacksOutput(inv.Limits.MaxOutputTokens, 0) && inv.endedAtOutputCap(outcome):
		inv.stopOrPause(normalize.MaxOutputTokens, 0, now)
		return
	}
	inv.setOutcome(outcome, now)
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

// Abandon fails an invocation whose call stopped renewing its lease at then. If
// that call settles before another begins, its outcome replaces the failure.
func (inv *Invocation) Abandon(then time.Time) {
	if inv.Open {
		inv.Open = false
		inv.setOutcome(normalize.Internal.Outcome(), At(then))
	}
}

// CatchUp brings inv, the stored copy, up to date with local, the copy in the
// process that runs or ran the call, and reports whether inv changed. If the call
// has settled in local, it must be local's only call.
func (inv *Invocation) CatchUp(call CallID, local *Invocation, now time.Time) bool {
	if !slices.Contains(inv.Unsettled, call) {
		return false
	}
	changed := false
	if inv.Current == call && !inv.Open { // abandoned too soon
		inv.setOutcome(normalize.Outcome{Status: normalize.Running}, At(now))
		inv.Open, changed = true, true
	}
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
	if slices.Contains(local.Unsettled, call) {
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
