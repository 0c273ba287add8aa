package relay

import (
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/normalize"
)

// ReleaseOpening lets the events that begin the response go to the caller.
func (s *Stream) ReleaseOpening() { s.outbox.releaseOpening() }

// ReleaseBeforeCalls lets all that is held ahead of the first tool call go to the caller.
func (s *Stream) ReleaseBeforeCalls() { s.outbox.releaseBeforeCalls() }

// WriteEnding writes the end of a [ProviderEnding], with the invocation if that is not nil.
func (s *Stream) WriteEnding(invocation []byte) *Trailer {
	out, frames := s.outbox.out, s.outbox.sendHeld()
	if !s.sawOurs {
		invocation = nil
	}
	n := len(frames)
	if s.unclosed && n > 0 && frames[n-1].event.Kind.Ends() {
		n-- // a gateway's [DONE], after which clients read nothing
	}
	s.outbox.sendEndings(frames[:n], invocation)
	if s.after == addTerminator || s.unclosed {
		out.add(s.attempt.options.API.Terminator...)
	}
	if n < len(frames) {
		out.pass(&frames[n])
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
	closing.Open = s.attempt.openChoices()
	s.outbox.sendBeforeClosing(s.outbox.sendHeld())
	if out := s.outbox.out; s.heldText == "" {
		out.Close(closing)
	} else {
		closing.Text = s.heldText
		out.add(out.writer.Close(closing)...)
	}
}

// keepProviderEnding puts in a closing the usage and the reason of the provider's own
// ending, whose frames are dropped with the calls.
func (s *Stream) keepProviderEnding(closing *dialect.Closing) {
	a := s.attempt
	closing.Usage = a.Billed()
	if c := a.response.Choices[0]; c.Reason.Class() == normalize.Length {
		closing.ProviderReason = c.Word
	}
	if !a.options.DropUsage {
		for _, f := range s.outbox.queue.tail() {
			closing.KeepUsage(f.Data)
		}
	}
}

// WriteError writes the end of a failed stream: the provider's own error event
// if it sent one that clients raise, and otherwise p.
func (s *Stream) WriteError(p dialect.Problem) *Trailer {
	const closingWait = time.Second
	s.dropCalls()
	if !s.outbox.sendBeforeError(s.outbox.sendHeld()) {
		s.outbox.out.Fail(p)
	}
	s.outbox.out.terminate()
	return s.trailer(awaitClosing, closingWait)
}

// trailer returns what reads the rest of the response, or nil unless that is
// what the attempt's end called for.
func (s *Stream) trailer(kind afterEnd, wait time.Duration) *Trailer {
	s.outbox.queue.reset()
	if s.after != kind {
		return nil
	}
	a, now := s.attempt, s.timers.lastEvent
	t := &Trailer{in: &s.in, out: s.outbox.out, limit: a.options.MaxEvent, kept: a.response.Kept() + s.outbox.out.kept(), due: now + wait}
	if kind == awaitClosing {
		t.reader = s.reader
	}
	t.Feed(nil, now) // what came in the same read as the end
	return t
}
