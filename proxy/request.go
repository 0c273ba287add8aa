package proxy

import (
	"cmp"
	"errors"
	"net"
	"sync"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/normalize"
)

// request is one HTTP request from a caller: a call, a request that passes
// uninspected, or one to a control route. One goroutine owns it.
type request struct {
	server   *Server
	settings *settings
	ctx      *fasthttp.RequestCtx
	conn     *callerConn

	path, query string // these point into the request
	hasQuery    bool
	fields      []field
	keyHeader   string // where the caller's key is
	owner       store.Owner
	api         *dialect.API // nil if the request is not inspected

	body     requestBody
	signals  call.Signals
	room     call.Room
	overhead memory.Part
	crowded  bool // it is refused for want of overhead
	response response
	trace    callTrace
}

var requests = sync.Pool{New: func() any { return new(request) }}

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	r := requests.Get().(*request)
	r.server, r.settings, r.ctx, r.conn = s, s.settings.Load(), ctx, ctx.Conn().(*callerConn)
	r.body = requestBody{ctx: ctx, socket: r.conn.socket, waits: &s.waits, patience: s.waits.patience, request: r}
	r.room.Budget, r.room.Signals, r.room.Patience = &s.memory, &r.signals, s.waits.room
	r.overhead.Overhead, r.body.overhead.Overhead = &s.overhead, &s.overhead
	r.response.request = r
	r.conn.socket.Busy.Store(true)
	if s.overhead.HalfFull() { // idle connections must not take the room of calls
		ctx.Request.Header.SetConnectionClose() // for a relayed response
		ctx.SetConnectionClose()
	}
	defer r.finish()
	r.route()
}

// finish lets go of all that the request holds. After a panic it first answers.
func (r *request) finish() {
	if p := recover(); p != nil {
		logPanic(r.server.log, p)
		failure := normalize.Internal.Failure()
		writeProblem(&r.ctx.Response, r.api, dialect.Problem{Status: fasthttp.StatusInternalServerError, Code: failure.Code, Message: failure.Message})
		r.ctx.SetConnectionClose()
	}
	if r.server.draining.Load() && !r.conn.answered { // a head that has left may have promised otherwise
		r.ctx.SetConnectionClose()
	}
	r.conn.socket.Busy.Store(false)
	r.conn.socket.Unwatch()
	r.body.drop()
	r.overwriteHead()
	r.overhead.Set(0)
	*r = request{fields: r.fields[:0]}
	requests.Put(r)
}

// Notice implements [sock.Watcher].
func (r *request) Notice(n sock.Notice) {
	if n&sock.HungUp != 0 {
		r.signals.HangUp()
	} else {
		r.signals.Shutdown()
	}
}

// reserve sets one of the request's claims on memory to n bytes, and may wait for that.
func (r *request) reserve(c *memory.Claim, n int) error {
	if c.Try(n) {
		return nil
	}
	r.conn.socket.Watch(r)
	return r.room.Reserve(c, n)
}

// isNoRoom reports whether an error is one of [request.reserve] or [request.admit].
func isNoRoom(err error) bool {
	_, stopped := errors.AsType[*call.Stop](err)
	return stopped || errors.Is(err, call.ErrOverloaded) || errors.Is(err, errCrowded)
}

// refuse answers a request that goes no further. Its body may be unread.
func (r *request) refuse(status int, code, message string) {
	p := dialect.Problem{Status: status, Code: code, Message: message}
	logRefusal(r.server.log, p)
	writeProblem(&r.ctx.Response, r.api, p)
	if status/100 == 4 && status != fasthttp.StatusRequestTimeout {
		r.ctx.Response.Header.Add(call.HeaderShouldRetry, "false")
	}
	if r.body.pending() {
		r.ctx.SetConnectionClose()
		if _, err := r.ctx.Response.WriteTo(r.conn); err == nil {
			r.body.discard()
		}
		r.conn.answered = true
	}
}

// refuseBody answers a request whose body could not be read.
func (r *request) refuseBody(err error) {
	if tooLarge, ok := errors.AsType[*tooLargeError](err); ok {
		r.refuse(fasthttp.StatusRequestEntityTooLarge, "request_too_large", tooLarge.Error())
		return
	}
	if isNoRoom(err) {
		r.refuseOverloaded(err)
		return
	}
	r.body.ended = true
	if sock.IsTimeout(err) || r.conn.socket.Overdue() { // fasthttp hides a time-out inside chunk framing
		r.refuse(fasthttp.StatusRequestTimeout, "request_timeout", "the request's body came too slowly")
	} else {
		r.refuse(fasthttp.StatusBadRequest, "invalid_request", "the request's body is cut short or badly chunked")
	}
	r.ctx.SetConnectionClose()
}

// refuseOverloaded answers a request that has found no memory.
func (r *request) refuseOverloaded(cause error) {
	r.body.drop()
	switch {
	case errors.Is(cause, errCrowded):
		r.server.log.Warn("request refused: GOMEMLIMIT has no room for more connections and calls")
		r.server.metrics.Overloaded()
		r.crowded = true
	case errors.Is(cause, call.ErrOverloaded):
		r.server.log.Warn("request refused: max_buffered_bytes is used up", zap.Int("length", r.body.length()))
		r.server.metrics.Overloaded()
	}
	r.ctx.Response.Header.Set(call.RetryAfter.Name, call.RetryAfter.Value)
	r.refuse(fasthttp.StatusServiceUnavailable, call.CodeOverloaded, cause.Error())
}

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
