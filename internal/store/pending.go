package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/valkey-io/valkey-go"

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
	l, response := c.ledger, key{c.owner, r.PendingID}
	p := &Pending{Invocation: c.key().id, Call: c.id, Usage: r.Usage, Cost: r.Cost, Answered: r.Answered, responseID: r.PendingID}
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
	p, _ := l.backend.findPending(key{o, responseID}) // the connection logs its failures
	return p
}

// SettlePending records the end of a pending response, and reports whether it is
// the first to do so, on any replica. It takes from r what the call has counted
// already, and keeps r.
func (l *Ledger) SettlePending(o Owner, p *Pending, r *turn.Result, now time.Time) (first bool) {
	r.Usage = r.Usage.Less(p.Usage)
	r.Usage.Estimated = false // only the call decides that
	r.Cost, r.Answered = max(r.Cost-p.Cost, 0), r.Answered && !p.Answered
	write := func(retried bool) (first bool, err error) {
		inv, err := l.control(key{o, p.Invocation}, func(inv *turn.Invocation) (bool, error) {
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
	l.backend.retirePending(key{o, p.responseID})
	if err != nil {
		l.backlog.add(subject{invocationRecord, key{o, p.Invocation}}, func() error {
			_, err := write(true)
			return err
		})
	}
	return first
}

func (m *memoryBackend) savePending(response key, p *Pending) error {
	now := m.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending.put(response, p, 1, now)
	return nil
}

func (m *memoryBackend) findPending(response key) (*Pending, error) {
	now := m.now()
	m.mu.Lock()
	defer m.mu.Unlock()
	p, _ := m.pending.get(response, now)
	return p, nil
}

func (m *memoryBackend) retirePending(response key) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.pending.remove(response)
}

// retirePending leaves the key to expire, since in Valkey it displaces no other.
func (*valkeyBackend) retirePending(key) {}

func pendingKey(k key) string { return fmt.Sprintf("finishline:pending:%x:%s", k.owner, k.id) }

func (v *valkeyBackend) savePending(response key, p *Pending) error {
	data, _ := json.Marshal(p) // strings and integers always marshal
	return v.conn.do(func(ctx context.Context, client valkey.Client) error {
		return client.Do(ctx, client.B().Set().Key(pendingKey(response)).Value(string(data)).Px(v.ttl).Build()).Error()
	})
}

func (v *valkeyBackend) findPending(response key) (p *Pending, err error) {
	err = v.conn.do(func(ctx context.Context, client valkey.Client) error {
		found := Pending{responseID: response.id}
		err := client.Do(ctx, client.B().Get().Key(pendingKey(response)).Build()).DecodeJSON(&found)
		if err == nil {
			p = &found
		} else if valkey.IsValkeyNil(err) {
			return nil
		}
		return err
	})
	return p, err
}
