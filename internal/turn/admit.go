package turn

import (
	"cmp"
	"slices"
	"time"

	"github.com/finishline/finishline/normalize"
)

// Verdict says what to do with a call that has arrived.
type Verdict uint8

// Only Proceed reaches the provider.
const (
	Proceed   Verdict = iota
	Busy              // another call of the invocation is in flight
	EndStop           // it was interrupted: answer with an empty stop ending
	EndLength         // a limit is spent: answer with an empty length ending
	Pause             // a limit is spent, and a resume may raise it
	Cancelled         // it was cancelled
	Unpriced          // a cost limit is set, but the model has no price
)

// Admission is a verdict and, with [Proceed], the terms of the call.
type Admission struct {
	Verdict    Verdict
	OutputLeft int64     // tokens left under max_output_tokens; 0 if there is no such limit
	Deadline   time.Time // zero if there is none
	NeedsUsage bool      // a limit or a session counts this call's usage
}

// Attempt is a call that asks to be admitted.
type Attempt struct {
	Call       CallID
	SessionID  string
	Limits     Limits // used only by the first call
	Priced     bool   // the model has a price
	Anonymous  bool   // the caller sent no invocation id
	Transcript int64  // with Anonymous, the iterations that the request itself shows
	MinOutput  int64  // the least output cap that the request can take
	Now        time.Time
}

// Begin decides whether a call may reach the provider. After [Proceed] the
// call holds the invocation until [Invocation.Settle].
func (inv *Invocation) Begin(a *Attempt) Admission {
	now := At(a.Now)
	if inv.Outcome.Status == "" {
		inv.Created, inv.Limits = now, a.Limits
		if a.Anonymous && a.Limits.OnExhausted == OnExhaustedPause {
			inv.Limits.OnExhausted = OnExhaustedStop // no later call could take up the pause
		}
	}
	if verdict := inv.standing(); verdict != Proceed {
		inv.stopRetry(verdict, now)
		return Admission{Verdict: verdict}
	}
	inv.SessionID = cmp.Or(inv.SessionID, a.SessionID)
	inv.Current, inv.Latest = a.Call, 0
	if reason := inv.spentLimit(a, now); reason != "" {
		return Admission{Verdict: inv.exhaust(reason, a.MinOutput, now)}
	}
	if !a.Priced && (inv.Limits.MaxCost > 0 || inv.SessionID != "" && inv.Limits.SessionBudget > 0) {
		inv.enter(normalize.CostUnavailable.Outcome(), now)
		return Admission{Verdict: Unpriced}
	}
	inv.enter(normalize.Outcome{Status: normalize.Running}, now)
	if len(inv.Unsettled) >= maxUnsettled {
		inv.Unsettled = slices.Delete(inv.Unsettled, 0, 1)
	}
	inv.Open, inv.Unsettled = true, append(inv.Unsettled, a.Call)
	return inv.terms(a)
}

// standing gives the verdict that the state alone dictates.
func (inv *Invocation) standing() Verdict {
	switch {
	case inv.Open:
		return Busy
	case inv.Seal == SealedByInterrupt:
		return EndStop
	case inv.Seal == SealedByCancel:
		return Cancelled
	case inv.Seal == SealedByLimit:
		return EndLength
	case inv.Outcome.Status == normalize.Paused:
		return Pause
	default:
		return Proceed
	}
}

// stopRetry gives a turn that failed, and was then stopped, the ending that its
// retry gets. Otherwise each refused call would report that old failure again.
func (inv *Invocation) stopRetry(verdict Verdict, now Instant) {
	switch {
	case verdict == Cancelled && inv.Outcome.Status != normalize.Cancelled:
		inv.enter(normalize.Outcome{Status: normalize.Cancelled}, now)
	case verdict == EndStop && inv.invitesRetry():
		inv.enter(interrupted, now)
	}
}

func (inv *Invocation) terms(a *Attempt) Admission {
	limits, now := &inv.Limits, a.Now
	terms := Admission{NeedsUsage: limits.MaxOutputTokens > 0 || limits.MaxCost > 0 || inv.SessionID != "" && a.Priced}
	if limits.MaxOutputTokens > 0 {
		terms.OutputLeft = limits.MaxOutputTokens - inv.Usage.Output
	}
	if limits.Deadline > 0 {
		terms.Deadline = now.Add(limits.Deadline - inv.elapsed(At(now)))
	}
	return terms
}

// spentLimit names a limit that leaves no room for the call, if there is one.
// The deadline comes first, because it ends a turn that the others would pause.
func (inv *Invocation) spentLimit(a *Attempt, now Instant) normalize.StopReason {
	iterations := inv.ModelCalls
	if a.Anonymous {
		iterations = a.Transcript
	}
	switch {
	case reached(inv.elapsed(now), inv.Limits.Deadline):
		return normalize.Deadline
	case reached(iterations, inv.Limits.MaxIterations):
		return normalize.MaxIterations
	case inv.lacksOutput(inv.Limits.MaxOutputTokens, a.MinOutput):
		return normalize.MaxOutputTokens
	case reached(inv.Cost, inv.Limits.MaxCost):
		return normalize.MaxEstimatedCost
	case inv.SessionID != "" && reached(inv.SessionSpent, inv.Limits.SessionBudget):
		return normalize.SessionBudget
	default:
		return ""
	}
}

// exhaust stops or pauses the invocation at a spent limit.
func (inv *Invocation) exhaust(reason normalize.StopReason, outputNeeded int64, now Instant) Verdict {
	if inv.Limits.OnExhausted == OnExhaustedPause && reason != normalize.Deadline {
		inv.enter(normalize.Outcome{Status: normalize.Paused, StopReason: reason}, now)
		inv.OutputNeeded = outputNeeded
		return Pause
	}
	inv.enter(normalize.Outcome{Status: normalize.Incomplete, StopReason: reason}, now)
	inv.Seal = SealedByLimit
	return EndLength
}

func reached[T ~int64](used, limit T) bool {
	return limit > 0 && used >= limit
}

func (inv *Invocation) lacksOutput(limit, needed int64) bool {
	return limit > 0 && limit-inv.Usage.Output < max(needed, 1)
}

func (inv *Invocation) elapsed(now Instant) time.Duration {
	return max(time.Duration(now-inv.Created)-inv.PausedFor, 0)
}
