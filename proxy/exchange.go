package proxy

import (
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/upstream"
)

// exchange is one request to a provider and its response. It is a [call.Exchange].
type exchange struct {
	conn     *upstream.Conn
	bodiless bool          // the request's method is HEAD
	head     *providerHead // nil once it has been passed on
	guard    *keyGuard     // nil unless the request has a lent key
	status   int           // 0 until the head has come
	// sendErr is a failure to send. The provider may still have answered early.
	sendErr error
}

// providerHead is a response's head. It is pooled, so that an open stream keeps none.
type providerHead struct {
	parsed fasthttp.ResponseHeader
	fields []field
}

// overwrite destroys the values that strings point into. Names may be fasthttp's own
// constants, as may the value of Connection, so those stay.
func (h *providerHead) overwrite() {
	buffer.Overwrite(h.parsed.StatusMessage())
	for name, value := range h.parsed.All() {
		if kindOf(view(name)) != connection {
			buffer.Overwrite(value)
		}
	}
}

var providerHeads = sync.Pool{New: func() any { return new(providerHead) }}

func (x *exchange) ReadHead(until time.Time) (call.ProviderHead, error) {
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
	if err := x.conn.ReadHead(h, x.bodiless); stalled && sock.IsTimeout(err) && time.Now().After(until) {
		return call.ProviderHead{}, call.ErrNoFirstByte
	} else if err != nil {
		return call.ProviderHead{}, err
	}
	for name, value := range h.All() {
		x.head.fields = append(x.head.fields, newField(name, value))
	}
	markNamed(x.head.fields)
	x.status = h.StatusCode()
	head := call.ProviderHead{Status: x.status, Length: h.ContentLength(), Delimited: x.conn.Delimited()}
	if x.guard != nil {
		head = x.guard.open(x, head)
	}
	return head, nil
}

// dropEncoding takes out the Content-Encoding of a body that no longer has one.
func (x *exchange) dropEncoding() {
	x.head.fields = slices.DeleteFunc(x.head.fields, func(f field) bool { return kindOf(f.name) == contentEncoding })
}

func (x *exchange) Header(name string) string {
	for i := range x.head.fields {
		if f := &x.head.fields[i]; len(f.name) == len(name) && strings.EqualFold(f.name, name) {
			return f.value
		}
	}
	return ""
}

func (x *exchange) Headers() iter.Seq2[string, string] {
	return func(yield func(name, value string) bool) {
		for _, f := range x.head.fields {
			if !yield(f.name, f.value) {
				return
			}
		}
	}
}

// lengthOf returns the length with which a body is passed on untouched. It may be [chunked] or [noLength].
func (x *exchange) lengthOf(head call.ProviderHead) int {
	if head.Length < 0 && (x.bodiless || head.Status == fasthttp.StatusNoContent || head.Status == fasthttp.StatusNotModified) {
		return noLength
	}
	return max(head.Length, chunked)
}

// appendHead is copyHead, and lets go of the head.
func (x *exchange) appendHead(dst []byte, h *call.Head, inspected bool) []byte {
	defer x.dropHead()
	return x.copyHead(dst, h, inspected)
}

func (x *exchange) dropHead() {
	if buffer.Checked {
		x.head.overwrite()
	}
	x.head.fields = x.head.fields[:0]
	providerHeads.Put(x.head)
	x.head = nil
}

// copyHead appends the rest of the status line and the end-to-end headers. An
// inspected response loses any header of the proxy's own kind.
func (x *exchange) copyHead(dst []byte, h *call.Head, inspected bool) []byte {
	reason := view(x.head.parsed.StatusMessage())
	if reason == "" || h.Status != x.head.parsed.StatusCode() {
		reason = fasthttp.StatusMessage(h.Status)
	}
	dst = append(append(dst, reason...), "\r\n"...)
	for i := range x.head.fields {
		switch f := &x.head.fields[i]; {
		case f.kind == hopByHop, f.kind == connection, f.kind == contentLength:
		case f.kind == proxyHeader && inspected, f.kind == contentEncoding && h.Decoded:
		case f.kind == replaceable && slices.ContainsFunc(h.Fields, func(own call.Field) bool { return strings.EqualFold(own.Name, f.name) }):
		default:
			dst = appendField(dst, f.name, f.value)
		}
	}
	return dst
}

func (x *exchange) Next(until time.Time) ([]byte, error) {
	if x.guard != nil {
		return x.guard.Next(until)
	}
	return x.read(until)
}

func (x *exchange) read(until time.Time) ([]byte, error) {
	if !x.conn.Buffered() {
		x.conn.Until(until)
	}
	return x.conn.Next()
}

func (x *exchange) Buffered() bool {
	if x.guard != nil {
		return x.guard.Buffered()
	}
	return x.conn.Buffered()
}

func (x *exchange) Close(clean bool) {
	if x.guard != nil {
		x.guard.close()
	}
	x.conn.Release(clean && x.sendErr == nil)
}
