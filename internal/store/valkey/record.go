package valkey

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// recordVersion is the format that is written. Every earlier one is read. A record needs a new
// version when a replica of the release before would misread it; a field that it can do without needs none.
const recordVersion = 2

// record is an invocation as Valkey holds it. Times are nanoseconds since the
// Unix epoch, and amounts are dollars.
type record struct {
	Version    int                  `json:"version"`
	Status     normalize.Status     `json:"status"`
	StopReason normalize.StopReason `json:"stop_reason,omitempty"`
	Error      *normalize.Failure   `json:"error,omitempty"`
	SealedBy   string               `json:"sealed_by,omitempty"`
	*turn.Invocation
	Messages []recordMessage `json:"messages,omitempty"`

	Open bool `json:"open,omitempty"` // only in version 1: Current is in flight, and is also in Unsettled
}

type recordMessage struct {
	turn.Message
	Class   string   `json:"class"`
	Word    string   `json:"word,omitempty"` // with the class other, which implies no word
	Repairs []string `json:"repairs,omitempty"`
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

func encodeRecord(inv *turn.Invocation) string {
	r := record{
		Version: recordVersion, Status: inv.Outcome.Status, StopReason: inv.Outcome.StopReason, Error: inv.Outcome.Error,
		SealedBy: sealNames[inv.Seal], Invocation: inv,
	}
	for _, m := range inv.Messages {
		message := recordMessage{Message: m, Class: m.Reason.Class().String(), Repairs: slices.Collect(m.Repairs.Names())}
		if m.Reason.Class() == normalize.Other {
			message.Word = m.Reason.String()
		}
		r.Messages = append(r.Messages, message)
	}
	data, _ := json.Marshal(&r) // strings and integers always marshal
	return string(data)
}

func decodeRecord(id, data string) (*turn.Invocation, error) {
	inv := &turn.Invocation{ID: id}
	r := record{Invocation: inv}
	err := json.Unmarshal([]byte(data), &r)
	seal := slices.Index(sealNames[:], r.SealedBy)
	switch {
	case r.Version > recordVersion:
		return nil, fmt.Errorf("the record has format version %d, and this release reads up to %d", r.Version, recordVersion)
	case err != nil:
		return nil, fmt.Errorf("the record is damaged: %w", err)
	case r.Version < 1 || r.Status == "" || seal < 0 || r.Latest < 0 || r.Latest > len(r.Messages):
		return nil, errors.New("the record is damaged")
	}
	inv.Outcome, inv.Seal = normalize.Outcome{Status: r.Status, StopReason: r.StopReason, Error: r.Error}, turn.Seal(seal)
	if r.Open {
		inv.InFlight = []turn.CallID{inv.Current}
		inv.Unsettled = slices.DeleteFunc(inv.Unsettled, func(call turn.CallID) bool { return call == inv.Current })
	}
	for _, m := range r.Messages {
		class, _ := normalize.ClassNamed(m.Class)
		m.Reason = normalize.Classed(class, m.Word)
		for _, name := range m.Repairs {
			m.Message.Repairs |= repairNamed[name]
		}
		inv.Messages = append(inv.Messages, m.Message)
	}
	return inv, nil
}
