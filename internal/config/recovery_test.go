package config

import (
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/normalize"
)

// spare is a second provider, after one.
const spare = "  spare:\n    base_url: http://127.0.0.1:2/v1\ndefault_provider: up\n"

func TestAProvidersRecoverKeysWinOneByOne(t *testing.T) {
	const top = "recover: {attempts: 4, hold: All, continue: yes}\n"
	inherited := normalize.Recovery{Attempts: 4, Hold: normalize.HoldAll, Continue: true}
	full := normalize.Recovery{Attempts: 3, Hold: normalize.HoldCalls, Continue: true, LiftCalls: true, CheckCalls: true, StopLoops: true}
	for _, c := range []struct {
		text string
		o    Overrides
		want normalize.Recovery
	}{
		{one, Overrides{}, normalize.Recovery{}},
		{top, Overrides{}, inherited},
		{top, Overrides{Upstream: "http://127.0.0.1:1"}, inherited},
		{one + "    recover:\n" + top, Overrides{}, inherited},
		{one + "    recover: {hold: none, lift_calls: true}\n" + top, Overrides{}, normalize.Recovery{Attempts: 4, Continue: true, LiftCalls: true}},
		{one + "    recover: {attempts: 1, hold: none, continue: false}\n" + top, Overrides{}, normalize.Recovery{}},
		{"recover: {hold: reasoning}", Overrides{}, normalize.Recovery{Hold: normalize.HoldReasoning}},
		{one + "    recover: {hold: Reasoning}\n", Overrides{Hold: "all"}, normalize.Recovery{Hold: normalize.HoldReasoning}},
		{"", Overrides{Hold: "reasoning"}, normalize.Recovery{Hold: normalize.HoldReasoning}},
		{one + top, Overrides{Hold: "None"}, normalize.Recovery{Attempts: 4, Continue: true}},
		{top, Overrides{Recover: true, Hold: "reasoning"}, normalize.Recovery{Attempts: 3, Hold: normalize.HoldReasoning, Continue: true, LiftCalls: true, CheckCalls: true, StopLoops: true}},
		{"", Overrides{Recover: true}, full},
		{one + top, Overrides{Recover: true}, full},
		{one + "    recover: {attempts: 5, continue: false}\n", Overrides{Recover: true}, normalize.Recovery{Attempts: 5, Hold: normalize.HoldCalls, LiftCalls: true, CheckCalls: true, StopLoops: true}},
		{"recover: {check_calls: true, stop_loops: true}", Overrides{}, normalize.Recovery{CheckCalls: true, StopLoops: true}},
	} {
		equal(t, c.text, mustParse(t, c.text, c.o, nil).Default.Recover, c.want)
	}
}

func TestFallbacks(t *testing.T) {
	for text, want := range map[string][]Fallback{
		"":                                 nil,
		"[]":                               nil,
		"spare":                            {{"spare", ""}},
		"{provider: spare, model: 4.10}":   {{"spare", "4.10"}},
		"[spare, default]":                 {{"spare", ""}, {"default", ""}},
		"[{provider: up, model: 'a/b:c'}]": {{"up", "a/b:c"}},
		"\n    - provider: spare\n      model: big\n    - provider: spare\n      model:": {{"spare", "big"}, {"spare", ""}},
	} {
		c := mustParse(t, one+"    fallbacks: "+text+"\n"+spare, Overrides{Upstream: "http://127.0.0.1:3", Recover: true}, nil)
		equal(t, text, c.Providers[0].Fallbacks, want)
		equal(t, "warnings", c.Warnings, nil)
	}
}

func TestContinuation(t *testing.T) {
	for text, want := range map[string][2]bool{
		"":                                       {false, false},
		"default_provider: vllm":                 {true, false},
		"providers: {sglang: {}}":                {true, false},
		"providers: {gpu: {preset: llamacpp}}":   {true, false},
		"providers: {ollama: {}}":                {false, false},
		"providers: {vllm: {continuation: ask}}": {false, false},
		one + "    continuation: Prefill":        {true, true},
	} {
		p := mustParse(t, text, Overrides{}, nil).Default
		equal(t, text, [2]bool{p.PrefillChat, p.PrefillMessages}, want)
	}
}

func TestOnlyTheLocalPresetsStoreNothing(t *testing.T) {
	var names []string
	for _, p := range mustParse(t, "", Overrides{Upstream: "http://127.0.0.1:1"}, nil).Providers {
		if p.StoresNothing {
			names = append(names, p.Preset)
		}
	}
	equal(t, "presets", slices.Compact(names), []string{"ollama", "vllm", "sglang", "llama.cpp", "lmstudio", "tgi"})
}

func TestRecoveryWarnings(t *testing.T) {
	const three = "recover: {attempts: 3}\n"
	for _, c := range [][2]string{
		{"recover: {continue: true}", "c.yaml:1: recover: continue has no effect with one attempt"},
		{one + "    recover: {continue: true}\n", "c.yaml:4: providers.up.recover: continue has no effect"},
		{one + "    recover: {attempts: 1}\nrecover: {attempts: 2, continue: true}", "c.yaml:4: providers.up.recover: continue has no effect"},
		{one + "    recover: {attempts: 2}\nrecover: {continue: true}", ""},
		{"recover: {hold: all, lift_calls: true}", ""},
		{one + "    fallbacks: [spare]\n" + spare, "c.yaml:4: providers.up.fallbacks: has no effect with one attempt"},
		{one + "    fallbacks: [spare, {provider: up, model: m}]\n" + spare + "recover: {attempts: 2}", "c.yaml:4: providers.up.fallbacks: with 2 attempts, a call asks at most 1 of these 2"},
		{one + "    fallbacks: [groq]\n  groq:\n" + spare + three, "c.yaml:4: providers.up.fallbacks: groq has no api_key_env"},
		{one + "    fallbacks: [groq, vllm]\n  vllm:\n  groq: {api_key_env: K}\n" + spare + three, ""},
		{"providers: {groq: {fallbacks: [{provider: groq, model: m}]}}\n" + three, ""},
	} {
		got := strings.Join(mustParse(t, c[0], Overrides{}, env{"K": "k"}).Warnings, "\n")
		if !strings.HasPrefix(got, c[1]) || strings.Contains(got, "\n") || c[1] == "" && got != "" {
			t.Errorf("%q:\n got %s\nwant %s", c[0], got, c[1])
		}
	}
}
