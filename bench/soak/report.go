package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// report prints the run's figures as Markdown tables, and returns an error if there was any violation.
func (s *soak) report(took time.Duration) error {
	t := s.tally
	fmt.Fprintf(t.out, "\n%s calls in %s, %d at once, seed %d, on %d cores. %s reached a provider, in %s requests.\n",
		number(s.calls), took.Round(time.Second), s.callers, s.seed, runtime.NumCPU(), number(t.calls), number(t.requests))
	t.printCounts()
	t.printKinds()
	fmt.Fprint(t.out, "\n| At rest | In flight | Buffered bytes | Goroutines | Descriptors | Live heap, KB | Peak resident, MB |\n|---|---|---|---|---|---|---|\n")
	for i, h := range s.health {
		fmt.Fprintf(t.out, "| %s | %d | %d | %d to %d | %d to %d | %s to %s | %d |\n", s.replicas[i].name, h.end.inFlight, h.end.buffered,
			h.start.goroutines, h.end.goroutines, h.start.descriptors, h.end.descriptors, number(h.warmHeap>>10), number(h.endHeap>>10), h.peak>>20)
	}
	fmt.Fprintf(t.out, "\nValkey's peak was %d MB, and the soak's own %d MB.\n\n", s.valkey.peak>>20, peakResident(os.Getpid())>>20)

	for _, v := range slices.SortedFunc(maps.Keys(t.violations), func(a, b violation) int { return cmp.Compare(a.rule, b.rule) }) {
		fmt.Fprintf(t.out, "VIOLATION, %s times: %s\n", number(t.violations[v]), v.rule)
	}
	if n := t.total(counts...); n > 0 {
		return fmt.Errorf("%d violations", n)
	}
	fmt.Fprintln(t.out, "No violations.")
	return nil
}

func (t *tally) printCounts() {
	among := map[count]string{
		cutAsSuccess:   number(t.failures) + " calls that had to fail",
		extraRequest:   number(t.requests) + " requests",
		missingAttempt: number(t.records) + " records, with " + number(t.recordedAttempts) + " attempts",
	}
	fmt.Fprint(t.out, "\n| Count | Found | Among |\n|---|---|---|\n")
	for _, c := range counts {
		fmt.Fprintf(t.out, "| %s | %s | %s |\n", c, number(t.total(c)), cmp.Or(among[c], number(t.calls)+" calls"))
	}
}

func (t *tally) printKinds() {
	fmt.Fprint(t.out, "\n| | What happened | Times |\n|---|---|---|\n")
	for _, g := range groups {
		name := g.name
		for _, k := range g.kinds {
			fmt.Fprintf(t.out, "| %s | %s | %s |\n", name, k, number(t.happened[k]))
			name = ""
		}
	}
}

// number returns n with commas between its thousands.
func number(n int) string {
	digits := strconv.Itoa(n)
	var parts []string
	for ; len(digits) > 3; digits = digits[:len(digits)-3] {
		parts = slices.Insert(parts, 0, digits[len(digits)-3:])
	}
	return strings.Join(slices.Insert(parts, 0, digits), ",")
}
