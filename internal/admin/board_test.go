package admin

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/normalize"
)

var (
	waiting   = normalize.Outcome{Status: normalize.Waiting}
	completed = normalize.Outcome{Status: normalize.Completed}
)

// testCall drives an entry as a call does. Like a pooled call, it can be used again.
type testCall struct {
	Entry
	asked   store.Request
	spec    call.Spec
	record  call.Alone
	signals call.Signals
	summary call.Summary
}

var provider = &call.Provider{Name: "p"}

// begin starts a call of a turn that has made so many. With no id, it is "generated".
func (c *testCall) begin(b *Board, id string, modelCalls int64) *testCall {
	c.record.ID, c.record.Invocation.ModelCalls = "generated", modelCalls
	c.spec.Began, c.spec.Provider, c.spec.Record, c.spec.Signals = time.Now(), provider, &c.record, &c.signals
	c.asked.ID = id
	c.Reset(b, &c.asked)
	c.Began(&c.spec)
	c.Asking(&c.spec.Target)
	return c
}

func (c *testCall) end(outcome normalize.Outcome) {
	c.summary.Outcome, c.summary.Attempts = outcome, len(c.state.failed)+1
	c.summary.Answer, c.summary.Result.Answered = *reportOf("p", outcome), !outcome.Error.Has(normalize.Throttled)
	c.Ended(&c.summary)
}

func reportOf(provider string, outcome normalize.Outcome) *call.Report {
	return &call.Report{Provider: provider, Outcome: outcome, Failure: outcome.Error, Ended: time.Now()}
}

func ids(calls []callState) (list []string) {
	for _, c := range calls {
		list = append(list, c.id)
	}
	return list
}

func TestASoundCallAllocatesNothing(t *testing.T) {
	b, c, answer := new(Board), new(testCall), &call.Answer{RequestID: "req"}
	for _, id := range []string{"", "named"} {
		allocations := testing.AllocsPerRun(100, func() {
			c.begin(b, id, 5).Answering(answer)
			c.end(waiting)
		})
		if allocations != 0 {
			t.Errorf("%v allocations with the id %q", allocations, id)
		}
	}
}

func TestTheBoardListsExactlyTheCallsInFlight(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b, calls, inFlight := new(Board), make([]testCall, 6), map[int]string{}
		for i := range calls {
			calls[i].board, calls[i].shard = b, &b.shards[0] // one list, so that they are neighbours
		}
		for step, i := range rapid.SliceOf(rapid.IntRange(0, len(calls)-1)).Draw(t, "calls") {
			c := &calls[i]
			if inFlight[i] == "" {
				inFlight[i] = fmt.Sprint("call", step)
				c.begin(b, inFlight[i], 0)
			} else {
				delete(inFlight, i)
				ending := rapid.IntRange(0, 2).Draw(t, "ending")
				if ending > 0 {
					c.Panicked(nil)
				}
				if ending < 2 {
					c.end(completed)
				}
				if b.signalCancel(c.state.number) {
					t.Fatal("a call that has ended was signalled")
				}
			}
			got, want := slices.Sorted(slices.Values(ids(b.running()))), slices.Sorted(maps.Values(inFlight))
			if !slices.Equal(got, want) {
				t.Fatalf("running %v, want %v", got, want)
			}
		}
	})
}

func TestRecentKeepsTheLast200(t *testing.T) {
	b, c := new(Board), new(testCall)
	for i := range 450 {
		c.begin(b, fmt.Sprint(i), 0).end(normalize.Cut.Outcome())
		c.begin(b, "sound", 0).end(completed)
	}
	if got := ids(b.recent.list()); len(got) != 200 || got[0] != "449" || got[199] != "250" {
		t.Errorf("recent: %v", got)
	}
}

func TestALoopOutlastsOtherTurns(t *testing.T) {
	b, c := new(Board), new(testCall)
	for calls := range int64(30) {
		c.begin(b, "loop", calls).end(waiting)
		for i := range 1000 {
			c.begin(b, fmt.Sprint(calls, "-", i), 2+int64(i%10)).end(waiting)
		}
	}
	turns := b.turns.list(nil, time.Now())
	if len(turns) > maxTurns || turns[0].id != "loop" || turns[0].standing.ModelCalls != 29 {
		t.Errorf("%d turns, the first %+v", len(turns), turns[0])
	}
}

func TestALoopOfUnansweredCallsIsABusyTurn(t *testing.T) {
	b, c := new(Board), new(testCall)
	for i := range maxTurns {
		c.begin(b, fmt.Sprint("other-", i), 2).end(waiting)
	}
	for range 5 {
		c.begin(b, "throttled", 0).end(normalize.Throttled.Outcome())
	}
	first := func(later time.Duration) string {
		turn := b.turns.list(b.running(), time.Now().Add(later))[0]
		return fmt.Sprint(turn.id, " ", turn.turnCalls(), " ", turn.outcome.Status)
	}
	got := []string{first(time.Minute)}
	c.begin(b, "throttled", 0)
	got = append(got, first(0))
	c.record.Invocation.ModelCalls = 1
	c.end(completed)
	got = append(got, first(0))
	if want := []string{"throttled 5 failed", "throttled 5 running", "throttled 6 completed"}; !slices.Equal(got, want) {
		t.Errorf("the busiest turn was %q, want %q", got, want)
	}
}

func TestATurnNeverHasAnothersUnansweredCalls(t *testing.T) {
	u := new(unansweredCalls)
	for i := range 2 * unansweredSlots {
		k := invocationKey{id: fmt.Sprint(i)}
		u.add(k)
		if n := u.of(k); n != 1 {
			t.Fatalf("turn %d has %d", i, n)
		}
	}
}

func TestOnlyACancelSealsATurn(t *testing.T) {
	b, cancelled := new(Board), normalize.Outcome{Status: normalize.Cancelled}
	new(testCall).begin(b, "hung up", 4).end(cancelled)
	running := new(testCall).begin(b, "running", 3)
	b.signalCancel(running.state.number)
	running.end(cancelled)
	new(testCall).begin(b, "ended", 2).end(completed)
	b.turns.noteCancelled(invocationKey{id: "ended"}, normalize.Completed, time.Now())
	var got []string
	for _, c := range b.turns.list(nil, time.Now()) {
		got = append(got, fmt.Sprint(c.id, " ", c.outcome.Status, " ", c.sealed))
	}
	if want := []string{"hung up cancelled false", "running cancelled true", "ended completed true"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestQuietTurnsLeaveTheList(t *testing.T) {
	b := new(Board)
	new(testCall).begin(b, "ended", 9).end(completed)
	new(testCall).begin(b, "waiting", 8).end(waiting)
	new(testCall).begin(b, "slow", 6).end(waiting)
	new(testCall).begin(b, "slow", 7)
	for later, want := range map[time.Duration][]string{0: {"ended", "waiting", "slow"}, time.Minute: {"waiting", "slow"}, time.Hour: {"slow"}} {
		if got := ids(b.turns.list(b.running(), time.Now().Add(later))); !slices.Equal(got, want) {
			t.Errorf("after %v: %v, want %v", later, got, want)
		}
	}
	later := time.Now().Add(time.Minute)
	b.turns.noteCancelled(invocationKey{id: "waiting"}, normalize.Cancelled, later)
	if first := b.turns.list(nil, later)[0]; first.id != "waiting" || first.outcome.Status != normalize.Cancelled {
		t.Errorf("a turn that has just been cancelled is not listed so: %+v", first)
	}

	for i := range maxTurns {
		new(testCall).begin(b, fmt.Sprint("busy-", i), 9).end(waiting)
	}
	young := callState{ended: time.Now()}
	young.standing.ModelCalls = minTurnCalls
	if b.turns.placeFor(&young) != nil {
		t.Error("a young turn takes the place of a busier one")
	}
	young.ended = young.ended.Add(time.Hour)
	if b.turns.placeFor(&young) == nil {
		t.Error("turns that have gone quiet keep their places")
	}
}

func TestTheBoardIsReadWhileCallsRun(t *testing.T) {
	b := new(Board)
	var all sync.WaitGroup
	for i := range 2 * shardCount {
		all.Go(func() {
			c := new(testCall)
			for n := range int64(50) {
				c.begin(b, []string{"", "named"}[i%2], n).Retried(&call.Report{RequestID: "first"}, "retry")
				c.Asking(&c.spec.Target)
				c.Answering(&call.Answer{RequestID: "second"})
				for _, other := range b.turns.list(b.running(), time.Now()) {
					b.signalCancel(other.number)
				}
				c.end(waiting)
			}
		})
	}
	all.Wait()
	numbers := map[uint64]bool{}
	for _, c := range b.recent.list() {
		numbers[c.number] = len(c.failed) == 1
	}
	if len(b.running()) != 0 || len(numbers) != maxRecent || slices.Contains(slices.Collect(maps.Values(numbers)), false) {
		t.Errorf("%d calls are left, and the recent ones are %v", len(b.running()), numbers)
	}
}
