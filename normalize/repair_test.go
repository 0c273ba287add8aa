package normalize

import (
	"slices"
	"strings"
	"testing"
)

// choice makes a Choice from its word and the names of the facts that hold.
func choice(word string, facts ...string) Choice {
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return slices.Contains(facts, name) })
	}
	call := has("call", "legacy", "broken", "broken earlier")
	c := Choice{
		Word: word, Reason: Parse(word), Borrowed: has("borrowed"),
		Output: call || has("text"), Call: call, LegacyCall: has("legacy"), EndsInCall: call && !has("text"),
		AnyBroken: has("broken", "broken earlier"), LastBroken: has("broken"),
	}
	if has("native length") {
		c.Native, c.NativeIs = "MAX_TOKENS", Length
	}
	return c
}

var (
	closed   = Context{Closed: true, Choices: 1}
	atCap    = Context{Closed: true, Choices: 1, Cap: 50, OutputTokens: 50, TrustStop: true} // evidence_test.go has the cases without trust
	belowCap = Context{Closed: true, Choices: 1, Cap: 50, OutputTokens: 49}
	faulted  = Context{Closed: true, Choices: 1, Error: Throttled.Failure()}
)

func TestResolve(t *testing.T) {
	for _, tt := range []struct {
		name                  string
		choice                Choice
		in                    Context
		word, native, repairs string
	}{
		{"sound stop", choice("stop", "text"), atCap, "stop", "stop", ""},
		{"sound call", choice("tool_calls", "call"), atCap, "tool_calls", "tool_calls", ""},
		{"sound legacy call", choice("function_call", "legacy"), closed, "function_call", "function_call", ""},
		{"unknown word", choice("Abort", "text"), closed, "Abort", "Abort", ""},
		{"tool_calls with no call", choice("tool_calls", "text"), closed, "tool_calls", "tool_calls", ""},

		{"foreign word", choice("end_turn", "text"), closed, "stop", "end_turn", "respelled"},
		{"upper case", choice("STOP", "text"), closed, "stop", "STOP", "respelled"},
		{"old word for a new call", choice("function_call", "call"), closed, "tool_calls", "function_call", "respelled"},
		{"word in another field", choice("stop", "text", "borrowed"), closed, "stop", "stop", "respelled"},
		{"unknown word in another field", choice("Abort", "text", "borrowed"), closed, "Abort", "Abort", "respelled"},
		{"native reason is kept", choice("model_length", "text", "native length"), closed, "length", "MAX_TOKENS", "respelled"},
		{"own vocabulary", choice("end_turn", "text"), Context{OwnWords: true}, "stop", "end_turn", ""},

		{"stop with a call", choice("stop", "call"), closed, "tool_calls", "stop", "upgraded"},
		{"stop with a legacy call", choice("stop", "legacy"), closed, "function_call", "stop", "upgraded"},
		{"foreign stop with a call", choice("eos", "call"), closed, "tool_calls", "eos", "respelled upgraded"},
		{"own stop with a call", choice("end_turn", "call"), Context{OwnWords: true}, "tool_calls", "end_turn", "upgraded"},
		{"length with a call", choice("length", "call"), closed, "length", "length", ""},
		{"filter with a call", choice("content_filter", "call"), closed, "content_filter", "content_filter", ""},
		{"unknown word with a call", choice("abort", "call"), closed, "abort", "abort", ""},

		{"broken call at the cap", choice("tool_calls", "broken"), atCap, "length", "tool_calls", "unmasked"},
		{"stop and a broken call at the cap", choice("stop", "broken"), atCap, "length", "stop", "unmasked"},
		{"broken call and a native length", choice("tool_calls", "broken", "native length"), closed, "length", "MAX_TOKENS", "unmasked"},
		{"broken call below the cap", choice("tool_calls", "broken"), belowCap, "tool_calls", "tool_calls", ""},
		{"broken call and no cap", choice("stop", "broken"), Context{OutputTokens: 50}, "tool_calls", "stop", "upgraded"},
		{"whole last call at the cap", choice("tool_calls", "broken earlier"), atCap, "tool_calls", "tool_calls", ""},
		{"unknown word at the cap", choice("abort", "broken"), atCap, "abort", "abort", ""},

		{"no reason, text", choice("", "text"), belowCap, "stop", "", "inferred"},
		{"no reason, a call", choice("", "call"), closed, "tool_calls", "", "inferred"},
		{"no reason, a legacy call", choice("", "legacy"), closed, "function_call", "", "inferred"},
		{"no reason, text at the cap", choice("", "text"), atCap, "length", "", "inferred"},
		{"no reason, a whole call at the cap", choice("", "call"), atCap, "tool_calls", "", "inferred"},
		{"no reason, text after a call at the cap", choice("", "call", "text"), atCap, "length", "", "inferred"},
		{"no reason, a broken call at the cap", choice("", "broken"), atCap, "length", "", "inferred"},
		{"no reason, an earlier broken call at the cap", choice("", "broken earlier", "text"), atCap, "length", "", "inferred"},
		{"two choices that fill one cap", choice("", "text"), Context{Closed: true, Choices: 2, Cap: 50, OutputTokens: 99}, "stop", "", "inferred"},
		{"two choices that fill both", choice("", "text"), Context{Closed: true, Choices: 2, Cap: 50, OutputTokens: 100}, "length", "", "inferred"},
		{"no reason, a broken call below the cap", choice("", "broken"), belowCap, "", "", ""},
		{"no reason, an earlier broken call below the cap", choice("", "broken earlier"), belowCap, "", "", ""},
		{"no reason, not closed", choice("", "text"), Context{}, "", "", ""},
		{"no reason, no output", choice(""), atCap, "", "", ""},
		{"no reason, inference off", choice("", "text"), Context{Closed: true, FailMissing: true}, "", "", ""},

		{"no reason beside an error", choice("", "text"), faulted, "", "", ""},
		{"stop and a call beside an error", choice("stop", "call"), faulted, "stop", "stop", ""},
	} {
		t.Run(tt.name, func(t *testing.T) {
			end := Resolve(tt.choice, tt.in)
			repairs := strings.Join(slices.Collect(end.Repairs.Names()), " ")
			if end.Word != tt.word || end.Reason != Parse(tt.word) || end.Native != tt.native || repairs != tt.repairs {
				t.Errorf("got %+v (%s), want %q, native %q, repairs %q", end, repairs, tt.word, tt.native, tt.repairs)
			}
			again := tt.choice
			again.Word, again.Reason, again.Borrowed = end.Word, end.Reason, false
			if twice := Resolve(again, tt.in); twice.Repairs != 0 || twice.Word != end.Word {
				t.Errorf("a second repair gives %+v", twice)
			}
		})
	}
}

func TestRepairNames(t *testing.T) {
	for repair, name := range map[Repairs]string{
		Respelled: "respelled", Upgraded: "upgraded", Unmasked: "unmasked", Inferred: "inferred", Blank: "blank", Moved: "moved",
	} {
		if got := slices.Collect(repair.Names()); !slices.Equal(got, []string{name}) {
			t.Errorf("got %q, want %q", got, name)
		}
	}
}

func TestASoundEndingDoesNotAllocate(t *testing.T) {
	c := choice("stop", "text")
	if n := testing.AllocsPerRun(10, func() {
		c.Reason = Parse(c.Word)
		Judge(c, Resolve(c, closed), closed)
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}
