package main

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"
)

const (
	memoryStreams   = 2000
	capacityStreams = 10000
	streamTargetKB  = 30
	// spareFiles is what a proxy may need beside two descriptors a stream.
	spareFiles = 20
)

func (r *rig) memoryTable(ctx context.Context) error {
	t := r.newTable("Memory for one open stream", "Target")
	for _, row := range []struct {
		section  string
		workload workload
		streams  int
		target   float64
	}{
		{"memory", heldSmall, memoryStreams, streamTargetKB},
		{"memory", heldLarge, memoryStreams, 0},
		{"memory", heldTLS, memoryStreams, 0},
		{"capacity", heldSmall, capacityStreams, 0},
	} {
		if !r.wants(row.section) {
			continue
		}
		streams := min(row.streams, (r.fileLimit-spareFiles)/2)
		cells := []string{fmt.Sprintf("%d streams at once, %d KB request", streams, max(row.workload.requestSize/kb, 1))}
		if row.workload.tls {
			cells[0] += ", TLS provider"
		}
		worst := 0.0
		for _, c := range r.contenders {
			size, finished, err := r.holdStreams(ctx, c, row.workload, streams)
			if err != nil {
				return fmt.Errorf("holding streams in %s: %w", c.name, err)
			}
			cell := fmt.Sprintf("%6.1f KB", size)
			if finished < streams {
				cell += fmt.Sprintf(", %d FAILED", streams-finished)
			}
			if c.kind == kindFinishline {
				worst = max(worst, size)
			}
			cells = append(cells, cell)
		}
		t.row(append(cells, compareToLimit(worst, row.target, " KB"))...)
		if streams < row.streams {
			fmt.Printf("\n%d streams were not tried: each takes two descriptors, and the limit of %d could not be raised.\n", row.streams, r.fileLimit)
		}
	}
	return nil
}

// holdStreams opens n streams at once through a new process of c. It returns
// the KB that each took, and how many of them then ended with the right body.
func (r *rig) holdStreams(ctx context.Context, c *contender, w workload, n int) (size float64, finished int, err error) {
	p, err := r.start(ctx, c, w.tls)
	if err != nil {
		return 0, 0, err
	}
	defer func() { _ = p.process.Stop() }()
	// A first stream brings the program's code into memory.
	if _, _, err := r.measureHeld(ctx, newLoad(w, w.exchanges(), p, 1)); err != nil {
		return 0, 0, err
	}
	return r.measureHeld(ctx, newLoad(w, w.exchanges(), p, n))
}

func (r *rig) measureHeld(ctx context.Context, l *load) (size float64, finished int, err error) {
	defer l.close()
	before, err := residentBytes(l.proxy.process.Pid)
	if err != nil {
		return 0, 0, err
	}
	open := l.each(r.conns, func(c *caller, call *call) error {
		if err := c.begin(ctx, call.wire); err != nil {
			return err
		}
		return c.readTo(call.ends[heldAfter-1])
	})
	if open == 0 {
		return 0, 0, fmt.Errorf("no stream opened: %w", l.proxy.failures.first)
	}
	time.Sleep(sliceLength) // lets the last streams come to rest
	after, err := residentBytes(l.proxy.process.Pid)
	if err != nil {
		return 0, 0, err
	}
	releaser := &caller{addr: r.direct.addr}
	defer releaser.close()
	if err := releaser.do(ctx, newCall(workload{}, exchange{id: releaseID, path: "/"}, releaser.addr, false), nil); err != nil {
		return 0, 0, fmt.Errorf("releasing the streams: %w", err)
	}
	finished = l.each(r.conns, func(c *caller, call *call) error {
		if err := c.finish(); err != nil {
			return err
		}
		// On a slow machine the streams wait long enough for a heartbeat.
		return call.check(bytes.ReplaceAll(c.body.Bytes(), []byte(": ping\n"), nil))
	})
	return float64(after-before) / kb / float64(open), finished, nil
}

// each runs step for every caller, a few at a time, and returns how many
// succeeded. A caller that fails is closed, and left out from then on.
func (l *load) each(parallel int, step func(*caller, *call) error) int {
	var workers sync.WaitGroup
	var succeeded atomic.Int64
	for worker := range parallel {
		workers.Go(func() {
			for i := worker; i < len(l.callers); i += parallel {
				if c := l.callers[i]; !c.failed {
					if err := step(c, l.calls[i%len(l.calls)]); err != nil {
						c.close()
						c.failed = true
						l.proxy.failures.add(err)
						continue
					}
					succeeded.Add(1)
				}
			}
		})
	}
	workers.Wait()
	return int(succeeded.Load())
}
