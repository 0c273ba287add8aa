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

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/forward"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/normalize"
)

// maxModelSearch is how much of an uninspected body is searched for its model.
const maxModelSearch = 4 << 20

// uninspected holds both directions of a request that is of no API, in one allocation.
type uninspected struct {
	source forward.Source
	tee    forward.Tee
}

// pass serves a request that is of no API. named is the provider that the path names, or nil.
func (r *inbound) pass(named *forward.Provider, rest string) error {
	model, err := r.beginUpload(named == nil && r.settings.RoutesByModel())
	if err != nil {
		return err
	}
	p, err := r.choose(named, model)
	switch {
	case err != nil:
		return err
	case p.MissingKey != "":
		return refuse(fasthttp.StatusUnauthorized, normalize.KeyUnavailable.Failure().Code, p.MissingKey)
	case r.Ctx.IsPost() && slices.ContainsFunc(r.Fields, isLimitHeader):
		r.settings.metrics[p.Name].Unenforced()
		// The path stays out of the log, since it may hold ids.
		r.server.sampled().Warn("a limit does not apply to a route that is not inspected", zap.String("provider", p.Name))
	}
	// The API is not known, but the caller's SDK knows where its key goes.
	return r.relay(&uninspected{source: forward.Source{Request: &r.Request, Provider: p, Target: p.Target(rest), KeyHeader: r.keyHeader}})
}

// beginUpload admits an uninspected request. It buffers a small body, which then leaves with
// its head, and the start of any body whose model is needed.
func (r *inbound) beginUpload(needsModel bool) (model string, err error) {
	if needsModel || r.Body.Length > 0 && r.Body.Length <= sock.ReadSize {
		if err := r.Body.Buffer(maxModelSearch); err != nil {
			return "", err
		}
	}
	if err := r.Admit(); err != nil || !needsModel {
		return "", err
	}
	plain, err := decode.Whole(r.Fields.List(http1.ContentEncoding), r.Body.Buffered(), r.Body.DecodeLimit(maxModelSearch))
	if http1.IsNoRoom(err) { // after any other error, the body's start may be enough
		return "", err
	}
	if len(plain) == 0 {
		plain = r.Body.Buffered()
	}
	return modelIn(http1.View(r.Ctx.Request.Header.ContentType()), plain), nil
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

// relay streams an uninspected request to its provider, and the response back untouched.
func (r *inbound) relay(u *uninspected) error {
	source, tee := &u.source, &u.tee
	x, err := source.Connect()
	if err != nil {
		return r.unanswered(source, err)
	}
	defer x.Close(true)
	defer r.Signals.Attach(nil)
	if err := source.Upload(); err != nil {
		return err
	}
	head, err := call.ReadHead(x, &r.Signals, source.Provider.Timeouts.FirstByte)
	if err != nil {
		return r.unanswered(source, err)
	}
	tee.Exchange = x
	polled := r.newPoll(source, x, head.Status)
	defer polled.release()
	for err == nil {
		tee.Flush() // first, so that a wait for the caller does not count as the provider's silence
		var data []byte
		data, err = call.ReadBody(tee, &r.Signals, source.Provider.Timeouts.Idle)
		polled.read(data, err != nil)
	}
	if !errors.Is(err, io.EOF) {
		r.logFailure(source, err)
	}
	tee.Finish()
	return nil
}

func (r *inbound) unanswered(source *forward.Source, err error) error {
	r.logFailure(source, err)
	failure := normalize.Unavailable.Failure()
	return refuse(call.StatusOf(err), failure.Code, failure.Message+": "+err.Error())
}

func (r *inbound) logFailure(source *forward.Source, err error) {
	if !errors.Is(err, call.ErrHungUp) {
		r.server.out.Log.Warn("uninspected request failed", zap.String("provider", source.Provider.Name), zap.NamedError("cause", err))
	}
}
