package relay

import (
	"bytes"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// input holds a provider's bytes until they are whole frames.
type input struct {
	framing frame.Framing
	rest    []byte         // what is yet to be taken
	kept    *buffer.Buffer // the buffer that ends in rest, or nil while rest is in the bytes of a read
	taken   bool           // kept also holds frames that have been taken
	scanned bool           // the framing has looked at the start of rest, and found no end
}

// push adds the bytes of a read. [input.keep] must follow before they change.
func (in *input) push(p []byte) {
	in.keep()
	if in.kept == nil {
		in.rest = p
		return
	}
	in.kept = buffer.Append(in.kept, p)
	in.rest = in.kept.B
}

// split returns the length of the next frame, 0 if it is not whole, or [frame.Corrupt].
func (in *input) split() (n int) {
	if len(in.rest) > 0 {
		n = in.framing.Split(in.rest)
		in.scanned = n == 0
	}
	return n
}

// take removes n bytes, which are valid until the next push or keep.
func (in *input) take(n int) []byte {
	taken := in.rest[:n]
	in.rest, in.taken, in.scanned = in.rest[n:], true, false
	return taken
}

// keep leaves rest alone in a buffer that is not much larger, so that one large event
// does not weigh on the rest of the stream. Frames that were taken are no longer valid.
func (in *input) keep() {
	old := in.kept
	switch {
	case len(in.rest) == 0:
		in.kept, in.rest = nil, nil
	case old != nil && !in.taken:
		return
	default:
		in.kept = buffer.Append(nil, in.rest)
		in.rest = in.kept.B
	}
	in.taken = false
	buffer.Put(old)
}

// last takes what is left when the provider's response has ended. whole says that
// it lacks only its terminator, and remark that it is not the start of an event
// that matters: it is whole lines with no data, or data that is not JSON.
func (in *input) last() (f incoming, whole, remark bool) {
	raw := in.take(len(in.rest))
	if len(raw) == 0 {
		return f, false, false
	}
	f.Frame, f.missing, whole = in.framing.Rest(raw)
	f.Raw = raw
	if data := jsonscan.Of(f.Data); data.Exists() {
		remark = !data.IsObject() && !data.IsArray()
	} else {
		remark = f.Name == nil && bytes.HasSuffix(raw, []byte("\n"))
	}
	return f, whole, remark && frame.TakesComments(in.framing)
}

// footprint returns about how much memory the unfinished frame takes, and will need:
// its buffer doubles, or is copied to the queue and to the output.
func (in *input) footprint() int {
	if in.kept == nil {
		return 0
	}
	return 3 * cap(in.kept.B)
}
