package dialect

import (
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/normalize"
)

// Resumer is a [Writer] whose stream a later attempt can go on with.
type Resumer interface {
	// Continuable reports whether more text can be added where the stream stands.
	Continuable() bool
	// Joiner returns what makes the frames of a later attempt a part of this stream, or nil
	// if they need no change.
	Joiner(j Joining) Joiner
}

// Joining describes a later attempt of a stream that has begun.
type Joining struct {
	Seam       *seam.Seam // nil if the attempt starts the answer afresh, since no text has been sent
	Vocabulary normalize.Vocabulary
	Unstored   bool // see [request.Effects]
}

// seamText returns the text of a JSON string in the form that a seam compares.
func seamText(dst []byte, piece jsonscan.Value) []byte {
	return append(dst, jsonscan.SplitHalves(piece.AppendText(nil))...)
}

// Joiner rewrites the frames of one attempt, before they are read.
type Joiner interface {
	// Join takes a frame whose data is a JSON object.
	Join(f *frame.Frame, doc jsonscan.Value) Joined
	// End takes the [DONE] of the attempt's stream.
	End() Joined
}

// Joined is what stands for one frame of a later attempt. It applies in the order of its fields.
type Joined struct {
	Failed  bool          // the attempt's text does not go on from the text sent
	Refused bool          // it failed because the model refused to go on
	Dropped int           // bytes of text and reasoning that were taken out
	Before  []frame.Frame // to add before the frame
	Data    []byte        // the frame's new data, or nil
	Silent  bool          // the frame is only read, and not sent
	Skip    bool          // the frame is neither read nor sent, as Before stands for it
}
