package admin

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/store"
)

// Ledger is the part of a [store.Ledger] that a [Handler] needs.
type Ledger interface {
	ForceCancel(o store.Owner, id string) (invocation []byte, err error)
	Up() bool
}

// Provider is a configured provider.
type Provider struct {
	Name     string
	Observed bool // it is in observe mode
	Metrics  *metrics.Provider
}

// Options connect a [Handler] to the proxy.
type Options struct {
	Board    *Board
	Ledger   Ledger
	Log      *zap.Logger
	Version  string
	Loopback bool // only this machine can reach the listener

	// These are called for each request, and so follow a reload.
	Keys      func() []string
	Providers func() []Provider
}

// Handler serves the operator's routes.
type Handler struct {
	Options
	handles handles
	started time.Time
}

// NewHandler returns a handler. Only it can read the handles that it gives out.
func NewHandler(o Options) *Handler {
	return &Handler{Options: o, handles: newHandles(), started: time.Now()}
}

// Serve answers a request if its path is one of the handler's, and reports whether it was.
func (h *Handler) Serve(ctx *fasthttp.RequestCtx) bool {
	methods, serve := h.route(string(ctx.Path()))
	if serve == nil {
		return false
	}
	ctx.Response.Header.Set(fasthttp.HeaderCacheControl, "no-store")
	ctx.Response.Header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	switch {
	case !h.admit(ctx):
	case !slices.Contains(methods, string(ctx.Method())):
		ctx.Response.Header.Set(fasthttp.HeaderAllow, strings.Join(methods, ", "))
		refuse(ctx, fasthttp.StatusMethodNotAllowed, "method_not_allowed", "this route takes "+methods[0])
	default:
		serve(ctx)
	}
	return true
}

func (h *Handler) route(path string) (methods []string, serve fasthttp.RequestHandler) {
	reading := []string{fasthttp.MethodGet, fasthttp.MethodHead}
	switch path {
	case "/":
		return reading, h.servePage
	case "/calls":
		return reading, h.serveCalls
	case "/turns":
		return reading, h.serveTurns
	}
	rest, underCalls := strings.CutPrefix(path, "/calls/")
	handle, cancels := strings.CutSuffix(rest, "/cancel")
	if !underCalls || !cancels {
		return nil, nil
	}
	return []string{fasthttp.MethodPost}, func(ctx *fasthttp.RequestCtx) { h.serveCancel(ctx, handle) }
}

func (h *Handler) serveCalls(ctx *fasthttp.RequestCtx) {
	running, recent, now := h.Board.running(), h.Board.recent.list(), time.Now()
	reply(ctx, struct {
		Running []row `json:"running"`
		Recent  []row `json:"recent"`
	}{h.rows(running, now), h.rows(recent, now)})
}

func (h *Handler) serveTurns(ctx *fasthttp.RequestCtx) {
	running, now := h.Board.running(), time.Now()
	reply(ctx, struct {
		Turns []row `json:"turns"`
	}{h.rows(h.Board.turns.list(running, now), now)})
}

func reply(ctx *fasthttp.RequestCtx, body any) {
	ctx.SetContentType(frame.TypeJSON)
	_ = json.NewEncoder(ctx).Encode(body) // our own types always encode, and ctx is a buffer
}

func refuse(ctx *fasthttp.RequestCtx, status int, code, message string) {
	body, _ := dialect.Chat.ErrorBody(dialect.Problem{Status: status, Code: code, Message: message})
	ctx.SetStatusCode(status)
	ctx.SetContentType(frame.TypeJSON)
	ctx.SetBody(body)
}
