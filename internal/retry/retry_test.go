package retry

import (
	"net/http"
	"testing"
	"time"

	"github.com/finishline/finishline/normalize"
)

const ms = time.Millisecond

func TestRound(t *testing.T) {
	type step struct {
		next   normalize.Next
		after  time.Duration
		jitter float64
		target int // -1 is none
		at     time.Duration
	}
	same, other := normalize.Anywhere, normalize.Elsewhere
	for name, c := range map[string]struct {
		targets int
		steps   []step
	}{
		"the wait doubles":            {1, []step{{same, 0, 0, 0, 250 * ms}, {same, 0, 0, 0, 500 * ms}, {same, 0, 1, 0, 1250 * ms}}},
		"Retry-After":                 {1, []step{{same, 10 * time.Second, 0, 0, 10 * time.Second}, {same, ms, 0, 0, 500 * ms}}},
		"too long a Retry-After":      {1, []step{{same, 11 * time.Second, 0, -1, 0}}},
		"fallbacks, then round again": {3, []step{{same, time.Second, 0, 1, 0}, {same, 0, 0, 2, 0}, {same, 0, 0, 0, time.Second}, {same, 0, 0, 1, 250 * ms}}},
		"dropped targets":             {2, []step{{other, 0, 0, 1, 0}, {same, 0, 0, 1, 250 * ms}, {other, 0, 0, -1, 0}}},
	} {
		round := NewRound(c.targets)
		for i, s := range c.steps {
			round.Failed(s.next, s.after, 0, s.jitter)
			target, at, ok := round.Next(func(int, bool) bool { return true })
			if ok != (s.target >= 0) || ok && (target != s.target || at != s.at) {
				t.Errorf("%s, step %d: got target %d at %s, %t", name, i, target, at, ok)
			}
		}
	}
}

func TestARoundSkipsARepeatThatIsNotAdmitted(t *testing.T) {
	round, noRepeats := NewRound(2), func(_ int, repeat bool) bool { return !repeat }
	for _, want := range []bool{true, false} {
		round.Failed(normalize.Anywhere, 0, 0, 0)
		if _, _, ok := round.Next(noRepeats); ok != want {
			t.Errorf("got %t, want %t", ok, want)
		}
	}
}

func TestAfter(t *testing.T) {
	now := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for value, want := range map[string]time.Duration{
		"": 0, "2": 2 * time.Second, "0.5": 500 * ms, "-1": 0, "soon": 0, "NaN": 0, "1e300": 24 * time.Hour,
		"Thu, 01 Jan 2026 00:00:07 GMT": 7 * time.Second, "Wed, 31 Dec 2025 00:00:00 GMT": 0,
	} {
		if got := After(http.Header{"Retry-After": {value}}.Get, now); got != want {
			t.Errorf("%q: got %s, want %s", value, got, want)
		}
	}
	if got := After(http.Header{"Retry-After": {"1"}, "Retry-After-Ms": {"20"}}.Get, now); got != 20*ms {
		t.Errorf("with both headers: got %s", got)
	}
}

func TestBudget(t *testing.T) {
	var b Budget
	repeats := func(now time.Duration) (n int) {
		for b.Repeat(now) {
			n++
		}
		return n
	}
	for range 100 {
		b.Call(900 * ms)
	}
	for _, c := range []struct {
		at   time.Duration
		want int
	}{{900 * ms, 30}, {9 * time.Second, 0}, {10800 * ms, 0}, {11 * time.Second, 10}, {time.Hour, 10}} {
		if got := repeats(c.at); got != c.want {
			t.Errorf("at %s: %d repeats, want %d", c.at, got, c.want)
		}
	}
}
