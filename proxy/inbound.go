package proxy

import (
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/observe"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/normalize"
)

// inbound is a caller's request as the proxy serves it: a call, a request that passes
// uninspected, or a request to a control route. It is pooled.
type inbound struct {
	http1.Request
	server    *Server
	settings  *settings
	keyHeader string // where the caller's key is
	owner     store.Owner
	api       *dialect.API // nil if the request is not inspected
}

var inbounds = sync.Pool{New: func() any { return new(inbound) }}

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	r, conn := inbounds.Get().(*inbound), ctx.Conn().(*callerConn)
	r.server, r.settings = s, s.settings.Load()
	defer r.release()
	r.Begin(&s.wire, &conn.Conn, ctx)
	if err := r.route(conn); err != nil {
		r.sendRefusal(err)
	}
}

// release lets go of all that the request holds. After a panic it first answers.
func (r *inbound) release() {
	if p := recover(); p != nil {
		observe.LogPanic(r.server.out.Log, p)
		failure := normalize.Internal.Failure()
		writeProblem(&r.Ctx.Response, r.api, dialect.Problem{Status: fasthttp.StatusInternalServerError, Code: failure.Code, Message: failure.Message})
		r.Ctx.SetConnectionClose()
	}
	r.Finish()
	r.settings, r.api, r.keyHeader = nil, nil, ""
	inbounds.Put(r)
}
