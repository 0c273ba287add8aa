package store

import (
	"errors"
	"slices"
	"time"

	"github.com/finishline/finishline/internal/store/valkey"
	"github.com/finishline/finishline/internal/turn"
)

// Interrupt polls for the end of the call, with pauses that double from 1 ms. It
// starts no new pause after this long.
const interruptWait = 100 * time.Millisecond

// Get returns an invocation as JSON. The error is [ErrNotFound] or
// [ErrUnavailable], as for the other controls.
func (l *Ledger) Get(o Owner, id string) ([]byte, error) {
	return asJSON(l.read(key{Owner: o, ID: id}))
}

// Limited reports whether an invocation has a limit, or may have one because the store is down.
func (l *Ledger) Limited(o Owner, id string) bool {
	inv, err := l.read(key{Owner: o, ID: id})
	if err != nil {
		return !errors.Is(err, ErrNotFound)
	}
	return inv.Limits.Any()
}

// Interrupt ends a turn and keeps its work. It waits a moment for the running
// calls, so that the invocation it returns usually shows the end.
func (l *Ledger) Interrupt(o Owner, id string) ([]byte, error) {
	k := key{Owner: o, ID: id}
	inv, err := l.stop(k, turn.SealedByInterrupt, (*turn.Invocation).Interrupt)
	for began, pause := time.Now(), time.Millisecond; err == nil && inv.Open() && time.Since(began) < interruptWait; pause *= 2 {
		time.Sleep(pause)
		if later, err := l.read(k); err == nil {
			inv = later
		}
	}
	return asJSON(inv, err)
}

// Cancel ends a turn at once, for good.
func (l *Ledger) Cancel(o Owner, id string) ([]byte, error) {
	return asJSON(l.stop(key{Owner: o, ID: id}, turn.SealedByCancel, (*turn.Invocation).Cancel))
}

// ForceCancel is an operator's cancel. It also stops a turn that has ended, which its caller could run again.
func (l *Ledger) ForceCancel(o Owner, id string) ([]byte, error) {
	return asJSON(l.stop(key{Owner: o, ID: id}, turn.SealedByCancel, (*turn.Invocation).ForceCancel))
}

// Resume queues a paused turn under new limits. It may also fail with
// [turn.ErrNotPaused], [turn.ErrNotRaised] or [turn.ErrLowered].
func (l *Ledger) Resume(o Owner, id string, limits, ceiling turn.Limits) ([]byte, error) {
	k := key{Owner: o, ID: id}
	if inv, _ := l.runningHere(k); inv != nil {
		return nil, turn.ErrNotPaused
	}
	if err := l.backlog.flush(subject{invocationRecord, k}); err != nil {
		return nil, err
	}
	return asJSON(l.control(k, func(inv *turn.Invocation) (bool, error) {
		return true, inv.Resume(limits, ceiling, l.now())
	}))
}

func asJSON(inv *turn.Invocation, err error) ([]byte, error) {
	if err != nil {
		return nil, err
	}
	return inv.AppendJSON(nil), nil
}

// runningHere returns the invocation if k is the generated id of a call that runs in
// this process. Until that call settles, this copy is newer than the backend's.
func (l *Ledger) runningHere(k key) (*turn.Invocation, turn.CallID) {
	call := l.anonymous.callOf(k.ID)
	if call == 0 {
		return nil, 0
	}
	return l.running.invocation(k, call), call
}

func (l *Ledger) read(k key) (*turn.Invocation, error) {
	if inv, _ := l.runningHere(k); inv != nil {
		return inv, nil
	}
	inv, err := l.control(k, func(*turn.Invocation) (bool, error) { return false, nil })
	if errors.Is(err, ErrUnavailable) {
		if local, _ := l.anonymous.find(k, l.now()); local != nil {
			return local, nil
		}
	}
	return inv, err
}

// stop applies an interrupt or a cancel, and tells the calls that are in flight.
func (l *Ledger) stop(k key, seal turn.Seal, transition func(*turn.Invocation, time.Time) bool) (*turn.Invocation, error) {
	if inv, call := l.runningHere(k); inv != nil {
		l.running.signal(call, seal, l.now())
		inv = l.running.invocation(k, call)
		if inv != nil {
			l.backend.noteStopped(valkey.Call{Key: k, ID: call})
			return inv, nil
		}
		// The call settled meanwhile, perhaps before the signal.
	}
	var inFlight []turn.CallID
	inv, err := l.control(k, func(inv *turn.Invocation) (bool, error) {
		inFlight = slices.Clone(inv.InFlight)
		return transition(inv, l.now()), nil
	})
	if err != nil {
		return nil, err
	}
	for _, call := range inFlight {
		l.running.signal(call, seal, l.now())
	}
	l.backend.broadcast(inFlight, seal)
	return inv, nil
}

// control applies a change to an invocation that must exist.
func (l *Ledger) control(k key, apply change) (*turn.Invocation, error) {
	if !turn.ValidID(k.ID) {
		return nil, ErrNotFound
	}
	return l.update(k, func(inv *turn.Invocation) (bool, error) {
		if inv.Outcome.Status == "" {
			return false, ErrNotFound
		}
		if err := l.refreshSession(k.Owner, inv, inv.SessionID, false); err != nil {
			return false, err
		}
		return apply(inv)
	})
}
