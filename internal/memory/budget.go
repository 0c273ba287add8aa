// Package memory bounds the bytes that all calls keep in memory together.
//
// Each call has a [Share] of the one [Budget], and a [Claim] for each thing that it keeps.
// A claim that does not fit waits in a queue. Three rules keep calls moving:
//
//   - A claim of up to [Free] bytes is not counted, and never waits.
//   - Requests and responses, and those of up to 1 MiB and above, have queues of their own. An
//     eighth of the budget is kept for each of these but large requests.
//   - One share at a time may go over the budget: one that already holds memory, or whose
//     claim could never fit. So calls that each hold a part cannot wait for each other.
//
// An [Overhead] bounds the sum of what is too small to claim.
package memory

import (
	"cmp"
	"container/list"
	"math"
	"runtime/debug"
	"sync"
)

// Free is the most that a claim may hold without being counted.
const Free = 64 << 10

// processLimit returns GOMEMLIMIT, or 0 if that is not set.
func processLimit() int {
	limit := debug.SetMemoryLimit(-1)
	if limit == math.MaxInt64 {
		return 0
	}
	return int(limit)
}

// DefaultLimit returns 40% of GOMEMLIMIT, which leaves room for garbage, or 1 GiB if that is not set.
func DefaultLimit() int { return cmp.Or(processLimit()/5*2, 1<<30) }

// Budget is the memory that calls share. It is safe for concurrent use, and needs a limit.
type Budget struct {
	mu    sync.Mutex
	limit int
	used  totals
	over  *Share // that may exceed the limit, or nil

	// Each kind has two queues. That of calls that hold memory is served first, as they
	// will give it back when they end.
	queues [2 * kinds]list.List // of *waiter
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
func (b *Budget) Used() (n int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, size := range b.used {
		n += size
	}
	return n
}

// totalsWith returns the totals as they would be if c had this size.
func (b *Budget) totalsWith(c *Claim, size int) totals {
	used := b.used
	used[c.kindAt(c.size)] -= c.size
	used[c.kindAt(size)] += size
	return used
}

func (b *Budget) fits(c *Claim, size int) bool {
	used, k := b.totalsWith(c, size), c.kindAt(size)
	return used[k] <= keptFor(k, b.limit) || used.within(b.limit)
}

func (b *Budget) couldEverFit(c *Claim, size int) bool {
	var alone totals
	alone[c.kindAt(size)] = size
	return alone.within(b.limit)
}

// admits reports whether a claim whose turn it is may grow to this size. It may let its share go over.
func (b *Budget) admits(c *Claim, size int) bool {
	if b.fits(c, size) {
		return true
	}
	if b.over == nil && (c.share.size > 0 || !b.couldEverFit(c, size)) {
		b.over = c.share
	}
	return b.over == c.share
}

func (b *Budget) resize(c *Claim, size int) {
	b.used = b.totalsWith(c, size)
	c.share.size += size - c.size
	c.size = size
	b.reviewOver()
}

// reviewOver takes back the right to go over from a share that no longer uses it.
func (b *Budget) reviewOver() {
	if b.over != nil && (b.used.within(b.limit) || b.over.size == 0) {
		b.over = nil
	}
}

// queueOf returns the position of the queue in which a claim for this size would wait.
func queueOf(c *Claim, size int) int {
	position := 2 * int(c.kindAt(size))
	if c.share.size == 0 {
		position++
	}
	return position
}

// hasTurn reports whether no claim of its kind waits in a queue before this one.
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
