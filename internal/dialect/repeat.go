package dialect

import "github.com/finishline/finishline/internal/jsonscan"

// Repeater is a [Stream] that need not read a frame whose bytes are the last
// one's but for its [Event.Piece] and its fillers. Most frames are like that.
type Repeater interface {
	// Fillers names the top-level members, at most MaxFillers, that change from
	// frame to frame and have no bearing on how the rest is read.
	Fillers() []string
	// Repeat does what reading such a frame would. e is still the last frame's
	// event, piece is a string that is not empty, and an absent filler is zero.
	Repeat(e *Event, piece jsonscan.Value, fillers *[MaxFillers]jsonscan.Value)
}

// MaxFillers bounds [Repeater.Fillers].
const MaxFillers = 2

// piece is a fragment of a choice's text, reasoning or arguments.
type piece struct {
	value  jsonscan.Value
	choice *Choice
	call   *call // whose arguments it adds to
	isText bool
}

// Piece returns the string that is all the frame's output or reasoning, if one is.
func (e *Event) Piece() (jsonscan.Value, bool) {
	return e.piece.value, e.notes == 1 && e.piece.value.IsString()
}

// repeat adds next where the event's piece went.
func (r *Response) repeat(e *Event, next jsonscan.Value) {
	switch p := &e.piece; {
	case p.isText:
		r.text(e, p.choice, next)
	case p.call != nil:
		r.arguments(e, p.choice, p.call, next)
	default:
		r.reasoning(e, p.choice, next)
	}
}
