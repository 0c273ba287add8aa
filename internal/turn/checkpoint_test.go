package turn

import (
	"testing"
)

func TestAWithdrawnCallLeavesNoTrace(t *testing.T) {
	for _, limits := range []Limits{{}, threeAtOnce(Limits{})} {
		for _, earlier := range []string{"", "call tools", "call end", "call cut", "call hangup", "call background", "call abandon"} {
			for _, steps := range []string{"second session call withdrawn", "second call second abandon withdrawn withdrawn"} {
				s := newScript(limits)
				s.play(earlier)
				want, current := string(s.AppendJSON(nil)), s.Current
				s.play(steps)
				if got := string(s.AppendJSON(nil)); got != want || s.Current != current || s.awaits(s.next.Call) {
					t.Errorf("%s, %s:\ngot  %s\nwant %s", earlier, steps, got, want)
				}
			}
		}
	}
}

func TestAWithdrawalKeepsWhatHappenedMeanwhile(t *testing.T) {
	three := threeAtOnce(Limits{})
	for _, c := range []struct {
		limits       Limits
		steps, state string
		next         Verdict
	}{
		{Limits{}, "call interrupt withdrawn", "completed interrupted", EndStop},
		{Limits{}, "call cancel withdrawn", "cancelled", Cancelled},
		{Limits{}, "call abandon call 1:withdrawn", "running", Busy},
		{Limits{}, "call abandon call end 1:withdrawn", "completed end_turn", Proceed},
		{Limits{MaxIterations: 2}, "call tools call withdrawn", "waiting", Proceed},

		{three, "call call call withdrawn", "running", Proceed},
		{three, "call call withdrawn 1:end", "completed end_turn", Proceed},
		{three, "call call 1:end 2:withdrawn", "waiting", Proceed},
		{three, "call call 2:cut 1:lost 1:withdrawn", "waiting", Proceed},
		{three, "call call 2:lost 1:lost 1:withdrawn 2:back", "running", Proceed},
		{three, "call call 1:withdrawn 2:withdrawn", "waiting", Proceed},
		{three, "call call interrupt 1:closed 2:withdrawn", "completed interrupted", EndStop},
		{threeAtOnce(Limits{MaxIterations: 1}), "call call 1:withdrawn", "waiting", Proceed},
		{threeAtOnce(pausing(Limits{MaxIterations: 2})), "call call call 2:withdrawn", "running", Proceed},
		{threeAtOnce(Limits{MaxCost: 30}), "call call 1:tools call 2:withdrawn", "incomplete max_estimated_cost", EndLength},
	} {
		s := newScript(c.limits)
		s.play(c.steps)
		state := s.state()
		if next := s.begin().Verdict; state != c.state || next != c.next {
			t.Errorf("%+v, %s: %q then verdict %d; want %q then %d", c.limits, c.steps, state, next, c.state, c.next)
		}
	}
}
