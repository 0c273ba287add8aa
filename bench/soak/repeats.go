package main

import (
	"fmt"
	"slices"
	"sync"
	"time"
)

// Each replica may send a provider freeRepeats repeat requests in any window, and one
// more for each callsPerRepeat calls. It counts in whole seconds, so a retry may be withheld
// for a window that is up to a second longer or shorter.
const (
	repeatWindow   = 10 * time.Second
	freeRepeats    = 10
	callsPerRepeat = 5
	windowSlack    = time.Second
)

// A span holds a moment that only the proxy knows exactly. Its ends count from the start of the run.
type span struct{ earliest, latest time.Duration }

// A route is one replica's way to one provider.
type route struct {
	replica  int
	provider string
}

type traffic struct {
	calls, repeats []span
	abandoned      []span // repeats that were perhaps counted, and never sent
	withheld       []span
}

// A repeatLog checks the limit on repeat requests, from both sides. It takes each moment
// at its most favourable for the proxy, so a slow machine raises no alarm.
type repeatLog struct {
	start  time.Time
	mu     sync.Mutex
	routes map[route]*traffic
}

func newRepeatLog(start time.Time) *repeatLog {
	return &repeatLog{start: start, routes: map[route]*traffic{}}
}

// withheld reports whether a call ended before an attempt that its plan and its config both allow.
func withheld(p *plan, attempts []*attempt) bool {
	return len(attempts) < min(len(p.steps), attemptsAllowed(p.provider, attempts[0].generation))
}

// add notes the attempts of a call that was open from sent to ended.
func (l *repeatLog) add(p *plan, attempts []*attempt, sent, ended time.Time) {
	if attemptsAllowed(p.provider, attempts[0].generation) == 1 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	since := sent.Sub(l.start)
	for i, a := range attempts {
		t, s := l.trafficOf(route{p.replica, a.provider}), span{since, a.arrived.Sub(l.start)}
		switch {
		case a.continued && !attempts[i-1].continued: // a call's first continuation is outside the limit
		case slices.ContainsFunc(attempts[:i], func(e *attempt) bool { return e.provider == a.provider }):
			t.repeats = append(t.repeats, s)
		default:
			t.calls = append(t.calls, s)
		}
		since = s.latest
	}
	t, rest := l.trafficOf(route{p.replica, p.provider}), span{since, ended.Sub(l.start)}
	switch {
	case p.steps[0] == leaveWaiting:
		t.abandoned = append(t.abandoned, span{rest.earliest, rest.latest + hangUpLimit})
	case withheld(p, attempts):
		t.withheld = append(t.withheld, rest)
	}
}

func (l *repeatLog) trafficOf(r route) *traffic {
	if l.routes[r] == nil {
		l.routes[r] = &traffic{}
	}
	return l.routes[r]
}

// check counts each repeat over the limit, and each retry that was withheld under it. No call may be open.
func (l *repeatLog) check(tally *tally) {
	for r, t := range l.routes {
		calls, repeats, counted := sortSpans(t.calls), sortSpans(t.repeats), sortSpans(slices.Concat(t.repeats, t.abandoned))
		example := func(s span, repeats, calls int) string {
			return fmt.Sprintf("replica %d to %s at %s: %d repeats for %d calls", r.replica, r.provider, s.latest, repeats, calls)
		}
		for _, s := range t.repeats {
			sent, basis := repeats.atLeast(s.latest-repeatWindow, s.latest), calls.atMost(s.earliest-repeatWindow, s.latest)
			if sent > freeRepeats+basis/callsPerRepeat {
				tally.add(violation{extraRequest, "a provider got more repeats than the limit"}, example(s, sent, basis))
			}
		}
		for _, s := range t.withheld {
			sent, basis := counted.atMost(s.earliest-repeatWindow-windowSlack, s.latest), calls.atLeast(s.latest-repeatWindow+windowSlack, s.earliest)
			if sent < freeRepeats+basis/callsPerRepeat {
				tally.add(other("a retry was withheld under the limit"), example(s, sent, basis))
			}
		}
	}
}

// sortedSpans holds the two ends of some spans, each in order.
type sortedSpans struct{ earliest, latest []time.Duration }

func sortSpans(spans []span) (s sortedSpans) {
	for _, each := range spans {
		s.earliest, s.latest = append(s.earliest, each.earliest), append(s.latest, each.latest)
	}
	slices.Sort(s.earliest)
	slices.Sort(s.latest)
	return s
}

// atMost bounds from above how many of the moments lie between from and to.
func (s sortedSpans) atMost(from, to time.Duration) int {
	return before(s.earliest, to+1) - before(s.latest, from)
}

// atLeast bounds the same from below.
func (s sortedSpans) atLeast(from, to time.Duration) int {
	return max(before(s.latest, to+1)-before(s.earliest, from), 0)
}

func before(sorted []time.Duration, t time.Duration) int {
	n, _ := slices.BinarySearch(sorted, t)
	return n
}
