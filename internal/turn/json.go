package turn

import (
	"encoding/json"
	"slices"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/normalize"
)

type invocationJSON struct {
	ID         string             `json:"id"`
	Status     normalize.Status   `json:"status"`
	StopReason *string            `json:"stop_reason"`
	Error      *normalize.Failure `json:"error"`
	Usage      usageJSON          `json:"usage"`
	Limits     limitsJSON         `json:"limits"`
	Session    *sessionJSON       `json:"session"`
	CreatedAt  *string            `json:"created_at"`
	EndedAt    *string            `json:"ended_at"`
	Messages   []messageJSON      `json:"messages"`
	Dropped    int64              `json:"messages_dropped,omitempty"`
}

type usageJSON struct {
	Input      int64      `json:"input_tokens"`
	Output     int64      `json:"output_tokens"`
	ModelCalls int64      `json:"model_calls"`
	Cost       *price.USD `json:"estimated_cost_usd"`
	Estimated  bool       `json:"estimated,omitempty"`
}

type limitsJSON struct {
	MaxIterations   int64     `json:"max_iterations,omitempty"`
	MaxOutputTokens int64     `json:"max_output_tokens,omitempty"`
	MaxCost         price.USD `json:"max_estimated_cost_usd,omitempty"`
	SessionBudget   price.USD `json:"session_budget_usd,omitempty"`
	Deadline        string    `json:"deadline,omitempty"`
	OnExhausted     string    `json:"on_budget_exhausted,omitempty"`
	MaxParallel     int32     `json:"max_parallel_calls,omitempty"`
}

type sessionJSON struct {
	ID   string    `json:"id"`
	Cost price.USD `json:"estimated_cost_usd"`
}

type messageJSON struct {
	Provider *string  `json:"provider"`
	Model    *string  `json:"model"`
	Reason   *string  `json:"finish_reason"`
	Native   *string  `json:"native_finish_reason"`
	Repairs  []string `json:"repairs"`
	Phase    string   `json:"phase"`
	Remedy   *string  `json:"remedy"`

	RequestID  *string `json:"request_id"`
	ResponseID *string `json:"response_id"`

	Attempts     []attemptJSON `json:"attempts,omitempty"`
	NotRecovered string        `json:"not_recovered,omitempty"`
}

type attemptJSON struct {
	Provider  *string `json:"provider"`
	Model     *string `json:"model"`
	Error     string  `json:"error"`
	Detail    *string `json:"detail"`
	RequestID *string `json:"request_id"`
	Action    string  `json:"action"`
}

// AppendJSON appends the invocation as callers see it, on one line. Bytes that
// are not UTF-8 become U+FFFD.
func (inv Invocation) AppendJSON(dst []byte) []byte {
	view := invocationJSON{
		ID:         inv.ID,
		Status:     inv.Outcome.Status,
		StopReason: orNull(string(inv.Outcome.StopReason)),
		Error:      inv.Outcome.Error,
		Usage:      usageJSON{Input: inv.Usage.Input, Output: inv.Usage.Output, ModelCalls: inv.ModelCalls, Estimated: inv.Usage.Estimated},
		Limits:     inv.Limits.view(),
		CreatedAt:  inv.Created.view(),
		EndedAt:    inv.Ended.view(),
		Messages:   make([]messageJSON, len(inv.Messages)),
		Dropped:    inv.Dropped,
	}
	if cost := inv.Cost; inv.Priced {
		view.Usage.Cost = &cost
	}
	if inv.SessionID != "" {
		view.Session = &sessionJSON{ID: inv.SessionID, Cost: inv.SessionSpent}
	}
	for i, message := range inv.Messages {
		view.Messages[i] = message.view(inv.Outcome.StopReason == normalize.EndTurn && i >= len(inv.Messages)-inv.Latest)
	}
	data, _ := json.Marshal(&view) // strings and integers always marshal
	return append(dst, data...)
}

func (l Limits) view() limitsJSON {
	view := limitsJSON{
		MaxIterations: l.MaxIterations, MaxOutputTokens: l.MaxOutputTokens,
		MaxCost: l.MaxCost, SessionBudget: l.SessionBudget, OnExhausted: l.OnExhausted.String(), MaxParallel: l.MaxParallel,
	}
	if l.Deadline > 0 {
		view.Deadline = l.Deadline.String()
	}
	return view
}

func (m Message) view(final bool) messageJSON {
	remedy := normalize.Remedy(m.Reason, m.Window)
	view := messageJSON{
		Provider: orNull(m.Provider), Model: orNull(m.Model), Reason: orNull(m.Reason.String()), Native: orNull(m.Native),
		Repairs: slices.AppendSeq([]string{}, m.Repairs.Names()), Phase: "commentary", Remedy: orNull(remedy),
		RequestID: orNull(m.RequestID), ResponseID: orNull(m.ResponseID), NotRecovered: m.NotRecovered,
	}
	for _, a := range m.Attempts {
		view.Attempts = append(view.Attempts, attemptJSON{orNull(a.Provider), orNull(a.Model), a.Error, orNull(a.Detail), orNull(a.RequestID), a.Action})
	}
	if final {
		view.Phase = "final_answer"
	}
	return view
}

func (i Instant) view() *string {
	if i == 0 {
		return nil
	}
	return new(i.Time().Format("2006-01-02T15:04:05.000Z"))
}

func orNull(s string) *string {
	if s == "" {
		return nil
	}
	return &s
}
