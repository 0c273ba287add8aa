package store

import (
	"fmt"
	"reflect"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

func TestMemory(t *testing.T) {
	runSuite(t, func(t *testing.T, o Options, now func() time.Time) (a, b *Ledger) {
		l := openLedger(t, o, defaultTiming, now)
		return l, l
	}, 5)
}

func TestABadURLIsRefusedWithoutItsPassword(t *testing.T) {
	for _, address := range []string{"redis://u:secret%zz@127.0.0.1", "redis://u:secret/x@127.0.0.1", "http://u:secret@127.0.0.1", "redis://u:secret@127.0.0.1/x"} {
		if _, err := Open(Options{URL: address}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

func TestCallsWithNoIDDisplaceOnlyEachOther(t *testing.T) {
	l := openLedger(t, Options{MaxInvocations: 10}, defaultTiming, time.Now)
	begin(t, l, Request{ID: "t", SessionID: "s"}, turn.Proceed).end(waiting)
	long := begin(t, l, Request{}, turn.Proceed)
	var ids []string
	for range 50 {
		c := begin(t, l, Request{}, turn.Proceed)
		c.end(endTurn)
		ids = append(ids, c.text())
	}
	long.end(waiting)
	for i, id := range ids {
		equal(t, "call "+strconv.Itoa(i)+" is kept", get(l, id).Status == "completed", i >= 40)
	}
	equal(t, "a call that outlasted the ring", get(l, long.text()).state(), "waiting")
	equal(t, "the session", get(l, "t").Session.Cost, callCost)
}

func TestTheLeastRecentlyUsedIsDroppedUnlessItRuns(t *testing.T) {
	l := openLedger(t, Options{MaxInvocations: 3}, defaultTiming, time.Now)
	begin(t, l, Request{ID: "running"}, turn.Proceed)
	for _, id := range []string{"a", "b", "c", "a", "d"} {
		begin(t, l, Request{ID: id}, turn.Proceed).end(waiting)
	}
	states := func() (all string) {
		for _, id := range []string{"running", "a", "b", "c", "d"} {
			all += get(l, id).Status[:2] + " "
		}
		return all
	}
	equal(t, "states", states(), "ru wa no wa wa ")
	for range 32 {
		begin(t, l, Request{ID: "d"}, turn.Proceed).end(waiting)
	}
	equal(t, "beside a long invocation", states(), "ru no no no wa ")
}

func TestADroppedBudgetIsCountedAndLogged(t *testing.T) {
	var c clock
	o := Options{MaxInvocations: 5, TTL: time.Hour}
	w := watch(&o)
	l := openLedger(t, o, defaultTiming, c.now)
	fill := func(prefix string, limits turn.Limits, outcome normalize.Outcome) {
		for i := range 8 {
			id := prefix + strconv.Itoa(i)
			begin(t, l, Request{ID: id, SessionID: id, Limits: limits}, turn.Proceed).end(outcome)
		}
	}
	dropped := func() [2]int64 { return [2]int64{w.dropped["session"].Load(), w.dropped["invocation"].Load()} }
	limits := turn.Limits{SessionBudget: callCost}
	fill("live", limits, waiting)
	equal(t, "sessions and invocations", dropped(), [2]int64{3, 3})
	c.skip(2 * time.Hour)
	fill("ended", limits, endTurn)
	fill("unlimited", turn.Limits{}, waiting)
	equal(t, "after expiry, and turns that held no limit", dropped(), [2]int64{3 + 11, 3})
	equal(t, "lines", [2]int{w.lines("dropped a session"), w.lines("dropped an invocation")}, [2]int{1, 1})
}

func TestWhatGuardsABudgetIsDroppedLast(t *testing.T) {
	l := openLedger(t, Options{MaxInvocations: 30}, defaultTiming, time.Now)
	session := Request{SessionID: "s", Limits: turn.Limits{SessionBudget: callCost}}
	limited := Request{ID: "t", Limits: turn.Limits{MaxIterations: 1}}
	flood := func(prefix string, limits turn.Limits) {
		for i := range 100 {
			id := prefix + strconv.Itoa(i)
			begin(t, l, Request{ID: id, SessionID: id, Limits: limits}, turn.Proceed).end(waiting)
		}
	}
	begin(t, l, session, turn.Proceed).end(waiting)
	begin(t, l, limited, turn.Proceed).end(waiting)
	for _, prefix := range []string{"a", "b"} { // while the turn waits, and once it is stopped
		flood(prefix, turn.Limits{})
		begin(t, l, session, turn.EndLength)
		begin(t, l, limited, turn.EndLength)
	}

	flood("limited", turn.Limits{MaxIterations: 9})
	for _, id := range []string{"x", "y", "z"} {
		begin(t, l, Request{ID: id}, turn.Proceed).end(waiting)
	}
	equal(t, "a new turn with no limit", get(l, "x").state(), "waiting")
}

func TestACallExtendsLifeAndAReadDoesNot(t *testing.T) {
	var c clock
	l := openLedger(t, Options{TTL: time.Hour}, defaultTiming, c.now)
	r := Request{ID: "t", SessionID: "s", Limits: turn.Limits{MaxIterations: 1}}
	begin(t, l, r, turn.Proceed).end(waiting)
	for range 3 {
		c.skip(40 * time.Minute)
		begin(t, l, r, turn.EndLength)
	}
	c.skip(40 * time.Minute)
	equal(t, "the session", get(l, "t").Session.Cost, callCost)
	c.skip(40 * time.Minute)
	equal(t, "the invocation", get(l, "t").Status, ErrNotFound.Error())
}

// Whether it is in the ring or the overflow, a record reads as the call left it.
func TestAnAnonymousRecordIsKeptWhole(t *testing.T) {
	l := openLedger(t, Options{}, defaultTiming, time.Now)
	overflow := normalize.ContextOverflow.Outcome()
	overflow.Error.Details.InputTokens = 9000
	outcomes := []normalize.Outcome{endTurn, waiting, interrupted, cancelled, overflow, normalize.Internal.Outcome(), normalize.PromiseOversized.Outcome()}
	rapid.Check(t, func(t *rapid.T) {
		number := func() int64 { return rapid.Int64Min(0).Draw(t, "number") }
		text := func() string { return string(rapid.SliceOfN(rapid.Byte(), 0, 20).Draw(t, "text")) }
		result := turn.Result{
			Outcome: rapid.SampledFrom(outcomes).Draw(t, "outcome"), Cost: price.USD(number()), Priced: number()%2 == 0, Answered: number()%2 == 0,
			Usage: usage.Tokens{Input: number(), CachedInput: number(), CacheWrite: number(), Output: number(), Reasoning: number(), Estimated: number()%2 == 0},
		}
		for range rapid.IntRange(0, 3).Draw(t, "choices") {
			result.Messages = append(result.Messages, turn.Message{
				Provider: text(), Model: text(), Native: text(),
				Reason: normalize.Classed(normalize.Class(number()%6), text()), Repairs: normalize.Repairs(number() % 64),
			})
		}
		c, _, _ := try(l, Request{SessionID: rapid.SampledFrom([]string{"", "s"}).Draw(t, "session"), Limits: drawLimits(t, 1000)})
		c.Settle(&result, time.Now())
		kept, _ := l.anonymous.find(c.key(), time.Now())
		if len(kept.InFlight)+len(kept.Unsettled) > 0 {
			t.Fatalf("it still waits for %+v", kept.Calls)
		}
		c.inv.ID, c.inv.Calls = kept.ID, kept.Calls
		if !reflect.DeepEqual(kept, &c.inv) {
			t.Fatalf("got  %+v\nwant %+v", kept, &c.inv)
		}
	})
}

// usualCall returns what the proxy does for a call with no id.
func usualCall(l *Ledger, name string, stream bool) func() {
	c, id, result, now := new(Call), make([]byte, 0, 128), answer(endTurn), time.Now()
	return func() {
		_, _ = l.Begin(c, &Request{Owner: alice, ID: name, Now: now})
		id = c.AppendID(id[:0])
		if stream {
			c.Publish()
		}
		c.Settle(result, now)
	}
}

func TestACallWithNoIDAllocatesNothing(t *testing.T) {
	l := openLedger(t, Options{MaxInvocations: 100}, defaultTiming, time.Now)
	equal(t, "whole", testing.AllocsPerRun(1000, usualCall(l, "", false)), 0)
	equal(t, "streamed", testing.AllocsPerRun(1000, usualCall(l, "", true)), 0)
}

func heapInUse() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

// withProviderIDs gives a result ids of its own, as long as OpenAI's.
func withProviderIDs(r *turn.Result) *turn.Result {
	r.Messages[0].RequestID, r.Messages[0].ResponseID = strings.Repeat("r", 36), strings.Repeat("c", 38)
	return r
}

// BenchmarkHeld reports the memory of a full pool.
func BenchmarkHeld(b *testing.B) {
	for name, request := range map[string]func(id string) Request{
		"no id":             func(string) Request { return Request{} },
		"named":             func(id string) Request { return Request{ID: id} },
		"no id and session": func(id string) Request { return Request{SessionID: id} },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				before := heapInUse()
				l := openLedger(b, Options{}, defaultTiming, time.Now)
				for n := range defaultMaxInvocations {
					c, _, _ := try(l, request(fmt.Sprintf("%036d", n))) // as long as a UUID
					c.Settle(withProviderIDs(answer(endTurn)), time.Now())
				}
				b.ReportMetric((heapInUse()-before)/1e6, "MB-held")
			}
		})
	}
}

func BenchmarkNoID(b *testing.B) {
	for _, kind := range []string{"whole", "streamed"} {
		b.Run(kind, func(b *testing.B) {
			call := usualCall(openLedger(b, Options{}, defaultTiming, time.Now), "", kind == "streamed")
			b.ReportAllocs()
			for b.Loop() {
				call()
			}
		})
	}
}

func BenchmarkNamed(b *testing.B) {
	l := openLedger(b, Options{}, defaultTiming, time.Now)
	c, result, now, n := new(Call), answer(endTurn), time.Now(), 0
	b.ReportAllocs()
	for b.Loop() {
		n++
		_, _ = l.Begin(c, &Request{Owner: alice, ID: strconv.Itoa(n), Now: now})
		c.Settle(result, now)
	}
}
