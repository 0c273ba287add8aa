package proxy

import (
	"net"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/admin"
)

func (s *Server) adminHandler() fasthttp.RequestHandler {
	scrape := s.out.Metrics.Handler()
	operator := admin.NewHandler(admin.Options{
		Board: &s.out.Board, Ledger: s.ledger, Log: s.out.Log, Version: s.options.Version,
		Loopback:  s.adminListener.Addr().(*net.TCPAddr).IP.IsLoopback(),
		Keys:      func() []string { return s.settings.Load().AdminKeys },
		Providers: func() []admin.Provider { return s.settings.Load().adminProviders() },
	})
	return func(ctx *fasthttp.RequestCtx) {
		switch path := string(ctx.Path()); {
		case path == "/metrics":
			scrape(ctx)
		case path == "/readyz" && s.wire.Draining.Load():
			ctx.Error("draining\n", fasthttp.StatusServiceUnavailable)
		case path == "/readyz", path == "/healthz":
			ctx.SetBodyString("ok\n")
		case !operator.Serve(ctx):
			ctx.Error("the admin routes are /, /calls, /calls/{call}/cancel, /turns, /metrics, /healthz and /readyz\n", fasthttp.StatusNotFound)
		}
	}
}

func (s *settings) adminProviders() []admin.Provider {
	providers := make([]admin.Provider, len(s.Providers))
	for i, p := range s.Providers {
		providers[i] = admin.Provider{Name: p.Name, Observed: p.Observe, Metrics: s.metrics[p.Name]}
	}
	return providers
}
