package proxy

import (
	"errors"
	"io"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/normalize"
)

// pump is the part of a call that moves a stream.
type pump struct {
	w      io.Writer
	out    *buffer.Buffer // behind relay.Out, between a read and the next write
	now    time.Duration  // of the last read
	heeded bool           // the relay knows of the interrupt
}

// errEnded tells a decoder that the relay wants no more.
var errEnded = errors.New("the stream has ended")

// startStream hands the call to fasthttp as the response's body.
func (c *call) startStream(framing frame.Framing) {
	c.now = clock()
	c.relay.Start(framing, c.now)
	c.startDecoding((*call).pull)
	c.record.Publish()
	c.addID()
	c.ctx.Response.Header.Add(headerBuffering, "no")
	c.streamBody(chunked)
}

// streamBody makes [call.WriteTo] write the response's body.
func (c *call) streamBody(length int) {
	c.caller.Hold() // so that the head leaves with any body that is here already
	if !c.ctx.Request.Header.IsHTTP11() && length < 0 {
		c.streamUnframed()
		return
	}
	c.ctx.Response.ImmediateHeaderFlush = true
	c.ctx.Response.SetBodyStream((*responseBody)(c), length)
	if c.bodyPending() {
		c.answerBeforeBody()
		return
	}
	c.streaming = true
}

// streamUnframed serves an HTTP/1.0 caller, such as nginx by default, to whom
// fasthttp would send chunks. A cut is a reset, as there is no last chunk to omit.
func (c *call) streamUnframed() {
	h, conn := &c.ctx.Response.Header, c.ctx.Conn()
	h.Del("Content-Length")
	h.SetConnectionClose()
	_, err := conn.Write(h.Header())
	if err == nil {
		_, err = (*responseBody)(c).WriteTo(conn)
	}
	if c.caller.Flush() != nil || err != nil {
		_ = c.caller.SetLinger(0)
		_ = c.caller.Close() // before TLS can announce a proper end
	} else if c.bodyPending() {
		c.discardBody()
	}
	_ = conn.Close() // so fasthttp's own write of the response fails
}

// responseBody is a call as fasthttp sees it.
type responseBody call

// SupportsBodyWriteTo has fasthttp use WriteTo, where each write is one chunk.
func (*responseBody) SupportsBodyWriteTo() bool { return true }

func (*responseBody) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

// WriteTo relays the body. After an error, fasthttp closes the connection
// without the last chunk.
func (b *responseBody) WriteTo(w io.Writer) (written int64, err error) {
	c := (*call)(b)
	c.w = w
	defer func() {
		if p := recover(); p != nil {
			c.panicked(p)
			err = c.abortInternal()
		}
	}()
	if c.api == nil {
		return c.copyResponse()
	}
	return 0, c.relayStream()
}

// Close is called by fasthttp once, however the response ended.
func (b *responseBody) Close() error {
	c := (*call)(b)
	if !c.streaming {
		return nil // the handler has written the response, and still has the call
	}
	if c.admitted && !c.relay.Settled() {
		c.relay.Fail(normalize.Outcome{Status: normalize.Cancelled})
	}
	c.release()
	return nil
}

func (c *call) relayStream() error {
	r := &c.relay
	for r.Phase < relay.Done {
		data, err := c.decode((*call).pull)
		if len(data) > 0 && r.Phase < relay.Done {
			c.feed(data)
		}
		if err != nil && r.Phase < relay.Done {
			c.endStream(err)
		}
	}
	c.hangUpOnProvider()
	if r.Phase == relay.Aborted {
		return c.abort()
	}
	// The last events and the last chunk leave together.
	c.caller.Hold()
	_, err := c.w.Write(r.Out)
	c.caller.FlushAfterNext()
	return err
}

func (c *call) feed(data []byte) {
	r := &c.relay
	if len(r.Out) > sock.ReadSize { // only a decoder feeds twice without a pull
		c.flush()
	}
	if c.out == nil && len(r.Out) == 0 {
		c.out = buffer.Get(r.Pending() + len(data))
		r.Out = c.out.B
	}
	r.Feed(data, c.now)
	c.noteOutput(c.now)
}

// endStream tells the relay why the provider's body has stopped.
func (c *call) endStream(err error) {
	switch {
	case errors.Is(err, io.EOF):
		c.relay.End(nil)
	case c.stopped() != nil:
		c.heed()
	default:
		c.cause = err
		c.relay.End(err)
	}
}

// pull returns the provider's next bytes. Before it waits it sends what is
// ready, and while it waits it runs the relay's timers and heeds signals.
func (c *call) pull() ([]byte, error) {
	// A timer fires only after one more look at the socket: the bytes that make it
	// needless may have come while a slow caller held us up.
	const lastLook = time.Millisecond
	for looked := true; ; {
		if looked && c.now >= min(c.relay.Due(), c.deadline) {
			c.tick()
		}
		if c.heed(); c.relay.Phase >= relay.Done {
			return nil, errEnded
		}
		due := min(c.relay.Due(), c.deadline)
		looked = c.now >= due
		if !c.up.Buffered() {
			c.flush()
			c.up.Until(epoch.Add(max(due, c.now+lastLook)))
			if c.stopped() != nil || c.isInterrupted() && !c.heeded {
				continue
			}
		}
		data, err := c.up.Next()
		if c.now = clock(); err == nil || !sock.IsTimeout(err) {
			return data, err
		}
	}
}

func (c *call) tick() {
	if c.now < c.deadline {
		c.relay.Tick(c.now)
		return
	}
	c.deadline = never
	c.relay.Expire()
}

// heed passes the call's signals on to the relay.
func (c *call) heed() {
	if c.bits.Load() == 0 {
		return
	}
	switch err := c.stopped(); {
	case errors.Is(err, errHalted):
		c.relay.Halt(err.Error())
	case err != nil:
		c.relay.Abort(normalize.Outcome{Status: normalize.Cancelled}, "")
	case !c.heeded:
		c.heeded = true
		c.relay.Interrupt()
	}
}

// flush sends all that the relay has ready in one write.
func (c *call) flush() {
	const chunkFraming = 16
	out := c.relay.Out
	if len(out) > writeBuffer-chunkFraming {
		c.caller.Hold() // fasthttp would split it
	}
	_, err := c.w.Write(out)
	if errors.Join(err, c.caller.Flush()) != nil {
		c.bits.Or(hungUp)
	}
	buffer.Put(c.out)
	c.out, c.relay.Out = nil, nil
}

// abort sends the error event, and gives the caller time to read it: some
// clients lose what they have buffered when the connection breaks.
func (c *call) abort() error {
	c.flush()
	timer := time.NewTimer(c.server.waits.linger)
	defer timer.Stop()
	for c.bits.Load()&hungUp == 0 {
		select {
		case <-c.woken:
		case <-timer.C:
			return io.ErrUnexpectedEOF
		}
	}
	return io.ErrUnexpectedEOF
}

// abortInternal ends a stream whose relay panicked, and so cannot be trusted with it.
func (c *call) abortInternal() error {
	c.hangUpOnProvider()
	if c.api == nil {
		return io.ErrUnexpectedEOF
	}
	c.relay.Panicked()
	return c.abort()
}
