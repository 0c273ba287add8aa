package relay

import (
	"bytes"
	"math"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// Output is the stream that the caller gets. It gathers the bytes that are ready,
// and knows how to end the stream from where it stands. It outlives an attempt.
type Output struct {
	framing frame.Framing
	writer  dialect.Writer
	ready   *buffer.Buffer // lent only between a frame and the next Flushed

	retries bool // see AllowRetries
	sent    sent
	missing string // what the last frame lacks of its terminator
	sentAny bool
	caller  dialect.Caller
	reviser dialect.Reviser // the writer, while a keep-alive is ahead of the provider's frames
	heartbeats

	atFirstFrame      bool // none of the current attempt's frames has been added
	opensInEveryChunk bool // as chat does, which has no opening event of its own
}

// Start begins a stream at now.
func (o *Output) Start(api *dialect.API, framing frame.Framing, caller dialect.Caller, pace Pace, now time.Duration) {
	*o = Output{framing: framing, writer: api.NewWriter(), caller: caller, opensInEveryChunk: api.Rewrites}
	o.sent.looseReasoning = api.LooseReasoning
	o.heartbeats = heartbeats{Pace: pace, began: now, lastFlush: now, filler: api.Filler}
	o.takesComments = api.Heartbeat && frame.TakesComments(framing)
}

// AllowRetries makes a stream's opening wait for its first output, so that another
// attempt can take its place. With keepText, another can also carry its text on.
func (o *Output) AllowRetries(keepText bool) {
	_, resumes := o.writer.(dialect.Resumer)
	o.retries, o.sent.keepsText = true, keepText && resumes
	if recaller, ok := o.writer.(dialect.Recaller); ok && keepText {
		recaller.KeepReasoning()
	}
}

// Takes reports whether the frames of a stream with this framing can be added.
func (o *Output) Takes(framing frame.Framing) bool { return frame.Same(o.framing, framing) }

// Committed reports whether the caller has something that a fresh answer would repeat or contradict.
func (o *Output) Committed() bool { return o.sent.commits() }

// HasText reports whether the caller has some of the answer's text.
func (o *Output) HasText() bool { return o.sent.content&dialect.Words != 0 }

// Unfinished returns the text that the caller has, and whether more output can be added to it.
func (o *Output) Unfinished() (text []byte, ok bool) {
	if o.HasText() {
		text = o.sent.text.Bytes
	}
	return text, o.sent.keepsText && !o.sent.text.Overflow && o.Extendable()
}

// Extendable reports whether the stream stands where more output could be added.
func (o *Output) Extendable() bool {
	resumer, ok := o.writer.(dialect.Resumer)
	return ok && !o.sent.reason && o.sent.content&(dialect.CallPart|dialect.OtherOutput) == 0 && resumer.Continuable()
}

// Reasoning returns the signed reasoning that a continuation is to repeat.
func (o *Output) Reasoning() []jsonfmt.Raw {
	if recaller, ok := o.writer.(dialect.Recaller); ok {
		return recaller.Reasoning()
	}
	return nil
}

// Ready returns the bytes for the caller, which are valid until [Output.Flushed].
func (o *Output) Ready() []byte {
	if o.ready == nil {
		return nil
	}
	return o.ready.B
}

// Flushed says that the ready bytes were written at now.
func (o *Output) Flushed(now time.Duration) {
	if o.ready != nil {
		buffer.Put(o.ready)
		o.ready, o.lastFlush, o.heard = nil, now, heardNothing
	}
}

// Fail adds the frames that make a client raise an error.
func (o *Output) Fail(p dialect.Problem) {
	if p.Retryable && o.caller.NoErrorEvent {
		return
	}
	frames := o.writer.Fail(p)
	for i := range frames {
		frames[i].Bare = o.caller.BareError
	}
	o.add(frames...)
}

// BreaksOff reports whether a failed stream is to end in a broken connection.
func (o *Output) BreaksOff(retryable bool) bool { return !retryable || !o.caller.RetriesCleanEnd }

// State is how far the caller's response has come. Two are equal if nothing that matters has left in between.
type State struct {
	content        dialect.Content
	text           int
	opened, reason bool
}

// State returns how far the caller's response has come.
func (o *Output) State() State {
	return State{o.sent.content, len(o.sent.text.Bytes), o.sent.opened, o.sent.reason}
}

// Close adds the frames that end the stream validly. The closing's text is only for
// an answer that is otherwise empty.
func (o *Output) Close(c dialect.Closing) {
	if o.sent.content&dialect.AnyOutput != 0 {
		c.Text = ""
	}
	if c.Text != "" {
		c.Length = ending.BesideClosingText().Class() == normalize.Length
	}
	o.add(o.writer.Close(c)...)
}

// note follows a frame that has been added.
func (o *Output) note(e *dialect.Event) {
	o.writer.Sent(e)
	o.sent.add(e)
}

func (o *Output) append(p []byte) { o.ready = buffer.Append(o.ready, p) }

// pass adds a provider's frame, as the placer has left it.
func (o *Output) pass(f *incoming) {
	o.sent.reason = o.sent.reason || f.givesReason
	if f.dropped {
		return
	}
	o.write(o.revised(f.bytes()), f.missing)
	o.note(f.event)
}

// revised returns a frame less what a keep-alive has said ahead of it.
func (o *Output) revised(raw []byte) []byte {
	if o.reviser == nil {
		return raw
	}
	var edits splice.Edits
	data := o.framing.Parse(raw).Data
	o.reviser.Revise(&edits, jsonscan.Of(data))
	if edits.Empty() {
		return raw
	}
	o.reviser = nil
	return o.framing.AppendEdited(nil, raw, edits.Apply(nil, data))
}

// write adds a provider's frames, the last of which lacks missing of its terminator.
func (o *Output) write(raw []byte, missing string) {
	if o.missing == "\n\n" && string(raw) == "\n" {
		missing = "\n" // the provider has sent half of a late terminator
	}
	if o.atFirstFrame && (o.pinged || o.sentAny) { // clients skip the mark only at the very start
		raw = bytes.TrimPrefix(raw, []byte(byteOrderMark))
	}
	o.append(raw)
	o.missing, o.sentAny, o.atFirstFrame = missing, true, false
}

// join returns what makes a later attempt's frames a part of this stream, or nil if they need no change.
func (o *Output) join(j dialect.Joining) dialect.Joiner {
	o.atFirstFrame = true
	resumer, ok := o.writer.(dialect.Resumer)
	if !ok || !o.sentAny {
		return nil
	}
	o.terminate()
	return resumer.Joiner(j)
}

// kept returns the bytes of the answer that the output keeps, to carry it on or to end it.
func (o *Output) kept() int {
	n := cap(o.sent.text.Bytes)
	if keeper, ok := o.writer.(dialect.Keeper); ok {
		n += keeper.Kept()
	}
	return n
}

const byteOrderMark = "\ufeff"

// add adds frames of the proxy's own.
func (o *Output) add(frames ...frame.Frame) {
	for _, f := range frames {
		o.terminate()
		o.ready = buffer.Grow(o.ready, len(f.Data))
		o.ready.B, o.sentAny = o.framing.Append(o.ready.B, f, !o.sentAny), true
	}
}

// terminate completes a last frame that the provider left unterminated.
func (o *Output) terminate() {
	if o.missing != "" {
		o.append([]byte(o.missing))
		o.missing = ""
	}
}
