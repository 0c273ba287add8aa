package sock

import (
	"sync"
	"sync/atomic"
	"time"
)

// Notice is news for the call on a connection. Once given it stands.
type Notice uint8

// The notices.
const (
	HungUp   Notice = 1 << iota // the peer has closed the connection, or its sending half
	Shutdown                    // the server is stopping
)

// Watcher is told of notices, from any goroutine. It must not block.
type Watcher interface{ Notice(Notice) }

// Caller is an accepted connection.
type Caller struct {
	Conn
	Busy atomic.Bool // a request is being served; the server sets it

	listener     *Listener
	id           int32
	hangUpReader hangUpReader
	unread       unread

	mu      sync.Mutex
	watcher Watcher
	notices Notice
}

// Watch tells w of notices, past ones included, until [Caller.Unwatch]. After
// a read, a hang-up may go unnoticed until Watch is called again.
func (c *Caller) Watch(w Watcher) {
	c.mu.Lock()
	c.watcher = w
	if c.notices != 0 {
		w.Notice(c.notices)
	}
	c.mu.Unlock()
	c.hangUpReader.start(c)
}

// Unwatch ends a watch, if there is one. The watcher is not called afterwards.
func (c *Caller) Unwatch() {
	c.mu.Lock()
	c.watcher = nil
	c.mu.Unlock()
	c.hangUpReader.stop(c)
}

// Notify gives a notice.
func (c *Caller) Notify(n Notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.notices |= n
	if c.watcher != nil {
		c.watcher.Notice(n)
	}
}

// SetReadDeadline sets the read deadline, as cheaply as [Conn.Until] but exactly.
func (c *Caller) SetReadDeadline(t time.Time) error {
	c.want = t
	if !t.IsZero() {
		c.Until(t)
	}
	return nil
}

// SetDeadline is SetReadDeadline: writes are bounded by [Conn.Stall].
func (c *Caller) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

// Overdue reports whether the read deadline has passed.
func (c *Caller) Overdue() bool { return !c.want.IsZero() && !time.Now().Before(c.want) }

// Read reads into p.
func (c *Caller) Read(p []byte) (int, error) {
	c.hangUpReader.stop(c)
	for {
		n, err := c.readSome(p)
		if err == nil || !IsTimeout(err) || c.Overdue() {
			return n, err
		}
		c.arm()
	}
}

// Close closes the connection.
func (c *Caller) Close() error {
	c.listener.remove(c)
	return c.TCPConn.Close()
}
