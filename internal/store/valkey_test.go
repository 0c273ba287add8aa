//go:build valkey

package store

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

var (
	// With renewals this rare, a signal that arrives came by publication.
	slowRenewal = timing{timeout: 10 * time.Second, probe: 10 * time.Millisecond, renew: time.Hour, lease: 2 * time.Hour}
	fastRenewal = timing{timeout: 500 * time.Millisecond, probe: 10 * time.Millisecond, renew: 30 * time.Millisecond, lease: 600 * time.Millisecond}
)

func replicaOf(t *testing.T, url string, p timing) *Ledger {
	return openLedger(t, Options{URL: url}, p, time.Now)
}

func (s *server) awaitSubscribers(n int64) {
	eventually(s.t, "subscribers", func() int64 {
		counts, _ := s.do("PUBSUB", "NUMSUB", signalChannel).AsIntMap()
		return counts[signalChannel]
	}, n)
}

func (s *server) keys(pattern string) []string {
	keys, _ := s.do("KEYS", pattern).AsStrSlice()
	return keys
}

func pairOn(s *server) pair {
	return func(t *testing.T, o Options, now func() time.Time) (a, b *Ledger) {
		s.awaitSubscribers(0)
		s.do("FLUSHALL")
		o.URL = s.url()
		a, b = openLedger(t, o, slowRenewal, now), openLedger(t, o, slowRenewal, now)
		s.awaitSubscribers(2)
		return a, b
	}
}

func TestValkey(t *testing.T) {
	runSuite(t, pairOn(startServer(t)), 1)
}

func TestAMissedSignalIsFoundInTheRecord(t *testing.T) {
	s := startServer(t)
	s.do("ACL", "SETUSER", "deaf", "on", ">pass", "~finishline:*", "+@all", "-@dangerous", "+info", "resetchannels")
	a, b := replicaOf(t, "redis://deaf:pass@"+s.address+"/3", fastRenewal), replicaOf(t, s.url()+"/3", slowRenewal)
	for _, name := range []string{"t", ""} {
		c := begin(t, a, Request{ID: name}, turn.Proceed)
		c.Publish()
		becomes(t, b, c.text(), "running")
		_, _ = b.Interrupt(alice, c.text())
		eventually(t, "interrupts", c.interrupts.Load, 1)
		_, _ = b.Cancel(alice, c.text())
		eventually(t, "cancels", c.cancels.Load, 1)
		equal(t, "outcome", c.end(endTurn), cancelled)
	}
}

func TestADeadReplicaLeavesNothingRunning(t *testing.T) {
	s := startServer(t)
	a, b := replicaOf(t, s.url(), fastRenewal), replicaOf(t, s.url(), fastRenewal)
	alive := begin(t, b, Request{ID: "alive"}, turn.Proceed)
	begin(t, a, Request{ID: "t"}, turn.Proceed)
	stream := begin(t, a, Request{}, turn.Proceed)
	stream.Publish()
	a.Close()
	becomes(t, b, "t", "failed internal")
	becomes(t, b, stream.text(), "failed internal")
	equal(t, "the retry", begin(t, b, Request{ID: "t"}, turn.Proceed).end(endTurn), endTurn)
	equal(t, "an older call whose lease is renewed", get(b, "alive").state(), "running")
	alive.end(endTurn)
}

// Earlier releases keep a lone call's lease in the fields "call" and "lease".
func TestALeaseInTheEarlierFormIsHonoured(t *testing.T) {
	s := startServer(t)
	l := replicaOf(t, s.url(), slowRenewal)
	const future = "99999999999999"
	for id, lease := range map[string]string{"alive": future, "dead": "1"} {
		s.do("HSET", invocationKey(key{Owner: alice, ID: id}), "revision", "r", "record", runningV1, "call", "7", "signal", "", "lease", lease)
	}
	equal(t, "a lease that has ended", get(l, "dead").state(), "failed internal")
	begin(t, l, Request{ID: "alive"}, turn.Busy)

	equal(t, "an interrupt", show(l.Interrupt(alice, "alive")).state(), "running")
	fields, _ := s.do("HMGET", invocationKey(key{Owner: alice, ID: "alive"}), "call", "calls", "lease:7").AsStrSlice()
	equal(t, "the lease after a save", fmt.Sprint(fields), "[ 7 "+future+"]")
}

func TestASettleLostInAnOutageCountsOnce(t *testing.T) {
	for _, lost := range []string{"requests", "replies"} {
		t.Run(lost, func(t *testing.T) {
			s := startServer(t)
			w := newWire(s)
			a, b := replicaOf(t, w.url, fastRenewal), replicaOf(t, s.url(), slowRenewal)
			r := Request{ID: "t", SessionID: "s"}
			begin(t, a, r, turn.Proceed).end(waiting)
			old, alone, stream := begin(t, a, r, turn.Proceed), begin(t, a, Request{ID: "alone"}, turn.Proceed), begin(t, a, Request{}, turn.Proceed)
			stream.Publish()
			becomes(t, b, stream.text(), "running")

			w.loseRequests.Store(lost == "requests")
			w.loseReplies.Store(lost == "replies")
			for _, c := range []*testCall{old, alone, stream} {
				equal(t, "the caller's outcome", c.end(waiting), waiting)
			}
			becomes(t, b, "t", "failed internal")
			begin(t, b, r, turn.Proceed).end(endTurn)

			w.mend()
			becomes(t, b, "alone", "waiting")
			becomes(t, b, stream.text(), "waiting")
			eventually(t, "calls", func() int64 { return get(b, "t").Usage.Calls }, 3)
			a.Close()
			got := get(b, "t")
			equal(t, "the turn", fmt.Sprint(got.state(), got.Usage, got.Session, " ", got.Messages[2].Phase), "completed end_turn{60 3 0.09} {0.09} final_answer")
		})
	}
}

func TestAStreamOutlivesAPartition(t *testing.T) {
	s := startServer(t)
	w := newWire(s)
	a, b := replicaOf(t, w.url, fastRenewal), replicaOf(t, s.url(), slowRenewal)
	c := begin(t, a, Request{ID: "t"}, turn.Proceed)
	w.loseRequests.Store(true)
	becomes(t, b, "t", "failed internal")
	w.mend()
	becomes(t, b, "t", "running")
	_, _ = b.Interrupt(alice, "t")
	eventually(t, "interrupts", c.interrupts.Load, 1)
}

func TestValkeyRestarts(t *testing.T) {
	s := startServer(t)
	a := replicaOf(t, s.url(), slowRenewal)
	running, ending := begin(t, a, Request{ID: "running"}, turn.Proceed), begin(t, a, Request{ID: "ending", SessionID: "s"}, turn.Proceed)
	s.kill()
	b := replicaOf(t, s.url(), slowRenewal) // it starts during the outage

	for _, l := range []*Ledger{a, b} {
		for _, r := range []Request{{ID: "t"}, {SessionID: "s"}} {
			c, _, err := try(l, r)
			equal(t, "a call with an id", errors.Is(err, ErrUnavailable), true)
			equal(t, "its id", show(c.AppendJSON(nil), nil).ID, c.text())
		}
		equal(t, "a read", get(l, "running").Status, ErrUnavailable.Error())
		c := begin(t, l, Request{}, turn.Proceed)
		c.Publish()
		_, _ = l.Interrupt(alice, c.text())
		c.end(waiting)
		equal(t, "a call with no id", get(l, c.text()).state(), "completed interrupted")
	}
	equal(t, "a call that ends meanwhile", ending.end(endTurn), endTurn)
	eventually(t, "the outage is noticed", a.replica().valkey.Reachable, false)

	s.start()
	becomes(t, b, "ending", "completed end_turn")
	equal(t, "its session", get(b, "ending").Session.Cost, callCost)
	becomes(t, b, "running", "running")
	s.awaitSubscribers(2)
	_, _ = b.Cancel(alice, "running")
	eventually(t, "cancels", running.cancels.Load, 1)
}

// With a server that never answers, any wait would outlast the test.
func TestACallWithNoIDNeverWaits(t *testing.T) {
	s := startServer(t)
	w := newWire(s)
	stuck := slowRenewal
	stuck.timeout = time.Hour
	l := replicaOf(t, w.url, stuck)
	w.loseReplies.Store(true)
	call := usualCall(l, "", true)
	for range 2 * maxCopies {
		call()
	}
	equal(t, "copies are bounded", l.replica().copiesDue.Load() <= maxCopies+copiers, true)
	s.kill()
	w.mend()
}

func TestCloseWritesWhatIsDue(t *testing.T) {
	s := startServer(t)
	l := replicaOf(t, s.url(), slowRenewal)
	call := usualCall(l, "", false)
	for range 500 {
		call()
	}
	l.Close()
	equal(t, "records", len(s.keys("*")), 500)
}

func TestEveryKeyExpiresAndNamesNoSecret(t *testing.T) {
	s := startServer(t)
	l := replicaOf(t, s.url(), slowRenewal)
	begin(t, l, Request{ID: "a:b", SessionID: "a:b"}, turn.Proceed).end(waiting)
	begin(t, l, Request{ID: "open"}, turn.Proceed)
	begin(t, l, Request{}, turn.Proceed).end(endTurn)
	l.Close()
	keys := s.keys("finishline:*")
	equal(t, "three invocations, a session and a receipt", len(keys), 5)
	for _, k := range keys {
		ttl, _ := s.do("PTTL", k).AsInt64()
		equal(t, k, ttl > 0 && !strings.Contains(k, "alice"), true)
	}
}

func TestANewerFormatIsLeftAlone(t *testing.T) {
	s := startServer(t)
	l := replicaOf(t, s.url(), slowRenewal)
	k, newer := invocationKey(key{Owner: alice, ID: "t"}), `{"version":3}`
	s.do("HSET", k, "revision", "r", "record", newer)
	_, _, err := try(l, Request{ID: "t"})
	equal(t, "a call", errors.Is(err, ErrUnavailable), true)
	stored, _ := s.do("HGET", k, "record").ToString()
	equal(t, "the record", stored, newer)
	begin(t, l, Request{ID: "other"}, turn.Proceed)
}

func TestACrowdedValkeyIsKeptForNamedInvocations(t *testing.T) {
	s := startServer(t)
	s.do("SETRANGE", "ballast", strconv.Itoa(34<<20), "x")
	s.do("CONFIG", "SET", "maxmemory", "48mb")
	l := replicaOf(t, s.url(), fastRenewal)
	eventually(t, "nearly full", l.replica().nearlyFull.Load, true)
	c := begin(t, l, Request{}, turn.Proceed)
	c.end(endTurn)
	begin(t, l, Request{ID: "t"}, turn.Proceed).end(endTurn)
	eventually(t, "copies due", l.replica().copiesDue.Load, 0)
	equal(t, "records", fmt.Sprint(s.keys("finishline:*")), "["+invocationKey(key{Owner: alice, ID: "t"})+"]")
	equal(t, "on its own replica", get(l, c.text()).state(), "completed end_turn")
	s.do("CONFIG", "SET", "maxmemory", "8mb")
	_, _, err := try(l, Request{ID: "t"})
	equal(t, "when it is full", errors.Is(err, ErrUnavailable), true)
	s.do("DEL", "ballast")
	eventually(t, "nearly full", l.replica().nearlyFull.Load, false)
}

// runningV1 is a turn in its second call.
const runningV1 = `{"version":1,"status":"running","limits":{"max_iterations":2},"usage":{"input":12,"output":3},"model_calls":1,` +
	`"created":1767323045000000001,"open":true,"current":7,"unsettled":[7],"messages":[{"provider":"p","model":"m","class":"tool_calls","native":"tool_calls"}]}`
