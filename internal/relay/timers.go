package relay

import (
	"fmt"
	"time"
)

// timers says how long a stream waits for its provider.
type timers struct {
	judge               *judge
	lastByte, lastEvent time.Duration
	lastProgress        time.Duration // the last output or reasoning, or when the last choice finished
	asked               time.Duration // when the request was made
	working             bool          // output or reasoning has come
	triedPartial        bool          // the unfinished frame has waited in vain for its terminator
}

// partialDue returns when to take a frame that lacks only its terminator, from a
// provider that has then neither gone on nor closed.
func (t *timers) partialDue(unfinished []byte) time.Duration {
	if len(unfinished) == 0 || t.triedPartial {
		return Never
	}
	return min(t.lastByte+t.judge.options.Settle, t.silenceDue())
}

// silenceDue returns when the stream stops waiting for the provider.
func (t *timers) silenceDue() time.Duration {
	switch o := &t.judge.options; {
	case !t.judge.finished():
		return min(t.lastByte+o.Idle, t.stallDue(), t.firstOutputDue())
	case t.judge.outputAfterReason:
		return min(t.lastProgress+o.Idle, t.stallDue())
	default:
		return t.lastProgress + o.Settle
	}
}

// stallDue returns when the stream will have gone too long without output or reasoning.
func (t *timers) stallDue() time.Duration {
	if stall := t.judge.options.Stall; stall > 0 {
		return t.lastProgress + stall
	}
	return Never
}

func (t *timers) firstOutputDue() time.Duration {
	if limit := t.judge.options.FirstOutput; limit > 0 && !t.working {
		return t.asked + limit
	}
	return Never
}

// Due returns the time at which [Stream.Tick] has something to do.
func (s *Stream) Due() time.Duration {
	return min(s.timers.partialDue(s.in.rest), s.timers.silenceDue(), s.outbox.due())
}

// Tick does the first thing that is due at now.
func (s *Stream) Tick(now time.Duration) {
	switch t, a := &s.timers, s.attempt; {
	case now >= t.partialDue(s.in.rest):
		t.triedPartial = true
		if f, missing, whole := s.in.framing.Rest(s.in.rest); whole && f.Data != nil {
			s.in.take(len(s.in.rest))
			s.take(&incoming{Frame: f, missing: missing}, now)
			t.lastEvent, t.lastProgress = t.lastByte, min(t.lastProgress, t.lastByte)
			s.in.keep()
		}
	case now < t.silenceDue():
		s.outbox.tick(now)
	case a.finished():
		s.endAsProvider(false, addTerminator)
	case now >= t.firstOutputDue():
		s.cut(fmt.Sprintf("the provider sent no output within timeouts.first_output, %s", a.options.FirstOutput))
	case now >= t.stallDue():
		s.cut(fmt.Sprintf("the provider sent no output for %s", a.options.Stall))
	default:
		s.cut(fmt.Sprintf("the provider sent nothing for %s", a.options.Idle))
	}
}
