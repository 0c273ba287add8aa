package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/upstream"
)

// source sends a caller's request to a provider. It is a [call.Source].
type source struct {
	request  *request
	provider *provider
	target   config.Target
	// keyHeader is where the API takes a key; "" is Authorization.
	keyHeader string
	edited    bool     // the body is not the caller's, so its Content-Encoding does not apply
	privacy   *privacy // nil if the provider is the one that the caller chose
	exchange  *exchange
	first     exchange // room for the usual one

	idempotency       retry.Idempotency
	ownIdempotencyKey string // to send in place of the caller's, if not ""
}

// Send sends a call's request once, also on a stale connection: the provider may have read it, and would bill twice.
func (s *source) Send(body []byte) (_ call.Exchange, err error) {
	r := s.request
	r.conn.socket.Watch(r)
	if s.privacy != nil {
		claim := r.room.NewClaim()
		defer claim.Release()
		body, err = s.privacy.clean(body, func(n int) error { return r.reserve(&claim, n) })
		if err != nil {
			return nil, err
		}
	}
	last := s.exchange
	if err := s.connect(); err != nil {
		return nil, err
	}
	s.chooseIdempotencyKey(body, last)
	body, s.edited = r.body.decoded.Outgoing(body)
	head := buffer.Get(0)
	defer buffer.Put(head)
	head.B = s.appendHead(head.B, len(body))
	if both := r.body.after(head.B, body); both != nil {
		s.write(both)
	} else if s.write(head.B) && len(body) > 0 {
		s.write(body)
	}
	return s.exchange, nil
}

// chooseIdempotencyKey takes the exchange of the source's last request, which may be nil.
func (s *source) chooseIdempotencyKey(body []byte, last *exchange) {
	if s.request.header(idempotencyKey) == "" {
		return
	}
	lastStatus := 0
	if last != nil {
		lastStatus = last.status
	}
	s.ownIdempotencyKey = s.idempotency.Next(body, lastStatus)
}

func (s *source) Forget() { s.request.body.drop() }

// write sends request bytes, and reports whether they all left.
func (s *source) write(p []byte) bool {
	r, x := s.request, s.exchange
	x.sendErr = x.conn.Write(p, r.settings.Timeouts.FirstByte, r.signals.Deadline())
	return x.sendErr == nil
}

// connect finds or makes a connection to the provider, and attaches it to the signals.
func (s *source) connect() (err error) {
	r := s.request
	pool := r.settings.pools[s.target.Origin]
	conn := pool.Idle()
	if conn == nil {
		conn, err = s.dial(pool)
		if err != nil {
			return err
		}
	}
	r.signals.Attach(conn)
	if err := r.signals.Err(); err != nil {
		r.signals.Attach(nil)
		conn.Abort()
		return err
	}
	if s.exchange == nil {
		s.exchange = &s.first
	} else {
		s.exchange = new(exchange) // the last one's head may yet go to the caller
	}
	*s.exchange = exchange{conn: conn, bodiless: r.ctx.IsHead()}
	if keys := s.provider.lent; keys != nil {
		s.exchange.guard = &keyGuard{keys: keys, request: r}
	}
	return nil
}

func (s *source) dial(pool *upstream.Pool) (*upstream.Conn, error) {
	signals, until := &s.request.signals, time.Now().Add(s.request.settings.Timeouts.Connect)
	if deadline := signals.Deadline(); !deadline.IsZero() && deadline.Before(until) {
		until = deadline
	}
	ctx, cancel := context.WithDeadline(context.Background(), until)
	defer cancel()
	signals.Attach(dialling{signals, cancel})
	defer signals.Attach(nil)
	if err := signals.Err(); err != nil {
		return nil, err
	}
	conn, err := pool.Dial(ctx)
	switch {
	case err == nil:
		return conn, nil
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("no connection to %s within timeouts.connect", s.target.Host)
	}
	return nil, cmp.Or(signals.Err(), fmt.Errorf("connect: %w", err))
}

// dialling is a dial as a [call.Waker].
type dialling struct {
	signals *call.Signals
	cancel  func()
}

func (d dialling) Abort() { d.cancel() }

func (d dialling) Wake() {
	if d.signals.Err() != nil {
		d.cancel()
	}
}

// appendHead appends the request line and headers for the provider.
func (s *source) appendHead(dst []byte, length int) []byte {
	r := s.request
	dst = append(append(dst, r.ctx.Method()...), ' ')
	dst = s.appendQuery(append(append(dst, s.target.Prefix...), s.target.Rest...))
	dst = appendField(append(dst, " HTTP/1.1\r\n"...), "Host", s.target.Host)
	for i := range r.fields {
		switch f := &r.fields[i]; {
		case f.kind == hopByHop, f.kind == connection, f.kind == contentLength, f.kind == nextHop, f.kind == proxyHeader:
		case f.kind == acceptEncoding && s.readsResponse(), f.kind == contentEncoding && s.edited:
		case f.kind == traceParent && r.trace.replacesParent():
		case f.kind == credential && s.withholds(keyIn(f)):
		case f.kind == idempotencyKey && s.ownIdempotencyKey != "":
			dst = appendField(dst, f.name, s.ownIdempotencyKey)
		case s.privacy != nil && s.privacy.withholdsHeader(f):
		default:
			dst = appendField(dst, f.name, f.value)
		}
	}
	dst = r.trace.appendParent(s.appendLentKey(dst))
	if s.readsResponse() {
		dst = appendField(dst, "Accept-Encoding", "identity")
	}
	if length != noLength {
		dst = appendLength(dst, length)
	}
	return append(dst, "\r\n"...)
}

// readsResponse reports whether the proxy looks into the response, and so wants it uncompressed.
func (s *source) readsResponse() bool { return s.request.api != nil || s.provider.lent != nil }

// withholds reports whether a key of the caller's must not reach the provider.
func (s *source) withholds(key string) bool {
	return s.provider.KeyEnv != "" || s.request.settings.isClientKey(key)
}

// appendQuery appends the base URL's query and the request's, less any key that
// is withheld.
func (s *source) appendQuery(dst []byte) []byte {
	separator := byte('?')
	if s.target.Query != "" {
		dst, separator = append(append(dst, separator), s.target.Query...), '&'
	}
	if !s.request.hasQuery || s.request.query == "" && separator == '&' {
		return dst
	}
	for part := range strings.SplitSeq(s.request.query, "&") {
		key, isKey := queryKey(part)
		if withheld := isKey && s.withholds(key) || s.privacy != nil && s.privacy.withholdsParameter(part); !withheld {
			dst, separator = append(append(dst, separator), part...), '&'
		}
	}
	return dst
}

// appendLentKey appends the header with the proxy's own key, if it lends one.
func (s *source) appendLentKey(dst []byte) []byte {
	p := s.provider
	if p.KeyEnv == "" {
		return dst
	}
	header := s.keyHeader
	if s.request.api == nil {
		// The API is not known, but the caller's SDK knows where its key goes.
		header = s.request.keyHeader
		if s.target.Native {
			header = cmp.Or(p.NativeKeyHeader, header)
		}
	}
	header = cmp.Or(p.KeyHeader, header)
	if header == "" || strings.EqualFold(header, "Authorization") {
		dst = append(dst, "Authorization: Bearer "...)
	} else {
		dst = append(append(dst, header...), ": "...)
	}
	return append(append(dst, p.Key...), "\r\n"...)
}
