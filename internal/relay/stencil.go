package relay

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// A stencil is the last frame with holes where the next is likely to differ: its
// one piece of output, its usage, and its API's varying members and padding. Comparing a frame with it
// costs a fraction of splitting and parsing that frame, and skips no check: every
// other byte is one that the adapter has read, and the piece is given to the adapter.
type stencil struct {
	text          []byte // the frame, less what was in the holes
	holes         []hole // in order; none if there is no stencil
	before, after int    // the bytes of the frame around its data
	matched       bool   // some frame has matched it
	off           bool   // the provider's frames cannot be matched safely
	// A stream whose frames match no stencil gets a new one less and less often.
	skip, backOff int
}

type hole struct {
	at, size int // in the frame; once cut out, at is in the stencil's text
	holds    holeKind
	measure  func([]byte) int // returns the length of what fills it, or 0
}

type holeKind uint8

const (
	ignored holeKind = iota
	thePiece
	theSequence
	theUsage
	padding // which may be empty
)

// maxStencil keeps a stream's memory small. A larger frame costs little to parse
// beside what it costs to copy.
const maxStencil = 1 << 10

// discard drops the stencil, because a frame has to be read.
func (s *stencil) discard() {
	const maxBackOff = 63
	if len(s.holes) == 0 {
		return
	}
	s.backOff = min(2*s.backOff+1, maxBackOff)
	if s.matched {
		s.backOff = 0
	}
	s.holes, s.matched, s.skip = s.holes[:0], false, s.backOff
}

// learn makes a stencil of a frame that has just passed unchanged, if it can.
func (s *stencil) learn(framing frame.Framing, f *incoming, api *dialect.API) {
	piece, repeatable := f.event.Piece()
	if !repeatable || s.off || len(f.Raw) > maxStencil {
		return
	}
	if s.skip > 0 {
		s.skip--
		return
	}
	// The frame is not torn, so a string's text cannot act as structure.
	offset, plain := frame.DataOffset(framing, &f.Frame)
	if !plain {
		s.off = true // a provider that sends one such frame sends more
		return
	}
	s.before, s.after = offset, len(f.Raw)-offset-len(f.Data)
	s.holes = append(s.holes, hole{offset + piece.At, len(piece.Raw), thePiece, quoted})
	if usage := f.event.RunningUsage(); usage.Exists() {
		s.holes = append(s.holes, hole{offset + usage.At, len(usage.Raw), theUsage, object})
	}
	doc := jsonscan.Of(f.Data)
	if api.Pads {
		inside := doc.Raw[:len(doc.Raw)-len("}")]
		filled := len(strings.TrimRight(inside, " "))
		s.holes = append(s.holes, hole{offset + doc.At + filled, len(inside) - filled, padding, spaces})
	}
	if api.Varying != nil {
		doc.Each(func(name string, v jsonscan.Value) {
			holds := ignored
			if name == dialect.SequenceKey {
				holds = theSequence
			}
			switch {
			case !slices.Contains(api.Varying, name), !v.Filled(): // the first id that is not blank must be read
			case v.IsString():
				s.holes = append(s.holes, hole{offset + v.At, len(v.Raw), holds, quoted})
			case digits(f.Data[v.At:]) == len(v.Raw):
				s.holes = append(s.holes, hole{offset + v.At, len(v.Raw), holds, digits})
			}
		})
	}
	slices.SortFunc(s.holes, func(a, b hole) int { return cmp.Compare(a.at, b.at) })
	from := 0
	s.text = slices.Grow(s.text[:0], len(f.Raw))
	for i := range s.holes {
		h := &s.holes[i]
		s.text, from = append(s.text, f.Raw[from:h.at]...), h.at+h.size
		h.at = len(s.text)
	}
	s.text = append(s.text, f.Raw[from:]...)
}

// match returns the length of the frame at the start of p, or 0 if it does not fit the stencil.
// It puts what fills the holes in d.
func (s *stencil) match(p []byte, d *dialect.Differences) (n int) {
	p = p[:min(len(p), maxStencil)]
	from := 0
	for _, h := range s.holes {
		if !bytes.HasPrefix(p[n:], s.text[from:h.at]) {
			return 0
		}
		n, from = n+h.at-from, h.at
		size := h.measure(p[n:])
		switch value := jsonscan.Exact(p[n : n+size]); {
		case size == 0 && h.holds != padding, h.holds == thePiece && size == len(`""`):
			return 0
		case h.holds == thePiece:
			d.Piece, d.Piece.At = value, n-s.before
		case h.holds == theSequence:
			d.Sequence = value
		case h.holds == theUsage:
			d.Usage = value
		}
		n += size
	}
	if len(s.holes) == 0 || !bytes.HasPrefix(p[n:], s.text[from:]) {
		return 0
	}
	s.matched = true
	return n + len(s.text) - from
}

// frameOf returns a frame that has matched, with the event that [dialect.Response.Repeat] has given it.
func (s *stencil) frameOf(raw []byte, e *dialect.Event) incoming {
	for i := range e.Marks {
		e.Marks[i].Holder = jsonscan.Value{} // it is a place in the frame that the stencil was made of
	}
	return incoming{Frame: frame.Frame{Raw: raw, Data: raw[s.before : len(raw)-s.after]}, event: e}
}

// quoted returns the length of the JSON string at the start of p, or 0 if there is none or it is not valid.
func quoted(p []byte) int {
	if len(p) == 0 || p[0] != '"' {
		return 0
	}
	hasEscape := false
	for i := 1; i < len(p) && p[i] >= ' '; i++ {
		switch {
		case p[i] == '\\':
			hasEscape = true
			i++
		case p[i] != '"':
		case hasEscape && jsonscan.Torn(p[:i+1]):
			return 0
		default:
			return i + 1
		}
	}
	return 0
}

// object returns the length of the JSON object at the start of p, or 0 if there is none, or it is not valid or not on one line.
func object(p []byte) int {
	found := p[:len(jsonscan.Exact(p).First().Raw)]
	if !bytes.HasPrefix(found, []byte("{")) || bytes.ContainsAny(found, "\r\n") || jsonscan.Torn(found) {
		return 0
	}
	return len(found)
}

// digits returns the length of the whole number at the start of p. JSON allows no digit after a leading zero.
func digits(p []byte) (n int) {
	for n < len(p) && p[n]-'0' < 10 && (n == 0 || p[0] != '0') {
		n++
	}
	return n
}

func spaces(p []byte) int { return len(p) - len(bytes.TrimLeft(p, " ")) }
