package sock

import (
	"sync"
	"time"

	"github.com/finishline/finishline/internal/buffer"
)

// Notice is news for the call on a connection. Once given it stands.
type Notice uint8

// The notices.
const (
	HungUp Notice = 1 << iota // the peer has closed the connection, or its sending half
	Halt                      // the server is stopping
)

// Watcher is told of notices, from any goroutine. It must not block.
type Watcher interface{ Notice(Notice) }

// Caller is an accepted connection.
type Caller struct {
	Conn
	listener *Listener
	id       int32
	lookout  lookout
	unread   unread

	holding bool
	last    bool
	held    *buffer.Buffer

	mu      sync.Mutex
	watcher Watcher
	notices Notice
}

// Watch tells w of notices, past ones included, until [Caller.Unwatch]. After
// a read, a hang-up may go unnoticed until Watch is called again.
func (c *Caller) Watch(w Watcher) {
	c.mu.Lock()
	if c.watcher = w; c.notices != 0 {
		w.Notice(c.notices)
	}
	c.mu.Unlock()
	c.lookout.start(c)
}

// Unwatch ends a watch, if there is one. The watcher is not called afterwards.
func (c *Caller) Unwatch() {
	c.mu.Lock()
	c.watcher = nil
	c.mu.Unlock()
	c.lookout.stop(c)
}

// Notify gives a notice.
func (c *Caller) Notify(n Notice) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.notices |= n; c.watcher != nil {
		c.watcher.Notice(n)
	}
}

// SetReadDeadline sets the read deadline, as cheaply as [Conn.Until] but exactly.
func (c *Caller) SetReadDeadline(t time.Time) error {
	if c.want = t; !t.IsZero() {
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
	c.lookout.stop(c)
	for {
		n, err := c.readSome(p)
		if err == nil || !IsTimeout(err) || c.Overdue() {
			return n, err
		}
		c.arm()
	}
}

// Hold gathers writes until [Caller.Flush], so that they leave in one packet.
func (c *Caller) Hold() { c.holding = true }

// FlushAfterNext makes the next write the last that is gathered, and flushes then.
func (c *Caller) FlushAfterNext() { c.last = c.holding }

// Write writes p, or gathers it.
func (c *Caller) Write(p []byte) (int, error) {
	if !c.holding {
		return c.Conn.Write(p)
	}
	if c.held = buffer.Append(c.held, p); c.last {
		return len(p), c.Flush()
	}
	return len(p), nil
}

// Flush writes what was gathered, and stops gathering.
func (c *Caller) Flush() (err error) {
	if c.held != nil {
		_, err = c.Conn.Write(c.held.B)
		buffer.Put(c.held)
	}
	c.holding, c.last, c.held = false, false, nil
	return err
}

// Close closes the connection.
func (c *Caller) Close() error {
	c.listener.remove(c)
	return c.TCPConn.Close()
}
