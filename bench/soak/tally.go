package main

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// shownExamples is how many violations of one kind are printed.
const shownExamples = 5

// A tally gathers what the calls of a run showed. It is safe for concurrent use.
type tally struct {
	recordsRead atomic.Int64

	mu         sync.Mutex
	calls      int
	faults     map[fault]int
	certain    map[string]int // calls that must have this status
	possible   map[string]int // calls that may have it, after a race
	violations map[string]int
}

func newTally() *tally {
	return &tally{faults: map[fault]int{}, certain: map[string]int{}, possible: map[string]int{}, violations: map[string]int{}}
}

func (t *tally) count(p *plan) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls++
	t.faults[p.fault]++
	if p.orStatus == "" {
		t.certain[p.status]++
	} else {
		t.possible[p.status]++
		t.possible[p.orStatus]++
	}
}

func (t *tally) violation(kind, example string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.violations[kind]++
	if t.violations[kind] <= shownExamples {
		fmt.Printf("VIOLATION: %s: %s\n", kind, example)
	}
}

// checkOutcomes compares the proxy's count for each status with the calls made.
// No call may be open.
func (t *tally) checkOutcomes(counted map[string]int) {
	total := 0
	for _, n := range counted {
		total += n
	}
	fmt.Printf("outcomes counted: %d of %d calls: %v\n", total, t.calls, counted)
	if total != t.calls {
		t.violation("the outcomes do not add up to the calls", fmt.Sprintf("%d for %d calls", total, t.calls))
	}
	for _, status := range []string{completed, waiting, incomplete, failed, cancelled} {
		if n, low, high := counted[status], t.certain[status], t.certain[status]+t.possible[status]; n < low || n > high {
			t.violation("a status was miscounted", fmt.Sprintf("%d %s, want %d to %d", n, status, low, high))
		}
	}
}

// verdict prints the summary and returns an error if there was any violation.
func (t *tally) verdict() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, o := range odds {
		fmt.Printf("%8d  %s\n", t.faults[o.fault], o.fault)
	}
	fmt.Printf("%8d  invocations read back\n", t.recordsRead.Load())
	total := 0
	for _, kind := range slices.Sorted(maps.Keys(t.violations)) {
		fmt.Printf("%8d  VIOLATION: %s\n", t.violations[kind], kind)
		total += t.violations[kind]
	}
	if total > 0 {
		return fmt.Errorf("%d violations", total)
	}
	fmt.Println("no violations")
	return nil
}
