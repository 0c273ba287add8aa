package relay

import (
	"slices"
	"time"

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

// endAsProvider ends the attempt where the provider ended it. closed says that
// the API's closing event came.
func (s *Stream) endAsProvider(closed bool, after afterEnd) {
	if s.lifter != nil && (closed || s.finished()) {
		s.lifter.lift(closed)
	}
	s.stopWaiting()
	a, in := s.attempt, s.attempt.context(closed)
	whole := ending.Response{WrongAPI: s.wrongAPI(), Pending: a.response.Pending, Finished: s.finished()}
	outcome, refuse := ending.JudgeResponse(whole, in)
	refusal := ""
	if outcome.Status == "" {
		outcome, refusal = a.judge(in)
	}
	fate := ending.SendCalls
	if !refuse && refusal == "" {
		fate, outcome = a.fateOfCalls(outcome)
	}
	switch {
	case refuse && whole.WrongAPI:
		s.Fail(outcome, "")
	case refuse:
		s.Fail(outcome, "the provider closed the stream with no finish reason")
	case refusal != "":
		s.end = a.finish(ProxyError, outcome, refusal)
	case fate == ending.RefuseResponse:
		s.end = a.refuseCalls(outcome)
	case fate == ending.EndWithoutCalls:
		s.end = a.finish(EndingWithoutCalls, outcome, "")
	default:
		s.tail.plan(s.tail.held)
		s.after, s.unclosed = after, !closed && s.finished() && a.options.API.NeedsTerminator && s.sawOurs
		if s.unclosed || s.tail.needsMending() {
			a.choices[0].repairs |= normalize.Closed
		}
		s.end = a.finish(ProviderEnding, outcome, "")
	}
}

// endWithFault ends the attempt at the provider's own error event.
func (s *Stream) endWithFault(f *incoming) {
	s.stopWaiting()
	s.tail.hold(f, 0)
	s.Fail(normalize.CutShort(s.attempt.context(false)), s.attempt.response.Error.Message)
	s.end.Kind = ProviderError
	if f.event.Kind == dialect.FaultBeforeClose {
		s.after = awaitClosing
	}
}

func (s *Stream) cut(detail string) { s.Fail(normalize.CutShort(s.attempt.context(false)), detail) }

// Fail ends the attempt with an error of the proxy's own.
func (s *Stream) Fail(outcome normalize.Outcome, detail string) {
	s.stopWaiting()
	s.attempt.trackAtLeastOne()
	s.end = s.attempt.Fail(outcome, detail)
}

// Signal ends the attempt early, if the rules allow that at this point. detail
// goes into the error, if there is one.
func (s *Stream) Signal(signal ending.Signal, detail string) {
	held := s.attempt.holdsCalls()
	progress := ending.Progress{
		HasText: len(s.attempt.options.Earlier) > 0, CallsHeld: held, Finished: s.finished(), OutputAfterReason: s.outputAfterReason,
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
	s.stopWaiting()
	s.heldText = s.dropCalls()
	a.trackAtLeastOne()
	in := a.context(false)
	for _, c := range a.response.Choices {
		if a.stateOf(c).finished && !s.outputAfterReason {
			a.resolve(c, in)
		}
	}
	s.tail.plan(s.tail.held)
	for _, c := range s.openChoices() {
		a.stateOf(c).end = normalize.Ending{Reason: ending.EarlyReason(outcome)}
	}
	s.end = a.finishEarly(ProxyEnding, outcome, "")
	if a.options.WireUsage {
		s.end.Usage = a.estimate() // the record has the figure that the caller gets
	}
}

// openChoices returns the choices that have no ending to send, and have sent none.
func (s *Stream) openChoices() (open []*dialect.Choice) {
	for _, c := range s.attempt.response.Choices {
		if state := s.attempt.stateOf(c); !state.owed && (!state.sent || state.outputAfterSent) {
			open = append(open, c)
		}
	}
	return open
}

// WriteEnding writes the end of a [ProviderEnding], with the invocation if that
// is not nil.
func (s *Stream) WriteEnding(invocation []byte) *Trailer {
	s.openGate()
	if !s.sawOurs {
		invocation = nil
	}
	var foreignEnd []incoming // a gateway's [DONE], after which clients read nothing
	if n := len(s.tail.held); s.unclosed && n > 0 && s.tail.held[n-1].event.Kind.Ends() {
		foreignEnd = append(foreignEnd, s.tail.held[n-1])
		s.tail.held = slices.Delete(s.tail.held, n-1, n)
	}
	s.tail.sendEndings(invocation)
	if s.after == addTerminator || s.unclosed {
		s.tail.out.add(s.tail.out.writer.Terminator()...)
	}
	for i := range foreignEnd {
		s.tail.out.pass(&foreignEnd[i])
	}
	return s.trailer(passTheRest, s.attempt.options.Settle)
}

// WriteClosing writes the end of a [ProxyEnding] or an [EndingWithoutCalls]. It fills in
// what closing says about the choices and the usage.
func (s *Stream) WriteClosing(closing dialect.Closing) {
	closing.Usage = s.attempt.estimate()
	if s.end.Kind == EndingWithoutCalls {
		s.keepProviderEnding(&closing)
		s.heldText = s.dropCalls()
	}
	s.openGate()
	closing.Open = s.openChoices()
	s.tail.sendBeforeClosing()
	if out := s.tail.out; s.heldText == "" {
		out.Close(closing)
	} else {
		closing.Text = s.heldText
		out.add(out.writer.Close(closing)...)
	}
}

// WriteError writes the end of a failed stream: the provider's own error event
// if it sent one that clients raise, and otherwise p.
func (s *Stream) WriteError(p dialect.Problem) *Trailer {
	const closingWait = time.Second
	s.dropCalls()
	s.openGate()
	if !s.tail.sendBeforeError() {
		s.tail.out.Fail(p)
	}
	s.tail.out.terminate()
	return s.trailer(awaitClosing, closingWait)
}

// trailer returns what reads the rest of the response, or nil unless that is
// what the attempt's end called for.
func (s *Stream) trailer(kind afterEnd, wait time.Duration) *Trailer {
	if s.after != kind {
		return nil
	}
	t := &Trailer{stream: s, due: s.lastEvent + wait}
	t.Feed(nil, s.lastEvent) // what came in the same read as the end
	return t
}
