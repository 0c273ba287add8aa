package upstream

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
)

// Only a test's own proxy can reach this origin.
const origin = "https://provider.test:443"

func TestWhichOriginsGoThroughAProxy(t *testing.T) {
	t.Parallel()
	const gateway = "http://127.0.0.1:3128"
	type env = map[string]string
	for name, c := range map[string]struct {
		origin string
		env    env
		want   string
	}{
		"HTTPS_PROXY":        {origin, env{"HTTPS_PROXY": gateway, "https_proxy": "http://other.test"}, gateway},
		"in lower case":      {origin, env{"https_proxy": gateway}, gateway},
		"with no scheme":     {origin, env{"HTTPS_PROXY": "127.0.0.1:3128"}, gateway},
		"NO_PROXY of others": {origin, env{"HTTPS_PROXY": gateway, "NO_PROXY": "vider.test,provider.test:8443"}, gateway},
		"NO_PROXY":           {origin, env{"HTTPS_PROXY": gateway, "NO_PROXY": "other.test, provider.test"}, "<nil>"},
		"no_proxy, a domain": {origin, env{"HTTPS_PROXY": gateway, "no_proxy": ".test"}, "<nil>"},
		"loopback":           {"https://127.0.0.1:443", env{"HTTPS_PROXY": gateway}, "<nil>"},
		"plain HTTP":         {"http://provider.test:80", env{"HTTPS_PROXY": gateway}, "<nil>"},
	} {
		if got := fmt.Sprint(newServer(t).pool(c.origin, c.env).proxy); got != c.want {
			t.Errorf("%s: the proxy is %s, want %s", name, got, c.want)
		}
	}
}

func TestABadProxyIsRefusedRatherThanBypassed(t *testing.T) {
	t.Parallel()
	for _, value := range []string{"http://me:100%@gateway.test", "http://me:p#ss@gateway.test", "ftp://gateway.test", "http://"} {
		env := map[string]string{"HTTPS_PROXY": value}
		getenv := func(name string) string { return env[name] }
		if _, err := NewPool(origin, getenv); !errors.Is(err, errBadProxy) {
			t.Errorf("%s: got %v", value, err)
		}
		env["NO_PROXY"] = "provider.test"
		if _, err := NewPool(origin, getenv); err != nil {
			t.Errorf("%s, where it is not needed: got %v", value, err)
		}
	}
}

// connectProxy plays an HTTP proxy that expects these credentials.
func connectProxy(t *testing.T, credentials string) func(net.Conn) net.Conn {
	return func(conn net.Conn) net.Conn {
		r := must(http.ReadRequest(bufio.NewReader(conn)))
		got := r.Method + " " + r.RequestURI + " " + r.Header.Get("Proxy-Authorization")
		if want := "CONNECT provider.test:443 " + credentials; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
		must(io.WriteString(conn, "HTTP/1.1 200 Connection established\r\n\r\n"))
		return conn
	}
}

// socksProxy plays RFC 1928 with the password of RFC 1929.
func socksProxy(t *testing.T) func(net.Conn) net.Conn {
	return func(conn net.Conn) net.Conn {
		for _, step := range [][2]string{
			{"\x05\x02\x00\x02", "\x05\x02"},
			{"\x01\x02me\x04p@ss", "\x01\x00"},
			{"\x05\x01\x00\x03\x0dprovider.test\x01\xbb", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00"},
		} {
			got := make([]byte, len(step[0]))
			must(io.ReadFull(conn, got))
			if string(got) != step[0] {
				t.Errorf("got %q, want %q", got, step[0])
			}
			must(io.WriteString(conn, step[1]))
		}
		return conn
	}
}

func TestATunnelCarriesExchanges(t *testing.T) {
	t.Parallel()
	const basic = "Basic bWU6cEBzcw==" // me:p@ss
	for prefix, steps := range map[string][]func(net.Conn) net.Conn{
		"http://":             {connectProxy(t, "")},
		"http://me:p%40ss@":   {connectProxy(t, basic)},
		"https://me:p%40ss@":  {secure, connectProxy(t, basic)},
		"socks5://me:p%40ss@": {socksProxy(t)},
	} {
		s := newServer(t)
		p := s.pool(origin, map[string]string{"HTTPS_PROXY": prefix + s.address()})
		c, peer := s.connect(p, steps...)
		exchange(t, c, peer, okResponse)
		c.Release(true)
		if p.Idle() != c {
			t.Fatalf("%s: the tunnel was not kept", prefix)
		}
		exchange(t, c, peer, okResponse)
	}
}

func TestADialThatFailsSaysWhyAndCloses(t *testing.T) {
	t.Parallel()
	for cause, c := range map[string]struct{ origin, reply string }{
		"HTTPS_PROXY: CONNECT was answered with status 407": {origin, "HTTP/1.1 407 Who\r\nContent-Length: 9\r\n\r\n"},
		"HTTPS_PROXY: malformed":                            {origin, "hello\r\n\r\n"},
		"not other.test":                                    {"https://other.test:443", "HTTP/1.1 200 OK\r\n\r\n"},
	} {
		s := newServer(t)
		dialled := dial(t.Context(), s.pool(c.origin, map[string]string{"HTTPS_PROXY": "http://me:secret@" + s.address()}))
		peer := s.accept()
		must(http.ReadRequest(bufio.NewReader(peer)))
		must(io.WriteString(peer, c.reply))
		_ = tls.Server(peer, serverTLS).Handshake() // the dial's error is the one that counts
		if _, err := dialled(); err == nil || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, cause)
		}
		wantClosed(t, peer)
	}
}

func TestTheContextEndsAHandshakeOrATunnel(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	for _, p := range []*Pool{s.pool("https://"+s.address(), nil), s.pool(origin, map[string]string{"HTTPS_PROXY": s.address()})} {
		ctx, cancel := context.WithCancel(t.Context())
		dialled, peer := dial(ctx, p), s.accept()
		must(peer.Read(make([]byte, 1)))
		cancel()
		if _, err := dialled(); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		wantClosed(t, peer)
	}
}
