package relay

import (
	"bytes"
	"math"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/frame"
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
	heartbeats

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
}

// Takes reports whether the frames of a stream with this framing can be added.
func (o *Output) Takes(framing frame.Framing) bool { return frame.Same(o.framing, framing) }

// Committed reports whether the caller has something that a fresh answer would repeat or contradict.
func (o *Output) Committed() bool { return o.sent.commits() }

// HasText reports whether the caller has some of the answer's text.
func (o *Output) HasText() bool { return o.sent.content&dialect.Words != 0 }

// Unfinished returns the text that the caller has, if more can be added to it.
func (o *Output) Unfinished() (text []byte, ok bool) {
	ok = o.sent.continuable() && o.writer.(dialect.Resumer).Continuable()
	return o.sent.text.Bytes, ok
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

// draft returns an output that goes on from here. Its bytes reach the caller only
// if o adopts it, and nothing but heartbeats may be added to o until then.
func (o *Output) draft() *Output {
	return &Output{
		framing: o.framing, writer: o.writer.Clone(), missing: o.missing, sentAny: o.sentAny,
		sent: sent{keepsText: o.sent.keepsText},
	}
}

// adopt adds all that was added to a draft. Nil is none.
func (o *Output) adopt(draft *Output) {
	if draft == nil {
		return
	}
	if p := o.withoutLateMark(draft.Ready()); len(p) > 0 {
		if o.sentAny {
			p = bytes.TrimPrefix(p, []byte(byteOrderMark))
		}
		o.append(dialect.WithoutEarlyRole(o.writer, p))
	}
	o.writer, o.missing, o.sentAny = draft.writer, draft.missing, draft.sentAny
	o.sent.addAll(&draft.sent)
	draft.drop()
}

// drop lets go of a draft's bytes. Nil is none.
func (o *Output) drop() {
	if o != nil {
		o.Flushed(0)
	}
}

func (o *Output) append(p []byte) { o.ready = buffer.Append(o.ready, p) }

// pass adds a provider's frame as it came.
func (o *Output) pass(f *incoming) {
	missing := f.missing
	if o.missing == "\n\n" && string(f.Raw) == "\n" {
		missing = "\n" // the provider has sent half of a late terminator
	}
	o.append(o.withoutLateMark(f.Raw))
	o.note(f.event)
	o.missing, o.sentAny = missing, true
}

// passEdited adds a provider's frame with data as its payload. If name is not "",
// it replaces the name that the frame has.
func (o *Output) passEdited(f *incoming, name string, data []byte) {
	raw := o.withoutLateMark(f.Raw)
	if name != "" {
		if old := o.framing.Parse(raw).Name; len(old) > 0 {
			raw = bytes.ReplaceAll(raw, old, []byte(name))
		}
	}
	o.ready = buffer.Grow(o.ready, len(raw)-len(f.Data)+len(data))
	o.ready.B = append(o.framing.AppendEdited(o.ready.B, raw, data), f.missing...)
	o.note(f.event)
	o.sentAny = true
}

const byteOrderMark = "\ufeff"

// withoutLateMark returns a frame's bytes, less a byte order mark that a heartbeat
// has overtaken: clients skip one only at the very start.
func (o *Output) withoutLateMark(raw []byte) []byte {
	if o.pinged && !o.sentAny {
		return bytes.TrimPrefix(raw, []byte(byteOrderMark))
	}
	return raw
}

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
