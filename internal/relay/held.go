package relay

import (
	"slices"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/normalize"
)

// holdsCalls reports whether the response has some part of a call that has not left.
func (a *Attempt) holdsCalls() bool {
	begun := func(c *dialect.Choice) bool { return c.CallBegun }
	return a.options.Hold != normalize.HoldNone && slices.ContainsFunc(a.response.Choices, begun)
}

// fateOfCalls decides about the calls that are held, if there are any.
func (a *Attempt) fateOfCalls(outcome normalize.Outcome) (ending.CallFate, normalize.Outcome) {
	if !a.holdsCalls() || a.response.Pending {
		return ending.SendCalls, outcome
	}
	broken := slices.ContainsFunc(a.response.Choices, func(c *dialect.Choice) bool { return c.Facts().AnyBroken })
	return ending.FateOfCalls(outcome, broken, a.options.API.DropCalls != nil && len(a.response.Choices) == 1)
}

// refuseCalls ends an attempt whose calls must not leave, and that has no valid ending without them.
func (a *Attempt) refuseCalls(outcome normalize.Outcome) *End {
	detail := "its tool calls were withheld"
	if report := a.response.Error; report != nil {
		detail = report.Message
	}
	return a.finish(ProxyError, outcome, detail)
}

// stopWaiting empties the stages before the tail, as the attempt ends. What they held
// waits at the gate, since another attempt may still take its place.
func (s *Stream) stopWaiting() {
	if s.gate != nil {
		s.gate.holdsText, s.gate.openingFree = true, false
	}
	if s.lifter != nil {
		s.lifter.flush()
	}
}

// ReleaseOpening lets the events that begin the response go to the caller.
func (s *Stream) ReleaseOpening() { s.gate.releaseOpening() }

// openGate lets the frames that waited go to the caller, and all later ones.
func (s *Stream) openGate() {
	if s.gate != nil {
		s.gate.release()
		s.tail.out, s.tail.gate = s.gate.out, nil
	}
}

// dropCalls drops every frame from the first byte of a held call, but for the provider's
// error event. It returns the text that was in them.
func (s *Stream) dropCalls() (text string) {
	if !s.attempt.holdsCalls() {
		return ""
	}
	s.tail.held = slices.DeleteFunc(s.tail.held, func(f incoming) bool {
		e := f.event
		if e.Kind.Faults() && e.Content&dialect.CallPart == 0 {
			return false
		}
		if s.gate.isForCalls(e) {
			s.gate.route(e).note(e)
			return true
		}
		return false
	})
	s.after = nothing // a closing event would repeat the calls
	for i := range s.attempt.choices {
		state := &s.attempt.choices[i]
		state.carrier, state.owed, state.finished = nil, false, false
	}
	text = s.gate.dropCalls()
	if len(s.attempt.choices) > 1 {
		return ""
	}
	return text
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
		for i := range s.tail.held {
			closing.KeepUsage(s.tail.held[i].Data)
		}
	}
}

// EndsAtCall reports whether the attempt got past its text to a call, or announced one,
// and the caller has all of that text.
func (s *Stream) EndsAtCall() bool {
	if len(s.attempt.response.Choices) != 1 || s.gate == nil {
		return false
	}
	c, unsent := s.attempt.response.Choices[0], dialect.Content(0)
	for _, draft := range [...]*Output{s.gate.text, s.gate.calls} {
		if draft != nil {
			unsent |= draft.sent.content
		}
	}
	for i := range s.tail.held {
		unsent |= s.tail.held[i].event.Content
	}
	return (c.CallBegun || c.Reason.Class() == normalize.ToolCalls) && unsent&dialect.Words == 0
}
