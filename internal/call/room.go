package call

import (
	"errors"
	"time"

	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/normalize"
)

// The error of a claim on memory that has waited for too long, and the code and header of its response.
var (
	ErrOverloaded  = errors.New(normalize.Overloaded.Failure().Message)
	CodeOverloaded = normalize.Overloaded.Failure().Code
	RetryAfter     = Field{"Retry-After", "5"}
)

// Room is a request's share of the memory that all calls keep together. The zero value has no bound.
type Room struct {
	memory.Share
	Signals  *Signals
	Patience time.Duration // how long a claim waits for its turn
}

// Reserve sets a claim of this room's to n bytes. The error is [ErrOverloaded], or a [Stop].
func (m *Room) Reserve(c *memory.Claim, n int) error { return m.reserve(c, n, nil) }

// reserve is [Room.Reserve] with heartbeats for a reply, if that is not nil. m may be nil.
func (m *Room) reserve(c *memory.Claim, n int, r *reply) error {
	if c.Has(n) {
		return nil
	}
	return c.Set(n, func(granted <-chan struct{}) error { return m.wait(granted, r) })
}

// NewClaim returns an empty claim. m may be nil.
func (m *Room) NewClaim() memory.Claim {
	if m == nil {
		return memory.Claim{}
	}
	return m.Share.NewClaim()
}

func (m *Room) wait(granted <-chan struct{}, r *reply) error {
	// Only a stream stops for an interrupt, and not for one that it has already decided to outlast.
	heedsInterrupt := r != nil && r.phase != unanswered && m.Signals.current(clock()) != ErrInterrupted
	switch stop, late := await(granted, clock()+m.Patience, m.Signals, heedsInterrupt, r); {
	case stop != nil:
		return stop
	case late:
		return ErrOverloaded
	}
	return nil
}
