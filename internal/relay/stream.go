package relay

import (
	"fmt"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/normalize"
)

// Stream reads an attempt's streamed response, and passes its frames to an
// [Output] until the attempt ends. Times are on any one monotonic clock.
type Stream struct {
	attempt *Attempt
	in      input
	stencil stencil
	reader  dialect.Reader
	current incoming // the frame in hand, kept here so that it needs no allocation
	tail    tail

	// The stages of recovery. Each is nil unless it is needed.
	joiner   *joiner
	lifter   *lifter
	gate     *gate
	envelope []byte // the stream's id and model, for the frames that those stages add

	lastByte, lastEvent time.Duration
	lastProgress        time.Duration // the last output or reasoning, or when the last choice finished
	triedPartial        bool          // the unfinished frame has waited in vain for its terminator

	searchedForID     int // events
	finishedChoices   int
	outputAfterReason bool
	letFinish         bool // an interrupt came inside a tool call
	sawOurs, sawOther bool // frames of the API, and frames with other data

	end      *End
	after    afterEnd
	heldText string // was held with calls that have been dropped
	unclosed bool   // the closing event that clients need did not come
}

// Stream starts to read a streamed response at now.
func (a *Attempt) Stream(framing frame.Framing, out *Output, now time.Duration) *Stream {
	s, api := &a.stream, a.options.API
	s.attempt, s.in.framing, s.reader = a, framing, api.NewReader(&a.response)
	s.tail.attempt, s.tail.place, s.tail.out = a, placementFor(api), out
	s.lastByte, s.lastEvent, s.lastProgress = now, now, now
	if o := &a.options; out.retries || o.Hold != normalize.HoldNone || o.Lift {
		s.gate, s.joiner = newGate(out, o.Hold), newJoiner(s, out, dialect.Joining{Seam: o.Seam, Vocabulary: o.Reasons, Unstored: o.Unstored})
		s.tail.gate, s.stencil.off = s.gate, s.joiner != nil
	}
	if a.options.Lift {
		s.lifter = &lifter{stream: s}
	}
	return s
}

// reset drops all but the room in the stream's slices.
func (s *Stream) reset() {
	if s.attempt != nil {
		buffer.Put(s.in.kept)
		s.tail.clear()
		if s.gate != nil {
			s.gate.dropAll()
		}
		*s = Stream{stencil: stencil{text: s.stencil.text[:0], holes: s.stencil.holes[:0]}, tail: tail{held: s.tail.held, edits: s.tail.edits}}
		s.tail.edits.Reset()
	}
}

// End returns how the attempt ended, or nil if it goes on.
func (s *Stream) End() *End { return s.end }

// Ended reports whether the stream wants no more bytes.
func (s *Stream) Ended() bool { return s.end != nil }

// Feed takes the provider's next bytes. It does not keep p.
func (s *Stream) Feed(p []byte, now time.Duration) {
	s.lastByte, s.triedPartial = now, false
	s.in.push(p)
	defer s.in.keep()
	s.hear(heardBytes)
	for limit := s.attempt.options.MaxEvent; s.end == nil; {
		s.takeRepeats(now)
		switch n := s.in.split(); {
		case n == frame.Corrupt:
			s.cut("a frame is corrupt")
		case n > limit, n == 0 && len(s.in.rest) > limit:
			s.Fail(normalize.Oversized.Outcome(), "a single event is too large")
		case s.waitingSize() > limit:
			s.Fail(normalize.Oversized.Outcome(), "too much of it is held")
		case n == 0:
			return
		default:
			s.current = incoming{Frame: s.in.framing.Parse(s.in.take(n))}
			s.take(&s.current, now)
			s.current = incoming{}
			if n > memory.Free { // the event would keep it in memory, and it is too large to have left a stencil
				s.attempt.dropEvent()
			}
		}
	}
}

// waitingSize returns how many bytes the stages of recovery keep from the caller.
func (s *Stream) waitingSize() (n int) {
	if s.gate != nil {
		n = s.gate.size()
	}
	if s.lifter != nil {
		n += s.lifter.size
	}
	return n
}

// takeRepeats passes on the next frames while they match the stencil.
func (s *Stream) takeRepeats(now time.Duration) {
	a, out, size := s.attempt, s.tail.out, 0
	for !s.in.scanned && size < len(s.in.rest) {
		rest := s.in.rest[size:]
		n, piece, sequence := s.stencil.match(rest[:min(len(rest), a.options.MaxEvent)])
		if n == 0 || s.lifter != nil && !s.lifter.skips(piece) {
			break
		}
		a.response.Repeat(&a.event, piece, sequence)
		out.note(&a.event)
		size += n
	}
	if size > 0 {
		out.append(s.in.take(size))
		s.lastEvent, s.lastProgress = now, now
		s.hear(heardEvent)
	}
}

// hear notes a sign of life from the provider, which may be kept from the caller. Only recovery adds events.
func (s *Stream) hear(sign heard) {
	switch {
	case s.gate != nil:
		s.gate.out.heard = max(s.gate.out.heard, sign)
	case len(s.tail.held) > 0:
		s.tail.out.heard = heardBytes
	}
}

// take takes one of the provider's frames.
func (s *Stream) take(f *incoming, now time.Duration) {
	if f.Data != nil {
		s.hear(heardEvent)
	}
	switch {
	case isTorn(f) && !s.wrongAPI():
		s.takeTorn(f, now)
	case s.joiner != nil:
		s.joiner.take(f, now)
	default:
		s.relay(f, now)
	}
}

// isTorn reports whether a frame begins as a JSON object and does not parse. One that the
// framing calls an error says more than that.
func isTorn(f *incoming) bool {
	doc := jsonscan.Of(f.Data)
	return doc.IsObject() && !f.Fault && string(f.Name) != "error" && jsonscan.Torn(f.Data[doc.At:])
}

// takeTorn ends the attempt before a torn frame, or passes the frame on unread.
func (s *Stream) takeTorn(f *incoming, now time.Duration) {
	a := s.attempt
	a.torn = true
	if a.options.CutTorn {
		s.cut("")
		return
	}
	s.stencil.discard()
	a.event.Reset()
	f.event, s.lastEvent = &a.event, now
	if s.lifter == nil || !s.lifter.take(f, now) {
		s.tail.take(f, now)
	}
}

// relay reads a frame, and passes it on or ends the attempt.
func (s *Stream) relay(f *incoming, now time.Duration) {
	a, e := s.attempt, &s.attempt.event
	s.read(f, now)
	switch {
	case a.response.TooManyChoices:
		s.Fail(normalize.Oversized.Outcome(), tooManyChoices)
		return
	case e.Kind.Faults():
		s.endWithFault(f)
		return
	case s.gate != nil && s.gate.repeatsOpening(e):
		return
	}
	queued := s.lifter != nil && s.lifter.take(f, now)
	unchanged := !queued && s.tail.take(f, now)
	wasFinished := s.finished()
	s.follow(e)
	if s.finished() && !wasFinished {
		s.lastProgress = now
	}
	// Text that is still blank is read in full: what follows it may open the gate.
	blank := e.Output && e.Content&dialect.AnyOutput == 0
	if e.Kind.Ends() {
		s.endAsProvider(e.Kind == dialect.ClosingEvent, passTheRest)
	} else if unchanged && !blank && f.missing == "" {
		s.stencil.learn(s.in.framing, f, a.options.API.Varying)
	}
}

func (s *Stream) read(f *incoming, now time.Duration) {
	a := s.attempt
	s.stencil.discard()
	f.event = &a.event
	ours := dialect.ReadFrame(s.reader, f.event, &f.Frame)
	if f.Data != nil {
		s.lastEvent, s.sawOurs = now, s.sawOurs || ours
		s.sawOther = s.sawOther || !ours && !f.event.Kind.Ends()
		s.lookForID(f.Data)
	}
	if s.gate != nil && s.envelope == nil && f.event.Progress {
		s.envelope = dialect.Envelope(f.Data)
		s.gate.out.envelope = s.envelope
	}
	if f.event.Progress || f.event.Working && !s.finished() {
		s.lastProgress = now
	}
	a.sawOutput = a.sawOutput || f.event.Output
	a.track()
}

// lookForID reads the response's id in the stream's first events. Azure's very first has none.
func (s *Stream) lookForID(data []byte) {
	const mostEvents = 4
	if names := &s.attempt.options.API.Names; s.searchedForID < mostEvents {
		s.searchedForID++
		s.attempt.readNames(names.EventID, names.EventModel, data)
	}
}

// follow notes which choices a frame finishes, and which it opens again.
func (s *Stream) follow(e *dialect.Event) {
	for i := range e.Marks {
		m := &e.Marks[i]
		state := s.attempt.stateOf(m.Choice)
		if m.Output && state.hadReason {
			s.outputAfterReason, state.outputAfterSent = true, state.sent
		}
		switch {
		case m.Ends && !state.finished:
			state.finished, state.hadReason = true, true
			s.finishedChoices++
		case m.Output && !m.Ends && state.finished:
			state.finished = false
			s.finishedChoices--
		}
	}
}

// finished reports whether every choice so far has its reason.
func (s *Stream) finished() bool {
	return s.finishedChoices > 0 && s.finishedChoices == len(s.attempt.choices)
}

func (s *Stream) wrongAPI() bool { return s.sawOther && !s.sawOurs }

// Close takes the end of the provider's response: a proper one if err is nil.
func (s *Stream) Close(err error, now time.Duration) {
	f, whole, remark := s.in.last()
	if whole || f.Raw != nil && err == nil && (s.wrongAPI() || s.finished() && remark) {
		s.take(&f, now)
	}
	switch {
	case s.end != nil:
	case err == nil || s.finished():
		s.endAsProvider(false, nothing)
	default:
		s.cut("the connection to the provider broke")
	}
}

// Due returns the time at which [Stream.Tick] has something to do.
func (s *Stream) Due() time.Duration {
	return min(s.partialDue(), s.silenceDue(), s.tail.due(), s.lifter.due(), s.gate.due())
}

// partialDue returns when to take a frame that lacks only its terminator, from a
// provider that has then neither gone on nor closed.
func (s *Stream) partialDue() time.Duration {
	if len(s.in.rest) == 0 || s.triedPartial {
		return Never
	}
	return min(s.lastByte+s.attempt.options.Settle, s.silenceDue())
}

// silenceDue returns when the stream stops waiting for the provider.
func (s *Stream) silenceDue() time.Duration {
	switch o := &s.attempt.options; {
	case !s.finished():
		return min(s.lastByte+o.Idle, s.stallDue())
	case s.outputAfterReason:
		return min(s.lastProgress+o.Idle, s.stallDue())
	default:
		return s.lastProgress + o.Settle
	}
}

// stallDue returns when the stream will have gone too long without output or reasoning.
func (s *Stream) stallDue() time.Duration {
	if stall := s.attempt.options.Stall; stall > 0 {
		return s.lastProgress + stall
	}
	return Never
}

// Tick does the first thing that is due at now.
func (s *Stream) Tick(now time.Duration) {
	switch {
	case now >= s.partialDue():
		s.triedPartial = true
		if f, missing, whole := s.in.framing.Rest(s.in.rest); whole && f.Data != nil {
			s.in.take(len(s.in.rest))
			s.take(&incoming{Frame: f, missing: missing}, now)
			s.lastEvent, s.lastProgress = s.lastByte, min(s.lastProgress, s.lastByte)
			s.in.keep()
		}
	case now >= s.silenceDue() && s.finished():
		s.endAsProvider(false, addTerminator)
	case now >= s.stallDue() && !s.finished():
		s.cut(fmt.Sprintf("the provider sent no output for %s", s.attempt.options.Stall))
	case now >= s.silenceDue():
		s.cut(fmt.Sprintf("the provider sent nothing for %s", s.attempt.options.Idle))
	case now >= s.tail.due():
		s.tail.releaseLate()
	case now >= s.gate.due():
		s.gate.releaseOpening()
	case now >= s.lifter.due():
		s.lifter.split(now)
	}
}
