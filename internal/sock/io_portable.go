//go:build !linux || portable

package sock

import (
	"time"

	"github.com/finishline/finishline/internal/buffer"
)

// driver uses package net alone.
type driver struct {
	busy bool // the last read filled its buffer, so more is likely waiting
}

func (*Conn) initIO() error { return nil }

func (c *Conn) read(p []byte) (int, error) { return c.TCPConn.Read(p) }

// receive has to hold a buffer while it waits, so it holds a small one.
func (c *Conn) receive(size int) (*buffer.Buffer, error) {
	if !c.busy {
		size = min(size, page)
	}
	b := buffer.Get(size)
	n, err := c.TCPConn.Read(b.B[:size])
	c.busy = n == size
	if n == 0 {
		buffer.Put(b)
		return nil, err
	}
	b.B = b.B[:n]
	return b, nil
}

func (*Conn) writeNow([]byte) int { return 0 }

// queued is 0, since package net cannot ask the kernel.
func (*Conn) queued() int { return 0 }

// Quiet reports whether an idle connection is still open and has nothing to
// read. Package net has no read that does not wait, so this takes a millisecond.
func (c *Conn) Quiet() bool {
	var one [1]byte
	c.armed = time.Time{}
	// On a busy machine a deadline can pass before the read has looked at all.
	for range 2 {
		_ = c.SetReadDeadline(time.Now().Add(time.Millisecond / 2))
		if _, err := c.TCPConn.Read(one[:]); !IsTimeout(err) {
			return false
		}
	}
	return true
}
