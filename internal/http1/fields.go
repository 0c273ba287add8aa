package http1

import (
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/retry"
)

// Field is a header. Its strings point into the request or the response.
type Field struct {
	Name, Value string
	Kind        Kind
}

// Kind is what the proxy does about a header.
type Kind uint8

// The kinds of header.
const (
	EndToEnd   Kind = iota
	HopByHop        // RFC 9110, 7.6.1
	Connection      // hop-by-hop, and names other hop-by-hop headers
	NextHop         // of a request, and set anew for the provider
	ContentLength
	ContentEncoding
	AcceptEncoding
	Credential
	Origin
	ProxyHeader // its name starts with ProxyPrefix
	Replaceable // of a response, and left out if the proxy adds its own
	ReadTimeout
	TraceParent
	TraceState
	IdempotencyKey
)

// ProxyPrefix starts the name of each header that is to or from the proxy itself.
const ProxyPrefix = "Finishline-"

// kinds holds the headers that are not plainly end-to-end, by the length of their names.
var kinds = func() (table [len(call.HeaderReadTimeout) + 1]Fields) {
	for kind, names := range map[Kind]string{
		HopByHop:        "keep-alive proxy-connection proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade",
		Connection:      "connection",
		NextHop:         "host expect",
		ContentLength:   "content-length",
		ContentEncoding: "content-encoding",
		Credential:      "authorization x-api-key x-goog-api-key api-key",
		AcceptEncoding:  "accept-encoding",
		Origin:          "origin",
		Replaceable:     call.HeaderBuffering + " " + call.HeaderShouldRetry,
		ReadTimeout:     call.HeaderReadTimeout,
		TraceParent:     "traceparent",
		TraceState:      "tracestate",
		IdempotencyKey:  strings.Join(retry.IdempotencyHeaders, " "),
	} {
		for name := range strings.FieldsSeq(names) {
			table[len(name)] = append(table[len(name)], Field{Name: name, Kind: kind})
		}
	}
	return table
}()

// KindOf returns the kind that a header has unless a Connection header names it.
func KindOf(name string) Kind {
	if len(name) < len(kinds) {
		for i := range kinds[len(name)] {
			if known := &kinds[len(name)][i]; name[0]|0x20 == known.Name[0]|0x20 && strings.EqualFold(name, known.Name) {
				return known.Kind
			}
		}
	}
	if len(name) >= len(ProxyPrefix) && name[0]|0x20 == 'f' && strings.EqualFold(name[:len(ProxyPrefix)], ProxyPrefix) {
		return ProxyHeader
	}
	return EndToEnd
}

// View returns b as a string that is valid only while b is unchanged.
func View(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// Fields are a message's headers, in their own order and spelling.
type Fields []Field

// Add adds a header as it was sent. Call [Fields.MarkHopByHop] after the last.
func (all *Fields) Add(name, value []byte) {
	*all = append(*all, Field{View(name), View(value), KindOf(View(name))})
}

// List returns the values of the headers of one kind, with commas between them.
func (all Fields) List(of Kind) (list string) {
	for i := range all {
		if f := &all[i]; f.Kind == of && list == "" {
			list = f.Value
		} else if f.Kind == of {
			list += "," + f.Value
		}
	}
	return list
}

// MarkHopByHop marks the headers that a Connection header names.
func (all Fields) MarkHopByHop() {
	if !slices.ContainsFunc(all, func(f Field) bool { return f.Kind == Connection && !strings.EqualFold(f.Value, "keep-alive") }) {
		return
	}
	named := map[string]bool{}
	for _, f := range all {
		if f.Kind == Connection {
			for token := range strings.SplitSeq(f.Value, ",") {
				named[strings.ToLower(strings.TrimSpace(token))] = true
			}
		}
	}
	for i := range all {
		if f := &all[i]; f.Kind != ProxyHeader && f.Kind != ContentLength && named[strings.ToLower(f.Name)] {
			f.Kind = HopByHop
		}
	}
}

// Body lengths that are not a number of bytes, as fasthttp has them.
const (
	Chunked  = -1
	NoLength = -2
)

// AppendField appends a header's line.
func AppendField(dst []byte, name, value string) []byte {
	return append(append(append(append(dst, name...), ": "...), value...), "\r\n"...)
}

// AppendLength appends the header for a body of this length, which may be [Chunked] or [NoLength].
func AppendLength(dst []byte, length int) []byte {
	switch length {
	case NoLength:
		return dst
	case Chunked:
		return AppendField(dst, "Transfer-Encoding", "chunked")
	}
	return append(strconv.AppendInt(append(dst, "Content-Length: "...), int64(length), 10), "\r\n"...)
}
