package proxy

import (
	"cmp"
	"errors"
	"net"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/http1"
)

// refusal is the error of a request that goes no further.
type refusal dialect.Problem

func (r *refusal) Error() string { return r.Message }

func refuse(status int, code, message string) error {
	return &refusal{Status: status, Code: code, Message: message}
}

// problemOf returns what the caller is told of a refusal, or of an error in reading its request.
func problemOf(err error) dialect.Problem {
	switch {
	case errors.Is(err, http1.ErrTooLarge):
		err = refuse(fasthttp.StatusRequestEntityTooLarge, "request_too_large", err.Error())
	case errors.Is(err, http1.ErrTooSlow):
		err = refuse(fasthttp.StatusRequestTimeout, "request_timeout", err.Error())
	case http1.IsNoRoom(err):
		err = refuse(fasthttp.StatusServiceUnavailable, call.CodeOverloaded, err.Error())
	}
	if r, ok := errors.AsType[*refusal](err); ok {
		return dialect.Problem(*r)
	}
	return dialect.Problem{Status: fasthttp.StatusBadRequest, Code: "invalid_request", Message: err.Error()}
}

// sendRefusal answers a request that goes no further. Its body may be unread.
func (r *inbound) sendRefusal(err error) {
	out, p, wait := r.server.out, problemOf(err), r.server.wire.Waits.Discard
	r.Body.Drop()
	switch {
	case errors.Is(err, http1.ErrCrowded):
		out.Log.Warn("request refused: GOMEMLIMIT has no room for more connections and calls")
		out.Metrics.Overloaded()
		wait /= 10 // its connection is in the way of others
	case errors.Is(err, call.ErrOverloaded):
		out.Log.Warn("request refused: max_buffered_bytes is used up", zap.Int("length", r.Body.Length))
		out.Metrics.Overloaded()
	}
	out.Log.Debug("refused", zap.Int("status", p.Status), zap.String("code", p.Code))
	writeProblem(&r.Ctx.Response, r.api, p)
	if p.Code == call.CodeOverloaded {
		r.Ctx.Response.Header.Set(call.RetryAfter.Name, call.RetryAfter.Value)
	} else if p.Status/100 == 4 && p.Status != fasthttp.StatusRequestTimeout {
		r.Ctx.Response.Header.Add(call.HeaderShouldRetry, "false")
	}
	r.Response.SendEarly(wait)
}

// writeProblem makes a response an error of the proxy's own, in an API's shape.
func writeProblem(response *fasthttp.Response, api *dialect.API, p dialect.Problem) {
	body, header := cmp.Or(api, dialect.Chat).ErrorBody(p)
	response.SetStatusCode(p.Status)
	response.Header.SetContentType(frame.TypeJSON)
	if header[0] != "" {
		response.Header.Set(header[0], header[1])
	}
	response.SetBodyRaw(body)
}

// refuseUnreadable answers a request that fasthttp could not parse.
func refuseUnreadable(ctx *fasthttp.RequestCtx, err error) {
	p := dialect.Problem{Status: fasthttp.StatusBadRequest, Code: "invalid_request", Message: "the request is not valid HTTP/1.1"}
	if _, tooLong := errors.AsType[*fasthttp.ErrSmallBuffer](err); tooLong {
		p.Status, p.Message = fasthttp.StatusRequestHeaderFieldsTooLarge, "the request's headers are larger than 16 KiB"
	} else if netErr, ok := errors.AsType[net.Error](err); ok && netErr.Timeout() {
		p.Status, p.Code, p.Message = fasthttp.StatusRequestTimeout, "request_timeout", "the request's headers came too slowly"
	}
	writeProblem(&ctx.Response, nil, p)
}
