package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/normalize"
)

// afterEnd says what follows a stream's ending.
type afterEnd uint8

const (
	nothing       afterEnd = iota
	addTerminator          // the provider has not closed the stream, so the proxy does
	passTheRest            // any more frames pass unread
	awaitClosing           // the provider's closing event may follow its error
)

// streamEnd is where the end of a [Stream] stands.
type streamEnd struct {
	ended    bool // it wants no more bytes
	closed   bool // the API's closing event came
	unclosed bool // it did not, and clients need it
	end      *End // nil until it has been judged
	after    afterEnd
	heldText string // was held with calls that have been dropped
}

// Ended reports whether the stream wants no more bytes.
func (s *Stream) Ended() bool { return s.ended }

// endAsProvider stops reading where the provider ended the response. closed says that
// the API's closing event came.
func (s *Stream) endAsProvider(closed bool, after afterEnd) {
	if closed || s.attempt.finished() {
		s.outbox.lift(closed)
	}
	s.outbox.stop()
	s.ended, s.closed, s.after = true, closed, after
}

// End returns how the attempt ended, or nil if it goes on.
func (s *Stream) End() *End {
	if !s.ended || s.end != nil {
		return s.end
	}
	a, o := s.attempt, &s.outbox
	v := a.decide(ending.Response{WrongAPI: s.wrongAPI(), Pending: a.response.Pending, Finished: a.finished()}, s.closed)
	switch {
	case v.refused == forTheResponse && s.wrongAPI():
		s.Fail(v.outcome, "")
	case v.refused == forTheResponse:
		s.Fail(v.outcome, "the provider closed the stream with no finish reason")
	case v.kind == ProviderEnding:
		o.placer.plan(o.queue.tail())
		s.unclosed = !s.closed && a.finished() && a.options.API.NeedsTerminator && s.sawOurs
		if s.unclosed || o.placer.endsFlawed(o.queue.frames) {
			a.choices[0].repairs |= normalize.Closed
		}
		fallthrough
	default:
		s.end = a.finish(v.kind, v.outcome, v.detail)
	}
	return s.end
}

// endWithFault ends the attempt at the provider's own error event.
func (s *Stream) endWithFault(f *incoming) {
	a := s.attempt
	s.outbox.stop()
	s.outbox.addFault(*f)
	a.trackAtLeastOne()
	s.ended, s.end = true, a.failAs(ProviderError, normalize.CutShort(a.context(false)), a.response.Error.Message)
	if f.event.Kind == dialect.FaultBeforeClose {
		s.after = awaitClosing
	}
}

func (s *Stream) cut(detail string) { s.Fail(normalize.CutShort(s.attempt.context(false)), detail) }

// Fail ends the attempt with an error of the proxy's own.
func (s *Stream) Fail(outcome normalize.Outcome, detail string) {
	s.outbox.stop()
	s.attempt.trackAtLeastOne()
	s.ended, s.end = true, s.attempt.Fail(outcome, detail)
}

// Overloaded ends a stream for whose footprint there is no room.
func (s *Stream) Overloaded() { s.Fail(normalize.Overloaded.Outcome(), "") }

// Signal ends the attempt early, if the rules allow that at this point. detail
// goes into the error, if there is one.
func (s *Stream) Signal(signal ending.Signal, detail string) {
	held := s.attempt.holdsCalls()
	progress := ending.Progress{
		HasText: len(s.attempt.options.Earlier) > 0, CallsHeld: held, Finished: s.attempt.finished(), OutputAfterReason: s.attempt.outputAfterReason,
	}
	for _, c := range s.attempt.response.Choices {
		progress.HasText = progress.HasText || c.HasText
		progress.CallBegun = progress.CallBegun || c.CallBegun && !held || c.InServerCall()
	}
	progress.CallBegun = progress.CallBegun || s.letFinish && signal == ending.Interrupt
	switch action, outcome := ending.AtSignal(signal, progress); action {
	case ending.KeepEnding:
		s.endAsProvider(false, addTerminator)
	case ending.EndEarly:
		s.endEarly(outcome)
	case ending.FailEarly:
		s.Fail(outcome, detail)
	case ending.GoOn:
		s.letFinish = true
	}
}

// endEarly gives the open choices an ending of the proxy's own. Those that the
// provider has finished keep theirs.
func (s *Stream) endEarly(outcome normalize.Outcome) {
	a := s.attempt
	s.outbox.stop()
	s.heldText = s.dropCalls()
	a.trackAtLeastOne()
	in := a.context(false)
	for _, c := range a.response.Choices {
		if a.stateOf(c).finished && !a.outputAfterReason {
			a.resolve(c, in)
		}
	}
	s.outbox.placer.plan(s.outbox.queue.tail())
	for _, c := range a.openChoices() {
		a.stateOf(c).end = normalize.Ending{Reason: ending.EarlyReason(outcome)}
	}
	s.ended, s.end = true, a.finishEarly(ProxyEnding, outcome, "")
	if a.options.WireUsage {
		s.end.Usage = a.estimate() // the record has the figure that the caller gets
	}
}

// dropCalls drops any calls that are held, and returns the text that was held with them.
func (s *Stream) dropCalls() string {
	if !s.attempt.holdsCalls() {
		return ""
	}
	s.after = nothing // a closing event would repeat the calls
	return s.outbox.dropCalls()
}

// EndsAtCall reports whether the attempt got past its text to a call, or announced one,
// and the caller has all of that text.
func (s *Stream) EndsAtCall() bool {
	c := s.attempt.onlyChoice()
	return c != nil && (c.CallBegun || s.attempt.options.CallForced || c.Reason.Class() == normalize.ToolCalls) && !s.outbox.holdsTextBeforeCalls()
}
