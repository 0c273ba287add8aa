// Package retry decides what follows a failed attempt: whether there is another, where
// it goes and when, or why there is none. It does no I/O and reads no clock.
package retry

import (
	"time"

	"github.com/finishline/finishline/normalize"
)

// Facts is all that [Decide] goes by.
type Facts struct {
	Attempt // that has failed

	MayAct     bool // the request can have effects at the provider, such as a tool that it runs
	EmptyAgain bool // the request ends in a tool's result, and an earlier attempt had no output

	Committed  bool // the caller has something that a fresh answer would repeat or contradict
	Extendable bool // more can be added where it stands
	Grew       bool // the attempt was the one that committed it, or added to its text
	Stored     bool // the provider keeps each attempt's answer, so a later request would find only a part
	Correcting bool // this attempt or an earlier one has a wrong tool call
	Continued  bool // an earlier attempt has been carried on

	AttemptsLeft int
	LimitSpent   bool // the turn has no tokens or money left for another attempt
	Stopped      bool // by a hang-up, interrupt, cancel, deadline or shutdown

	Targets []Target // the caller's provider, then its fallbacks
	Current int      // the target of the failed attempt
	Now     time.Duration
	Jitter  float64 // a random number from 0 to 1
}

// Attempt is one request to a provider, which has failed.
type Attempt struct {
	Failure   *normalize.Failure
	Status    int           // the provider's HTTP status, or 0
	Wait      time.Duration // that the provider asks for
	NeverLeft bool          // no byte of the request reached the provider
	Forbidden bool          // the provider's error says X-Should-Retry: false

	Answered bool // the model produced something
	Output   bool // some of that was output
	Refusal  bool // the model refused
	BrokeOff bool // its reason says that the provider could not finish

	CallersKey bool // it was sent with the caller's key
	Altered    bool // it was not the caller's own request: it went to a fallback, or carried on an answer
}

// Target is where a call stands with one provider and model.
type Target struct {
	Failures  int
	NotBefore time.Duration
	Dropped   Why  // why the call will not ask it again, or ""
	AtBound   bool // its [Budget] has no repeat request left
}

// Decision is what follows a failed attempt.
type Decision struct {
	Action Action
	Why    Why    // with Stop
	Target int    // of the next attempt, which must wait until its NotBefore
	Failed Target // the failed attempt's target from now on
	Free   bool   // the next attempt is outside its provider's [Budget]
}

// Action is what a call does after a failed attempt.
type Action string

// The actions.
const (
	Stop     Action = ""
	Retry    Action = "retry"    // ask for the whole answer again
	Continue Action = "continue" // ask for the rest of the text that the caller has
	Correct  Action = "correct"  // tell the model what was wrong with its tool call, and ask for it again
)

// Why is the cause for which no attempt follows.
type Why string

// The causes.
const (
	NotRetryable  Why = "not_retryable"  // the same request would fail again
	MayAct        Why = "may_act"        // the request may have acted at the provider
	Committed     Why = "committed"      // the caller has output that cannot be carried on
	StoredState   Why = "stored_state"   // that output could be, but for what the provider stores
	Stopped       Why = "stopped"        // a signal has ended the call
	Limit         Why = "limit"          // a limit of the turn is spent
	AttemptsSpent Why = "attempts_spent" // recover.attempts is reached
	WaitTooLong   Why = "wait_too_long"  // the provider asks for a longer wait than a caller would bear
	RepeatBound   Why = "repeat_bound"   // the provider has had as many repeats as an outage should bring
)

const (
	firstWait = 250 * time.Millisecond
	maxWait   = 10 * time.Second
)

// Decide is the one place that decides whether a failed attempt is followed by another.
func Decide(f *Facts) Decision {
	scope, failed := f.scope(), f.Targets[f.Current]
	backOff := float64(firstWait<<failed.Failures) * (1 + f.Jitter/4)
	failed.Failures++
	failed.NotBefore = f.Now + max(time.Duration(backOff), f.Wait)
	if f.hasWrongCall() { // the provider is well
		failed.NotBefore = f.Now
	}
	if scope == elsewhere {
		failed.Dropped = NotRetryable
	} else if f.Wait > maxWait {
		failed.Dropped = WaitTooLong
	}

	// A restart cuts every open stream at once, and each of them needs one continuation. A correction
	// goes to a provider that is well, and must not use up the repeats that a cut will need.
	d := Decision{Failed: failed, Why: f.obstacle(scope), Free: f.Committed && !f.Continued && !f.Correcting || f.hasWrongCall()}
	if d.Why == "" {
		d.Target, d.Why = f.nextTarget(failed, d.Free)
	}
	switch {
	case d.Why != "":
	case f.Correcting:
		d.Action = Correct
	case f.Committed:
		d.Action = Continue
	default:
		d.Action = Retry
	}
	return d
}

// obstacle returns what rules out any further attempt, or "".
func (f *Facts) obstacle(s scope) Why {
	declined := f.NeverLeft || f.Status == 429 || f.Status == 503 || f.Status == 529
	switch {
	case f.Stopped:
		return Stopped
	case s == nowhere, s == elsewhere && len(f.Targets) == 1:
		return NotRetryable
	case f.MayAct && !declined:
		return MayAct
	case f.Committed && (f.Grew && !f.continuable() || f.Failure.Has(normalize.Repetition)):
		return Committed
	case f.Committed && f.Stored:
		return StoredState
	case f.Committed && !f.Extendable:
		return Committed
	case f.LimitSpent:
		return Limit
	case f.AttemptsLeft <= 0:
		return AttemptsSpent
	}
	return ""
}

// nextTarget goes round the targets from the one that failed. If none may be asked, it says why.
// One error status is often a blip, and the caller chose its provider, so that is asked again
// first, if an attempt is then left for a fallback.
func (f *Facts) nextTarget(failed Target, free bool) (next int, why Why) {
	first := 1
	if f.Current == 0 && failed.Failures == 1 && (f.Status == 429 || f.Status >= 500) && f.AttemptsLeft > 1 {
		first = 0
	}
	if f.Current > 0 && f.Current == len(f.Targets)-1 && failed.Failures == 1 && f.Failure.Has(normalize.Unjoined) {
		first = 0 // the last fallback is up, and the next attempt asks it in another way
	}
	if f.hasWrongCall() {
		first = 0
	}
	for step := first; step <= len(f.Targets); step++ {
		next = (f.Current + step) % len(f.Targets)
		t := f.Targets[next]
		if next == f.Current {
			t = failed
		}
		switch {
		case t.Dropped != "":
			why = t.Dropped
		case t.Failures > 0 && t.AtBound && !free:
			why = RepeatBound
		default:
			return next, ""
		}
	}
	return 0, why
}

// scope says who might do better than the target that failed.
type scope uint8

const (
	nowhere   scope = iota
	anywhere        // the same provider too
	elsewhere       // only another provider or model
)

func (f *Facts) scope() scope {
	failure := f.Failure
	switch {
	case failure.Has(normalize.Oversized, normalize.Overloaded):
		return nowhere
	case failure.Has(normalize.KeyUnavailable) && f.CallersKey:
		return nowhere // else anyone with a made-up key could spend a fallback's
	case failure.Has(normalize.KeyUnavailable, normalize.QuotaSpent, normalize.ContextOverflow), f.RefusedForGood():
		return elsewhere
	case failure.Has(normalize.EmptyOutput) && f.EmptyAgain:
		return nowhere // the model may have nothing to add
	case f.Forbidden, f.Refusal, failure.Has(normalize.PromiseOversized), failure.Has(normalize.UnrecognizedEnding) && f.Output && !f.BrokeOff, !failure.Retryable():
		return nowhere
	}
	return anywhere
}

// RefusedForGood reports whether a provider turned down a request that was not the
// caller's own. The caller cannot mend that, so the error must not hide an earlier one.
func (a *Attempt) RefusedForGood() bool {
	return a.Altered && a.Failure != nil && !a.Failure.Has(normalize.DeadlineExceeded) && !a.Answered && (a.Forbidden || !a.Failure.Retryable())
}

// continuable reports whether the attempt's text may be carried on. After any other
// failure, the text is either whole or wrong, and more of it would not help.
func (a *Attempt) continuable() bool {
	return a.BrokeOff || a.hasWrongCall() || a.Failure.Has(normalize.Cut, normalize.Unconfirmed, normalize.Torn, normalize.Unavailable, normalize.Throttled, normalize.BrokenCall, normalize.MissingToolCall)
}

func (a *Attempt) hasWrongCall() bool {
	return a.Failure.Has(normalize.UnknownTool, normalize.InvalidArguments)
}
