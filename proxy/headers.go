package proxy

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/retry"
)

// field is a header. Its strings point into the request or the response.
type field struct {
	name, value string
	kind        kind
}

// kind is what the proxy does about a header.
type kind uint8

const (
	endToEnd   kind = iota
	hopByHop        // RFC 9110, 7.6.1
	connection      // hop-by-hop, and names others that are
	nextHop         // of a request, and set anew for the provider
	contentLength
	contentEncoding
	acceptEncoding
	credential
	origin
	proxyHeader // Finishline-*
	replaceable // of a response, and left out if the proxy adds its own
	readTimeout
	traceParent
	traceState
	idempotencyKey
)

// kinds holds the headers that are not plainly end-to-end, by the length of their names.
var kinds = func() (table [len(call.HeaderReadTimeout) + 1][]field) {
	for kind, names := range map[kind]string{
		hopByHop:        "keep-alive proxy-connection proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade",
		connection:      "connection",
		nextHop:         "host expect",
		contentLength:   "content-length",
		contentEncoding: "content-encoding",
		credential:      "authorization x-api-key x-goog-api-key api-key",
		acceptEncoding:  "accept-encoding",
		origin:          "origin",
		replaceable:     call.HeaderBuffering + " " + call.HeaderShouldRetry,
		readTimeout:     call.HeaderReadTimeout,
		traceParent:     "traceparent",
		traceState:      "tracestate",
		idempotencyKey:  strings.Join(retry.IdempotencyHeaders, " "),
	} {
		for name := range strings.FieldsSeq(names) {
			table[len(name)] = append(table[len(name)], field{name: name, kind: kind})
		}
	}
	return table
}()

func kindOf(name string) kind {
	if len(name) < len(kinds) {
		for i := range kinds[len(name)] {
			if known := &kinds[len(name)][i]; name[0]|0x20 == known.name[0]|0x20 && strings.EqualFold(name, known.name) {
				return known.kind
			}
		}
	}
	if len(name) >= len(headerPrefix) && name[0]|0x20 == 'f' && strings.EqualFold(name[:len(headerPrefix)], headerPrefix) {
		return proxyHeader
	}
	return endToEnd
}

// newField returns a header as it was sent. Call [markNamed] once a message's are all known.
func newField(name, value []byte) field { return field{view(name), view(value), kindOf(view(name))} }

// readFields reads the request's headers, in their own order and spelling.
func (r *request) readFields() {
	header := &r.ctx.Request.Header
	header.DisableNormalizing()
	r.fields = slices.Grow(r.fields, bytes.Count(header.RawHeaders(), []byte("\n")))
	for name, value := range header.AllInOrder() {
		r.fields = append(r.fields, newField(name, value))
	}
	markNamed(r.fields)
	header.EnableNormalizing()
}

// overwriteHead destroys the request's headers, path and query, if [buffer.Checked] is set.
func (r *request) overwriteHead() {
	if !buffer.Checked {
		return
	}
	header := &r.ctx.Request.Header
	buffer.Overwrite(header.RawHeaders())
	if uri := header.RequestURI(); len(uri) > 1 { // "/" may be fasthttp's own constant
		buffer.Overwrite(uri)
	}
}

// header returns the values of a request's headers of one kind, as a list.
func (r *request) header(of kind) (list string) {
	for i := range r.fields {
		if f := &r.fields[i]; f.kind == of && list == "" {
			list = f.value
		} else if f.kind == of {
			list += "," + f.value
		}
	}
	return list
}

// markNamed marks as hop-by-hop the headers that a Connection header names.
func markNamed(fields []field) {
	if !slices.ContainsFunc(fields, func(f field) bool { return f.kind == connection && !strings.EqualFold(f.value, "keep-alive") }) {
		return
	}
	named := map[string]bool{}
	for _, f := range fields {
		if f.kind == connection {
			for token := range strings.SplitSeq(f.value, ",") {
				named[strings.ToLower(strings.TrimSpace(token))] = true
			}
		}
	}
	for i := range fields {
		if f := &fields[i]; f.kind != proxyHeader && f.kind != contentLength && named[strings.ToLower(f.name)] {
			f.kind = hopByHop
		}
	}
}

// Body lengths that are not a number of bytes, as fasthttp has them.
const (
	chunked  = -1
	noLength = -2
)

func appendField(dst []byte, name, value string) []byte {
	return append(append(append(append(dst, name...), ": "...), value...), "\r\n"...)
}

// appendLength appends the header for a body of this length, which may be [chunked].
func appendLength(dst []byte, length int) []byte {
	if length == chunked {
		return appendField(dst, "Transfer-Encoding", "chunked")
	}
	return append(strconv.AppendInt(append(dst, "Content-Length: "...), int64(length), 10), "\r\n"...)
}
