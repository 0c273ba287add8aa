package store

import (
	"context"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

// The writes that no caller waits for: copies of what this process knows about
// a call, and retries of what an outage swallowed.
const (
	copiers    = 32 // their commands share one pipelined connection
	maxCopies  = 8192
	maxRetries = 50_000
	retryFor   = 10 * time.Minute
)

type pendingCopy struct {
	claim
	// Valkey may show the call as running. Without this copy it would be taken
	// for abandoned, so the copy is retried.
	overwrites bool
}

type pendingRetry struct {
	write   func() error
	expires time.Time
}

// copyLater has the record of a call that sent no id copied to Valkey.
func (r *replica) copyLater(k key, call turn.CallID, overwrites bool) {
	r.enqueue(pendingCopy{claim{k, call}, overwrites})
}

func (r *replica) enqueue(c pendingCopy) {
	r.copying.Add(1)
	select {
	case r.copies <- c:
	default:
		r.copying.Add(-1)
		r.shared.link.note("the store is behind; some calls that sent no id can be read only on this replica")
		r.retryCopy(c)
	}
}

func (r *replica) copyUntil(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case c := <-r.copies:
			if r.copy(c) != nil {
				r.retryCopy(c)
			}
			r.copying.Add(-1)
		}
	}
}

func (r *replica) retryCopy(c pendingCopy) {
	if c.overwrites {
		r.retry(func() error { return r.copy(c) })
	}
}

// copy reconciles Valkey with what is known here at this moment, so copies may
// run in any order. It also collects a signal that the call has missed.
func (r *replica) copy(c pendingCopy) error {
	l := r.ledger
	own := l.flights.invocation(c.key, c.call)
	running := own != nil
	if !running {
		if own, _ = l.anonymous.find(c.key, l.now()); own == nil {
			return nil
		}
	}
	if !running && !c.overwrites {
		if r.crowded.Load() {
			return nil // the room is kept for named invocations and sessions
		}
		if created, err := r.shared.create(c.key, own); created || err != nil {
			return err
		}
	}
	inv, err := r.shared.update(c.key, func(inv *turn.Invocation) (bool, error) {
		return l.merge(inv, c.call, own), nil
	})
	if err == nil && running {
		l.flights.signal(c.call, inv.Seal, l.now())
	}
	return err
}

// retry has write, which must be safe to repeat, tried until it succeeds.
func (r *replica) retry(write func() error) {
	r.retriesMu.Lock()
	defer r.retriesMu.Unlock()
	if len(r.retries) >= maxRetries {
		r.shared.link.note("too many writes are waiting for the store; the usage of some calls is lost")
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
	for began := time.Now(); len(due) > 0 && time.Since(began) < r.pace.timeout; due = due[1:] {
		switch {
		case time.Now().After(due[0].expires):
			r.shared.link.note("a write waited too long for the store; the usage of its call is lost")
		case due[0].write() != nil:
			failed = append(failed, due[0])
		}
	}

	r.retriesMu.Lock()
	defer r.retriesMu.Unlock()
	r.retries = append(append(due, failed...), r.retries...)
	return len(r.retries)
}
