package transport

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"math"
	"net"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/retry"
)

// source sends a request through another RoundTripper. It is a [call.Source].
type source struct {
	base    http.RoundTripper
	request *http.Request
	signals *call.Signals
	body    decode.Request

	idempotency retry.Idempotency
	last        *exchange // nil until a request has been sent
}

func (s *source) Send(body []byte) (call.Exchange, error) {
	// The call ends the exchange itself, once it has learnt that the program has left.
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.request.Context()))
	out := s.request.Clone(ctx)
	out.Cancel = nil //nolint:staticcheck // http.Client sets it for its Timeout
	body, edited := s.body.Outgoing(body)
	out.Body, out.GetBody, out.ContentLength = http.NoBody, nil, int64(len(body))
	if len(body) > 0 {
		// net/http uses GetBody only where the provider cannot have acted on the request.
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		out.Body, _ = out.GetBody()
	}
	if out.Header == nil {
		out.Header = http.Header{}
	}
	maps.DeleteFunc(out.Header, func(name string, _ []string) bool { return isOwnHeader(name) })
	s.setIdempotencyKey(out.Header, body)
	out.Header.Set("Accept-Encoding", "identity")
	if edited {
		out.Header.Del("Content-Encoding")
	}

	x := &exchange{alarm: call.NewAlarm(), cancel: cancel, timer: time.NewTimer(0), reads: make(chan read)}
	s.last = x
	s.signals.Attach(x.alarm)
	go x.run(ctx, s.base, out)
	return x, nil
}

// setIdempotencyKey replaces the program's idempotency key, if it sent one that no longer serves.
func (s *source) setIdempotencyKey(header http.Header, body []byte) {
	var names []string
	for name, values := range header {
		if retry.IsIdempotencyHeader(name) && strings.Join(values, "") != "" {
			names = append(names, name)
		}
	}
	if names == nil {
		return
	}
	lastStatus := 0
	if s.last != nil && s.last.response != nil {
		lastStatus = s.last.response.StatusCode
	}
	if key := s.idempotency.Next(body, lastStatus); key != "" {
		for _, name := range names {
			header[name] = []string{key}
		}
	}
}

func (s *source) Forget() { s.body = decode.Request{} }

// exchange is a [call.Exchange]. A net/http read cannot time out and be tried
// again, so a goroutine does the reading and the call waits for that.
type exchange struct {
	alarm    call.Alarm
	cancel   func()
	timer    *time.Timer
	reads    chan read // first the response, then its body
	response *http.Response
	err      error // that ended the body
}

type read struct {
	response *http.Response
	data     []byte
	err      error
}

func (x *exchange) run(ctx context.Context, base http.RoundTripper, request *http.Request) {
	hand := func(r read) bool {
		select {
		case x.reads <- r:
			return r.err == nil
		case <-ctx.Done():
			return false
		}
	}
	response, err := base.RoundTrip(request)
	if err != nil {
		hand(read{err: err})
		return
	}
	defer response.Body.Close()
	size := int64(8 << 10)
	if response.ContentLength > 0 {
		size = min(size, response.ContentLength)
	}
	// The call uses one buffer while the next read fills the other.
	buffer, other := make([]byte, size), make([]byte, size)
	next := read{response: new(*response)} // a copy, since reading the body writes its trailers
	for hand(next) {
		n, err := response.Body.Read(buffer)
		next, buffer, other = read{data: buffer[:n], err: err}, other, buffer
	}
}

func (x *exchange) await(until time.Time) read {
	if x.err != nil {
		return read{err: x.err}
	}
	x.timer.Reset(time.Until(until))
	select {
	case r := <-x.reads:
		x.err = r.err
		if errors.Is(r.err, os.ErrDeadlineExceeded) { // the base's own time-out is final
			x.err = errors.New(r.err.Error())
		}
		return read{r.response, r.data, x.err}
	case <-x.alarm:
	case <-x.timer.C:
	}
	return read{err: os.ErrDeadlineExceeded}
}

func (x *exchange) ReadHead(until time.Time) (call.ProviderHead, error) {
	r := x.await(until)
	if failed, ok := errors.AsType[*net.OpError](r.err); ok && failed.Op == "dial" {
		return call.ProviderHead{}, fmt.Errorf("%w: %w", call.ErrNeverLeft, r.err)
	} else if r.err != nil {
		return call.ProviderHead{}, r.err
	}
	x.response = r.response
	length := int(min(r.response.ContentLength, math.MaxInt))
	delimited := length >= 0 || len(r.response.TransferEncoding) > 0 || r.response.ProtoMajor > 1
	return call.ProviderHead{Status: r.response.StatusCode, Length: length, Delimited: delimited}, nil
}

func (x *exchange) Header(name string) string { return x.response.Header.Get(name) }

func (x *exchange) Headers() iter.Seq2[string, string] { return call.HeadersOf(x.response.Header) }

func (x *exchange) Next(until time.Time) ([]byte, error) {
	r := x.await(until)
	return r.data, r.err
}

func (*exchange) Buffered() bool { return false }

// Close leaves it to the base to decide whether the connection can be used again.
func (x *exchange) Close(bool) { x.cancel() }
