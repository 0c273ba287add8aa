package store

import (
	"container/list"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

// lru is a map whose entries expire, and whose oldest are dropped when it is full.
// Unlike a cache it never turns a new entry away. It is not safe for concurrent use.
type lru[K comparable, V any] struct {
	capacity int
	ttl      time.Duration
	entries  map[K]*list.Element
	plain    lruQueue
	favored  lruQueue

	// Both are optional.
	favors  func(V) bool // whether to drop other entries first
	dropped func(K, V)   // is told of an entry that is dropped before it has expired
}

type lruQueue struct {
	list.List // of *lruEntry, oldest first
	weight    int
}

type lruEntry[K comparable, V any] struct {
	key     K
	value   V
	weight  int32
	favored bool
	expires time.Time
}

func newLRU[K comparable, V any](capacity int, ttl time.Duration) *lru[K, V] {
	return &lru[K, V]{capacity: capacity, ttl: ttl, entries: map[K]*list.Element{}}
}

// entry returns nil for no element.
func (c *lru[K, V]) entry(e *list.Element) *lruEntry[K, V] {
	if e == nil {
		return nil
	}
	entry, _ := e.Value.(*lruEntry[K, V])
	return entry
}

func (c *lru[K, V]) queueOf(entry *lruEntry[K, V]) *lruQueue {
	if entry.favored {
		return &c.favored
	}
	return &c.plain
}

// get does not extend an entry's life.
func (c *lru[K, V]) get(k K, now time.Time) (value V, found bool) {
	if entry := c.entry(c.entries[k]); entry != nil && now.Before(entry.expires) {
		return entry.value, true
	}
	return value, false
}

func (c *lru[K, V]) put(k K, value V, weight int, now time.Time) {
	c.remove(k)
	c.removeExpired(&c.plain, now)
	c.removeExpired(&c.favored, now)
	for len(c.entries) > 0 && c.plain.weight+c.favored.weight+weight > c.capacity {
		victim := c.victim()
		c.remove(victim.key)
		if c.dropped != nil {
			c.dropped(victim.key, victim.value)
		}
	}
	entry := &lruEntry[K, V]{k, value, int32(weight), c.favors != nil && c.favors(value), now.Add(c.ttl)}
	queue := c.queueOf(entry)
	c.entries[k] = queue.PushBack(entry)
	queue.weight += weight
}

// victim returns the entry to drop. Favored ones may take nine tenths of the room.
// Beyond that only age counts, so that a new plain entry is not the next to go.
func (c *lru[K, V]) victim() *lruEntry[K, V] {
	plain, favored := c.entry(c.plain.Front()), c.entry(c.favored.Front())
	if plain == nil || favored != nil && c.plain.weight < c.capacity/10 && favored.expires.Before(plain.expires) {
		return favored
	}
	return plain
}

func (c *lru[K, V]) removeExpired(queue *lruQueue, now time.Time) {
	for oldest := c.entry(queue.Front()); oldest != nil && !now.Before(oldest.expires); oldest = c.entry(queue.Front()) {
		c.remove(oldest.key)
	}
}

func (c *lru[K, V]) remove(k K) {
	if e := c.entries[k]; e != nil {
		queue := c.queueOf(c.entry(e))
		queue.weight -= int(c.entry(e).weight)
		queue.Remove(e)
		delete(c.entries, k)
	}
}

// weightOf counts a long invocation as several, so that a limit on their number
// also limits their memory.
func weightOf(inv *turn.Invocation) int {
	const messagesPerRecord = 16
	entries := len(inv.Messages)
	for i := range inv.Messages {
		entries += len(inv.Messages[i].Attempts)
	}
	return 1 + entries/messagesPerRecord
}
