// Package sock gives TCP connections what a streaming proxy needs and package
// net lacks: reads that hold no buffer while they wait, a time limit on stalled
// writes, a check for a dead idle connection, and notice of a hang-up.
//
// Each has a portable form, and on Linux a cheaper one. The build tag
// "portable" selects the former everywhere.
package sock

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/finishline/finishline/internal/buffer"
)

// ReadSize is how much of a body is moved at a time.
const ReadSize = 64 << 10

// Conn is a TCP connection. One goroutine reads and writes it; any may close it
// or call [Conn.Wake].
type Conn struct {
	*net.TCPConn
	// Stall is how long a write may make no progress.
	Stall time.Duration
	// WriteBy, unless it is zero, is when even a write that makes progress gives up.
	WriteBy time.Time

	driver
	// want is the read deadline asked for, and armed the one that the runtime has.
	want, armed time.Time
}

// Wrap takes over a connection.
func Wrap(tcp *net.TCPConn, stall time.Duration) (*Conn, error) {
	c := &Conn{TCPConn: tcp, Stall: stall}
	return c, c.initIO()
}

// Until sets the read deadline. Moving the runtime's timer for every event is
// costly, so an earlier deadline is left in place until it passes: a read may
// time out before t, and the reader must then just read again.
func (c *Conn) Until(t time.Time) {
	c.want = t
	if c.armed.IsZero() || t.Before(c.armed) {
		c.arm()
	}
}

func (c *Conn) arm() {
	c.armed = c.want
	_ = c.SetReadDeadline(c.want) // fails only if closed, which the read reports
}

// Wake makes the read in progress, or the next, time out.
func (c *Conn) Wake() {
	_ = c.SetReadDeadline(time.Unix(1, 0))
}

// Read reads into p.
func (c *Conn) Read(p []byte) (int, error) {
	n, err := c.read(p)
	return n, c.noteTimeout(err)
}

// Receive waits for at most size bytes, and returns them in a buffer for the
// caller to put back.
func (c *Conn) Receive(size int) (*buffer.Buffer, error) {
	b, err := c.receive(size)
	return b, c.noteTimeout(err)
}

func (c *Conn) noteTimeout(err error) error {
	if err != nil && IsTimeout(err) {
		c.armed = time.Time{}
	}
	return err
}

// IsTimeout reports whether err says that a deadline passed.
func IsTimeout(err error) bool { return errors.Is(err, os.ErrDeadlineExceeded) }

// Write writes all of p, unless the peer takes none of it for c.Stall or
// c.WriteBy passes.
func (c *Conn) Write(p []byte) (int, error) {
	done := c.writeNow(p)
	if done == len(p) {
		return done, nil
	}
	defer func() { _ = c.SetWriteDeadline(time.Time{}) }()
	// Progress shows only when a write returns, so each is given a part of the time.
	const tries = 8
	for stalledTries := 0; ; {
		until := time.Now().Add(c.Stall / tries)
		last := !c.WriteBy.IsZero() && c.WriteBy.Before(until)
		if last {
			until = c.WriteBy
		}
		_ = c.SetWriteDeadline(until)
		n, err := c.TCPConn.Write(p[done:])
		stalledTries++
		if n > 0 {
			stalledTries = 0
		}
		done += n
		if last || stalledTries == tries || !IsTimeout(err) {
			return done, err
		}
	}
}
