// Package turn holds the states and limits of an invocation, the record of an
// agent's turn. Its transitions are pure: they do no I/O and are told the time.
package turn

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/price"
)

// The names of the limits, in a config file, a resume body and an invocation.
const (
	KeyMaxIterations   = "max_iterations"
	KeyMaxOutputTokens = "max_output_tokens"
	KeyMaxCost         = "max_estimated_cost_usd"
	KeySessionBudget   = "session_budget_usd"
	KeyDeadline        = "deadline"
	KeyOnExhausted     = "on_budget_exhausted"
	KeyMaxParallel     = "max_parallel_calls"
)

// OnExhausted says what a spent limit does. The zero value is unset, and stops.
type OnExhausted uint8

// The values of on_budget_exhausted.
const (
	OnExhaustedStop OnExhausted = iota + 1
	OnExhaustedPause
)

var actionNames = map[OnExhausted]string{OnExhaustedStop: "stop", OnExhaustedPause: "pause"}

// String returns "stop", "pause", or "" when unset.
func (o OnExhausted) String() string { return actionNames[o] }

// Limits are the ceilings of an invocation. A zero field is unset.
type Limits struct {
	MaxIterations   int64         `json:"max_iterations,omitempty"`
	MaxOutputTokens int64         `json:"max_output_tokens,omitempty"`
	MaxCost         price.USD     `json:"max_cost,omitempty"`
	SessionBudget   price.USD     `json:"session_budget,omitempty"`
	Deadline        time.Duration `json:"deadline,omitempty"`
	OnExhausted     OnExhausted   `json:"on_exhausted,omitempty"`
	MaxParallel     int32         `json:"max_parallel_calls,omitempty"` // calls in flight at once; unset is 1
}

// mostParallel is the highest max_parallel_calls.
const mostParallel = 64

// maxDeadline keeps a deadline, added to the time of day, far from overflow.
const maxDeadline = 365 * 24 * time.Hour

// ErrUnknownLimit is what [Limits.Set] returns for a key that it does not know.
var ErrUnknownLimit = errors.New("not a limit; the limits are " + strings.Join([]string{
	KeyMaxIterations, KeyMaxOutputTokens, KeyMaxCost, KeySessionBudget, KeyDeadline, KeyOnExhausted, KeyMaxParallel}, ", "))

var (
	errNotPositive = errors.New("must be above zero; leave it out for no limit")
	errNotCount    = errors.New("not a whole number, such as 20")
	errNotDuration = errors.New("not a duration with a unit, such as 30s or 5m")
	errTooLong     = errors.New("must be at most a year (8760h)")
	errNotParallel = fmt.Errorf("must be a whole number from 1 to %d", mostParallel)
	errNotAction   = errors.New("must be stop or pause")
)

// Set reads the limit named key from text. Zero is refused, because some read
// it as "nothing allowed" and others as "no limit". The error gives only the
// cause, and leaves l as it was. Set does not retain value.
func (l *Limits) Set(key, value string) (err error) {
	next := *l
	switch key {
	case KeyMaxIterations:
		next.MaxIterations, err = parseCount(value)
	case KeyMaxOutputTokens:
		next.MaxOutputTokens, err = parseCount(value)
	case KeyMaxCost:
		next.MaxCost, err = parseAmount(value)
	case KeySessionBudget:
		next.SessionBudget, err = parseAmount(value)
	case KeyDeadline:
		next.Deadline, err = parseDeadline(value)
	case KeyOnExhausted:
		next.OnExhausted, err = parseAction(value)
	case KeyMaxParallel:
		next.MaxParallel, err = parseParallel(value)
	default:
		err = ErrUnknownLimit
	}
	if err == nil {
		*l = next
	}
	return err
}

func parseCount(text string) (int64, error) {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errNotCount
	}
	if n <= 0 {
		return 0, errNotPositive
	}
	return n, nil
}

func parseParallel(text string) (int32, error) {
	n, err := parseCount(text)
	if err != nil || n > mostParallel {
		return 0, errNotParallel
	}
	return int32(n), nil
}

func parseAmount(text string) (price.USD, error) {
	amount, err := price.ParseUSD(text)
	if err == nil && amount == 0 {
		return 0, errNotPositive
	}
	return amount, err
}

func parseDeadline(text string) (time.Duration, error) {
	d, err := time.ParseDuration(text)
	switch {
	case err != nil:
		return 0, errNotDuration
	case d <= 0:
		return 0, errNotPositive
	case d > maxDeadline:
		return 0, errTooLong
	}
	return d, nil
}

func parseAction(text string) (OnExhausted, error) {
	for action, name := range actionNames {
		if strings.EqualFold(text, name) {
			return action, nil
		}
	}
	return 0, errNotAction
}

// Within applies configured limits to l: each is the default where l has none,
// and the ceiling where it has one. OnExhausted is only a default.
func (l Limits) Within(ceiling Limits) Limits {
	return Limits{
		MaxIterations:   lower(l.MaxIterations, ceiling.MaxIterations),
		MaxOutputTokens: lower(l.MaxOutputTokens, ceiling.MaxOutputTokens),
		MaxCost:         lower(l.MaxCost, ceiling.MaxCost),
		SessionBudget:   lower(l.SessionBudget, ceiling.SessionBudget),
		Deadline:        lower(l.Deadline, ceiling.Deadline),
		OnExhausted:     cmp.Or(l.OnExhausted, ceiling.OnExhausted),
		MaxParallel:     lower(l.MaxParallel, ceiling.MaxParallel),
	}
}

// Any reports whether a limit is set. OnExhausted and MaxParallel end no turn by themselves.
func (l Limits) Any() bool {
	return l != Limits{OnExhausted: l.OnExhausted, MaxParallel: l.MaxParallel}
}

// lower returns the lesser of the limits that are set.
func lower[T ~int32 | ~int64](a, b T) T {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}

// or fills the limits that l leaves unset from old.
func (l Limits) or(old Limits) Limits {
	return Limits{
		MaxIterations:   cmp.Or(l.MaxIterations, old.MaxIterations),
		MaxOutputTokens: cmp.Or(l.MaxOutputTokens, old.MaxOutputTokens),
		MaxCost:         cmp.Or(l.MaxCost, old.MaxCost),
		SessionBudget:   cmp.Or(l.SessionBudget, old.SessionBudget),
		Deadline:        cmp.Or(l.Deadline, old.Deadline),
		OnExhausted:     cmp.Or(l.OnExhausted, old.OnExhausted),
		MaxParallel:     cmp.Or(l.MaxParallel, old.MaxParallel),
	}
}

// ParseResume reads the body of a resume request, {"limits": {...}}. An empty
// body raises nothing. An error names the field at fault.
func ParseResume(body []byte) (Limits, error) {
	if len(bytes.TrimSpace(body)) == 0 {
		return Limits{}, nil
	}
	var top, fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &top); err != nil {
		return Limits{}, errors.New(`the body must be a JSON object, such as {"limits":{"max_iterations":20}}`)
	}
	for _, key := range slices.Sorted(maps.Keys(top)) {
		if key != "limits" {
			return Limits{}, fmt.Errorf(`%.64q: not a field; the only one is "limits"`, key)
		}
		if err := json.Unmarshal(top[key], &fields); err != nil {
			return Limits{}, errors.New("limits: must be an object")
		}
	}
	var limits Limits
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if err := limits.setJSON(key, fields[key]); err != nil {
			return Limits{}, fmt.Errorf("limits.%.64s: %w", key, err)
		}
	}
	return limits, nil
}

func (l *Limits) setJSON(key string, value json.RawMessage) error {
	text := string(value)
	if key == KeyDeadline || key == KeyOnExhausted {
		if err := json.Unmarshal(value, &text); err != nil {
			return errors.New("must be a string")
		}
	}
	return l.Set(key, text)
}

// ValidID reports whether id can name an invocation or a session: 1 to 128
// letters, digits and characters of "._:-".
func ValidID(id string) bool {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:-"
	return len(id) >= 1 && len(id) <= 128 && strings.TrimLeft(id, allowed) == ""
}
