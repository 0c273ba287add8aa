package relay

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// A stencil is the last frame with holes where the next is likely to differ: its
// one piece of output, and its API's fillers. Comparing a frame with it costs a
// fraction of splitting and walking that frame, and skips no check: every other
// byte is one that the adapter has read, and the piece is given to the adapter.
type stencil struct {
	text    []byte // the frame, less what was in the holes
	holes   []hole // in order; none if there is no stencil
	fillers [dialect.MaxFillers]jsonscan.Value
	fitted  bool // some frame has matched it
	// A stream whose frames match no stencil gets one less and less often.
	wait, patience int
}

type hole struct {
	at, size int // in the frame; once cut, at is in the stencil's text
	filler   int // or thePiece
	isString bool
}

const (
	thePiece = -1
	// maxStencil keeps a stream's memory small. A larger frame costs little to
	// walk beside what it costs to copy.
	maxStencil = 1 << 10
)

func (s *stencil) reset() { *s = stencil{text: s.text[:0], holes: s.holes[:0]} }

// discard drops the stencil, because a frame has to be read.
func (s *stencil) discard() {
	const maxPatience = 63
	if len(s.holes) == 0 {
		return
	}
	if s.patience = min(2*s.patience+1, maxPatience); s.fitted {
		s.patience = 0
	}
	s.holes, s.fitted, s.wait = s.holes[:0], false, s.patience
}

// cutStencil makes one of r.frame, which has just passed unchanged, if it can.
func (r *Relay) cutStencil() {
	s, f := &r.stencil, &r.frame
	piece, single := r.event.Piece()
	if !single || r.repeater == nil || len(f.Raw) > maxStencil {
		return
	}
	if s.wait > 0 {
		s.wait--
		return
	}
	// Only in valid JSON is it certain that a string's text cannot act as structure.
	var syntax jsonscan.Validator
	syntax.Write(f.Data)
	offset, plain := frame.DataOffset(r.framing, f)
	if !plain || !syntax.Whole() {
		r.repeater = nil // a provider that sends one such frame sends more
		return
	}
	s.holes = append(s.holes, hole{offset + piece.At, len(piece.Raw), thePiece, true})
	for i, name := range r.repeater.Fillers() {
		v := jsonscan.Of(f.Data).Member(name)
		if s.fillers[i] = (jsonscan.Value{}); v.IsString() || v.Exists() && digits([]byte(v.Raw)) == len(v.Raw) {
			s.holes = append(s.holes, hole{offset + v.At, len(v.Raw), i, v.IsString()})
		}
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

// takeRepeats passes on the frames at the start of p that match the stencil, and
// returns the rest.
func (r *Relay) takeRepeats(p []byte) []byte {
	s, rest := &r.stencil, p
	for len(s.holes) > 0 && len(rest) > 0 {
		n, piece := s.match(rest[:min(len(rest), maxStencil, r.MaxEvent)])
		if n == 0 {
			break
		}
		r.repeater.Repeat(&r.event, piece, &s.fillers)
		rest, s.fitted, r.lastEvent = rest[n:], true, r.now
	}
	r.Out = append(r.Out, p[:len(p)-len(rest)]...)
	return rest
}

// match returns the length and the piece of the frame at the start of p, or 0 if
// it does not fit the stencil.
func (s *stencil) match(p []byte) (n int, piece jsonscan.Value) {
	from := 0
	for _, h := range s.holes {
		if !bytes.HasPrefix(p[n:], s.text[from:h.at]) {
			return 0, piece
		}
		n, from = n+h.at-from, h.at
		size := 0
		if h.isString {
			size = quoted(p[n:])
		} else {
			size = digits(p[n:])
		}
		if size == 0 || h.filler == thePiece && size == len(`""`) {
			return 0, piece
		}
		if value := jsonscan.Exact(p[n : n+size]); h.filler == thePiece {
			piece = value
		} else {
			s.fillers[h.filler] = value
		}
		n += size
	}
	if !bytes.HasPrefix(p[n:], s.text[from:]) {
		return 0, piece
	}
	return n + len(s.text) - from, piece
}

// quoted returns the length of the JSON string at the start of p, or 0 if there
// is none or it has a control character, which could end a line.
func quoted(p []byte) int {
	if len(p) == 0 || p[0] != '"' {
		return 0
	}
	escaped := false
	for i := 1; i < len(p) && p[i] >= ' '; i++ {
		if p[i] == '"' && !escaped {
			return i + 1
		}
		escaped = p[i] == '\\' && !escaped
	}
	return 0
}

func digits(p []byte) (n int) {
	for n < len(p) && p[n]-'0' < 10 {
		n++
	}
	return n
}
