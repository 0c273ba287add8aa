package proxy

import (
	"errors"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/normalize"
)

// inspect serves a call of one of the APIs.
func (c *call) inspect(rest string) {
	body, ok := c.wholeBody(c.settings.MaxBodyBytes, "max_body_bytes")
	if !ok {
		return
	}
	path := rest
	if strings.Contains(path, "%3") {
		path = colons.Replace(path)
	}
	c.api.ReadRequest(&c.request, path, c.query, jsonscan.Of(body))
	if !c.choose(rest, c.request.Model) {
		return
	}
	if body, ok = c.admit(body); !ok {
		return
	}
	if c.provider.KeyEnv != "" && c.provider.Key == "" {
		c.relay.Fail(normalize.KeyUnavailable.Outcome())
		c.replyOutcome(fasthttp.StatusUnauthorized, c.missingKey())
		return
	}
	c.caller.Watch(c)
	found, err := c.exchange(body)
	if err != nil {
		c.replyUnanswered(err)
		return
	}
	if framing := c.framing(); framing != nil {
		c.startStream(framing)
	} else {
		c.relayWhole(found)
	}
}

func (c *call) missingKey() string {
	return c.provider.KeyEnv + ", the api_key_env of provider " + c.provider.Name + ", is not set"
}

// resetRelay readies the relay for the response to the request as it came.
func (c *call) resetRelay(requestSize int, needsUsage bool) {
	r, p, timeouts := &c.request, c.provider, &c.settings.Timeouts
	options := relay.Options{
		API: c.api, Vocabulary: p.Reasons, FailMissing: p.FailMissing, Strict: p.Strict,
		Inline: c.settings.InlineOutcome || c.asked.inline, StopSequences: r.StopSequences, Promise: r.Promise,
		AsksUsage: r.AsksUsage, Estimate: needsUsage, RequestSize: int64(requestSize), Cap: r.Cap,
		MaxEvent: c.settings.MaxBodyBytes, Idle: timeouts.Idle, Settle: timeouts.Settle, Heartbeat: timeouts.Heartbeat,
	}
	options.Promise.Schema = strings.Clone(r.Promise.Schema)
	c.relay.Reset(&options, c)
}

// prepare returns the body as the provider is to get it, and tells the relay what changed.
func (c *call) prepare(body []byte, outputLeft int64, needsUsage bool) []byte {
	r, p := &c.request, c.provider
	if outputLeft > 0 {
		body = r.LimitOutput(body, outputLeft, p.CapField)
		c.relay.Cap = r.Cap
	}
	if needsUsage && p.AskUsage {
		body, c.relay.DropUsage = r.AskUsage(body)
	}
	// Only what does not point into the body is kept, so that the body can go.
	c.request = dialect.Request{Stream: r.Stream, Array: r.Array, KeyHeader: r.KeyHeader, AsksUsage: r.AsksUsage}
	return body
}

// exchange sends the request and reads the response's head.
func (c *call) exchange(body []byte) (answered, error) {
	if err := c.connect(); err != nil {
		return answered{}, err
	}
	head := c.appendHead(c.scratch[:0], len(body))
	if cap(head) <= headRoom {
		c.scratch = head
	}
	var err error
	if unchanged := len(body) > 0 && &body[0] == &c.body.B[headRoom]; unchanged && len(head) <= headRoom {
		copy(c.body.B[headRoom-len(head):], head)
		err = c.send(c.body.B[headRoom-len(head):])
	} else if err = c.send(head); err == nil && len(body) > 0 {
		err = c.send(body)
	}
	c.dropBody()
	if err != nil && !errors.Is(err, c.cause) {
		return answered{}, err
	}
	return c.readHead()
}

// framing returns how the response is streamed, or nil if it is whole.
func (c *call) framing() frame.Framing {
	h := &c.ctx.Response.Header
	if c.status/100 != 2 || c.status == fasthttp.StatusNoContent || c.undecodable() {
		return nil
	}
	contentType := view(h.ContentType())
	if contentType == "" && c.request.Stream {
		contentType = c.api.TypeOf(&c.request)
	}
	return frame.For(contentType, c.request.Array)
}
