package admin

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/finishline/finishline/normalize"
)

const (
	maxTurns = 256

	// minTurnCalls is the number of calls from which a turn may be a loop.
	minTurnCalls = 2

	// How long a turn is listed after its latest call. One that has ended stays for a
	// moment, since its caller can run it again. One that has failed counts as live,
	// since its caller may wait long before a retry.
	keepLiveTurn  = 5 * time.Minute
	keepEndedTurn = 15 * time.Second
)

// busyTurns holds the latest call of the turns that have made the most. It is how an operator
// finds a loop of short calls, which a list of the calls in flight often misses.
//
// When it is full, the turn with the fewest calls gives way, so no amount of other
// traffic pushes a long loop out.
type busyTurns struct {
	mu    sync.Mutex
	turns map[invocationKey]*busyTurn
}

type busyTurn struct {
	latest callState
	until  time.Time // when it leaves the list
}

// note records a call that has ended.
func (b *busyTurns) note(c *callState) {
	if c.turnCalls() < minTurnCalls {
		return
	}
	keep := keepLiveTurn
	if c.outcome.Status.Terminal() && c.outcome.Status != normalize.Failed {
		keep = keepEndedTurn
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.turns == nil {
		b.turns = map[invocationKey]*busyTurn{}
	}
	if t := b.placeFor(c); t != nil {
		t.latest, t.until = *c, c.ended.Add(keep)
		b.turns[c.invocationKey] = t
	}
}

// placeFor returns the place of c's turn, a new one, or that of a turn which has gone
// quiet or has the fewest calls. It returns nil if every turn has more calls than c.
func (b *busyTurns) placeFor(c *callState) (place *busyTurn) {
	if t := b.turns[c.invocationKey]; t != nil {
		return t
	}
	if len(b.turns) < maxTurns {
		return new(busyTurn)
	}
	least := c.turnCalls()
	for _, t := range b.turns {
		if c.ended.After(t.until) {
			place = t
			break
		}
		if calls := t.latest.turnCalls(); calls <= least {
			place, least = t, calls
		}
	}
	if place != nil {
		delete(b.turns, place.latest.invocationKey)
	}
	return place
}

// noteCancelled corrects a turn that was cancelled between its calls, and has this status now.
func (b *busyTurns) noteCancelled(k invocationKey, status normalize.Status, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.turns[k]
	if t == nil {
		return
	}
	t.latest.sealed, t.until = true, now.Add(keepEndedTurn)
	if status == normalize.Cancelled {
		t.latest.outcome = normalize.Outcome{Status: status}
	}
}

// list returns each turn's latest call, which may be one of those running. The turn
// with the most calls is first.
func (b *busyTurns) list(running []callState, now time.Time) []callState {
	latest := map[invocationKey]callState{}
	b.mu.Lock()
	for k, t := range b.turns {
		if !now.After(t.until) {
			latest[k] = t.latest
		}
	}
	b.mu.Unlock()
	for _, c := range running {
		if c.turnCalls() >= minTurnCalls {
			latest[c.invocationKey] = c
		}
	}
	turns := slices.Collect(maps.Values(latest))
	slices.SortFunc(turns, func(a, b callState) int {
		return cmp.Or(cmp.Compare(b.turnCalls(), a.turnCalls()), cmp.Compare(a.id, b.id), cmp.Compare(a.number, b.number))
	})
	return turns
}
