package relay

import (
	"slices"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
)

// incoming is a provider's frame, and what the adapter read in it.
type incoming struct {
	frame.Frame
	missing string // what it lacks of its terminator
	event   *dialect.Event
	owned   bool // it does not point into the bytes that were read

	size int // its bytes, with those that it has absorbed
	text int // bytes of text, while it may be markup

	// What the placer has made of it.
	edited      []byte // to send in place of Raw
	dropped     bool
	givesReason bool

	absorbedAt, absorbed int // where the frames that it stands for too are in queue.absorbed, and their size
}

// made returns a frame of the proxy's own as if the provider had sent it.
func made(framing frame.Framing, f frame.Frame, e *dialect.Event) incoming {
	f.Raw = framing.Append(nil, f, false)
	return incoming{Frame: f, event: e, owned: e != nil}
}

// bytes returns the frame as it is to be sent.
func (f *incoming) bytes() []byte {
	if f.edited != nil {
		return f.edited
	}
	return f.Raw
}

// cost returns how many bytes a copy of the frame takes.
func (f *incoming) cost() int {
	if _, inside := f.DataOffset(); inside {
		return len(f.Raw)
	}
	return len(f.Raw) + len(f.Data)
}

// own makes the frame point into a copy of the bytes that were read.
func (f *incoming) own() {
	if f.owned {
		return
	}
	raw, data := slices.Clone(f.Raw), []byte{}
	if at, inside := f.DataOffset(); inside {
		data = raw[at : at+len(f.Data)]
	} else {
		data = append(data, f.Data...)
	}
	f.Frame, f.event, f.owned = frame.Frame{Raw: raw, Data: data}, new(f.event.In(data)), true
}

// queue holds every frame that has been read and has not left, in order. Each stage
// has one run of it, and passes a frame on by moving the boundary:
//
//	[sent:placed]     the hold: they are ready, and wait until they may leave
//	[placed:cleared]  the tail: they may be the stream's end
//	[cleared:]        the lifter: they may be call markup
type queue struct {
	frames                []incoming
	sent, placed, cleared int
	size, tailSize        int // the bytes of all frames, and of the tail's

	// A held frame absorbs those after it that only add to its text or arguments. Their bytes are here.
	absorbed *buffer.Buffer
}

// frameOverhead is about what a frame takes in the queue, beside its bytes.
const frameOverhead = 640

// footprint returns about how much memory the queue takes, and will need: a frame may be edited, and is copied to the output.
func (q *queue) footprint() int { return 3*q.size + frameOverhead*len(q.frames) }

func (q *queue) held() []incoming    { return q.frames[q.sent:q.placed] }
func (q *queue) tail() []incoming    { return q.frames[q.placed:q.cleared] }
func (q *queue) suspect() []incoming { return q.frames[q.cleared:] }

// push adds a frame. [queue.tidy] must follow before the bytes that were read change.
func (q *queue) push(f incoming) {
	f.size = f.cost()
	q.frames, q.size = append(q.frames, f), q.size+f.size
}

// clearNext moves a frame from the lifter to the tail.
func (q *queue) clearNext() {
	q.tailSize += q.frames[q.cleared].size
	q.cleared++
}

// placeNext moves a frame from the tail to the hold.
func (q *queue) placeNext() {
	q.tailSize -= q.frames[q.placed].size
	q.placed++
}

// addPlaced gives the hold a frame of the proxy's own.
func (q *queue) addPlaced(f incoming) {
	q.frames, q.placed, q.cleared = slices.Insert(q.frames, q.placed, f), q.placed+1, q.cleared+1
}

// absorb adds the bytes of frames that the last one's event now stands for.
func (q *queue) absorb(p []byte) {
	last := &q.frames[len(q.frames)-1]
	q.absorbed = buffer.Append(q.absorbed, p)
	last.absorbed, last.size, q.size = last.absorbed+len(p), last.size+len(p), q.size+len(p)
	last.absorbedAt = len(q.absorbed.B) - last.absorbed
}

// tidy forgets the frames that have been sent, and copies the newest if it stays.
func (q *queue) tidy() {
	if q.sent > 0 {
		q.forget(q.frames[:q.sent])
		q.frames = slices.Delete(q.frames, 0, q.sent)
		q.sent, q.placed, q.cleared = 0, q.placed-q.sent, q.cleared-q.sent
	}
	if q.placed == 0 {
		buffer.Put(q.absorbed)
		q.absorbed = nil
	}
	if n := len(q.frames); n > 0 {
		q.frames[n-1].own()
	}
}

// replace drops all from position at on, and gives the lifter frames in their place.
func (q *queue) replace(at int, frames ...incoming) {
	q.forget(q.frames[at:])
	for i := max(at, q.placed); i < q.cleared; i++ {
		q.tailSize -= q.frames[i].size
	}
	clear(q.frames[at:])
	q.frames, q.placed, q.cleared = q.frames[:at], min(q.placed, at), min(q.cleared, at)
	for _, f := range frames {
		q.push(f)
	}
}

func (q *queue) forget(frames []incoming) {
	for i := range frames {
		q.size -= frames[i].size
	}
}

// reset empties the queue, and keeps a little room.
func (q *queue) reset() {
	const maxKept = 16
	q.replace(0)
	buffer.Put(q.absorbed)
	if cap(q.frames) > maxKept {
		q.frames = nil
	}
	*q = queue{frames: q.frames}
}
