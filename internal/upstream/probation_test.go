package upstream

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"time"

	"github.com/valyala/fasthttp"
)

const (
	okStream = chunkedHead + "2\r\nok\r\n0\r\n\r\n"
	// announcedStream has the header of llama-server.
	announcedStream = "HTTP/1.1 200 OK\r\nKeep-Alive: timeout=5, max=100\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n"
)

// provider gives one response to every request.
type provider struct {
	closes                atomic.Bool // just after the response, without reading any more
	connections, requests atomic.Int32
}

func (s *server) provide(p *Pool, response string) *provider {
	pr := new(provider)
	go func() {
		for conn, err := s.listener.Accept(); err == nil; conn, err = s.listener.Accept() {
			pr.connections.Add(1)
			go pr.serve(conn, p.tls != nil, response)
		}
	}()
	return pr
}

func (pr *provider) serve(conn net.Conn, overTLS bool, response string) {
	defer conn.Close()
	if overTLS {
		conn = secure(conn)
	}
	for {
		if _, err := io.ReadFull(conn, make([]byte, len("request"))); err != nil {
			return
		}
		pr.requests.Add(1)
		closes := pr.closes.Load()
		_, _ = io.WriteString(conn, response)
		if closes {
			time.Sleep(time.Millisecond)
			return
		}
	}
}

// backToBack makes calls as the proxy does, and returns how many got no answer.
func backToBack(t *testing.T, p *Pool, calls int) (lost int) {
	for range calls {
		c := p.Idle()
		if c == nil {
			c = must(p.Dial(t.Context()))
		}
		err := c.Write([]byte("request"), long, time.Time{})
		if err == nil {
			err = readHead(c)
		}
		if err != nil {
			lost++
		} else if body, _ := readBody(c); body != "ok" {
			t.Fatalf("body %q", body)
		}
		c.Release(err == nil)
	}
	return lost
}

func TestNoCallIsLostToAProviderThatClosesAfterEachStream(t *testing.T) {
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		pr := s.provide(p, announcedStream)
		pr.closes.Store(true)
		if lost := backToBack(t, p, 100); lost != 0 || pr.requests.Load() != 100 {
			t.Errorf("%d of 100 calls were lost, and the provider read %d", lost, pr.requests.Load())
		}
	})
}

func TestASoundProviderNeedsOneConnection(t *testing.T) {
	for name, response := range map[string]string{"sized": okResponse, "streams": okStream, "streams with Keep-Alive": announcedStream} {
		t.Run(name, func(t *testing.T) {
			overBoth(t, func(t *testing.T, s *server, p *Pool) {
				pr := s.provide(p, response)
				if lost := backToBack(t, p, 50); lost != 0 || pr.connections.Load() != 1 {
					t.Errorf("%d calls were lost, on %d connections", lost, pr.connections.Load())
				}
			})
		})
	}
}

func TestAProviderThatChangesItsHabitIsFollowed(t *testing.T) {
	for name, response := range map[string]string{"sized": okResponse, "streams": okStream} {
		t.Run(name, func(t *testing.T) {
			overBoth(t, func(t *testing.T, s *server, p *Pool) {
				pr := s.provide(p, response)
				backToBack(t, p, 2)
				pr.closes.Store(true)
				if lost := backToBack(t, p, 50); lost > 1 {
					t.Errorf("%d calls were lost; the first should have been a warning", lost)
				}

				pr.closes.Store(false)
				for limit := time.Now().Add(long); ; time.Sleep(closingTime / 5) {
					before := pr.connections.Load()
					if backToBack(t, p, 20) == 0 && pr.connections.Load() == before {
						break
					}
					if time.Now().After(limit) {
						t.Fatal("connections are never used again")
					}
				}
			})
		})
	}
}

func TestAnEarlyCloseOfAnIdleConnectionIsAWarning(t *testing.T) {
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		for _, age := range []time.Duration{closingTime, -long} {
			c, peer := s.park(p)
			check(peer.Close())
			for c.socket.Quiet() {
				time.Sleep(time.Millisecond)
			}
			c.idleSince = time.Now().Add(-age)
			if p.Idle() != nil || (p.afterSized.owed > 0) != (age < closingTime) {
				t.Errorf("closed after %v: %d proofs are owed", age, p.afterSized.owed)
			}
		}
	})
}

func TestKeepAliveLimits(t *testing.T) {
	cases := []struct {
		header    string
		responses int
		idle      time.Duration
		allowed   bool
	}{
		{"X: 1", 1000, time.Hour, true},
		{"Keep-Alive: timeout=5, max=100", 99, 3900 * time.Millisecond, true},
		{"Keep-Alive: timeout=5, max=100", 1, 4 * time.Second, false},
		{"Keep-Alive: timeout=5, max=100", 100, 0, false},
		{`keep-alive: Max=9,Timeout="1"`, 1, 400 * time.Millisecond, true},
		{`keep-alive: Max=9,Timeout="1"`, 1, 500 * time.Millisecond, false},
		{"Keep-Alive: timeout=0", 1, 0, false},
		{"Keep-Alive: max=1", 1, 0, false},
		{"Keep-Alive: timeout=soon, max=-1, 300", 1000, 20 * time.Second, true},
		{"Keep-Alive: timeout=99999999999999999999", 1, 20 * time.Second, true},
	}
	for _, c := range cases {
		var h fasthttp.ResponseHeader
		h.DisableNormalizing()
		check(parseHead(&h, []byte("HTTP/1.1 200 OK\r\n"+c.header+"\r\n\r\n")))
		var k keepAlive
		for range c.responses {
			k.note(&h)
		}
		if k.allows(c.idle) != c.allowed {
			t.Errorf("%s, after %d responses and %v: allowed is %t", c.header, c.responses, c.idle, !c.allowed)
		}
	}
}

func TestAConnectionNearItsAnnouncedTimeOutIsNotUsed(t *testing.T) {
	overBoth(t, func(t *testing.T, s *server, p *Pool) {
		c, peer := s.connect(p)
		exchange(t, c, peer, "HTTP/1.1 200 OK\r\nKeep-Alive: timeout=5\r\nContent-Length: 2\r\n\r\nok")
		c.Release(true)
		c.idleSince = c.idleSince.Add(-4 * time.Second)
		if p.Idle() != nil {
			t.Error("the connection was used")
		}
		wantClosed(t, peer)
	})
}
