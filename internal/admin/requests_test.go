package admin

import (
	"testing"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/normalize"
)

func TestTheWindowHasOnlyTheLatestRequests(t *testing.T) {
	b, start := new(Board), time.Now()
	count := func(n int, outcome normalize.Outcome, after time.Duration) {
		for i := range n {
			r := reportOf("p", outcome)
			r.Ended = start.Add(after)
			b.countRequest(&b.shards[i%shardCount], r)
		}
	}
	count(4, normalize.Cut.Outcome(), 0)
	count(3007, completed, 0)
	count(30, normalize.Cut.Outcome(), windowMinutes*time.Minute) // in the same place as the first
	for after, want := range map[time.Duration]share{5 * time.Minute: {30, 30}, 9 * time.Minute: {30, 30}, 10 * time.Minute: {}} {
		if got := b.requestsTo("p", start.Add(after)); got.Latest != want || got.All != (share{3041, 34}) || got.InARow != 30 {
			t.Errorf("after %v: %+v, want %v in the window", after, got, want)
		}
	}
}

func TestADeclinedCallIsNoRequest(t *testing.T) {
	b := new(Board)
	new(testCall).begin(b, "x", 0).Ended(&call.Summary{Outcome: normalize.Cut.Outcome(), Answer: call.Report{Provider: "p"}})
	if got := b.requestsTo("p", time.Now()).All; got != (share{}) {
		t.Errorf("the provider has %+v", got)
	}
}

func TestACardAccountsForEveryFailure(t *testing.T) {
	b, counts := new(Board), metrics.New("test").Provider("p")
	for i, cause := range []normalize.Cause{normalize.Throttled, normalize.PromiseMissing, normalize.EmptyOutput, normalize.Filtered, normalize.Cut} {
		for range i + 1 {
			new(testCall).begin(b, "", 0).end(cause.Outcome())
		}
	}
	new(testCall).begin(b, "", 0).end(normalize.Outcome{Status: normalize.Running})
	counts.EndPending(&metrics.Call{Outcome: normalize.Cut.Outcome()})

	e := endingsOf(Provider{Name: "p", Metrics: counts}, b.requestsTo("p", time.Now()))
	if e.All != (share{16, 16}) || e.Failures[0] != (bar{"cut", 6, 0, 37.5}) || e.RestCount != 3 || e.Rest[0].Name != "structured_output_unsatisfied" {
		t.Errorf("the card is %+v", e)
	}
}
