package store

import (
	"reflect"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// leavePending settles a call whose response goes on, having counted a third of its cost.
func leavePending(c *testCall, response string) {
	c.Settle(&turn.Result{
		Outcome: normalize.Outcome{Status: normalize.Running}, PendingID: response, Answered: true,
		Usage: usage.Tokens{Output: 5}, Cost: callCost / 3, Priced: true, Messages: []turn.Message{{Provider: "p", Model: "m"}},
	}, c.ledger.now())
}

func pollEnd(l *Ledger, response string) bool {
	p := l.FindPending(alice, response)
	return p != nil && l.SettlePending(alice, p, answer(endTurn), l.now())
}

func testPendingOnce(t *testing.T, a, b *Ledger) {
	for name, id := range map[string]string{"named": "t", "generated": "", "published": ""} {
		c := begin(t, a, Request{ID: id, SessionID: name}, turn.Proceed)
		if name == "published" {
			c.Publish()
			becomes(t, b, c.text(), "running")
		}
		leavePending(c, name)
		eventually(t, "its copy", func() int64 { return get(b, c.text()).Usage.Calls }, 1)
		equal(t, "another's poll", b.FindPending(bob, name), nil)

		var firsts atomic.Int32
		var polls sync.WaitGroup
		for _, l := range []*Ledger{a, b, a, b, a, b} {
			polls.Go(func() {
				if pollEnd(l, name) {
					firsts.Add(1)
				}
			})
		}
		polls.Wait()
		equal(t, name+": polls that settled", firsts.Load(), 1)
		for _, l := range []*Ledger{a, b} {
			s := get(l, c.text())
			equal(t, name, s.state(), "completed end_turn")
			equal(t, "tokens, calls and messages", [3]int64{s.Usage.Output, s.Usage.Calls, int64(len(s.Messages))}, [3]int64{20, 1, 1})
			equal(t, "cost", s.Usage.Cost, callCost)
			equal(t, "the session", s.Session.Cost, callCost)
		}
	}
}

func testPendingLate(t *testing.T, a, b *Ledger) {
	for state, overtake := range map[string]func(id string){
		"cancelled":             func(id string) { show(a.Cancel(alice, id)) },
		"completed interrupted": func(id string) { show(a.Interrupt(alice, id)) },
		"running":               func(id string) { leavePending(begin(t, a, Request{ID: id}, turn.Proceed), "never polled") },
	} {
		id := strconv.Itoa(len(state))
		leavePending(begin(t, a, Request{ID: id}, turn.Proceed), id)
		overtake(id)
		before := get(b, id).Usage.Output
		equal(t, "settled", pollEnd(b, id), true)
		equal(t, "state", get(a, id).state(), state)
		equal(t, "tokens", get(a, id).Usage.Output, before+15)
	}
}

func testPendingKeepsMessage(t *testing.T, a, b *Ledger) {
	first := turn.Message{
		Provider: "p", Model: "m", RequestID: "req_2", ResponseID: "resp_2", Repairs: normalize.Reshaped,
		Attempts: []turn.Attempt{{Provider: "p", Model: "m", Error: "provider_error", RequestID: "req_1", Action: turn.ActionRetry}},
	}
	ended := first
	ended.Reason, ended.Native, ended.Repairs = normalize.Parse("tool_calls"), "completed", normalize.Reshaped|normalize.Upgraded
	for id, c := range map[string]struct {
		polled []turn.Message
		want   turn.Message
	}{
		"ended":  {[]turn.Message{{Provider: "the poll's", Model: "m", Reason: ended.Reason, Native: "completed", Repairs: normalize.Upgraded}}, ended},
		"failed": {nil, first},
	} {
		begin(t, a, Request{ID: id}, turn.Proceed).end(waiting)
		pending := &turn.Result{Outcome: normalize.Outcome{Status: normalize.Running}, PendingID: id, Messages: []turn.Message{first}}
		begin(t, a, Request{ID: id}, turn.Proceed).Settle(pending, a.now())
		b.SettlePending(alice, b.FindPending(alice, id), &turn.Result{Outcome: waiting, Messages: c.polled}, b.now())
		inv, err := a.read(key{Owner: alice, ID: id})
		want := []turn.Message{answer(waiting).Messages[0], c.want}
		if err != nil || !reflect.DeepEqual(inv.Messages, want) {
			t.Errorf("%s: %v\n got %+v\nwant %+v", id, err, inv, want)
		}
	}
}
