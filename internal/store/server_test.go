//go:build valkey

package store

import (
	"io"
	"net"
	"os/exec"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"
)

// server is a valkey-server of the test's own, which saves nothing.
type server struct {
	t       *testing.T
	address string
	args    []string
	process *exec.Cmd
	client  valkey.Client
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func freePort(t *testing.T) string {
	listener := listen(t)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func startServer(t *testing.T, args ...string) *server {
	port := freePort(t)
	s := &server{t: t, address: "127.0.0.1:" + port}
	s.args = append([]string{"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", t.TempDir()}, args...)
	t.Cleanup(s.kill)
	s.start()
	return s
}

func (s *server) url() string { return "redis://" + s.address }

func (s *server) start() {
	process := exec.Command("valkey-server", s.args...)
	if err := process.Start(); err != nil {
		s.t.Fatal(err)
	}
	s.process = process
	eventually(s.t, "valkey-server", func() error {
		client, err := valkey.NewClient(valkey.ClientOption{InitAddress: []string{s.address}, DisableCache: true, ForceSingleClient: true})
		if err == nil {
			s.client = client
		}
		return err
	}, nil)
}

func (s *server) kill() {
	if s.client != nil {
		s.client.Close()
	}
	if s.process != nil {
		_ = s.process.Process.Kill()
		_ = s.process.Wait()
	}
	s.client, s.process = nil, nil
}

func (s *server) do(command ...string) *valkey.ValkeyMessage {
	s.t.Helper()
	reply, err := s.client.Do(s.t.Context(), s.client.B().Arbitrary(command...).Build()).ToMessage()
	if err != nil {
		s.t.Fatal(command, err)
	}
	return &reply
}

// wire stands between a replica and the server, and loses bytes on demand.
type wire struct {
	url                       string
	loseRequests, loseReplies atomic.Bool

	mu    sync.Mutex
	conns []net.Conn
}

func newWire(s *server) *wire {
	listener := listen(s.t)
	w := &wire{url: "redis://" + listener.Addr().String()}
	s.t.Cleanup(func() {
		listener.Close()
		w.mend()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.DialTimeout("tcp", s.address, time.Second)
			if err != nil {
				near.Close()
				continue
			}
			w.mu.Lock()
			w.conns = append(w.conns, near, far)
			w.mu.Unlock()
			go carry(far, near, &w.loseRequests)
			go carry(near, far, &w.loseReplies)
		}
	}()
	return w
}

type lossyWriter struct {
	to   io.Writer
	lose *atomic.Bool
}

func (w lossyWriter) Write(p []byte) (int, error) {
	if w.lose.Load() {
		return len(p), nil
	}
	return w.to.Write(p)
}

func carry(to, from net.Conn, lose *atomic.Bool) {
	_, _ = io.Copy(lossyWriter{to, lose}, from)
	to.Close()
}

// mend stops the loss, and closes the connections that it has spoiled.
func (w *wire) mend() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, conn := range w.conns {
		conn.Close()
	}
	w.conns = nil
	w.loseRequests.Store(false)
	w.loseReplies.Store(false)
}
