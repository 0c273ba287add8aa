package main

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

// playedAlone returns a call as it goes if every step is taken, and what a faultless
// proxy gives its caller if the last is sound.
func playedAlone(p *plan) servedCall {
	c := servedCall{plan: p}
	for n := range p.steps {
		soFar := ""
		if n > 0 && p.continues() {
			soFar = p.reply.Text[0]
		}
		c.attempts = append(c.attempts, &attempt{response: p.respond(n, soFar, nil), provider: p.provider, generation: 1, continued: soFar != ""})
	}
	frames := c.last().frames
	if p.continues() {
		frames = p.respond(0, "", nil).frames
	}
	c.result = result{status: http.StatusOK, header: http.Header{idHeader: {fmt.Sprint("turn-", p.number)}}, body: bytes.Join(frames, nil), clean: true}
	return c
}

// streamWith returns a streamed call that has no tool call.
func streamWith(form *fakellm.Form, provider string, steps ...kind) servedCall {
	for number := 0; ; number++ {
		if pickScenario(randomFor(1, number, 0)).provider != provider {
			continue
		}
		p := newPlan(1, number)
		if p.form == form && p.provider == provider && slices.Equal(p.steps, steps) && p.stream && p.status == completed && len(p.reply.Text) > 3 {
			return playedAlone(p)
		}
	}
}

// checkCounted fails unless the tally has exactly one violation, under this count, or none for "".
func checkCounted(t *testing.T, name string, tally *tally, want count) {
	t.Helper()
	var out strings.Builder
	tally.out = &out
	tally.printCounts()
	for _, c := range counts {
		row := fmt.Sprintf("| %s | 0 |", c)
		if c == want {
			row = fmt.Sprintf("| %s | 1 |", c)
		}
		if !strings.Contains(out.String(), row) {
			t.Errorf("%s: no row %q; the violations are %v", name, row, tally.violations)
		}
	}
}

func tallyOf(v violation) *tally {
	tally := newTally(io.Discard)
	if v.found() {
		tally.add(v, "")
	}
	return tally
}

func TestPlansAreSeededAndTheShortRunHasEveryKindToSpare(t *testing.T) {
	tally, forms, shares := newTally(io.Discard), map[kind]map[*fakellm.Form]bool{cut: {}, interrupt: {}}, 0
	for _, s := range scenarios {
		shares += s.share
	}
	for number := 0; number < minCalls; number += turnSize(number) {
		for i, p := range newTurnPlan(2, number, turnSize(number)).calls {
			c := playedAlone(p)
			if number < 100 && !reflect.DeepEqual(c.last().script, playedAlone(newTurnPlan(2, number, turnSize(number)).calls[i]).last().script) {
				t.Fatalf("%v differs the second time", p)
			}
			if hasErrorEvent(c.body) != (c.last().script.Status != 0) {
				t.Fatalf("%v: a sound frame looks like an error", p)
			}
			if c.last().kind == sound && said(p, c.body) != answerText(p) {
				t.Fatalf("%v: the judge reads %q", p, said(p, c.body))
			}
			if seen := forms[p.steps[0]]; seen != nil {
				seen[p.form] = true
			}
			tally.served(c)
		}
	}
	for _, k := range slices.Concat(groups[0].kinds, []kind{retried, retriedHeld, askedOn, prefilled, lifted, notRetried, attemptsSpent, observedCall}) {
		if tally.times(k) < 6 {
			t.Errorf("%s: only %d times", k, tally.times(k))
		}
	}
	if tally.times(largeBody) < crowdSize {
		t.Errorf("only %d large bodies", tally.times(largeBody))
	}
	if shares != 1000 || len(forms[cut]) != len(fakellm.Forms) || len(forms[interrupt]) != len(fakellm.Forms) {
		t.Errorf("shares of %d, with cuts in %d forms and interrupts in %d", shares, len(forms[cut]), len(forms[interrupt]))
	}
}

func TestDoubledLostAndForeignTextIsCountedInEveryForm(t *testing.T) {
	calls := []servedCall{streamWith(fakellm.Chat, asking, lateCut, sound), streamWith(fakellm.Anthropic, prefilling, lateCut, sound)}
	for _, form := range []*fakellm.Form{fakellm.Responses, fakellm.Gemini, fakellm.GeminiArray, fakellm.Ollama} {
		calls = append(calls, streamWith(form, asking, lateCut, sound))
	}
	for _, form := range fakellm.Forms {
		calls = append(calls, streamWith(form, holding, cut, sound))
	}
	for _, c := range calls {
		text := c.reply.Text
		for want, pieces := range map[count][]string{
			"":          text,
			textDoubled: slices.Concat(text[:2], text[1:]),
			textLost:    slices.Concat(text[:1], text[2:]),
			foreignByte: slices.Concat(text[:1], []string{tag(c.number+1, 1)}, text[2:]),
		} {
			p, r := *c.plan, c.result
			p.reply.Text = pieces
			r.body = playedAlone(&p).body
			checkCounted(t, c.plan.String(), tallyOf(judge(c.plan, c.attempts, r)), want)
		}
	}
}

func TestTheEndOfAResponseIsJudged(t *testing.T) {
	const errorEvent = "data: {\"error\":{\"message\":\"cut\"}}\n\n"
	all := func(c servedCall) string { return string(c.body) }
	start := func(c servedCall) string { return all(c)[:c.attempts[0].afterFirstText()] }
	sent := func(c servedCall) string { return all(c)[:c.last().offset(c.last().ending)] }
	for name, test := range map[string]struct {
		provider string
		steps    []kind
		body     func(servedCall) string
		clean    bool
		want     count
	}{
		"sound":                    {plain, []kind{sound}, all, true, ""},
		"sound, broken off":        {plain, []kind{sound}, all, false, otherRule},
		"sound, respaced":          {plain, []kind{sound}, func(c servedCall) string { return all(c) + "\n" }, true, otherRule},
		"cut":                      {plain, []kind{cut}, func(c servedCall) string { return sent(c) + errorEvent }, false, ""},
		"cut, with a clean end":    {plain, []kind{cut}, sent, true, cutAsSuccess},
		"cut, with an ending":      {plain, []kind{cut}, all, false, cutAsSuccess},
		"cut, with half an event":  {plain, []kind{cut}, func(c servedCall) string { return sent(c) + "data: " + c.piece(0) + errorEvent }, false, otherRule},
		"cut, less what had come":  {plain, []kind{cut}, func(servedCall) string { return errorEvent }, false, textLost},
		"interrupted":              {plain, []kind{interrupt}, func(c servedCall) string { return start(c) + `data: {"finish_reason":"stop"}` }, true, ""},
		"interrupted, no ending":   {plain, []kind{interrupt}, start, true, otherRule},
		"interrupted, broken off":  {plain, []kind{interrupt}, start, false, otherRule},
		"continued, with a seam":   {asking, []kind{lateCut, sound}, func(c servedCall) string { return string(c.last().frames[0]) + all(c) }, true, otherRule},
		"continued, with no end":   {asking, []kind{lateCut, sound}, func(c servedCall) string { return strings.Replace(all(c), `"stop"`, "null", 1) }, true, otherRule},
		"observed cut, ended well": {observed, []kind{cut}, sent, true, cutAsSuccess},
	} {
		c := streamWith(fakellm.Chat, test.provider, test.steps...)
		if last := c.last(); last.kind == cut {
			last.script.End, last.sent = fakellm.FIN, last.offset(last.ending)
		}
		c.body, c.clean = []byte(test.body(c)), test.clean
		checkCounted(t, name, tallyOf(judge(c.plan, c.attempts, c.result)), test.want)
	}
}

func TestRequestsThatAreNotAllowedAreCounted(t *testing.T) {
	type request struct {
		provider   string
		generation int
		late       bool // the wait for a retry has passed
		key        bool
	}
	for name, test := range map[string]struct {
		call     servedCall
		requests []request
		want     count
	}{
		"a retry":              {streamWith(fakellm.Chat, shifting, overload, sound), []request{{shifting, 1, true, true}, {shifting, 1, true, true}}, ""},
		"with no wait":         {streamWith(fakellm.Chat, shifting, overload, sound), []request{{shifting, 1, true, true}, {shifting, 1, false, true}}, extraRequest},
		"with recovery off":    {streamWith(fakellm.Chat, shifting, overload, sound), []request{{shifting, 2, true, true}, {shifting, 2, true, true}}, extraRequest},
		"after a sound answer": {streamWith(fakellm.Chat, asking, sound), []request{{asking, 1, true, true}, {asking, 1, true, true}}, extraRequest},
		"a fallback":           {streamWith(fakellm.Chat, primary, overload, sound), []request{{primary, 1, true, true}, {backup, 1, false, false}}, ""},
		"with the caller's key": {
			streamWith(fakellm.Chat, primary, overload, sound), []request{{primary, 1, true, true}, {backup, 1, false, true}}, foreignByte,
		},
	} {
		s, p := &providers{tally: newTally(io.Discard)}, test.call.plan
		call := s.expect(p, nil)
		for _, r := range test.requests {
			for _, a := range call.attempts {
				a.arrived = time.Now().Add(time.Hour)
				if r.late {
					a.arrived = time.Now().Add(-retryWait)
				}
			}
			header, body := http.Header{callHeader: {fmt.Sprint(p.number)}}, p.request
			if r.key {
				header.Set("Authorization", p.key)
			}
			if r.provider == backup {
				body = bytes.Replace(body, []byte(fakellm.Model), []byte(backupModel), 1)
			}
			s.answer(&fakellm.Request{URI: fmt.Sprintf("/%s/%d/chat/completions", r.provider, r.generation), Header: header, Body: body})
		}
		checkCounted(t, name, s.tally, test.want)
	}
	s := &providers{tally: newTally(io.Discard)}
	s.answer(&fakellm.Request{URI: "/plain/1/chat/completions", Header: http.Header{callHeader: {"7"}}})
	checkCounted(t, "for a call that has ended", s.tally, extraRequest)
}

func TestTheLimitOnRepeatsIsCheckedFromBothSides(t *testing.T) {
	c := streamWith(fakellm.Chat, asking, overload, sound)
	for name, test := range map[string]struct {
		apart             time.Duration
		retried, withheld int
		want              count
	}{
		"at the limit":       {time.Millisecond, 12, 1, ""},
		"over it":            {time.Millisecond, 13, 0, extraRequest},
		"in other windows":   {2 * time.Second, 40, 0, ""},
		"withheld too early": {time.Millisecond, 11, 1, otherRule},
	} {
		start := time.Now()
		log, tally := newRepeatLog(start), newTally(io.Discard)
		for i := range test.retried + test.withheld {
			sent := start.Add(time.Duration(i) * test.apart)
			c.attempts[0].arrived, c.attempts[1].arrived = sent, sent.Add(retryWait)
			if i < test.retried {
				log.add(c.plan, c.attempts, sent, sent.Add(retryWait))
			} else {
				log.add(c.plan, c.attempts[:1], sent, sent)
			}
		}
		log.check(tally)
		checkCounted(t, name, tally, test.want)
	}
}

func TestAttemptsThatTheRecordLacksAreCounted(t *testing.T) {
	c := streamWith(fakellm.Chat, holding, emptyTurn, sound)
	first, second, both := c.attempts[0].requestID, c.attempts[1].requestID, inputTokens(0)+inputTokens(1)
	page := func(status string, tokens int, answered string, followed ...string) []byte {
		for i, id := range followed {
			followed[i] = fmt.Sprintf(`{"request_id":%q}`, id)
		}
		return fmt.Appendf(nil, `{"status":%q,"usage":{"input_tokens":%d},"messages":[{"request_id":%q,"attempts":[%s]}]}`,
			status, tokens, answered, strings.Join(followed, ","))
	}
	for name, test := range map[string]struct {
		body []byte
		want count
	}{
		"right":             {page(completed, both, second, first), ""},
		"not listed":        {page(completed, both, second), missingAttempt},
		"listed twice":      {page(completed, both, second, first, first), missingAttempt},
		"no answer":         {page(completed, both, "", first), missingAttempt},
		"not billed":        {page(completed, inputTokens(1), second, first), missingAttempt},
		"billed twice":      {page(completed, both+inputTokens(0), second, first), missingAttempt},
		"another's bill":    {page(completed, both+inputTokens(2), second, first), missingAttempt},
		"the wrong outcome": {page(failed, both, second, first), otherRule},
	} {
		checkCounted(t, name, tallyOf(judgeRecord(expectation{calls: []servedCall{c}}, parseRecord(test.body))), test.want)
	}

	c = streamWith(fakellm.Chat, holding, lateCut, sound)
	r := parseRecord(page(completed, inputTokens(1), c.attempts[1].requestID, c.attempts[0].requestID))
	checkCounted(t, "not estimated", tallyOf(judgeRecord(expectation{calls: []servedCall{c}}, r)), missingAttempt)
	r.estimated = true
	checkCounted(t, "estimated", tallyOf(judgeRecord(expectation{calls: []servedCall{c}}, r)), "")

	c.attempts = c.attempts[:1]
	checkCounted(t, "a cut, completed", tallyOf(judgeRecord(expectation{calls: []servedCall{c}}, r)), cutAsSuccess)
}

const metricsPage = `go_goroutines 9
process_open_fds 8
go_memstats_heap_alloc_bytes 1.5e+06
finishline_buffered_bytes 0
finishline_calls_in_flight{provider="plain"} 0
finishline_outcomes_total{detail="",status="completed",stop_reason="end_turn"} 1
finishline_outcomes_total{detail="cut",status="failed",stop_reason=""} 1
finishline_recoveries_total{action="retry"} 1
`

func TestTheMetricsMustAddUp(t *testing.T) {
	v, err := parseVitals([]byte(metricsPage))
	if err != nil || v.heap != 1500000 {
		t.Fatalf("%+v, %v", v, err)
	}
	good, bad := streamWith(fakellm.Chat, plain, sound), streamWith(fakellm.Chat, plain, cut)
	mended := streamWith(fakellm.Chat, holding, cut, sound)
	for name, test := range map[string]struct {
		calls []servedCall
		want  []count
	}{
		"right":               {[]servedCall{mended, bad}, nil},
		"a recovery too many": {[]servedCall{good, bad}, []count{missingAttempt}},
		"another status":      {[]servedCall{mended, good}, []count{otherRule, otherRule}},
		"an outcome missing":  {[]servedCall{mended, bad, streamWith(fakellm.Chat, plain, leaveRacing)}, []count{otherRule}},
	} {
		tally := newTally(io.Discard)
		for _, c := range test.calls {
			tally.served(c)
		}
		tally.checkMetrics(v.outcomes, v.recoveries)
		if tally.total(counts...) != len(test.want) || tally.total(test.want...) != len(test.want) {
			t.Errorf("%s: %v", name, tally.violations)
		}
	}
}

func TestAProxyMustComeToRest(t *testing.T) {
	start, _ := parseVitals([]byte(metricsPage))
	for _, test := range []struct {
		old, new string
		grown    int
		want     count
	}{
		{"", "", 0, ""},
		{"", "", 2 * spareHeap, otherRule},
		{"bytes 0", "bytes 65536", 0, otherRule},
		{"} 0", "} 1", 0, otherRule},
		{"goroutines 9", "goroutines 19", 0, otherRule},
		{"fds 8", "fds 18", 0, otherRule},
	} {
		end, _ := parseVitals([]byte(strings.Replace(metricsPage, test.old, test.new, 1)))
		h, tally := health{start: start, end: end, endHeap: test.grown}, newTally(io.Discard)
		h.check("", tally)
		checkCounted(t, test.new, tally, test.want)
	}
}

func TestAKindThatNeverHappenedFailsTheRun(t *testing.T) {
	for missing, want := range map[kind]count{longStall: otherRule, askedOn: otherRule, slowStore: ""} {
		tally := newTally(io.Discard)
		tally.calls = minCalls
		for _, g := range groups {
			for _, k := range g.kinds {
				tally.note(k)
			}
		}
		delete(tally.happened, missing)
		tally.checkCoverage()
		checkCounted(t, string(missing), tally, want)
	}
}
