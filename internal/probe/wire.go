package probe

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"
)

var errBound = errors.New("no request is left")

// A wire is the [http.RoundTripper] beneath one call. It bounds and notes the call's requests, and cuts its first stream.
// It reads each response to its end, since a hang-up can leave Ollama unable to answer again.
type wire struct {
	ctx     context.Context // ends its requests, which outlive the attempts
	ended   chan struct{}   // gets a value as each request ends, and has room for all
	base    http.RoundTripper
	api     api
	allowed int // requests
	cutAt   int

	mu   sync.Mutex
	seen traffic
}

// traffic is what a wire has seen.
type traffic struct {
	requests  int
	status    int   // of the last response, or 0
	err       error // that took its place
	prefilled bool  // the last request ends in an assistant message
	cutAfter  int   // the bytes of text before the cut; 0 if there was none
}

// note changes the traffic, and returns it.
func (w *wire) note(change func(*traffic)) traffic {
	w.mu.Lock()
	defer w.mu.Unlock()
	change(&w.seen)
	return w.seen
}

func (w *wire) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body) // it is in memory
	request = request.Clone(w.ctx)
	request.Body, request.GetBody = io.NopCloser(bytes.NewReader(body)), nil
	seen := w.note(func(t *traffic) {
		t.status, t.prefilled = 0, gjson.GetBytes(body, "messages.@reverse.0.role").Str == "assistant"
		if t.requests < w.allowed {
			t.requests++
		} else {
			t.err = errBound
		}
	})
	if errors.Is(seen.err, errBound) {
		return nil, errBound
	}
	response, err := w.base.RoundTrip(request)
	if err != nil {
		w.note(func(t *traffic) { t.err = err })
		w.ended <- struct{}{}
		return nil, err
	}
	w.note(func(t *traffic) { t.status, t.err = response.StatusCode, nil })
	response.Body = drained{io.LimitReader(response.Body, maxBody), response.Body, w.ended}
	if w.cutAt > 0 && seen.requests == 1 {
		response.Body = &cutter{Closer: response.Body, wire: w, lines: bufio.NewReader(response.Body)}
	}
	return response, nil
}

// finish returns the traffic, once its responses have ended or a short wait has passed.
func (w *wire) finish() traffic {
	seen, overdue := w.note(func(*traffic) {}), time.After(10*time.Second)
	for range seen.requests {
		select {
		case <-w.ended:
		case <-overdue:
			return seen
		}
	}
	return seen
}

// drained is a body that is read to its end when it is closed.
type drained struct {
	io.Reader
	body  io.Closer
	ended chan<- struct{}
}

func (d drained) Close() error {
	_, _ = io.Copy(io.Discard, d.Reader)
	d.ended <- struct{}{}
	return d.body.Close()
}

// A cutter breaks a stream off just before a line with text, so that some text is always still to come.
type cutter struct {
	io.Closer
	wire  *wire
	lines *bufio.Reader
	line  []byte // not yet read
	text  string // that has passed
	err   error
}

func (c *cutter) Read(p []byte) (int, error) {
	if len(c.line) == 0 && c.err == nil {
		c.line, c.err = c.lines.ReadBytes('\n')
		more := c.wire.api.textIn(c.line)
		if strings.TrimSpace(more) != "" && strings.TrimSpace(c.text) != "" && len(c.text)+len(more) > c.wire.cutAt {
			c.line, c.err = nil, io.ErrUnexpectedEOF
			c.wire.note(func(t *traffic) { t.cutAfter = len(c.text) })
		}
		c.text += more
	}
	if len(c.line) == 0 {
		return 0, c.err
	}
	n := copy(p, c.line)
	c.line = c.line[n:]
	return n, nil
}
