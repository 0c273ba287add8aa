package retry

import (
	"net/http"
	"testing"
	"time"
)

const ms = time.Millisecond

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
