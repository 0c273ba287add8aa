package admin

import (
	"errors"
	"slices"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/normalize"
)

// Entry is a call's place on a [Board], and a [call.Observer]. It is meant to be
// pooled with the call, and must not be copied.
type Entry struct {
	call.Unobserved
	board   *Board
	request *store.Request
	record  call.Record
	listed  bool

	// An entry keeps its shard. A pool tends to keep it on one processor, so the lock is seldom contended.
	shard      *shard
	shardIndex uint64

	// While the entry is listed, other goroutines read these under the shard's lock.
	previous, next *Entry
	state          callState
	generatedID    []byte // if the caller sent no id; it becomes a string only when it is shown
	signals        *call.Signals
}

// Reset readies the entry for a call. The request is read once the call is admitted,
// since an observed call may give up its caller's id until then.
func (e *Entry) Reset(b *Board, request *store.Request) {
	if e.board != b {
		e.board, e.shard = b, nil
	}
	e.request = request
}

func (e *Entry) Began(s *call.Spec) {
	e.record, e.signals = s.Record, s.Signals
	e.state = callState{began: s.Began, standing: s.Record.Standing()}
	e.state.owner, e.state.id, e.state.named = e.request.Owner, e.request.ID, e.request.ID != ""
	e.state.provider, e.state.model, e.state.outcome.Status = s.Provider.Name, s.Model, normalize.Running
	if !e.state.named {
		e.generatedID = s.Record.AppendID(e.generatedID[:0])
	}
	e.board.add(e)
}

func (e *Entry) Asking(t *call.Target) {
	if len(e.state.failed) == 0 {
		return // Began has given the first attempt's target
	}
	e.shard.mu.Lock()
	defer e.shard.mu.Unlock()
	e.state.provider, e.state.model, e.state.requestID = t.Provider.Name, t.Model, ""
}

func (e *Entry) Answering(a *call.Answer) {
	if a.RequestID == "" {
		return
	}
	e.shard.mu.Lock()
	defer e.shard.mu.Unlock()
	e.state.requestID = a.RequestID
}

func (e *Entry) Retried(r *call.Report, action string) {
	failed := append(slices.Clip(e.state.failed), failedAttempt{attemptOf(r, r.Outcome), action})
	e.shard.mu.Lock()
	defer e.shard.mu.Unlock()
	e.state.failed = failed
	e.board.countRequest(e.shard, r)
}

func (e *Entry) Ended(s *call.Summary) {
	state := &e.state
	var last *call.Report
	if s.Attempts > len(state.failed) { // else no request was sent, or the caller gets one that Retried has counted
		last = &s.Answer
	}
	e.board.remove(e, last)
	state.recovered = s.Recovered()
	troubled := s.Outcome.Status == normalize.Failed || len(state.failed) > 0 || state.recovered
	if !troubled && !state.named {
		return
	}
	state.attempt, state.standing, state.ended = attemptOf(&s.Answer, s.Outcome), e.record.Standing(), state.began.Add(s.Duration)
	state.notRecovered, state.lifted = string(s.NotRecovered), s.Repairs()&normalize.Lifted != 0
	// A caller that hangs up also cancels its call, but may call again.
	state.sealed = s.Outcome.Status == normalize.Cancelled && (s.Attempts == 0 || errors.Is(e.signals.Err(), call.ErrCancelled))
	if state.named {
		if s.Attempts > 0 && !s.Result.Answered {
			e.board.unanswered.add(state.invocationKey)
		}
		state.unanswered = e.board.unanswered.of(state.invocationKey)
		e.board.turns.note(state)
	}
	if troubled {
		e.board.recent.add(e.snapshot())
	}
}

// Panicked takes the entry off the board, because an Ended may not follow.
func (e *Entry) Panicked(any) { e.board.remove(e, nil) }

func (e *Entry) snapshot() callState {
	state := e.state
	if !state.named {
		state.id = string(e.generatedID)
	}
	return state
}

func attemptOf(r *call.Report, outcome normalize.Outcome) attempt {
	return attempt{provider: r.Provider, model: r.Model, requestID: r.RequestID, outcome: outcome}
}
