package proxy

import (
	"errors"
	"io"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/normalize"
)

var errTooLarge = errors.New("the body is too large")

// relayWhole reads a response that is not a stream, and answers with it.
func (c *call) relayWhole(found answered) {
	body, err := c.readWhole()
	if doc := jsonscan.Of(body); err == nil && !c.up.Delimited() && c.status/100 == 2 && doc.IsObject() && !doc.Closed() {
		err = io.ErrUnexpectedEOF // with no length, only the JSON shows the cut
	}
	answer := relay.Answer{Status: c.status, Body: body}
	switch {
	case errors.Is(err, errTooLarge) && c.status/100 == 2:
		answer = c.relay.Broken(normalize.Oversized, "")
	case wasStopped(err):
		c.replyUnanswered(err)
		return
	case err != nil && c.status/100 == 2:
		c.cause = err
		answer = c.relay.Broken(normalize.Cut, err.Error())
	case err != nil: // the status says more than that its explanation was lost
		c.cause = err
		c.relay.Refusal(c.status, found.errorType, body)
		c.replyOutcome(c.status, "the provider's error was cut short, or is over max_body_bytes")
		return
	case c.status/100 != 2:
		c.relay.Refusal(c.status, found.errorType, body)
	default:
		answer = c.relay.Whole(c.status, body)
	}
	switch {
	case c.record.Outcome().Status == normalize.Cancelled:
		c.replyOutcome(fasthttp.StatusBadRequest, "")
	case answer.Problem != nil:
		answer.Problem.Status = answer.Status
		c.replyProblem(*answer.Problem)
		c.addOutcome(false)
	default:
		c.setBody(answer)
		c.addOutcome(found.advisesRetry)
	}
}

func (c *call) setBody(answer relay.Answer) {
	response := &c.ctx.Response
	if answer.Status != c.status {
		response.SetStatusCode(answer.Status)
		response.Header.SetStatusMessage(nil)
	}
	if c.body == nil || len(answer.Body) <= writeBuffer {
		response.SetBody(answer.Body)
		return
	}
	// A large body is handed over rather than copied, so its buffer is not reused.
	response.SetBodyRaw(answer.Body)
	c.body = nil
}

// readWhole returns the decoded body, which is valid while the call lives.
func (c *call) readWhole() ([]byte, error) {
	limit, length := c.settings.MaxBodyBytes, c.ctx.Response.Header.ContentLength()
	if length > limit {
		return nil, errTooLarge
	}
	c.startDecoding((*call).next)
	for {
		data, err := c.decode((*call).next)
		if c.body == nil && errors.Is(err, io.EOF) && len(data) <= limit && c.decoder == nil {
			return data, nil // all in one read, so it can stay where it is
		}
		if c.body == nil {
			c.body = buffer.Get(length)
		}
		if len(c.body.B)+len(data) > limit {
			return nil, errTooLarge
		}
		if c.body = buffer.Append(c.body, data); errors.Is(err, io.EOF) {
			return c.body.B, nil
		} else if err != nil {
			return c.body.B, err
		}
	}
}
