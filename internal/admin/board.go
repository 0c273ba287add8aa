// Package admin shows an operator what one replica is doing, as JSON and as a page,
// and cancels a call for them.
//
// Each call tells its [Entry] what becomes of it, and the entry keeps the [Board] up to
// date. That is on every call's path, so a sound call allocates nothing there. All
// sorting and formatting is left to the [Handler], which reads the board.
package admin

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

const (
	shardCount = 32
	maxRecent  = 200
)

// invocationKey names an invocation. Ids are unique only for one owner.
type invocationKey struct {
	owner store.Owner
	id    string
}

// callRef is all that is needed to cancel a call, also after it has ended.
type callRef struct {
	invocationKey
	number uint64 // unique on its board; the remainder by shardCount is its shard
	named  bool   // the id is the caller's own, so more calls may follow
}

// attempt is a request to a provider. Its strings are short: see [call.Clip].
type attempt struct {
	provider, model, requestID string
	outcome                    normalize.Outcome
}

// failedAttempt is an attempt that the caller did not get.
type failedAttempt struct {
	attempt
	action string
}

// callState is what the board knows of a call. A copy shares nothing that changes.
type callState struct {
	callRef
	attempt      // the one in progress, or the one that the caller got
	failed       []failedAttempt
	notRecovered string
	recovered    bool // a later attempt or a lift saved it
	lifted       bool
	sealed       bool // a cancel has made its turn refuse later calls
	standing     turn.Standing
	unanswered   int64 // the turn's calls that are not among the standing's model calls
	began, ended time.Time
}

// turnCalls returns how many of the turn's calls have ended, answered or not.
func (c *callState) turnCalls() int64 { return c.standing.ModelCalls + c.unanswered }

// Board holds the calls in flight, the latest that failed or were recovered, the busiest
// turns, and counts of each provider's requests.
// The zero value is ready to use, and is safe for concurrent use.
type Board struct {
	shards   [shardCount]shard
	assigned atomic.Uint32 // entries that have been given a shard
	recent   recentCalls
	turns    busyTurns

	unanswered unansweredCalls
	inARow     sync.Map // each provider's [requestCounts.inARow]
}

// shard is a doubly linked list of calls in flight, and the counts of their requests.
type shard struct {
	mu       sync.Mutex
	first    *Entry
	added    uint64
	requests map[string]*requestCounts // by provider
	_        [32]byte                  // so that each shard has a cache line to itself
}

func (b *Board) add(e *Entry) {
	if e.shard == nil {
		e.shardIndex = uint64(b.assigned.Add(1) % shardCount)
		e.shard = &b.shards[e.shardIndex]
	}
	s := e.shard
	s.mu.Lock()
	defer s.mu.Unlock()
	s.added++
	e.state.number, e.listed = s.added*shardCount+e.shardIndex, true
	e.next = s.first
	if e.next != nil {
		e.next.previous = e
	}
	s.first = e
}

// remove takes an entry off the board, if it is there. No other goroutine reads it afterwards.
// last is the call's request that has yet to be counted, or nil.
func (b *Board) remove(e *Entry, last *call.Report) {
	if !e.listed {
		return
	}
	s := e.shard
	s.mu.Lock()
	defer s.mu.Unlock()
	if last != nil {
		b.countRequest(s, last)
	}
	if e.previous == nil {
		s.first = e.next
	} else {
		e.previous.next = e.next
	}
	if e.next != nil {
		e.next.previous = e.previous
	}
	e.previous, e.next, e.listed = nil, nil, false
}

// running returns the calls in flight, oldest first.
func (b *Board) running() []callState {
	var calls []callState
	for i := range b.shards {
		calls = b.shards[i].appendCalls(calls)
	}
	for i := range calls {
		calls[i].unanswered = b.unanswered.of(calls[i].invocationKey)
	}
	slices.SortFunc(calls, func(a, b callState) int { return cmp.Or(a.began.Compare(b.began), cmp.Compare(a.number, b.number)) })
	return calls
}

func (s *shard) appendCalls(calls []callState) []callState {
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := s.first; e != nil; e = e.next {
		calls = append(calls, e.snapshot())
	}
	return calls
}

// signalCancel cancels a call without the store, and reports whether it was in flight.
func (b *Board) signalCancel(number uint64) bool {
	s := &b.shards[number%shardCount]
	s.mu.Lock()
	defer s.mu.Unlock()
	for e := s.first; e != nil; e = e.next {
		if e.state.number == number {
			e.signals.Cancel() // under the lock, since the signals serve another call once this one is removed
			return true
		}
	}
	return false
}

// recentCalls is a ring of the latest calls that failed or were recovered.
type recentCalls struct {
	mu    sync.Mutex
	calls [maxRecent]callState
	added uint64
}

func (r *recentCalls) add(c callState) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls[r.added%maxRecent] = c
	r.added++
}

// list returns the calls, newest first.
func (r *recentCalls) list() []callState {
	calls := make([]callState, 0, maxRecent)
	r.mu.Lock()
	defer r.mu.Unlock()
	for i := range min(r.added, maxRecent) {
		calls = append(calls, r.calls[(r.added-1-i)%maxRecent])
	}
	return calls
}
