package store

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/logqueue"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/store/valkey"
	"github.com/finishline/finishline/internal/turn"
)

// timing holds a replica's intervals and time-outs.
type timing struct {
	timeout time.Duration // for one operation
	probe   time.Duration // between checks of the connection
	renew   time.Duration // between renewals of leases
	lease   time.Duration
}

var defaultTiming = timing{timeout: time.Second, probe: 250 * time.Millisecond, renew: time.Second, lease: 5 * time.Second}

const renewalsPerBatch = 500

// replica is the backend of a ledger that shares a Valkey. In the background it watches
// the connection, renews the leases of its calls, listens for signals, and
// writes what no caller waits for.
type replica struct {
	ledger   *Ledger
	valkey   *valkey.Client
	timing   timing
	log      *zap.Logger
	warnings *zap.Logger // at most one a second

	copies     chan pendingCopy
	copiesDue  atomic.Int64 // queued or being written
	nearlyFull atomic.Bool
	recovered  chan struct{}
	evictsBy   string // the eviction policy that was last warned of

	cancel   context.CancelFunc
	workers  sync.WaitGroup
	stopOnce sync.Once
}

func newReplica(l *Ledger, client *valkey.Client, t timing, log *zap.Logger) *replica {
	return &replica{
		ledger: l, valkey: client, timing: t, log: log, warnings: logqueue.Limit(log, time.Second),
		copies: make(chan pendingCopy, maxCopies), recovered: make(chan struct{}, 1),
	}
}

func (r *replica) update(k key, apply change) (*turn.Invocation, error) {
	return r.valkey.Update(k, apply)
}

func (r *replica) spent(session key, extend bool) (price.USD, error) {
	return r.valkey.Spent(session, extend)
}

func (r *replica) spend(c charge) (price.USD, error) {
	return r.valkey.Spend(c.session, c.call, c.cost, c.before)
}

func (r *replica) savePending(response key, p *Pending) error {
	return r.valkey.SavePending(response, p)
}

func (r *replica) findPending(response key) *Pending {
	if p := (&Pending{responseID: response.ID}); r.valkey.FindPending(response, p) {
		return p
	}
	return nil
}

// In Valkey no key displaces another, so these have nothing to do.
func (*replica) retirePending(key)       {}
func (*replica) noteSpentSession(charge) {}

func (r *replica) broadcast(calls []turn.CallID, seal turn.Seal) { r.valkey.Broadcast(calls, seal) }
func (r *replica) up() bool                                      { return !r.valkey.Failing() }

func (r *replica) start() {
	r.valkey.Probe()
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	deliver := func(call turn.CallID, seal turn.Seal) { r.ledger.running.signal(call, seal, r.ledger.now()) }
	r.workers.Go(func() { every(ctx, r.timing.probe, nil, r.checkConnection) })
	r.workers.Go(func() { every(ctx, r.timing.probe, nil, func() { r.valkey.Listen(ctx, deliver) }) })
	r.workers.Go(func() { every(ctx, r.timing.renew, r.recovered, r.maintain) })
	r.workers.Go(func() { every(ctx, r.timing.probe, r.ledger.backlog.wake, func() { r.writeBacklog(ctx) }) })
	for range copiers {
		r.workers.Go(func() { r.runCopies(ctx) })
	}
}

// every runs work now, then at each interval and each wake, until ctx is done.
func every(ctx context.Context, interval time.Duration, wake <-chan struct{}, work func()) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for ctx.Err() == nil {
		work()
		select {
		case <-ctx.Done():
		case <-ticker.C:
		case <-wake:
		}
	}
}

func (r *replica) close() {
	r.stopOnce.Do(func() {
		for began := time.Now(); r.copiesDue.Load() > 0 && time.Since(began) < r.timing.timeout; {
			time.Sleep(time.Millisecond)
		}
		r.cancel()
		r.workers.Wait()
		ctx, cancel := context.WithTimeout(context.Background(), r.timing.timeout)
		defer cancel()
		r.ledger.backlog.flushAll(ctx)
		if lost := r.ledger.backlog.size.Load(); lost > 0 {
			r.log.Warn("stopping with writes that the store has not taken; the usage of their calls is lost", zap.Int64("writes", lost))
		}
		r.valkey.Close()
	})
}

func (r *replica) checkConnection() {
	if r.valkey.Probe() {
		notify(r.recovered)
		notify(r.ledger.backlog.wake)
	}
}

func notify(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

func (r *replica) writeBacklog(ctx context.Context) {
	if r.valkey.Writable() {
		r.ledger.backlog.flushAll(ctx)
	}
}

func (r *replica) maintain() {
	if !r.valkey.Reachable() {
		return
	}
	for holders := range slices.Chunk(r.ledger.running.holders(), renewalsPerBatch) {
		stale, _ := r.valkey.Renew(holders) // a lease outlasts several failures
		for _, c := range stale {
			r.copyLater(pendingCopy{Call: c})
		}
	}
	r.checkCapacity()
}

func (r *replica) checkCapacity() {
	nearlyFull, evictsBy := r.valkey.Capacity()
	r.nearlyFull.Store(nearlyFull)
	if evictsBy != "" && evictsBy != r.evictsBy {
		r.evictsBy = evictsBy
		r.log.Warn("the store evicts keys when it is full, and an evicted session's budget starts again; set maxmemory-policy to noeviction",
			zap.String("policy", evictsBy))
	}
}

// awaitCopy waits only for a generated id, whose caller can be quicker than the copy.
func (r *replica) awaitCopy(k key) {
	if _, generated := parseGenerated(k.ID); !generated {
		return
	}
	for _, pause := range [...]time.Duration{2 * time.Millisecond, 8 * time.Millisecond, 20 * time.Millisecond} {
		inv, err := r.valkey.Update(k, func(*turn.Invocation) (bool, error) { return false, nil })
		if err != nil || inv.Outcome.Status != "" && !inv.Open() {
			return
		}
		time.Sleep(pause)
	}
}
