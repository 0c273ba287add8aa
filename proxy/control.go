package proxy

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"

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
func (c *call) control(path string) {
	rawID, verb, _ := strings.Cut(path, "/")
	id, _ := url.PathUnescape(strings.Clone(rawID))
	method := fasthttp.MethodPost
	if verb == "" {
		method = fasthttp.MethodGet
	}
	switch {
	case c.settings.lendsKey && c.refusesOrigin(): // a resume, for one, lets a turn spend more
	case verb != "" && verb != "interrupt" && verb != "cancel" && verb != "resume":
		c.refuse(fasthttp.StatusNotFound, "unknown_route", "an invocation takes GET, or POST to /interrupt, /cancel or /resume")
	case string(c.ctx.Method()) != method:
		c.refuse(fasthttp.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+method)
		c.ctx.Response.Header.Set("Allow", method)
	case !turn.ValidID(id):
		c.refuse(fasthttp.StatusBadRequest, "invalid_id", fmt.Sprintf("the invocation id %.150q %s", rawID, idRule))
	case verb == "":
		c.replyInvocation(c.server.ledger.Get(c.owner, id))
	case verb == "interrupt":
		c.replyInvocation(c.server.ledger.Interrupt(c.owner, id))
	case verb == "cancel":
		c.replyInvocation(c.server.ledger.Cancel(c.owner, id))
	default:
		c.resume(id)
	}
}

func (c *call) resume(id string) {
	body, ok := c.wholeBody(maxResumeBody, "a resume may be")
	if !ok {
		return
	}
	limits, err := turn.ParseResume(body)
	if err != nil {
		c.refuse(fasthttp.StatusBadRequest, "invalid_limits", err.Error())
		return
	}
	c.replyInvocation(c.server.ledger.Resume(c.owner, id, limits, c.settings.Limits))
}

func (c *call) replyInvocation(invocation []byte, err error) {
	switch {
	case err == nil:
		c.ctx.SetContentType(frame.TypeJSON)
		c.ctx.Response.Header.Set("Cache-Control", "no-store")
		c.ctx.Response.SetBodyRaw(append(invocation, '\n'))
	case errors.Is(err, store.ErrNotFound):
		c.refuse(fasthttp.StatusNotFound, "invocation_not_found", "no invocation has this id and this key; it may have expired")
	case errors.Is(err, turn.ErrNotPaused):
		c.refuse(fasthttp.StatusConflict, "not_paused", err.Error())
	case errors.Is(err, turn.ErrNotRaised):
		c.refuse(fasthttp.StatusBadRequest, "invalid_limits", err.Error())
	default:
		c.refuse(fasthttp.StatusServiceUnavailable, codeStoreDown, store.ErrUnavailable.Error())
	}
}
