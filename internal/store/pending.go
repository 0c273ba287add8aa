package store

import (
	"errors"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
)

// Pending leads from a response that its provider had not ended to the call that
// asked for it. It is saved as JSON, apart from the invocation.
type Pending struct {
	Invocation string      `json:"invocation"`
	Call       turn.CallID `json:"call"`
	Provider   string      `json:"provider"`
	Model      string      `json:"model"`

	// What the call has counted already.
	Usage    usage.Tokens `json:"usage,omitzero"`
	Cost     price.USD    `json:"cost,omitempty"`
	Answered bool         `json:"answered,omitempty"`

	responseID string
}

// savePending lets a poll of the call's response find the call.
func (c *Call) savePending(r *turn.Result) {
	l, response := c.ledger, key{Owner: c.owner, ID: r.PendingID}
	p := &Pending{Invocation: c.key().ID, Call: c.id, Usage: r.Usage, Cost: r.Cost, Answered: r.Answered, responseID: r.PendingID}
	if len(r.Messages) > 0 {
		p.Provider, p.Model = r.Messages[0].Provider, r.Messages[0].Model
	}
	write := func() error { return l.backend.savePending(response, p) }
	if write() != nil {
		l.backlog.add(subject{pendingRecord, response}, write)
	}
}

// FindPending returns what is known of the response with a provider's id. It
// returns nil if that was never pending, or if the store is down, and may once it is settled.
func (l *Ledger) FindPending(o Owner, responseID string) *Pending {
	return l.backend.findPending(key{Owner: o, ID: responseID})
}

// SettlePending records the end of a pending response, and reports whether it is
// the first to do so, on any replica. It takes from r what the call has counted
// already, and keeps r.
func (l *Ledger) SettlePending(o Owner, p *Pending, r *turn.Result, now time.Time) (first bool) {
	r.Usage = r.Usage.Less(p.Usage)
	r.Usage.Estimated = false // only the call decides that
	r.Cost, r.Answered = max(r.Cost-p.Cost, 0), r.Answered && !p.Answered
	write := func(retried bool) (first bool, err error) {
		inv, err := l.control(key{Owner: o, ID: p.Invocation}, func(inv *turn.Invocation) (bool, error) {
			first = inv.SettlePending(p.Call, r, now)
			return first, nil
		})
		if errors.Is(err, ErrNotFound) {
			return false, nil
		}
		// A write that failed may still have been applied. The charge is safe to repeat.
		if err == nil && (first || retried) && inv.SessionID != "" && r.Cost > 0 {
			l.charge(newCharge(o, inv, p.Call.Pending(), r.Cost))
		}
		return first && err == nil, err
	}
	first, err := write(false)
	l.backend.retirePending(key{Owner: o, ID: p.responseID})
	if err != nil {
		l.backlog.add(subject{invocationRecord, key{Owner: o, ID: p.Invocation}}, func() error {
			_, err := write(true)
			return err
		})
	}
	return first
}
