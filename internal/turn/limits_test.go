package turn

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/price"
)

func TestSet(t *testing.T) {
	var got Limits
	for key, value := range map[string]string{
		KeyMaxIterations: "3", KeyMaxOutputTokens: "400", KeyMaxCost: "0.05", KeySessionBudget: "2", KeyDeadline: "1m30s", KeyOnExhausted: "Pause",
	} {
		if err := got.Set(key, value); err != nil {
			t.Fatalf("%s: %v", key, err)
		}
	}
	want := Limits{3, 400, price.Dollar / 20, 2 * price.Dollar, 90 * time.Second, OnExhaustedPause, 0}
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	for _, bad := range []struct{ key, value, cause string }{
		{KeyMaxIterations, "many", "whole number"},
		{KeyMaxIterations, "1.5", "whole number"},
		{KeyMaxIterations, "", "whole number"},
		{KeyMaxIterations, "0", "above zero"},
		{KeyMaxOutputTokens, "-1", "above zero"},
		{KeyMaxOutputTokens, "99999999999999999999", "whole number"},
		{KeyMaxCost, "NaN", "dollars"},
		{KeyMaxCost, "0.0", "above zero"},
		{KeySessionBudget, "-1", "negative"},
		{KeyDeadline, "30", "unit"},
		{KeyDeadline, "-1s", "above zero"},
		{KeyDeadline, "9000h", "a year"},
		{KeyOnExhausted, "wait", "stop or pause"},
		{"max_turns", "1", KeyMaxIterations},
	} {
		if err := got.Set(bad.key, bad.value); err == nil || !strings.Contains(err.Error(), bad.cause) || got != want {
			t.Errorf("%s=%q: error %v, limits %+v", bad.key, bad.value, err, got)
		}
	}
}

func TestWithin(t *testing.T) {
	asked := Limits{MaxIterations: 99, MaxOutputTokens: 10, Deadline: time.Second, OnExhausted: OnExhaustedPause}
	ceiling := Limits{MaxIterations: 5, MaxOutputTokens: 20, MaxCost: 7, OnExhausted: OnExhaustedStop}
	want := Limits{MaxIterations: 5, MaxOutputTokens: 10, MaxCost: 7, Deadline: time.Second, OnExhausted: OnExhaustedPause}
	if got := asked.Within(ceiling); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestParseResume(t *testing.T) {
	for body, want := range map[string]Limits{
		``: {}, `{}`: {}, `{"limits":null}`: {},
		`{"limits": {"max_estimated_cost_usd": 1e-3, "deadline": "2s", "max_iterations": 4 }}`: {MaxCost: 1e6, Deadline: 2 * time.Second, MaxIterations: 4},
	} {
		if got, err := ParseResume([]byte(body)); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
	for body, named := range map[string]string{
		`[]`:                                 "JSON object",
		`{"limits":{}} x`:                    "JSON object",
		strings.Repeat("[", 1e6):             "JSON object",
		`{"max_iterations":4}`:               `"max_iterations": not a field`,
		`{"limits":3}`:                       "limits: must be an object",
		`{"limits":{"max_turns":3}}`:         "limits.max_turns",
		`{"limits":{"max_iterations":"3"}}`:  "limits.max_iterations",
		`{"limits":{"max_iterations":null}}`: "limits.max_iterations",
		`{"limits":{"deadline":30}}`:         "limits.deadline",
	} {
		if _, err := ParseResume([]byte(body)); err == nil || !strings.Contains(err.Error(), named) {
			t.Errorf("%.40s: got %v, want it to name %s", body, err, named)
		}
	}
}

// The limits that an invocation shows can be sent back in a resume.
func FuzzParseResume(f *testing.F) {
	f.Add(`{"limits":{"max_iterations":3,"max_output_tokens":9,"deadline":"1.5s","on_budget_exhausted":"pause"}}`)
	f.Add(`{"limits":{"max_estimated_cost_usd":1e-30,"session_budget_usd":9223372036}}`)
	f.Fuzz(func(t *testing.T, body string) {
		limits, err := ParseResume([]byte(body))
		if err != nil {
			return
		}
		shown, _ := json.Marshal(map[string]any{"limits": limits.view()})
		if again, err := ParseResume(shown); err != nil || again != limits {
			t.Fatalf("%s: got %+v, %v; want %+v", shown, again, err, limits)
		}
	})
}

func TestValidID(t *testing.T) {
	for id, want := range map[string]bool{
		"a": true, "Az09._:-": true, strings.Repeat("x", 128): true,
		"": false, strings.Repeat("x", 129): false, "a b": false, "a/b": false, "é": false, "a\n": false, "{a}": false,
	} {
		if ValidID(id) != want {
			t.Errorf("ValidID(%q) is not %v", id, want)
		}
	}
}
