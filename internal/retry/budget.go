package retry

import (
	"sync"
	"time"
)

// In any window of so many seconds, a provider gets at most freeRepeats repeat requests,
// and one more for each callsPerRepeat calls.
const (
	windowSeconds  = 10
	freeRepeats    = 10
	callsPerRepeat = 5
)

// Budget bounds the repeat requests to one provider, so that an outage is not
// multiplied. The zero value is ready, and it is safe for concurrent use.
type Budget struct {
	mu sync.Mutex
	// A window overlaps one second more than it has, as it starts inside one.
	seconds [windowSeconds + 1]second
}

type second struct {
	number         int64
	calls, repeats int
}

// at returns the counts of the second that now is in. It needs the lock.
func (b *Budget) at(now time.Duration) *second {
	number := int64(now / time.Second)
	s := &b.seconds[number%int64(len(b.seconds))]
	if s.number < number {
		*s = second{number: number}
	}
	return s
}

// Call counts a call's first request to the provider.
func (b *Budget) Call(now time.Duration) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.at(now).calls++
}

// Spent reports whether no call may ask the provider again now.
func (b *Budget) Spent(now time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.spent(b.at(now))
}

// Repeat reports whether a call may ask the provider again, and counts that if so.
func (b *Budget) Repeat(now time.Duration) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	current := b.at(now)
	if b.spent(current) {
		return false
	}
	current.repeats++
	return true
}

// spent needs the lock.
func (b *Budget) spent(current *second) bool {
	calls, repeats := 0, 0
	for _, s := range b.seconds {
		// The second that is partly out of the window counts only against a repeat.
		if age := current.number - s.number; age < windowSeconds {
			calls, repeats = calls+s.calls, repeats+s.repeats
		} else if age == windowSeconds {
			repeats += s.repeats
		}
	}
	return repeats >= freeRepeats+calls/callsPerRepeat
}
