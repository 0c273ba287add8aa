package store

import (
	"context"

	"github.com/finishline/finishline/internal/store/valkey"
	"github.com/finishline/finishline/internal/turn"
)

// Local records are copied to Valkey in the background, with no caller waiting.
const (
	copiers   = 32 // their commands share one pipelined connection
	maxCopies = 8192
)

type pendingCopy struct {
	valkey.Call
	// Valkey may still show the call as running, and would mark it abandoned
	// when its lease ends; or a poll may need the record. So this copy is retried if it fails.
	overwrites bool
}

func (r *replica) noteAnonymous(c *Call, overwrites bool) {
	r.copyLater(pendingCopy{valkey.Call{Key: c.key(), ID: c.id}, overwrites})
}

func (r *replica) noteStopped(c valkey.Call) { r.copyLater(pendingCopy{c, true}) }

// copyLater queues a copy to Valkey of the record of a call that sent no id.
func (r *replica) copyLater(c pendingCopy) {
	r.copiesDue.Add(1)
	select {
	case r.copies <- c:
	default:
		r.copiesDue.Add(-1)
		r.warnings.Warn("the store is behind; some calls that sent no id can be read only on this replica")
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
		r.ledger.backlog.add(subject{invocationRecord, c.Key}, func() error { return r.copy(c) })
	}
}

// copy merges the local record, as it is now, into Valkey, so copies may run in
// any order. A running call is told of any interrupt or cancel that it missed.
func (r *replica) copy(c pendingCopy) error {
	l := r.ledger
	local := l.running.invocation(c.Key, c.ID)
	running := local != nil
	if !running {
		local, _ = l.anonymous.find(c.Key, l.now())
	}
	if local == nil {
		return nil
	}
	if !running && !c.overwrites {
		if r.nearlyFull.Load() {
			return nil // the room is kept for named invocations and sessions
		}
		if created, err := r.valkey.Create(c.Key, local); created || err != nil {
			return err
		}
	}
	inv, err := r.valkey.Update(c.Key, func(inv *turn.Invocation) (bool, error) {
		changed := l.merge(inv, c.ID, local)
		// The call is looked for after the record was read, so one that has settled is never put back.
		rejoined := running && l.running.has(c.ID) && inv.Rejoin(c.ID, l.now())
		return changed || rejoined, nil
	})
	if err == nil && running {
		l.running.signal(c.ID, inv.Seal, l.now())
	}
	return err
}
