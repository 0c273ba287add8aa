package proxy

import (
	"crypto/tls"
	"fmt"
	"math"
	"sync"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/sock"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// call is one request on its way through the proxy. One goroutine owns it;
// others only signal it. It is pooled, with what can be used again.
type call struct {
	state
	signals
	relay      relay.Relay
	record     store.Call
	result     turn.Result
	counted    metrics.Call
	*workspace // only while the handler runs

	// The last key and model, which the next call most likely repeats.
	ownerKey []byte
	owner    store.Owner
	model    string
}

// state is the part of a call that starts from zero.
type state struct {
	server   *Server
	settings *settings
	ctx      *fasthttp.RequestCtx
	caller   *sock.Caller

	path, query string // these point into the request
	hasQuery    bool
	provider    *provider
	target      config.Target
	api         *dialect.API // nil if the call is not inspected
	asked       asked
	request     dialect.Request
	admission   store.Request

	body      *buffer.Buffer
	bodyRead  int
	bodyEnded bool
	patience  time.Duration

	admitted    bool
	rate        *price.Rate
	began       time.Time
	deadline    time.Duration // of the invocation
	firstOutput time.Duration
	status      int   // the provider's
	cause       error // of a failure on the connection to the provider

	decoder   *decoder
	streaming bool // fasthttp has the call as a body stream, and will close it
	pump
}

var calls = sync.Pool{New: func() any { return &call{signals: signals{woken: make(chan struct{}, 1)}} }}

// workspace is what a call needs for heads, and an open stream need not keep.
type workspace struct {
	fields  []field
	scratch []byte
}

var workspaces = sync.Pool{New: func() any { return new(workspace) }}

// epoch starts the monotonic clock on which a call's times are kept.
var epoch = time.Now()

func clock() time.Duration { return time.Since(epoch) }

const never = time.Duration(math.MaxInt64)

func (s *Server) handle(ctx *fasthttp.RequestCtx) {
	c := calls.Get().(*call)
	c.server, c.settings, c.ctx, c.began = s, s.settings.Load(), ctx, ctx.Time()
	c.deadline, c.patience, c.workspace = never, s.waits.patience, workspaces.Get().(*workspace)
	conn := ctx.Conn()
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn()
	}
	c.caller = conn.(*sock.Caller)
	defer func() {
		if p := recover(); p != nil {
			c.panicked(p)
			c.replyInternal()
		}
		if s.draining.Load() {
			ctx.SetConnectionClose() // fasthttp stops doing so once its own wait is over
		}
		workspaces.Put(c.workspace)
		if c.workspace = nil; !c.streaming {
			c.release()
		}
	}()
	c.route()
}

// panicked logs a bug of ours, and settles the call if it is still open.
func (c *call) panicked(p any) {
	// The value's type is logged, and a runtime error's text; any other could hold content.
	what := fmt.Sprintf("%T", p)
	if err, ok := p.(interface {
		error
		RuntimeError()
	}); ok {
		what = err.Error()
	}
	c.server.log.Error("panic", zap.String("value", what), zap.Stack("stack"))
	if c.admitted && !c.relay.Settled() {
		c.relay.Fail(normalize.Internal.Outcome())
	}
}

// release ends the call's life. Nothing may use it afterwards.
func (c *call) release() {
	c.caller.Unwatch()
	c.hangUpOnProvider()
	c.decoder.close()
	buffer.Put(c.body)
	buffer.Put(c.out)
	c.relay.Reset(&relay.Options{}, nil)
	c.state = state{}
	c.bits.Store(0)
	select {
	case <-c.woken:
	default:
	}
	calls.Put(c)
}
