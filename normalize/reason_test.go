package normalize

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestParseKnowsEverySpelling(t *testing.T) {
	for class, words := range map[Class][]string{
		None:      {"", "null", "finish_reason_unspecified"},
		Stop:      {"stop", "end_turn", "stop_sequence", "eos", "eos_token", "complete", "completed"},
		Length:    {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "continuation"},
		ToolCalls: {"tool_calls", "tool_call", "tool_use", "function_call", "requires_action"},
		ContentFilter: {
			"content_filter", "content_filter: PROHIBITED_CONTENT", "content_filtered", "guardrail_intervened", "refusal",
			"sensitive", "safety", "blocklist", "prohibited_content", "spii", "recitation", "image_safety",
			"image_prohibited_content", "image_recitation", "model_armor", "escalation",
		},
	} {
		for _, word := range words {
			for _, form := range []string{word, strings.ToUpper(word)} {
				if got := Parse(form); got != (Reason{class: class}) {
					t.Errorf("Parse(%q) = %#v, want class %v and no word", form, got, class)
				}
			}
		}
	}
}

func TestUnknownWordsAreKeptVerbatim(t *testing.T) {
	for _, word := range []string{"error", "abort", "pause_turn", "MALFORMED_FUNCTION_CALL", "stopped", " stop", "content_filter_x", "other", "none", "Fertig✓"} {
		if got := Parse(word); got.Class() != Other || got.String() != word {
			t.Errorf("Parse(%q) = %#v", word, got)
		}
	}
}

func TestVocabulary(t *testing.T) {
	v := Vocabulary{"all_done": Stop, "refusal": Other, "content_filter:soft": Stop}
	for word, want := range map[string]Reason{
		"ALL_DONE": {class: Stop}, "Refusal": {Other, "Refusal"}, "content_filter:soft": {class: Stop},
		"max_tokens": {class: Length}, "new": {Other, "new"},
	} {
		if got := v.Parse(word); got != want {
			t.Errorf("Parse(%q) = %#v, want %#v", word, got, want)
		}
	}
}

func TestClassNames(t *testing.T) {
	for name, class := range map[string]Class{"stop": Stop, "length": Length, "tool_calls": ToolCalls, "content_filter": ContentFilter, "other": Other} {
		if got, ok := ClassNamed(name); !ok || got != class || class.String() != name {
			t.Errorf("%s: ClassNamed = %d, %t; String = %q", name, got, ok, class)
		}
	}
	for _, name := range []string{"none", "", "end_turn"} {
		if _, ok := ClassNamed(name); ok {
			t.Errorf("%q names a class", name)
		}
	}
	if got := Classed(200, "odd"); got != (Reason{Other, "odd"}) {
		t.Errorf("an undefined class gives %#v", got)
	}
}

func TestUpgradeAndTruncated(t *testing.T) {
	for _, tt := range []struct{ word, withCall, remedy string }{
		{"", "", ""},
		{"end_turn", "tool_calls", ""},
		{"tool_use", "tool_calls", ""},
		{"max_tokens", "length", "raise the output token limit"},
		{"safety", "content_filter", "change the prompt or the provider's content filter settings"},
		{"Abort", "Abort", ""},
	} {
		r := Parse(tt.word)
		if got := Upgrade(r, true); got != Parse(tt.withCall) {
			t.Errorf("%q with a call became %q, want %q", tt.word, got, tt.withCall)
		}
		if got := Upgrade(r, false); got != r {
			t.Errorf("%q with no call became %q", tt.word, got)
		}
		if remedy, truncated := r.Truncated(); remedy != tt.remedy || truncated != (tt.remedy != "") {
			t.Errorf("%q: Truncated = %q, %t", tt.word, remedy, truncated)
		}
	}
}

func TestOutranks(t *testing.T) {
	for _, tt := range [][3]string{ // earlier, later, winner
		{"", "stop", "stop"}, {"stop", "", "stop"},
		{"stop", "tool_calls", "tool_calls"}, {"tool_calls", "stop", "tool_calls"},
		{"tool_calls", "length", "length"}, {"length", "tool_calls", "length"}, {"length", "stop", "length"},
		{"stop", "safety", "safety"}, {"tool_calls", "abort", "abort"},
		{"length", "safety", "length"}, {"safety", "abort", "safety"}, {"abort", "length", "abort"}, {"abort", "error", "abort"},
	} {
		if got := Parse(tt[1]).Outranks(Parse(tt[0])); got != (tt[2] != tt[0]) {
			t.Errorf("%q outranks an earlier %q: %t", tt[1], tt[0], got)
		}
	}
}

func TestReasonJSON(t *testing.T) {
	for word, want := range map[string]string{
		"": `null`, "END_TURN": `"stop"`, "max_tokens": `"length"`, "tool_use": `"tool_calls"`, "spii": `"content_filter"`,
		"Next_Year": `"Next_Year"`, "a\"b\n": `"a\"b\n"`,
	} {
		data, err := json.Marshal(Parse(word))
		if err != nil || string(data) != want {
			t.Errorf("%q is written as %s, %v; want %s", word, data, err, want)
		}
		back := Parse("stale")
		if err := json.Unmarshal(data, &back); err != nil || back != Parse(word) {
			t.Errorf("%s is read as %#v, %v", data, back, err)
		}
	}
	if err := json.Unmarshal([]byte(`3`), new(Reason)); err == nil {
		t.Error("a number was read as a reason")
	}
}
