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
		inv.count(r)
		inv.record(r.Messages, call == inv.Current)
		if call == inv.Current {
			inv.Open = false
			inv.conclude(r.Outcome, At(now))
		}
	}
	if call == inv.Current || inv.Seal == SealedByCancel {
		return inv.Outcome
	}
	return r.Outcome
}

func (inv *Invocation) count(r *Result) {
	sane := func(n int64) int64 { return min(max(n, 0), maxTokens) }
	inv.Usage = inv.Usage.Add(usage.Tokens{
		Input:       sane(r.Usage.Input),
		CachedInput: sane(r.Usage.CachedInput),
		CacheWrite:  sane(r.Usage.CacheWrite),
		Output:      sane(r.Usage.Output),
		Reasoning:   sane(r.Usage.Reasoning),
		Estimated:   r.Usage.Estimated,
	})
	if r.Answered {
		inv.ModelCalls++
	}
	if r.Priced {
		inv.Cost, inv.Priced = inv.Cost.Add(max(r.Cost, 0)), true
	}
}

// record keeps the current call's messages last, where the phase looks for them.
func (inv *Invocation) record(messages []Message, current bool) {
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

// conclude turns the current call's outcome into the invocation's.
func (inv *Invocation) conclude(outcome normalize.Outcome, now Instant) {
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
	case inv.lacksOutput(inv.Limits.MaxOutputTokens, 0) && inv.exhaustsAt(outcome):
		inv.exhaust(normalize.MaxOutputTokens, 0, now)
		return
	}
	inv.enter(outcome, now)
}

// exhaustsAt reports whether an ending that used up max_output_tokens is itself
// the stop or the pause. A cap inside a tool call may pause, since more tokens
// mend it, but must not pass for a merely incomplete answer.
func (inv *Invocation) exhaustsAt(outcome normalize.Outcome) bool {
	if outcome.Error != nil {
		return inv.Limits.OnExhausted == OnExhaustedPause && *outcome.Error == *normalize.CapInsideCall.Failure()
	}
	return outcome.StopReason == normalize.MaxOutputTokens
}

// Abandon fails an invocation whose call has not been heard from since then.
// If that call does settle before another begins, its ending stands.
func (inv *Invocation) Abandon(then time.Time) {
	if inv.Open {
		inv.Open = false
		inv.enter(normalize.Internal.Outcome(), At(then))
	}
}

// CatchUp brings inv, a stored copy, up to date with own, the copy kept where
// the call runs or ran, and reports whether it had anything to learn. If the
// call has settled in own, it must be own's only call.
func (inv *Invocation) CatchUp(call CallID, own *Invocation, now time.Time) bool {
	if !slices.Contains(inv.Unsettled, call) {
		return false
	}
	changed := false
	if inv.Current == call && !inv.Open { // abandoned too soon
		inv.enter(normalize.Outcome{Status: normalize.Running}, At(now))
		inv.Open, changed = true, true
	}
	if own.Ended != 0 {
		now = own.Ended.Time()
	}
	switch own.Seal {
	case SealedByInterrupt:
		changed = inv.Interrupt(now) || changed
	case SealedByCancel:
		changed = inv.Cancel(now) || changed
	case Unsealed, SealedByLimit:
	}
	if slices.Contains(own.Unsettled, call) {
		return changed
	}
	inv.SessionSpent = max(inv.SessionSpent, own.SessionSpent)
	inv.Settle(call, &Result{
		Outcome: own.Outcome, Messages: own.Messages, Usage: own.Usage,
		Cost: own.Cost, Priced: own.Priced, Answered: own.ModelCalls > 0,
	}, now)
	return true
}
