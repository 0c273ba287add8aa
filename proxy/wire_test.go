package proxy

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"
)

// flood is more than the sockets between a caller and a provider can hold.
const flood = 32 << 20

// wire is a connection on which a test speaks HTTP by hand.
type wire struct {
	net.Conn
	t  *testing.T
	in *bufio.Reader
}

func newWire(t *testing.T, conn net.Conn) *wire {
	t.Cleanup(func() { _ = conn.Close() })
	check(conn.SetDeadline(time.Now().Add(long)))
	return &wire{Conn: conn, t: t, in: bufio.NewReader(conn)}
}

func (r *rig) dial() *wire { return newWire(r.t, must(net.Dial("tcp", r.Addr()))) }

func (w *wire) write(text string) *wire {
	w.t.Helper()
	if _, err := io.WriteString(w, text); err != nil {
		w.t.Fatal(err)
	}
	return w
}

// answer reads a response's head.
func (w *wire) answer() *answer {
	w.t.Helper()
	response, err := http.ReadResponse(w.in, nil) //nolint:bodyclose // with the connection
	if err != nil {
		w.t.Fatal(err)
	}
	return &answer{Response: response, t: w.t}
}

// request reads a request's head.
func (w *wire) request() *http.Request {
	w.t.Helper()
	request, err := http.ReadRequest(w.in)
	if err != nil {
		w.t.Fatal(err)
	}
	return request
}

// wantClosed reads until the peer closes or resets the connection.
func (w *wire) wantClosed() {
	w.t.Helper()
	if _, err := io.Copy(io.Discard, w.in); errors.Is(err, os.ErrDeadlineExceeded) {
		w.t.Error("the connection is still open")
	}
}

// reset closes the connection at once, whatever it has yet to send.
func (w *wire) reset() {
	check(w.Conn.(*net.TCPConn).SetLinger(0))
	check(w.Close())
}

// head spells the head of a POST whose body has this length.
func head(path string, length int, headers ...string) string {
	return fmt.Sprintf("POST %s HTTP/1.1\r\nHost: proxy\r\nContent-Length: %d\r\n%s\r\n", path, length, strings.Join(append(headers, ""), "\r\n"))
}

func posting(path, body string, headers ...string) string {
	return head(path, len(body), headers...) + body
}

// padded returns a chat request with a prompt of this size.
func padded(size int) string {
	return strings.Replace(question(false), "Hi", strings.Repeat("x", size), 1)
}

// byHand is a provider whose every byte the test writes.
type byHand struct {
	t        *testing.T
	listener *net.TCPListener
}

func newByHand(t *testing.T) *byHand {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}))
	t.Cleanup(func() { _ = listener.Close() })
	return &byHand{t, listener}
}

func (p *byHand) url(scheme string) string { return scheme + "://" + p.listener.Addr().String() }

func (p *byHand) accept() *wire {
	p.t.Helper()
	check(p.listener.SetDeadline(time.Now().Add(long)))
	conn, err := p.listener.AcceptTCP()
	if err != nil {
		p.t.Fatal(err)
	}
	check(conn.SetReadBuffer(64 << 10)) // so that not reading soon stalls the proxy
	return newWire(p.t, conn)
}

// take accepts a connection and reads a whole request from it.
func (p *byHand) take() *wire {
	p.t.Helper()
	w := p.accept()
	must(io.Copy(io.Discard, w.request().Body))
	return w
}

// zeros is an endless body.
type zeros struct{}

func (zeros) Read(p []byte) (int, error) {
	clear(p)
	return len(p), nil
}

// deadPort returns an address that refuses connections. The near end of an open
// connection is one that no other test can listen on meanwhile.
func deadPort(t *testing.T) string {
	dialer := net.Dialer{LocalAddr: &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)}}
	return newWire(t, must(dialer.Dial("tcp", newByHand(t).listener.Addr().String()))).LocalAddr().String()
}
