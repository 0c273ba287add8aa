package ending

import (
	"strings"
	"testing"

	"github.com/finishline/finishline/normalize"
)

func TestFateOfCalls(t *testing.T) {
	capped := normalize.Outcome{Status: normalize.Incomplete, StopReason: normalize.MaxOutputTokens}
	for name, c := range map[string]struct {
		outcome        normalize.Outcome
		broken, mayEnd bool
		fate           CallFate
		words          string
	}{
		"sound calls":                    {normalize.Outcome{Status: normalize.Waiting}, false, true, SendCalls, "waiting"},
		"whole calls before a cap":       {capped, false, true, SendCalls, "incomplete max_output_tokens"},
		"a broken call before a cap":     {capped, true, true, EndWithoutCalls, "failed budget_exceeded"},
		"a cap inside a call":            {normalize.CapInsideCall.Outcome(), true, true, EndWithoutCalls, "failed budget_exceeded"},
		"the same, with no valid ending": {normalize.CapInsideCall.Outcome(), true, false, RefuseResponse, "failed budget_exceeded"},
		"a broken call in a paused turn": {normalize.Outcome{Status: normalize.Waiting}, true, true, RefuseResponse, "failed provider_error invalid_response broken_call"},
		"whole calls and a filter":       {normalize.Filtered.Outcome(), false, true, RefuseResponse, "failed provider_error upstream_rejected content_filter"},
	} {
		if fate, outcome := FateOfCalls(c.outcome, c.broken, c.mayEnd); fate != c.fate || words(outcome) != c.words {
			t.Errorf("%s: got %d and %q", name, fate, words(outcome))
		}
	}
}

func TestHeldCallsAreDroppedAtASignal(t *testing.T) {
	held := Progress{HasText: true, CallsHeld: true, Finished: true}
	for signal, want := range map[Signal]Action{Interrupt: EndEarly, Deadline: EndEarly, Shutdown: KeepEnding, Cancel: FailEarly} {
		if got, _ := AtSignal(signal, held); got != want {
			t.Errorf("signal %d: got action %d, want %d", signal, got, want)
		}
	}
}

// words returns an outcome's status, and then its stop reason or its error's words.
func words(o normalize.Outcome) string {
	all := []string{string(o.Status), string(o.StopReason)}
	if o.Error != nil {
		all = append(all, o.Error.Code, o.Error.Details.FailureClass, o.Error.Details.Reason)
	}
	return strings.Join(strings.Fields(strings.Join(all, " ")), " ")
}
