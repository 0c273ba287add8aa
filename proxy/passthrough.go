package proxy

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"slices"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/normalize"
)

// maxModelSearch is how much of an uninspected body is searched for its model.
const maxModelSearch = 4 << 20

// passthrough streams a request that is of no API to its provider, and the response back.
type passthrough struct{ source }

// pass serves such a request. named is the provider that the path names, or nil.
func (r *request) pass(named *provider, rest string) {
	var start []byte
	var model string
	var err error
	byModel, length := named == nil && r.settings.RoutesByModel(), r.body.length()
	if byModel || r.body.buffered() || length > 0 && length <= sock.ReadSize { // a small body leaves with its head
		start, err = r.body.buffer(maxModelSearch)
	}
	if err == nil {
		err = r.admitUninspected()
	}
	if err != nil {
		r.refuseBody(err)
		return
	}
	if byModel {
		encodings := r.header(contentEncoding)
		plain, err := decode.Whole(encodings, start, r.body.decodeLimit(encodings, maxModelSearch))
		if isNoRoom(err) { // after any other error, its start may be enough
			r.refuseBody(err)
			return
		}
		if len(plain) == 0 {
			plain = start
		}
		model = modelIn(view(r.ctx.Request.Header.ContentType()), plain)
	}
	switch p := r.choose(named, model); {
	case p == nil:
	case p.MissingKey != "":
		r.refuse(fasthttp.StatusUnauthorized, normalize.KeyUnavailable.Failure().Code, p.MissingKey)
	default:
		if r.ctx.IsPost() && slices.ContainsFunc(r.fields, isLimitHeader) {
			p.metrics.Unenforced()
			// The path stays out of the log, since it may hold ids.
			r.server.sampled().Warn("a limit does not apply to a route that is not inspected", zap.String("provider", p.Name))
		}
		(&passthrough{source{request: r, provider: p, target: p.Target(rest)}}).run(start)
	}
}

// modelIn returns the model that the start of a JSON or multipart body names.
func modelIn(contentType string, start []byte) string {
	_, parameters, _ := mime.ParseMediaType(contentType)
	if parameters["boundary"] == "" {
		return jsonscan.Of(start).Member("model").Text()
	}
	form := multipart.NewReader(bytes.NewReader(start), parameters["boundary"])
	for {
		part, err := form.NextRawPart()
		if err != nil {
			return ""
		}
		if part.FormName() == "model" {
			model, _ := io.ReadAll(io.LimitReader(part, call.MaxName))
			return string(model)
		}
	}
}

// run relays a request of whose body start has been read.
func (p *passthrough) run(start []byte) {
	r := p.request
	r.conn.socket.Watch(r)
	if err := p.connect(); err != nil {
		p.unanswered(err)
		return
	}
	defer func() {
		r.signals.Attach(nil)
		p.exchange.Close(true)
	}()
	if err := p.upload(start); err != nil {
		r.refuseBody(err)
		return
	}
	r.overhead.Set(callCost)
	r.conn.socket.Watch(r) // again, since the upload has read from it
	head, err := call.ReadHead(p.exchange, &r.signals, r.settings.Timeouts.FirstByte)
	if err != nil {
		p.unanswered(err)
		return
	}
	var polled *poll
	if head.Status == fasthttp.StatusOK {
		polled = newPoll(&p.source)
		defer polled.release()
	}
	r.response.begin(&call.Head{Status: head.Status, From: p.exchange}, p.exchange.lengthOf(head))
	p.download(polled)
}

// upload sends the head, the part of the body that has been read, and the rest as
// it comes. The error is the caller's: the provider's shows in its answer.
func (p *passthrough) upload(start []byte) error {
	body, ctx := &p.request.body, p.request.ctx
	length := body.length()
	if length <= 0 && length != chunked {
		body.ended = true
		if ctx.IsGet() || ctx.IsHead() {
			length = noLength
		}
	}
	out, in := buffer.Get(2*sock.ReadSize), buffer.Get(sock.ReadSize)
	defer buffer.Put(out)
	defer buffer.Put(in)
	defer body.drop()
	next := p.appendHead(out.B, length)
	if len(start) > sock.ReadSize { // it is sent from where it is, since a copy would not be counted
		if length == chunked {
			next = appendChunkSize(next, len(start))
		}
		if !p.write(next) || !p.write(start) {
			return nil
		}
		start, next = nil, out.B
		if length == chunked {
			next = append(next, "\r\n"...)
		}
	}
	for piece := start; p.write(appendPiece(next, piece, length == chunked, body.ended)) && !body.ended; next = out.B {
		body.drop()
		n, err := body.read(in.B[:sock.ReadSize])
		if err != nil {
			return err
		}
		piece = in.B[:n]
	}
	return nil
}

// download relays the provider's body untouched. polled, if it is not nil, reads along.
func (p *passthrough) download(polled *poll) {
	r, w := p.request, &p.request.response
	var data []byte
	var err error
	for err == nil {
		if (len(data) > 0 || !p.exchange.Buffered()) && w.Write(data) != nil {
			w.breakOff()
			return
		}
		data, err = call.ReadBody(p.exchange, &r.signals, r.settings.Timeouts.Idle)
		if polled != nil {
			polled.read(data, err != nil)
		}
	}
	if !errors.Is(err, io.EOF) {
		p.logFailure(err)
	}
	w.endAs(data, err)
}

func (p *passthrough) unanswered(err error) {
	p.logFailure(err)
	failure := normalize.Unavailable.Failure()
	p.request.refuse(call.StatusOf(err), failure.Code, failure.Message+": "+err.Error())
}

func (p *passthrough) logFailure(err error) {
	if !errors.Is(err, call.ErrHungUp) {
		p.request.server.log.Warn("uninspected request failed", zap.String("provider", p.provider.Name), zap.NamedError("cause", err))
	}
}
