package admin

import (
	"encoding/json"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/normalize"
)

// row is a call as the routes and the page show it.
type row struct {
	Call      string `json:"call"`
	ID        string `json:"id"`
	Generated bool   `json:"id_generated"`
	Session   text   `json:"session"`
	attemptRow
	Status       normalize.Status `json:"status"`
	StopReason   text             `json:"stop_reason"`
	Attempts     []failedRow      `json:"attempts"`
	NotRecovered text             `json:"not_recovered"`
	Recovered    bool             `json:"recovered"`
	Lifted       bool             `json:"lifted"`
	Sealed       bool             `json:"-"`

	TurnCalls  int64      `json:"turn_calls"`
	ModelCalls int64      `json:"model_calls"`
	Cost       *price.USD `json:"estimated_cost_usd"`

	StartedAt text    `json:"started_at"`
	EndedAt   text    `json:"ended_at"`
	Seconds   float64 `json:"duration_seconds"`
}

type attemptRow struct {
	Provider     text `json:"provider"`
	Model        text `json:"model"`
	RequestID    text `json:"request_id"`
	Error        text `json:"error"`
	FailureClass text `json:"failure_class"`
	Detail       text `json:"detail"`
	Message      text `json:"message"`
}

type failedRow struct {
	attemptRow
	Action text `json:"action"`
}

// text is a string that is null in JSON when it is empty.
type text string

func (t text) MarshalJSON() ([]byte, error) {
	if t == "" {
		return []byte("null"), nil
	}
	return json.Marshal(string(t))
}

func (h *Handler) rows(calls []callState, now time.Time) []row {
	rows := make([]row, len(calls))
	for i := range calls {
		rows[i] = h.row(&calls[i], now)
	}
	return rows
}

func (h *Handler) row(c *callState, now time.Time) row {
	r := row{
		Call: h.handles.format(c.callRef), ID: c.id, Session: text(c.standing.SessionID), attemptRow: newAttemptRow(c.attempt),
		Status: c.outcome.Status, StopReason: text(c.outcome.StopReason), Attempts: []failedRow{}, NotRecovered: text(c.notRecovered),
		Generated: !c.named, Recovered: c.recovered, Lifted: c.lifted, Sealed: c.sealed,
		TurnCalls: c.turnCalls(), ModelCalls: c.standing.ModelCalls, StartedAt: timestamp(c.began),
	}
	for _, failed := range c.failed {
		r.Attempts = append(r.Attempts, failedRow{newAttemptRow(failed.attempt), text(failed.action)})
	}
	if c.standing.Priced {
		r.Cost = new(c.standing.Cost)
	}
	until := now
	if !c.ended.IsZero() {
		until, r.EndedAt = c.ended, timestamp(c.ended)
	}
	r.Seconds = float64(until.Sub(c.began).Milliseconds()) / 1000
	return r
}

func newAttemptRow(a attempt) attemptRow {
	r := attemptRow{Provider: text(a.provider), Model: text(a.model), RequestID: text(a.requestID)}
	if f := a.outcome.Error; f != nil {
		r.Error, r.FailureClass, r.Detail, r.Message = text(f.Code), text(f.Details.FailureClass), text(f.Details.Reason), text(f.Message)
	}
	return r
}

func timestamp(t time.Time) text { return text(t.UTC().Format("2006-01-02T15:04:05.000Z")) }
