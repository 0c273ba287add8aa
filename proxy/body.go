package proxy

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/sock"
)

// headRoom is left free before a request's body, so that the head for the
// provider can be put there and both leave in one write.
const headRoom = 2 << 10

// readBody reads the next part of the request's body, at the caller's pace but
// within the proxy's patience.
func (c *call) readBody(p []byte) (n int, err error) {
	source := c.ctx.RequestBodyStream()
	switch {
	case source == nil || c.bodyEnded:
		err = io.EOF
	case c.bodyRead <= 1: // the usual request is buffered whole, and needs no clock
		n, err = source.Read(p)
	default:
		began := time.Now()
		_ = c.caller.SetReadDeadline(began.Add(c.patience))
		n, err = source.Read(p)
		c.patience = min(c.patience-time.Since(began)+time.Duration(n)*time.Second/minUploadRate, c.server.waits.patience)
	}
	c.bodyRead += n
	if errors.Is(err, io.EOF) {
		if c.bodyRead < c.ctx.Request.Header.ContentLength() {
			return n, io.ErrUnexpectedEOF
		}
		c.bodyEnded = true
	}
	return n, err
}

// bufferBody reads the body into c.body until it ends or is longer than limit.
// If it cannot, it refuses the request and returns false.
func (c *call) bufferBody(limit int) (body []byte, ok bool) {
	// A length is only a claim until this much has come.
	const onTrust = 1 << 20
	room := headRoom + min(max(c.ctx.Request.Header.ContentLength(), 0), limit) + 1
	c.body = buffer.Get(min(room, onTrust))
	c.body.B = c.body.B[:headRoom]
	for !c.bodyEnded && c.bodyRead <= limit {
		if len(c.body.B) == cap(c.body.B) {
			c.body = buffer.Grow(c.body, max(room-len(c.body.B), 1))
		}
		b := c.body.B
		n, err := c.readBody(b[len(b):cap(b)])
		if c.body.B = b[:len(b)+n]; err != nil && !c.bodyEnded {
			c.refuseBody(err)
			return nil, false
		}
	}
	return c.body.B[headRoom:], true
}

func (c *call) refuseBody(err error) {
	c.bodyEnded = true
	if sock.IsTimeout(err) || c.caller.Overdue() { // fasthttp hides a time-out inside chunk framing
		c.refuse(fasthttp.StatusRequestTimeout, "request_timeout", "the request's body came too slowly")
	} else {
		c.refuse(fasthttp.StatusBadRequest, "invalid_request", "the request's body is cut short or badly chunked")
	}
	c.ctx.SetConnectionClose()
}

// wholeBody reads all of the body. If it cannot, it refuses the request and
// returns false. limitName says what sets the limit.
func (c *call) wholeBody(limit int, limitName string) (body []byte, ok bool) {
	if c.ctx.Request.Header.ContentLength() <= limit {
		if body, ok = c.bufferBody(limit); !ok || len(body) <= limit {
			return body, ok
		}
	}
	c.dropBody()
	c.refuse(fasthttp.StatusRequestEntityTooLarge, "request_too_large", fmt.Sprintf("the request is larger than %s (%d bytes)", limitName, limit))
	return nil, false
}

func (c *call) dropBody() {
	buffer.Put(c.body)
	c.body = nil
}

// bodyPending reports whether more of the request is to come than fasthttp
// discards by itself.
func (c *call) bodyPending() bool {
	const small = 4 << 10
	length := c.ctx.Request.Header.ContentLength()
	return !c.bodyEnded && (length == chunked || length-c.bodyRead > small)
}

// answerBeforeBody sends the response to a request whose body is still coming,
// then discards the rest for a while: a caller reads no answer until it has sent
// everything, and a closed connection would fail that send.
func (c *call) answerBeforeBody() {
	if !c.bodyPending() {
		return
	}
	conn := c.ctx.Conn()
	c.ctx.SetConnectionClose()
	if _, err := c.ctx.Response.WriteTo(conn); err == nil {
		c.discardBody()
	}
	_ = conn.Close() // so fasthttp's own write of the response fails
}

func (c *call) discardBody() {
	_ = c.caller.SetReadDeadline(time.Now().Add(c.server.waits.discard))
	_, _ = io.Copy(io.Discard, c.ctx.RequestBodyStream())
}
