package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"time"
)

const (
	callTimeout = time.Minute
	idHeader    = "Finishline-Invocation-Id"
)

// A result is what a caller saw of one call.
type result struct {
	status int // 0 if no headers came
	header http.Header
	body   []byte
	clean  bool  // the HTTP body ended properly
	err    error // what stopped the reading; nil at a clean end, or if the caller chose to stop
}

// The codes with which the proxy turns a call away.
const (
	storeDown = "store_unavailable"
	turnBusy  = "invocation_busy"
)

// refusal returns the code with which the call was turned away, or "". Not every API's errors have a place for the code.
func (r result) refusal() string {
	switch {
	case r.status == http.StatusConflict:
		return turnBusy
	case r.status == http.StatusServiceUnavailable && bytes.Contains(r.body, []byte("store is unavailable")):
		return storeDown
	}
	return ""
}

// left reports whether the caller stopped reading before the response's end.
func (r result) left() bool { return !r.clean && r.err == nil }

func (r result) String() string {
	return fmt.Sprintf("status %d, clean end %t, error %v, %d bytes ending %q", r.status, r.clean, r.err, len(r.body), r.body[max(0, len(r.body)-900):])
}

// A caller makes calls to one replica, one after another, over a keep-alive connection
// of its own. So it decides how the bytes are split and how the connection ends.
type caller struct {
	addr string
	conn *net.TCPConn
	in   *bufio.Reader

	call     *openCall
	response *http.Response
	result
}

func (c *caller) hangUp(reset bool) {
	if c.conn == nil {
		return
	}
	if reset {
		_ = c.conn.SetLinger(0)
	}
	_ = c.conn.Close()
	c.conn = nil
}

// send begins a call. A failure is kept in its result.
func (c *caller) send(ctx context.Context, call *openCall) {
	c.call, c.response, c.result = call, nil, result{}
	if c.conn == nil {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.addr)
		if err != nil {
			c.err = err
			return
		}
		c.conn, _ = conn.(*net.TCPConn)
		c.in = bufio.NewReader(conn)
	}
	c.err = c.conn.SetDeadline(time.Now().Add(callTimeout))
	parts := [][]byte{c.wire(call.plan)}
	if call.random.IntN(4) == 0 {
		parts = split(call.random, parts[0])
	}
	for _, part := range parts {
		if c.err == nil {
			_, c.err = c.conn.Write(part)
		}
		c.maybeStall()
	}
}

func (c *caller) wire(p *plan) []byte {
	wire := fmt.Appendf(nil, "POST /%s%s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAuthorization: %s\r\n%s: %d\r\n",
		p.provider, p.form.Path(p.stream), c.addr, p.key, callHeader, p.number)
	if p.turn != "" {
		wire = fmt.Appendf(wire, "%s: %s\r\n", idHeader, p.turn)
	}
	if p.parallel > 0 {
		wire = fmt.Appendf(wire, "Finishline-Max-Parallel-Calls: %d\r\n", p.parallel)
	}
	// Only these calls have a short idle time-out, so a slow machine cuts no other. It is longer where a sound attempt follows.
	if slices.Contains(p.steps, silence) {
		seconds := 1
		if len(p.steps) > 1 {
			seconds = 3
		}
		wire = fmt.Appendf(wire, "X-Stainless-Read-Timeout: %d\r\n", seconds)
	}
	return fmt.Appendf(wire, "Content-Length: %d\r\n\r\n%s", len(p.request), p.request)
}

// begin reads until the caller's next move is due. It reports whether the call is then open
// at its provider, waiting for that move.
func (c *caller) begin() (open bool) {
	p := c.call
	switch first := p.steps[0]; {
	case c.err != nil:
		return false
	case first.is(leaveEarly, leaveRacing, leaveWaiting):
		open = c.awaitProvider()
	case first == leaveMidway, first.controlled(), p.parallel > 0:
		c.read(func() bool { return c.status == http.StatusOK && bytes.Contains(c.body, []byte(tagPrefix)) })
		return c.status == http.StatusOK && c.err == nil
	}
	if !open {
		c.readToEnd()
	}
	return open
}

// awaitProvider reports whether the request reached the provider before any answer came.
func (c *caller) awaitProvider() bool {
	answered := make(chan struct{})
	go func() {
		defer close(answered)
		_, _ = c.in.Peek(1) // the next read meets any lasting error again
	}()
	select {
	case <-c.call.arrived:
		_ = c.conn.SetReadDeadline(time.Now())
		<-answered
		c.err = c.conn.SetReadDeadline(time.Now().Add(callTimeout))
		return true
	case <-answered:
		return len(c.call.attemptsSoFar()) > 0
	}
}

// finish plays the rest of a call that begin has left open.
func (c *caller) finish() {
	switch p := c.call; p.steps[0] {
	case leaveEarly, leaveMidway:
	case leaveWaiting:
		time.Sleep(stall(p.random))
	case leaveRacing:
		if enough := p.random.IntN(p.attemptsSoFar()[0].sent); p.random.IntN(3) > 0 {
			c.read(func() bool { return len(c.body) >= enough })
		}
	default:
		c.readToEnd()
	}
}

// end closes the connection, unless it is fit for another call.
func (c *caller) end() {
	if !c.clean || c.response.Close {
		c.hangUp(c.call.random.IntN(2) == 0)
	}
}

// readToEnd reads the response. Most callers leave at an error event, as SDKs do. The rest
// wait for the proxy to close the connection, which it delays so that they can leave first.
func (c *caller) readToEnd() {
	const longestSign = 16
	p, searched := c.call, 0
	patient := p.random.IntN(50) == 0 || !p.stream || p.provider == observed
	c.read(func() bool {
		fresh := c.body[max(searched-longestSign, 0):]
		searched = len(c.body)
		return !patient && c.status == http.StatusOK && hasErrorEvent(fresh)
	})
}

// read reads the response until it ends, breaks, or enough reports true.
func (c *caller) read(enough func() bool) {
	if c.response == nil && c.err == nil {
		c.response, c.err = http.ReadResponse(c.in, nil) //nolint:bodyclose // Close would read on; the connection is closed instead
		if c.err == nil {
			c.status, c.header = c.response.StatusCode, c.response.Header
		}
	}
	for !c.clean && c.err == nil && !enough() {
		c.maybeStall()
		c.body = slices.Grow(c.body, 2048)
		n, err := c.response.Body.Read(c.body[len(c.body):cap(c.body)])
		c.body = c.body[:len(c.body)+n]
		c.clean = errors.Is(err, io.EOF)
		if !c.clean {
			c.err = err
		}
	}
}

func (c *caller) maybeStall() {
	if c.call.random.IntN(100) == 0 {
		time.Sleep(stall(c.call.random))
	}
}
