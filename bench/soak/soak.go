package main

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/finishline/finishline/bench/internal/child"
	"github.com/finishline/finishline/internal/fakellm"
)

const (
	// shortestRun slows a run of few calls, so that it has time for each kind of outage.
	shortestRun   = 25 * time.Second
	progressEvery = 10 * time.Second
	// maxViolations ends a run whose verdict is plain.
	maxViolations = 1000
)

// A soak is one run.
type soak struct {
	options
	tally   *tally
	repeats *repeatLog

	providers    *providers
	providerURLs [2]string // reloads move between them
	valkey       *valkey
	replicas     []*replica
	health       [replicaCount]health

	begun           int // calls handed to the callers
	lastOutageBegun chan struct{}
}

func newSoak(o options, tally *tally) *soak {
	return &soak{options: o, tally: tally, repeats: newRepeatLog(time.Now()), providers: &providers{tally: tally}, lastOutageBegun: make(chan struct{})}
}

func (s *soak) warmUpCalls() int { return s.calls / 5 }

// storeSize is small enough for the warm-up of a long run to fill each replica's
// records in memory, but always has room for the calls that are open.
func (s *soak) storeSize() int { return max(min(s.warmUpCalls()/8, 8192), 4*s.callers) }

func (s *soak) run(ctx context.Context, dir string) error {
	ctx, kill := context.WithCancel(ctx)
	defer s.awaitExits()
	defer kill()
	s.tally.abandoned = ctx.Done()
	for i := range s.providerURLs {
		server, err := fakellm.Start(s.providers.answer)
		if err != nil {
			return err
		}
		defer server.Close()
		s.providerURLs[i] = server.URL
	}
	if err := s.startServers(ctx, dir); err != nil {
		return err
	}
	began := time.Now()
	err := s.exercise(ctx)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	took := time.Since(began)
	for _, r := range s.replicas {
		r.stop(s.tally)
	}
	if err := errors.Join(err, s.valkey.stop()); err != nil {
		return err
	}
	return s.report(took)
}

func (s *soak) startServers(ctx context.Context, dir string) error {
	valkey, err := startValkey(ctx, dir)
	if err != nil {
		return err
	}
	s.valkey = valkey
	if s.binary == "" {
		s.binary, err = child.Build(ctx, dir, fmt.Sprintf("-race=%t", s.race))
		if err != nil {
			return err
		}
	}
	for i := range replicaCount {
		r, err := s.startReplica(ctx, dir, i)
		if err != nil {
			return err
		}
		s.replicas = append(s.replicas, r)
	}
	return s.awaitStore(ctx)
}

// awaitExits waits for the servers, which end with the run's context at the latest.
func (s *soak) awaitExits() {
	for _, r := range s.replicas {
		<-r.Exited()
	}
	if s.valkey != nil {
		<-s.valkey.process.Exited()
	}
}

func (s *soak) exercise(ctx context.Context) error {
	err := s.eachReplica(func(r *replica, h *health) (err error) {
		r.client.CloseIdleConnections()
		time.Sleep(500 * time.Millisecond) // for it to notice that, and to subscribe to Valkey
		h.start, err = r.scrape(ctx)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.runPhase(ctx, s.warmUpCalls(), false); err != nil {
		return err
	}
	err = s.eachReplica(func(r *replica, h *health) (err error) {
		h.unfilled = max(2*s.storeSize()-int(r.begun.Load()), 0) // calls with an id and without have a pool each
		_, h.warmHeap, err = s.rest(ctx, r, h.closed)
		return err
	})
	if err != nil {
		return err
	}
	if err := s.runPhase(ctx, s.calls, true); err != nil {
		return err
	}
	err = s.eachReplica(func(r *replica, h *health) (err error) {
		h.end, h.endHeap, err = s.rest(ctx, r, h.idle)
		h.peak = peakResident(r.Pid)
		return err
	})
	if err == nil {
		s.checkEnd()
	}
	return err
}

func (s *soak) eachReplica(do func(*replica, *health) error) error {
	var all sync.WaitGroup
	errs := make([]error, len(s.replicas))
	for i, r := range s.replicas {
		all.Go(func() { errs[i] = do(r, &s.health[i]) })
	}
	all.Wait()
	return errors.Join(errs...)
}

func (s *soak) checkEnd() {
	outcomes, recoveries := map[string]int{}, 0
	for i, h := range s.health {
		h.check(s.replicas[i].name, s.tally)
		recoveries += h.end.recoveries
		for status, n := range h.end.outcomes {
			outcomes[status] += n
		}
	}
	s.tally.checkMetrics(outcomes, recoveries)
	s.repeats.check(s.tally)
	s.tally.checkCoverage()
}

// runPhase goes on until total calls have been made, with reloads meanwhile, and perhaps outages.
// The servers outlive a failure here, so that their logs can be checked.
func (s *soak) runPhase(ctx context.Context, total int, outages bool) error {
	phase, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var troubles sync.WaitGroup
	stop := make(chan struct{})
	keep := func(trouble func() error) {
		troubles.Go(func() {
			if err := trouble(); err != nil {
				fail(err)
			}
		})
	}
	for _, r := range s.replicas {
		keep(func() error { return s.keepReloading(ctx, r, stop) })
	}
	if outages {
		keep(func() error { return s.keepFailing(ctx, stop) })
	}

	var callers sync.WaitGroup
	turns := make(chan [2]int) // the first call's number, and the size
	for range s.callers {
		callers.Go(func() { s.playTurns(ctx, turns) })
	}
	if err := s.deal(phase, turns, total); err != nil {
		fail(err)
	}
	close(turns)
	close(stop)
	callers.Wait()
	troubles.Wait()
	return context.Cause(phase)
}

// deal hands turns to the callers until total calls have begun.
func (s *soak) deal(ctx context.Context, turns chan<- [2]int, total int) error {
	start, first, reported := time.Now(), s.begun, s.begun
	progress := time.NewTicker(progressEvery)
	defer progress.Stop()
	for s.begun < total {
		time.Sleep(time.Until(start.Add(time.Duration(s.begun-first) * shortestRun / time.Duration(s.calls))))
		if s.begun > s.calls/10*9 { // some calls are kept for the last kind of outage
			await(ctx, s.lastOutageBegun, restLimit)
		}
		size := min(turnSize(s.begun), total-s.begun)
		select {
		case turns <- [2]int{s.begun, size}:
			s.begun += size
		case <-progress.C:
			violations := s.tally.total(counts...)
			fmt.Fprintf(s.tally.out, "%s of %s calls, %d a second, %d violations\n",
				number(s.begun), number(s.calls), (s.begun-reported)/int(progressEvery.Seconds()), violations)
			reported = s.begun
			if violations > maxViolations {
				return fmt.Errorf("stopped after %d violations", violations)
			}
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (s *soak) playTurns(ctx context.Context, turns <-chan [2]int) {
	var own []*caller
	for _, r := range s.replicas {
		c := &caller{addr: r.addr}
		defer c.hangUp(false)
		own = append(own, c)
	}
	for next := range turns {
		t := &turn{turnPlan: newTurnPlan(s.seed, next[0], next[1]), soak: s}
		t.play(ctx, own)
	}
}
