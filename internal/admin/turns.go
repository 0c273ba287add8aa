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
	turns [turnsPerSet]busyTurn
}

type busyTurn struct {
	latest callState
	until  time.Time // when it leaves the list
}

func (b *busyTurns) setOf(k invocationKey) *turnSet {
	return &b[maphash.Comparable(turnSeed, k)%turnSets]
}

// weight is a turn's claim to its place. It is 0 for an empty place, and for a turn that has gone quiet.
func (t *busyTurn) weight(now time.Time) int64 {
	if now.After(t.until) {
		return 0
	}
	return t.latest.standing.ModelCalls
}

// note records a call that has ended.
func (b *busyTurns) note(c *callState) {
	if c.standing.ModelCalls < minTurnCalls {
		return
	}
	set, keep := b.setOf(c.invocationKey), keepLiveTurn
	if c.outcome.Status.Terminal() {
		keep = keepEndedTurn
	}
	set.mu.Lock()
	defer set.mu.Unlock()
	place := set.find(c.invocationKey)
	if place == nil {
		place = set.placeFor(c)
	}
	if place != nil {
		place.latest, place.until = *c, c.ended.Add(keep)
	}
}

// noteCancelled corrects the status of a turn that was cancelled between its calls.
func (b *busyTurns) noteCancelled(k invocationKey, now time.Time) {
	set := b.setOf(k)
	set.mu.Lock()
	defer set.mu.Unlock()
	if t := set.find(k); t != nil {
		t.latest.outcome, t.until = normalize.Outcome{Status: normalize.Cancelled}, now.Add(keepEndedTurn)
	}
}

func (s *turnSet) find(k invocationKey) *busyTurn {
	for i := range s.turns {
		if s.turns[i].latest.invocationKey == k {
			return &s.turns[i]
		}
	}
	return nil
}

// placeFor returns the place of the turn with the least weight, or nil if each has more than c.
func (s *turnSet) placeFor(c *callState) (place *busyTurn) {
	least := c.standing.ModelCalls
	for i := range s.turns {
		if w := s.turns[i].weight(c.ended); w <= least {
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
		for _, t := range turns {
			if t.weight(now) > 0 {
				latest[t.latest.invocationKey] = t.latest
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
