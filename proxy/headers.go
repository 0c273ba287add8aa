package proxy

import (
	"strconv"
	"strings"
)

// The proxy's own headers.
const (
	ownPrefix          = "Finishline-"
	headerInvocation   = "Finishline-Invocation-Id"
	headerSession      = "Finishline-Session-Id"
	headerOutcome      = "Finishline-Outcome"
	headerStatus       = "Finishline-Status"
	headerStopReason   = "Finishline-Stop-Reason"
	headerError        = "Finishline-Error"
	headerFinishReason = "Finishline-Finish-Reason"
	headerShouldRetry  = "X-Should-Retry"
	headerBuffering    = "X-Accel-Buffering"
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
	framing         // rewritten for the next hop
	credential
	acceptEncoding
	origin
	own
	shouldRetry
	buffering
)

// kinds holds the headers that are not plainly end-to-end, by the length of their names.
var kinds = func() (table [len("proxy-authorization") + 1][]field) {
	for kind, names := range map[kind]string{
		hopByHop:       "keep-alive proxy-connection proxy-authenticate proxy-authorization te trailer transfer-encoding upgrade",
		connection:     "connection",
		framing:        "host content-length expect",
		credential:     "authorization x-api-key x-goog-api-key api-key",
		acceptEncoding: "accept-encoding",
		origin:         "origin",
		shouldRetry:    headerShouldRetry,
		buffering:      headerBuffering,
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
	if len(name) >= len(ownPrefix) && name[0]|0x20 == 'f' && strings.EqualFold(name[:len(ownPrefix)], ownPrefix) {
		return own
	}
	return endToEnd
}

// asked is what a request's headers say to the proxy itself.
type asked struct {
	origin    bool
	own       bool   // there are Finishline-* headers
	keyHeader string // where the caller's key is
	id        string
	session   string
	inline    bool
}

// readHeaders lists the request's headers as they were sent.
func (c *call) readHeaders() {
	c.fields = c.fields[:0]
	named := false
	c.ctx.Request.Header.DisableNormalizing()
	for name, value := range c.ctx.Request.Header.AllInOrder() {
		f := field{view(name), view(value), kindOf(view(name))}
		c.fields = append(c.fields, f)
		c.asked.origin = c.asked.origin || f.kind == origin
		c.asked.own = c.asked.own || f.kind == own
		named = named || f.kind == connection && !strings.EqualFold(f.value, "keep-alive")
	}
	c.ctx.Request.Header.EnableNormalizing()
	if named {
		markNamed(c.fields)
	}
}

// markNamed marks as hop-by-hop the headers that a Connection header names.
func markNamed(fields []field) {
	named := map[string]bool{}
	for _, f := range fields {
		if f.kind == connection {
			for token := range strings.SplitSeq(f.value, ",") {
				named[strings.ToLower(strings.TrimSpace(token))] = true
			}
		}
	}
	for i := range fields {
		if f := &fields[i]; f.kind != own && f.kind != framing && named[strings.ToLower(f.name)] {
			f.kind = hopByHop
		}
	}
}

// Body lengths that are not a number of bytes, as fasthttp has them.
const (
	chunked  = -1
	noLength = -2
)

// appendHead appends the request line and headers for the provider.
func (c *call) appendHead(dst []byte, length int) []byte {
	dst = append(append(dst, c.ctx.Method()...), ' ')
	dst = c.appendQuery(append(append(dst, c.target.Prefix...), c.target.Rest...))
	dst = append(append(append(dst, " HTTP/1.1\r\nHost: "...), c.target.Host...), "\r\n"...)
	for i := range c.fields {
		switch f := &c.fields[i]; {
		case f.kind == hopByHop, f.kind == connection, f.kind == framing, f.kind == own:
		case f.kind == acceptEncoding && c.api != nil:
		case f.kind == credential && c.withholds(keyIn(f)):
		default:
			dst = append(append(append(append(dst, f.name...), ": "...), f.value...), "\r\n"...)
		}
	}
	dst = c.appendLentKey(dst)
	if c.api != nil {
		dst = append(dst, "Accept-Encoding: identity\r\n"...)
	}
	switch {
	case length == chunked:
		dst = append(dst, "Transfer-Encoding: chunked\r\n"...)
	case length != noLength:
		dst = append(strconv.AppendInt(append(dst, "Content-Length: "...), int64(length), 10), "\r\n"...)
	}
	return append(dst, "\r\n"...)
}
