package proxy

import (
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/dialect"
)

// answered is what the proxy needs from a provider's headers.
type answered struct {
	advisesRetry bool
	errorType    string
}

// cleanResponse takes the provider's hop-by-hop headers off the response, and
// any of the proxy's own kind off an inspected one.
func (c *call) cleanResponse() (found answered) {
	h := &c.ctx.Response.Header
	c.fields = c.fields[:0]
	named := false
	for name, value := range h.All() {
		f := field{view(name), view(value), kindOf(view(name))}
		c.fields = append(c.fields, f)
		named = named || f.kind == connection && !strings.EqualFold(f.value, "keep-alive")
		found.advisesRetry = found.advisesRetry || f.kind == shouldRetry
		if len(f.name) == len(dialect.ErrorTypeHeader) && strings.EqualFold(f.name, dialect.ErrorTypeHeader) {
			found.errorType = strings.Clone(f.value)
		}
	}
	if named {
		markNamed(c.fields)
	}
	for i := range c.fields {
		if f := &c.fields[i]; f.kind == connection || c.api != nil && (f.kind == own || f.kind == buffering && c.framing() != nil) {
			f.kind = hopByHop
		}
	}
	dropHopByHop(h, c.fields)
	h.ResetConnectionClose()
	if !h.IsHTTP11() {
		h.SetProtocol([]byte("HTTP/1.1"))
	}
	return found
}

// dropHopByHop deletes from h those of its fields that are marked hop-by-hop.
func dropHopByHop(h *fasthttp.ResponseHeader, fields []field) {
	kept := len(fields)
	for i := range fields {
		if fields[i].kind == hopByHop {
			kept--
		}
	}
	// fasthttp fills each gap with the last header. The order within a name has
	// meaning, so if that would move a repeated one, those are added anew.
	repeated := func(f field) bool {
		same := func(g field) bool { return len(g.name) == len(f.name) && strings.EqualFold(g.name, f.name) }
		return f.kind != hopByHop && slices.ContainsFunc(fields[slices.IndexFunc(fields, same)+1:], same) &&
			!same(field{name: "Date"}) // which fasthttp would not take back
	}
	var again []field
	moves := slices.ContainsFunc(fields[kept:], repeated)
	// Deleting a header leaves the bytes of every other where they are.
	for _, f := range fields {
		if moves && repeated(f) {
			again = append(again, field{name: strings.Clone(f.name), value: strings.Clone(f.value)})
		} else if f.kind != hopByHop {
			continue
		}
		h.Del(f.name)
	}
	for _, f := range again {
		h.Add(f.name, f.value)
	}
}

// resetResponse drops whatever of the provider's head has been read into the response.
func (c *call) resetResponse() *fasthttp.ResponseHeader {
	c.ctx.Response.Reset()
	h := &c.ctx.Response.Header
	h.SetNoDefaultContentType(true)
	return h
}
