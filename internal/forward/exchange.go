package forward

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/upstream"
)

// Exchange is one request to a provider and its response. It is a [call.Exchange].
type Exchange struct {
	call.Body // a rawBody, or what guards the lent keys in it
	source    *Source
	conn      *upstream.Conn
	sendErr   error             // the provider may still have answered early
	answer    call.ProviderHead // zero until the head has come
	head      *providerHead     // nil once it has been passed on
	keepsHead bool              // the head may be read after it has been passed on
}

// rawBody is a response's body as the provider sends it.
type rawBody struct{ *upstream.Conn }

func (b rawBody) Next(until time.Time) ([]byte, error) {
	if !b.Buffered() {
		b.Until(until)
	}
	return b.Conn.Next()
}

// providerHead is a response's head. It is pooled, so that an open stream keeps none.
type providerHead struct {
	parsed fasthttp.ResponseHeader
	fields http1.Fields
}

var providerHeads = sync.Pool{New: func() any { return new(providerHead) }}

// Write sends bytes of the request.
func (x *Exchange) Write(p []byte) (int, error) {
	x.sendErr = x.conn.Write(p, x.source.Provider.Timeouts.FirstByte, x.source.Request.Signals.Deadline())
	return len(p), x.sendErr
}

func (x *Exchange) ReadHead(until time.Time) (call.ProviderHead, error) {
	if x.head == nil {
		x.head = providerHeads.Get().(*providerHead)
		x.head.parsed.SetNoDefaultContentType(true)
		x.head.parsed.DisableNormalizing()
	}
	stalled := sock.IsTimeout(x.sendErr)
	if stalled {
		until = time.Now().Add(50 * time.Millisecond) // the send has used up the wait
	}
	h := &x.head.parsed
	x.conn.Until(until)
	if err := x.conn.ReadHead(h, x.source.Request.Ctx.IsHead()); stalled && sock.IsTimeout(err) && time.Now().After(until) {
		return call.ProviderHead{}, call.ErrNoFirstByte
	} else if err != nil {
		return call.ProviderHead{}, err
	}
	for name, value := range h.All() {
		x.head.fields.Add(name, value)
	}
	x.head.fields.MarkHopByHop()
	x.answer = call.ProviderHead{Status: h.StatusCode(), Length: h.ContentLength(), Delimited: x.conn.Delimited()}
	if keys := x.source.Provider.lent; keys != nil {
		x.guard(keys)
	}
	return x.answer, nil
}

// bodiless reports whether the response has no body, whatever length it declares.
func (x *Exchange) bodiless() bool {
	return x.source.Request.Ctx.IsHead() || x.answer.Status == fasthttp.StatusNoContent || x.answer.Status == fasthttp.StatusNotModified
}

func (x *Exchange) Header(name string) string {
	for i := range x.head.fields {
		if f := &x.head.fields[i]; len(f.Name) == len(name) && strings.EqualFold(f.Name, name) {
			return f.Value
		}
	}
	return ""
}

func (x *Exchange) Headers() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, f := range x.head.fields {
			if !yield(f.Name, f.Value) {
				return
			}
		}
	}
}

// AppendHead appends the rest of the status line and the end-to-end headers. A call's
// response loses any header of the proxy's own kind.
func (x *Exchange) AppendHead(dst []byte, h *call.Head) []byte {
	reason := http1.View(x.head.parsed.StatusMessage())
	if reason == "" || h.Status != x.answer.Status {
		reason = fasthttp.StatusMessage(h.Status)
	}
	dst = append(append(dst, reason...), "\r\n"...)
	for i := range x.head.fields {
		switch f := &x.head.fields[i]; {
		case f.Kind == http1.HopByHop, f.Kind == http1.Connection, f.Kind == http1.ContentLength:
		case f.Kind == http1.ProxyHeader && x.source.IsCall, f.Kind == http1.ContentEncoding && h.Decoded:
		case f.Kind == http1.Replaceable && slices.ContainsFunc(h.Fields, func(own call.Field) bool { return strings.EqualFold(own.Name, f.Name) }):
		default:
			dst = http1.AppendField(dst, f.Name, f.Value)
		}
	}
	if !x.keepsHead {
		x.dropHead()
	}
	return dst
}

func (x *Exchange) dropHead() {
	if buffer.Checked { // names may be fasthttp's own constants, as may the value of Connection
		buffer.Overwrite(x.head.parsed.StatusMessage())
		for name, value := range x.head.parsed.All() {
			if http1.KindOf(http1.View(name)) != http1.Connection {
				buffer.Overwrite(value)
			}
		}
	}
	x.head.fields = x.head.fields[:0]
	providerHeads.Put(x.head)
	x.head = nil
}

func (x *Exchange) Close(clean bool) {
	if g, guarded := x.Body.(*keyGuard); guarded {
		g.close()
	}
	x.conn.Release(clean && x.sendErr == nil)
}
