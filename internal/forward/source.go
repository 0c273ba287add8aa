package forward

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
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/tracing"
	"github.com/finishline/finishline/internal/upstream"
)

// Source sends a caller's request to a provider. It is a [call.Source].
type Source struct {
	Request   *http1.Request
	Provider  *Provider
	Target    config.Target
	IsCall    bool          // the request is inspected
	KeyHeader string        // where the API takes a key; "" is Authorization
	Spans     *tracing.Call // if not nil, its traceparent replaces the caller's

	privacy  *privacy  // nil if the caller chose this provider
	exchange *Exchange // the latest
	first    Exchange  // room for the first, which is mostly the only exchange

	edited            bool // the body is not the caller's, so its Content-Encoding does not apply
	idempotency       retry.Idempotency
	ownIdempotencyKey string // to send in place of the caller's, if not ""
}

// Send sends a call's request once, also on a stale connection: the provider may have read it, and would bill twice.
func (s *Source) Send(body []byte) (_ call.Exchange, err error) {
	r, lastStatus := s.Request, cmp.Or(s.exchange, &s.first).answer.Status
	if s.privacy != nil {
		claim := r.Room.NewClaim()
		defer claim.Release()
		body, err = s.privacy.clean(body, func(n int) error { return r.Reserve(&claim, n) })
		if err != nil {
			return nil, err
		}
	}
	x, err := s.Connect()
	if err != nil {
		return nil, err
	}
	if r.Fields.List(http1.IdempotencyKey) != "" {
		s.ownIdempotencyKey = s.idempotency.Next(body, lastStatus)
	}
	body, s.edited = r.Body.Decoded.Outgoing(body)
	head := s.newHead(len(body))
	defer buffer.Put(head)
	if both := r.Body.After(head.B, body); both != nil {
		_, _ = x.Write(both) // the exchange keeps any error
	} else if _, err := x.Write(head.B); err == nil && len(body) > 0 {
		_, _ = x.Write(body)
	}
	return x, nil
}

func (s *Source) Forget() { s.Request.Body.Drop() }

func (s *Source) Route() tracing.Route { return tracing.Route{Origin: s.Target.Origin} }

// Upload sends an uninspected request, after [Source.Connect]. The error is the caller's.
func (s *Source) Upload() error {
	r, length := s.Request, s.Request.Body.Length
	if length == 0 && (r.Ctx.IsGet() || r.Ctx.IsHead()) {
		length = http1.NoLength
	}
	return r.Body.Upload(s.exchange, s.newHead(length))
}

// Connect finds or makes a connection to the provider, and attaches it to the signals.
func (s *Source) Connect() (_ *Exchange, err error) {
	r, pool := s.Request, s.Provider.all.pools[s.Target.Origin]
	r.Watch()
	conn := pool.Idle()
	if conn == nil {
		conn, err = s.dial(pool)
		if err != nil {
			return nil, err
		}
	}
	r.Signals.Attach(conn)
	if err := r.Signals.Err(); err != nil {
		r.Signals.Attach(nil)
		conn.Abort()
		return nil, err
	}
	if s.exchange == nil {
		s.exchange = &s.first
	} else {
		s.exchange = new(Exchange) // the head of the last exchange may yet go to the caller
	}
	*s.exchange = Exchange{Body: rawBody{conn}, source: s, conn: conn}
	return s.exchange, nil
}

func (s *Source) dial(pool *upstream.Pool) (*upstream.Conn, error) {
	signals, until := &s.Request.Signals, time.Now().Add(s.Provider.Timeouts.Connect)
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
		err = fmt.Errorf("no connection to %s within timeouts.connect", s.Target.Host)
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

// newHead returns the request line and headers for the provider, in a borrowed buffer.
func (s *Source) newHead(length int) *buffer.Buffer {
	r, head := s.Request, buffer.Get(0)
	readsResponse := s.IsCall || s.Provider.lent != nil // and so wants it uncompressed
	dst := append(append(head.B, r.Ctx.Method()...), ' ')
	dst = s.appendQuery(append(append(dst, s.Target.Prefix...), s.Target.Rest...))
	dst = http1.AppendField(append(dst, " HTTP/1.1\r\n"...), "Host", s.Target.Host)
	for i := range r.Fields {
		switch f := &r.Fields[i]; {
		case f.Kind == http1.HopByHop, f.Kind == http1.Connection, f.Kind == http1.ContentLength, f.Kind == http1.NextHop, f.Kind == http1.ProxyHeader:
		case f.Kind == http1.AcceptEncoding && readsResponse, f.Kind == http1.ContentEncoding && s.edited:
		case f.Kind == http1.TraceParent && s.Spans != nil:
		case f.Kind == http1.Credential && s.withholds(KeyIn(f)):
		case f.Kind == http1.IdempotencyKey && s.ownIdempotencyKey != "":
			dst = http1.AppendField(dst, f.Name, s.ownIdempotencyKey)
		case s.privacy != nil && s.privacy.withholdsHeader(f):
		default:
			dst = http1.AppendField(dst, f.Name, f.Value)
		}
	}
	if s.Provider.LendsKey {
		dst = s.appendLentKey(dst)
	}
	if s.Spans != nil {
		dst = append(s.Spans.AppendParent(append(dst, "traceparent: "...)), "\r\n"...)
	}
	if readsResponse {
		dst = http1.AppendField(dst, "Accept-Encoding", "identity")
	}
	head.B = append(http1.AppendLength(dst, length), "\r\n"...)
	return head
}

// withholds reports whether a key of the caller's must not reach the provider.
func (s *Source) withholds(key string) bool {
	return s.Provider.LendsKey || config.IsOneOf(s.Provider.all.config.ClientKeys, key)
}

// appendQuery appends the base URL's query and the request's, less any key that is withheld.
func (s *Source) appendQuery(dst []byte) []byte {
	separator := byte('?')
	if s.Target.Query != "" {
		dst, separator = append(append(dst, separator), s.Target.Query...), '&'
	}
	if !s.Request.HasQuery || s.Request.Query == "" && separator == '&' {
		return dst
	}
	for part := range strings.SplitSeq(s.Request.Query, "&") {
		key, isKey := QueryKey(part)
		if withheld := isKey && s.withholds(key) || s.privacy != nil && s.privacy.withholdsParameter(part); !withheld {
			dst, separator = append(append(dst, separator), part...), '&'
		}
	}
	return dst
}

func (s *Source) appendLentKey(dst []byte) []byte {
	p := s.Provider
	header := cmp.Or(p.KeyHeader, s.KeyHeader)
	if !s.IsCall && s.Target.Native {
		header = cmp.Or(p.KeyHeader, p.NativeKeyHeader, s.KeyHeader)
	}
	if header == "" || strings.EqualFold(header, "Authorization") {
		return append(append(append(dst, "Authorization: Bearer "...), p.Key...), "\r\n"...)
	}
	return http1.AppendField(dst, header, p.Key)
}
