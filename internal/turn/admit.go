package turn

import (
	"cmp"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/normalize"
)

// Verdict says what to do with a call that has arrived.
type Verdict uint8

// Only Proceed reaches the provider.
const (
	Proceed   Verdict = iota
	Busy              // as many calls are in flight as the invocation allows
	EndStop           // it was interrupted: answer with an empty stop ending
	EndLength         // a limit is spent: answer with an empty length ending
	Pause             // a limit is spent, and a resume may raise it
	Cancelled         // it was cancelled
	Unpriced          // a cost limit is set, but the model has no price
)

// Admission is a verdict and, with [Proceed], the limits that the call must keep.
type Admission struct {
	Verdict    Verdict
	OutputLeft int64     // tokens left under max_output_tokens; 0 if there is no such limit
	CostLeft   price.USD // what is left under the nearest limit on cost; 0 if there is none
	Deadline   time.Time // zero if there is none
	NeedsUsage bool      // a limit or a session counts this call's usage
}

// After returns the terms for another attempt of a call whose attempts have used this
// much. It reports false if a limit is spent. minOutput is as in [Request].
func (a Admission) After(output int64, cost price.USD, minOutput int64) (Admission, bool) {
	spent := reached(cost, a.CostLeft) || a.OutputLeft > 0 && a.OutputLeft-output < max(minOutput, 1)
	a.OutputLeft, a.CostLeft = max(a.OutputLeft-output, 0), max(a.CostLeft-cost, 0)
	return a, !spent
}

// Request is a call that asks to be admitted.
type Request struct {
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
func (inv *Invocation) Begin(r *Request) Admission {
	now := At(r.Now)
	if inv.Outcome.Status == "" {
		inv.Created, inv.Limits = now, r.Limits
		if r.Anonymous { // without an id, no other call could share the turn, or continue it after a pause
			inv.Limits.MaxParallel = 0
			if r.Limits.OnExhausted == OnExhaustedPause {
				inv.Limits.OnExhausted = OnExhaustedStop
			}
		}
	}
	if verdict := inv.verdictByState(); verdict != Proceed {
		inv.replaceEnding(verdict, now)
		return Admission{Verdict: verdict}
	}
	inv.SessionID = cmp.Or(inv.SessionID, r.SessionID)
	inv.Current, inv.Latest = r.Call, 0
	if reason := inv.spentLimit(r, now); reason != "" {
		inv.conclude(inv.stopOrPause(reason, r.MinOutput), now)
		if inv.paused() {
			return Admission{Verdict: Pause}
		}
		return Admission{Verdict: EndLength}
	}
	if !r.Priced && (inv.Limits.MaxCost > 0 || inv.SessionID != "" && inv.Limits.SessionBudget > 0) {
		inv.conclude(normalize.CostUnavailable.Outcome(), now)
		return Admission{Verdict: Unpriced}
	}
	inv.setOutcome(running, now)
	inv.InFlight = append(inv.InFlight, r.Call)
	return inv.admission(r)
}

// verdictByState returns the verdict that follows from the state, before limits are checked.
func (inv *Invocation) verdictByState() Verdict {
	switch {
	case inv.full():
		return Busy
	case inv.Seal == SealedByInterrupt:
		return EndStop
	case inv.Seal == SealedByCancel:
		return Cancelled
	case inv.Seal == SealedByLimit:
		return EndLength
	case inv.paused():
		return Pause
	default:
		return Proceed
	}
}

// replaceEnding changes the outcome of a turn that had ended when it was interrupted
// or cancelled. Otherwise each refused call would report the old ending again.
func (inv *Invocation) replaceEnding(verdict Verdict, now Instant) {
	switch {
	case verdict == Cancelled && inv.Outcome.Status != normalize.Cancelled:
		inv.setOutcome(cancelled, now)
	case verdict == EndStop && inv.mayGoOn() && inv.Outcome != interrupted:
		inv.setOutcome(interrupted, now)
	}
}

func (inv *Invocation) admission(r *Request) Admission {
	limits, now := &inv.Limits, r.Now
	admission := Admission{NeedsUsage: limits.MaxOutputTokens > 0 || limits.MaxCost > 0 || inv.SessionID != "" && r.Priced}
	if limits.MaxOutputTokens > 0 {
		admission.OutputLeft = limits.MaxOutputTokens - inv.Usage.Output
	}
	if limits.MaxCost > 0 {
		admission.CostLeft = limits.MaxCost - inv.Cost
	}
	if left := limits.SessionBudget - inv.SessionSpent; inv.SessionID != "" && limits.SessionBudget > 0 {
		admission.CostLeft = min(left, cmp.Or(admission.CostLeft, left))
	}
	if limits.Deadline > 0 {
		admission.Deadline = now.Add(limits.Deadline - inv.elapsed(At(now)))
	}
	return admission
}

// spentLimit names a limit that leaves no room for the call, if there is one.
// The deadline comes first, because it ends a turn that the others would pause.
func (inv *Invocation) spentLimit(r *Request, now Instant) normalize.StopReason {
	iterations := inv.iterations()
	if r.Anonymous {
		iterations = r.Transcript
	}
	switch {
	case reached(inv.elapsed(now), inv.Limits.Deadline):
		return normalize.Deadline
	case reached(iterations, inv.Limits.MaxIterations):
		return normalize.MaxIterations
	case inv.lacksOutput(inv.Limits.MaxOutputTokens, r.MinOutput):
		return normalize.MaxOutputTokens
	case reached(inv.Cost, inv.Limits.MaxCost):
		return normalize.MaxEstimatedCost
	case inv.SessionID != "" && reached(inv.SessionSpent, inv.Limits.SessionBudget):
		return normalize.SessionBudget
	default:
		return ""
	}
}

// iterations counts the calls that were answered, and those in flight.
func (inv *Invocation) iterations() int64 { return inv.ModelCalls + int64(len(inv.InFlight)) }

// stopOrPause admits no more calls because a limit is spent, and returns the outcome that says so.
func (inv *Invocation) stopOrPause(reason normalize.StopReason, outputNeeded int64) normalize.Outcome {
	if inv.Parallel() {
		inv.Spent = reason
	}
	if inv.Limits.OnExhausted == OnExhaustedPause && reason != normalize.Deadline {
		inv.OutputNeeded = outputNeeded
	} else {
		inv.Seal = SealedByLimit
	}
	return inv.atLimit(reason)
}

// atLimit returns the outcome of a turn that a limit has stopped or paused.
func (inv *Invocation) atLimit(reason normalize.StopReason) normalize.Outcome {
	if inv.Seal == SealedByLimit {
		return normalize.Outcome{Status: normalize.Incomplete, StopReason: reason}
	}
	return normalize.Outcome{Status: normalize.Paused, StopReason: reason}
}

// paused reports whether the turn waits for a resume, though calls may still be in flight.
func (inv *Invocation) paused() bool {
	return inv.Outcome.Status == normalize.Paused || inv.Spent != "" && inv.Seal == Unsealed
}

func reached[T ~int64](used, limit T) bool {
	return limit > 0 && used >= limit
}
