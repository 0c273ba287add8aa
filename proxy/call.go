package proxy

import (
	"crypto/tls"
	"errors"
	"fmt"
	"math"
	"sync"
	"sync/atomic"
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
	"github.com/finishline/finishline/internal/upstream"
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

// signals is how other goroutines reach a call.
type signals struct {
	bits  atomic.Uint32
	woken chan struct{}

	mu       sync.Mutex // guards changes to the two below, and their use by others
	up       *upstream.Conn
	dialling func() // gives up the dial, if the signals so far call for that
}

const (
	hungUp uint32 = 1 << iota
	halted
	cancelled
	interrupted
)

// The reasons for which a call stops waiting for its provider.
var (
	errHungUp      = errors.New("the caller hung up")
	errHalted      = errors.New("the proxy is shutting down")
	errCancelled   = errors.New("the invocation was cancelled")
	errInterrupted = errors.New("the invocation was interrupted")
	errDeadline    = errors.New("the invocation's deadline passed")
)

// Notice implements [sock.Watcher].
func (s *signals) Notice(n sock.Notice) {
	if n&sock.HungUp != 0 {
		s.signal(hungUp)
	} else {
		s.signal(halted)
	}
}

// Interrupt implements [store.Listener].
func (s *signals) Interrupt() { s.signal(interrupted) }

// Cancel implements [store.Listener].
func (s *signals) Cancel() { s.signal(cancelled) }

func (s *signals) signal(bit uint32) {
	s.bits.Or(bit)
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case bit == interrupted && s.up != nil:
		s.up.Wake() // the call decides whether it may stop here
	case s.up != nil:
		s.up.Abort()
	case s.dialling != nil:
		s.dialling()
	}
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// stopped returns why the call must stop at once, or nil.
func (s *signals) stopped() error {
	switch bits := s.bits.Load(); {
	case bits&cancelled != 0:
		return errCancelled
	case bits&hungUp != 0:
		return errHungUp
	case bits&halted != 0:
		return errHalted
	}
	return nil
}

func (s *signals) isInterrupted() bool { return s.bits.Load()&interrupted != 0 }

// attach says what a signal is to stop.
func (s *signals) attach(up *upstream.Conn, dialling func()) {
	s.mu.Lock()
	s.up, s.dialling = up, dialling
	s.mu.Unlock()
}

// hangUpOnProvider lets go of the provider's connection, which is kept for
// another call only if this one used it to the end.
func (c *call) hangUpOnProvider() {
	if up := c.up; up != nil {
		c.attach(nil, nil)
		up.Release(c.cause == nil && c.stopped() == nil)
	}
}
