package main

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http/httputil"
	"slices"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	callTimeout = time.Minute

	// sdkHeaders are those that the Python OpenAI SDK sends.
	sdkHeaders = "Accept-Encoding: gzip, deflate\r\n" +
		"Connection: keep-alive\r\n" +
		"Accept: application/json\r\n" +
		"Content-Type: application/json\r\n" +
		"User-Agent: OpenAI/Python 2.29.0\r\n" +
		"X-Stainless-Lang: python\r\n" +
		"X-Stainless-Package-Version: 2.29.0\r\n" +
		"X-Stainless-OS: Linux\r\n" +
		"X-Stainless-Arch: x64\r\n" +
		"X-Stainless-Runtime: CPython\r\n" +
		"X-Stainless-Runtime-Version: 3.12.8\r\n" +
		"Authorization: Bearer bench-0123456789abcdefghijklmnopqrstuvwxyz0123456789\r\n" +
		"X-Stainless-Async: false\r\n" +
		"x-stainless-retry-count: 0\r\n" +
		"x-stainless-read-timeout: 600\r\n"
)

// A call is an exchange made ready for one proxy.
type call struct {
	wire      []byte // the request with its headers
	want      []byte // the response body
	repaired  bool   // the body also names the provider's reason
	units     int
	turnCalls int
	ends      []int // where each event ends in the body
}

func newCall(w workload, e exchange, addr string, repairs bool) *call {
	c := &call{want: bytes.Join(e.frames, nil), repaired: repairs && w.faulty, units: w.units(e), turnCalls: w.turnCalls}
	c.wire = fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\n%s%s: %s\r\nContent-Length: %d\r\n\r\n%s",
		e.path, addr, sdkHeaders, exchangeHeader, e.id, len(e.request), e.request)
	if c.repaired {
		c.want = e.sound
	}
	end := 0
	for _, frame := range e.frames {
		end += len(frame)
		c.ends = append(c.ends, end)
	}
	return c
}

// check compares a response body with the expected one.
func (c *call) check(body []byte) error {
	if c.repaired {
		before, after, found := bytes.Cut(body, []byte(`,"native_finish_reason":"stop"`))
		if !found {
			return errors.New("the response was not repaired")
		}
		body = slices.Concat(before, after)
	}
	if bytes.Equal(body, c.want) {
		return nil
	}
	at := 0
	for at < min(len(body), len(c.want)) && body[at] == c.want[at] {
		at++
	}
	return fmt.Errorf("the body differs at byte %d: got %.80q, want %.80q", at, body[at:], c.want[at:])
}

// A caller makes calls over one keep-alive connection.
type caller struct {
	addr   string
	conn   net.Conn
	in     *bufio.Reader
	header fasthttp.ResponseHeader
	rest   io.Reader    // the unread part of the body
	body   bytes.Buffer // the part read
	failed bool         // a held stream broke
	turn   string       // the id of its invocation
	calls  int
}

func (c *caller) close() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn = nil
	}
}

// begin sends a request and reads the response's headers.
func (c *caller) begin(ctx context.Context, wire []byte) error {
	if c.conn == nil {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", c.addr)
		if err != nil {
			return err
		}
		c.conn, c.in = conn, bufio.NewReaderSize(conn, 16*kb)
	}
	if err := c.conn.SetDeadline(time.Now().Add(callTimeout)); err != nil {
		return err
	}
	if _, err := c.conn.Write(wire); err != nil {
		return err
	}
	if err := c.header.Read(c.in); err != nil {
		return fmt.Errorf("reading the headers: %w", err)
	}
	c.body.Reset()
	c.rest = io.LimitReader(c.in, int64(c.header.ContentLength()))
	if c.header.ContentLength() < 0 {
		c.rest = httputil.NewChunkedReader(c.in)
	}
	if status := c.header.StatusCode(); status != fasthttp.StatusOK {
		_ = c.finish()
		return fmt.Errorf("status %d: %.200s", status, c.body.Bytes())
	}
	return nil
}

// readTo reads until the body has size bytes.
func (c *caller) readTo(size int) error {
	if _, err := io.CopyN(&c.body, c.rest, int64(size-c.body.Len())); err != nil {
		return fmt.Errorf("reading the body: %w", err)
	}
	return nil
}

// finish reads the rest of the response.
func (c *caller) finish() error {
	if _, err := c.body.ReadFrom(c.rest); err != nil {
		return fmt.Errorf("reading the body: %w", err)
	}
	if c.header.ContentLength() < 0 {
		if _, err := c.in.Discard(len("\r\n")); err != nil { // the empty trailer
			return fmt.Errorf("reading the body: %w", err)
		}
	}
	if c.header.ConnectionClose() {
		c.close()
	}
	return nil
}

// do makes one call and checks it. times is nil unless the workload is timed.
func (c *caller) do(ctx context.Context, call *call, times *timings) error {
	start := time.Now()
	if err := c.begin(ctx, c.inTurn(call)); err != nil {
		return err
	}
	if times != nil {
		if err := c.timeEvents(call, start, times); err != nil {
			return err
		}
	}
	if err := c.finish(); err != nil {
		return err
	}
	return call.check(c.body.Bytes())
}

// timeEvents reads the opening event and the stamped ones, and records when they came.
func (c *caller) timeEvents(call *call, start time.Time, times *timings) error {
	if err := c.readTo(call.ends[0]); err != nil {
		return err
	}
	last := time.Now()
	times.first = append(times.first, last.Sub(start))
	for i := range latencyWorkload.events {
		if err := c.readTo(call.ends[i+1]); err != nil {
			return err
		}
		now := time.Now()
		sent, err := takeStamp(c.body.Bytes()[call.ends[i]:call.ends[i+1]])
		if err != nil {
			return err
		}
		times.between = append(times.between, now.Sub(last))
		times.transit = append(times.transit, now.Sub(sent))
		last = now
	}
	return nil
}

// inTurn returns the call's request, with the id of the caller's invocation if the call is to have one.
func (c *caller) inTurn(call *call) []byte {
	if call.turnCalls == 0 {
		return call.wire
	}
	if c.calls%call.turnCalls == 0 {
		c.turn = rand.Text()
	}
	c.calls++
	return bytes.Replace(call.wire, []byte("\r\n"), []byte("\r\nFinishline-Invocation-Id: "+c.turn+"\r\n"), 1)
}
