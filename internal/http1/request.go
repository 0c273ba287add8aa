// Package http1 is the wire to the caller: a request's header fields and body, the memory
// that the request holds, and the writing of its response. fasthttp has parsed the head.
package http1

import (
	"bytes"
	"errors"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
)

// Server is what the requests of one server share.
type Server struct {
	Waits    Waits
	Memory   memory.Budget
	Overhead memory.Overhead
	Draining atomic.Bool
}

// Waits are how long a server waits for a caller, or makes a caller wait.
type Waits struct {
	Patience    time.Duration // for a request's head, a pause in its body, or a stalled write
	Discard     time.Duration // for the rest of a request that has its answer
	Linger      time.Duration // for the caller to read a cut's error
	Room        time.Duration // for other calls to give back memory
	NextRequest time.Duration // on a connection that is kept alive, while draining
}

// What is counted in the server's [memory.Overhead], beside small requests.
const (
	ConnectionCost = 32 << 10          // a stack, fasthttp's buffer for the head, and a body of up to includedBody
	includedBody   = 8 << 10           // so that a control route is never refused
	TLSCost        = 32 << 10          // more for a caller that uses TLS
	CallCost       = 32 << 10          // a call's state, and its TLS connection to the provider
	UploadCost     = 3 * sock.ReadSize // the buffers through which an uninspected body passes
)

// ErrCrowded says that the overhead has no room.
var ErrCrowded = errors.New("the proxy has as many connections and calls as its GOMEMLIMIT has room for")

// Conn is a caller's connection as fasthttp gets it, after any TLS.
type Conn struct {
	net.Conn
	Socket   *sock.Caller
	answered bool // the handler has written the response itself
}

// Write drops the response that fasthttp writes after every handler, if the request has had its answer.
func (c *Conn) Write(p []byte) (int, error) {
	if c.answered {
		c.answered = false
		return len(p), nil
	}
	return c.Conn.Write(p)
}

// Request is a caller's request, from [Request.Begin] to [Request.Finish]. One goroutine owns it.
type Request struct {
	Ctx         *fasthttp.RequestCtx
	Path, Query string // as sent; both point into the request
	HasQuery    bool
	Fields      Fields
	Body        Body
	Response    Response
	Signals     call.Signals
	Room        call.Room

	server   *Server
	conn     *Conn
	overhead memory.Part
}

// Begin reads the head of a request that has arrived on conn. r must be new or finished.
func (r *Request) Begin(s *Server, conn *Conn, ctx *fasthttp.RequestCtx) {
	r.server, r.conn, r.Ctx, r.Response.request, r.overhead.Overhead = s, conn, ctx, r, &s.Overhead
	r.Room.Budget, r.Room.Signals, r.Room.Patience = &s.Memory, &r.Signals, s.Waits.Room
	r.Body.begin(r)
	conn.Socket.Busy.Store(true)

	header := &ctx.Request.Header
	r.Path, r.Query, r.HasQuery = strings.Cut(View(header.RequestURI()), "?")
	r.Fields = slices.Grow(r.Fields, bytes.Count(header.RawHeaders(), []byte("\n")))
	header.DisableNormalizing()
	for name, value := range header.AllInOrder() {
		r.Fields.Add(name, value)
	}
	header.EnableNormalizing()
	r.Fields.MarkHopByHop()
	if s.Overhead.HalfFull() { // idle connections must not take the room of calls
		header.SetConnectionClose() // for a relayed response
		ctx.SetConnectionClose()
	}
}

// Finish lets go of all that the request holds.
func (r *Request) Finish() {
	if r.server.Draining.Load() && !r.conn.answered { // a head that has left may have promised otherwise
		r.Ctx.SetConnectionClose()
	}
	r.conn.Socket.Busy.Store(false)
	r.conn.Socket.Unwatch()
	r.Body.Drop()
	r.overhead.Set(0)
	buffer.Overwrite(r.Ctx.Request.Header.RawHeaders())
	if uri := r.Ctx.Request.Header.RequestURI(); len(uri) > 1 { // "/" may be fasthttp's own constant
		buffer.Overwrite(uri)
	}
	*r = Request{Fields: r.Fields[:0]}
}

// Watch turns a hang-up or a shutdown into a signal, until more of the body is read.
func (r *Request) Watch() { r.conn.Socket.Watch(r) }

// Notice implements [sock.Watcher].
func (r *Request) Notice(n sock.Notice) {
	if n&sock.HungUp != 0 {
		r.Signals.HangUp()
	} else {
		r.Signals.Shutdown()
	}
}

// Reserve sets one of the request's claims on memory to n bytes, and may wait for room.
func (r *Request) Reserve(c *memory.Claim, n int) error {
	if c.Try(n) {
		return nil
	}
	r.Watch()
	return r.Room.Reserve(c, n)
}

// Admit counts the overhead of a request that is about to go to a provider.
func (r *Request) Admit() error {
	cost := CallCost + r.Body.decodedCost
	if r.Body.pending() {
		cost += UploadCost
	}
	if !r.overhead.Try(cost) {
		return ErrCrowded
	}
	return nil
}

// IsNoRoom reports whether an error comes from [Request.Reserve] or [Request.Admit].
func IsNoRoom(err error) bool {
	_, stopped := errors.AsType[*call.Stop](err)
	return stopped || errors.Is(err, call.ErrOverloaded) || errors.Is(err, ErrCrowded)
}
