package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/normalize"
)

// Footprint returns about how much memory the stream keeps between two reads, and will
// need to pass that on.
func (s *Stream) Footprint() int {
	n := s.attempt.response.Kept() + s.tail.out.kept()
	if s.gate != nil && s.gate.out != s.tail.out {
		n += s.gate.out.kept()
	}
	if s.in.kept != nil {
		n += 3 * cap(s.in.kept.B) // it doubles, or is copied to the tail and to the output
	}
	if len(s.tail.held) > 0 {
		n += 3 * (s.tail.held[0].cost() + s.tail.size) // it may be edited on its way to the output
	}
	return n + 3*s.waitingSize() // its buffer doubles, and is copied to the output
}

// Footprint is as [Stream.Footprint].
func (t *Trailer) Footprint() int { return t.stream.Footprint() }

// Overloaded ends a stream for whose footprint there is no room.
func (s *Stream) Overloaded() { s.Fail(normalize.Overloaded.Outcome(), "") }

// Overloaded ends the wait.
func (t *Trailer) Overloaded() { t.stop() }

// kept returns the bytes of the answer that the output keeps, to carry it on or to end it.
func (o *Output) kept() int {
	n := cap(o.sent.text.Bytes)
	if keeper, ok := o.writer.(dialect.Keeper); ok {
		n += keeper.Kept()
	}
	return n
}
