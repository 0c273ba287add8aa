package store

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// A record needs a new version when a replica of the release before would misread it.
// A field that it can do without needs none. Each record is written in the lowest
// version that can hold it, so that older replicas can carry its turn on.
const (
	versionSerial   = 1
	versionParallel = 2
)

// record is an invocation as Valkey holds it. Times are nanoseconds since the
// Unix epoch, and amounts are dollars.
type record struct {
	Version    int                  `json:"version"`
	Status     normalize.Status     `json:"status"`
	StopReason normalize.StopReason `json:"stop_reason,omitempty"`
	Error      *normalize.Failure   `json:"error,omitempty"`
	SealedBy   string               `json:"sealed_by,omitempty"`
	Limits     recordLimits         `json:"limits,omitzero"`

	SessionID    string    `json:"session_id,omitempty"`
	SessionSpent price.USD `json:"session_spent,omitempty"`

	Usage      recordUsage `json:"usage,omitzero"`
	ModelCalls int64       `json:"model_calls,omitempty"`
	Cost       price.USD   `json:"cost,omitempty"`
	Priced     bool        `json:"priced,omitempty"`

	Created      turn.Instant  `json:"created"`
	Ended        turn.Instant  `json:"ended,omitempty"`
	PausedAt     turn.Instant  `json:"paused_at,omitempty"`
	PausedFor    time.Duration `json:"paused_for,omitempty"`
	OutputNeeded int64         `json:"output_needed,omitempty"`

	Open      bool          `json:"open,omitempty"` // version 1: Current is in flight, and is also in Unsettled
	Current   turn.CallID   `json:"current,omitempty"`
	Unsettled []turn.CallID `json:"unsettled,omitempty"`

	// Version 2 only.
	InFlight []turn.CallID        `json:"in_flight,omitempty"`
	Spent    normalize.StopReason `json:"spent_limit,omitempty"`

	Messages []recordMessage `json:"messages,omitempty"`
	Latest   int             `json:"latest,omitempty"`
	Dropped  int64           `json:"dropped,omitempty"`
}

type recordLimits struct {
	MaxIterations   int64            `json:"max_iterations,omitempty"`
	MaxOutputTokens int64            `json:"max_output_tokens,omitempty"`
	MaxCost         price.USD        `json:"max_cost,omitempty"`
	SessionBudget   price.USD        `json:"session_budget,omitempty"`
	Deadline        time.Duration    `json:"deadline,omitempty"`
	OnExhausted     turn.OnExhausted `json:"on_exhausted,omitempty"`
	MaxParallel     int32            `json:"max_parallel_calls,omitempty"`
}

type recordUsage struct {
	Input       int64 `json:"input,omitempty"`
	CachedInput int64 `json:"cached_input,omitempty"`
	CacheWrite  int64 `json:"cache_write,omitempty"`
	Output      int64 `json:"output,omitempty"`
	Reasoning   int64 `json:"reasoning,omitempty"`
	Estimated   bool  `json:"estimated,omitempty"`
}

type recordMessage struct {
	Provider string   `json:"provider,omitempty"`
	Model    string   `json:"model,omitempty"`
	Class    string   `json:"class"`
	Word     string   `json:"word,omitempty"`
	Native   string   `json:"native,omitempty"`
	Repairs  []string `json:"repairs,omitempty"`
	Window   bool     `json:"window,omitempty"`

	RequestID  string `json:"request_id,omitempty"`
	ResponseID string `json:"response_id,omitempty"`

	Attempts []recordAttempt `json:"attempts,omitempty"`
}

type recordAttempt struct {
	Provider  string `json:"provider,omitempty"`
	Model     string `json:"model,omitempty"`
	Error     string `json:"error"`
	Detail    string `json:"detail,omitempty"`
	RequestID string `json:"request_id,omitempty"`
	Action    string `json:"action"`
}

var sealNames = [...]string{turn.SealedByInterrupt: "interrupt", turn.SealedByCancel: "cancel", turn.SealedByLimit: "limit"}

var repairNamed = func() map[string]normalize.Repairs {
	repairs := map[string]normalize.Repairs{}
	for repair := normalize.Repairs(1); repair != 0; repair <<= 1 {
		for name := range repair.Names() {
			repairs[name] = repair
		}
	}
	return repairs
}()

// otherWord returns the part of a reason that its class does not imply.
func otherWord(r normalize.Reason) string {
	if r.Class() == normalize.Other {
		return r.String()
	}
	return ""
}

func encodeRecord(inv *turn.Invocation) string {
	r := record{
		Version: versionSerial, Status: inv.Outcome.Status, StopReason: inv.Outcome.StopReason, Error: inv.Outcome.Error,
		SealedBy: sealNames[inv.Seal], Limits: recordLimits(inv.Limits), SessionID: inv.SessionID, SessionSpent: inv.SessionSpent,
		Usage: recordUsage(inv.Usage), ModelCalls: inv.ModelCalls, Cost: inv.Cost, Priced: inv.Priced,
		Created: inv.Created, Ended: inv.Ended, PausedAt: inv.PausedAt, PausedFor: inv.PausedFor, OutputNeeded: inv.OutputNeeded,
		Current: inv.Current, Unsettled: inv.Unsettled, Latest: inv.Latest, Dropped: inv.Dropped,
	}
	switch {
	case inv.Parallel():
		r.Version, r.InFlight, r.Spent = versionParallel, inv.InFlight, inv.Spent
	case inv.Open():
		r.Open, r.Unsettled = true, slices.Concat(inv.Unsettled, inv.InFlight)
	}
	for _, m := range inv.Messages {
		message := recordMessage{
			Provider: m.Provider, Model: m.Model, Class: m.Reason.Class().String(), Word: otherWord(m.Reason),
			Native: m.Native, Repairs: slices.Collect(m.Repairs.Names()), Window: m.Window, RequestID: m.RequestID, ResponseID: m.ResponseID,
		}
		for _, a := range m.Attempts {
			message.Attempts = append(message.Attempts, recordAttempt(a))
		}
		r.Messages = append(r.Messages, message)
	}
	data, _ := json.Marshal(&r) // strings and integers always marshal
	return string(data)
}

func decodeRecord(id, data string) (*turn.Invocation, error) {
	var r record
	err := json.Unmarshal([]byte(data), &r)
	seal := slices.Index(sealNames[:], r.SealedBy)
	switch {
	case r.Version > versionParallel:
		return nil, fmt.Errorf("the record has format version %d, and this release reads up to %d", r.Version, versionParallel)
	case err != nil:
		return nil, fmt.Errorf("the record is damaged: %w", err)
	case r.Version < versionSerial || r.Status == "" || seal < 0 || r.Latest < 0 || r.Latest > len(r.Messages):
		return nil, errors.New("the record is damaged")
	}
	inv := &turn.Invocation{
		ID: id, Outcome: normalize.Outcome{Status: r.Status, StopReason: r.StopReason, Error: r.Error},
		Seal: turn.Seal(seal), Limits: turn.Limits(r.Limits), SessionID: r.SessionID, SessionSpent: r.SessionSpent,
		Usage: usage.Tokens(r.Usage), ModelCalls: r.ModelCalls, Cost: r.Cost, Priced: r.Priced,
		Created: r.Created, Ended: r.Ended, PausedAt: r.PausedAt, PausedFor: r.PausedFor, OutputNeeded: r.OutputNeeded,
		InFlight: r.InFlight, Spent: r.Spent, Current: r.Current, Unsettled: r.Unsettled, Latest: r.Latest, Dropped: r.Dropped,
	}
	if r.Open {
		inv.InFlight = []turn.CallID{r.Current}
		inv.Unsettled = slices.DeleteFunc(r.Unsettled, func(call turn.CallID) bool { return call == r.Current })
	}
	for _, m := range r.Messages {
		class, _ := normalize.ClassNamed(m.Class)
		message := turn.Message{
			Provider: m.Provider, Model: m.Model, Reason: normalize.Classed(class, m.Word), Native: m.Native, Window: m.Window,
			RequestID: m.RequestID, ResponseID: m.ResponseID,
		}
		for _, name := range m.Repairs {
			message.Repairs |= repairNamed[name]
		}
		for _, a := range m.Attempts {
			message.Attempts = append(message.Attempts, turn.Attempt(a))
		}
		inv.Messages = append(inv.Messages, message)
	}
	return inv, nil
}
