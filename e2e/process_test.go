package e2e

import (
	"bytes"
	"cmp"
	"context"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"
)

const (
	// patience bounds every wait. Only a failing test uses it up.
	patience = time.Minute

	apiKey = "dummy-key"
)

func bounded(t *testing.T) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	t.Cleanup(cancel)
	return ctx
}

// eventually polls for a change in another process.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !happened(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func python() string { return cmp.Or(os.Getenv("PYTHON"), "python3") }

// command returns a command that sees none of the developer's own keys, base
// URLs or finishline settings, and goes straight to loopback.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "FINISHLINE_") || strings.HasPrefix(entry, "OPENAI_") ||
			strings.HasPrefix(entry, "ANTHROPIC_") || strings.HasPrefix(entry, "OLLAMA_") || strings.HasPrefix(entry, "LLAMA_")
	})
	cmd.Env = append(cmd.Env, "OPENAI_API_KEY="+apiKey, "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1")
	return cmd
}

// process is a child that lives until it is killed or its test ends.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// start runs cmd, and shows what it logged if the test fails.
func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	var log bytes.Buffer
	cmd.Stderr = &log
	if cmd.Stdout == nil {
		cmd.Stdout = &log
	}
	must(t, cmd.Start())
	p := &process{cmd: cmd, exited: make(chan struct{})}
	go func() {
		_ = cmd.Wait() // being killed is the usual end
		close(p.exited)
	}()
	t.Cleanup(func() {
		p.kill()
		if t.Failed() && log.Len() > 0 {
			t.Logf("%s logged:\n%s", cmd.Args[0], &log)
		}
	})
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have exited already
	<-p.exited
}

// awaitListener waits until the process accepts connections at address.
func (p *process) awaitListener(t *testing.T, address string) {
	t.Helper()
	eventually(t, address+" is open", func() bool {
		select {
		case <-p.exited:
			t.Fatalf("%s: %v", p.cmd.Args[0], p.cmd.ProcessState)
		default:
		}
		conn, err := net.Dial("tcp", address)
		return err == nil && conn.Close() == nil
	})
}

// freeAddresses returns n different loopback addresses that nothing listens on.
func freeAddresses(t *testing.T, n int) []string {
	t.Helper()
	addresses := make([]string, n)
	for i := range addresses {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		addresses[i] = listener.Addr().String()
	}
	return addresses
}
