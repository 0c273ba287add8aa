package store

import (
	"context"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

// Background writes are those that no caller waits for: copies of local records
// to Valkey, and retries of writes that failed in an outage.
const (
	copiers    = 32 // their commands share one pipelined connection
	maxCopies  = 8192
	maxRetries = 50_000
	retryFor   = 10 * time.Minute
)

type pendingCopy struct {
	callRef
	// Valkey may still show the call as running, and would mark it abandoned
	// when its lease ends; or a poll may need the record. So this copy is retried if it fails.
	overwrites bool
}

type pendingRetry struct {
	write   func() error
	expires time.Time
}

// copyLater queues a copy to Valkey of the record of a call that sent no id.
func (r *replica) copyLater(c pendingCopy) {
	r.copiesDue.Add(1)
	select {
	case r.copies <- c:
	default:
		r.copiesDue.Add(-1)
		r.valkey.conn.warn("the store is behind; some calls that sent no id can be read only on this replica")
		r.retryCopy(c)
	}
}

func (r *replica) runCopies(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case c := <-r.copies:
			if r.copy(c) != nil {
				r.retryCopy(c)
			}
			r.copiesDue.Add(-1)
		}
	}
}

func (r *replica) retryCopy(c pendingCopy) {
	if c.overwrites {
		r.retry(func() error { return r.copy(c) })
	}
}

// copy merges the local record, as it is now, into Valkey, so copies may run in
// any order. A running call is told of any interrupt or cancel that it missed.
func (r *replica) copy(c pendingCopy) error {
	l := r.ledger
	local := l.running.invocation(c.key, c.call)
	running := local != nil
	if !running {
		local, _ = l.anonymous.find(c.key, l.now())
	}
	if local == nil {
		return nil
	}
	if !running && !c.overwrites {
		if r.nearlyFull.Load() {
			return nil // the room is kept for named invocations and sessions
		}
		if created, err := r.valkey.create(c.key, local); created || err != nil {
			return err
		}
	}
	inv, err := r.valkey.update(c.key, func(inv *turn.Invocation) (bool, error) {
		changed := l.merge(inv, c.call, local)
		// The call is looked for after the record was read, so one that has settled is never put back.
		rejoined := running && l.running.has(c.call) && inv.Rejoin(c.call, l.now())
		return changed || rejoined, nil
	})
	if err == nil && running {
		l.running.signal(c.call, inv.Seal, l.now())
	}
	return err
}

// retry queues write to be tried until it succeeds. It must be safe to repeat.
func (r *replica) retry(write func() error) {
	r.retriesMu.Lock()
	defer r.retriesMu.Unlock()
	if len(r.retries) >= maxRetries {
		r.valkey.conn.warn("too many writes are waiting for the store; the usage of some calls is lost")
		return
	}
	r.retries = append(r.retries, pendingRetry{write, time.Now().Add(retryFor)})
}

// runRetries works through the retries for a bounded time, so that leases are
// still renewed. One that fails goes to the back, and holds up no other.
func (r *replica) runRetries() (left int) {
	r.retriesMu.Lock()
	due := r.retries
	r.retries = nil
	r.retriesMu.Unlock()

	var failed []pendingRetry
	for began := time.Now(); len(due) > 0 && time.Since(began) < r.timing.timeout; due = due[1:] {
		switch {
		case time.Now().After(due[0].expires):
			r.valkey.conn.warn("a write waited too long for the store; the usage of its call is lost")
		case due[0].write() != nil:
			failed = append(failed, due[0])
		}
	}

	r.retriesMu.Lock()
	defer r.retriesMu.Unlock()
	r.retries = append(append(due, failed...), r.retries...)
	return len(r.retries)
}
