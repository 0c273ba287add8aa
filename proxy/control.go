package proxy

import (
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/turn"
)

const maxResumeBody = 64 << 10

// controlPath returns what follows the invocations in a path. They are also found
// after a provider's name, since an SDK adds its base URL to every request.
func controlPath(rest string) (string, bool) {
	return strings.CutPrefix(strings.TrimPrefix(rest, "/v1"), "/invocations/")
}

// control serves the routes that read and steer an invocation.
func (r *inbound) control(path string) error {
	rawID, verb, _ := strings.Cut(path, "/")
	id, _ := url.PathUnescape(strings.Clone(rawID))
	method := fasthttp.MethodPost
	if verb == "" {
		method = fasthttp.MethodGet
	}
	switch {
	case r.fromAnyWebPage() && slices.ContainsFunc(r.settings.Providers, func(p *config.Provider) bool { return p.LendsKey }):
		return errWebPage // a resume, for example, lets a turn spend more
	case verb != "" && verb != "interrupt" && verb != "cancel" && verb != "resume":
		return refuse(fasthttp.StatusNotFound, "unknown_route", "an invocation takes GET, or POST to /interrupt, /cancel or /resume")
	case string(r.Ctx.Method()) != method:
		r.Ctx.Response.Header.Set("Allow", method)
		return refuse(fasthttp.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+method)
	case !turn.ValidID(id):
		return refuse(fasthttp.StatusBadRequest, "invalid_id", fmt.Sprintf("the invocation id %.150q %s", rawID, idRule))
	case verb == "":
		return r.replyInvocation(r.server.ledger.Get(r.owner, id))
	case verb == "interrupt":
		return r.replyInvocation(r.server.ledger.Interrupt(r.owner, id))
	case verb == "cancel":
		return r.replyInvocation(r.server.ledger.Cancel(r.owner, id))
	}
	return r.resume(id)
}

func (r *inbound) resume(id string) error {
	if err := r.Body.BufferAll(maxResumeBody, "a resume may be"); err != nil {
		return err
	}
	limits, err := turn.ParseResume(r.Body.Buffered())
	if err != nil {
		return refuse(fasthttp.StatusBadRequest, "invalid_limits", err.Error())
	}
	return r.replyInvocation(r.server.ledger.Resume(r.owner, id, limits, r.settings.Limits))
}

func (r *inbound) replyInvocation(invocation []byte, err error) error {
	switch {
	case err == nil:
		r.Ctx.SetContentType(frame.TypeJSON)
		r.Ctx.Response.Header.Set("Cache-Control", "no-store")
		r.Ctx.Response.SetBodyRaw(append(invocation, '\n'))
		return nil
	case errors.Is(err, store.ErrNotFound):
		return refuse(fasthttp.StatusNotFound, "invocation_not_found", "no invocation has this id and this key; it may have expired")
	case errors.Is(err, turn.ErrNotPaused):
		return refuse(fasthttp.StatusConflict, "not_paused", err.Error())
	case errors.Is(err, turn.ErrNotRaised), errors.Is(err, turn.ErrLowered):
		return refuse(fasthttp.StatusBadRequest, "invalid_limits", err.Error())
	}
	return refuse(fasthttp.StatusServiceUnavailable, call.CodeStoreDown, store.ErrUnavailable.Error())
}
