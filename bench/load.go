package main

import (
	"context"
	"fmt"
	"sync"
	"time"
)

const (
	sliceLength = 200 * time.Millisecond
	minRounds   = 3
)

// A load is one workload on one proxy, with what has been measured so far.
type load struct {
	proxy   *proxy
	calls   []*call
	callers []*caller
	timed   bool

	clock   time.Duration // the proxy's CPU clock at the last reading
	elapsed time.Duration
	rounds  []sample
	times   timings
}

// A sample is the work done in one slice, and the proxy's CPU time for it.
type sample struct {
	cpu   time.Duration
	units int
}

type timings struct{ first, between, transit []time.Duration }

func newLoad(w workload, exchanges []exchange, p *proxy, conns int) *load {
	l := &load{proxy: p, timed: w.timed}
	for _, e := range exchanges {
		l.calls = append(l.calls, newCall(w, e, p.addr, p.kind == kindFinishline))
	}
	for range conns {
		l.callers = append(l.callers, &caller{addr: p.addr})
	}
	return l
}

func (l *load) close() {
	for _, c := range l.callers {
		c.close()
	}
}

// slice keeps every connection busy for length, waits for the calls still
// open, and records a sample.
func (l *load) slice(ctx context.Context, length time.Duration) error {
	start := time.Now()
	var (
		workers sync.WaitGroup
		mu      sync.Mutex
		total   int
	)
	for i, c := range l.callers {
		workers.Go(func() {
			units, times := l.callUntil(ctx, c, i, start.Add(length))
			mu.Lock()
			defer mu.Unlock()
			total += units
			l.times.first = append(l.times.first, times.first...)
			l.times.between = append(l.times.between, times.between...)
			l.times.transit = append(l.times.transit, times.transit...)
		})
	}
	workers.Wait()
	if err := ctx.Err(); err != nil {
		return err
	}
	if total == 0 {
		return fmt.Errorf("no call through %s succeeded: %w", l.proxy.name, l.proxy.failures.first)
	}
	clock, err := cpuTime(l.proxy.process.Pid)
	if err != nil {
		return fmt.Errorf("%s: %w", l.proxy.name, err)
	}
	l.rounds = append(l.rounds, sample{cpu: clock - l.clock, units: total})
	l.clock = clock
	l.elapsed += time.Since(start)
	return nil
}

func (l *load) callUntil(ctx context.Context, c *caller, next int, deadline time.Time) (units int, times timings) {
	var record *timings
	if l.timed {
		record = &times
		// Calls that start together would stay in step, and measure their wait for each other.
		time.Sleep(time.Duration(next*latencyWorkload.events) * pace / time.Duration(len(l.callers)))
	}
	for more := true; more; more = time.Now().Before(deadline) && ctx.Err() == nil {
		next++
		call := l.calls[next%len(l.calls)]
		if err := c.do(ctx, call, record); err != nil {
			c.close()
			l.proxy.failures.add(err)
			continue
		}
		units += call.units
	}
	return units, times
}

// takeTurns warms each proxy up, then gives them slices in turn until the first
// has been under load for duration.
func takeTurns(ctx context.Context, w workload, proxies []*proxy, conns int, duration time.Duration) ([]*load, error) {
	exchanges := w.exchanges()
	var loads []*load
	for _, p := range proxies {
		l := newLoad(w, exchanges, p, conns)
		defer l.close()
		if err := l.slice(ctx, sliceLength/2); err != nil {
			return nil, fmt.Errorf("%s: %w", w.name, err)
		}
		l.elapsed, l.rounds, l.times = 0, nil, timings{}
		loads = append(loads, l)
	}
	for round := 0; round < minRounds || loads[0].elapsed < duration; round++ {
		for i := range loads {
			if err := loads[(round+i)%len(loads)].slice(ctx, sliceLength); err != nil {
				return nil, fmt.Errorf("%s: %w", w.name, err)
			}
		}
	}
	return loads, nil
}
