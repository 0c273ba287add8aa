package retry

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/finishline/finishline/normalize"
)

// words describes the decision for a call that has a provider and a fallback.
func words(f Facts) string {
	f.Targets = make([]Target, 2)
	switch d := Decide(&f); {
	case d.Action == Stop:
		return string(d.Why)
	case d.Failed.Dropped != "":
		return "elsewhere"
	case d.Action == Continue:
		return "continue"
	}
	return "again"
}

func TestWhatFollowsAFailure(t *testing.T) {
	for name, c := range map[string]struct {
		cause normalize.Cause
		facts Facts
		want  string
	}{
		"a cut":                               {normalize.Cut, Facts{Attempt: Attempt{Status: 200, Answered: true, Output: true}}, "again"},
		"an empty turn":                       {normalize.EmptyOutput, Facts{Attempt: Attempt{Status: 200, Answered: true}}, "again"},
		"a broken call":                       {normalize.BrokenCall, Facts{Attempt: Attempt{Output: true}}, "again"},
		"a missing call":                      {normalize.MissingToolCall, Facts{Attempt: Attempt{Output: true}}, "again"},
		"a leaked call":                       {normalize.LeakedCall, Facts{Attempt: Attempt{Output: true}}, "again"},
		"unmet JSON":                          {normalize.PromiseInvalid, Facts{Attempt: Attempt{Output: true}}, "again"},
		"text that does not join":             {normalize.Unjoined, Facts{Attempt: Attempt{Altered: true, Answered: true}}, "again"},
		"an overload":                         {normalize.Unavailable, Facts{Attempt: Attempt{Status: 529}}, "again"},
		"a rate limit":                        {normalize.Throttled, Facts{Attempt: Attempt{Status: 429}}, "again"},
		"an unknown word with no output":      {normalize.UnrecognizedEnding, Facts{}, "again"},
		"an unknown word beside output":       {normalize.UnrecognizedEnding, Facts{Attempt: Attempt{Output: true}}, "not_retryable"},
		"a refusal of JSON":                   {normalize.PromiseMissing, Facts{Attempt: Attempt{Refusal: true}}, "not_retryable"},
		"oversized JSON":                      {normalize.PromiseOversized, Facts{}, "not_retryable"},
		"an oversized response":               {normalize.Oversized, Facts{}, "not_retryable"},
		"a fallback's oversized response":     {normalize.Oversized, Facts{Attempt: Attempt{Status: 200, Altered: true}}, "not_retryable"},
		"a filter":                            {normalize.Filtered, Facts{Attempt: Attempt{Answered: true}}, "not_retryable"},
		"a cap inside a call":                 {normalize.CapInsideCall, Facts{Attempt: Attempt{Answered: true}}, "not_retryable"},
		"a bad request":                       {normalize.Rejected, Facts{Attempt: Attempt{Status: 400}}, "not_retryable"},
		"too long a prompt":                   {normalize.ContextOverflow, Facts{Attempt: Attempt{Status: 400}}, "elsewhere"},
		"the provider's own advice":           {normalize.Unavailable, Facts{Attempt: Attempt{Status: 503, Forbidden: true}}, "not_retryable"},
		"a spent quota":                       {normalize.QuotaSpent, Facts{Attempt: Attempt{Status: 429, CallersKey: true}}, "elsewhere"},
		"a refused lent key":                  {normalize.KeyUnavailable, Facts{Attempt: Attempt{Status: 401}}, "elsewhere"},
		"a caller's refused key":              {normalize.KeyUnavailable, Facts{Attempt: Attempt{Status: 401, CallersKey: true}}, "not_retryable"},
		"a fallback's bad request":            {normalize.Rejected, Facts{Attempt: Attempt{Status: 400, Altered: true}}, "elsewhere"},
		"a fallback's filtered answer":        {normalize.Filtered, Facts{Attempt: Attempt{Status: 200, Altered: true, Answered: true}}, "not_retryable"},
		"the deadline at a fallback":          {normalize.DeadlineExceeded, Facts{Attempt: Attempt{Altered: true}}, "not_retryable"},
		"a server tool, cut":                  {normalize.Cut, Facts{Attempt: Attempt{Status: 200}, MayAct: true}, "may_act"},
		"a server tool, 500":                  {normalize.Unavailable, Facts{Attempt: Attempt{Status: 500}, MayAct: true}, "may_act"},
		"a server tool, no answer":            {normalize.Unavailable, Facts{MayAct: true}, "may_act"},
		"a server tool, 503":                  {normalize.Unavailable, Facts{Attempt: Attempt{Status: 503}, MayAct: true}, "again"},
		"a server tool, 429":                  {normalize.Throttled, Facts{Attempt: Attempt{Status: 429}, MayAct: true}, "again"},
		"a server tool that was never asked":  {normalize.Unavailable, Facts{Attempt: Attempt{NeverLeft: true}, MayAct: true}, "again"},
		"a second empty turn after a tool":    {normalize.EmptyOutput, Facts{EmptyAgain: true}, "not_retryable"},
		"output that has left":                {normalize.Cut, Facts{Committed: true}, "committed"},
		"text that was cut":                   {normalize.Cut, Facts{Committed: true, Extendable: true, Grew: true}, "continue"},
		"text that was wrong":                 {normalize.LeakedCall, Facts{Committed: true, Extendable: true, Grew: true}, "committed"},
		"a continuation that sent nothing":    {normalize.Unjoined, Facts{Committed: true, Extendable: true}, "continue"},
		"a failure word beside output":        {normalize.UnrecognizedEnding, Facts{Attempt: Attempt{Output: true, BrokeOff: true}}, "again"},
		"a failure word after text":           {normalize.UnrecognizedEnding, Facts{Attempt: Attempt{Output: true, BrokeOff: true}, Committed: true, Extendable: true, Grew: true}, "continue"},
		"an empty turn after reasoning":       {normalize.EmptyOutput, Facts{Committed: true, Extendable: true, Grew: true}, "committed"},
		"a stored response":                   {normalize.Cut, Facts{Committed: true, Grew: true, Stored: true}, "stored_state"},
		"a stored response that has not left": {normalize.Cut, Facts{Stored: true}, "again"},
		"a signal":                            {normalize.Cut, Facts{Stopped: true}, "stopped"},
		"a spent limit":                       {normalize.Cut, Facts{LimitSpent: true}, "limit"},
		"the last attempt":                    {normalize.Cut, Facts{AttemptsLeft: -1}, "attempts_spent"},
	} {
		c.facts.Failure = c.cause.Failure()
		c.facts.AttemptsLeft++
		if got := words(c.facts); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestWhereAndWhenTheNextAttemptGoes(t *testing.T) {
	type step struct {
		cause  normalize.Cause
		wait   time.Duration
		jitter float64
		want   string // the target and its time, or why there is none
	}
	const same, other = normalize.Cut, normalize.QuotaSpent
	for name, c := range map[string]struct {
		targets []Target
		steps   []step
	}{
		"the wait doubles":            {make([]Target, 1), []step{{same, 0, 0, "0 250ms"}, {same, 0, 0, "0 500ms"}, {same, 0, 1, "0 1.25s"}}},
		"Retry-After":                 {make([]Target, 1), []step{{same, 10 * time.Second, 0, "0 10s"}, {same, ms, 0, "0 500ms"}}},
		"too long a Retry-After":      {make([]Target, 1), []step{{same, 11 * time.Second, 0, "wait_too_long"}}},
		"fallbacks, then round again": {make([]Target, 3), []step{{same, time.Second, 0, "1 0s"}, {same, 0, 0, "2 0s"}, {same, 0, 0, "0 1s"}, {same, 0, 0, "1 250ms"}}},
		"dropped targets":             {make([]Target, 2), []step{{other, 0, 0, "1 0s"}, {same, 0, 0, "1 250ms"}, {other, 0, 0, "not_retryable"}}},
		"only repeats are bounded":    {[]Target{{AtBound: true}, {AtBound: true}}, []step{{same, 0, 0, "1 0s"}, {same, 0, 0, "repeat_bound"}}},
	} {
		f := Facts{Targets: c.targets, AttemptsLeft: 1}
		for i, s := range c.steps {
			f.Failure, f.Wait, f.Jitter = s.cause.Failure(), s.wait, s.jitter
			d := Decide(&f)
			f.Targets[f.Current], f.Current = d.Failed, d.Target
			if got := cmp.Or(string(d.Why), fmt.Sprint(d.Target, f.Targets[d.Target].NotBefore)); got != s.want {
				t.Errorf("%s, step %d: got %s, want %s", name, i, got, s.want)
			}
		}
	}
}

func TestWhoIsAskedNext(t *testing.T) {
	failed := func(cause normalize.Cause, status int) Attempt {
		return Attempt{Failure: cause.Failure(), Status: status}
	}
	cut, overload, bound := failed(normalize.Cut, 200), failed(normalize.Unavailable, 503), []Target{{AtBound: true}}
	for name, c := range map[string]struct {
		facts Facts
		want  string // the target, or why there is none
	}{
		"one 5xx":                         {Facts{Attempt: overload, AttemptsLeft: 2, Targets: make([]Target, 2)}, "0"},
		"one 429":                         {Facts{Attempt: failed(normalize.Throttled, 429), AttemptsLeft: 2, Targets: make([]Target, 2)}, "0"},
		"with one attempt left":           {Facts{Attempt: overload, AttemptsLeft: 1, Targets: make([]Target, 2)}, "1"},
		"a second 5xx":                    {Facts{Attempt: overload, AttemptsLeft: 2, Targets: []Target{{Failures: 1}, {}}}, "1"},
		"a fallback's 5xx":                {Facts{Attempt: overload, AttemptsLeft: 2, Targets: make([]Target, 3), Current: 1}, "2"},
		"the last fallback does not join": {Facts{Attempt: Attempt{Failure: normalize.Unjoined.Failure(), Answered: true}, AttemptsLeft: 1, Targets: make([]Target, 2), Current: 1}, "1"},
		"a 5xx at the bound":              {Facts{Attempt: overload, AttemptsLeft: 2, Targets: []Target{{AtBound: true}, {}}}, "1"},
		"a spent quota":                   {Facts{Attempt: failed(normalize.QuotaSpent, 429), AttemptsLeft: 2, Targets: make([]Target, 2)}, "1"},
		"a cut":                           {Facts{Attempt: cut, AttemptsLeft: 2, Targets: make([]Target, 2)}, "1"},
		"too long a prompt, no fallback":  {Facts{Attempt: failed(normalize.ContextOverflow, 400), Targets: make([]Target, 1)}, "not_retryable"},
		"a first continuation, at bound":  {Facts{Attempt: cut, AttemptsLeft: 2, Targets: bound, Committed: true, Extendable: true}, "0"},
		"a second continuation, at bound": {Facts{Attempt: cut, AttemptsLeft: 1, Targets: bound, Committed: true, Extendable: true, Continued: true}, "repeat_bound"},
	} {
		d := Decide(&c.facts)
		if got := cmp.Or(string(d.Why), fmt.Sprint(d.Target)); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}
