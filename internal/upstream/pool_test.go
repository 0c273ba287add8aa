package upstream

import (
	"bytes"
	"crypto/tls"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

// park puts a new connection in the pool.
func (s *server) park(p *Pool) (*Conn, net.Conn) {
	c, peer := s.connect(p)
	exchange(s.t, c, peer, okResponse)
	c.Release(true)
	return c, peer
}

func TestWhichConnectionsAreKept(t *testing.T) {
	cases := map[string]struct {
		response    string
		clean, kept bool
	}{
		"sized":               {okResponse, true, true},
		"chunked":             {chunkedHead + "2\r\nok\r\n0\r\nA: 1\r\n\r\n", true, true},
		"HTTP/1.0 keep-alive": {"HTTP/1.0 200 OK\r\nConnection: keep-alive\r\nContent-Length: 2\r\n\r\nok", true, true},
		"HTTP/1.0":            {"HTTP/1.0 200 OK\r\nContent-Length: 2\r\n\r\nok", true, false},
		"Connection: close":   {"HTTP/1.1 200 OK\r\nconnection: Close\r\nContent-Length: 2\r\n\r\nok", true, false},
		"bytes after the end": {okResponse + okResponse, true, false},
		"not clean":           {okResponse, false, false},
	}
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		for name, want := range cases {
			c, peer := s.connect(p)
			exchange(t, c, peer, want.response)
			c.Release(want.clean)
			switch kept := p.Idle() == c; {
			case kept != want.kept:
				t.Errorf("%s: kept %t", name, kept)
			case kept:
				exchange(t, c, peer, okResponse)
			default:
				wantClosed(t, peer)
			}
		}
	})
}

func TestAnExchangeThatIsNotOverClosesItsConnection(t *testing.T) {
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		for _, answered := range []string{"", chunkedHead} {
			c, peer := s.park(p)
			p.Idle()
			if must(io.WriteString(peer, answered)) > 0 {
				c.Until(time.Now().Add(long))
				check(c.ReadHead(new(fasthttp.ResponseHeader), false))
			}
			c.Release(true)
			wantClosed(t, peer)
		}
	})
}

func TestIdleGivesTheNewestThatIsStillGood(t *testing.T) {
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		older, _ := s.park(p)
		newer, _ := s.park(p)
		_, closed := s.park(p)
		_, talkative := s.park(p)
		check(closed.Close())
		must(io.WriteString(talkative, "HTTP/1.1 408 Request Timeout\r\n\r\n"))
		time.Sleep(20 * time.Millisecond) // not every system's loopback delivers within the write
		if got := []*Conn{p.Idle(), p.Idle(), p.Idle()}; !slices.Equal(got, []*Conn{newer, older, nil}) {
			t.Errorf("got %v, want %p, %p and no more", got, newer, older)
		}
		wantClosed(t, talkative)
	})
}

func TestSweepsCloseWhatStaysIdle(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.pool("http://"+s.address(), nil)
	// sweep stands in for the timer, which must be running.
	sweep := func() {
		p.mu.Lock()
		running := p.reaper != nil && p.reaper.Stop()
		p.mu.Unlock()
		if !running {
			t.Fatal("no sweep is due")
		}
		p.sweep()
	}
	_, forgotten := s.park(p)
	used, peer := s.park(p)
	for range sweepsToExpire {
		sweep()
		if p.Idle() != used {
			t.Fatal("a connection in use was closed")
		}
		exchange(t, used, peer, okResponse)
		used.Release(true)
	}
	wantClosed(t, forgotten)
	for range sweepsToExpire {
		sweep()
	}
	wantClosed(t, peer)
	if p.reaper != nil {
		t.Error("an empty pool is still swept")
	}
}

func TestAFullPoolKeepsNoMore(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.pool("http://"+s.address(), nil)
	first, _ := s.park(p)
	for range maxIdle - 1 {
		p.put(first)
	}
	_, peer := s.park(p)
	wantClosed(t, peer)
}

func TestAClosedPoolDialsAndKeepsNothing(t *testing.T) {
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		_, before := s.park(p)
		p.Close()
		wantClosed(t, before)
		_, after := s.park(p)
		wantClosed(t, after)
	})
}

// gathered keeps writes until its owner sends them together.
type gathered struct {
	net.Conn
	kept *bytes.Buffer
}

func (g *gathered) Write(p []byte) (int, error) {
	if g.kept != nil {
		return g.kept.Write(p)
	}
	return g.Conn.Write(p)
}

func TestAGoodbyeThatCameWithTheResponseIsHeeded(t *testing.T) {
	t.Parallel()
	s, under := newServer(t), new(gathered)
	p := s.pool("https://"+s.address(), nil)
	c, peer := s.connect(p, func(conn net.Conn) net.Conn { under.Conn = conn; return under })
	under.kept = new(bytes.Buffer)
	must(io.WriteString(peer, okResponse))
	check(peer.(*tls.Conn).CloseWrite())
	check(under.SetDeadline(time.Now().Add(long)))
	must(under.kept.WriteTo(under.Conn))
	check(c.ReadHead(new(fasthttp.ResponseHeader), false))
	if body, _ := readBody(c); body != "ok" {
		t.Fatalf("body %q", body)
	}
	c.Release(true)
	if p.Idle() != nil {
		t.Error("the connection was kept")
	}
}
