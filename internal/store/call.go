package store

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/store/valkey"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// Listener is told when its call is interrupted or cancelled, at most once for
// each. It is called from any goroutine, even before Begin has returned, and
// never after Settle has. It must neither block nor use the ledger.
type Listener interface {
	Interrupt()
	Cancel()
}

// Request is a call that asks to be admitted. The ledger keeps its strings.
type Request struct {
	Owner         Owner
	ID, SessionID string      // "" if not sent
	Limits        turn.Limits // already within the ceiling
	Priced        bool        // the model has a price
	Transcript    int64       // assistant messages since the last user message; used only with no ID
	MinOutput     int64       // the least output cap that the request can take
	Now           time.Time
	Listener      Listener
}

// Call is one call's part in an invocation. It belongs to one goroutine, must
// not be copied, and may be given to Begin again once it has settled or was refused.
type Call struct {
	ledger    *Ledger
	owner     Owner
	id        turn.CallID
	name      string // the caller's id, if it sent one
	generated generatedID
	outcome   normalize.Outcome
	before    turn.Checkpoint // of a named invocation
	admitted  bool
	inRunning bool

	// While inRunning is set, other goroutines use these under the lock of runningCalls.
	inv         turn.Invocation
	listener    Listener
	interrupted bool
	cancelledAt time.Time
}

// Begin resets c and decides whether the call may reach the provider. After
// [turn.Proceed], c must be settled. The only error is [ErrUnavailable], and
// only for a request that sent an id of either kind.
func (l *Ledger) Begin(c *Call, r *Request) (admission turn.Admission, err error) {
	c.ledger, c.owner, c.name, c.listener = l, r.Owner, r.ID, r.Listener
	c.interrupted, c.cancelledAt = false, time.Time{}
	c.inv.Reset()
	request := turn.Request{
		SessionID: r.SessionID, Limits: r.Limits, Priced: r.Priced,
		Anonymous: r.ID == "", Transcript: r.Transcript, MinOutput: r.MinOutput, Now: r.Now,
	}
	if request.Anonymous {
		admission, err = c.beginAnonymous(&request)
	} else {
		admission, err = c.beginNamed(request)
	}
	if err != nil {
		c.inv = turn.Single(r.ID, r.Now, r.Now, turn.Result{Outcome: normalize.Internal.Outcome()})
	}
	c.outcome, c.admitted = c.inv.OutcomeAfter(admission.Verdict), err == nil && admission.Verdict == turn.Proceed
	if c.outcome.StopReason == normalize.SessionBudget {
		l.backend.noteSpentSession(newCharge(c.owner, &c.inv, c.id, 0))
	}
	c.inv.ShowOwn(c.id, c.outcome, r.Now)
	return admission, err
}

func (c *Call) beginAnonymous(r *turn.Request) (turn.Admission, error) {
	c.id = c.ledger.anonymous.next(&c.generated)
	r.Call = c.id
	if err := c.ledger.refreshSession(c.owner, &c.inv, r.SessionID, true); err != nil {
		return turn.Admission{}, err
	}
	admission := c.inv.Begin(r)
	if admission.Verdict != turn.Proceed {
		c.ledger.anonymous.keep(c.owner, c.id, &c.inv, r.Now)
		c.ledger.backend.noteAnonymous(c, false)
	}
	return admission, nil
}

func (c *Call) beginNamed(r turn.Request) (admission turn.Admission, err error) {
	l, k := c.ledger, key{Owner: c.owner, ID: c.name}
	c.id = turn.CallID(rand.Uint64() | 1) // it has to be distinct, not secret
	r.Call = c.id
	if inv, _ := l.runningHere(k); inv != nil {
		c.inv = *inv
		return c.inv.Begin(&r), nil // busy or cancelled, so there is nothing to save
	}
	if err := l.backlog.flush(subject{invocationRecord, k}); err != nil {
		return turn.Admission{}, err
	}
	// Once the invocation is saved as running, a signal may come at any moment.
	l.running.add(c)
	inv, err := l.update(k, func(inv *turn.Invocation) (bool, error) {
		if err := l.refreshSession(c.owner, inv, cmp.Or(inv.SessionID, r.SessionID), true); err != nil {
			return false, err
		}
		c.before = inv.Checkpoint()
		admission = inv.Begin(&r)
		return admission.Verdict != turn.Busy, nil
	})
	if err != nil || admission.Verdict != turn.Proceed {
		l.running.remove(c, nil)
	}
	if errors.Is(err, valkey.ErrUnconfirmed) && admission.Verdict == turn.Proceed {
		l.withdraw(k, c.id, c.before)
	}
	if err != nil {
		return turn.Admission{}, err
	}
	l.running.setInvocation(c, inv)
	return admission, nil
}

// withdraw undoes an admission that may have been saved, though its call was refused.
func (l *Ledger) withdraw(k key, call turn.CallID, before turn.Checkpoint) {
	queue := func() {
		l.backlog.add(subject{invocationRecord, k}, func() error {
			_, err := l.backend.update(k, func(inv *turn.Invocation) (bool, error) {
				return before.Withdraw(inv, call, l.now()), nil
			})
			return err
		})
	}
	queue()
	// If its connection broke, the admission can still arrive, until its time-out.
	time.AfterFunc(l.backlog.timeout, queue)
}

// AppendID appends the invocation's id: the caller's, or the generated one.
func (c *Call) AppendID(dst []byte) []byte {
	if c.name != "" {
		return append(dst, c.name...)
	}
	return c.generated.appendText(dst)
}

// key reads only fields that are fixed from Begin on.
func (c *Call) key() key {
	if c.name != "" {
		return key{Owner: c.owner, ID: c.name}
	}
	return key{Owner: c.owner, ID: c.generated.String()}
}

// Publish lets a call that sent no id be read, interrupted and cancelled by its
// generated one while it runs. For any other call it does nothing.
func (c *Call) Publish() {
	if !c.admitted || c.inRunning {
		return
	}
	c.ledger.running.add(c)
	c.ledger.backend.noteAnonymous(c, false)
}

// Settle records the end of an admitted call and returns the outcome to give its
// caller. The record is up to date when it returns; if the store is down, it
// is written once the store is back. A second Settle changes nothing. The ledger
// keeps the strings of r's messages.
func (c *Call) Settle(r *turn.Result, now time.Time) normalize.Outcome {
	if !c.admitted {
		return c.outcome
	}
	c.admitted = false
	spent := c.inv.SessionSpent
	if c.inv.SessionID != "" && r.Priced && r.Cost > 0 {
		spent = c.ledger.charge(newCharge(c.owner, &c.inv, c.id, r.Cost))
	}
	pending := r.PendingID != ""
	if pending {
		defer c.savePending(r) // last, so that a poll that finds it also finds the call settled
	}
	if c.name != "" {
		c.settleNamed(r, spent, now)
		c.inv.ShowOwn(c.id, c.outcome, now)
		return c.outcome
	}
	published := c.inRunning
	if published {
		// The lock is held until the record is kept, so that a reader finds either the call or its record.
		c.ledger.running.remove(c, func() { c.settleAnonymous(r, spent, now) })
	} else {
		c.settleAnonymous(r, spent, now)
	}
	c.ledger.backend.noteAnonymous(c, published || pending)
	return c.outcome
}

// charge is one call's cost to its session.
type charge struct {
	session  key
	call     turn.CallID
	cost     price.USD
	before   price.USD // the total when the call began; a session that has expired since starts from it
	budgeted bool      // the call had a session budget
}

func newCharge(o Owner, inv *turn.Invocation, call turn.CallID, cost price.USD) charge {
	return charge{key{Owner: o, ID: inv.SessionID}, call, cost, inv.SessionSpent, inv.Limits.SessionBudget > 0}
}

// charge adds a cost to a session, and returns the total.
func (l *Ledger) charge(c charge) price.USD {
	spent, err := l.backend.spend(c)
	if err == nil {
		return spent
	}
	l.backlog.add(subject{sessionRecord, c.session}, func() error {
		_, err := l.backend.spend(c)
		return err
	})
	return c.before.Add(c.cost)
}

func (c *Call) settleAnonymous(r *turn.Result, spent price.USD, now time.Time) {
	c.applySignals(&c.inv)
	c.inv.SessionSpent, c.outcome = spent, c.inv.Settle(c.id, r, now)
	c.ledger.anonymous.keep(c.owner, c.id, &c.inv, now)
}

func (c *Call) settleNamed(r *turn.Result, spent price.USD, now time.Time) {
	l, k, call, before := c.ledger, c.key(), c.id, c.before
	l.running.remove(c, nil)
	c.applySignals(&c.inv)

	// A retry outlives c and r, so it works on copies.
	local, result := c.inv.Clone(), *r
	result.Messages = slices.Clone(r.Messages)
	write := func(retried bool) (inv *turn.Invocation, outcome normalize.Outcome, err error) {
		inv, err = l.backend.update(k, func(inv *turn.Invocation) (bool, error) {
			if before.LostAdmission(inv) {
				*inv = *local.Clone()
			}
			l.merge(inv, call, local)
			if !retried { // a retry cannot tell a call that the store lost from one that has settled
				inv.Rejoin(call, now)
			}
			inv.SessionSpent = max(inv.SessionSpent, spent) // a parallel call may have seen a later total
			outcome = inv.Settle(call, &result, now)
			return true, nil
		})
		return inv, outcome, err
	}
	if inv, outcome, err := write(false); err == nil {
		c.inv, c.outcome = *inv, outcome
		return
	}
	c.inv.SessionSpent, c.outcome = spent, c.inv.Settle(call, r, now)
	l.backlog.add(subject{invocationRecord, k}, func() error {
		_, _, err := write(true)
		return err
	})
}

// applySignals applies to inv any interrupt or cancel that the call received.
func (c *Call) applySignals(inv *turn.Invocation) {
	if c.interrupted {
		inv.Interrupt(time.Time{}) // with a call in flight, the time is not used
	}
	if !c.cancelledAt.IsZero() {
		inv.Cancel(c.cancelledAt)
	}
}

// Outcome returns the outcome of a call that has settled or was refused.
func (c *Call) Outcome() normalize.Outcome { return c.outcome }

// Standing returns where the invocation stood when the call was admitted, settled or refused.
func (c *Call) Standing() turn.Standing { return c.inv.Standing() }

// AppendJSON appends the invocation as it stood when the call settled or was refused.
// With parallel calls, it has this call's outcome.
func (c *Call) AppendJSON(dst []byte) []byte {
	inv := c.inv
	inv.ID = c.key().ID
	return inv.AppendJSON(dst)
}
