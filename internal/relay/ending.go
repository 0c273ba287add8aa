package relay

import (
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// conclude ends a stream at the provider's end, and moves to the phase next if
// that end is a good one. closed says that the API's closing event came.
func (r *Relay) conclude(closed bool, next Phase) {
	var outcome normalize.Outcome
	switch {
	case r.alien():
		if outcome = normalize.Malformed.Outcome(); r.Strict {
			r.Abort(outcome, "")
			return
		}
	case closed && r.response.Pending:
		outcome = normalize.Outcome{Status: normalize.Running}
	case !closed && !r.finished():
		r.cut("the provider closed the stream with no finish reason")
		return
	default:
		var refused *normalize.Ending
		if outcome, refused = r.judge(closed); refused != nil {
			r.settle(outcome, true)
			r.Abort(outcome, describe(refused))
			return
		}
	}
	r.plan(r.held)
	if r.settle(outcome, true); r.report.Withdrawn {
		r.Abort(normalize.Outcome{Status: normalize.Cancelled}, "")
		return
	}
	r.sendEndings()
	r.Phase = next
}

// sendEndings sends the planned tail, after a frame for each ending that it
// cannot carry. The frame with the last reason takes the invocation.
func (r *Relay) sendEndings() {
	var invocation []byte
	if r.Inline && r.ours {
		invocation = r.owner.Invocation()
	}
	carrier := r.lastCarrier()
	if adds, ok := r.reader.(dialect.Carrier); ok && (r.API.Rewrites || invocation != nil && carrier < 0) {
		var owed []*dialect.Choice
		for _, c := range r.response.Choices {
			if state := &r.choices[c.Position]; state.place && state.last == nil {
				owed = append(owed, c)
			}
		}
		for i, c := range owed {
			var with []byte
			if carrier < 0 && i == len(owed)-1 {
				with, invocation = invocation, nil
			}
			r.add(adds.Carry(c, r.choices[c.Position].end, with))
		}
	}
	for i := len(r.held) - 1; i >= 0 && carrier < 0; i-- {
		if jsonscan.Of(r.held[i].data).IsObject() {
			carrier = i
		}
	}
	for i := range r.held {
		if i == carrier {
			r.send(&r.held[i], invocation)
		} else {
			r.send(&r.held[i], nil)
		}
	}
	r.held = nil
}

// lastCarrier returns the last frame of the tail that carries an ending, or -1.
func (r *Relay) lastCarrier() int {
	for i := len(r.held) - 1; i >= 0; i-- {
		for j := range r.held[i].Marks {
			if m := &r.held[i].Marks[j]; r.choices[m.Choice.Position].last == m {
				return i
			}
		}
	}
	return -1
}

// finish ends a finished stream whose provider has not closed it.
func (r *Relay) finish() {
	r.partial = nil
	if r.conclude(false, Done); r.Phase == Done {
		r.add(r.reader.Terminator()...)
	}
}

// cut fails a stream that stopped short. An error that the provider reported on
// the way is the better explanation.
func (r *Relay) cut(detail string) {
	outcome := normalize.Cut.Outcome()
	if failure := r.context(false).Error; failure != nil {
		outcome.Error = failure
	}
	r.Abort(outcome, detail)
}

// Abort fails the stream in the way that every client notices: an error event,
// and no proper end. A stream that has ended already just stops.
func (r *Relay) Abort(outcome normalize.Outcome, detail string) {
	switch r.Phase {
	case Open:
		r.failOpen(outcome)
		if !r.dropTail() {
			r.add(r.reader.Fail(r.Problem(outcome, detail))...)
		}
		r.terminate()
		r.Phase = Aborted
	case Failing:
		r.Phase = Aborted
	case Trailing:
		r.terminate()
		r.Phase = Done
	case Done, Aborted:
	}
}

// failOpen settles a stream as failed, with at least one choice to count.
func (r *Relay) failOpen(outcome normalize.Outcome) {
	if r.settled {
		return
	}
	r.trackAtLeastOne()
	r.Fail(outcome)
}

// dropTail sends the tail with nothing in it that says the response has ended.
// It reports whether an error of the provider's own was among what it sent.
func (r *Relay) dropTail() (raised bool) {
	for i := range r.choices {
		r.choices[i].last = nil
	}
	for i := range r.held {
		switch h := &r.held[i]; {
		case h.Explains:
			r.pass(h)
			raised = raised || h.Raises
		case !h.Terminal:
			r.sendEdited(h, nil, true)
		}
	}
	r.held = nil
	return raised
}

// forwardFault ends the stream with the provider's own error event.
func (r *Relay) forwardFault(h *held) {
	outcome := normalize.Outcome{Status: normalize.Failed, Error: r.context(false).Error}
	r.failOpen(outcome)
	r.dropTail()
	r.pass(h)
	r.terminate()
	if !h.Raises {
		r.add(r.reader.Fail(r.Problem(outcome, r.response.Error.Message))...)
	}
	if r.Phase = Aborted; h.Sequel {
		r.Phase = Failing
	}
}

// takeSequel forwards the closing event that follows a provider's error, if it
// too tells of a failure.
func (r *Relay) takeSequel(missing string) {
	if r.read(); r.frame.Data == nil {
		return
	}
	if r.event.Terminal && (r.event.Explains || strings.HasSuffix(jsonscan.Of(r.frame.Data).Get("type").Text(), "failed")) {
		r.pass(&held{raw: r.frame.Raw, missing: missing})
		r.terminate()
	}
	r.Phase = Aborted
}

// Interrupt ends the stream with the text so far and a stop. Once a tool call
// has begun it does nothing: agents run a half-written call that ends well.
func (r *Relay) Interrupt() {
	if r.Phase == Open && !r.callBegun() {
		r.closeEarly(normalize.Outcome{Status: normalize.Completed, StopReason: normalize.Interrupted})
	}
}

// Expire ends a stream whose invocation's deadline has passed.
func (r *Relay) Expire() {
	hasText := slices.ContainsFunc(r.response.Choices, func(c *dialect.Choice) bool { return c.HasText })
	if r.Phase == Open && (hasText && !r.callBegun() || r.surelyFinished()) {
		r.closeEarly(normalize.Outcome{Status: normalize.Incomplete, StopReason: normalize.Deadline})
		return
	}
	r.Abort(normalize.DeadlineExceeded.Outcome(), "")
}

func (r *Relay) callBegun() bool {
	return slices.ContainsFunc(r.response.Choices, func(c *dialect.Choice) bool { return c.CallBegun })
}

// closeEarly gives the open choices an ending of the proxy's own. If the
// provider has ended them all, its ending stands.
func (r *Relay) closeEarly(outcome normalize.Outcome) {
	if r.surelyFinished() {
		r.finish()
		return
	}
	r.trackAtLeastOne()
	closing := dialect.Closing{Length: outcome.Status == normalize.Incomplete, WithUsage: r.AsksUsage}
	made := normalize.Ending{Reason: normalize.Classed(normalize.Stop, "")}
	if closing.Length {
		made.Reason = normalize.Classed(normalize.Length, "")
	}
	in := r.context(false)
	for _, c := range r.response.Choices {
		if state := &r.choices[c.Position]; state.ended && !r.fickle {
			r.resolve(c, in)
		}
	}
	r.plan(r.held)
	for _, c := range r.response.Choices {
		switch state := &r.choices[c.Position]; {
		case state.last != nil, state.sent && !state.reopened:
		case state.place && r.API.Rewrites: // its output left without its reason
			r.add(r.reader.(dialect.Carrier).Carry(c, state.end, nil))
		case !state.place:
			state.end, closing.Open = made, append(closing.Open, c)
		}
	}
	r.settle(outcome, false)
	for i := range r.held {
		r.sendEdited(&r.held[i], nil, true)
	}
	closing.Usage, closing.Invocation = r.estimate(), r.owner.Invocation()
	r.owner.Identify(&closing)
	r.add(r.reader.Close(closing)...)
	r.held, r.partial, r.Phase = nil, nil, Done
}

// Halt ends a stream that the proxy can serve no longer. One that the provider
// has finished still ends well.
func (r *Relay) Halt(detail string) {
	if r.Phase == Open && r.surelyFinished() {
		r.finish()
		return
	}
	r.Abort(normalize.Cut.Outcome(), detail)
}

// Panicked replaces what is unsent, which may be half-made, with an error.
func (r *Relay) Panicked() {
	r.Out, r.held, r.Phase = nil, nil, Open
	r.Abort(normalize.Internal.Outcome(), "")
}
