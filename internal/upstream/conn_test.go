package upstream

import (
	"errors"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/sock"
)

const chunkedHead = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"

// headOf returns the head of an empty response, padded to this size.
func headOf(size int) string {
	const start, end = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nX: ", "\r\n\r\n"
	return start + strings.Repeat("x", size-len(start)-len(end)) + end
}

func TestResponsesUpToAClose(t *testing.T) {
	large := strings.Repeat("0123456789", 30<<10)
	cases := map[string]struct {
		wire     string
		bodiless bool
		status   int // 0 if the head is refused
		body     string
		err      error
	}{
		"sized":               {wire: okResponse, status: 200, body: "ok", err: io.EOF},
		"chunked":             {wire: chunkedHead + "4b000\r\n" + large + "\r\n0\r\n\r\n", status: 200, body: large, err: io.EOF},
		"until close":         {wire: "HTTP/1.0 500\r\n\r\nok", status: 500, body: "ok", err: io.EOF},
		"chunks beat a size":  {wire: "HTTP/1.1 200 OK\r\ncontent-length: 1\r\ntransfer-encoding: Chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", status: 200, body: "ok", err: io.EOF},
		"after interim heads": {wire: "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Hints\r\nHint: 1\r\n\r\n" + okResponse, status: 200, body: "ok", err: io.EOF},
		"to HEAD":             {wire: chunkedHead, bodiless: true, status: 200, err: io.EOF},
		"304 with a size":     {wire: "HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", status: 304, err: io.EOF},
		"the largest head":    {wire: headOf(maxHead), status: 200, err: io.EOF},
		"sized, cut":          {wire: okResponse[:len(okResponse)-1], status: 200, body: "o", err: io.ErrUnexpectedEOF},
		"chunked, cut":        {wire: chunkedHead + "2\r\nok\r\n", status: 200, body: "ok", err: io.ErrUnexpectedEOF},
		"nothing":             {err: io.EOF},
		"a head too large":    {wire: headOf(maxHead + 1), err: errLongHead},
		"an endless head":     {wire: strings.Repeat("x", maxHead+1), err: errLongHead},
		"not HTTP":            {wire: "hello\r\n\r\n", err: errBadHead},
		"two sizes":           {wire: "HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\nok", err: errBadHead},
		"a negative size":     {wire: "HTTP/1.1 200 OK\r\nContent-Length: -1\r\n\r\n", err: errBadHead},
		"a protocol switch":   {wire: "HTTP/1.1 101 Switching\r\n\r\n", err: errBadHead},
	}
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		for name, want := range cases {
			c, peer := s.connect(p)
			go func() {
				_, _ = io.WriteString(peer, want.wire)
				_ = peer.Close()
			}()
			var h fasthttp.ResponseHeader
			status, body, err := 0, "", c.ReadHead(&h, want.bodiless)
			if err == nil {
				status = h.StatusCode()
				body, err = readBody(c)
			}
			if status != want.status || body != want.body || !errors.Is(err, want.err) || h.Peek("Hint") != nil {
				t.Errorf("%s: got %d, %.40q, %v; want %d, %.40q, %v", name, status, body, err, want.status, want.body, want.err)
			}
		}
	})
}

func TestReadingGoesOnAfterATimeOutAtEveryByte(t *testing.T) {
	const wire = "HTTP/1.1 100 Continue\r\n\r\n" + chunkedHead + "2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		c, peer := s.connect(p)
		var h fasthttp.ResponseHeader
		sent, body := 0, ""
		// persist sends one more byte each time that read times out.
		persist := func(read func() error) error {
			for limit := time.Now().Add(long); ; {
				c.Until(time.Now().Add(time.Millisecond))
				if err := read(); !sock.IsTimeout(err) || time.Now().After(limit) {
					return err
				}
				sent += must(io.WriteString(peer, wire[sent:min(sent+1, len(wire))]))
			}
		}
		check(persist(func() error { return c.ReadHead(&h, false) }))
		err := persist(func() error {
			more, err := readBody(c)
			body += more
			return err
		})
		if h.StatusCode() != 200 || body != "hello" || !errors.Is(err, io.EOF) {
			t.Errorf("got %d, %q, %v", h.StatusCode(), body, err)
		}
	})
}

func TestNextGivesAllThatCameTogether(t *testing.T) {
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		c, peer := s.connect(p)
		must(io.WriteString(peer, chunkedHead+"1\r\na\r\n1\r\nb\r\n1\r\nc"))
		check(c.ReadHead(new(fasthttp.ResponseHeader), false))
		before := c.Buffered()
		if data, err := c.Next(); string(data) != "abc" || err != nil || !before || c.Buffered() {
			t.Errorf("got %q, %v; buffered before %t, after %t", data, err, before, c.Buffered())
		}
	})
}

func TestWakeAndAbortEndAWait(t *testing.T) {
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		c, peer := s.connect(p)
		began := time.Now()
		go c.Wake()
		if err := c.ReadHead(new(fasthttp.ResponseHeader), false); !sock.IsTimeout(err) || time.Since(began) > long/2 {
			t.Errorf("after Wake: %v", err)
		}
		exchange(t, c, peer, okResponse)
		go c.Abort()
		if err := c.ReadHead(new(fasthttp.ResponseHeader), false); err == nil || sock.IsTimeout(err) {
			t.Errorf("after Abort: %v", err)
		}
		wantClosed(t, peer)
	})
}
