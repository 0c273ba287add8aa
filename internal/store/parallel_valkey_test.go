//go:build valkey

package store

import (
	"fmt"
	"slices"
	"testing"

	"github.com/finishline/finishline/internal/turn"
)

func inFlight(l *Ledger, id string) func() int {
	return func() int {
		inv, err := l.read(key{Owner: alice, ID: id})
		if err != nil {
			return -1
		}
		return len(inv.InFlight)
	}
}

func TestADeadReplicaFreesOnlyItsOwnCalls(t *testing.T) {
	s := startServer(t)
	a, b, r := replicaOf(t, s.url(), fastRenewal), replicaOf(t, s.url(), slowRenewal), atOnce("t", 3)
	begin(t, a, r, turn.Proceed)
	alive := begin(t, b, r, turn.Proceed)
	begin(t, a, r, turn.Proceed)
	a.Close()
	eventually(t, "calls in flight", inFlight(b, "t"), 1)
	equal(t, "the turn", get(b, "t").state(), "running")
	retries := []*testCall{begin(t, b, r, turn.Proceed), begin(t, b, r, turn.Proceed)}
	begin(t, b, r, turn.Busy)
	for _, c := range append(retries, alive) {
		c.end(endTurn)
	}
	equal(t, "the turn", get(b, "t").state(), "completed end_turn")
	fields, _ := s.do("HKEYS", invocationKey(key{Owner: alice, ID: "t"})).AsStrSlice()
	slices.Sort(fields)
	equal(t, "no lease is left", fmt.Sprint(fields), "[calls record revision signal]")
}

func TestEachParallelCallRenewsItsOwnLease(t *testing.T) {
	s := startServer(t)
	a, b, r := replicaOf(t, s.url(), fastRenewal), replicaOf(t, s.url(), fastRenewal), atOnce("t", 2)
	alive := begin(t, b, r, turn.Proceed)
	begin(t, a, r, turn.Proceed)
	leaseEnd := func() int64 {
		at, _ := s.do("HGET", invocationKey(key{Owner: alice, ID: "t"}), "lease:"+callText(alive.id)).AsInt64()
		return at
	}
	first := leaseEnd()
	a.Close()
	eventually(t, "the lease is renewed", func() bool { return leaseEnd() > first }, true)
	eventually(t, "calls in flight", inFlight(b, "t"), 1)
	b.Close()
	becomes(t, replicaOf(t, s.url(), slowRenewal), "t", "failed internal")
}

func TestParallelCallsOutliveAPartition(t *testing.T) {
	s := startServer(t)
	w := newWire(s)
	a, b, r := replicaOf(t, w.url, fastRenewal), replicaOf(t, s.url(), slowRenewal), atOnce("t", 4)
	ending, first, second := begin(t, a, r, turn.Proceed), begin(t, a, r, turn.Proceed), begin(t, a, r, turn.Proceed)
	w.loseRequests.Store(true)
	equal(t, "a call that ends meanwhile", ending.end(waiting), waiting)
	becomes(t, b, "t", "failed internal")
	begin(t, b, r, turn.Proceed).end(endTurn)
	w.mend()
	eventually(t, "calls in flight", inFlight(b, "t"), 2)
	eventually(t, "calls", func() int64 { return get(b, "t").Usage.Calls }, 2)
	_, _ = b.Interrupt(alice, "t")
	for _, c := range []*testCall{first, second} {
		eventually(t, "interrupts", c.interrupts.Load, 1)
		c.end(waiting)
	}
	eventually(t, "the turn", func() string {
		got := get(b, "t")
		return fmt.Sprint(got.state(), got.Usage, got.Session)
	}, "completed interrupted{80 4 0.12} {0.12}")
}

func TestParallelCallsRejoinAnEmptiedValkey(t *testing.T) {
	s := startServer(t)
	a, b, r := replicaOf(t, s.url(), slowRenewal), replicaOf(t, s.url(), slowRenewal), atOnce("t", 3)
	ended, early, late := begin(t, a, r, turn.Proceed), begin(t, a, r, turn.Proceed), begin(t, b, r, turn.Proceed)
	ended.end(waiting)
	s.do("FLUSHALL")
	a.replica().maintain() // its copy has the call that ended in flight, and lacks the late one
	eventually(t, "calls in flight", inFlight(b, "t"), 1)
	b.replica().maintain()
	eventually(t, "calls in flight", inFlight(b, "t"), 2)
	early.end(waiting)
	late.end(endTurn)
	got := get(a, "t")
	equal(t, "the turn", fmt.Sprint(got.state(), got.Usage), "completed end_turn{40 2 0.06}")
}

func TestAMissedSignalReachesEveryParallelCall(t *testing.T) {
	s := startServer(t)
	s.do("ACL", "SETUSER", "deaf", "on", ">pass", "~finishline:*", "+@all", "-@dangerous", "+info", "resetchannels")
	a, b := replicaOf(t, "redis://deaf:pass@"+s.address, fastRenewal), replicaOf(t, s.url(), slowRenewal)
	calls := []*testCall{begin(t, a, atOnce("t", 2), turn.Proceed), begin(t, a, atOnce("t", 2), turn.Proceed)}
	_, _ = b.Interrupt(alice, "t")
	for _, c := range calls {
		eventually(t, "interrupts", c.interrupts.Load, 1)
	}
	_, _ = b.Cancel(alice, "t")
	for _, c := range calls {
		eventually(t, "cancels", c.cancels.Load, 1)
	}
}
