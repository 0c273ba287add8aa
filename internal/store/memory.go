package store

import (
	"cmp"
	"sync"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/store/valkey"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// memoryBackend is the backend of a single process. It never fails.
type memoryBackend struct {
	now func() time.Time

	mu      sync.Mutex
	running map[key]*turn.Invocation // these never expire and are never dropped
	idle    *lru[key, *turn.Invocation]
	pending *lru[key, *Pending]

	sessionsMu sync.Mutex // a change reads its session while mu is held
	sessions   *lru[key, sessionTotal]
}

type sessionTotal struct {
	spent    price.USD
	budgeted bool // some call had a session budget
}

func newMemoryBackend(o *Options, lost losses, now func() time.Time) *memoryBackend {
	m := &memoryBackend{
		now:      now,
		running:  map[key]*turn.Invocation{},
		idle:     newLRU[key, *turn.Invocation](o.MaxInvocations, o.TTL),
		pending:  newLRU[key, *Pending](o.MaxInvocations, o.TTL),
		sessions: newLRU[key, sessionTotal](o.MaxInvocations, o.TTL),
	}
	lostTurns := lost.of("invocation", "the store is full and dropped an invocation, whose limits and any cancel are forgotten; raise store.max_invocations")
	m.idle.favors = guardsSpend
	m.idle.dropped = func(k key, inv *turn.Invocation) {
		if guardsSpend(inv) {
			lostTurns(k.ID)
		}
	}
	lostResponses := lost.of("background_response", "the store is full and dropped a background response, whose cost is lost; raise store.max_invocations")
	m.pending.dropped = func(_ key, p *Pending) { lostResponses(p.Invocation) }
	lostSessions := lost.of("session", "the store is full and dropped a session, whose budget starts again; raise store.max_invocations")
	m.sessions.favors = func(total sessionTotal) bool { return total.budgeted }
	m.sessions.dropped = func(k key, _ sessionTotal) { lostSessions(k.ID) }
	return m
}

// guardsSpend reports whether forgetting a turn could cost money: the turn refuses further
// calls, has limits and may be carried on or retried, or has a cost that is still to be counted.
func guardsSpend(inv *turn.Invocation) bool {
	return inv.Seal != turn.Unsealed || inv.Limits.Any() && inv.Outcome.Status != normalize.Completed || len(inv.Unsettled) > 0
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
		stored = &turn.Invocation{ID: k.ID}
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
	return total.spent, nil
}

func (m *memoryBackend) spend(c charge) (price.USD, error) {
	now := m.now()
	m.sessionsMu.Lock()
	defer m.sessionsMu.Unlock()
	total, _ := m.sessions.get(c.session, now)
	total = sessionTotal{cmp.Or(total.spent, c.before).Add(c.cost), total.budgeted || c.budgeted}
	m.sessions.put(c.session, total, 1, now)
	return total.spent, nil
}

func (m *memoryBackend) savePending(response key, p *Pending) error {
	now := m.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending.put(response, p, 1, now)
	return nil
}

func (m *memoryBackend) findPending(response key) *Pending {
	now := m.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	p, _ := m.pending.get(response, now)
	return p
}

func (m *memoryBackend) retirePending(response key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending.remove(response)
}

// noteAnonymous moves a call that has settled after an interrupt or a cancel to the
// named invocations, where later calls cannot overwrite it.
func (*memoryBackend) noteAnonymous(c *Call, _ bool) {
	if !c.inRunning && (c.interrupted || !c.cancelledAt.IsZero()) {
		_, _ = c.ledger.control(c.key(), func(*turn.Invocation) (bool, error) { return true, nil }) // memory never fails
	}
}

// noteSpentSession marks the session as budgeted, since the calls that were charged may have had no budget.
func (m *memoryBackend) noteSpentSession(c charge) { _, _ = m.spend(c) }

// One process has nobody to tell or to wait for.
func (*memoryBackend) noteStopped(valkey.Call)            {}
func (*memoryBackend) awaitCopy(key)                      {}
func (*memoryBackend) broadcast([]turn.CallID, turn.Seal) {}
func (*memoryBackend) up() bool                           { return true }
func (*memoryBackend) close()                             {}
