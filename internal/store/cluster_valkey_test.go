//go:build valkey

package store

import (
	"fmt"
	"strconv"
	"testing"

	"github.com/finishline/finishline/internal/turn"
)

// cluster is three primaries, each with a third of the slots. It goes on without one of them.
type cluster []*server

const (
	clusterSlots = 16384
	slotsPerNode = clusterSlots/3 + 1
)

func startCluster(t *testing.T) (c cluster) {
	for i := range 3 {
		bus := freePort(t)
		node := startServer(t, "--cluster-enabled", "yes", "--cluster-port", bus, "--cluster-announce-ip", "127.0.0.1",
			"--cluster-require-full-coverage", "no")
		node.do("CLUSTER", "SET-CONFIG-EPOCH", strconv.Itoa(i+1))
		node.do("CLUSTER", "ADDSLOTSRANGE", strconv.Itoa(i*slotsPerNode), strconv.Itoa(min((i+1)*slotsPerNode, clusterSlots)-1))
		for _, earlier := range c {
			earlier.do("CLUSTER", "MEET", "127.0.0.1", node.port, bus)
		}
		c = append(c, node)
	}
	for _, node := range c {
		node.awaitText("cluster_slots_ok:16384", "CLUSTER", "INFO")
		node.awaitText("cluster_state:ok", "CLUSTER", "INFO")
	}
	return c
}

// replicas returns two that know different nodes, once both listen for signals.
func (c cluster) replicas(t *testing.T, p timing) (a, b *Ledger) {
	subscribers := func() (n int64) {
		for _, node := range c {
			counts, _ := node.do("PUBSUB", "NUMSUB", signalChannel).AsIntMap()
			n += counts[signalChannel]
		}
		return n
	}
	eventually(t, "subscribers", subscribers, 0)
	for _, node := range c {
		node.do("FLUSHALL")
	}
	a, b = replicaOf(t, c[0].url(), p), replicaOf(t, c[1].url(), p)
	eventually(t, "subscribers", subscribers, 2)
	return a, b
}

func (c cluster) slotOf(k string) int {
	slot, _ := c[0].do("CLUSTER", "KEYSLOT", k).AsInt64()
	return int(slot)
}

// requestOn returns a request whose invocation and session both began on one node.
func (c cluster) requestOn(node int, prefix string) Request {
	find := func(keyOf func(key) string) string {
		for n := 0; ; n++ {
			id := prefix + strconv.Itoa(n)
			if c.slotOf(keyOf(key{Owner: alice, ID: id}))/slotsPerNode == node {
				return id
			}
		}
	}
	return Request{ID: find(invocationKey), SessionID: find(sessionKey)}
}

// migrate moves a key's slot, and calls meanwhile before and after the keys have moved.
func (c cluster) migrate(k string, from, to *server, meanwhile func()) {
	slot := strconv.Itoa(c.slotOf(k))
	fromID, _ := from.do("CLUSTER", "MYID").ToString()
	toID, _ := to.do("CLUSTER", "MYID").ToString()
	to.do("CLUSTER", "SETSLOT", slot, "IMPORTING", fromID)
	from.do("CLUSTER", "SETSLOT", slot, "MIGRATING", toID)
	meanwhile()
	keys, _ := from.do("CLUSTER", "GETKEYSINSLOT", slot, "100").AsStrSlice()
	from.do(append([]string{"MIGRATE", "127.0.0.1", to.port, "", "0", "10000", "KEYS"}, keys...)...)
	meanwhile()
	to.do("CLUSTER", "SETSLOT", slot, "NODE", toID)
	from.do("CLUSTER", "SETSLOT", slot, "NODE", toID)
}

func TestAClusterOfThree(t *testing.T) {
	t.Parallel()
	c := startCluster(t)
	for name, test := range map[string]func(t *testing.T, a, b *Ledger){
		"a turn": testThreeCalls, "a session": testSessionSum, "a pause": testPause, "interrupt": testInterrupt, "cancel": testCancel,
		"parallel calls": testParallelBound, "parallel calls stop": testParallelStop,
	} {
		t.Run(name, func(t *testing.T) {
			a, b := c.replicas(t, slowRenewal)
			test(t, a, b)
		})
	}
	t.Run("one node is full", c.testFullNode)
	t.Run("slots migrate", c.testMigration)
	t.Run("a node is lost", c.testLostNode)
}

func (c cluster) testFullNode(t *testing.T) {
	a, _ := c.replicas(t, quickProbe)
	c[2].do("CONFIG", "SET", "maxmemory", "1")
	eventually(t, "up", a.Up, false)
	wantUnavailable(t, a, Request{SessionID: c.requestOn(2, "full").SessionID})
	begin(t, a, c.requestOn(0, "roomy"), turn.Proceed).end(endTurn)
	c[2].do("CONFIG", "SET", "maxmemory", "0")
	eventually(t, "up", a.Up, true)
}

func (c cluster) testMigration(t *testing.T) {
	a, b := c.replicas(t, slowRenewal)
	r := c.requestOn(0, "moved")
	r.Limits = turn.Limits{MaxParallel: 4, SessionBudget: 4 * callCost}
	held := begin(t, a, r, turn.Proceed)
	c.migrate(invocationKey(key{Owner: alice, ID: r.ID}), c[0], c[1], func() { begin(t, b, r, turn.Proceed).end(waiting) })

	// A charge has two keys, so it must wait until its slot has moved.
	ending := []*testCall{begin(t, a, r, turn.Proceed), begin(t, b, r, turn.Proceed)}
	c.migrate(sessionKey(key{Owner: alice, ID: r.SessionID}), c[0], c[1], func() {
		equal(t, "a call that ends meanwhile", ending[0].end(waiting), waiting)
		wantUnavailable(t, ending[0].ledger, r)
		ending = ending[1:]
	})
	eventually(t, "the session", func() string { return fmt.Sprint(get(b, r.ID).Session) }, "{0.12}")
	begin(t, b, r, turn.EndLength)
	_, _ = b.Cancel(alice, r.ID)
	eventually(t, "cancels", held.cancels.Load, 1)
	equal(t, "the outcome", held.end(waiting), cancelled)
	got := get(b, r.ID)
	equal(t, "the turn", fmt.Sprint(got.Usage, got.Session), "{100 5 0.15} {0.15}")
}

func (c cluster) testLostNode(t *testing.T) {
	a, b := c.replicas(t, quickProbe)
	kept, lost, later := c.requestOn(0, "kept"), c.requestOn(2, "lost"), c.requestOn(1, "later")
	held, ending := begin(t, a, kept, turn.Proceed), begin(t, a, lost, turn.Proceed)
	c[2].kill()
	eventually(t, "up", a.Up, false)
	equal(t, "a call whose node is lost", ending.end(waiting), waiting)
	wantUnavailable(t, b, lost)

	lease := func() string { return c[0].do("HGET", invocationKey(held.key()), "lease:"+callText(held.id)).String() }
	first := lease()
	eventually(t, "a lease on another node is renewed", func() bool { return lease() != first }, true)
	for range 20 {
		begin(t, b, later, turn.Proceed).end(waiting)
	}
	_, _ = b.Interrupt(alice, kept.ID)
	eventually(t, "interrupts", held.interrupts.Load, 1)

	c[2].start()
	eventually(t, "the lost turn", func() string {
		got := get(b, lost.ID)
		return fmt.Sprint(got.state(), got.Usage, got.Session)
	}, "waiting{20 1 0.03} {0.03}")
	eventually(t, "up", a.Up, true)
}
