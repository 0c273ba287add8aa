package sock

import (
	"fmt"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
)

// Listener accepts [Caller] connections, and knows which are open.
type Listener struct {
	*net.TCPListener
	stall   time.Duration
	hangUps hangUps

	mu     sync.Mutex
	open   map[int32]*Caller
	lastID int32
}

// Listen listens on a TCP address. stall is each connection's [Conn.Stall].
func Listen(address string, stall time.Duration) (*Listener, error) {
	tcp, err := net.Listen("tcp", address)
	if err != nil {
		return nil, err
	}
	l := &Listener{TCPListener: tcp.(*net.TCPListener), stall: stall, open: map[int32]*Caller{}}
	if err := l.hangUps.start(l); err != nil {
		_ = tcp.Close()
		return nil, fmt.Errorf("watch for hang-ups: %w", err)
	}
	return l, nil
}

// Accept returns the next connection, which is a *[Caller].
func (l *Listener) Accept() (net.Conn, error) {
	for {
		tcp, err := l.AcceptTCP()
		if err != nil {
			return nil, err
		}
		c := &Caller{Conn: Conn{TCPConn: tcp, Stall: l.stall}, listener: l}
		l.add(c)
		if c.initIO() == nil && l.hangUps.add(c) == nil {
			return c, nil
		}
		_ = c.Close()
	}
}

func (l *Listener) add(c *Caller) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.lastID++; l.open[l.lastID] != nil; {
		l.lastID++
	}
	c.id, l.open[l.lastID] = l.lastID, c
}

func (l *Listener) remove(c *Caller) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[c.id] == c {
		delete(l.open, c.id)
	}
}

// Callers returns the connections that are open.
func (l *Listener) Callers() []*Caller {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Values(l.open))
}

// Release closes the listener and every connection. Close alone leaves the
// connections open and watched.
func (l *Listener) Release() {
	_ = l.Close()
	for _, c := range l.Callers() {
		c.Notify(HungUp)
		_ = c.Close()
	}
	l.hangUps.stop()
}
