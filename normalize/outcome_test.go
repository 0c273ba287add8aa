package normalize

import (
	"encoding/json"
	"strings"
	"testing"
)

// words lists the parts of an outcome that code branches on.
func words(o Outcome) string {
	parts := string(o.Status) + " " + string(o.StopReason)
	if f := o.Error; f != nil {
		parts += " " + f.Code + " " + f.Details.FailureClass + " " + f.Details.Reason
	}
	return strings.Join(strings.Fields(parts), " ")
}

func promising(c Choice, d Delivery) Choice {
	c.Promise = d
	return c
}

func TestJudge(t *testing.T) {
	const (
		never = iota
		ifStrict
		always
	)
	const invalid = "failed provider_error invalid_response "
	for _, tt := range []struct {
		name    string
		choice  Choice
		in      Context
		want    string
		refused int
	}{
		{"stop", choice("stop", "text"), closed, "completed end_turn", never},
		{"inferred stop", choice("", "text"), closed, "completed end_turn", never},
		{"empty at a stop sequence", choice("stop"), Context{Closed: true, StopSequences: true}, "completed end_turn", never},
		{"calls", choice("tool_calls", "call"), closed, "waiting", never},
		{"upgraded calls", choice("stop", "call"), closed, "waiting", never},
		{"pause", choice("pause_turn", "text"), closed, "waiting", never},
		{"compaction", choice("COMPACTION", "text"), closed, "waiting", never},
		{"length", choice("length", "text"), closed, "incomplete max_output_tokens", never},
		{"empty length", choice("length"), closed, "incomplete max_output_tokens", never},
		{"length after a whole call", choice("length", "call"), closed, "incomplete max_output_tokens", never},
		{"length inside a call", choice("length", "broken"), closed, "failed budget_exceeded", never},
		{"masked length inside a call", choice("tool_calls", "broken"), atCap, "failed budget_exceeded", never},
		{"filter", choice("safety", "text"), closed, "failed provider_error upstream_rejected content_filter", never},
		{"empty filter", choice("safety"), closed, "failed provider_error upstream_rejected content_filter", never},
		{"other", choice("abort", "text"), closed, "failed provider_error unknown unrecognized_ending", ifStrict},
		{"empty other", choice("abort"), closed, "failed provider_error unknown unrecognized_ending", always},
		{"empty stop", choice("stop"), closed, invalid + "empty_output", ifStrict},
		{"empty tool_calls", choice("tool_calls"), closed, invalid + "empty_output", ifStrict},
		{"empty with no reason", choice(""), closed, invalid + "empty_output", always},
		{"tool_calls with no call", choice("tool_calls", "text"), closed, invalid + "missing_tool_call", ifStrict},
		{"broken call", choice("tool_calls", "broken"), belowCap, invalid + "broken_call", ifStrict},
		{"earlier broken call", choice("stop", "broken earlier"), closed, invalid + "broken_call", ifStrict},
		{"cut", choice("", "text"), Context{}, "failed provider_error upstream_unavailable cut", always},
		{"cut before output", choice(""), Context{}, "failed provider_error upstream_unavailable cut", always},
		{"no reason and a broken call", choice("", "broken"), belowCap, "failed provider_error upstream_unavailable cut", always},
		{"error beside output", choice("stop", "text"), faulted, "failed provider_error throttled", ifStrict},
		{"error alone", choice(""), faulted, "failed provider_error throttled", always},
		{"JSON missing", promising(choice("stop"), JSONMissing), closed, "failed structured_output_unsatisfied missing", ifStrict},
		{"JSON invalid", promising(choice("stop", "text"), JSONInvalid), closed, "failed structured_output_unsatisfied invalid", ifStrict},
		{"JSON oversized", promising(choice("stop", "text"), JSONOversized), closed, "failed structured_output_unsatisfied oversized", ifStrict},
		{"JSON cut by length", promising(choice("length", "text"), JSONInvalid), closed, "incomplete max_output_tokens", never},
		{"JSON put off by a call", promising(choice("stop", "call"), JSONMissing), closed, "waiting", never},
	} {
		t.Run(tt.name, func(t *testing.T) {
			for _, tt.in.Strict = range []bool{false, true} {
				outcome, refuse := Judge(tt.choice, Resolve(tt.choice, tt.in), tt.in)
				wantRefuse := tt.refused == always || tt.refused == ifStrict && tt.in.Strict
				if got := words(outcome); got != tt.want || refuse != wantRefuse {
					t.Errorf("strict %t: got %q, refuse %t; want %q, %t", tt.in.Strict, got, refuse, tt.want, wantRefuse)
				}
			}
		})
	}
}

func TestWorse(t *testing.T) {
	order := []Status{"", Completed, Waiting, Incomplete, Failed}
	for i, a := range order {
		for j, b := range order {
			if got := Worse(Outcome{Status: a}, Outcome{Status: b}).Status; got != order[max(i, j)] {
				t.Errorf("Worse(%q, %q) = %q", a, b, got)
			}
		}
	}
	if first := Cut.Outcome(); Worse(first, Filtered.Outcome()) != first {
		t.Error("of two failures the second was chosen")
	}
}

func TestTerminal(t *testing.T) {
	for status, want := range map[Status]bool{
		Queued: false, Running: false, Waiting: false, Paused: false, Completed: true, Incomplete: true, Failed: true, Cancelled: true,
	} {
		if status.Terminal() != want {
			t.Errorf("%s: Terminal = %t", status, !want)
		}
	}
}

func TestCauses(t *testing.T) {
	want := [len(causes)]struct {
		words string
		retry bool
	}{
		Internal:           {"internal", true},
		CapInsideCall:      {"budget_exceeded", false},
		CostUnavailable:    {"budget_exceeded estimated_cost_unavailable", false},
		DeadlineExceeded:   {"deadline_exceeded", false},
		Filtered:           {"provider_error upstream_rejected content_filter", false},
		UnrecognizedEnding: {"provider_error unknown unrecognized_ending", true},
		EmptyOutput:        {"provider_error invalid_response empty_output", true},
		MissingToolCall:    {"provider_error invalid_response missing_tool_call", true},
		BrokenCall:         {"provider_error invalid_response broken_call", true},
		Malformed:          {"provider_error invalid_response malformed", true},
		Oversized:          {"provider_error invalid_response oversized", false},
		Cut:                {"provider_error upstream_unavailable cut", true},
		Unavailable:        {"provider_error upstream_unavailable", true},
		Throttled:          {"provider_error throttled", true},
		Rejected:           {"provider_error upstream_rejected", false},
		QuotaSpent:         {"provider_error upstream_rejected", false},
		ContextOverflow:    {"context_window_exceeded", false},
		KeyUnavailable:     {"provider_key_unavailable", false},
		MediaRejected:      {"input_media_rejected", false},
		MCPFailed:          {"mcp_discovery_failed", true},
		PromiseMissing:     {"structured_output_unsatisfied missing", true},
		PromiseInvalid:     {"structured_output_unsatisfied invalid", true},
		PromiseOversized:   {"structured_output_unsatisfied oversized", true},
		LeakedCall:         {"provider_error invalid_response leaked_call", true},
		Unjoined:           {"provider_error invalid_response unjoined", true},
		Overloaded:         {"overloaded", true},
		Unconfirmed:        {"provider_error upstream_unavailable cut", true},
		Torn:               {"provider_error invalid_response malformed", true},
		Disordered:         {"provider_error invalid_response malformed", true},
		Repetition:         {"provider_error invalid_response repetition", true},
		UnknownTool:        {"provider_error invalid_response unknown_tool", true},
		InvalidArguments:   {"provider_error invalid_response invalid_arguments", true},
	}
	for cause, w := range want {
		o := Cause(cause).Outcome()
		if words(o) != "failed "+w.words || o.Error.Retryable() != w.retry || o.Error.Message == "" {
			t.Errorf("got %+v, retryable %t; want %+v", o.Error, o.Error.Retryable(), w)
		}
	}
}

func TestFailureJSONLeavesOutWhatIsUnknown(t *testing.T) {
	got, err := json.Marshal(Failure{Code: "c", Message: "m", Details: Details{InputTokens: 9}})
	if want := `{"code":"c","message":"m","details":{"input_tokens":9}}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}
