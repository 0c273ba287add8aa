package call

import (
	"cmp"
	"math/rand/v2"
	"time"

	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// retries decides what follows each failed attempt of a call, and keeps the account of
// those that were followed by another.
type retries struct {
	spec    *Spec
	targets []*Target      // the provider, then its fallbacks
	states  []retry.Target // by position in targets
	current int
	terms   turn.Admission // for the next attempt

	standing *attempt       // the last whose failure the caller may be given
	stoodAt  relay.State    // how far the caller's response had come at its end
	entries  []turn.Attempt // those that were followed by another
	used     turn.Result    // their usage and cost

	why retry.Why // no attempt followed the last

	answering  *Target // whose output the caller has; nil until an attempt is carried on
	correction string  // of the latest wrong tool call; once there is one, every attempt corrects
	sent       int     // bytes of text that the latest attempt was to carry on
	callFirst  bool    // the text was complete, and the cut came in a tool call
	callOwed   bool    // some attempt of this answer had begun or announced a call
	unjoined   bool    // some continuation did not join, so the next must show where it stands
	wasEmpty   bool    // some attempt had no output
}

func newRetries(spec *Spec, terms turn.Admission) *retries {
	targets := []*Target{&spec.Target}
	if spec.mayRetry() && spec.Fallbacks != nil && !spec.readEffects().NamesState {
		for _, t := range spec.Fallbacks.Targets() {
			if t.Provider.MissingKey == "" && (t.Rate != nil || terms.CostLeft == 0) {
				t.Timeouts = t.Provider.Timeouts.forCaller(spec.readTimeout)
				targets = append(targets, t)
			}
		}
	}
	return &retries{spec: spec, targets: targets, states: make([]retry.Target, len(targets)), terms: terms}
}

// after returns the attempt that is to follow a failed one, once it is time for it.
// It returns nil if the failed one is the last.
func (r *retries) after(failed *attempt) *attempt {
	if !r.keepsStanding(failed) {
		r.standing.reset()
		if failed.mayBeUsable() && failed.stream != nil && r.spec.mayRetry() { // the caller may yet get it, so no later attempt's opening may take the place of its own
			failed.stream.ReleaseOpening()
		}
		if failed.correction != "" && failed.stream != nil && r.spec.API.KeepThinking != nil && r.spec.mayContinue() {
			failed.stream.ReleaseBeforeCalls() // a correction's own thinking would be refused in the caller's next request
		}
		r.standing, r.stoodAt = failed, failed.reply.out.State()
	}
	report := failed.hidden()
	r.correction = cmp.Or(failed.correction, r.correction)
	terms, affordable := r.terms.After(report.Usage.Output, report.Cost, r.spec.Request.Needs())
	d := r.decide(failed, affordable)
	if d.Action == retry.Stop {
		r.why = d.Why
		return nil
	}
	resume := r.resumption(failed, d)
	chosen, notBefore := d.Target, r.states[d.Target].NotBefore
	failed.release()
	failed.reply.flush(clock())
	if stop, _ := await(nil, notBefore, r.spec.Signals, true, failed.reply); stop != nil {
		failed.end.Usage, r.why = report.Usage, retry.Stopped
		r.stopAt(stop, failed)
		return nil
	}
	r.terms = terms
	r.count(failed, &report, string(d.Action), resume)
	a := &attempt{spec: r.spec, reply: failed.reply, offer: failed.offer, target: r.targets[chosen], reading: new(relay.Attempt)}
	a.prepare(terms, resume)
	if failed != r.standing {
		failed.reset()
	}
	return a
}

// keepsStanding reports whether the caller is better off with the standing attempt than with a later
// one that has sent nothing. That is so if the later was refused for what the proxy did to the
// request, if the standing one may be a usable answer, or if it says that the prompt
// is too long, at which agents shorten it.
func (r *retries) keepsStanding(later *attempt) bool {
	if r.standing != nil && r.standing.correction != "" {
		return !later.doesBetter(r.standing)
	}
	if r.standing == nil || later.end.Outcome.Status != normalize.Failed || later.reply.out.State() != r.stoodAt {
		return false
	}
	cause, _ := later.end.Outcome.Error.Cause()
	final := cause == normalize.DeadlineExceeded || cause == normalize.Filtered || cause == normalize.CapInsideCall
	return r.factsOf(later).RefusedForGood() || (r.standing.mayBeUsable() || r.standing.end.Outcome.Error.Has(normalize.ContextOverflow)) && !final
}

// mayBeWhole reports whether the attempt is a stream that lacks only its reason, and would pass as it came.
func (a *attempt) mayBeWhole() bool {
	cause, _ := a.end.Outcome.Error.Cause()
	return cause == normalize.Unconfirmed && a.end.Kind == relay.ProviderEnding
}

// mayBeUsable reports whether the attempt would pass as it came, and a caller might make use of it.
func (a *attempt) mayBeUsable() bool {
	flawed := a.end.Outcome.Error.Has(normalize.Repetition, normalize.Disordered) || ignoredToolChoice(a)
	return a.mayBeWhole() || flawed && a.end.Kind == relay.ProviderEnding
}

func ignoredToolChoice(a *attempt) bool {
	return a.end.Outcome.Error.Has(normalize.MissingToolCall) && a.spec.Request.ForcesCall()
}

func (r *retries) factsOf(a *attempt) *retry.Attempt {
	return &retry.Attempt{
		Failure: cmp.Or(a.end.Outcome.Error, a.failure), Status: a.head.Status, Wait: max(a.advice.wait, a.end.RetryAfter), NeverLeft: a.neverLeft, Forbidden: a.advice.forbids,
		Answered: a.end.Answered, Output: a.end.Output, Refusal: a.end.Refusal, BrokeOff: a.end.BrokeOff,
		CallersKey: a.target.CallersKey, Altered: a.target != r.targets[0] || r.sent > 0,
	}
}

// decide gathers the facts for [retry.Decide], and counts the request that is decided on.
func (r *retries) decide(failed *attempt, affordable bool) retry.Decision {
	spec, out, now := r.spec, &failed.reply.out, clock()
	text, open := out.Unfinished()
	facts := retry.Facts{
		Attempt: *r.factsOf(failed), MayAct: spec.readEffects().MayAct, EmptyAgain: r.wasEmpty && spec.Request.EndsInToolResult(),
		Committed: out.Committed(), Correcting: r.correction != "",
		Extendable: open && len(failed.end.Endings) <= 1 && (spec.Recovery.Continue || r.correction != ""), Grew: len(text) > r.sent || r.answering == nil,
		Stored: spec.wantsContinuation() && spec.isStored() && out.Extendable(), Continued: r.answering != nil,
		AttemptsLeft: spec.Recovery.Attempts - failed.reply.attempts, LimitSpent: !affordable, Stopped: spec.Signals.current(now) != nil,
		Targets: r.states, Current: r.current, Now: now, Jitter: rand.Float64(),
	}
	for i, t := range r.targets {
		r.states[i].AtBound = spec.mayRetry() && t.Provider.Budget.Spent(now)
	}
	if facts.Correcting && spec.API.KeepThinking != nil && spec.Request.Stream && !open {
		facts.Committed = true // the first answer's thinking could not be kept
	}
	d := retry.Decide(&facts)
	for d.Action != retry.Stop && !d.Free && !r.countRequest(d.Target, now) { // another call has taken the last repeat
		r.states[d.Target].AtBound = true
		d = retry.Decide(&facts)
	}
	r.states[r.current], r.current = d.Failed, d.Target
	r.wasEmpty, r.unjoined = r.wasEmpty || facts.Failure.Has(normalize.EmptyOutput), r.unjoined || facts.Failure.Has(normalize.Unjoined)
	return d
}

// resumption returns how the next attempt must carry the answer on, or nil if it is to start afresh.
func (r *retries) resumption(failed *attempt, d retry.Decision) *request.Continuation {
	out := &failed.reply.out
	switch {
	case d.Action == retry.Retry:
		return nil
	case d.Action == retry.Correct && !out.Committed() && (r.spec.API.KeepThinking == nil || !r.spec.Request.Stream):
		return &request.Continuation{Correction: r.correction, Afresh: true, Tentative: true}
	}
	text, _ := out.Unfinished()
	r.answering = cmp.Or(r.answering, failed.target)
	c := &request.Continuation{Sent: text, Correction: r.correction, Prefill: !r.unjoined, Foreign: r.targets[d.Target] != r.answering}
	c.CallOwed, c.AfterBareDone = r.callOwed || failed.end.CallBegun, r.standing.mayBeWhole() && len(text) > 0
	c.Tentative = r.correction != "" || ignoredToolChoice(r.standing) && r.standing.mayBeUsable()
	c.CallFirst = r.callFirst && len(text) == r.sent || failed.stream != nil && failed.stream.EndsAtCall()
	if !c.Foreign { // a signature is good only at the model that gave it
		c.Reasoning = out.Reasoning()
	}
	return c
}

// countRequest counts a request in its provider's budget, and reports whether there was room for it.
func (r *retries) countRequest(target int, now time.Duration) bool {
	budget := r.targets[target].Provider.Budget
	if target == r.current || r.states[target].Failures > 0 {
		return budget.Repeat(now)
	}
	budget.Call(now)
	return true
}

// stopAt gives an attempt the ending of a signal that came during the wait after it.
// At a shutdown, the attempt's own failure says more.
func (r *retries) stopAt(stop *Stop, failed *attempt) {
	if stop != ErrShutdown {
		failed.correction = ""
		failed.failure = failed.end.Outcome.Error
		failed.end.Endings, failed.end.Status, failed.stream, failed.exchange = nil, StatusOf(stop), nil, nil
		failed.reply.stopAt(stop, failed.end)
	}
}

// count adds an attempt to those that were followed by another.
func (r *retries) count(failed *attempt, report *Report, action string, resume *request.Continuation) {
	failure := report.Failure
	if resume != nil {
		r.sent, r.callFirst, r.callOwed = len(resume.Sent), resume.CallFirst, resume.CallOwed
	}
	r.entries = append(r.entries, turn.Attempt{
		Provider: report.Provider, Model: report.Model, Error: failure.Code, Detail: failure.Details.Reason, RequestID: report.RequestID, Action: action,
	})
	r.bill(failed, report)
	r.spec.Observer.Retried(report, action)
}

// bill adds what an attempt used that the caller does not get.
func (r *retries) bill(failed *attempt, report *Report) {
	r.used.Usage, r.used.Cost = r.used.Usage.Add(report.Usage), r.used.Cost.Add(report.Cost)
	r.used.Answered = r.used.Answered || failed.end.Answered
}

// answer returns the attempt that the caller gets: the last, unless an earlier one stands. r may be nil.
func (r *retries) answer(last *attempt) *attempt {
	if r == nil || r.standing == last || !r.keepsStanding(last) {
		return last
	}
	report := last.hidden()
	r.bill(last, &report)
	r.spec.Observer.Retried(&report, "")
	last.release()
	r.standing.end.Usage, r.standing.end.ByModel, r.standing.end.Answered = usage.Tokens{}, nil, false // they have been counted
	r.standing.counted = true
	return r.standing
}

// whyLost returns why a call with this outcome was not recovered, or "" if it did not fail. r may be nil.
func (r *retries) whyLost(outcome normalize.Outcome) retry.Why {
	if r == nil || outcome.Status != normalize.Failed {
		return ""
	}
	return r.why
}

// addTo adds the earlier attempts, and why none followed, to the result of the one that answered. r may be nil.
func (r *retries) addTo(result *turn.Result, answered *Report, lost retry.Why) {
	if r == nil || r.entries == nil && lost == "" {
		return
	}
	result.Usage, result.Cost = result.Usage.Add(r.used.Usage), result.Cost.Add(r.used.Cost)
	result.Priced, result.Answered = result.Priced || r.used.Cost > 0, result.Answered || r.used.Answered
	if len(result.Messages) == 0 {
		result.Messages = append(result.Messages, turn.Message{Provider: answered.Provider, Model: answered.Model, RequestID: answered.RequestID})
	}
	result.Messages[0].Attempts, result.Messages[0].NotRecovered = r.entries, string(lost)
}
