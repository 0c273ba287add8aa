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
	callTimeout = 30 * time.Second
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

// A caller makes calls one after another over a keep-alive connection of its
// own, so that it decides how the bytes are split and how the connection ends.
type caller struct {
	soak *soak
	conn *net.TCPConn
	in   *bufio.Reader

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

// call plays the caller's part of a plan. An error means that the plan could not be played.
func (c *caller) call(ctx context.Context, f *openCall) error {
	c.response, c.result = nil, result{}
	defer func() {
		if !c.clean || c.response.Close {
			c.hangUp(f.random.IntN(2) == 0)
		}
	}()
	if err := c.send(ctx, f.plan); err != nil {
		return fmt.Errorf("sending: %w", err)
	}
	switch f.fault {
	case leaveEarly:
		return await(ctx, f.arrived, callTimeout)
	case leaveRacing:
		if err := await(ctx, f.arrived, callTimeout); err != nil {
			return err
		}
		if enough := f.random.IntN(f.sent); f.random.IntN(3) > 0 {
			c.read(f.plan, func() bool { return len(c.body) >= enough })
		}
		return nil
	case leaveMidway, interrupt, interruptRace, cancel:
		c.read(f.plan, func() bool { return bytes.Contains(c.body, []byte(tagPrefix)) })
		if f.fault == leaveMidway || c.err != nil {
			return c.err
		}
		if err := c.soak.control(ctx, f.plan); err != nil {
			return err
		}
	default:
	}
	// Most callers leave at an error event, as SDKs do. The rest wait for the
	// proxy to close the connection, which it delays so that they can leave first.
	patient := f.random.IntN(20) == 0
	c.read(f.plan, func() bool { return !patient && f.stream && c.status == http.StatusOK && hasErrorEvent(c.body) })
	return nil
}

func (c *caller) send(ctx context.Context, p *plan) error {
	if c.conn == nil {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.soak.addr)
		if err != nil {
			return err
		}
		c.conn, _ = conn.(*net.TCPConn)
		c.in = bufio.NewReader(conn)
	}
	if err := c.conn.SetDeadline(time.Now().Add(callTimeout)); err != nil {
		return err
	}
	wire := fmt.Appendf(nil, "POST /fake%s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nAuthorization: %s\r\n%s: %s\r\n",
		p.form.Path(p.stream), c.soak.addr, p.key(), callHeader, p.id())
	if p.named {
		wire = fmt.Appendf(wire, "%s: %s\r\n", idHeader, p.id())
	}
	wire = fmt.Appendf(wire, "Content-Length: %d\r\n\r\n%s", len(p.request), p.request)
	for _, part := range p.split(wire) {
		if _, err := c.conn.Write(part); err != nil {
			return err
		}
		maybeStall(p)
	}
	return nil
}

// read reads the response until it ends, breaks, or enough reports true.
func (c *caller) read(p *plan, enough func() bool) {
	if c.response == nil {
		c.response, c.err = http.ReadResponse(c.in, nil) //nolint:bodyclose // Close would read on; the connection is closed instead
		if c.err != nil {
			return
		}
		c.status, c.header = c.response.StatusCode, c.response.Header
	}
	for !c.clean && c.err == nil && !enough() {
		maybeStall(p)
		c.body = slices.Grow(c.body, 4096)
		n, err := c.response.Body.Read(c.body[len(c.body):cap(c.body)])
		c.body = c.body[:len(c.body)+n]
		c.clean = errors.Is(err, io.EOF)
		if !c.clean {
			c.err = err
		}
	}
}

func maybeStall(p *plan) {
	if p.random.IntN(100) == 0 {
		time.Sleep(p.stall())
	}
}

func await(ctx context.Context, event <-chan struct{}, limit time.Duration) error {
	select {
	case <-event:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(limit):
		return fmt.Errorf("not within %s", limit)
	}
}
