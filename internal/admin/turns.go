package admin

import (
	"cmp"
	"hash/maphash"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/finishline/finishline/normalize"
)

const (
	turnSets    = 32
	turnsPerSet = 8

	// minTurnCalls is the number of model calls from which a turn may be a loop.
	minTurnCalls = 2

	// How long a turn is listed after its latest call. One that has ended stays for a
	// moment, since its caller can run it again.
	keepLiveTurn  = 5 * time.Minute
	keepEndedTurn = 15 * time.Second
)

var turnSeed = maphash.MakeSeed()

// busyTurns holds the latest call of the turns that have made the most. It is how an operator
// finds a loop of short calls, which a list of the calls in flight often misses.
//
// Its size is fixed. A turn's id picks a set, and in a full set the turn with the fewest
// calls gives way, so no amount of other traffic pushes a long loop out.
type busyTurns [turnSets]turnSet

type turnSet struct {
	mu    sync.Mutex
	turns [turnsPerSet]callState
}

func (b *busyTurns) setOf(k invocationKey) *turnSet {
	return &b[maphash.Comparable(turnSeed, k)%turnSets]
}

// weight is a turn's claim to its place. It is 0 for an empty place, and for a turn that has gone quiet.
func weight(latest *callState, now time.Time) int64 {
	keep := keepLiveTurn
	if latest.outcome.Status.Terminal() {
		keep = keepEndedTurn
	}
	if latest.id == "" || now.Sub(latest.ended) > keep {
		return 0
	}
	return latest.standing.ModelCalls
}

// note records a call that has ended.
func (b *busyTurns) note(c *callState) {
	if c.standing.ModelCalls < minTurnCalls {
		return
	}
	set := b.setOf(c.invocationKey)
	set.mu.Lock()
	defer set.mu.Unlock()
	place := set.find(c.invocationKey)
	if place == nil {
		place = set.placeFor(c)
	}
	if place != nil {
		*place = *c
	}
}

// noteCancelled corrects the status of a turn that was cancelled between its calls.
func (b *busyTurns) noteCancelled(k invocationKey, now time.Time) {
	set := b.setOf(k)
	set.mu.Lock()
	defer set.mu.Unlock()
	if latest := set.find(k); latest != nil && weight(latest, now) > 0 {
		latest.outcome = normalize.Outcome{Status: normalize.Cancelled}
	}
}

func (s *turnSet) find(k invocationKey) *callState {
	for i := range s.turns {
		if s.turns[i].invocationKey == k {
			return &s.turns[i]
		}
	}
	return nil
}

// placeFor returns the place of the turn with the least weight, or nil if each has more than c.
func (s *turnSet) placeFor(c *callState) (place *callState) {
	least := c.standing.ModelCalls
	for i := range s.turns {
		if w := weight(&s.turns[i], c.ended); w <= least {
			place, least = &s.turns[i], w
		}
	}
	return place
}

// list returns each turn's latest call, which may be one of those running. The turn
// with the most model calls is first.
func (b *busyTurns) list(running []callState, now time.Time) []callState {
	latest := map[invocationKey]callState{}
	for i := range b {
		b[i].mu.Lock()
		turns := b[i].turns
		b[i].mu.Unlock()
		for _, c := range turns {
			if weight(&c, now) > 0 {
				latest[c.invocationKey] = c
			}
		}
	}
	for _, c := range running {
		if c.standing.ModelCalls >= minTurnCalls {
			latest[c.invocationKey] = c
		}
	}
	turns := slices.Collect(maps.Values(latest))
	slices.SortFunc(turns, func(a, b callState) int {
		return cmp.Or(cmp.Compare(b.standing.ModelCalls, a.standing.ModelCalls), cmp.Compare(a.id, b.id), cmp.Compare(a.number, b.number))
	})
	return turns
}
