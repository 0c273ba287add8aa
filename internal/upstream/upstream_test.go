//go:debug x509usefallbackroots=1

package upstream

import (
	"context"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"os"
	"testing"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/sock"
)

// long bounds a wait for what should happen.
const long = 15 * time.Second

// serverTLS has this process's only root, for loopback and provider.test.
var serverTLS *tls.Config

func TestMain(m *testing.M) {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour), DNSNames: []string{"provider.test"}, IPAddresses: []net.IP{{127, 0, 0, 1}}}
	der := must(x509.CreateCertificate(rand.Reader, template, template, key.Public(), key))
	serverTLS = &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{der}, PrivateKey: key}}}
	roots := x509.NewCertPool()
	roots.AddCert(must(x509.ParseCertificate(der)))
	x509.SetFallbackRoots(roots)
	os.Exit(m.Run())
}

// server is the far end of a pool's connections.
type server struct {
	t        *testing.T
	listener *net.TCPListener
}

func newServer(t *testing.T) *server {
	listener := must(net.ListenTCP("tcp", &net.TCPAddr{IP: net.IP{127, 0, 0, 1}}))
	t.Cleanup(func() { _ = listener.Close() })
	check(listener.SetDeadline(time.Now().Add(long)))
	return &server{t, listener}
}

func (s *server) address() string { return s.listener.Addr().String() }

func (s *server) pool(origin string, env map[string]string) *Pool {
	p := must(NewPool(origin, func(name string) string { return env[name] }))
	s.t.Cleanup(p.Close)
	return p
}

func (s *server) accept() net.Conn {
	conn := must(s.listener.Accept())
	s.t.Cleanup(func() { _ = conn.Close() })
	check(conn.SetDeadline(time.Now().Add(long)))
	return conn
}

// dial starts a dial, and returns a function that waits for it.
func dial(ctx context.Context, p *Pool) func() (*Conn, error) {
	var c *Conn
	done := make(chan error, 1)
	go func() {
		var err error
		c, err = p.Dial(ctx)
		done <- err
	}()
	return func() (*Conn, error) {
		err := <-done
		return c, err
	}
}

// connect returns both ends of a new connection. open takes the server through
// whatever comes before the origin's own handshake.
func (s *server) connect(p *Pool, open ...func(net.Conn) net.Conn) (*Conn, net.Conn) {
	dialled, peer := dial(s.t.Context(), p), s.accept()
	for _, step := range open {
		peer = step(peer)
	}
	if p.tls != nil {
		peer = secure(peer)
	}
	c := must(dialled())
	s.t.Cleanup(c.Abort)
	c.Until(time.Now().Add(long))
	return c, peer
}

func secure(conn net.Conn) net.Conn {
	server := tls.Server(conn, serverTLS)
	check(server.Handshake())
	return server
}

// overBoth runs a test over plain HTTP and over HTTPS.
func overBoth(t *testing.T, run func(*testing.T, *server, *Pool)) {
	t.Parallel()
	for _, scheme := range []string{"http", "https"} {
		t.Run(scheme, func(t *testing.T) {
			s := newServer(t)
			run(t, s, s.pool(scheme+"://"+s.address(), nil))
		})
	}
}

// readHead reads again after an early time-out, which [Conn.Until] allows.
func readHead(c *Conn) error {
	for limit := time.Now().Add(long); ; {
		c.Until(limit)
		if err := c.ReadHead(new(fasthttp.ResponseHeader), false); !sock.IsTimeout(err) || time.Now().After(limit) {
			return err
		}
	}
}

func readBody(c *Conn) (body string, err error) {
	for err == nil {
		var data []byte
		data, err = c.Next()
		body += string(data)
	}
	return body, err
}

const okResponse = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

// exchange checks that a request and a response whose body is "ok" get through.
func exchange(t *testing.T, c *Conn, peer net.Conn, response string) {
	t.Helper()
	check(c.Write([]byte("request"), long, time.Time{}))
	request := make([]byte, len("request"))
	must(io.ReadFull(peer, request))
	must(io.WriteString(peer, response))
	check(readHead(c))
	if body, err := readBody(c); string(request) != "request" || body != "ok" || !errors.Is(err, io.EOF) {
		t.Fatalf("request %q, response %q, %v", request, body, err)
	}
}

func wantClosed(t *testing.T, peer net.Conn) {
	t.Helper()
	if _, err := io.Copy(io.Discard, peer); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("the connection is still open")
	}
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
