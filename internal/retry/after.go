package retry

import (
	"net/http"
	"strconv"
	"time"
)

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
