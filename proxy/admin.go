package proxy

import (
	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/call"
)

// board is the calls that the admin routes show.
type board struct{}

// listing is a call's place on the board.
type listing struct{ call.Unobserved }

// list returns the observer that shows the request's call on the board. room is pooled with the call.
func (r *request) list(room *listing) call.Observer { return room }

func (s *Server) adminHandler() fasthttp.RequestHandler {
	scrape := s.metrics.Handler()
	return func(ctx *fasthttp.RequestCtx) {
		switch path := string(ctx.Path()); {
		case path == "/metrics":
			scrape(ctx)
		case path == "/readyz" && s.draining.Load():
			ctx.Error("draining\n", fasthttp.StatusServiceUnavailable)
		case path == "/readyz", path == "/healthz":
			ctx.SetBodyString("ok\n")
		default:
			ctx.Error("the admin routes are /metrics, /healthz and /readyz\n", fasthttp.StatusNotFound)
		}
	}
}
