package main

import "fmt"

// parallelEvery is how many calls there are for each turn of several.
const parallelEvery = 50

// A turnPlan is the calls of one invocation.
type turnPlan struct {
	calls []*plan
	stop  kind // the interrupt or cancel that ends it, or ""

	// A parallel turn also gets two requests that must not reach a provider.
	tooMany *plan // while all its calls are open
	tooLate *plan // after it is stopped; nil if it is not
}

// turnSize returns how many calls the turn has that begins with this one.
func turnSize(number int) int {
	if number%parallelEvery != 0 {
		return 1
	}
	return 2 + number/parallelEvery%3
}

// newTurnPlan returns the turn of size calls that begins with this one.
func newTurnPlan(seed uint64, number, size int) *turnPlan {
	if size == 1 {
		t := &turnPlan{calls: []*plan{newPlan(seed, number)}}
		if first := t.calls[0].steps[0]; first.controlled() {
			t.stop = first
		}
		return t
	}
	random := randomFor(seed, number, -1)
	t := &turnPlan{stop: pick(random, "", interrupt, cancel)}
	home, key := random.IntN(replicaCount), blankPlan(seed, number).key
	member := func(callNumber, slot int, steps ...kind) *plan {
		p := blankPlan(seed, callNumber)
		p.turn, p.key, p.parallel, p.firstSlot = fmt.Sprintf("turn-%d", number), key, size, slot
		p.provider, p.steps, p.replica = plain, steps, peerOf(home, random)
		if len(steps) > 1 {
			p.provider = asking
		}
		p.compose()
		return p
	}
	for i := range size {
		steps := []kind{t.stop}
		if t.stop == "" {
			steps = pick(random, []kind{sound}, []kind{sound}, []kind{sound}, []kind{lateCut}, []kind{leaveMidway}, []kind{overload, sound})
		}
		t.calls = append(t.calls, member(number+i, 2*i, steps...))
	}
	t.tooMany = member(probeNumbers+number, lastSlot, sound)
	if t.stop != "" {
		t.tooLate = member(probeNumbers+number+1, lastSlot, sound)
	}
	return t
}

// probeNumbers is above the number of any call.
const probeNumbers = 1_000_000_000
