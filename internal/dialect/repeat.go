package dialect

import "github.com/finishline/finishline/internal/jsonscan"

// Piece returns the string that is all the frame's output or reasoning, and true,
// if a frame with another string in its place may be given to [Response.Repeat].
func (e *Event) Piece() (jsonscan.Value, bool) {
	return e.piece.value, e.repeatable && e.parts == 1 && e.piece.value.IsString()
}

// runningUsage is the totals so far, which Gemini and some chat servers put in every frame.
type runningUsage struct {
	object jsonscan.Value
	read   func(*Response, jsonscan.Value)
}

// RunningUsage returns the object, if any, in which a frame for [Response.Repeat] may also differ.
func (e *Event) RunningUsage() jsonscan.Value { return e.usage.object }

// Differences is what a frame has in place of the last one's.
type Differences struct{ Piece, Sequence, Usage jsonscan.Value }

// SequenceKey is the member that numbers the events of a Responses stream.
const SequenceKey = "sequence_number"

// Repeat does what reading a frame would, if it is e's frame with another piece,
// which is not empty, other usage and other [API.Varying] members. e then describes it.
func (r *Response) Repeat(e *Event, d *Differences) {
	next := d.Piece
	e.parts, e.usage.object = 0, jsonscan.Value{}
	switch p := &e.piece; {
	case p.isText:
		e.Texts = e.Texts[:0]
		r.text(e, p.choice, next)
	case p.call != nil:
		r.arguments(e, p.choice, p.call, next)
	default:
		p.value = jsonscan.Value{} // it points into a frame that has left
		r.reasoning(e, p.choice, next)
	}
	if e.step.kind == textAdded {
		e.step.value = next
	} else {
		e.step = step{}
	}
	if d.Sequence.Exists() {
		e.step.sequence = d.Sequence.Count() + 1
	}
	if d.Usage.Exists() {
		e.usage.read(r, d.Usage)
	}
}

// Absorb makes e, from [Event.In], also stand for the frame after it, if that only adds
// a piece of the same kind. It reports whether it did.
func (e *Event) Absorb(next *Event) bool {
	own, ok := e.Piece()
	more, nextOK := next.Piece()
	if !ok || !nextOK || e.Content != next.Content || e.piece.choice != next.piece.choice || e.piece.isText != next.piece.isText ||
		(e.step.kind == textAdded) != (next.step.kind == textAdded) || next.Marks[0].Role && !e.Marks[0].Role {
		return false
	}
	e.step.sequence = next.step.sequence
	if !e.piece.isText && e.step.kind != textAdded {
		return true
	}
	if e.absorbed == nil {
		e.absorbed = []byte(own.Raw)
	}
	e.absorbed = append(e.absorbed[:len(e.absorbed)-len(`"`)], more.Raw[len(`"`):]...)
	text := jsonscan.Exact(e.absorbed)
	if e.step.kind == textAdded {
		e.step.value = text
	}
	if len(e.Texts) > 0 {
		e.Texts[0].Value = text
	}
	return true
}
