//go:build valkey

package store

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/valkey-io/valkey-go"

	"github.com/finishline/finishline/internal/turn"
)

// server is a valkey-server of the test's own, which saves nothing.
type server struct {
	t       *testing.T
	address string
	port    string
	dir     string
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
	s := &server{t: t, address: "127.0.0.1:" + port, port: port, dir: t.TempDir()}
	s.args = append([]string{"--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", s.dir, "--repl-diskless-sync-delay", "0"}, args...)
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

// awaitText waits until the reply to a command holds some text.
func (s *server) awaitText(text string, command ...string) {
	s.t.Helper()
	eventually(s.t, text, func() bool {
		reply, _ := s.do(command...).ToString()
		return strings.Contains(reply, text)
	}, true)
}

// wire stands between a replica and a server. On demand it loses bytes, holds them
// up, or leads new connections to another server.
type wire struct {
	url                       string
	target                    atomic.Pointer[server]
	loseRequests, loseReplies atomic.Bool
	stall                     atomic.Pointer[stall]

	mu    sync.Mutex
	conns []net.Conn
}

// A stall begins at the first request that holds its mark.
type stall struct {
	mark    string
	replies bool // it holds up replies, and lets requests through
	begun   atomic.Bool
	over    chan struct{}
}

// stallAt returns the function that ends the stall.
func (w *wire) stallAt(t *testing.T, mark string, replies bool) (end func()) {
	s := &stall{mark: mark, replies: replies, over: make(chan struct{})}
	w.stall.Store(s)
	end = sync.OnceFunc(func() { close(s.over) })
	t.Cleanup(end)
	return end
}

func newWire(s *server) *wire {
	listener := listen(s.t)
	w := &wire{url: "redis://" + listener.Addr().String()}
	w.target.Store(s)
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
			far, err := net.DialTimeout("tcp", w.target.Load().address, time.Second)
			if err != nil {
				near.Close()
				continue
			}
			w.mu.Lock()
			w.conns = append(w.conns, near, far)
			w.mu.Unlock()
			go w.carry(far, near, false)
			go w.carry(near, far, true)
		}
	}()
	return w
}

// faultyWriter is one direction of a wire.
type faultyWriter struct {
	wire    *wire
	to      io.Writer
	replies bool
}

func (f faultyWriter) Write(p []byte) (int, error) {
	if s := f.wire.stall.Load(); s != nil {
		if !f.replies && bytes.Contains(p, []byte(s.mark)) {
			s.begun.Store(true)
		}
		if s.begun.Load() && s.replies == f.replies {
			<-s.over
		}
	}
	if f.replies && f.wire.loseReplies.Load() || !f.replies && f.wire.loseRequests.Load() {
		return len(p), nil
	}
	return f.to.Write(p)
}

func (w *wire) carry(to, from net.Conn, replies bool) {
	_, _ = io.Copy(faultyWriter{w, to, replies}, from)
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

// The names in Valkey are spelt out again here, since replicas of other releases rely on them.
const signalChannel = "finishline:signals"

func invocationKey(k key) string       { return fmt.Sprintf("finishline:invocation:%x:%s", k.Owner, k.ID) }
func sessionKey(k key) string          { return fmt.Sprintf("finishline:session:{%x:%s}", k.Owner, k.ID) }
func callText(call turn.CallID) string { return fmt.Sprint(call) }

func (l *Ledger) replica() *replica { return l.backend.(*replica) }
