package sock

import "github.com/finishline/finishline/internal/buffer"

// fasthttp reads a request's first byte alone, and the rest into a buffer as large
// as the largest head, which it keeps for as long as the response lasts. Reading
// ahead of it saves a system call. Handing the bytes over a page at a time leaves
// the rest of its buffer untouched, so that an open stream does not make it resident.
const (
	readAhead = 16 << 10
	page      = 4 << 10
)

// unread is what has been received and not yet read. It has a buffer only then.
type unread struct {
	buffer *buffer.Buffer
	rest   []byte
}

func (u *unread) take(p []byte) int {
	if len(p) <= readAhead {
		p = p[:min(len(p), page)]
	}
	n := copy(p, u.rest)
	u.rest = u.rest[n:]
	if len(u.rest) == 0 {
		buffer.Put(u.buffer)
		*u = unread{}
	}
	return n
}

// Arrived returns a number of bytes that can be read without waiting. There may be more.
func (c *Caller) Arrived() int { return len(c.unread.rest) + c.queued() }

// readSome is [Caller.Read], but may time out early.
func (c *Caller) readSome(p []byte) (int, error) {
	if len(c.unread.rest) == 0 {
		if n := c.hangUpReader.take(p); n > 0 {
			return n, nil
		}
		if len(p) == 0 || len(p) > readAhead {
			return c.Conn.Read(p)
		}
		b, err := c.Receive(readAhead)
		if err != nil {
			return 0, err
		}
		c.unread = unread{b, b.B}
	}
	return c.unread.take(p), nil
}
