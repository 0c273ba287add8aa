package proxy

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"strconv"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/normalize"
)

// maxModelSearch is how much of an uninspected body is searched for its model.
const maxModelSearch = 4 << 20

var errRefused = errors.New("the request has been refused")

// pass streams a request that is of no API to its provider, and the response back.
func (c *call) pass(rest string) {
	var start []byte
	var model string
	var ok bool
	byModel, length := c.provider == nil && c.settings.RoutesByModel(), c.ctx.Request.Header.ContentLength()
	if byModel || length > 0 && length <= sock.ReadSize { // a small body leaves with its head
		if start, ok = c.bufferBody(maxModelSearch); !ok {
			return
		}
	}
	if byModel {
		model = modelIn(view(c.ctx.Request.Header.ContentType()), start)
	}
	if !c.choose(rest, model) {
		return
	}
	if c.provider.KeyEnv != "" && c.provider.Key == "" {
		c.refuse(fasthttp.StatusUnauthorized, normalize.KeyUnavailable.Failure().Code, c.missingKey())
		return
	}
	c.caller.Watch(c)
	err := c.connect()
	if err == nil {
		if err = c.upload(start); errors.Is(err, errRefused) {
			return
		}
	}
	if err == nil || errors.Is(err, c.cause) {
		c.caller.Watch(c) // again, since the upload has read from it
		_, err = c.readHead()
	}
	if err != nil {
		c.logPassFailure(err)
		failure := normalize.Unavailable.Failure()
		c.refuse(statusOf(err), failure.Code, failure.Message+": "+err.Error())
		return
	}
	if h := &c.ctx.Response.Header; !c.ctx.IsHead() && c.status != fasthttp.StatusNoContent && c.status != fasthttp.StatusNotModified {
		c.streamBody(max(h.ContentLength(), chunked))
	} else {
		c.answerBeforeBody()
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
			model, _ := io.ReadAll(io.LimitReader(part, maxName))
			return string(model)
		}
	}
}

// upload sends the head, the part of the body that has been read, and the rest
// as it comes.
func (c *call) upload(start []byte) error {
	length := c.ctx.Request.Header.ContentLength()
	if length <= 0 && length != chunked {
		if c.bodyEnded = true; c.ctx.IsGet() || c.ctx.IsHead() {
			length = noLength
		}
	}
	out, in := buffer.Get(2*sock.ReadSize), buffer.Get(sock.ReadSize)
	defer buffer.Put(out)
	defer buffer.Put(in)
	next := c.appendHead(out.B, length)
	for piece := start; ; next = out.B {
		next = appendPiece(next, piece, length == chunked, c.bodyEnded)
		if err := c.send(next); err != nil || c.bodyEnded {
			return err
		}
		c.dropBody()
		n, err := c.readBody(in.B[:sock.ReadSize])
		if err != nil && !c.bodyEnded {
			c.refuseBody(err)
			return errRefused
		}
		piece = in.B[:n]
	}
}

func appendPiece(dst, piece []byte, asChunk, last bool) []byte {
	if !asChunk {
		return append(dst, piece...)
	}
	if len(piece) > 0 {
		dst = append(strconv.AppendInt(dst, int64(len(piece)), 16), "\r\n"...)
		dst = append(append(dst, piece...), "\r\n"...)
	}
	if last {
		dst = append(dst, "0\r\n\r\n"...)
	}
	return dst
}

// copyResponse relays the provider's body untouched.
func (c *call) copyResponse() (written int64, err error) {
	if c.ctx.Response.Header.ContentLength() > 0 {
		c.w = c.ctx.Conn() // fasthttp would keep a sized body back until its buffer is full
	}
	for {
		if !c.up.Buffered() {
			if err := c.caller.Flush(); err != nil {
				return written, err
			}
		}
		data, readErr := c.next()
		c.caller.Hold()
		n, err := c.w.Write(data)
		if written += int64(n); err != nil {
			return written, err
		}
		if readErr != nil {
			if err = c.caller.Flush(); !errors.Is(readErr, io.EOF) {
				c.logPassFailure(readErr)
				err = io.ErrUnexpectedEOF
			}
			return written, err
		}
	}
}

func (c *call) logPassFailure(err error) {
	if !errors.Is(err, errHungUp) {
		c.server.log.Warn("uninspected request failed", zap.String("provider", c.provider.Name), zap.NamedError("cause", err))
	}
}
