package turn

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var (
	start   = time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)
	endTurn = normalize.Outcome{Status: normalize.Completed, StopReason: normalize.EndTurn}
	waiting = normalize.Outcome{Status: normalize.Waiting}
	length  = normalize.Outcome{Status: normalize.Incomplete, StopReason: normalize.MaxOutputTokens}
)

// A script drives one invocation. Each of its calls uses 20 output tokens and costs 30.
type script struct {
	Invocation
	next Request
	told normalize.Outcome // to the last call that ended or asked to begin

	checkpoints map[CallID]Checkpoint
}

func newScript(limits Limits) *script {
	return &script{next: Request{Limits: limits, Priced: true, Now: start}, checkpoints: map[CallID]Checkpoint{}}
}

func (s *script) begin() Admission {
	s.next.Call++
	s.checkpoints[s.next.Call] = s.Checkpoint()
	admission := s.Begin(&s.next)
	s.told = s.OutcomeAfter(admission.Verdict)
	return admission
}

func answer(outcome normalize.Outcome) *Result {
	return &Result{Outcome: outcome, Messages: []Message{{}}, Usage: usage.Tokens{Output: 20}, Cost: 30, Priced: true, Answered: true}
}

func (s *script) wait(d time.Duration) { s.next.Now = s.next.Now.Add(d) }

func (s *script) state() string { return inWords(s.Outcome) }

func inWords(outcome normalize.Outcome) string {
	word := string(outcome.StopReason)
	if outcome.Error != nil {
		word = outcome.Error.Code
	}
	return strings.TrimSpace(string(outcome.Status) + " " + word)
}

func (s *script) play(steps string) {
	endings := map[string]normalize.Outcome{
		"end": endTurn, "tools": waiting, "length": length, "closed": interrupted,
		"cut": normalize.Cut.Outcome(), "broken": normalize.CapInsideCall.Outcome(), "timeout": normalize.DeadlineExceeded.Outcome(),
		"hangup": {Status: normalize.Cancelled}, "background": {Status: normalize.Running},
		"late": {Status: normalize.Incomplete, StopReason: normalize.Deadline},
	}
	for step := range strings.FieldsSeq(steps) {
		switch step {
		case "call":
			s.begin()
		case "interrupt":
			s.Interrupt(s.next.Now)
		case "cancel":
			s.Cancel(s.next.Now)
		case "abandon":
			s.Abandon(s.next.Call, s.next.Now)
		case "second":
			s.wait(time.Second)
		case "session":
			s.next.SessionID, s.SessionSpent = "s", 50
		case "unpriced":
			s.next.Priced = false
		case "thinking":
			s.next.MinOutput = 11
		case "anonymous":
			s.next.Anonymous, s.next.Transcript = true, 3
		default:
			s.end(step, endings)
		}
	}
}

// end plays an ending of the latest call, or one such as "2:cut" of the call with that number.
func (s *script) end(step string, endings map[string]normalize.Outcome) {
	call := s.next.Call
	if number, name, found := strings.Cut(step, ":"); found {
		call, step = CallID(number[0]-'0'), name
	}
	switch step {
	case "lost":
		s.Abandon(call, s.next.Now)
	case "withdrawn":
		s.checkpoints[call].Withdraw(&s.Invocation, call, s.next.Now)
	case "back":
		s.Rejoin(call, s.next.Now)
	default:
		s.told = s.Settle(call, answer(endings[step]), s.next.Now)
	}
}

func pausing(l Limits) Limits {
	l.OnExhausted = OnExhaustedPause
	return l
}

func TestTransitions(t *testing.T) {
	for _, c := range []struct {
		limits       Limits
		steps, state string
		next         Verdict
	}{
		{Limits{}, "call", "running", Busy},
		{Limits{}, "call tools", "waiting", Proceed},
		{Limits{}, "call end", "completed end_turn", Proceed},
		{Limits{}, "call cut", "failed provider_error", Proceed},
		{Limits{}, "call hangup", "cancelled", Proceed},
		{Limits{}, "call background", "running", Proceed},
		{Limits{}, "call end cut", "completed end_turn", Proceed},

		{Limits{}, "call interrupt", "running", Busy},
		{Limits{}, "call interrupt closed", "completed interrupted", EndStop},
		{Limits{}, "call closed", "completed interrupted", EndStop},
		{Limits{}, "call interrupt tools", "completed interrupted", EndStop},
		{Limits{}, "call interrupt end", "completed end_turn", EndStop},
		{Limits{}, "call interrupt cut", "failed provider_error", EndStop},
		{Limits{}, "call tools interrupt cancel", "completed interrupted", EndStop},
		{Limits{}, "call background interrupt", "completed interrupted", EndStop},
		{Limits{}, "call end interrupt cancel", "completed end_turn", Proceed},

		{Limits{}, "call cancel", "cancelled", Cancelled},
		{Limits{}, "call cancel end", "cancelled", Cancelled},
		{Limits{}, "call interrupt cancel closed", "cancelled", Cancelled},
		{Limits{}, "call tools cancel interrupt", "cancelled", Cancelled},
		{Limits{}, "call hangup cancel", "cancelled", Cancelled},

		{Limits{}, "call abandon", "failed internal", Proceed},
		{Limits{}, "call abandon end", "completed end_turn", Proceed},
		{Limits{}, "call interrupt abandon", "failed internal", EndStop},

		{Limits{MaxIterations: 2}, "call tools call tools", "waiting", EndLength},
		{Limits{MaxIterations: 1}, "call tools call interrupt cancel", "incomplete max_iterations", EndLength},
		{Limits{MaxIterations: 4}, "anonymous call", "running", Busy},
		{pausing(Limits{MaxIterations: 3}), "anonymous call", "incomplete max_iterations", EndLength},
		{Limits{MaxOutputTokens: 30}, "call tools", "waiting", Proceed},
		{Limits{MaxOutputTokens: 30}, "call tools thinking call", "incomplete max_output_tokens", EndLength},
		{Limits{MaxOutputTokens: 20}, "call length", "incomplete max_output_tokens", EndLength},
		{Limits{MaxOutputTokens: 20}, "call broken", "failed budget_exceeded", EndLength},
		{Limits{MaxOutputTokens: 20}, "call end", "completed end_turn", EndLength},
		{Limits{MaxCost: 30}, "call tools call", "incomplete max_estimated_cost", EndLength},
		{Limits{MaxCost: 30}, "unpriced call", "failed budget_exceeded", Unpriced},
		{Limits{SessionBudget: 50}, "session call", "incomplete session_budget", EndLength},
		{Limits{SessionBudget: 51}, "session unpriced call", "failed budget_exceeded", Unpriced},
		{Limits{SessionBudget: 1}, "unpriced call tools", "waiting", Proceed},
		{Limits{Deadline: time.Second}, "call second late", "incomplete deadline", EndLength},
		{Limits{Deadline: time.Second}, "call second timeout", "failed deadline_exceeded", EndLength},

		{pausing(Limits{MaxIterations: 1}), "call tools call", "paused max_iterations", Pause},
		{pausing(Limits{MaxIterations: 1}), "call tools call interrupt", "completed interrupted", EndStop},
		{pausing(Limits{MaxIterations: 1}), "call tools call cancel", "cancelled", Cancelled},
		{pausing(Limits{MaxOutputTokens: 20}), "call length", "paused max_output_tokens", Pause},
		{pausing(Limits{MaxOutputTokens: 20}), "call broken", "paused max_output_tokens", Pause},
		{pausing(Limits{MaxOutputTokens: 21}), "call length", "incomplete max_output_tokens", Proceed},
		{pausing(Limits{MaxOutputTokens: 20}), "call interrupt length", "incomplete max_output_tokens", EndStop},
		{pausing(Limits{MaxIterations: 1, Deadline: time.Second}), "call tools second call", "incomplete deadline", EndLength},
		{pausing(Limits{MaxIterations: 1, Deadline: time.Second}), "call tools call second call", "paused max_iterations", Pause},
	} {
		s := newScript(c.limits)
		s.play(c.steps)
		state := s.state()
		if next := s.begin().Verdict; state != c.state || next != c.next {
			t.Errorf("%+v, %s: %q then verdict %d, want %q then %d", c.limits, c.steps, state, next, c.state, c.next)
		}
	}
}

func TestResume(t *testing.T) {
	s := newScript(pausing(Limits{MaxOutputTokens: 30, Deadline: 3 * time.Second}))
	s.play("call tools")
	if err := s.Resume(Limits{MaxOutputTokens: 99}, Limits{}, start); !errors.Is(err, ErrNotPaused) {
		t.Fatalf("while waiting: %v", err)
	}
	s.play("second thinking call")
	s.wait(time.Hour)
	for _, c := range []struct {
		limits, ceiling Limits
		text            string
	}{
		{Limits{MaxIterations: 9}, Limits{}, "max_output_tokens must be above 30"},
		{Limits{MaxOutputTokens: 30}, Limits{}, "max_output_tokens must be above 30"},
		{Limits{MaxOutputTokens: 99}, Limits{MaxOutputTokens: 30}, "ceiling is 30"},
	} {
		err := s.Resume(c.limits, c.ceiling, s.next.Now)
		if !errors.Is(err, ErrNotRaised) || !strings.Contains(err.Error(), c.text) || s.Limits != s.next.Limits {
			t.Errorf("%+v: %v, limits %+v", c, err, s.Limits)
		}
	}
	if err := s.Resume(Limits{MaxOutputTokens: 99}, Limits{MaxOutputTokens: 50}, s.next.Now); err != nil || s.state() != "queued" {
		t.Fatalf("%v, %s", err, s.state())
	}
	want := Admission{OutputLeft: 30, Deadline: s.next.Now.Add(2 * time.Second), NeedsUsage: true}
	if got := s.begin(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestALateSettleCountsOnceAndDecidesNothing(t *testing.T) {
	s := newScript(Limits{})
	s.play("call abandon call end")
	late := answer(waiting)
	late.Messages[0].Model = "late"
	for range 2 {
		if got := s.Settle(1, late, start); got != waiting {
			t.Errorf("the late call's own outcome is %+v", got)
		}
	}
	if s.state() != "completed end_turn" || s.Usage.Output != 40 || s.Cost != 60 || len(s.Messages) != 2 || s.Messages[0].Model != "late" {
		t.Errorf("%s", s.AppendJSON(nil))
	}
}

func TestCatchUpKeepsWhatEitherCopyKnows(t *testing.T) {
	for _, c := range []struct{ stored, local, state string }{
		{"", "end", "completed end_turn"},
		{"abandon", "", "running"},
		{"abandon", "tools", "waiting"},
		{"abandon call cut", "tools", "failed provider_error"},
		{"interrupt", "tools", "completed interrupted"},
		{"cancel", "end", "cancelled"},
		{"", "cancel", "cancelled"},
		{"", "interrupt closed", "completed interrupted"},
	} {
		stored, local := newScript(Limits{}), newScript(Limits{})
		stored.play("call " + c.stored)
		local.play("call " + c.local)
		calls := stored.ModelCalls + local.ModelCalls
		first, second := stored.CatchUp(1, &local.Invocation, start), stored.CatchUp(1, &local.Invocation, start)
		if !first || second || stored.state() != c.state || stored.ModelCalls != calls {
			t.Errorf("%+v: changed %v then %v: %s", c, first, second, stored.AppendJSON(nil))
		}
	}
}

func TestAnInvocationIsBounded(t *testing.T) {
	s := newScript(Limits{})
	s.play(strings.Repeat("call abandon ", 100) + strings.Repeat("call tools ", MaxMessages+9) + "call end")
	shown := string(s.AppendJSON(nil))
	if len(s.Messages) != MaxMessages || len(s.Unsettled) > maxUnsettled || s.ModelCalls != MaxMessages+10 ||
		strings.Count(shown, "final_answer") != 1 || !strings.HasSuffix(shown, `"final_answer","remedy":null,"request_id":null,"response_id":null}],"messages_dropped":10}`) {
		t.Errorf("%d unsettled: %s", len(s.Unsettled), shown)
	}
}

func TestReportedUsageCannotLiftALimit(t *testing.T) {
	s := newScript(Limits{MaxOutputTokens: 100})
	for _, output := range []int64{99, -1000, math.MaxInt64} {
		if got := s.begin(); got.Verdict != Proceed || got.OutputLeft > 100 {
			t.Fatalf("before %d: %+v", output, got)
		}
		s.Settle(s.next.Call, &Result{Outcome: waiting, Usage: usage.Tokens{Output: output}}, start)
	}
	if got := s.begin().Verdict; got != EndLength {
		t.Errorf("verdict %d", got)
	}
}

func TestJSON(t *testing.T) {
	single := Single("inv_1", start, start.Add(1500*time.Millisecond), Result{
		Outcome: length, Usage: usage.Tokens{Input: 12, Output: 50}, Answered: true,
		Messages: []Message{{Provider: "groq", Model: "m", Reason: normalize.Parse("MAX_TOKENS"), Native: "MAX_TOKENS", Repairs: normalize.Respelled}},
	})
	s := newScript(pausing(Limits{MaxIterations: 5, SessionBudget: 5e8, Deadline: time.Minute}))
	s.ID = "t"
	s.play("session call")
	s.Settle(1, &Result{
		Outcome: waiting, Usage: usage.Tokens{Estimated: true}, Cost: 3e7, Priced: true,
		Messages: []Message{{Model: "a\xff\"\n"}},
	}, start)
	got := []string{string(single.AppendJSON([]byte("x"))), string(s.AppendJSON(nil))}
	want := []string{
		`x{"id":"inv_1","status":"incomplete","stop_reason":"max_output_tokens","error":null,` +
			`"usage":{"input_tokens":12,"output_tokens":50,"model_calls":1,"estimated_cost_usd":null},"limits":{},"session":null,` +
			`"created_at":"2026-01-02T03:04:05.000Z","ended_at":"2026-01-02T03:04:06.500Z",` +
			`"messages":[{"provider":"groq","model":"m","finish_reason":"length","native_finish_reason":"MAX_TOKENS",` +
			`"repairs":["respelled"],"phase":"commentary","remedy":"raise the output token limit","request_id":null,"response_id":null}]}`,
		`{"id":"t","status":"waiting","stop_reason":null,"error":null,` +
			`"usage":{"input_tokens":0,"output_tokens":0,"model_calls":0,"estimated_cost_usd":0.03,"estimated":true},` +
			`"limits":{"max_iterations":5,"session_budget_usd":0.5,"deadline":"1m0s","on_budget_exhausted":"pause"},` +
			`"session":{"id":"s","estimated_cost_usd":0.00000005},"created_at":"2026-01-02T03:04:05.000Z","ended_at":null,` +
			`"messages":[{"provider":null,"model":"a\ufffd\"\n","finish_reason":null,"native_finish_reason":null,` +
			`"repairs":[],"phase":"commentary","remedy":null,"request_id":null,"response_id":null}]}`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func TestOnlyALostCallsMessageSaysWhy(t *testing.T) {
	s := newScript(Limits{})
	s.play("call tools call")
	lost := answer(normalize.Cut.Outcome())
	lost.Messages[0].NotRecovered = "may_act"
	s.Settle(s.next.Call, lost, start)
	got := string(s.AppendJSON(nil))
	if strings.Count(got, "not_recovered") != 1 || !strings.HasSuffix(got, `"not_recovered":"may_act"}]}`) {
		t.Errorf("got %s", got)
	}
}
