package main

import (
	"bytes"
	"net/http"
	"reflect"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestPlansAreSeededAndCoverEveryFormAndFault(t *testing.T) {
	seen := map[fault]map[*fakellm.Form]bool{}
	for number := range 3000 {
		p := newPlan(1, number)
		if number < 50 && !reflect.DeepEqual(p.script, newPlan(1, number).script) {
			t.Fatalf("%v differs the second time", p)
		}
		if hasErrorEvent(bytes.Join(p.frames, nil)) != (p.fault == errorStatus) {
			t.Fatalf("%v: a sound frame looks like an error", p)
		}
		if seen[p.fault] == nil {
			seen[p.fault] = map[*fakellm.Form]bool{}
		}
		seen[p.fault][p.form] = true
	}
	if len(seen) != len(odds) || len(seen[cut]) != len(fakellm.Forms) || len(seen[interrupt]) != len(fakellm.Forms) {
		t.Errorf("%d faults, with cuts in %d forms and interrupts in %d", len(seen), len(seen[cut]), len(seen[interrupt]))
	}
}

func chatStreamWith(f fault) *plan {
	for number := 0; ; number++ {
		if p := newPlan(1, number); p.fault == f && p.form == fakellm.Chat && p.stream {
			return p
		}
	}
}

func TestJudge(t *testing.T) {
	const errorEvent = "data: {\"error\":{\"message\":\"cut\"}}\n\n"
	all := func(p *plan) string { return string(bytes.Join(p.frames, nil)) }
	start := func(p *plan) string { return all(p)[:p.firstText()] }
	for _, c := range []struct {
		fault fault
		body  func(*plan) string
		clean bool
		want  string
	}{
		{none, all, true, ""},
		{none, all, false, "a sound response was cut"},
		{none, start, true, "a response is not the expected bytes"},
		{none, func(*plan) string { return all(chatStreamWith(cut)) }, true, "a caller got another call's bytes"},
		{wrongEnding, func(p *plan) string { return string(bytes.Join(p.script.Parts, nil)) }, true, "a response is not the expected bytes"},
		{cut, func(p *plan) string { return start(p) + errorEvent }, false, ""},
		{cut, func(p *plan) string { return start(p) + errorEvent }, true, "a cut was reported as a success"},
		{cut, func(p *plan) string { return start(p)[:p.firstText()-9] + errorEvent }, false, "half an event was forwarded"},
		{interrupt, func(p *plan) string { return start(p) + `data: {"finish_reason":"stop"}` }, true, ""},
		{interrupt, start, true, "an interrupted stream has no stop ending"},
		{interrupt, start, false, "an interrupted stream did not end cleanly"},
	} {
		p := chatStreamWith(c.fault)
		r := result{status: http.StatusOK, header: http.Header{idHeader: {p.id()}}, body: []byte(c.body(p)), clean: c.clean}
		if got := judge(p, r); got != c.want {
			t.Errorf("%v: got %q, want %q", p, got, c.want)
		}
	}
}

func TestOutcomesMustAddUpStatusByStatus(t *testing.T) {
	page := `go_goroutines 9
process_open_fds 8
go_memstats_heap_alloc_bytes 1.5e+06
finishline_outcomes_total{detail="",status="completed",stop_reason="end_turn"} 1
finishline_outcomes_total{detail="cut",status="failed",stop_reason=""} 1
`
	v, err := parseVitals([]byte(page))
	if err != nil || v.heap != 1500000 {
		t.Fatalf("%+v, %v", v, err)
	}
	for _, c := range []struct {
		plans []*plan
		sound bool
	}{
		{[]*plan{{status: completed, orStatus: cancelled}, {status: failed}}, true},
		{[]*plan{{status: failed}, {status: failed}}, false},
		{[]*plan{{status: completed}, {status: failed}, {status: waiting, orStatus: cancelled}}, false},
	} {
		tally := newTally()
		for _, p := range c.plans {
			tally.count(p)
		}
		tally.checkOutcomes(v.outcomes)
		if (len(tally.violations) == 0) != c.sound {
			t.Errorf("sound %t, but violations %v", c.sound, tally.violations)
		}
	}
}
