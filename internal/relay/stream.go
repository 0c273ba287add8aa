package relay

import (
	"bytes"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// Stream reads an attempt's streamed response, and passes its frames to an
// [Output] until the attempt ends. Times are on any one monotonic clock.
type Stream struct {
	attempt *Attempt
	in      input
	joiner  dialect.Joiner // puts the frames in order, and after those of an earlier attempt; it may be nil
	joins   bool           // the caller has a part of an earlier attempt
	stencil stencil
	reader  dialect.Reader
	current incoming // the frame in hand, kept here so that it needs no allocation
	outbox  outbox
	timers  timers

	searchedForID     int  // events
	letFinish         bool // an interrupt came inside a tool call
	sawOurs, sawOther bool // frames of the API, and frames with other data
	refusedToJoin     bool // the model would not go on

	streamEnd
}

// Stream starts to read, at now, the streamed response to a request that was made at asked.
func (a *Attempt) Stream(framing frame.Framing, out *Output, asked, now time.Duration) *Stream {
	s, o := &a.stream, &a.options
	a.streamed = true
	s.attempt, s.in.framing, s.reader = a, framing, o.API.NewReader(&a.response)
	s.timers = timers{judge: &a.judge, lastByte: now, lastEvent: now, lastProgress: now, asked: asked}
	joining := dialect.Joining{Response: &a.response, Seam: o.Seam, Vocabulary: o.Reasons, Unstored: o.Unstored, Foreign: o.Foreign}
	if o.Loops && o.Seam != nil {
		joining = joining.WatchingLoops()
	}
	s.joiner = out.join(joining)
	s.joins, s.stencil.off = s.joiner != nil, s.joiner != nil
	if !s.joins && o.API.NewOrder != nil {
		s.joiner = o.API.NewOrder(&a.response)
	}
	s.outbox.start(&a.judge, out)
	return s
}

// reset drops all but the room in the stream's slices.
func (s *Stream) reset() {
	if s.attempt == nil {
		return
	}
	buffer.Put(s.in.kept)
	s.outbox.queue.reset()
	s.outbox.placer.edits.Reset()
	*s = Stream{
		stencil: stencil{text: s.stencil.text[:0], holes: s.stencil.holes[:0]},
		outbox:  outbox{queue: s.outbox.queue, placer: placer{edits: s.outbox.placer.edits}},
	}
}

const largeFrame = 32 << 10

// Feed takes the provider's next bytes. It does not keep p.
func (s *Stream) Feed(p []byte, now time.Duration) {
	s.timers.lastByte, s.timers.triedPartial = now, false
	s.in.push(p)
	defer s.in.keep()
	s.outbox.hear(heardBytes)
	for limit := s.attempt.options.MaxEvent; !s.ended; {
		s.takeRepeats(now)
		switch n := s.in.split(); {
		case s.attempt.response.Looped:
			s.Fail(normalize.Repetition.Outcome(), "")
		case n == frame.Corrupt:
			s.cut("a frame is corrupt")
		case n > limit, n == 0 && len(s.in.rest) > limit:
			s.Fail(normalize.Oversized.Outcome(), "a single event is too large")
		case s.outbox.waitingSize() > limit:
			s.Fail(normalize.Oversized.Outcome(), "too much of it is held")
		case n == 0:
			return
		default:
			s.current = incoming{Frame: s.in.framing.Parse(s.in.take(n))}
			s.take(&s.current, now)
			s.current = incoming{}
			if n > largeFrame { // the event would keep it in memory, and it is too large to have left a stencil
				s.attempt.dropEvent()
			}
		}
	}
}

// takeRepeats takes the next frames while they match the stencil. The bytes of those that
// bypass the queue are copied together.
func (s *Stream) takeRepeats(now time.Duration) {
	a, size, matched := s.attempt, 0, false
	for !s.in.scanned && size < len(s.in.rest) && !a.response.Looped {
		rest := s.in.rest[size:]
		var differences dialect.Differences
		n := s.stencil.match(rest[:min(len(rest), a.options.MaxEvent)], &differences)
		if n == 0 {
			break
		}
		matched = true
		a.response.Repeat(&a.event, &differences)
		if s.outbox.bypass(&a.event) {
			size += n
			continue
		}
		s.outbox.write(s.in.take(size))
		s.current, size = s.stencil.frameOf(s.in.take(n), &a.event), 0
		s.outbox.take(&s.current, now)
		s.current = incoming{}
	}
	if matched {
		s.outbox.write(s.in.take(size))
		s.timers.lastEvent, s.timers.lastProgress = now, now
		s.outbox.hear(heardEvent)
	}
}

// take takes one of the provider's frames.
func (s *Stream) take(f *incoming, now time.Duration) {
	if f.Data != nil {
		s.outbox.hear(heardEvent)
	}
	switch {
	case isTorn(f) && !s.wrongAPI():
		s.takeTorn(f, now)
	case s.joiner != nil:
		s.join(f, now)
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
	f.event, s.timers.lastEvent = &a.event, now
	s.outbox.take(f, now)
}

// join relays what the joiner makes of a frame.
func (s *Stream) join(f *incoming, now time.Duration) {
	if s.joins {
		f.Raw = bytes.TrimPrefix(f.Raw, []byte(byteOrderMark))
		if framing := s.in.framing; frame.TypeOf(framing) == frame.TypeJSON && (f.Data != nil || f.Last) {
			*f = made(framing, frame.Frame{Data: f.Data, Last: f.Last}, nil) // without the attempt's own opening bracket
		}
	}
	var joined dialect.Joined
	if doc := jsonscan.Of(f.Data); doc.IsObject() {
		joined = s.joiner.Join(&f.Frame, doc)
	} else if doc.Raw == frame.Done {
		joined = s.joiner.End()
	}
	if !s.noteJoin(&joined, now) {
		return
	}
	for _, added := range joined.Before {
		s.outbox.out.terminate()
		s.relay(new(made(s.in.framing, added, nil)), now)
	}
	changed := joined.Data != nil && !bytes.Equal(joined.Data, f.Data)
	if changed {
		f.Raw, f.Data = s.in.framing.AppendEdited(nil, f.Raw, joined.Data), joined.Data
	}
	switch {
	case joined.Skip:
	case joined.Silent:
		s.read(f, now)
	default:
		s.relay(f, now)
	}
	if changed || joined.Skip || joined.Disordered { // the next frame must not pass for its like
		s.stencil.discard()
	}
}

// noteJoin takes what a joiner says of the attempt, and reports whether that goes on.
func (s *Stream) noteJoin(joined *dialect.Joined, now time.Duration) bool {
	a := s.attempt
	if joined.Dropped > 0 { // it is billed, and shows that the provider is at work
		a.response.Size += int64(joined.Dropped)
		s.timers.lastProgress, s.timers.working = now, true
	}
	if joined.Reshaped && !s.joins {
		a.response.Choice(0).Reshaped = true
	}
	a.disordered, a.response.Looped = a.disordered || joined.Disordered, a.response.Looped || joined.Looped
	if joined.Failed {
		s.refusedToJoin = joined.Refused
		s.Fail(normalize.Unjoined.Outcome(), "")
	}
	return !joined.Failed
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
	}
	unchanged, wasFinished := s.outbox.take(f, now), a.finished()
	a.follow(e)
	if a.finished() && !wasFinished {
		s.timers.lastProgress = now
	}
	// Text that is still blank is read in full: what follows it may end the hold.
	blank := e.Output && e.Content&dialect.AnyOutput == 0
	if e.Kind.Ends() {
		s.endAsProvider(e.Kind == dialect.ClosingEvent, passTheRest)
	} else if unchanged && !blank && f.missing == "" {
		s.stencil.learn(s.in.framing, f, a.options.API)
	}
}

func (s *Stream) read(f *incoming, now time.Duration) {
	const mostEventsWithoutID = 4 // Azure's very first has none
	a := s.attempt
	s.stencil.discard()
	f.event = &a.event
	ours := dialect.ReadFrame(s.reader, f.event, &f.Frame)
	if f.Data != nil {
		s.timers.lastEvent, s.sawOurs = now, s.sawOurs || ours
		s.sawOther = s.sawOther || !ours && !f.event.Kind.Ends()
		if names := &a.options.API.Names; s.searchedForID < mostEventsWithoutID {
			s.searchedForID++
			a.readNames(names.EventID, names.EventModel, f.Data)
		}
	}
	s.outbox.noteEnvelope(f)
	if f.event.Progress || f.event.Working && !a.finished() {
		s.timers.lastProgress, s.timers.working = now, true
	}
	a.sawOutput = a.sawOutput || f.event.Output
	a.track()
}

func (s *Stream) wrongAPI() bool { return s.sawOther && !s.sawOurs }

// Close takes the end of the provider's response: a proper one if err is nil.
func (s *Stream) Close(err error, now time.Duration) {
	f, whole, remark := s.in.last()
	if whole || f.Raw != nil && err == nil && (s.wrongAPI() || s.attempt.finished() && remark) {
		s.take(&f, now)
	}
	switch {
	case s.ended:
	case err == nil || s.attempt.finished():
		s.endAsProvider(false, nothing)
	default:
		s.cut("the connection to the provider broke")
	}
}

// Footprint returns about how much memory the stream keeps between two reads, and will need to pass that on.
func (s *Stream) Footprint() int {
	return s.attempt.response.Kept() + s.outbox.out.kept() + s.in.footprint() + s.outbox.queue.footprint()
}
