package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"
)

// A count is one of the numbers that must stay at zero.
type count string

const (
	cutAsSuccess   count = "Cuts reported as a success"
	foreignByte    count = "Foreign bytes"
	textDoubled    count = "Texts doubled"
	textLost       count = "Texts with a part lost"
	extraRequest   count = "Provider requests beyond those allowed"
	missingAttempt count = "Records with an attempt missing or doubled"
	otherRule      count = "Other rules broken"
)

var counts = []count{cutAsSuccess, foreignByte, textDoubled, textLost, extraRequest, missingAttempt, otherRule}

// A violation is a rule that the proxy broke. The zero value is none.
type violation struct {
	count count
	rule  string
}

func other(rule string) violation { return violation{otherRule, rule} }

func (v violation) found() bool { return v != violation{} }

// or returns v, or if that is none, a violation of this rule.
func (v violation) or(rule string) violation {
	if v.found() {
		return v
	}
	return other(rule)
}

const (
	// shownExamples is how many violations of one rule are printed.
	shownExamples = 5
	// A busy machine can make the store miss its time-out, but only for one call in so many.
	callsPerSlowStore = 100
)

// A tally gathers what a run showed. It is safe for concurrent use.
type tally struct {
	out       io.Writer
	abandoned <-chan struct{} // closed if the run is stopped, which kills the servers under its calls

	mu         sync.Mutex
	happened   map[kind]int
	violations map[violation]int

	calls, requests, failures int // that reached a provider; their attempts; the calls that had to fail
	records, recordedAttempts int // that were read back

	outcomes int            // that the metrics must have
	certain  map[string]int // calls that must have this status
	possible map[string]int // calls that may have it, after a race
}

func newTally(out io.Writer) *tally {
	return &tally{out: out, happened: map[kind]int{}, violations: map[violation]int{}, certain: map[string]int{}, possible: map[string]int{}}
}

func (t *tally) add(v violation, example string) {
	select {
	case <-t.abandoned:
		return
	default:
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.violations[v]++
	if t.violations[v] <= shownExamples {
		fmt.Fprintf(t.out, "VIOLATION: %s: %s\n", v.rule, example)
	}
}

// total returns the violations under the given counts.
func (t *tally) total(under ...count) (n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for v, times := range t.violations {
		if slices.Contains(under, v.count) {
			n += times
		}
	}
	return n
}

func (t *tally) note(k kind) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.happened[k]++
}

func (t *tally) times(k kind) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.happened[k]
}

// served counts a call by what its providers really got.
func (t *tally) served(c servedCall) {
	statuses := c.statusesAfter(c.last().kind)
	t.expectOutcome(statuses)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls++
	t.requests += len(c.attempts)
	for _, a := range c.attempts {
		t.happened[a.kind]++
	}
	if statuses[0] == failed {
		t.failures++
	}
	if k := recoveryOf(c); k != "" {
		t.happened[k]++
	}
	if c.provider == observed {
		t.happened[observedCall]++
	}
	if mayHaveHeartbeats(c.plan, c.attempts) && len(withoutHeartbeats(c.form, c.body)) < len(c.body) {
		t.happened[heartbeat]++
	}
	if c.large {
		t.happened[largeBody]++
	}
}

// recoveryOf returns what recovery did in a call, or "".
func recoveryOf(c servedCall) kind {
	switch last := c.last(); {
	case attemptsAllowed(c.provider, last.generation) == 1:
		return ""
	case withheld(c.plan, c.attempts):
		return repeatsSpent
	case last.kind == leakedCall:
		return lifted
	case len(c.attempts) == 1 && last.kind.is(rejection, lateCut):
		return notRetried
	case len(c.attempts) == 1:
		return ""
	case !last.kind.answers():
		return attemptsSpent
	case last.continued && c.asks():
		return askedOn
	case last.continued:
		return prefilled
	case last.provider == backup:
		return fellBack
	case c.provider == holding:
		return retriedHeld
	}
	return retried
}

// expectOutcome notes that the metrics must count a call under one of these statuses.
func (t *tally) expectOutcome(statuses []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.outcomes++
	if len(statuses) == 1 {
		t.certain[statuses[0]]++
		return
	}
	for _, status := range statuses {
		t.possible[status]++
	}
}

func (t *tally) recordRead(e expectation) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.records++
	for _, c := range e.calls {
		t.recordedAttempts += len(c.attempts)
	}
}

// checkMetrics compares the replicas' sums with the calls made. No call may be open.
func (t *tally) checkMetrics(outcomes map[string]int, recoveries int) {
	total := 0
	for n := range maps.Values(outcomes) {
		total += n
	}
	if total != t.outcomes {
		t.add(other("the outcomes do not add up to the calls"), fmt.Sprintf("%d for %d calls", total, t.outcomes))
	}
	for _, status := range []string{completed, waiting, incomplete, failed, cancelled} {
		if n, low, high := outcomes[status], t.certain[status], t.certain[status]+t.possible[status]; n < low || n > high {
			t.add(other("a status was miscounted"), fmt.Sprintf("%d %s, want %d to %d", n, status, low, high))
		}
	}
	if want := t.requests - t.calls; recoveries != want {
		t.add(violation{missingAttempt, "the recoveries do not add up to the attempts"}, fmt.Sprintf("%d, want %d", recoveries, want))
	}
}

// checkCoverage checks that all that was planned happened. No call may be open.
func (t *tally) checkCoverage() {
	for _, g := range groups {
		for _, k := range g.kinds {
			if g.planned && t.happened[k] == 0 {
				t.add(other("something planned never happened"), string(k))
			}
		}
	}
	if n := t.happened[slowStore]; n*callsPerSlowStore > t.calls {
		t.add(other("the store often failed outside an outage"), fmt.Sprintf("%d times in %d calls", n, t.calls))
	}
}
