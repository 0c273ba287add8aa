// Package store keeps invocations and sessions, in memory or in Valkey, and
// brings an interrupt or a cancel to the calls that it is meant for.
//
// A call that sends no id is recorded in this process alone, and with Valkey is
// copied there afterwards. Every other change is one of package turn's
// transitions, applied atomically by a backend.
package store

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"time"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/logqueue"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/store/valkey"
	"github.com/finishline/finishline/internal/turn"
)

// The errors of a [Ledger]. Their text is fit to show to a caller.
var (
	ErrNotFound    = errors.New("no such invocation")
	ErrUnavailable = valkey.ErrUnavailable
)

const (
	defaultTTL            = time.Hour
	defaultMaxInvocations = 100_000
)

// Owner is the hash of a caller's key. An invocation or a session has one.
type Owner [16]byte

// OwnerOf returns the owner for a caller's key, which cannot be recovered from it.
func OwnerOf(key []byte) Owner {
	sum := sha256.Sum256(key)
	return Owner(sum[:len(Owner{})])
}

// key names an invocation or a session.
type key = valkey.Key

// A change edits an invocation, which is new if its status is empty, and says
// whether to save it. It may be run again on a fresher copy. Only a withdrawal, which
// the memory store never needs, saves an empty status: that deletes the invocation.
type change = func(inv *turn.Invocation) (save bool, err error)

// A backend holds the invocations that callers named, and the sessions: in memory, or as a replica that shares a Valkey.
type backend interface {
	// update applies a change atomically, and returns a copy of the result.
	update(k key, apply change) (*turn.Invocation, error)
	// spent returns a session's total. With extend, its time to live starts again.
	spent(session key, extend bool) (price.USD, error)
	// spend adds a call's cost to a session and returns the total. Repeating it
	// after an error does not add the cost twice.
	spend(c charge) (price.USD, error)
	// savePending keeps p under the provider's id for its response.
	savePending(response key, p *Pending) error
	// findPending returns nil if it has none, or is down.
	findPending(response key) *Pending
	// retirePending says that a response has been settled, so its room may be used again.
	retirePending(response key)

	// noteAnonymous says that the local record of a call with no id has changed. With
	// overwrites, the backend may hold an earlier state, or a poll may need the record.
	noteAnonymous(c *Call, overwrites bool)
	// noteStopped says that a running call with no id was interrupted or cancelled here.
	noteStopped(c valkey.Call)
	// noteSpentSession says that a session's budget has refused a call.
	noteSpentSession(c charge)
	// awaitCopy gives another replica a moment to write the record of a call with no id.
	awaitCopy(k key)
	// broadcast brings a signal to the calls on other replicas.
	broadcast(calls []turn.CallID, seal turn.Seal)

	up() bool
	close()
}

// Options configure a [Ledger]. Each has a default.
type Options struct {
	URL            string // "memory", redis:// or rediss://
	TTL            time.Duration
	MaxInvocations int
	Log            *zap.Logger
	// Dropped returns the counter for one kind of thing that the store had to give up.
	Dropped func(kind string) func(n int)
}

// Ledger is the record of invocations. It is safe for concurrent use.
type Ledger struct {
	backend   backend
	backlog   *backlog
	anonymous *anonymous
	running   runningCalls
	now       func() time.Time
}

// Open returns a ledger. It fails only for a bad URL: while Valkey is down the
// ledger answers [ErrUnavailable], and it reconnects by itself.
func Open(o Options) (*Ledger, error) {
	return open(o, defaultTiming, time.Now)
}

func open(o Options, t timing, now func() time.Time) (*Ledger, error) {
	o.TTL = cmp.Or(o.TTL, defaultTTL)
	o.MaxInvocations = cmp.Or(o.MaxInvocations, defaultMaxInvocations)
	o.Log = cmp.Or(o.Log, zap.NewNop())
	l := &Ledger{running: runningCalls{calls: map[turn.CallID]*Call{}}, now: now}
	l.anonymous = newAnonymous(o.MaxInvocations, o.TTL)
	lost := losses{logqueue.Limit(o.Log, time.Minute), o.Dropped}
	l.backlog = newBacklog(o.TTL, t.timeout,
		lost.of("store_write", "too many writes waited for the store, or for too long; the usage of some calls is lost"))
	if o.URL == "" || o.URL == "memory" {
		l.backend = newMemoryBackend(&o, lost, now)
		return l, nil
	}

	client, err := valkey.New(o.URL, o.TTL, t.lease, t.timeout, o.Log)
	if err != nil {
		return nil, err
	}
	r := newReplica(l, client, t, o.Log)
	l.backend = r
	r.start()
	return l, nil
}

// Close gives writes that are still due a moment to reach Valkey, then
// disconnects. It may be called more than once.
func (l *Ledger) Close() { l.backend.close() }

// Up reports whether the store took writes when it was last checked.
func (l *Ledger) Up() bool { return l.backend.up() }

// refreshSession reads what an invocation's session has spent by now. With extend, it is
// read for a call, and fails unless the session's earlier calls have been charged.
func (l *Ledger) refreshSession(o Owner, inv *turn.Invocation, sessionID string, extend bool) error {
	if sessionID == "" {
		return nil
	}
	session := key{Owner: o, ID: sessionID}
	if extend {
		if err := l.backlog.flush(subject{sessionRecord, session}); err != nil {
			return err
		}
	}
	spent, err := l.backend.spent(session, extend)
	if err == nil {
		inv.SessionSpent = spent
	}
	return err
}

// update applies a change to an invocation. If this process has a local record of
// it, from a call that sent no id, that is merged in first.
func (l *Ledger) update(k key, apply change) (*turn.Invocation, error) {
	local, call := l.anonymous.find(k, l.now())
	if local == nil {
		l.backend.awaitCopy(k)
		return l.backend.update(k, apply)
	}
	saved := false
	inv, err := l.backend.update(k, func(inv *turn.Invocation) (_ bool, err error) {
		l.merge(inv, call, local)
		saved, err = apply(inv)
		return saved, err
	})
	if saved && err == nil {
		l.anonymous.forget(call)
	}
	return inv, err
}

// merge brings inv up to date with a call's local record, and reports whether inv changed.
func (l *Ledger) merge(inv *turn.Invocation, call turn.CallID, local *turn.Invocation) bool {
	if inv.Outcome.Status == "" {
		*inv = *local.Clone()
		inv.DetachOthers(call) // they may have ended since; those that still run will rejoin
		return true
	}
	return inv.CatchUp(call, local, l.now())
}
