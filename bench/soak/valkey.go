package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"sync/atomic"
	"time"

	"github.com/finishline/finishline/bench/internal/child"
)

// valkeyHost is a loopback address from which no connection is made. On 127.0.0.1, one
// could take the server's port while it restarts.
const valkeyHost = "127.0.0.2"

// outageRound is the order of the outages, with their lengths. A lease lasts 5 s.
var outageRound = []struct {
	kind   kind
	length time.Duration
}{{shortStall, 2 * time.Second}, {restart, time.Second}, {longStall, 6 * time.Second}}

// A valkey is the server that two of the replicas share.
type valkey struct {
	process   *child.Process
	dir, addr string
	peak      int // resident bytes, of the processes that have ended

	changes atomic.Int64 // odd from the start of an outage until the replicas have recovered
}

// An outageMark is a point in the series of outages.
type outageMark int64

func (v *valkey) mark() outageMark { return outageMark(v.changes.Load()) }

// outageSince reports whether there has been an outage at any time since the mark.
func (v *valkey) outageSince(m outageMark) bool { return m%2 == 1 || v.mark() != m }

// downSince reports whether one outage has lasted since the mark.
func (v *valkey) downSince(m outageMark) bool { return m%2 == 1 && v.mark() == m }

func startValkey(ctx context.Context, dir string) (*valkey, error) {
	if _, err := exec.LookPath("valkey-server"); err != nil {
		return nil, fmt.Errorf("the soak needs Valkey: %w", err)
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", valkeyHost+":0")
	if err != nil {
		return nil, fmt.Errorf("finding a free port: %w", err)
	}
	v := &valkey{dir: dir, addr: listener.Addr().String()}
	_ = listener.Close()
	return v, v.start(ctx)
}

// start runs the server. Its one save point is never reached, and makes it save at SIGTERM.
func (v *valkey) start(ctx context.Context) error {
	_, port, _ := net.SplitHostPort(v.addr) // the address is a listener's
	process, err := child.Start(ctx, v.dir, v.addr, nil, "valkey-server",
		"--bind", valkeyHost, "--port", port, "--dir", v.dir, "--save", "86400 1", "--rdbcompression", "no", "--maxmemory", "1gb")
	if err == nil {
		v.process = process
	}
	return err
}

func (v *valkey) stop() error {
	v.peak = max(v.peak, peakResident(v.process.Pid))
	if err := v.process.Stop(); err != nil {
		return fmt.Errorf("stopping Valkey: %w\n%s", err, v.process.Log())
	}
	return nil
}

// fail keeps the server from answering for a while.
func (v *valkey) fail(ctx context.Context, k kind, length time.Duration) error {
	if k == restart {
		if err := v.stop(); err != nil {
			return err
		}
		await(ctx, nil, length)
		return v.start(ctx)
	}
	if err := suspend(v.process.Process, true); err != nil {
		return fmt.Errorf("stalling Valkey: %w", err)
	}
	await(ctx, nil, length)
	return suspend(v.process.Process, false)
}

// keepFailing makes outages until stop is closed. One counts only if it turned a call away.
func (s *soak) keepFailing(ctx context.Context, stop <-chan struct{}) error {
	between := min(2*time.Second+time.Duration(s.calls)*time.Second/40000, 20*time.Second)
	for i := 0; !await(ctx, stop, between) && ctx.Err() == nil; i++ {
		outage, refused := outageRound[i%len(outageRound)], s.tally.times(refusedInOutage)
		if i == len(outageRound)-1 {
			close(s.lastOutageBegun)
		}
		s.valkey.changes.Add(1)
		if err := s.valkey.fail(ctx, outage.kind, outage.length); err != nil {
			return err
		}
		if err := s.awaitStore(ctx); err != nil {
			return fmt.Errorf("after an outage (%s): %w", outage.kind, err)
		}
		s.valkey.changes.Add(1)
		if s.tally.times(refusedInOutage) > refused {
			s.tally.note(outage.kind)
		}
	}
	return nil
}

// awaitStore waits until every replica can look a record up.
func (s *soak) awaitStore(ctx context.Context) error {
	deadline := time.Now().Add(restLimit)
	for _, r := range s.replicas {
		for {
			_, err := fetch(ctx, r.client, http.MethodGet, "http://"+r.addr+"/v1/invocations/no-such-turn", "Bearer none")
			if errors.Is(err, errNotFound) {
				break
			}
			if !errors.Is(err, errUnavailable) || time.Now().After(deadline) {
				return errors.Join(fmt.Errorf("%s does not reach its store", r.name), err)
			}
			time.Sleep(50 * time.Millisecond)
		}
	}
	return nil
}
