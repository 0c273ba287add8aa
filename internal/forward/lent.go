package forward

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
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
)

// lentKeys returns the secrets that the proxy adds to a provider's requests, or nil.
func lentKeys(p *config.Provider) *blank.Keys {
	all := secrets{p.Key}
	all.addQuery(p.BaseURL.RawQuery, secretName.MatchString)
	return blank.NewKeys(all)
}

// guard blanks the lent keys in the head that has been read, and puts a guard before the body.
// Nothing else has read either, so no caller, record, log line or span can have the keys.
func (x *Exchange) guard(keys *blank.Keys) {
	head, g := &x.answer, &keyGuard{Body: x.Body, request: x.source.Request}
	response := blank.Response{
		ContentType: x.Header("Content-Type"), Call: x.source.IsCall,
		Failed: head.Status >= fasthttp.StatusMultipleChoices && head.Status != fasthttp.StatusNotModified,
	}
	blankHead(keys, &x.head.parsed, response.Failed)
	if x.bodiless() || head.Length == 0 {
		return
	}
	if !response.Call && (head.Status == fasthttp.StatusPartialContent || strings.HasPrefix(x.Header("Content-Disposition"), "attachment")) {
		response.ContentType = ""
	}
	if encoding := x.Header("Content-Encoding"); !isPlain(encoding) {
		switch {
		case !response.IsFile() && decode.For(encoding) != nil:
			g.decoder, g.window, g.claim = decode.NewBody(x.Body, decode.For(encoding)), decode.Window(encoding), g.request.Room.NewClaim()
			g.Body, head.Length = g.decoder, http1.Chunked
		case response.Failed: // the error is withheld, since a key in it could not be found
			g.Body, head.Length = emptyBody{}, 0
		default:
			return
		}
		x.head.fields = slices.DeleteFunc(x.head.fields, func(f http1.Field) bool { return http1.KindOf(f.Name) == http1.ContentEncoding })
	}
	response.Length = head.Length
	g.blanker = keys.NewBody(response)
	if g.blanker != nil {
		x.Body = g
	}
}

// isPlain reports whether a Content-Encoding leaves a body as it is. Some servers put a charset there.
func isPlain(encoding string) bool {
	return slices.Contains([]string{"", "identity", "none", "utf-8", "utf8"}, strings.ToLower(encoding))
}

// blankHead takes a failure's headers for part of its error, except the headers that say how to
// read the response or where it has moved: a key such as "json" or "ollama" is there by chance.
func blankHead(keys *blank.Keys, h *fasthttp.ResponseHeader, failed bool) {
	keys.Blank(h.StatusMessage(), failed)
	for name, value := range h.All() {
		keys.Blank(name, false) // this never writes to a constant of fasthttp's, since no constant is distinctive
		switch kind := http1.KindOf(http1.View(name)); {
		case !failed, kind == http1.Connection, kind == http1.ContentLength, kind == http1.ContentEncoding, bytes.EqualFold(name, []byte("Content-Type")):
			keys.Blank(value, false)
		case bytes.EqualFold(name, []byte("Location")):
			_, query, _ := bytes.Cut(value, []byte("?"))
			keys.Blank(value, false)
			keys.Blank(query, true)
		default:
			keys.Blank(value, true)
		}
	}
}

// keyGuard is a body with the lent keys blanked.
type keyGuard struct {
	call.Body // the provider's, or decoder
	blanker   *blank.Body
	request   *http1.Request
	decoder   *decode.Body // nil unless the body is compressed
	window    int          // of the decoder
	claim     memory.Claim // for the window
}

func (g *keyGuard) Next(until time.Time) ([]byte, error) {
	g.blanker.Release()
	if g.window > 0 {
		if err := g.request.Reserve(&g.claim, min(g.decoder.Size(), g.window)); err != nil {
			return nil, err
		}
	}
	data, err := g.Body.Next(until)
	if sock.IsTimeout(err) {
		return nil, err
	}
	return g.blanker.Take(data, err != nil), err
}

func (g *keyGuard) close() {
	if g.decoder != nil {
		g.decoder.Close()
		g.claim.Release()
	}
	g.blanker.Close()
}

type emptyBody struct{}

func (emptyBody) Next(time.Time) ([]byte, error) { return nil, io.EOF }
func (emptyBody) Buffered() bool                 { return true }
