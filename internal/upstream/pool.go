// Package upstream holds the connections to providers.
//
// fasthttp's own client cannot cancel a call that is waiting, has no idle
// time-out, and reuses connections that the provider has closed. Owning the
// connection gives all three; fasthttp parses the response's head.
package upstream

import (
	"crypto/tls"
	"net/url"
	"slices"
	"sync"
	"time"
)

const (
	// maxIdleTime is below the keep-alive time of the usual load balancers, so
	// that a request seldom meets a connection just as it is being closed.
	maxIdleTime = 30 * time.Second
	maxIdle     = 512 // for each origin
)

// Pool dials one origin and keeps its idle connections.
type Pool struct {
	address string
	tls     *tls.Config // nil for plain HTTP
	proxy   *url.URL    // nil to dial directly

	// A provider may close its connections after one kind of response and not the other.
	afterStream, afterSized probation

	mu     sync.Mutex
	idle   []*Conn // oldest first
	reaper *time.Timer
	closed bool
}

// NewPool returns a pool for an origin such as "https://host:443". getenv gives
// HTTPS_PROXY and NO_PROXY.
func NewPool(origin string, getenv func(string) string) (*Pool, error) {
	u, err := url.Parse(origin)
	if err != nil {
		return nil, err
	}
	p := &Pool{address: u.Host, afterStream: probation{untested: true}}
	if u.Scheme != "https" {
		return p, nil
	}
	p.tls = &tls.Config{ServerName: u.Hostname(), NextProtos: []string{"http/1.1"}, ClientSessionCache: tls.NewLRUClientSessionCache(8)}
	p.proxy, err = proxyFor(u, getenv)
	if err != nil {
		return nil, err
	}
	return p, nil
}

// Idle returns a connection that is open, quiet and not about to close, or nil.
// Just after the provider's first stream it may wait, for a tenth of a second at most.
func (p *Pool) Idle() *Conn {
	c := p.take()
	if c == nil && p.afterStream.awaitFirst() {
		c = p.take()
	}
	return c
}

func (p *Pool) take() *Conn {
	for c := p.pop(); c != nil; c = p.pop() {
		switch idle := time.Since(c.idleSince); {
		case !c.keepAlive.allows(idle):
		case !c.socket.Quiet(): // bytes on an idle connection, such as a 408, would be taken for the answer
			c.probation.noteClose(idle)
		default:
			return c
		}
		c.Abort()
	}
	return nil
}

func (p *Pool) pop() *Conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return nil
	}
	c := p.idle[last]
	p.idle[last], p.idle = nil, p.idle[:last]
	return c
}

// keep takes a connection whose response has just ended.
func (p *Pool) keep(c *Conn, streamed bool) {
	c.idleSince, c.probation = time.Now(), &p.afterSized
	if streamed {
		c.probation = &p.afterStream
	}
	switch duration, room := c.probation.begin(c.keepAlive.announced); {
	case !room:
		c.Abort()
	case duration == 0:
		p.put(c)
	default:
		go p.watch(c, c.probation, duration)
	}
}

// watch puts a connection in the pool if it stays open and quiet for so long.
func (p *Pool) watch(c *Conn, on *probation, duration time.Duration) {
	stayedOpen := c.quietUntil(c.idleSince.Add(duration))
	if stayedOpen {
		p.put(c)
	} else {
		c.Abort()
	}
	on.end(stayedOpen)
}

func (p *Pool) put(c *Conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle) == maxIdle {
		c.Abort()
		return
	}
	c.sweeps = 0
	p.idle = append(p.idle, c)
	if p.reaper == nil {
		p.reaper = time.AfterFunc(maxIdleTime/sweepsToExpire, p.sweep)
	}
}

// sweepsToExpire is how many sweeps find a connection idle before it is closed.
const sweepsToExpire = 6

func (p *Pool) sweep() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = slices.DeleteFunc(p.idle, func(c *Conn) bool {
		c.sweeps++
		if c.sweeps < sweepsToExpire {
			return false
		}
		c.Abort()
		return true
	})
	p.reaper = nil
	if len(p.idle) > 0 {
		p.reaper = time.AfterFunc(maxIdleTime/sweepsToExpire, p.sweep)
	}
}

// Close closes the idle connections, and each busy one when its call ends. The
// pool can still dial.
func (p *Pool) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, c := range p.idle {
		c.Abort()
	}
	p.idle, p.closed = nil, true
	if p.reaper != nil {
		p.reaper.Stop()
	}
}
