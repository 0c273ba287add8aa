package capture

import (
	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/frame"
)

// response is what is kept of a provider's response: its header lines, and then its body.
// Until the limit is reached, that is a plain copy. From then on the body has a start that
// stays, a gap, and an end that loses its oldest events to make room.
type response struct {
	status     int
	streamType string // "" if the body is whole, and so may be cut anywhere
	opaque     bool   // its encoding is not known, so a key in it could not be blanked

	kept   *buffer.Buffer // nil if there is no response
	bodyAt int
	limit  int // on the length of kept

	gapAt   int // in kept
	omitted int64

	// skip is set inside an event that does not fit. Its start is kept, in case it is the last.
	skip    frame.Skipper
	skipped int64
}

func (r *response) release() {
	buffer.Put(r.kept)
	*r = response{}
}

// add takes the body's next bytes.
func (r *response) add(p []byte) {
	if r.opaque {
		r.gapAt, r.omitted = r.bodyAt, r.omitted+int64(len(p))
		return
	}
	for len(p) > 0 {
		switch room := r.limit - len(r.kept.B); {
		case r.skip != nil:
			p = p[r.skipEvent(p):]
		case room == 0:
			r.makeRoom()
		default:
			n := min(room, len(p))
			r.kept, p = buffer.Append(r.kept, p[:n]), p[n:]
		}
	}
}

// makeRoom leaves out the events that follow the gap, or begins to skip one that fills all the room.
func (r *response) makeRoom() {
	share := (r.limit - r.bodyAt) / 4 // of the start, and of what is left out at a time
	if r.omitted == 0 {
		r.gapAt = r.bodyAt + r.wholeEvents(r.kept.B[r.bodyAt:][:share])
	}
	end := r.kept.B[r.gapAt:]
	n := r.wholeEvents(end[:share])
	if n == 0 {
		n = r.framing().Split(end)
	}
	if n > 0 {
		r.omit(n)
	} else {
		r.skip = frame.Skip(r.framing(), end)
	}
}

// skipEvent passes over the bytes of p that belong to the event that does not fit, and returns how many they are.
func (r *response) skipEvent(p []byte) int {
	n, ended := r.skip(p)
	r.skipped += int64(n)
	if ended {
		r.omit(len(r.kept.B) - r.gapAt)
		r.omitted, r.skip, r.skipped = r.omitted+r.skipped, nil, 0
	}
	return n
}

// omit adds the n bytes after the gap to it.
func (r *response) omit(n int) {
	r.kept.B = append(r.kept.B[:r.gapAt], r.kept.B[r.gapAt+n:]...)
	r.omitted += int64(n)
}

func (r *response) framing() frame.Framing { return frame.For(r.streamType, true) }

// wholeEvents returns the length of the whole events with which text begins.
func (r *response) wholeEvents(text []byte) (length int) {
	framing := r.framing()
	if framing == nil {
		return len(text)
	}
	for n := framing.Split(text); n > 0; n = framing.Split(text[length:]) {
		length += n
	}
	return length
}

// gaps returns what has been left out of the body.
func (r *response) gaps() (gaps []Gap) {
	if r.omitted > 0 {
		gaps = append(gaps, Gap{At: r.gapAt - r.bodyAt, Size: r.omitted})
	}
	if r.skipped > 0 {
		gaps = append(gaps, Gap{At: len(r.kept.B) - r.bodyAt, Size: r.skipped})
	}
	return gaps
}
