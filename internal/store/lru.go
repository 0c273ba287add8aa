package store

import (
	"container/list"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

// lru is a map whose entries expire, and whose oldest are dropped when it is full.
// Unlike a cache it never turns a new entry away. It is not safe for concurrent use.
type lru[K comparable, V any] struct {
	capacity, weight int
	ttl              time.Duration
	entries          map[K]*list.Element
	order            list.List // of *lruEntry, oldest first
}

type lruEntry[K comparable, V any] struct {
	key     K
	value   V
	weight  int
	expires time.Time
}

func newLRU[K comparable, V any](capacity int, ttl time.Duration) *lru[K, V] {
	return &lru[K, V]{capacity: capacity, ttl: ttl, entries: map[K]*list.Element{}}
}

func (c *lru[K, V]) entry(e *list.Element) *lruEntry[K, V] {
	entry, _ := e.Value.(*lruEntry[K, V])
	return entry
}

// get does not extend an entry's life.
func (c *lru[K, V]) get(k K, now time.Time) (value V, found bool) {
	if e := c.entries[k]; e != nil && now.Before(c.entry(e).expires) {
		return c.entry(e).value, true
	}
	return value, false
}

func (c *lru[K, V]) put(k K, value V, weight int, now time.Time) {
	c.remove(k)
	for c.order.Len() > 0 {
		oldest := c.entry(c.order.Front())
		if c.weight+weight <= c.capacity && now.Before(oldest.expires) {
			break
		}
		c.remove(oldest.key)
	}
	c.entries[k] = c.order.PushBack(&lruEntry[K, V]{k, value, weight, now.Add(c.ttl)})
	c.weight += weight
}

func (c *lru[K, V]) remove(k K) {
	if e := c.entries[k]; e != nil {
		c.weight -= c.entry(e).weight
		c.order.Remove(e)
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
