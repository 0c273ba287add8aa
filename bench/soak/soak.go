package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/finishline/finishline/bench/internal/child"
	"github.com/finishline/finishline/internal/fakellm"
)

const (
	reloadEvery = 500 * time.Millisecond
	// hangUpLimit is how long the proxy may take to notice that a caller left. It
	// is generous, for a busy machine, but below idleTimeout, which would hide a miss.
	hangUpLimit = 4 * time.Second
	idleTimeout = 5 * time.Second

	configFormat = `listen: %s
admin_listen: %s
providers:
  fake: {base_url: %q}
timeouts: {idle: %s}
store: {max_invocations: %d}
`
)

// A soak is one run.
type soak struct {
	options
	tally   *tally
	pending sync.Map     // id to *openCall, until the provider has the request
	begun   atomic.Int64 // calls started so far

	proxy           *child.Process
	addr, adminAddr string
	client          *http.Client // for all but the calls themselves
}

func (s *soak) warmUpCalls() int { return s.calls / 5 }

// storeSize is small enough for the warm-up to fill the store, but always has room
// for the calls that are open.
func (s *soak) storeSize() int { return max(min(s.warmUpCalls()/4, 2000), 4*s.callers) }

func (s *soak) run(ctx context.Context, dir string) error {
	provider, err := fakellm.Start(s.answer)
	if err != nil {
		return err
	}
	defer provider.Close()
	if err := s.startProxy(ctx, dir, provider.URL); err != nil {
		return err
	}
	s.client = &http.Client{Timeout: callTimeout, Transport: &http.Transport{MaxIdleConnsPerHost: s.callers}}
	fmt.Printf("%d calls, %d at once, seed %d\n", s.calls, s.callers, s.seed)
	err = s.exercise(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.client.CloseIdleConnections()
	s.stopProxy()
	if err != nil {
		return err
	}
	return s.tally.verdict()
}

func (s *soak) startProxy(ctx context.Context, dir, providerURL string) error {
	addrs, err := child.FreeAddrs(ctx, 2)
	if err != nil {
		return err
	}
	s.addr, s.adminAddr = addrs[0], addrs[1]
	config := filepath.Join(dir, "config.yaml")
	if err := os.WriteFile(config, fmt.Appendf(nil, configFormat, s.addr, s.adminAddr, providerURL, idleTimeout, s.storeSize()), 0o600); err != nil {
		return fmt.Errorf("writing the config: %w", err)
	}
	if s.binary == "" {
		s.binary, err = child.Build(ctx, dir, fmt.Sprintf("-race=%t", s.race))
		if err != nil {
			return err
		}
	}
	s.proxy, err = child.Start(ctx, dir, s.adminAddr, nil, s.binary, "--config", config)
	return err
}

// stopProxy ends the proxy and checks how it exited and what it logged.
func (s *soak) stopProxy() {
	err := s.proxy.Stop()
	log := s.proxy.Log()
	if err != nil {
		s.tally.violation("the proxy did not exit with status 0", fmt.Sprintf("%v; its log ends:\n%s", err, log[max(0, len(log)-2000):]))
	}
	for _, sign := range []string{tagPrefix, "DATA RACE", "panic", "fatal error"} {
		if at := strings.Index(log, sign); at >= 0 {
			line := strings.LastIndexByte(log[:at], '\n') + 1
			s.tally.violation("the log has "+sign, fmt.Sprintf("\n%.4000s", log[line:]))
		}
	}
}

func (s *soak) exercise(ctx context.Context) error {
	start, err := s.scrapeUntil(ctx, 0, func(vitals) bool { return true })
	if err != nil {
		return err
	}
	if err := s.makeCalls(ctx, s.warmUpCalls()); err != nil {
		return err
	}
	if _, err := s.rest(ctx, func(v vitals) bool { return v.descriptors <= start.descriptors }); err != nil {
		return err
	}
	warmHeap, err := s.liveHeap(ctx)
	if err != nil {
		return err
	}
	if err := s.makeCalls(ctx, s.calls); err != nil {
		return err
	}
	return s.checkRest(ctx, start, warmHeap)
}

// makeCalls goes on until total calls have been made, reloading the proxy meanwhile.
func (s *soak) makeCalls(ctx context.Context, total int) error {
	numbers := make(chan int)
	var callers sync.WaitGroup
	defer callers.Wait()
	defer close(numbers)
	for range s.callers {
		callers.Go(func() {
			c := &caller{soak: s}
			defer c.hangUp(false)
			for number := range numbers {
				s.makeCall(ctx, c, newPlan(s.seed, number))
			}
		})
	}
	reload := time.NewTicker(reloadEvery)
	defer reload.Stop()
	for next := int(s.begun.Load()); next < total; {
		select {
		case numbers <- next:
			next = int(s.begun.Add(1))
			if next%10000 == 0 {
				fmt.Printf("%d calls begun\n", next)
			}
		case <-reload.C:
			if err := s.proxy.Signal(syscall.SIGHUP); err != nil {
				return fmt.Errorf("reloading: %w", err)
			}
		case <-s.proxy.Exited():
			return errors.New("the proxy exited")
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return nil
}

func (s *soak) makeCall(ctx context.Context, c *caller, p *plan) {
	f := &openCall{plan: p, arrived: make(chan struct{})}
	s.pending.Store(p.id(), f)
	s.tally.count(p)
	if err := c.call(ctx, f); err != nil {
		s.tally.violation("a call could not be made", fmt.Sprintf("%v: %v", p, err))
		return
	}
	if broken := judge(p, c.result); broken != "" {
		s.tally.violation(broken, fmt.Sprintf("%v: status %d, clean end %t, error %v, %d bytes ending %q",
			p, c.status, c.clean, c.err, len(c.body), c.body[max(0, len(c.body)-600):]))
	}
	if await(ctx, f.arrived, hangUpLimit) != nil {
		s.tally.violation("a call never reached the provider", p.String())
	} else if await(ctx, f.seen.Done(), hangUpLimit) != nil {
		s.tally.violation("the provider's connection stayed open", p.String())
	}
	if err := s.checkInvocation(ctx, p, c.result); err != nil {
		s.tally.violation("an invocation is wrong", fmt.Sprintf("%v: %v", p, err))
	}
}
