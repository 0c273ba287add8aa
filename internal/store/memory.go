package store

import (
	"cmp"
	"sync"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
)

// memoryBackend is the backend of a single process. It never fails.
type memoryBackend struct {
	now func() time.Time

	mu      sync.Mutex
	running map[key]*turn.Invocation // these never expire and are never dropped
	idle    *lru[key, *turn.Invocation]
	pending *lru[key, *Pending]

	sessionsMu sync.Mutex // a change reads its session while mu is held
	sessions   *lru[key, price.USD]
}

func newMemoryBackend(capacity int, ttl time.Duration, now func() time.Time) *memoryBackend {
	return &memoryBackend{
		now:      now,
		running:  map[key]*turn.Invocation{},
		idle:     newLRU[key, *turn.Invocation](capacity, ttl),
		pending:  newLRU[key, *Pending](capacity, ttl),
		sessions: newLRU[key, price.USD](capacity, ttl),
	}
}

func (m *memoryBackend) update(k key, apply change) (*turn.Invocation, error) {
	now := m.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	stored, found := m.running[k]
	if !found {
		stored, found = m.idle.get(k, now)
	}
	if !found {
		stored = &turn.Invocation{ID: k.id}
	}
	inv := stored.Clone()
	switch save, err := apply(inv); {
	case err != nil:
		return nil, err
	case save && inv.Open():
		m.idle.remove(k)
		m.running[k] = inv.Clone()
	case save:
		delete(m.running, k)
		m.idle.put(k, inv.Clone(), weightOf(inv), now)
	}
	return inv, nil
}

func (m *memoryBackend) spent(session key, extend bool) (price.USD, error) {
	now := m.now()
	m.sessionsMu.Lock()
	defer m.sessionsMu.Unlock()
	total, found := m.sessions.get(session, now)
	if found && extend {
		m.sessions.put(session, total, 1, now)
	}
	return total, nil
}

func (m *memoryBackend) spend(session key, _ turn.CallID, cost, before price.USD) (price.USD, error) {
	now := m.now()
	m.sessionsMu.Lock()
	defer m.sessionsMu.Unlock()
	total, _ := m.sessions.get(session, now)
	total = cmp.Or(total, before).Add(cost)
	m.sessions.put(session, total, 1, now)
	return total, nil
}
