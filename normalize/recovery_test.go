package normalize

import "testing"

func TestAfterAttempt(t *testing.T) {
	for name, c := range map[string]struct {
		cause Cause
		facts Attempt
		want  Next
	}{
		"a cut":                              {Cut, Attempt{Status: 200, Answered: true, Output: true}, Anywhere},
		"an empty turn":                      {EmptyOutput, Attempt{Status: 200, Answered: true}, Anywhere},
		"a broken call":                      {BrokenCall, Attempt{Output: true}, Anywhere},
		"a missing call":                     {MissingToolCall, Attempt{Output: true}, Anywhere},
		"a leaked call":                      {LeakedCall, Attempt{Output: true}, Anywhere},
		"unmet JSON":                         {PromiseInvalid, Attempt{Output: true}, Anywhere},
		"text that does not join":            {Unjoined, Attempt{Altered: true, Answered: true}, Anywhere},
		"an overload":                        {Unavailable, Attempt{Status: 529}, Anywhere},
		"a rate limit":                       {Throttled, Attempt{Status: 429}, Anywhere},
		"an unknown word with no output":     {UnrecognizedEnding, Attempt{}, Anywhere},
		"an unknown word beside output":      {UnrecognizedEnding, Attempt{Output: true}, Nowhere},
		"a refusal of JSON":                  {PromiseMissing, Attempt{Refusal: true}, Nowhere},
		"oversized JSON":                     {PromiseOversized, Attempt{}, Nowhere},
		"an oversized response":              {Oversized, Attempt{}, Nowhere},
		"a fallback's oversized response":    {Oversized, Attempt{Status: 200, Altered: true}, Nowhere},
		"a filter":                           {Filtered, Attempt{Answered: true}, Nowhere},
		"a cap inside a call":                {CapInsideCall, Attempt{Answered: true}, Nowhere},
		"a bad request":                      {Rejected, Attempt{Status: 400}, Nowhere},
		"too long a prompt":                  {ContextOverflow, Attempt{Status: 400}, Nowhere},
		"the provider's own advice":          {Unavailable, Attempt{Status: 503, Forbidden: true}, Nowhere},
		"a spent quota":                      {QuotaSpent, Attempt{Status: 429, CallersKey: true}, Elsewhere},
		"a refused lent key":                 {KeyUnavailable, Attempt{Status: 401}, Elsewhere},
		"a caller's refused key":             {KeyUnavailable, Attempt{Status: 401, CallersKey: true}, Nowhere},
		"a fallback's bad request":           {Rejected, Attempt{Status: 400, Altered: true}, Elsewhere},
		"a fallback's filtered answer":       {Filtered, Attempt{Status: 200, Altered: true, Answered: true}, Nowhere},
		"the deadline at a fallback":         {DeadlineExceeded, Attempt{Altered: true}, Nowhere},
		"a server tool, cut":                 {Cut, Attempt{Status: 200, MayAct: true}, Nowhere},
		"a server tool, 500":                 {Unavailable, Attempt{Status: 500, MayAct: true}, Nowhere},
		"a server tool, no answer":           {Unavailable, Attempt{MayAct: true}, Nowhere},
		"a server tool, 503":                 {Unavailable, Attempt{Status: 503, MayAct: true}, Anywhere},
		"a server tool, 429":                 {Throttled, Attempt{Status: 429, MayAct: true}, Anywhere},
		"a server tool that was never asked": {Unavailable, Attempt{NeverLeft: true, MayAct: true}, Anywhere},
	} {
		c.facts.Outcome = c.cause.Outcome()
		if got := AfterAttempt(c.facts); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
	for _, status := range []Status{Completed, Waiting, Incomplete, Cancelled, Running} {
		if AfterAttempt(Attempt{Outcome: Outcome{Status: status}}) != Nowhere {
			t.Errorf("an attempt follows one that is %s", status)
		}
	}
}

func TestContinuable(t *testing.T) {
	want := map[Cause]bool{Cut: true, Unconfirmed: true, Torn: true, Unavailable: true, Throttled: true, BrokenCall: true, MissingToolCall: true}
	for cause := range Cause(len(causes)) {
		if got := Continuable(cause.Failure()); got != want[cause] {
			t.Errorf("%v: got %t", cause.Failure(), got)
		}
	}
}

func TestFateOfCalls(t *testing.T) {
	capped := Outcome{Status: Incomplete, StopReason: MaxOutputTokens}
	for name, c := range map[string]struct {
		outcome        Outcome
		broken, mayEnd bool
		fate           CallFate
		words          string
	}{
		"sound calls":                    {Outcome{Status: Waiting}, false, true, SendCalls, "waiting"},
		"whole calls before a cap":       {capped, false, true, SendCalls, "incomplete max_output_tokens"},
		"a broken call before a cap":     {capped, true, true, EndWithoutCalls, "failed budget_exceeded"},
		"a cap inside a call":            {CapInsideCall.Outcome(), true, true, EndWithoutCalls, "failed budget_exceeded"},
		"the same, with no valid ending": {CapInsideCall.Outcome(), true, false, RefuseResponse, "failed budget_exceeded"},
		"a broken call in a paused turn": {Outcome{Status: Waiting}, true, true, RefuseResponse, "failed provider_error invalid_response broken_call"},
		"whole calls and a filter":       {Filtered.Outcome(), false, true, RefuseResponse, "failed provider_error upstream_rejected content_filter"},
	} {
		if fate, outcome := FateOfCalls(c.outcome, c.broken, c.mayEnd); fate != c.fate || words(outcome) != c.words {
			t.Errorf("%s: got %d and %q", name, fate, words(outcome))
		}
	}
}

func TestHeldCallsAreDroppedAtASignal(t *testing.T) {
	held := Progress{HasText: true, CallsHeld: true, Finished: true}
	for signal, want := range map[Signal]Action{SignalInterrupt: EndEarly, SignalDeadline: EndEarly, SignalShutdown: KeepEnding, SignalCancel: FailEarly} {
		if got, _ := AtSignal(signal, held); got != want {
			t.Errorf("signal %d: got action %d, want %d", signal, got, want)
		}
	}
}
