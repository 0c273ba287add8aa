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

// Phase is how far a stream has come.
type Phase uint8

// The phases, in the order in which a stream can pass through them.
const (
	Open     Phase = iota
	Trailing       // it has ended well; any more frames pass unread
	Failing        // the provider's error is out, and its closing event may follow
	Done           // end the response cleanly
	Aborted        // close the connection without ending the response
)

// stream is the part of a Relay that only streams use. Times are on any
// monotonic clock that the driver keeps to.
type stream struct {
	// Out is what is ready for the caller. The driver writes it and empties it.
	Out   []byte
	Phase Phase

	framing  frame.Framing
	reader   dialect.Stream
	repeater dialect.Repeater // reader, while stencils are of use
	frame    frame.Frame
	partial  []byte         // the start of a frame
	lent     *buffer.Buffer // behind partial
	missing  string         // what the last frame sent lacks of its terminator
	tail

	now, lastByte, lastEvent, lastOut time.Duration

	ended     int // choices that have a reason, and no output since
	ours      bool
	foreign   bool
	sawOutput bool
	fickle    bool // the provider has sent output after a reason
	sentAny   bool
	pinged    bool
	stalled   bool // partial has waited in vain for the rest of its frame
}

// Start begins a stream.
func (r *Relay) Start(framing frame.Framing, now time.Duration) {
	r.framing, r.reader = framing, r.API.NewStream(&r.response)
	r.repeater, _ = r.reader.(dialect.Repeater)
	r.now, r.lastByte, r.lastEvent, r.lastOut = now, now, now, now
	if !r.API.Heartbeat || !frame.TakesComments(framing) {
		r.Heartbeat = 0
	}
}

// Feed takes the provider's next bytes. It does not keep p.
func (r *Relay) Feed(p []byte, now time.Duration) {
	r.now, r.lastByte, r.stalled = now, now, false
	before := len(r.Out)
	buffered := len(r.partial) > 0
	if buffered {
		r.keep(len(r.partial)+len(p), r.partial)
		r.partial = append(r.partial, p...)
		p = r.partial
	}
	switch rest := r.takeFrames(p, buffered); {
	case len(rest) == 0 || r.Phase >= Done:
		r.keep(0, nil)
	case len(rest) > r.MaxEvent:
		r.oversized()
	case !buffered || len(rest) < len(p):
		r.keep(len(rest), rest)
	}
	if len(r.Out) > before {
		r.lastOut = now
	}
}

// keep makes start the partial frame, in a lent buffer that has room for size
// bytes and not much more: one large event must not weigh on the rest of the stream.
func (r *Relay) keep(size int, start []byte) {
	const least = 4 << 10
	old := r.lent
	switch {
	case size == 0:
		r.lent, r.partial = nil, nil
	case old == nil || size > cap(old.B) || cap(old.B) > max(4*size, least):
		r.lent = buffer.Get(size + size/2)
		r.partial = r.lent.B[:copy(r.lent.B[:size], start)]
	case len(start) == 0 || &start[0] != &old.B[:1][0]:
		r.partial = old.B[:copy(old.B[:size], start)]
	}
	if r.lent != old {
		buffer.Put(old)
	}
}

// Pending returns the size of the unfinished frame, which a Feed may add to Out.
func (r *Relay) Pending() int { return len(r.partial) }

// takeFrames handles the whole frames at the start of p, and returns the rest.
// resumed says that the framing has seen the start of p before.
func (r *Relay) takeFrames(p []byte, resumed bool) []byte {
	for ; len(p) > 0 && r.Phase < Done; resumed = false {
		if !resumed {
			if p = r.takeRepeats(p); len(p) == 0 {
				break
			}
		}
		switch n := r.framing.Split(p); {
		case n == 0:
			return p
		case n == frame.Corrupt:
			r.cut("a frame is corrupt")
		case n > r.MaxEvent:
			r.oversized()
		case r.Phase == Trailing:
			r.Out, p = append(r.Out, p[:n]...), p[n:]
		default:
			r.frame = r.framing.Parse(p[:n])
			r.take("")
			r.frame, p = frame.Frame{}, p[n:]
		}
	}
	return p
}

func (r *Relay) oversized() {
	r.partial = nil
	r.Abort(normalize.Oversized.Outcome(), "a single event is too large")
}

// take handles r.frame. missing is what it lacks of its terminator.
func (r *Relay) take(missing string) {
	f, e := &r.frame, &r.event
	if r.Phase == Failing {
		r.takeSequel(missing)
		return
	}
	r.read()
	h := held{raw: f.Raw, data: f.Data, missing: missing, Event: *e}
	switch {
	case r.response.Overfull:
		r.Abort(normalize.Oversized.Outcome(), "it has too many choices")
	case e.Fault:
		r.forwardFault(&h)
	case e.Terminal:
		r.arrive(&h)
		r.hold(&h)
		r.conclude(e.Proper, Trailing)
	default:
		r.arrive(&h)
		r.holdOrSend(&h)
	}
}

// read has the adapter describe r.frame in r.event.
func (r *Relay) read() {
	f, e := &r.frame, &r.event
	e.Reset()
	r.stencil.discard()
	lifted := f.Data == nil && liftErrorField(f)
	if e.Terminal = f.Last; f.Data == nil {
		return
	}
	r.lastEvent = r.now
	if r.reader.Read(e, f, jsonscan.Of(f.Data)) {
		r.ours = true
	} else if !e.Terminal {
		r.foreign = true
	}
	e.Raises = e.Raises && !lifted // clients skip the field
	r.sawOutput = r.sawOutput || e.Output
	r.track()
}

// liftErrorField makes an error event of the "error:" line with which older
// llama.cpp servers report a failure, and which they follow with [DONE].
func liftErrorField(f *frame.Frame) bool {
	payload, found := bytes.CutPrefix(f.Raw, []byte("error:"))
	if found {
		f.Name, f.Data = []byte("error"), payload
	}
	return found
}

// arrive notes what a frame does to its choices, and lets the tail go if the
// model has moved on.
func (r *Relay) arrive(h *held) {
	if h.Progress && len(r.held) > 0 {
		r.releaseBefore(h)
	}
	for i := range h.Marks {
		m := &h.Marks[i]
		state := &r.choices[m.Choice.Position]
		if m.Output && state.hadWord {
			r.fickle, state.reopened = true, state.sent
		}
		if ended := m.Ends || state.ended && !m.Output; ended != state.ended {
			if state.ended = ended; ended {
				r.ended++
			} else {
				r.ended--
			}
		}
		state.hadWord = state.hadWord || m.Ends
	}
}

// finished reports whether every choice so far has its reason.
func (r *Relay) finished() bool {
	return r.ended > 0 && r.ended == len(r.response.Choices)
}

// surelyFinished is [Relay.finished] for a provider that has never gone on after a reason.
func (r *Relay) surelyFinished() bool { return r.finished() && !r.fickle }

// End takes the end of the provider's response: a proper one if err is nil.
func (r *Relay) End(err error) {
	rest := r.partial
	r.partial = nil
	if len(rest) > 0 && r.Phase < Done {
		switch f, missing, whole := r.framing.Rest(rest); {
		case r.Phase == Trailing:
			if whole || err == nil && (f.Data == nil || r.isRemark(f)) {
				r.Out = append(r.Out, rest...)
			}
		case whole || err == nil && (r.alien() || r.finished() && r.isRemark(f)):
			r.frame = f
			r.frame.Raw = rest
			r.take(missing)
		}
	}
	switch {
	case r.Phase == Trailing:
		r.Phase = Done
	case r.Phase == Failing:
		r.Phase = Aborted
	case r.Phase != Open:
	case err == nil || r.finished():
		r.conclude(false, Done)
	default:
		r.cut("the connection to the provider broke")
	}
}

// isRemark reports whether an unterminated event is something other than the start
// of one that matters: whole lines with no data, or data that is not JSON.
func (r *Relay) isRemark(f frame.Frame) bool {
	if data := jsonscan.Of(f.Data); data.Exists() {
		return !data.IsObject() && !data.IsArray() && frame.TakesComments(r.framing)
	}
	return f.Name == nil && bytes.HasSuffix(f.Raw, []byte("\n")) && frame.TakesComments(r.framing)
}

// takeStalled takes a frame that lacks only its terminator, from a provider that
// has then neither gone on nor closed.
func (r *Relay) takeStalled() {
	r.stalled = true
	if f, missing, whole := r.framing.Rest(r.partial); whole && f.Data != nil {
		r.frame, r.partial = f, nil
		r.take(missing)
		r.lastEvent = r.lastByte
	}
}

// alien reports whether the stream has had data, and none of it of this API.
func (r *Relay) alien() bool { return r.foreign && !r.ours }
