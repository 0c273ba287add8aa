//go:build valkey

package store

import (
	"fmt"
	"testing"

	"github.com/finishline/finishline/internal/turn"
)

// startPair returns a primary, its replica, and one address that leads to the primary.
func startPair(t *testing.T) (primary, standby *server, address *wire) {
	primary = startServer(t)
	standby = startServer(t, "--replicaof", "127.0.0.1", primary.port)
	standby.awaitText("master_link_status:up", "INFO", "replication")
	primary.awaitText("state=online", "INFO", "replication")
	return primary, standby, newWire(primary)
}

func TestAFailoverCarriesTurnsAndBudgetsAcross(t *testing.T) {
	t.Parallel()
	primary, standby, address := startPair(t)
	a, idle := replicaOf(t, address.url, slowRenewal), replicaOf(t, address.url, slowRenewal)
	primary.awaitSubscribers(2)
	r := Request{ID: "t", SessionID: "s", Limits: turn.Limits{SessionBudget: 3 * callCost}}
	begin(t, a, r, turn.Proceed).end(waiting)
	ending, held := begin(t, a, r, turn.Proceed), begin(t, a, Request{ID: "held"}, turn.Proceed)

	// The address moves only after the demotion, and no connection is closed.
	primary.do("FAILOVER")
	primary.awaitText("role:slave", "INFO", "replication")
	primary.awaitText("master_failover_state:no-failover", "INFO", "replication")
	eventually(t, "an idle replica is up", idle.Up, false)
	equal(t, "a call that ends meanwhile", ending.end(waiting), waiting)
	wantUnavailable(t, a, r)
	address.target.Store(standby)

	standby.awaitSubscribers(2)
	primary.awaitSubscribers(0)
	eventually(t, "an idle replica is up", idle.Up, true)
	becomes(t, idle, "t", "waiting")
	eventually(t, "the session", func() string { return fmt.Sprint(get(idle, "t").Session) }, "{0.06}")
	begin(t, idle, r, turn.Proceed).end(waiting)
	begin(t, a, r, turn.EndLength)
	got := get(a, "t")
	equal(t, "the turn", fmt.Sprint(got.state(), got.Usage, got.Session), "incomplete session_budget{60 3 0.09} {0.09}")

	_, _ = idle.Interrupt(alice, "held")
	eventually(t, "interrupts", held.interrupts.Load, 1)
	other := begin(t, idle, Request{ID: "other"}, turn.Proceed)
	_, _ = a.Cancel(alice, "other")
	eventually(t, "cancels", other.cancels.Load, 1)
}

func TestACallCountsThoughAFailoverLostItsAdmission(t *testing.T) {
	t.Parallel()
	primary, standby, address := startPair(t)
	l := replicaOf(t, address.url, slowRenewal)
	requests := []Request{{ID: "serial"}, atOnce("parallel", 2)}
	for _, r := range requests {
		begin(t, l, r, turn.Proceed).end(waiting)
	}
	primary.do("SET", "last", "copied")
	standby.awaitText("last", "EVAL_RO", "return redis.call('KEYS', 'last')[1] or ''", "0")
	standby.do("REPLICAOF", "NO", "ONE")
	calls := []*testCall{begin(t, l, requests[0], turn.Proceed), begin(t, l, requests[1], turn.Proceed)}
	address.target.Store(standby)
	primary.kill()
	standby.awaitSubscribers(1)
	eventually(t, "up", l.Up, true)
	for _, c := range calls {
		equal(t, "the outcome", c.end(endTurn), endTurn)
		got := get(l, c.text())
		equal(t, c.text(), fmt.Sprint(got.state(), got.Usage), "completed end_turn{40 2 0.06}")
	}
}
