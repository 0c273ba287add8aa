package dialect

import (
	"bytes"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/normalize"
)

// Resumer is a [Writer] whose stream a later attempt can go on with.
type Resumer interface {
	// Continuable reports whether more output can be added where the stream stands, so that the
	// whole is valid as history in the caller's next request.
	Continuable() bool
	// Joiner returns what makes the frames of a later attempt a part of this stream, and in order.
	// It returns nil if they can be read as those of a first attempt.
	Joiner(j Joining) Joiner
}

// Recaller is a [Resumer] whose continuations repeat the signed reasoning that has been sent.
type Recaller interface {
	// KeepReasoning makes it keep that reasoning from now on.
	KeepReasoning()
	// Reasoning returns the finished blocks that came before the text.
	Reasoning() []raw
}

// Joining describes a later attempt of a stream that has begun.
type Joining struct {
	Response   *Response  // that the attempt is read into
	Seam       *seam.Seam // nil if the attempt starts the answer afresh, since nothing has committed it
	Vocabulary normalize.Vocabulary
	Unstored   bool   // the provider does not keep the response
	loops      *loops // of the reasoning that the joiner drops
	Foreign    bool   // it goes to another provider than the one whose output the caller has
}

// WatchingLoops returns j for an attempt whose loops are looked for.
func (j Joining) WatchingLoops() Joining {
	j.loops = new(loops)
	return j
}

// Joiner rewrites the frames of one attempt: before they are read, or as they leave.
type Joiner interface {
	// Join takes a frame whose data is a JSON object.
	Join(f *frame.Frame, doc jsonscan.Value) Joined
	// End takes the [DONE] of the attempt's stream.
	End() Joined
}

// Joined is what stands for one frame of a later attempt. It applies in the order of its fields.
type Joined struct {
	Failed     bool          // the attempt's text does not go on from the text sent
	Refused    bool          // it failed because the model refused to go on
	Looped     bool          // the reasoning that was taken out is in a loop
	Reshaped   bool          // the frames were out of order, and these put them right
	Disordered bool          // they cannot be put right, and clients lose output
	Dropped    int           // bytes of text and reasoning that were taken out
	Before     []frame.Frame // to add before the frame
	Data       []byte        // the frame's new data, or nil
	Silent     bool          // the frame is only read, and not sent
	Skip       bool          // the frame is neither read nor sent, as Before stands for it
}

// seamText returns the text of a JSON string in the form that a seam compares.
func seamText(dst []byte, piece jsonscan.Value) []byte {
	return append(dst, jsonscan.SplitHalves(piece.AppendText(nil))...)
}

// chunk is one frame of a continuation, read by itself, in an API whose frames are all of one shape.
type chunk struct {
	r Response
	e Event
}

func newChunk(j Joining) *chunk {
	c := new(chunk)
	c.r.Reset(j.Vocabulary, Expected{ListText: true})
	if j.loops != nil {
		*j.loops = loops{reasoning: j.loops.reasoning, plainReasoning: j.loops.plainReasoning} // the rest is watched once it has joined
		c.r.Choice(0).loops = j.loops
	}
	return c
}

// join passes the chunk's text through the seam, and notes the result in joined. It returns what
// of the text is new, and whether that is all of it. last says that the response ends here.
func (c *chunk) join(s *seam.Seam, joined *Joined, last bool) (fresh []byte, whole bool) {
	e, choice := &c.e, c.r.Choice(0)
	var text []byte
	for _, piece := range e.Texts {
		text = seamText(text, piece.Value)
	}
	if e.Content&Reasoning != 0 {
		s.Reasoned()
	}
	fresh, join := s.Write(text)
	_, truncated := choice.Reason.Truncated()
	switch beyondText := e.Content&(CallPart|OtherOutput) != 0; {
	case join != seam.Open:
	case truncated && !beyondText:
		fresh, join = s.Truncate()
	case last || beyondText || e.GivesReason():
		fresh, join = s.End(e.Content&CallPart != 0)
	}
	joined.Refused = joined.Refused || choice.refused && !s.IsFresh() || join == seam.Failed && choice.Reason.Class() == normalize.ContentFilter
	joined.Looped = joined.Looped || c.r.Looped && e.Content&Reasoning != 0
	joined.Failed = joined.Failed || joined.Refused || join == seam.Failed
	if e.Content&OtherOutput == 0 && (e.Content&Reasoning != 0 || len(fresh) < len(text)) {
		joined.Dropped += max(int(c.r.Size)-len(fresh), 0)
	}
	return fresh, string(fresh) == string(text)
}

// leadingSpace is white space with which a continuation would begin a new block. It waits
// for words, since providers refuse a block that has none when it is sent back.
type leadingSpace []byte

// before returns the text that may leave, after any space that has waited. inBlock says that a block is open for it.
func (s *leadingSpace) before(text []byte, inBlock bool) []byte {
	const mostKept = 1 << 10
	if inBlock || len(text) == 0 {
		return text
	}
	if len(bytes.TrimSpace(text)) == 0 {
		*s = append(*s, text[:min(len(text), mostKept-len(*s))]...)
		return nil
	}
	text, *s = append(*s, text...), nil
	return text
}
