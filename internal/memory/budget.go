// Package memory bounds the bytes that all calls keep in memory together.
//
// Each call has a [Share] of the one [Budget], and a [Claim] for each thing that it keeps.
// A claim that does not fit waits in a queue. Three rules keep calls moving:
//
//   - A claim of up to [Free] bytes is not counted, and never waits.
//   - A quarter of the budget is kept for claims of up to 1 MiB, which have queues of their own.
//   - One share at a time may go over the budget: one that already holds memory, or whose
//     claim could never fit. So calls that each hold a part cannot wait for each other.
package memory

import (
	"container/list"
	"math"
	"runtime/debug"
	"sync"
)

const (
	// Free is the most that a claim may hold without being counted. Larger ones are
	// rounded up to a multiple of it, so that one that grows seldom takes the lock.
	Free = 64 << 10

	maxSmall = 1 << 20
)

// DefaultLimit returns 40% of GOMEMLIMIT, which leaves room for garbage, or 1 GiB if that is not set.
func DefaultLimit() int {
	if limit := debug.SetMemoryLimit(-1); limit != math.MaxInt64 {
		return int(limit / 5 * 2)
	}
	return 1 << 30
}

// Budget is the memory that calls share. It is safe for concurrent use, and needs a limit.
type Budget struct {
	mu           sync.Mutex
	limit        int
	small, large int    // bytes in claims of each size
	over         *Share // that may exceed the limit, or nil

	// The queues are served in this order. A call that holds memory goes first, as it
	// will give that back when it ends.
	queues [4]list.List // of *waiter: small and holding, small, large and holding, large
}

type waiter struct {
	claim   *Claim
	size    int
	granted chan struct{}
}

// SetLimit sets the limit. Claims that have been granted stand.
func (b *Budget) SetLimit(limit int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.limit = limit
	b.reviewOver()
	b.serve()
}

// Used returns the bytes in all claims that are counted.
func (b *Budget) Used() int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.small + b.large
}

func (b *Budget) largeLimit() int { return b.limit - b.limit/4 }

// totalsWith returns the small and large totals as they would be if c had this size.
func (b *Budget) totalsWith(c *Claim, size int) (small, large int) {
	small, large = b.small, b.large
	for _, change := range [...]struct{ size, sign int }{{c.size, -1}, {size, 1}} {
		if change.size > maxSmall {
			large += change.sign * change.size
		} else {
			small += change.sign * change.size
		}
	}
	return small, large
}

func (b *Budget) fits(c *Claim, size int) bool {
	small, large := b.totalsWith(c, size)
	if size > maxSmall {
		return large <= b.largeLimit() && small+large <= b.limit
	}
	return small+min(large, b.largeLimit()) <= b.limit
}

// admits reports whether a claim whose turn it is may grow to this size. It may let its share go over.
func (b *Budget) admits(c *Claim, size int) bool {
	if b.fits(c, size) {
		return true
	}
	if b.over == nil && (c.share.size > 0 || size > b.largeLimit()) {
		b.over = c.share
	}
	return b.over == c.share
}

func (b *Budget) resize(c *Claim, size int) {
	b.small, b.large = b.totalsWith(c, size)
	c.share.size += size - c.size
	c.size = size
	b.reviewOver()
}

// reviewOver takes back the right to go over from a share that no longer uses it.
func (b *Budget) reviewOver() {
	within := b.large <= b.largeLimit() && b.small+b.large <= b.limit
	if b.over != nil && (within || b.over.size == 0) {
		b.over = nil
	}
}

// queueOf returns the position of the queue in which a claim for this size would wait.
func queueOf(c *Claim, size int) (position int) {
	if size > maxSmall {
		position += 2
	}
	if c.share.size == 0 {
		position++
	}
	return position
}

// hasTurn reports whether no claim of its size waits in a queue before this one.
func (b *Budget) hasTurn(position int) bool {
	return position%2 == 0 || b.queues[position-1].Len() == 0
}

// try gives a claim a new size if that needs no wait.
func (b *Budget) try(c *Claim, size int, mayGoOver bool) bool {
	position := queueOf(c, size)
	first := b.hasTurn(position) && b.queues[position].Len() == 0
	switch {
	case size <= c.size:
	case mayGoOver && (b.over == c.share || first && b.admits(c, size)):
	case first && b.fits(c, size):
	default:
		return false
	}
	b.resize(c, size)
	b.serve()
	return true
}

// serve grants the waiting claims that may now go ahead.
func (b *Budget) serve() {
	for position := 0; position < len(b.queues); {
		front := b.queues[position].Front()
		if front == nil || !b.hasTurn(position) {
			position++
			continue
		}
		w := front.Value.(*waiter)
		if !b.admits(w.claim, w.size) {
			position++
			continue
		}
		b.queues[position].Remove(front)
		b.resize(w.claim, w.size)
		close(w.granted)
		position = 0 // a claim that became large has left room for small ones
	}
}
