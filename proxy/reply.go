package proxy

import (
	"cmp"
	"errors"
	"net"
	"net/url"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/normalize"
)

const codeStoreDown = "store_unavailable"

// writeProblem makes a response one of the proxy's own errors, in an API's shape.
func writeProblem(response *fasthttp.Response, api *dialect.API, p dialect.Problem) {
	body, header := cmp.Or(api, dialect.Chat).ErrorBody(p)
	response.SetStatusCode(p.Status)
	response.Header.SetContentType(frame.TypeJSON)
	if header[0] != "" {
		response.Header.Set(header[0], header[1])
	}
	response.SetBodyRaw(body)
}

func (c *call) replyProblem(p dialect.Problem) {
	c.resetResponse()
	writeProblem(&c.ctx.Response, c.api, p)
}

// replyRefusal logs and answers a request that never became a call of an invocation.
func (c *call) replyRefusal(p dialect.Problem) {
	c.server.log.Debug("refused", zap.Int("status", p.Status), zap.String("code", p.Code), zap.String("id", c.asked.id))
	c.replyProblem(p)
}

// refuse is [call.replyRefusal] for a request whose body may be unread.
func (c *call) refuse(status int, code, message string) {
	c.replyRefusal(dialect.Problem{Status: status, Code: code, Message: message})
	if status/100 == 4 && status != fasthttp.StatusRequestTimeout {
		c.ctx.Response.Header.Add(headerShouldRetry, "false")
	}
	c.answerBeforeBody()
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

// replyOutcome answers with the error that the call settled as.
func (c *call) replyOutcome(status int, detail string) {
	outcome := c.record.Outcome()
	p := c.relay.Problem(outcome, detail)
	if outcome.Status != normalize.Cancelled {
		p.Status = status
	}
	c.replyProblem(p)
	c.addOutcome(false)
}

// replyInternal answers a request whose handling panicked.
func (c *call) replyInternal() {
	if c.streaming {
		return
	}
	if c.admitted {
		c.replyOutcome(fasthttp.StatusInternalServerError, "")
	} else {
		failure := normalize.Internal.Failure()
		c.replyProblem(dialect.Problem{Status: fasthttp.StatusInternalServerError, Code: failure.Code, Message: failure.Message})
	}
	c.ctx.SetConnectionClose()
	_ = c.caller.Flush()
}

// wasStopped reports whether err is the doing of the caller, the invocation's
// owner or its deadline, and so no fault of the provider's.
func wasStopped(err error) bool {
	return errors.Is(err, errHungUp) || errors.Is(err, errCancelled) || errors.Is(err, errDeadline)
}

// replyUnanswered settles and answers a call that got no whole response.
func (c *call) replyUnanswered(err error) {
	c.cause = err
	c.hangUpOnProvider()
	outcome, detail := normalize.Unavailable.Outcome(), err.Error()
	switch {
	case errors.Is(err, errInterrupted):
		c.relay.Fail(normalize.Outcome{Status: normalize.Completed, StopReason: normalize.Interrupted})
		c.replyEmpty(false)
		return
	case errors.Is(err, errDeadline):
		outcome, detail = normalize.DeadlineExceeded.Outcome(), ""
	case errors.Is(err, errHalted):
		outcome = normalize.Cut.Outcome()
	case wasStopped(err):
		outcome, detail = normalize.Outcome{Status: normalize.Cancelled}, ""
	}
	c.relay.Fail(outcome)
	c.replyOutcome(statusOf(err), detail)
}

func statusOf(err error) int {
	if errors.Is(err, errNoFirstByte) || errors.Is(err, errDeadline) {
		return fasthttp.StatusGatewayTimeout
	}
	return fasthttp.StatusBadGateway
}

// replyEmpty answers with an ending and no output, so that an agent's loop ends by itself.
func (c *call) replyEmpty(length bool) {
	closing := dialect.Closing{Length: length, Invocation: c.Invocation()}
	c.Identify(&closing)
	contentType, body := relay.Empty(c.api, &c.request, closing)
	c.resetResponse().SetContentType(contentType)
	c.ctx.Response.SetBodyRaw(body)
	reason := normalize.Stop
	if length {
		reason = normalize.Length
	}
	c.result.Messages = c.result.Messages[:0]
	c.addOutcome(false)
	c.ctx.Response.Header.Add(headerFinishReason, reason.String())
}

func (c *call) addID() {
	c.scratch = c.record.AppendID(c.scratch[:0])
	c.ctx.Response.Header.AddBytesV(headerInvocation, c.scratch)
}

// addOutcome puts the outcome in a whole response's headers. advised says that
// the provider has given its own advice on retrying.
func (c *call) addOutcome(advised bool) {
	h, outcome := &c.ctx.Response.Header, c.record.Outcome()
	c.addID()
	h.Add(headerStatus, string(outcome.Status))
	if outcome.StopReason != "" {
		h.Add(headerStopReason, string(outcome.StopReason))
	}
	if outcome.Error != nil {
		h.Add(headerError, outcome.Error.Code)
	}
	if messages := c.result.Messages; len(messages) > 0 && messages[0].Reason.Class() != normalize.None {
		h.Add(headerFinishReason, url.PathEscape(messages[0].Reason.String()))
	}
	// A provider's 409 is a lock that SDKs rightly try again.
	if h.StatusCode() >= fasthttp.StatusBadRequest && !advised && c.status != fasthttp.StatusConflict &&
		(outcome.Error == nil || !outcome.Error.Retryable()) {
		h.Add(headerShouldRetry, "false")
	}
}
