package turn

import (
	"slices"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// Calls are the calls that an invocation still has to hear from.
type Calls struct {
	InFlight  []CallID `json:"in_flight,omitempty"` // the calls that hold the invocation
	Unsettled []CallID `json:"unsettled,omitempty"` // cancelled or abandoned calls that have not settled, and pending responses
	Current   CallID   `json:"current,omitempty"`   // the call that began or ended last, which may decide the outcome
}

// maxUnsettled bounds [Calls.Unsettled].
const maxUnsettled = 256

// Open reports whether a call is in flight.
func (c *Calls) Open() bool { return len(c.InFlight) > 0 }

// awaits reports whether a call was admitted and has not settled.
func (c *Calls) awaits(call CallID) bool {
	return slices.Contains(c.InFlight, call) || slices.Contains(c.Unsettled, call)
}

// remove stops waiting for a call.
func (c *Calls) remove(call CallID) {
	is := func(other CallID) bool { return other == call }
	c.InFlight, c.Unsettled = slices.DeleteFunc(c.InFlight, is), slices.DeleteFunc(c.Unsettled, is)
}

// addUnsettled adds a call, in place of the oldest if there are too many.
func (c *Calls) addUnsettled(call CallID) {
	if len(c.Unsettled) >= maxUnsettled {
		c.Unsettled = slices.Delete(c.Unsettled, 0, 1)
	}
	c.Unsettled = append(c.Unsettled, call)
}

// DetachOthers leaves no call in flight but this one. The others count if they settle.
func (c *Calls) DetachOthers(call CallID) {
	for _, other := range c.InFlight {
		if other != call {
			c.addUnsettled(other)
		}
	}
	c.InFlight = slices.DeleteFunc(c.InFlight, func(other CallID) bool { return other != call })
}

// Tally is what an invocation's calls have used.
type Tally struct {
	Usage      usage.Tokens `json:"usage,omitzero"`
	ModelCalls int64        `json:"model_calls,omitempty"`
	Cost       price.USD    `json:"cost,omitempty"`
	Priced     bool         `json:"priced,omitempty"` // some call had a price
}

// maxTokens bounds one reported count, so that no provider can make a sum wrap
// around and lift a limit.
const maxTokens = 1 << 40

func (t *Tally) addUsage(r *Result) {
	clamp := func(n int64) int64 { return min(max(n, 0), maxTokens) }
	t.Usage = t.Usage.Add(usage.Tokens{
		Input:       clamp(r.Usage.Input),
		CachedInput: clamp(r.Usage.CachedInput),
		CacheWrite:  clamp(r.Usage.CacheWrite),
		Output:      clamp(r.Usage.Output),
		Reasoning:   clamp(r.Usage.Reasoning),
		Estimated:   r.Usage.Estimated,
	})
	if r.Answered {
		t.ModelCalls++
	}
	if r.Priced {
		t.Cost, t.Priced = t.Cost.Add(max(r.Cost, 0)), true
	}
}

func (t *Tally) lacksOutput(limit, needed int64) bool {
	return limit > 0 && limit-t.Usage.Output < max(needed, 1)
}

// Times are when an invocation began, paused and ended.
type Times struct {
	Created   Instant       `json:"created"`
	Ended     Instant       `json:"ended,omitempty"`
	PausedAt  Instant       `json:"paused_at,omitempty"`  // set while paused
	PausedFor time.Duration `json:"paused_for,omitempty"` // pauses that are over
}

// enter notes a change of status.
func (t *Times) enter(status normalize.Status, now Instant) {
	if t.PausedAt != 0 {
		t.PausedFor += time.Duration(max(now-t.PausedAt, 0))
	}
	t.Ended, t.PausedAt = 0, 0
	switch {
	case status == normalize.Paused:
		t.PausedAt = now
	case status.Terminal():
		t.Ended = max(now, t.Created) // replicas' clocks differ
	}
}

func (t *Times) elapsed(now Instant) time.Duration {
	return max(time.Duration(now-t.Created)-t.PausedFor, 0)
}

// MaxMessages is how many messages an invocation keeps. The oldest go first.
const MaxMessages = 256

// History is how an invocation's calls have ended.
type History struct {
	Messages []Message `json:"-"`
	Latest   int       `json:"latest,omitempty"`  // how many of the last Messages came from the current call
	Dropped  int64     `json:"dropped,omitempty"` // old messages removed to stay within MaxMessages
}

// addMessages keeps the current call's messages last, because only the last Latest
// messages can be the final answer.
func (h *History) addMessages(messages []Message, current bool) {
	if current {
		h.Messages, h.Latest = append(h.Messages, messages...), len(messages)
	} else {
		h.Messages = slices.Insert(h.Messages, len(h.Messages)-h.Latest, messages...)
	}
	if excess := len(h.Messages) - MaxMessages; excess > 0 {
		h.Messages = slices.Clone(h.Messages[excess:])
		h.Latest = min(h.Latest, MaxMessages)
		h.Dropped += int64(excess)
	}
}
