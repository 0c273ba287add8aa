package memory

import "sync/atomic"

// maxOrdinary is the size of the largest [Part] that is ordinary.
const maxOrdinary = 32 << 10

// OverheadLimit returns the limit for an [Overhead] beside a [Budget] with this limit: the
// rest of GOMEMLIMIT, and at least half of it. If GOMEMLIMIT is not set, there is no limit.
func OverheadLimit(budget int) int {
	limit := processLimit()
	return max(limit-budget, limit/2)
}

// Overhead counts the memory that is too small to claim, but adds up: that of connections,
// calls and small requests. Nothing waits for it. It is safe for concurrent use.
type Overhead struct{ limit, used atomic.Int64 }

// SetLimit sets the limit. Zero is none.
func (o *Overhead) SetLimit(limit int) { o.limit.Store(int64(limit)) }

// Used returns the bytes in all parts.
func (o *Overhead) Used() int { return int(o.used.Load()) }

// Full reports whether the limit has been passed.
func (o *Overhead) Full() bool { return o.exceeds(0, 8) }

// HalfFull reports whether half of the limit has been passed.
func (o *Overhead) HalfFull() bool { return o.exceeds(0, 4) }

// exceeds reports whether more bytes would take the use above so many eighths of the limit.
func (o *Overhead) exceeds(more int, eighths int64) bool {
	limit := o.limit.Load()
	return limit > 0 && o.used.Load()+int64(more) > limit/8*eighths
}

// Part is one thing's part of an [Overhead]. It belongs to one goroutine.
type Part struct {
	Overhead *Overhead
	size     int
}

// Set sets the part to n bytes, whatever the limit.
func (p *Part) Set(n int) {
	if n != p.size {
		p.Overhead.used.Add(int64(n - p.size))
		p.size = n
	}
}

// Try sets the part to n bytes if there is room, and reports whether there was. It leaves an
// eighth of the limit for the connections on which callers are refused, or stop their turns.
// A part that is not ordinary leaves another, so that ordinary calls are the last to be refused.
func (p *Part) Try(n int) bool {
	eighths := int64(7)
	if n > maxOrdinary {
		eighths = 6
	}
	if n > p.size && p.Overhead.exceeds(n-p.size, eighths) {
		return false
	}
	p.Set(n)
	return true
}
