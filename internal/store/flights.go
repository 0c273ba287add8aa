package store

import (
	"sync"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

// flights are the calls running in this process that a signal can reach.
// Listeners are called under the lock, so none is called once its call has landed.
type flights struct {
	mu    sync.Mutex
	calls map[turn.CallID]*Call
}

func (f *flights) add(c *Call) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.calls[c.id], c.inFlights = c, true
}

// land removes c. If last is not nil, it runs before anyone can see that.
func (f *flights) land(c *Call, last func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.calls, c.id)
	c.inFlights, c.listener = false, nil
	if last != nil {
		last()
	}
}

func (f *flights) setInvocation(c *Call, inv *turn.Invocation) {
	f.mu.Lock()
	defer f.mu.Unlock()
	c.inv = *inv
}

// signal tells a call, if it runs here, what sealed its invocation.
func (f *flights) signal(call turn.CallID, seal turn.Seal, now time.Time) {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch c := f.calls[call]; {
	case c == nil || !c.cancelledAt.IsZero():
	case seal == turn.SealedByCancel:
		if c.cancelledAt = now; c.listener != nil {
			c.listener.Cancel()
		}
	case seal == turn.SealedByInterrupt && !c.interrupted:
		if c.interrupted = true; c.listener != nil {
			c.listener.Interrupt()
		}
	}
}

// invocation returns a copy of k as a running call knows it, or nil.
func (f *flights) invocation(k key, call turn.CallID) *turn.Invocation {
	f.mu.Lock()
	defer f.mu.Unlock()
	c := f.calls[call]
	if c == nil || c.owner != k.owner {
		return nil
	}
	inv := c.inv.Clone()
	inv.ID = k.id
	c.applySignals(inv)
	return inv
}

// A claim is a running call's hold on its invocation.
type claim struct {
	key  key
	call turn.CallID
}

// claims lists the calls that hold an invocation.
func (f *flights) claims() []claim {
	f.mu.Lock()
	defer f.mu.Unlock()
	claims := make([]claim, 0, len(f.calls))
	for id, c := range f.calls {
		if c.inv.Open { // not yet, while Begin is at work
			claims = append(claims, claim{c.key(), id})
		}
	}
	return claims
}
