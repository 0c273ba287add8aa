package fakellm

import (
	"cmp"
	"context"
	"crypto/tls"
	"maps"
	"net"
	"net/http"
	"strconv"
	"time"
)

// An End is how a response stops once its parts are written.
type End int

// The ways in which a script can end.
const (
	Clean End = iota // end the HTTP body properly and keep the connection
	FIN              // close the connection without the last chunk
	Reset            // reset the connection; the peer may lose parts it has not read
	Hang             // stay silent until the peer hangs up or the server closes
	Drop             // close the connection before any header; parts are ignored
)

// A Script is one response. The zero Script is an empty 200.
type Script struct {
	Status      int // default 200
	Header      http.Header
	ContentType string // none is sent when empty

	// Parts are written and flushed one by one, each as one HTTP chunk.
	Parts [][]byte
	// Sized sends a Content-Length instead of chunks. Unless End is Clean it
	// declares one byte more than Parts hold, so that the body is cut short.
	Sized bool
	End   End

	Delay time.Duration // before the headers
	Pause time.Duration // between one part and the next
	// Pauses adds a wait before the part with that index. The index
	// len(Parts) stands for the end.
	Pauses map[int]time.Duration
	// Gates is like Pauses, but waits until the channel is closed.
	Gates map[int]<-chan struct{}
}

// play writes the response. It reports false if ctx ended, or a write failed,
// before the script did.
func (s Script) play(ctx context.Context, w http.ResponseWriter) bool {
	if !sleep(ctx, s.Delay) {
		return false
	}
	control := http.NewResponseController(w)
	if s.End == Drop {
		hangUp(control, false)
		return true
	}
	s.writeHeader(w)
	for i, part := range s.Parts {
		if control.Flush() != nil || !s.waitBefore(ctx, i) {
			return false
		}
		if _, err := w.Write(part); err != nil {
			return false
		}
	}
	if control.Flush() != nil || !s.waitBefore(ctx, len(s.Parts)) {
		return false
	}
	if s.End == Hang {
		<-ctx.Done()
		return false
	}
	if s.End != Clean {
		hangUp(control, s.End == Reset)
	}
	return true
}

func (s Script) writeHeader(w http.ResponseWriter) {
	header := w.Header()
	header["Content-Type"] = nil // keeps net/http from guessing one
	maps.Copy(header, s.Header)
	if s.ContentType != "" {
		header.Set("Content-Type", s.ContentType)
	}
	if s.Sized {
		size := 0
		for _, part := range s.Parts {
			size += len(part)
		}
		if s.End != Clean {
			size++
		}
		header.Set("Content-Length", strconv.Itoa(size))
	}
	w.WriteHeader(cmp.Or(s.Status, http.StatusOK))
}

func (s Script) waitBefore(ctx context.Context, i int) bool {
	if gate := s.Gates[i]; gate != nil {
		select {
		case <-gate:
		case <-ctx.Done():
			return false
		}
	}
	pause := s.Pauses[i]
	if i > 0 && i < len(s.Parts) {
		pause += s.Pause
	}
	return sleep(ctx, pause)
}

// sleep waits for d and reports false if ctx ended first.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// hangUp closes the connection behind a response, with RST if reset is set.
func hangUp(control *http.ResponseController, reset bool) {
	conn, _, err := control.Hijack()
	if err != nil {
		panic(http.ErrAbortHandler) // net/http then closes it
	}
	if secure, ok := conn.(*tls.Conn); ok && reset {
		conn = secure.NetConn() // a close_notify would look like a FIN
	}
	if tcp, ok := conn.(*net.TCPConn); ok && reset {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}
