package store

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"go.uber.org/zap"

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

// replica is the background work of a ledger that shares a Valkey: it watches
// the connection, renews the leases of its calls, listens for signals, and
// writes what no caller waits for.
type replica struct {
	ledger *Ledger
	valkey *valkeyBackend
	timing timing

	copies     chan pendingCopy
	copiesDue  atomic.Int64 // queued or being written
	nearlyFull atomic.Bool
	recovered  chan struct{}
	evictsBy   string // the eviction policy that was last warned of

	cancel   context.CancelFunc
	workers  sync.WaitGroup
	stopOnce sync.Once
}

func newReplica(l *Ledger, v *valkeyBackend, t timing) *replica {
	return &replica{ledger: l, valkey: v, timing: t, copies: make(chan pendingCopy, maxCopies), recovered: make(chan struct{}, 1)}
}

func (r *replica) start() {
	r.valkey.conn.probe()
	ctx, cancel := context.WithCancel(context.Background())
	r.cancel = cancel
	r.workers.Go(func() { every(ctx, r.timing.probe, nil, r.checkConnection) })
	r.workers.Go(func() { every(ctx, r.timing.probe, nil, func() { r.listen(ctx) }) })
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

func (r *replica) stop() {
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
			r.valkey.conn.log.Warn("stopping with writes that the store has not taken; the usage of their calls is lost", zap.Int64("writes", lost))
		}
		r.valkey.conn.close()
	})
}

func (r *replica) checkConnection() {
	if r.valkey.conn.probe() {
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
	if r.valkey.conn.writable.Load() {
		r.ledger.backlog.flushAll(ctx)
	}
}

func (r *replica) maintain() {
	if r.valkey.conn.client() == nil {
		return
	}
	for holders := range slices.Chunk(r.ledger.running.holders(), renewalsPerBatch) {
		stale, _ := r.valkey.renew(holders) // a lease outlasts several failures
		for _, c := range stale {
			r.copyLater(pendingCopy{callRef: c})
		}
	}
	r.checkCapacity()
}

func (r *replica) checkCapacity() {
	c := r.valkey.capacity()
	r.nearlyFull.Store(c.nearlyFull)
	if c.evictsBy != "" && c.evictsBy != r.evictsBy {
		r.evictsBy = c.evictsBy
		r.valkey.conn.log.Warn("the store evicts keys when it is full, and an evicted session's budget starts again; set maxmemory-policy to noeviction",
			zap.String("policy", c.evictsBy))
	}
}

// awaitCopy gives another replica a moment to write the record of a call that
// sent no id: its caller can be quicker than the copy. It does nothing with the
// memory store, or for an id that the caller chose.
func (r *replica) awaitCopy(k key) {
	if _, generated := parseGenerated(k.id); r == nil || !generated {
		return
	}
	for _, pause := range [...]time.Duration{2 * time.Millisecond, 8 * time.Millisecond, 20 * time.Millisecond} {
		inv, err := r.valkey.update(k, func(*turn.Invocation) (bool, error) { return false, nil })
		if err != nil || inv.Outcome.Status != "" && !inv.Open() {
			return
		}
		time.Sleep(pause)
	}
}
