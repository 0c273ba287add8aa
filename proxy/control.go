package proxy

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/call"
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
func (r *request) control(path string) {
	rawID, verb, _ := strings.Cut(path, "/")
	id, _ := url.PathUnescape(strings.Clone(rawID))
	method := fasthttp.MethodPost
	if verb == "" {
		method = fasthttp.MethodGet
	}
	switch {
	case r.settings.lendsKey && r.refusesOrigin(): // a resume, for one, lets a turn spend more
	case verb != "" && verb != "interrupt" && verb != "cancel" && verb != "resume":
		r.refuse(fasthttp.StatusNotFound, "unknown_route", "an invocation takes GET, or POST to /interrupt, /cancel or /resume")
	case string(r.ctx.Method()) != method:
		r.refuse(fasthttp.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+method)
		r.ctx.Response.Header.Set("Allow", method)
	case !turn.ValidID(id):
		r.refuse(fasthttp.StatusBadRequest, "invalid_id", fmt.Sprintf("the invocation id %.150q %s", rawID, idRule))
	case verb == "":
		r.replyInvocation(r.server.ledger.Get(r.owner, id))
	case verb == "interrupt":
		r.replyInvocation(r.server.ledger.Interrupt(r.owner, id))
	case verb == "cancel":
		r.replyInvocation(r.server.ledger.Cancel(r.owner, id))
	default:
		r.resume(id)
	}
}

func (r *request) resume(id string) {
	body, err := r.body.whole(maxResumeBody, "a resume may be")
	if err != nil {
		r.refuseBody(err)
		return
	}
	limits, err := turn.ParseResume(body)
	if err != nil {
		r.refuse(fasthttp.StatusBadRequest, "invalid_limits", err.Error())
		return
	}
	r.replyInvocation(r.server.ledger.Resume(r.owner, id, limits, r.settings.Limits))
}

func (r *request) replyInvocation(invocation []byte, err error) {
	switch {
	case err == nil:
		r.ctx.SetContentType(frame.TypeJSON)
		r.ctx.Response.Header.Set("Cache-Control", "no-store")
		r.ctx.Response.SetBodyRaw(append(invocation, '\n'))
	case errors.Is(err, store.ErrNotFound):
		r.refuse(fasthttp.StatusNotFound, "invocation_not_found", "no invocation has this id and this key; it may have expired")
	case errors.Is(err, turn.ErrNotPaused):
		r.refuse(fasthttp.StatusConflict, "not_paused", err.Error())
	case errors.Is(err, turn.ErrNotRaised), errors.Is(err, turn.ErrLowered):
		r.refuse(fasthttp.StatusBadRequest, "invalid_limits", err.Error())
	default:
		r.refuse(fasthttp.StatusServiceUnavailable, call.CodeStoreDown, store.ErrUnavailable.Error())
	}
}
