// Package retry says when and where a call's next attempt goes. Whether there may be
// one at all is decided by [normalize.AfterAttempt]. It does no I/O and reads no
// clock: times are on any one monotonic clock.
package retry

import (
	"net/http"
	"strconv"
	"time"

	"github.com/finishline/finishline/normalize"
)

const (
	firstWait = 250 * time.Millisecond
	// maxWait is the longest Retry-After that is obeyed. A caller would rather have the error.
	maxWait = 10 * time.Second
)

// Round takes a call's attempts to its targets in turn: the provider, each fallback,
// and round again. Make it with [NewRound].
type Round struct {
	targets []target
	current int
}

type target struct {
	failures  int
	notBefore time.Duration
	dropped   bool
}

// NewRound returns a round of n targets, of which the first has been asked.
func NewRound(n int) *Round { return &Round{targets: make([]target, n)} }

// Failed notes that the attempt at the current target failed at now. after is the wait
// that the provider asked for, and jitter is a random number from 0 to 1.
func (r *Round) Failed(next normalize.Next, after, now time.Duration, jitter float64) {
	t := &r.targets[r.current]
	backOff := float64(firstWait<<t.failures) * (1 + jitter/4)
	t.failures++
	t.notBefore = now + max(time.Duration(backOff), after)
	t.dropped = next != normalize.Anywhere || after > maxWait
}

// Next moves to the next target that admit accepts, and returns it with the earliest
// time at which to ask it. admit is told whether the call has asked that target before.
func (r *Round) Next(admit func(target int, repeat bool) bool) (target int, notBefore time.Duration, ok bool) {
	for step := 1; step <= len(r.targets); step++ {
		i := (r.current + step) % len(r.targets)
		if t := &r.targets[i]; !t.dropped && admit(i, t.failures > 0) {
			r.current = i
			return i, t.notBefore, true
		}
	}
	return 0, 0, false
}

// After returns the wait that a response's headers ask for, or 0.
func After(header func(name string) string, now time.Time) time.Duration {
	const longest = float64(24 * time.Hour) // so that no number overflows
	inUnits := func(text string, unit time.Duration) (time.Duration, bool) {
		n, err := strconv.ParseFloat(text, 64)
		return time.Duration(min(n*float64(unit), longest)), err == nil && n >= 0
	}
	milliseconds, text := header("Retry-After-Ms"), header("Retry-After")
	if milliseconds == "" && text == "" {
		return 0
	}
	if wait, ok := inUnits(milliseconds, time.Millisecond); ok {
		return wait
	}
	if wait, ok := inUnits(text, time.Second); ok {
		return wait
	}
	if date, err := http.ParseTime(text); err == nil {
		return max(date.Sub(now), 0)
	}
	return 0
}
