package launch

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

const setUpPage = "docs/agents.md in finishline's repository"

// Tally sums up calls. It is safe for any number of them at once.
type Tally struct {
	mu                                  sync.Mutex
	calls, unpriced                     int
	repaired, recovered, lost, declined counts
	tokens                              usage.Tokens
	cost                                price.USD
	priced                              bool
	ifNoCall                            string // what the command may have lacked; it is set before the command starts
	warnings                            []string
}

// counts has the number of calls for each cause. The causes are the proxy's own words, never a provider's.
type counts map[string]int

func (c *counts) add(cause string) {
	if *c == nil {
		*c = counts{}
	}
	(*c)[cause]++
}

// Observer returns what adds one call of this API to the tally.
func (t *Tally) Observer(api *dialect.API) call.Observer { return counted{Tally: t, api: api} }

type counted struct {
	call.Unobserved
	*Tally
	api *dialect.API
}

// Refused counts a call that the proxy answered with an error of its own.
func (t counted) Refused(p dialect.Problem) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls++
	t.declined.add(p.Code)
}

// Ended counts a call.
func (t counted) Ended(s *call.Summary) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.calls++
	t.tokens, t.cost, t.priced = t.tokens.Add(s.Result.Usage), t.cost.Add(s.Result.Cost), t.priced || s.Result.Priced
	if s.Result.Answered && !s.Result.Priced {
		t.unpriced++
	}
	repairs := s.Repairs() &^ normalize.Lifted
	if t.api.ToolWord == "" && !t.api.Rewrites { // there, every turn with a call ends in a stop
		repairs &^= normalize.Upgraded
	}
	if repairs != 0 {
		t.repaired.add(strings.Join(slices.Collect(repairs.Names()), " and "))
	}
	switch failure := s.Outcome.Error; {
	case s.Attempts == 0 && failure == nil:
		t.declined.add(cmp.Or(string(s.Outcome.StopReason), string(s.Outcome.Status)))
	case s.Attempts == 0:
		t.declined.add(causeOf(failure))
	case s.Recovered() && s.Attempts == 1:
		t.recovered.add("leaked_call")
	case s.Recovered():
		first := s.Result.Messages[0].Attempts[0]
		t.recovered.add(cmp.Or(first.Detail, first.Error))
	case failure != nil && s.NotRecovered != "":
		t.lost.add(fmt.Sprintf("%s (%s)", causeOf(failure), s.NotRecovered))
	case failure != nil:
		t.lost.add(causeOf(failure))
	case s.Answer.Failure != nil && s.Outcome.Status == normalize.Waiting:
		t.lost.add(causeOf(s.Answer.Failure) + " (passed to the agent)")
	}
}

// causeOf returns the most exact word for a failure.
func causeOf(f *normalize.Failure) string {
	return cmp.Or(f.Details.Reason, f.Details.FailureClass, f.Code)
}

// Warn adds a line to the summary, unless it has that line.
func (t *Tally) Warn(warning string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !slices.Contains(t.warnings, warning) {
		t.warnings = append(t.warnings, warning)
	}
}

// Summary returns a few lines for people. observed says that the proxy changed nothing.
func (t *Tally) Summary(observed bool) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	var out strings.Builder
	if t.calls == 0 {
		fmt.Fprintf(&out, "finishline: no call for an answer came through the proxy. %s: see %s.\n",
			cmp.Or(t.ifNoCall, "If the command made any, it ignores the base URL variables"), setUpPage)
	} else {
		fmt.Fprintf(&out, "finishline: %s, %d tokens in and %d out, %s\n", plural(t.calls), t.tokens.Input, t.tokens.Output, t.costText())
		labels := [...]string{"repaired", "recovered", "lost", "refused"}
		if observed {
			labels[0], labels[2] = "would be repaired", "failed"
		}
		before := out.Len()
		for i, c := range [...]counts{t.repaired, t.recovered, t.lost, t.declined} {
			c.write(&out, labels[i])
		}
		if out.Len() == before {
			out.WriteString("  nothing needed repair or recovery\n")
		}
	}
	for _, warning := range t.warnings {
		fmt.Fprintf(&out, "  warning: %s\n", warning)
	}
	return out.String()
}

func (t *Tally) costText() string {
	if !t.priced {
		return "cost unknown with no prices"
	}
	text := "about $" + t.cost.String()
	if t.unpriced > 0 {
		text += " without " + plural(t.unpriced) + " of unknown cost"
	}
	return text
}

func (c counts) write(out *strings.Builder, label string) {
	total, parts := 0, []string{}
	for _, cause := range slices.Sorted(maps.Keys(c)) {
		total, parts = total+c[cause], append(parts, fmt.Sprint(c[cause], " ", cause))
	}
	if total > 0 {
		fmt.Fprintf(out, "  %s %s: %s\n", plural(total), label, strings.Join(parts, ", "))
	}
}

func plural(calls int) string {
	if calls == 1 {
		return "1 call"
	}
	return fmt.Sprint(calls, " calls")
}
