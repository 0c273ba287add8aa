package turn

import (
	"errors"
	"strings"
	"testing"
	"time"
)

func threeAtOnce(l Limits) Limits {
	l.MaxParallel = 3
	return l
}

func TestParallelTransitions(t *testing.T) {
	for _, c := range []struct {
		limits             Limits
		steps, told, state string
		next               Verdict
	}{
		{Limits{}, "call call", "running", "running", Proceed},
		{Limits{}, "call call call", "running", "running", Busy},
		{Limits{}, "call call call 2:tools", "waiting", "running", Proceed},
		{Limits{}, "call call 1:cut", "failed provider_error", "running", Proceed},
		{Limits{}, "call call 2:hangup", "cancelled", "running", Proceed},
		{Limits{}, "call call 2:end 1:tools", "waiting", "waiting", Proceed},
		{Limits{}, "call call 1:hangup 2:end", "completed end_turn", "completed end_turn", Proceed},
		{Limits{}, "anonymous call", "running", "running", Busy},

		{Limits{}, "call call interrupt 1:tools", "completed interrupted", "running", EndStop},
		{Limits{}, "call call interrupt call", "completed interrupted", "running", EndStop},
		{Limits{}, "call call interrupt 1:closed 2:end", "completed end_turn", "completed interrupted", EndStop},
		{Limits{}, "call call interrupt 1:closed 2:cut", "failed provider_error", "completed interrupted", EndStop},
		{Limits{}, "call call 1:tools 2:end interrupt", "completed end_turn", "completed end_turn", EndStop},
		{Limits{}, "call length interrupt call", "completed interrupted", "completed interrupted", EndStop},

		{Limits{}, "call call cancel 1:end", "cancelled", "cancelled", Cancelled},
		{Limits{}, "call call interrupt cancel 2:closed 1:cut", "cancelled", "cancelled", Cancelled},
		{Limits{}, "call call 1:tools 2:end cancel", "completed end_turn", "completed end_turn", Cancelled},
		{Limits{}, "call length cancel call", "cancelled", "cancelled", Cancelled},

		{Limits{MaxIterations: 2}, "call call call", "incomplete max_iterations", "running", EndLength},
		{Limits{MaxIterations: 2}, "call call call 1:tools 2:end", "completed end_turn", "incomplete max_iterations", EndLength},
		{Limits{MaxIterations: 1}, "call call 1:end cancel interrupt", "completed end_turn", "incomplete max_iterations", EndLength},
		{Limits{MaxIterations: 1}, "call call interrupt 1:tools", "completed interrupted", "completed interrupted", EndStop},
		{Limits{MaxIterations: 1}, "call call cancel 1:end", "cancelled", "cancelled", Cancelled},
		{Limits{MaxOutputTokens: 20}, "call call 1:length 2:end", "completed end_turn", "incomplete max_output_tokens", EndLength},
		{Limits{MaxCost: 30}, "call call 1:tools call 2:tools", "waiting", "incomplete max_estimated_cost", EndLength},
		{Limits{MaxCost: 99}, "call unpriced call", "failed budget_exceeded", "running", Unpriced},
		{Limits{Deadline: time.Second}, "call call second 1:late 2:timeout", "failed deadline_exceeded", "incomplete deadline", EndLength},
		{Limits{MaxIterations: 1, Deadline: time.Second}, "call call second 1:late", "incomplete deadline", "incomplete max_iterations", EndLength},

		{pausing(Limits{MaxIterations: 1}), "call call", "paused max_iterations", "running", Pause},
		{pausing(Limits{MaxIterations: 1}), "call call 1:end", "completed end_turn", "paused max_iterations", Pause},
		{pausing(Limits{MaxIterations: 1}), "call call interrupt 1:end", "completed end_turn", "completed interrupted", EndStop},
		{pausing(Limits{MaxOutputTokens: 20}), "call call 1:broken", "paused max_output_tokens", "running", Pause},
		{pausing(Limits{MaxIterations: 1, Deadline: time.Second}), "call call second 1:late", "incomplete deadline", "incomplete deadline", EndLength},

		{Limits{}, "call call call 1:lost", "running", "running", Proceed},
		{Limits{}, "call call 1:lost 2:end", "completed end_turn", "completed end_turn", Proceed},
		{Limits{}, "call call 2:end 1:lost", "completed end_turn", "failed internal", Proceed},
		{Limits{}, "call call 1:lost 2:end 1:tools", "waiting", "completed end_turn", Proceed},
		{Limits{}, "call call 1:lost 2:end 1:back", "completed end_turn", "running", Proceed},
		{Limits{}, "call call 1:lost 2:end 1:back 1:tools", "waiting", "waiting", Proceed},
		{Limits{}, "call 1:lost call call call 1:back 2:end", "completed end_turn", "running", Proceed},
		{Limits{}, "call call cancel 1:back", "running", "cancelled", Cancelled},
		{pausing(Limits{MaxIterations: 1}), "call call 1:lost 1:back 1:end", "completed end_turn", "paused max_iterations", Pause},
	} {
		s := newScript(threeAtOnce(c.limits))
		s.play(c.steps)
		told, state := inWords(s.told), s.state()
		if next := s.begin().Verdict; told != c.told || state != c.state || next != c.next {
			t.Errorf("%+v, %s: told %q, %q then verdict %d; want %q, %q then %d", c.limits, c.steps, told, state, next, c.told, c.state, c.next)
		}
	}
}

func TestAResumeNeedNotWaitForCallsInFlight(t *testing.T) {
	s := newScript(threeAtOnce(pausing(Limits{MaxIterations: 2})))
	s.play("call call call")
	for want, limits := range map[error]Limits{ErrNotRaised: {MaxIterations: 2}, ErrLowered: {MaxIterations: 3, MaxParallel: 1}} {
		if err := s.Resume(limits, Limits{}, start); !errors.Is(err, want) || s.Limits != s.next.Limits {
			t.Errorf("%+v: %v, limits %+v", limits, err, s.Limits)
		}
	}
	if err := s.Resume(Limits{MaxIterations: 3}, Limits{}, start); err != nil || s.state() != "running" {
		t.Fatalf("%v, %s", err, s.state())
	}
	s.play("call 1:tools 2:tools 4:end")
	if s.state() != "completed end_turn" || s.ModelCalls != 3 {
		t.Errorf("%s", s.AppendJSON(nil))
	}
}

func TestOnlyTheLastCallToEndGivesTheFinalAnswer(t *testing.T) {
	s := newScript(threeAtOnce(Limits{}))
	s.play("call call 2:end")
	own := s.Clone()
	own.ShowOwn(2, s.told, start)
	if stored, shown := string(s.AppendJSON(nil)), string(own.AppendJSON(nil)); strings.Contains(stored, "final_answer") || !strings.Contains(shown, "final_answer") {
		t.Errorf("stored %s\nshown %s", stored, shown)
	}
	last := answer(endTurn)
	last.Messages[0].Model = "last"
	s.Settle(1, last, start)
	if shown := string(s.AppendJSON(nil)); strings.Count(shown, "final_answer") != 1 || s.Messages[1].Model != "last" {
		t.Error(shown)
	}
}
