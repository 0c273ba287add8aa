package relay

import (
	"bytes"
	"math"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
)

// ping has one newline, not two: a blank line would count toward the limit that
// some clients put on empty events in a row.
const ping = ": ping\n"

// Never is a time that does not come.
const Never = time.Duration(math.MaxInt64)

// Output is the stream that the caller gets. It gathers the bytes that are ready,
// and knows how to end the stream from where it stands. It outlives an attempt.
type Output struct {
	framing frame.Framing
	writer  dialect.Writer
	ready   *buffer.Buffer // lent only between a frame and the next Flushed

	missing   string // what the last frame lacks of its terminator
	sentAny   bool
	pinged    bool
	heartbeat time.Duration // 0 is off
	lastFlush time.Duration
}

// Start begins a stream at now.
func (o *Output) Start(api *dialect.API, framing frame.Framing, heartbeat, now time.Duration) {
	*o = Output{framing: framing, writer: api.NewWriter(), lastFlush: now}
	if api.Heartbeat && frame.TakesComments(framing) {
		o.heartbeat = heartbeat
	}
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
		o.ready, o.lastFlush = nil, now
	}
}

// PingDue returns when the caller will have heard nothing for too long.
func (o *Output) PingDue() time.Duration {
	if o.heartbeat == 0 || o.ready != nil {
		return Never
	}
	return o.lastFlush + o.heartbeat
}

// Ping adds a heartbeat.
func (o *Output) Ping() {
	o.terminate()
	o.append([]byte(ping))
	o.pinged = true
}

// Fail adds the frames that make a client raise an error.
func (o *Output) Fail(p dialect.Problem) { o.add(o.writer.Fail(p)...) }

func (o *Output) append(p []byte) { o.ready = buffer.Append(o.ready, p) }

// pass adds a provider's frame as it came.
func (o *Output) pass(f *incoming) {
	missing := f.missing
	if o.missing == "\n\n" && string(f.Raw) == "\n" {
		missing = "\n" // the provider has sent half of a late terminator
	}
	o.append(o.rawOf(f))
	o.writer.Sent(f.event)
	o.missing, o.sentAny = missing, true
}

// passEdited adds a provider's frame with data as its payload. If name is not "",
// it replaces the name that the frame has.
func (o *Output) passEdited(f *incoming, name string, data []byte) {
	raw := o.rawOf(f)
	if name != "" {
		if old := o.framing.Parse(raw).Name; len(old) > 0 {
			raw = bytes.ReplaceAll(raw, old, []byte(name))
		}
	}
	o.ready = buffer.Grow(o.ready, len(raw)+len(data))
	o.ready.B = append(o.framing.AppendEdited(o.ready.B, raw, data), f.missing...)
	o.writer.Sent(f.event)
	o.sentAny = true
}

// rawOf returns a frame's bytes, less a byte order mark that a heartbeat has
// overtaken: clients skip one only at the very start.
func (o *Output) rawOf(f *incoming) []byte {
	if o.pinged && !o.sentAny {
		return bytes.TrimPrefix(f.Raw, []byte("\ufeff"))
	}
	return f.Raw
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
