package proxy

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/blank"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
)

// lentKeys returns the secrets that the proxy adds to a provider's requests, or nil.
func lentKeys(p *config.Provider) *blank.Keys {
	all := secrets{p.Key}
	all.addQuery(p.BaseURL.RawQuery, secretName.MatchString)
	return blank.NewKeys(all)
}

// keyGuard blanks the lent keys in a provider's response, before anything else reads it.
// So no caller, record, log line or span can have them.
type keyGuard struct {
	keys    *blank.Keys
	request *request

	source   call.Body    // the exchange's own bytes, or decoder
	decoder  *decode.Body // nil unless the body is compressed
	window   int          // of the decoder
	claim    memory.Claim // for that
	body     *blank.Body  // nil if the body passes untouched
	withheld bool
}

// open blanks the head that the exchange has read, and returns it as it is for the body that the guard gives.
func (g *keyGuard) open(x *exchange, head call.ProviderHead) call.ProviderHead {
	response := blank.Response{
		ContentType: x.Header("Content-Type"), Call: g.request.api != nil,
		Failed: head.Status >= fasthttp.StatusMultipleChoices && head.Status != fasthttp.StatusNotModified,
	}
	g.blankHead(&x.head.parsed, response.Failed)
	g.source = unguarded{x}
	if x.bodiless || x.lengthOf(head) == noLength || head.Length == 0 {
		return head
	}
	if !response.Call && (head.Status == fasthttp.StatusPartialContent || strings.HasPrefix(x.Header("Content-Disposition"), "attachment")) {
		response.ContentType = ""
	}
	switch encoding := x.Header("Content-Encoding"); {
	case isPlain(encoding):
	case !response.IsFile() && decode.For(encoding) != nil:
		g.decoder, g.window, g.claim = decode.NewBody(g.source, decode.For(encoding)), decode.Window(encoding), g.request.room.NewClaim()
		g.source, head.Length = g.decoder, chunked
		x.dropEncoding()
	case response.Failed: // a key in it could not be found
		g.withheld, head.Length = true, 0
		x.dropEncoding()
		return head
	default:
		return head
	}
	response.Length = head.Length
	g.body = g.keys.NewBody(response)
	return head
}

// isPlain reports whether a Content-Encoding leaves a body as it is. Some servers put a charset there.
func isPlain(encoding string) bool {
	return slices.Contains([]string{"", "identity", "none", "utf-8", "utf8"}, strings.ToLower(encoding))
}

// blankHead takes a failure's headers for part of its error, but for those that say how to
// read the response or where it has moved: a key such as "json" or "ollama" is there by chance.
func (g *keyGuard) blankHead(h *fasthttp.ResponseHeader, failed bool) {
	g.keys.Blank(h.StatusMessage(), failed)
	for name, value := range h.All() {
		g.keys.Blank(name, false) // it never writes to one of fasthttp's constants, since none is distinctive
		switch kind := kindOf(view(name)); {
		case !failed, kind == connection, kind == contentLength, kind == contentEncoding, strings.EqualFold(view(name), "Content-Type"):
			g.keys.Blank(value, false)
		case strings.EqualFold(view(name), "Location"):
			_, query, _ := bytes.Cut(value, []byte("?"))
			g.keys.Blank(value, false)
			g.keys.Blank(query, true)
		default:
			g.keys.Blank(value, true)
		}
	}
}

func (g *keyGuard) Next(until time.Time) ([]byte, error) {
	switch {
	case g.withheld:
		return nil, io.EOF
	case g.body == nil:
		return g.source.Next(until)
	}
	g.body.Release()
	if g.window > 0 {
		if err := g.request.reserve(&g.claim, min(g.decoder.Size(), g.window)); err != nil {
			return nil, err
		}
	}
	data, err := g.source.Next(until)
	if sock.IsTimeout(err) {
		return nil, err
	}
	return g.body.Take(data, err != nil), err
}

func (g *keyGuard) Buffered() bool { return g.withheld || g.source.Buffered() }

func (g *keyGuard) close() {
	if g.decoder != nil {
		g.decoder.Close()
		g.claim.Release()
	}
	if g.body != nil {
		g.body.Close()
	}
}

// unguarded is an exchange's body as the provider sends it.
type unguarded struct{ x *exchange }

func (u unguarded) Next(until time.Time) ([]byte, error) { return u.x.read(until) }
func (u unguarded) Buffered() bool                       { return u.x.conn.Buffered() }
