package sock

import (
	"io"
	"net"
	"testing"
	"time"

	"go.uber.org/goleak"
)

const (
	long  = 15 * time.Second // bounds a wait for what should happen
	short = 30 * time.Millisecond
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func listen(t *testing.T) *Listener {
	l := must(Listen("127.0.0.1:0", long))
	t.Cleanup(l.Release)
	return l
}

// connect returns both ends of a new connection.
func connect(t *testing.T, l *Listener) (*Caller, *net.TCPConn) {
	peer := must(net.Dial("tcp", l.Addr().String())).(*net.TCPConn)
	t.Cleanup(func() { _ = peer.Close() })
	check(peer.SetDeadline(time.Now().Add(long)))
	c := must(l.Accept()).(*Caller)
	t.Cleanup(c.Unwatch)
	return c, peer
}

// pair returns a connection whose reads give up after a long time, and its peer.
func pair(t *testing.T) (*Conn, *net.TCPConn) {
	accepted, peer := connect(t, listen(t))
	c := must(Wrap(accepted.TCPConn, long))
	c.Until(time.Now().Add(long))
	return c, peer
}

func wantRead(t *testing.T, r io.Reader, want string) {
	t.Helper()
	got := make([]byte, len(want))
	if _, err := io.ReadFull(r, got); err != nil || string(got) != want {
		t.Fatalf("read %.100q, %v; want %.100q", got, err, want)
	}
}

func readError(r io.Reader) error {
	_, err := r.Read(make([]byte, 1))
	return err
}

// endings are the ways in which a peer can leave.
var endings = map[string]func(*net.TCPConn){
	"close":      func(c *net.TCPConn) { check(c.Close()) },
	"half-close": func(c *net.TCPConn) { check(c.CloseWrite()) },
	"reset": func(c *net.TCPConn) {
		check(c.SetLinger(0))
		check(c.Close())
	},
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
