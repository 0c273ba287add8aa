package store

import (
	"context"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	maxBacklog     = 50_000
	minBacklogLife = 10 * time.Minute
	backlogWriters = 32
)

// subject is the record that a write changes.
type subject struct {
	kind recordKind
	key  key
}

type recordKind uint8

const (
	invocationRecord recordKind = iota
	sessionRecord
	pendingRecord
)

type delayedWrite struct {
	write   func() error
	expires time.Time
}

// backlog holds the writes that failed, until the store takes them. With the
// memory store it stays empty.
type backlog struct {
	life    time.Duration // how long a write is kept
	timeout time.Duration // for the writes of one subject
	lost    func(id string)
	wake    chan struct{} // there is something to try

	size   atomic.Int64
	mu     sync.Mutex
	writes map[subject][]*delayedWrite // oldest first
}

// A write is kept for as long as its record would be.
func newBacklog(ttl, timeout time.Duration, lost func(id string)) *backlog {
	return &backlog{
		life: max(ttl, minBacklogLife), timeout: timeout, lost: lost,
		wake: make(chan struct{}, 1), writes: map[subject][]*delayedWrite{},
	}
}

// add queues a write to be tried until it succeeds. It must be safe to repeat, even
// in two goroutines at once.
func (b *backlog) add(s subject, write func() error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.size.Load() >= maxBacklog {
		b.lost(s.key.ID)
		return
	}
	b.writes[s] = append(b.writes[s], &delayedWrite{write, time.Now().Add(b.life)})
	b.size.Add(1)
	notify(b.wake)
}

// flush makes the writes that wait for one record. A call is admitted only after that,
// so that it is judged by all that this replica knows.
func (b *backlog) flush(s subject) error {
	if b.size.Load() == 0 {
		return nil
	}
	began := time.Now()
	for w := b.oldest(s); w != nil; w = b.oldest(s) {
		if time.Since(began) > b.timeout {
			return ErrUnavailable
		}
		expired := time.Now().After(w.expires)
		if !expired && w.write() != nil {
			return ErrUnavailable
		}
		if b.remove(s, w) && expired {
			b.lost(s.key.ID)
		}
	}
	return nil
}

// flushAll tries every record once, or until ctx is done. One that fails holds up no other.
func (b *backlog) flushAll(ctx context.Context) {
	b.mu.Lock()
	subjects := slices.Collect(maps.Keys(b.writes))
	b.mu.Unlock()
	for batch := range slices.Chunk(subjects, backlogWriters) {
		if ctx.Err() != nil {
			return
		}
		var writers sync.WaitGroup
		for _, s := range batch {
			writers.Go(func() { _ = b.flush(s) }) // what fails stays in the backlog
		}
		writers.Wait()
	}
}

func (b *backlog) oldest(s subject) *delayedWrite {
	b.mu.Lock()
	defer b.mu.Unlock()
	if writes := b.writes[s]; len(writes) > 0 {
		return writes[0]
	}
	return nil
}

// remove reports false if another goroutine has removed w already.
func (b *backlog) remove(s subject, w *delayedWrite) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch writes := b.writes[s]; {
	case len(writes) == 0 || writes[0] != w:
		return false
	case len(writes) == 1:
		delete(b.writes, s)
	default:
		b.writes[s] = writes[1:]
	}
	b.size.Add(-1)
	return true
}
