//go:build valkey

package store

import (
	"fmt"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

// With leases this long, only a withdrawal can free an invocation.
var shortTimeout = timing{timeout: time.Second, probe: 10 * time.Millisecond, renew: time.Hour, lease: 2 * time.Hour}

// eachStall runs a test with requests held up, so that a write arrives late, and with
// replies held up, so that it is made but not confirmed. a stalls, and b does not.
func eachStall(t *testing.T, test func(t *testing.T, stallAt func(mark string) (end func()), a, b *Ledger)) {
	for name, replies := range map[string]bool{"requests": false, "replies": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := startServer(t)
			w := newWire(s)
			a, b := replicaOf(t, w.url, shortTimeout), replicaOf(t, s.url(), slowRenewal)
			begin(t, b, Request{ID: "loads the scripts", SessionID: "other"}, turn.Proceed).end(endTurn)
			test(t, func(mark string) func() {
				end := w.stallAt(t, mark, replies)
				return func() {
					end()
					eventually(t, "up", a.Up, true)
				}
			}, a, b)
		})
	}
}

const admissionMark = `"status":"running"`

// onceBack begins a call as soon as the store lets it.
func onceBack(t *testing.T, l *Ledger, r Request, want turn.Verdict) (c *testCall) {
	t.Helper()
	var admission turn.Admission
	eventually(t, "the store is back", func() (err error) {
		c, admission, err = try(l, r)
		return err
	}, nil)
	equal(t, "the verdict", admission.Verdict, want)
	return c
}

func TestARetryAfterAStallIsServedAtOnce(t *testing.T) {
	t.Parallel()
	eachStall(t, func(t *testing.T, stallAt func(string) func(), a, b *Ledger) {
		r := Request{ID: "t", SessionID: "s", Limits: turn.Limits{MaxIterations: 1}}
		end := stallAt(admissionMark)
		wantUnavailable(t, a, r)
		end()
		onceBack(t, a, r, turn.Proceed).end(endTurn)
		got := get(b, "t")
		equal(t, "the turn", fmt.Sprint(got.state(), got.Usage, got.Session, len(got.Messages)), "completed end_turn{20 1 0.03} {0.03} 1")
	})
}

func TestACallRefusedInAStallLeavesNoTrace(t *testing.T) {
	t.Parallel()
	eachStall(t, func(t *testing.T, stallAt func(string) func(), a, b *Ledger) {
		begin(t, b, Request{ID: "old"}, turn.Proceed).end(endTurn)
		for _, id := range []string{"new", "old"} {
			read := func() string {
				data, err := b.Get(alice, id)
				return fmt.Sprint(string(data), err)
			}
			before, end := read(), stallAt(admissionMark)
			wantUnavailable(t, a, Request{ID: id, SessionID: "s"})
			end()
			onceBack(t, a, Request{ID: "after " + id}, turn.Proceed) // it follows the stalled write
			eventually(t, id, read, before)
			begin(t, b, Request{ID: id}, turn.Proceed)
		}
	})
}

func TestAParallelCallRefusedInAStallHoldsNoPlace(t *testing.T) {
	t.Parallel()
	eachStall(t, func(t *testing.T, stallAt func(string) func(), a, b *Ledger) {
		r := atOnce("t", 2)
		r.Limits.MaxIterations = 2
		other, end := begin(t, b, r, turn.Proceed), stallAt(admissionMark)
		wantUnavailable(t, a, r)
		end()
		onceBack(t, a, Request{ID: "after"}, turn.Proceed)
		eventually(t, "calls in flight", inFlight(b, "t"), 1)
		begin(t, b, r, turn.Proceed).end(waiting)
		other.end(endTurn)
		got := get(b, "t")
		equal(t, "the turn", fmt.Sprint(got.state(), got.Usage), "completed end_turn{40 2 0.06}")
	})
}

func TestALateSettleCountsOnceAndFreesTheTurn(t *testing.T) {
	t.Parallel()
	eachStall(t, func(t *testing.T, stallAt func(string) func(), a, b *Ledger) {
		for i, mark := range []string{"finishline:receipt", `"status":"waiting"`} {
			r := atOnce(fmt.Sprint("t", i), int32(i+1))
			r.Limits.SessionBudget = callCost
			c, end := onceBack(t, a, r, turn.Proceed), stallAt(mark)
			equal(t, "the caller's outcome", c.end(waiting), waiting)
			end()
			onceBack(t, a, r, turn.EndLength)
			got := get(b, r.ID)
			equal(t, "the turn", fmt.Sprint(got.state(), got.Usage, got.Session), "incomplete session_budget{20 1 0.03} {0.03}")
		}
	})
}

// No withdrawal can help here, since the replica has gone.
func TestAWriteThatArrivesAfterItsTimeOutIsNotMade(t *testing.T) {
	t.Parallel()
	s := startServer(t)
	w := newWire(s)
	a := replicaOf(t, w.url, shortTimeout)
	begin(t, a, Request{ID: "loads the scripts"}, turn.Proceed)
	end := w.stallAt(t, admissionMark, false)
	wantUnavailable(t, a, Request{ID: "t"})
	a.Close()
	end()
	s.awaitText("connected_clients:1\r", "INFO", "clients")
	equal(t, "records", len(s.keys("*:t")), 0)
}
