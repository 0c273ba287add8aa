// Package child builds and runs the servers that the benchmark and the soak put under load.
package child

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	module       = "github.com/finishline/finishline"
	startTimeout = 30 * time.Second
	stopTimeout  = 10 * time.Second
)

// Build compiles finishline into dir with the given build flags and returns the
// binary's path. The working directory must be inside the module.
func Build(ctx context.Context, dir string, flags ...string) (string, error) {
	binary := filepath.Join(dir, "finishline")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	args := slices.Concat([]string{"build", "-o", binary}, flags, []string{module})
	if output, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("building finishline: %w\n%s", err, output)
	}
	return binary, nil
}

// FreeAddrs returns n different loopback addresses that nothing listens on.
func FreeAddrs(ctx context.Context, n int) ([]string, error) {
	addrs := make([]string, n)
	for i := range addrs {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
		if err != nil {
			return nil, fmt.Errorf("finding a free port: %w", err)
		}
		defer func() { _ = listener.Close() }() // held to the end, so that no port comes twice
		addrs[i] = listener.Addr().String()
	}
	return addrs, nil
}

// A Process is a running server.
type Process struct {
	*os.Process

	logPath string
	exited  chan struct{}
	exit    error
}

// Start runs argv with its output in a file under dir, and waits until addr
// accepts connections. The process gets this one's environment without any
// FINISHLINE_ variable, plus env. It is killed when ctx ends.
func Start(ctx context.Context, dir, addr string, env []string, argv ...string) (*Process, error) {
	log, err := os.CreateTemp(dir, "*.log")
	if err != nil {
		return nil, fmt.Errorf("creating a log: %w", err)
	}
	defer func() { _ = log.Close() }()
	cmd := exec.CommandContext(ctx, argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "FINISHLINE_") }), env...)
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("starting %s: %w", argv[0], err)
	}
	p := &Process{Process: cmd.Process, logPath: log.Name(), exited: make(chan struct{})}
	go func() {
		p.exit = cmd.Wait()
		close(p.exited)
	}()
	if err := p.awaitListener(ctx, addr); err != nil {
		_ = p.Kill()
		return nil, fmt.Errorf("%s is not listening on %s: %w\n%s", argv[0], addr, err, p.Log())
	}
	return p, nil
}

func (p *Process) awaitListener(ctx context.Context, addr string) error {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	for {
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", addr)
		if err == nil {
			return conn.Close()
		}
		select {
		case <-p.exited:
			return errors.Join(errors.New("it exited"), p.exit)
		case <-ctx.Done():
			return err
		case <-time.After(10 * time.Millisecond):
		}
	}
}

// Exited is closed once the process has ended.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Stop sends SIGTERM, kills the process if that does not end it, and returns
// an error unless its exit status is 0.
func (p *Process) Stop() error {
	if p.Signal(syscall.SIGTERM) != nil {
		_ = p.Kill()
	}
	kill := time.AfterFunc(stopTimeout, func() { _ = p.Kill() })
	defer kill.Stop()
	<-p.exited
	return p.exit
}

// Log returns all that the process has written so far.
func (p *Process) Log() string {
	log, err := os.ReadFile(p.logPath)
	if err != nil {
		return err.Error()
	}
	return string(log)
}
