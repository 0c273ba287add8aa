package normalize

import (
	"slices"
	"strings"
	"testing"
)

func with[T any](v T, change func(*T)) T {
	change(&v)
	return v
}

func withNative(c Choice, word string) Choice {
	c.Native, c.NativeIs = word, Parse(word).Class()
	return c
}

func TestNoEndingIsBelievedAgainstTheEvidence(t *testing.T) {
	const (
		done    = "stop: completed end_turn"
		capped  = "length unmasked: incomplete max_output_tokens"
		inCall  = "failed budget_exceeded"
		cut     = ": failed provider_error upstream_unavailable cut"
		empty   = "stop: failed provider_error invalid_response empty_output"
		unknown = " unmasked: failed provider_error unknown unrecognized_ending"
	)
	full := with(atCap, func(in *Context) { in.TrustStop = false })
	text, called := choice("stop", "text"), choice("tool_calls", "call")
	blank := with(text, func(c *Choice) { c.BlankText = true })
	bare := func(word string) Choice {
		return with(choice(word, "call"), func(c *Choice) { c.LastBare, c.LastEmpty = true, true })
	}
	for name, tt := range map[string]struct {
		choice Choice
		in     Context
		want   string
	}{
		"a stop at the cap":        {text, full, capped},
		"a call at the cap":        {called, full, capped},
		"one token below":          {text, belowCap, done},
		"one token above":          {text, with(full, func(in *Context) { in.OutputTokens++ }), done},
		"two choices at their cap": {text, with(full, func(in *Context) { in.Choices, in.OutputTokens = 2, 100 }), capped},
		"two choices, one cap":     {text, with(full, func(in *Context) { in.Choices = 2 }), done},
		"two choices, just above":  {text, with(full, func(in *Context) { in.Choices, in.OutputTokens = 2, 101 }), done},
		"a trusted provider":       {text, atCap, done},
		"JSON that was delivered":  {text, with(full, func(in *Context) { in.Promised = true }), done},
		"JSON that was not":        {promising(text, JSONInvalid), with(full, func(in *Context) { in.Promised = true }), capped},
		"a named stop sequence":    {with(text, func(c *Choice) { c.StopMatched = true }), full, done},

		"a native cap":          {withNative(text, "MAX_TOKENS"), closed, capped},
		"a native filter":       {withNative(called, "SAFETY"), closed, "content_filter unmasked: failed provider_error upstream_rejected content_filter"},
		"a native failure":      {withNative(text, "network_error"), closed, "network_error" + unknown},
		"in another case":       {withNative(text, "MALFORMED_FUNCTION_CALL"), closed, "MALFORMED_FUNCTION_CALL" + unknown},
		"any other native word": {withNative(text, "all_done"), closed, done},

		"a cap before any arguments":    {bare("length"), closed, "length: " + inCall},
		"a hidden one":                  {bare("tool_calls"), full, "length unmasked: " + inCall},
		"a call that takes none":        {bare("tool_calls"), closed, "tool_calls: waiting"},
		"no reason, and zero usage":     {choice("", "text"), with(closed, func(in *Context) { in.ZeroUsage = true }), cut},
		"no reason, arguments or usage": {bare(""), closed, cut},
		"the same with usage":           {bare(""), belowCap, "tool_calls inferred: waiting"},

		"blank text":           {blank, closed, empty},
		"with stop sequences":  {blank, with(closed, func(in *Context) { in.StopSequences = true }), done},
		"after a whole prefix": {choice("stop"), with(closed, func(in *Context) { in.Prefixed = true }), done},
		"a leaked call":        {with(text, func(c *Choice) { c.Leaked = true }), closed, "stop: failed provider_error invalid_response leaked_call"},

		"a cap that can be resumed": {with(choice("length", "text"), func(c *Choice) { c.Resumable = true }), closed, "length: waiting"},
		"a server's time-out":       {choice("server_timeout"), closed, "server_timeout: waiting"},
		"a limit of the provider's": {with(choice("steered"), func(c *Choice) { c.Incomplete = true }), closed, "steered: incomplete provider_limit"},
		"a schema that failed":      {choice("schema_enforcement_failed", "text"), closed, "schema_enforcement_failed: failed structured_output_unsatisfied invalid"},
		"a language that is barred": {choice("LANGUAGE"), closed, "LANGUAGE: failed provider_error upstream_rejected"},
	} {
		end := Resolve(tt.choice, tt.in)
		outcome, _ := Judge(tt.choice, end, tt.in)
		if got := strings.Join(slices.AppendSeq([]string{end.Word}, end.Repairs.Names()), " ") + ": " + words(outcome); got != tt.want {
			t.Errorf("%s: got %q, want %q", name, got, tt.want)
		}
	}
}

func TestTheRemedyNamesTheWindowUnlessTheCapWasReached(t *testing.T) {
	for _, tt := range []struct {
		word string
		in   Context
		want bool
	}{
		{"length", atCap, false},
		{"length", belowCap, false},
		{"length", Context{Cap: 50}, false},
		{"length", closed, true},
		{"length", Context{Cap: 50, OutputTokens: 20}, true},
		{"model_context_window_exceeded", atCap, true},
		{"safety", closed, false},
	} {
		c := choice(tt.word, "text")
		end := Resolve(c, tt.in)
		if remedy := Remedy(end.Reason, SuspectsWindow(c, end, tt.in)); strings.Contains(remedy, "context window") != tt.want {
			t.Errorf("%s with %+v: got %q", tt.word, tt.in, remedy)
		}
	}
}
