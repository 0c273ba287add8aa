package upstream

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/sock"
)

// maxHead bounds a response's status line and headers.
const maxHead = 64 << 10

var (
	errLongHead = errors.New("the response's headers are larger than 64 KiB")
	// errBadHead stands in for fasthttp's errors, which quote what they read.
	errBadHead = errors.New("the response's headers are not valid HTTP/1.1")
)

// Conn is a connection that carries one exchange at a time. Every read can be
// tried again after a time-out, so that a call can run its timers while the provider is silent.
// Any goroutine may call Wake and Abort.
type Conn struct {
	pool   *Pool
	socket *sock.Conn
	tls    *tls.Conn // nil for plain HTTP
	under  underTLS
	sweeps int
	woken  atomic.Bool // no read has timed out since Wake, so Until must not undo it
	// closing says that TLS has read the provider's close_notify, which the socket no longer shows.
	closing bool

	data  *buffer.Buffer // the bytes last received
	rest  []byte         // the part of them that is yet to be taken
	body  body
	reuse bool

	keepAlive keepAlive
	streamed  bool       // the response is in chunks
	idleSince time.Time  // when the last response ended
	probation *probation // of that kind of response; nil once the next has begun to arrive
}

// underTLS is the socket as TLS sees it.
type underTLS struct {
	*sock.Conn
	bufferedOnly bool // TLS may give only what it has buffered
	first        [1]byte
}

func (u *underTLS) Read(p []byte) (int, error) {
	if u.bufferedOnly {
		return 0, os.ErrDeadlineExceeded
	}
	return u.Conn.Read(p)
}

// Write sends request bytes, and fails if the provider takes none for stall, or
// has not taken all by a time that is not zero.
func (c *Conn) Write(p []byte, stall time.Duration, by time.Time) (err error) {
	c.socket.Stall, c.socket.WriteBy = stall, by
	if c.tls != nil {
		_, err = c.tls.Write(p)
	} else {
		_, err = c.socket.Write(p)
	}
	return err
}

// Until sets when the next read gives up. It may give up sooner.
func (c *Conn) Until(t time.Time) {
	c.socket.Until(t)
	if c.woken.Load() {
		c.socket.Wake()
	}
}

// Wake makes the read in progress, or the next, time out.
func (c *Conn) Wake() {
	c.woken.Store(true)
	c.socket.Wake()
}

// Abort closes the connection.
func (c *Conn) Abort() { _ = c.socket.Close() }

// receive returns what has arrived, and holds no buffer while it waits.
func (c *Conn) receive() (*buffer.Buffer, error) {
	if c.tls == nil {
		return c.socket.Receive(sock.ReadSize)
	}
	if n, err := c.tls.Read(c.under.first[:]); n == 0 {
		return nil, err
	}
	b := buffer.Get(sock.ReadSize)
	b.B = append(b.B, c.under.first[0])
	// TLS gives one record a read. Take the rest of what came with it; an error
	// other than our own time-out is kept by TLS for the next read.
	c.under.bufferedOnly = true
	for n := 1; n > 0 && len(b.B) < cap(b.B); {
		var err error
		n, err = c.tls.Read(b.B[len(b.B):cap(b.B)])
		c.closing = c.closing || err != nil && !sock.IsTimeout(err)
		b.B = b.B[:len(b.B)+n]
	}
	c.under.bufferedOnly = false
	return b, nil
}

// ReadHead reads the response's head into h. bodiless is for a HEAD request.
func (c *Conn) ReadHead(h *fasthttp.ResponseHeader, bodiless bool) error {
	for {
		size := headSize(c.rest)
		switch {
		case size > maxHead, size == 0 && len(c.rest) > maxHead:
			return errLongHead
		case size == 0:
			if err := c.receiveHead(); err != nil {
				return err
			}
			continue
		}
		if parseHead(h, c.rest[:size]) != nil || h.StatusCode() == fasthttp.StatusSwitchingProtocols {
			return errBadHead
		}
		c.rest = c.rest[size:]
		status := h.StatusCode()
		if status < fasthttp.StatusOK {
			continue
		}
		c.body, c.reuse = newBody(h.ContentLength()), !h.ConnectionClose()
		if bodiless || status == fasthttp.StatusNoContent || status == fasthttp.StatusNotModified {
			c.body = newBody(0)
		}
		c.streamed = c.body.state == chunkSize
		c.keepAlive.note(h)
		return nil
	}
}

// receiveHead is receiveMore, and notes a provider that has closed a connection
// in place of answering on it again.
func (c *Conn) receiveHead() error {
	err := c.receiveMore()
	if sock.IsTimeout(err) {
		return err
	}
	if err != nil && c.probation != nil && !errors.Is(err, net.ErrClosed) {
		c.probation.noteClose(time.Since(c.idleSince))
	}
	c.probation = nil
	return err
}

// quietUntil waits, and reports whether the idle connection stayed open and silent.
func (c *Conn) quietUntil(t time.Time) bool {
	for time.Now().Before(t) {
		c.socket.Until(t)
		if _, err := c.socket.Read(c.under.first[:]); !sock.IsTimeout(err) {
			return false
		}
	}
	return c.socket.Quiet() // on a busy machine, the time can pass before the read has looked
}

// receiveMore adds to c.rest.
func (c *Conn) receiveMore() error {
	b, err := c.receive()
	if err != nil {
		c.woken.Store(false)
		return err
	}
	if len(c.rest) > 0 {
		joined := buffer.Append(buffer.Append(nil, c.rest), b.B)
		buffer.Put(b)
		b = joined
	}
	buffer.Put(c.data)
	c.data, c.rest = b, b.B
	return nil
}

// headSize returns the length of the head at the start of p, or 0 if it has no end yet.
func headSize(p []byte) int {
	for at := 0; ; {
		line := bytes.IndexByte(p[at:], '\n')
		if line < 0 {
			return 0
		}
		at += line + 1
		if line == 0 || line == 1 && p[at-2] == '\r' {
			return at
		}
	}
}

type headReader struct {
	source bytes.Reader
	lines  *bufio.Reader
}

var headReaders = sync.Pool{New: func() any { return &headReader{lines: bufio.NewReaderSize(nil, maxHead)} }}

func parseHead(h *fasthttp.ResponseHeader, head []byte) error {
	r := headReaders.Get().(*headReader)
	defer headReaders.Put(r)
	r.source.Reset(head)
	r.lines.Reset(&r.source)
	return h.Read(r.lines)
}

// Buffered reports whether [Conn.Next] would return without waiting.
func (c *Conn) Buffered() bool { return len(c.rest) > 0 || c.body.ended() }

// Delimited reports whether the body says where it ends. If not, a cut looks
// like its end.
func (c *Conn) Delimited() bool { return c.body.state != untilClose }

// Next returns the body bytes of one read, valid until the next call of Next or
// Release. It returns io.EOF, perhaps with bytes, only at the body's proper end.
func (c *Conn) Next() ([]byte, error) {
	if len(c.rest) == 0 && !c.body.ended() {
		buffer.Put(c.data)
		c.data, c.rest = nil, nil
		if err := c.receiveMore(); err != nil {
			if errors.Is(err, io.EOF) && c.Delimited() {
				err = io.ErrUnexpectedEOF
			}
			return nil, err
		}
	}
	data, rest, err := c.body.decode(c.rest)
	c.rest = rest
	return data, err
}

// Release ends the exchange. If clean is set and the response was read to its
// end, the connection is kept for another.
func (c *Conn) Release(clean bool) {
	reuse := clean && c.reuse && !c.closing && c.body.ended() && len(c.rest) == 0 && c.keepAlive.allows(0)
	buffer.Put(c.data)
	c.data, c.rest, c.reuse, c.body = nil, nil, false, body{}
	if reuse {
		c.pool.keep(c, c.streamed)
	} else {
		c.Abort()
	}
}
