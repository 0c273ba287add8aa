package dialect

import (
	"bytes"
	"slices"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// Event describes one frame of a stream, or a whole body. Its values point into
// the frame's data.
type Event struct {
	Marks    []Mark // one for each choice that it mentions
	Fixes    []Fix
	Texts    []TextPiece // its pieces of the answer, only with [Expected.ListText]
	Content  Content
	Kind     Kind
	Error    ErrorKind
	Output   bool // it carries output
	Progress bool // it carries output or reasoning
	Working  bool // it carries something else that the model produced
	HasUsage bool // it is a chat chunk with usage

	provisional []*provisional

	step  step
	parts int   // how many things in it are output or reasoning
	piece piece // the last of those that is a fragment
	// repeatable is a reader's promise that reading the frame did nothing that
	// [Response.Repeat] would not do. Without it, every frame is read in full.
	repeatable bool
	usage      runningUsage
	absorbed   []byte // as a JSON string, the text of this frame and of those that it stands for
}

// Content is a set of the things that a frame carries.
type Content uint8

// The contents.
const (
	Words            Content = 1 << iota // text, once the choice's is more than white space
	CallPart                             // any byte of a call for the client to run
	OtherOutput                          // output that is not text
	Reasoning                            // of any kind
	ReasoningDetails                     // reasoning that is more than plain text
	Signature                            // reasoning that the provider checks when it is sent back
	NeverSigned                          // details of a kind that no signature follows

	AnyOutput = Words | CallPart | OtherOutput
)

// TextPiece is a JSON string that adds to a choice's answer.
type TextPiece struct {
	Choice *Choice
	Value  jsonscan.Value
}

// Kind says what an event does to its stream.
type Kind uint8

// The kinds of event.
const (
	Ordinary         Kind = iota
	UsageOnly             // it carries usage and nothing else
	UnfinishedBody        // a whole body that says that more is to come
	LastEvent             // the provider has no more to say
	ClosingEvent          // the same, in the API's own closing event
	Fault                 // the provider reports that the stream failed
	FaultBeforeClose      // the same, and a closing event will follow
)

// Ends reports whether the provider has no more to say.
func (k Kind) Ends() bool { return k == LastEvent || k == ClosingEvent }

// Faults reports whether the provider says that the stream failed.
func (k Kind) Faults() bool { return k == Fault || k == FaultBeforeClose }

// ErrorKind says whether an event holds an error of the provider's. One that
// does is never withheld from the caller.
type ErrorKind uint8

// The kinds of error.
const (
	NoError     ErrorKind = iota
	SilentError           // clients skip it, so a failed stream needs the proxy's error too
	RaisedError           // clients take it as an error
)

// Mark is one mention of a choice.
type Mark struct {
	Choice *Choice
	Holder jsonscan.Value // the object that has, or would have, the reason
	Reason jsonscan.Value // the reason's own member, if it has a word or is Blank
	Ends   bool           // the mention gives a reason, in that member or another
	Blank  bool           // the member holds a word that means no reason
	Output bool           // the mention carries output
	Role   bool           // the mention names the speaker's role
}

// Fix is a member that an object in a frame must have, for clients to read it rightly.
type Fix struct {
	Object jsonscan.Value
	Key    string
	Value  []byte // JSON
}

// step is what a frame does to the structure of its stream. It is how a [Reader]
// tells a [Writer], which need not parse the frame again.
type step struct {
	kind     stepKind
	index    int            // of the block
	value    jsonscan.Value // the response, block, part or text
	sequence int64          // the number of the next event, or 0
}

type stepKind uint8

const (
	noStep stepKind = iota
	responseNamed
	blockOpened
	blockClosed
	partOpened // Responses divides a message into parts
	partClosed
	textAdded    // to a part, or to a block of thinking
	chunkSent    // Gemini names its response in every chunk
	textClosed   // Responses has given a part's whole text
	blockSigned  // Anthropic has given a signature
	checkpointed // the client has a token with which it can resume the stream
)

// piece is a fragment of a choice's text, reasoning or arguments.
type piece struct {
	value  jsonscan.Value
	choice *Choice
	call   *call // whose arguments it adds to
	isText bool
}

// Reset readies e for the next frame.
func (e *Event) Reset() { *e = Event{Marks: e.Marks[:0], Fixes: e.Fixes[:0], Texts: e.Texts[:0]} }

// In returns a copy of e that points into a copy of its frame's data.
func (e *Event) In(data []byte) Event {
	kept := *e
	kept.usage = runningUsage{} // only a stencil needs it
	kept.Marks, kept.piece.value, kept.step.value = slices.Clone(e.Marks), e.piece.value.In(data), e.step.value.In(data)
	for i := range kept.Marks {
		m := &kept.Marks[i]
		m.Holder, m.Reason = m.Holder.In(data), m.Reason.In(data)
	}
	kept.Fixes = slices.Clone(e.Fixes)
	for i := range kept.Fixes {
		kept.Fixes[i].Object = kept.Fixes[i].Object.In(data)
	}
	kept.Texts = slices.Clone(e.Texts)
	for i := range kept.Texts {
		kept.Texts[i].Value = kept.Texts[i].Value.In(data)
	}
	return kept
}

// Opens reports whether the event begins a response, and has none of what the model produced.
func (e *Event) Opens() bool {
	return e.step.kind == responseNamed && e.Kind == Ordinary && e.Content == 0 && !e.Progress && !e.Working && !e.GivesReason()
}

// IsIdle reports whether the event does nothing to the response, as a ping or a comment does.
func (e *Event) IsIdle() bool {
	return (e.step.kind == noStep || e.step.kind == chunkSent) && e.Kind == Ordinary && e.Content == 0 && !e.Progress && !e.Working && len(e.Marks) == 0
}

// OpensBlock reports whether the event begins a block or an item.
func (e *Event) OpensBlock() bool { return e.step.kind == blockOpened }

// OpensText reports whether the event begins one of Anthropic's blocks of text.
func (e *Event) OpensText() bool {
	return e.step.kind == blockOpened && e.step.value.Get("type").Text() == "text"
}

// ClosesBlock reports whether the event finishes a block or an item.
func (e *Event) ClosesBlock() bool { return e.step.kind == blockClosed }

// GivesReason reports whether the event has a reason for some choice.
func (e *Event) GivesReason() bool {
	return slices.ContainsFunc(e.Marks, func(m Mark) bool { return m.Ends })
}

// mention returns the mark for a choice, which it starts unless it is the last one.
func (e *Event) mention(c *Choice) *Mark {
	if n := len(e.Marks); n == 0 || e.Marks[n-1].Choice != c {
		e.Marks = append(e.Marks, Mark{Choice: c})
	}
	return &e.Marks[len(e.Marks)-1]
}

// ReadFrame describes a frame in e, and reports whether it is of the reader's API.
func ReadFrame(reader Reader, e *Event, f *frame.Frame) bool {
	e.Reset()
	if f.Last {
		e.Kind = LastEvent
	}
	if f.Data != nil {
		return reader.Read(e, f, jsonscan.Of(f.Data))
	}
	// Older llama.cpp servers report a failure in an "error:" line, then send [DONE].
	payload, found := bytes.CutPrefix(f.Raw, []byte("error:"))
	if !found {
		return false
	}
	f.Name, f.Data = []byte("error"), payload
	ours := reader.Read(e, f, jsonscan.Of(payload))
	e.Error = min(e.Error, SilentError)
	return ours
}

// notAnObject reads a payload that is no JSON object. Gateways add [DONE] to any API.
func (e *Event) notAnObject(doc jsonscan.Value) (ours bool) {
	if doc.Raw == frame.Done {
		e.Kind = LastEvent
	}
	return false
}

// blocks follows a stream that has an opening event and numbered blocks.
type blocks struct {
	started   bool
	blockOpen bool
	index     int // of the last block
	next      int // the index for a new block
}

func (b *blocks) Sent(e *Event) {
	switch e.step.kind {
	case responseNamed:
		b.started = true
	case blockOpened:
		b.blockOpen, b.index, b.next = true, e.step.index, max(b.next, e.step.index+1)
	case blockClosed:
		b.blockOpen = false
	default:
	}
}
