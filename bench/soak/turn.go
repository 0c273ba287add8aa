package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"
)

const (
	// hangUpLimit is how long the proxy may take to notice that a caller left. No time-out
	// applies to such a call, so a generous limit hides nothing.
	hangUpLimit = 15 * time.Second
	// resendWait is how long a caller waits after a refusal.
	resendWait = 200 * time.Millisecond
)

// A turn plays one [turnPlan].
type turn struct {
	*turnPlan
	soak *soak
	home *replica // of its first call

	mark     outageMark
	ordinal  int64 // of the turn's start among home's calls
	expected expectation
}

// play makes the turn's calls, and judges them and their record. own has a connection to each replica.
func (t *turn) play(ctx context.Context, own []*caller) {
	s := t.soak
	t.home, t.mark, t.expected.stop = s.replicas[t.calls[0].replica], s.valkey.mark(), t.stop
	t.ordinal = t.home.begun.Load()
	gate := make(chan struct{})
	var calls []*liveCall
	for i, p := range t.calls {
		c := own[p.replica]
		if i > 0 {
			c = &caller{addr: c.addr}
			defer c.hangUp(false)
		}
		calls = append(calls, t.send(ctx, c, p, gate))
	}
	open := 0
	for _, c := range calls {
		c.open = c.begin()
		if len(calls) == 1 && c.number()%8 == 0 {
			t.resend(ctx, c)
		}
		if c.open {
			open++
		}
	}
	if t.tooMany != nil && open == len(calls) {
		t.noteParallel()
		t.probe(ctx, t.tooMany)
	}
	close(gate)
	stopped := t.stop != "" && open > 0
	if stopped {
		t.control(ctx)
	}
	for _, c := range calls {
		if c.open {
			c.finish()
		}
		t.conclude(ctx, c)
	}
	if t.tooLate != nil && stopped {
		t.probe(ctx, t.tooLate)
	}
	if len(t.expected.calls) > 0 {
		t.checkRecord(ctx)
	}
}

// A liveCall is a call of a turn, with the connection that it is on.
type liveCall struct {
	*caller
	open       bool // see [caller.begin]
	generation int  // of the config that its replica had before it was sent
}

func (c *liveCall) number() int { return c.call.number }

func (t *turn) send(ctx context.Context, c *caller, p *plan, gate <-chan struct{}) *liveCall {
	r := t.soak.replicas[p.replica]
	r.begun.Add(1)
	if p.large && r.largeBytes.Add(int64(len(p.request))) > maxBuffered {
		t.soak.tally.note(overTheBound)
	}
	live := &liveCall{caller: c, generation: int(r.applied.Load())}
	c.send(ctx, t.soak.providers.expect(p, gate))
	return live
}

// resend sends a call again for as long as the store keeps it out, as an SDK would.
func (t *turn) resend(ctx context.Context, c *liveCall) {
	if c.refusal() != storeDown {
		return
	}
	t.noteStoreRefusal(c.call.plan)
	busy := false
	for deadline := time.Now().Add(callTimeout); c.refusal() != "" && time.Now().Before(deadline) && ctx.Err() == nil; {
		busy = busy || c.refusal() == turnBusy
		c.end()
		time.Sleep(resendWait)
		c.call.sent = time.Now()
		c.send(ctx, c.call)
		c.open = c.begin()
	}
	if busy {
		t.soak.tally.add(other("a turn was busy after a 503"), c.call.String())
	}
}

func (t *turn) noteStoreRefusal(p *plan) {
	t.expected.mayLapse = t.expected.mayLapse || p.parallel > 0
	switch tally := t.soak.tally; {
	case !t.home.shared || p.turn == "" || p.provider == observed:
		tally.add(other("a call that needs no store got its 503"), p.String())
	case t.disturbed():
		tally.note(refusedInOutage)
	default:
		tally.note(slowStore)
	}
}

// disturbed reports whether the turn has met an outage of its store.
func (t *turn) disturbed() bool { return t.home.shared && t.soak.valkey.outageSince(t.mark) }

func (t *turn) noteParallel() {
	tally := t.soak.tally
	tally.note(parallelTurn)
	switch t.stop {
	case interrupt:
		tally.note(parallelInterrupt)
	case cancel:
		tally.note(parallelCancel)
	default:
	}
	if slices.ContainsFunc(t.calls, func(p *plan) bool { return p.replica != t.calls[0].replica }) {
		tally.note(acrossReplicas)
	}
}

// probe sends a call that the turn has no place for.
func (t *turn) probe(ctx context.Context, p *plan) {
	s, noPause := t.soak, make(chan struct{})
	close(noPause)
	c := &caller{addr: s.replicas[p.replica].addr}
	defer c.hangUp(false)
	live := t.send(ctx, c, p, noPause)
	c.readToEnd()
	if len(c.call.attemptsSoFar()) > 0 {
		if p == t.tooLate || !t.disturbed() { // in an outage, leases end and make room
			s.tally.add(violation{extraRequest, "a call that its turn had no place for reached the provider"}, p.String())
		}
		t.conclude(ctx, live)
		return
	}
	s.providers.forget(p)
	switch {
	case c.refusal() == storeDown:
		t.noteStoreRefusal(p)
	case p == t.tooMany && c.refusal() == turnBusy:
		s.tally.note(oneTooMany)
	case c.refusal() == turnBusy && t.home.shared: // the ends of the turn's calls are not written yet
		t.noteLateRecord()
	case p == t.tooLate && t.stop == interrupt && endedWell(c.result) && said(p, c.body) == "":
		s.tally.note(afterStop)
		s.tally.expectOutcome([]string{completed})
	case p == t.tooLate && t.stop == cancel && c.status == http.StatusBadRequest:
		s.tally.note(afterStop)
		s.tally.expectOutcome([]string{cancelled})
	default:
		s.tally.add(other("a call that its turn had no place for got the wrong answer"), fmt.Sprintf("%v: %v", p, c.result))
	}
}

// conclude ends a call, and judges what its caller got.
func (t *turn) conclude(ctx context.Context, c *liveCall) {
	s, p, ended := t.soak, c.call.plan, time.Now()
	r := s.replicas[p.replica]
	c.end()
	s.providers.forget(p)
	if p.large {
		r.largeBytes.Add(-int64(len(p.request)))
	}
	call := servedCall{p, c.call.attemptsSoFar(), c.result}
	report := func(v violation) {
		s.tally.add(v, fmt.Sprintf("%v, after %d attempts: %v", p, len(call.attempts), call.result))
	}
	switch refusal := c.refusal(); {
	case refusal != "" && len(call.attempts) > 0:
		report(violation{extraRequest, "a call that was refused reached the provider"})
		return
	case refusal == storeDown:
		t.noteStoreRefusal(p)
		time.Sleep(resendWait) // or an outage would use up the calls
		return
	case len(call.attempts) == 0:
		report(other("a call never reached the provider"))
		return
	}
	if v := judge(p, call.attempts, c.result); v.found() {
		report(v)
	}
	generation := call.attempts[0].generation
	if generation < c.generation || generation > int(r.offered.Load()) {
		report(other("a call ran under a config that was replaced or refused"))
	}
	if generation < int(r.applied.Load()) {
		s.tally.note(spansReload)
	}
	if p.turn == "" && r.shared && s.valkey.downSince(t.mark) {
		s.tally.note(servedInOutage)
	}
	for _, a := range call.attempts {
		if !await(ctx, a.done, hangUpLimit) {
			report(other("the provider's connection stayed open"))
		}
	}
	s.tally.served(call)
	s.repeats.add(p, call.attempts, c.call.sent, ended)
	t.expected.calls = append(t.expected.calls, call)
}

// await reports whether an event came within the limit.
func await(ctx context.Context, event <-chan struct{}, limit time.Duration) bool {
	select {
	case <-event:
		return true
	case <-ctx.Done():
		return false
	case <-time.After(limit):
		return false
	}
}
