package store

import (
	"sync"
	"time"

	"github.com/finishline/finishline/internal/store/valkey"
	"github.com/finishline/finishline/internal/turn"
)

// runningCalls are the calls in this process that a signal (an interrupt or a cancel)
// can reach. Listeners are called under the lock, so none is called after remove.
type runningCalls struct {
	mu    sync.Mutex
	calls map[turn.CallID]*Call
}

func (r *runningCalls) add(c *Call) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls[c.id], c.inRunning = c, true
}

// remove takes c out. If underLock is not nil, it runs before the lock is released.
func (r *runningCalls) remove(c *Call, underLock func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.calls, c.id)
	c.inRunning, c.listener = false, nil
	if underLock != nil {
		underLock()
	}
}

func (r *runningCalls) setInvocation(c *Call, inv *turn.Invocation) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c.inv = *inv
}

// signal tells a call, if it runs here, that it was interrupted or cancelled.
func (r *runningCalls) signal(call turn.CallID, seal turn.Seal, now time.Time) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch c := r.calls[call]; {
	case c == nil || !c.cancelledAt.IsZero():
	case seal == turn.SealedByCancel:
		c.cancelledAt = now
		if c.listener != nil {
			c.listener.Cancel()
		}
	case seal == turn.SealedByInterrupt && !c.interrupted:
		c.interrupted = true
		if c.listener != nil {
			c.listener.Interrupt()
		}
	}
}

// invocation returns a copy of a running call's invocation, or nil.
func (r *runningCalls) invocation(k key, call turn.CallID) *turn.Invocation {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.calls[call]
	if c == nil || c.owner != k.Owner {
		return nil
	}
	inv := c.inv.Clone()
	inv.ID = k.ID
	c.applySignals(inv)
	return inv
}

// has reports whether a call runs here and has not begun to settle.
func (r *runningCalls) has(call turn.CallID) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.calls[call] != nil
}

// holders lists the calls that hold an invocation, and so have a lease to renew.
func (r *runningCalls) holders() []valkey.Call {
	r.mu.Lock()
	defer r.mu.Unlock()
	holders := make([]valkey.Call, 0, len(r.calls))
	for id, c := range r.calls {
		if c.inv.Open() { // false until Begin has admitted the call
			holders = append(holders, valkey.Call{Key: c.key(), ID: id})
		}
	}
	return holders
}
