package store

import (
	"errors"
	"fmt"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// A pair opens two replicas on one empty store. With memory they are one ledger.
type pair func(t *testing.T, o Options, now func() time.Time) (a, b *Ledger)

// runSuite is what every store must do.
func runSuite(t *testing.T, open pair, turnsPerCheck int) {
	for name, test := range map[string]func(t *testing.T, a, b *Ledger){
		"a turn of three calls":                  testThreeCalls,
		"owners are apart":                       testOwners,
		"one call at a time":                     testOneAtATime,
		"interrupt":                              testInterrupt,
		"cancel":                                 testCancel,
		"no signal after settling":               testNoLateSignal,
		"pause and resume":                       testPause,
		"concurrent spend is exact":              testSessionSum,
		"spend stops at the top":                 testSessionSaturates,
		"a generated id continues":               testContinue,
		"a refusal is on record":                 testRefusal,
		"a stop keeps a retry out":               testStopDuringBackOff,
		"refusals do not contend":                testManyRefusals,
		"a pending response settles once":        testPendingOnce,
		"a pending response comes too late":      testPendingLate,
		"a poll keeps what the call recorded":    testPendingKeepsMessage,
		"a lost call keeps its cause":            testLostCall,
		"parallel calls are bounded":             testParallelBound,
		"parallel calls have their own outcomes": testParallelOutcomes,
		"a stop reaches every parallel call":     testParallelStop,
		"parallel calls pause and resume":        testParallelPause,
		"a call is reused":                       testReuse,
	} {
		t.Run(name, func(t *testing.T) {
			a, b := open(t, Options{}, time.Now)
			test(t, a, b)
		})
	}
	t.Run("records expire", func(t *testing.T) {
		a, b := open(t, Options{TTL: 100 * time.Millisecond}, time.Now)
		testExpiry(t, a, b)
	})
	t.Run("a session outlives a long call", func(t *testing.T) {
		a, b := open(t, Options{TTL: 300 * time.Millisecond}, time.Now)
		testLongCall(t, a, b)
	})
	t.Run("random turns", func(t *testing.T) { testRandomTurns(t, open, turnsPerCheck) })
	t.Run("random parallel turns", func(t *testing.T) { testRandomParallelTurns(t, open, turnsPerCheck) })
}

func testThreeCalls(t *testing.T, a, b *Ledger) {
	equal(t, "first", begin(t, a, Request{ID: "t", Limits: turn.Limits{MaxIterations: 3}}, turn.Proceed).end(waiting), waiting)
	equal(t, "after one", get(b, "t").state(), "waiting")
	begin(t, b, Request{ID: "t", Limits: turn.Limits{MaxIterations: 1}}, turn.Proceed).end(waiting)
	last := begin(t, a, Request{ID: "t"}, turn.Proceed)
	last.end(endTurn)
	equal(t, "a second settle", last.end(waiting), endTurn)

	data, err := b.Get(alice, "t")
	equal(t, "the call's own copy", string(last.AppendJSON(nil)), string(data))
	got := show(data, err)
	equal(t, "usage", fmt.Sprint(got.Usage), "{60 3 0.09}")
	equal(t, "phases", got.Messages[1].Phase+" "+got.Messages[2].Phase, "commentary final_answer")
	begin(t, b, Request{ID: "t"}, turn.EndLength)
	equal(t, "at the first call's limit", get(a, "t").state(), "incomplete max_iterations")
}

func testLostCall(t *testing.T, a, b *Ledger) {
	lost := answer(normalize.Cut.Outcome())
	lost.Messages[0].NotRecovered = "committed"
	begin(t, a, Request{ID: "t"}, turn.Proceed).Settle(lost, a.now())
	inv, err := b.read(key{Owner: alice, ID: "t"})
	equal(t, "error", err, nil)
	equal(t, "cause", inv.Messages[0].NotRecovered, "committed")
}

func testOwners(t *testing.T, a, b *Ledger) {
	named, stream, done := begin(t, a, Request{ID: "t", SessionID: "s"}, turn.Proceed), begin(t, a, Request{}, turn.Proceed), begin(t, a, Request{}, turn.Proceed)
	stream.Publish()
	done.end(waiting)
	for _, id := range []string{"t", stream.text(), done.text(), "", "a b\r\n", "inv_00000000000000000000000000000000"} {
		for _, l := range []*Ledger{a, b} {
			resume := func(o Owner, id string) ([]byte, error) { return l.Resume(o, id, turn.Limits{}, turn.Limits{}) }
			for _, control := range []func(Owner, string) ([]byte, error){l.Get, l.Interrupt, l.Cancel, resume} {
				if data, err := control(bob, id); !errors.Is(err, ErrNotFound) {
					t.Fatalf("%q: %s, %v", id, data, err)
				}
			}
		}
	}
	equal(t, "alice's stream", stream.end(waiting), waiting)
	equal(t, "alice's turn", named.end(waiting), waiting)

	var c Call
	admission, err := b.Begin(&c, &Request{Owner: bob, ID: "t", SessionID: "s", Limits: turn.Limits{SessionBudget: 1}, Priced: true, Now: time.Now()})
	equal(t, "bob's turn and session of the same names", admission.Verdict == turn.Proceed && err == nil, true)
}

func testOneAtATime(t *testing.T, a, b *Ledger) {
	var verdicts [turn.Unpriced + 1]atomic.Int32
	var callers sync.WaitGroup
	for i := range 20 {
		callers.Go(func() {
			if _, admission, err := try([]*Ledger{a, b}[i%2], Request{ID: "t"}); err == nil {
				verdicts[admission.Verdict].Add(1)
			}
		})
	}
	callers.Wait()
	equal(t, "admitted", verdicts[turn.Proceed].Load(), 1)
	equal(t, "busy", verdicts[turn.Busy].Load(), 19)
}

// eachStream runs a test on streams of a, with and without an id, controlled through each replica.
func eachStream(t *testing.T, a, b *Ledger, test func(c *testCall, id string, through *Ledger)) {
	for i, through := range []*Ledger{a, b} {
		for _, name := range []string{"t" + strconv.Itoa(i), ""} {
			c := begin(t, a, Request{ID: name}, turn.Proceed)
			c.Publish()
			becomes(t, through, c.text(), "running")
			begin(t, through, Request{ID: c.text()}, turn.Busy)
			test(c, c.text(), through)
		}
	}
}

func testInterrupt(t *testing.T, a, b *Ledger) {
	eachStream(t, a, b, func(c *testCall, id string, through *Ledger) {
		for range 2 {
			equal(t, "while the call goes on", show(through.Interrupt(alice, id)).state(), "running")
		}
		eventually(t, "interrupts", c.interrupts.Load, 1)
		equal(t, "in place of waiting", c.end(waiting), interrupted)
		equal(t, "on its own replica", get(a, id).state(), "completed interrupted")
		becomes(t, b, id, "completed interrupted")
		equal(t, "the next call", begin(t, b, Request{ID: id}, turn.EndStop).Outcome(), interrupted)
		equal(t, "cancel after the end", show(through.Cancel(alice, id)).state(), "completed interrupted")
	})
}

func testCancel(t *testing.T, a, b *Ledger) {
	eachStream(t, a, b, func(c *testCall, id string, through *Ledger) {
		for range 2 {
			equal(t, "at once", show(through.Cancel(alice, id)).state(), "cancelled")
		}
		eventually(t, "cancels", c.cancels.Load, 1)
		begin(t, through, Request{ID: id}, turn.Cancelled)
		equal(t, "in place of its own ending", c.end(endTurn), cancelled)
		eventually(t, "usage", func() int64 { return get(b, id).Usage.Output }, 20)
		begin(t, b, Request{ID: id}, turn.Cancelled)
	})
}

// The race detector sees a signal that follows Settle, as does the count.
type strictListener struct {
	settled bool
	late    *atomic.Int32
}

func (s *strictListener) Interrupt() { s.Cancel() }
func (s *strictListener) Cancel() {
	if s.settled {
		s.late.Add(1)
	}
}

func testNoLateSignal(t *testing.T, a, b *Ledger) {
	var late atomic.Int32
	var c Call
	for i := range 200 {
		listener := &strictListener{late: &late}
		name := []string{"", "t" + strconv.Itoa(i)}[i%2]
		if _, err := a.Begin(&c, &Request{Owner: alice, ID: name, Now: time.Now(), Listener: listener}); err != nil {
			t.Fatal(err)
		}
		c.Publish()
		id := string(c.AppendID(nil))
		through := a
		if name != "" {
			through = b
		}
		answered := make(chan shown)
		go func() { answered <- show(through.Cancel(alice, id)) }()
		time.Sleep(time.Duration(i%7) * 20 * time.Microsecond) // to vary who wins
		c.Settle(answer(waiting), time.Now())
		listener.settled = true
		equal(t, "the cancel's answer", (<-answered).state(), "cancelled")
		got := get(a, id)
		equal(t, "the record", fmt.Sprint(got.state(), got.Usage), "cancelled{20 1 0.03}")
	}
	equal(t, "late signals", late.Load(), 0)
}

func testPause(t *testing.T, a, b *Ledger) {
	r := Request{ID: "t", SessionID: "s", Limits: turn.Limits{SessionBudget: callCost, OnExhausted: turn.OnExhaustedPause}}
	resume := func(budget price.USD) ([]byte, error) {
		return b.Resume(alice, "t", turn.Limits{SessionBudget: budget}, turn.Limits{})
	}
	begin(t, a, r, turn.Proceed).end(waiting)
	_, err := resume(price.Dollar)
	equal(t, "before the pause", errors.Is(err, turn.ErrNotPaused), true)
	begin(t, a, r, turn.Pause)
	begin(t, b, Request{SessionID: "s"}, turn.Proceed).end(endTurn)
	_, err = resume(2 * callCost)
	equal(t, "to what another turn has spent since", errors.Is(err, turn.ErrNotRaised), true)
	equal(t, "after that", get(a, "t").state(), "paused session_budget")
	equal(t, "resumed", show(resume(price.Dollar)).state(), "queued")
	equal(t, "the next call", begin(t, a, r, turn.Proceed).end(endTurn), endTurn)
}

func testSessionSum(t *testing.T, a, b *Ledger) {
	var callers sync.WaitGroup
	for i := range 100 {
		callers.Go(func() {
			c, _, err := try([]*Ledger{a, b}[i%2], Request{ID: []string{"", "t" + strconv.Itoa(i)}[i/2%2], SessionID: "s"})
			if err != nil {
				t.Error(err)
			}
			c.end(endTurn)
		})
	}
	callers.Wait()
	equal(t, "spend", get(b, "t2").Session.Cost, 100*callCost)
	begin(t, a, Request{SessionID: "s", Limits: turn.Limits{SessionBudget: 100 * callCost}}, turn.EndLength)
	begin(t, b, Request{SessionID: "s", Limits: turn.Limits{SessionBudget: 100*callCost + 1}}, turn.Proceed)
}

func testSessionSaturates(t *testing.T, a, b *Ledger) {
	for _, want := range []price.USD{price.MaxUSD - 2, price.MaxUSD} {
		begin(t, a, Request{ID: "t", SessionID: "s"}, turn.Proceed).Settle(&turn.Result{Outcome: waiting, Cost: price.MaxUSD - 2, Priced: true}, time.Now())
		equal(t, "spend", get(b, "t").Session.Cost, want)
	}
}

func testContinue(t *testing.T, a, b *Ledger) {
	for _, through := range []*Ledger{a, b} {
		first := begin(t, a, Request{Limits: turn.Limits{MaxIterations: 2}}, turn.Proceed)
		first.end(waiting)
		id := first.text()
		becomes(t, through, id, "waiting")
		begin(t, through, Request{ID: id}, turn.Proceed).end(waiting)
		begin(t, a, Request{ID: id}, turn.EndLength)
		for _, l := range []*Ledger{a, b} {
			got := get(l, id)
			equal(t, "the turn", fmt.Sprint(got.ID, got.state(), got.Usage), id+"incomplete max_iterations{40 2 0.06}")
		}
	}
}

func testRefusal(t *testing.T, a, b *Ledger) {
	c := begin(t, a, Request{Transcript: 3, Limits: turn.Limits{MaxIterations: 3, OnExhausted: turn.OnExhaustedPause}}, turn.EndLength)
	equal(t, "its own copy", show(c.AppendJSON(nil), nil).ID, c.text())
	becomes(t, b, c.text(), "incomplete max_iterations")
	begin(t, b, Request{ID: c.text()}, turn.EndLength)
	begin(t, a, Request{ID: "t", Transcript: 3, Limits: turn.Limits{MaxIterations: 3}}, turn.Proceed)
}

func testReuse(t *testing.T, a, b *Ledger) {
	var c Call
	var ids []string
	result := answer(endTurn)
	for i := range 12 {
		if _, err := a.Begin(&c, &Request{Owner: alice, ID: []string{"", "", "t" + strconv.Itoa(i)}[i%3], Now: time.Now()}); err != nil {
			t.Fatal(err)
		}
		result.Messages[0].Model = fmt.Sprintf("%0*d", 1+i%2*200, i)
		c.Settle(result, time.Now())
		ids = append(ids, string(c.AppendID(nil)))
	}
	for i, id := range ids {
		becomes(t, b, id, "completed end_turn")
		equal(t, id, fmt.Sprint(get(b, id).Messages), fmt.Sprintf("[{final_answer %0*d}]", 1+i%2*200, i))
	}
}

func testExpiry(t *testing.T, a, b *Ledger) {
	limited := Request{ID: "t", SessionID: "s", Limits: turn.Limits{MaxIterations: 1, SessionBudget: callCost}}
	long := begin(t, a, Request{ID: "long"}, turn.Proceed)
	anonymous := begin(t, a, Request{}, turn.Proceed)
	anonymous.end(endTurn)
	begin(t, a, limited, turn.Proceed).end(waiting)
	for _, l := range []*Ledger{a, b} {
		becomes(t, l, "t", ErrNotFound.Error())
		becomes(t, l, anonymous.text(), ErrNotFound.Error())
	}
	begin(t, b, limited, turn.Proceed)
	equal(t, "a call that outlasts the time to live", get(b, "long").state(), "running")
	equal(t, "its end", long.end(endTurn), endTurn)
}

func testStopDuringBackOff(t *testing.T, a, b *Ledger) {
	for i, ending := range []normalize.Outcome{normalize.Throttled.Outcome(), cancelled} {
		for verdict, stop := range map[turn.Verdict]func(Owner, string) ([]byte, error){turn.EndStop: b.Interrupt, turn.Cancelled: b.Cancel} {
			id := fmt.Sprint("t", i, "-", verdict)
			begin(t, a, Request{ID: id}, turn.Proceed).end(ending)
			equal(t, "the status after the stop", show(stop(alice, id)).Status, string(ending.Status))
			want := map[turn.Verdict]normalize.Outcome{turn.EndStop: interrupted, turn.Cancelled: cancelled}[verdict]
			equal(t, "the retry's own outcome", begin(t, a, Request{ID: id}, verdict).Outcome(), want)
			equal(t, "the status after it", get(b, id).Status, string(want.Status))
		}
	}
}

func testManyRefusals(t *testing.T, a, b *Ledger) {
	begin(t, a, Request{ID: "t"}, turn.Proceed).end(interrupted)
	var callers sync.WaitGroup
	for i := range 150 {
		callers.Go(func() {
			if _, admission, err := try([]*Ledger{a, b}[i%2], Request{ID: "t"}); err != nil || admission.Verdict != turn.EndStop {
				t.Errorf("verdict %d, error %v", admission.Verdict, err)
			}
		})
	}
	callers.Wait()
}

func testLongCall(t *testing.T, a, b *Ledger) {
	begin(t, a, Request{SessionID: "s"}, turn.Proceed).end(waiting)
	long := begin(t, b, Request{ID: "t", SessionID: "s"}, turn.Proceed)
	before := long.inv.SessionSpent
	eventually(t, "the session's expiry", func() price.USD { return get(b, "t").Session.Cost }, 0)
	long.end(waiting)
	equal(t, "the session's spend", show(long.AppendJSON(nil), nil).Session.Cost, before+callCost)
}
