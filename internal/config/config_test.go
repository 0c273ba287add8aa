package config

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap/zapcore"
	"golang.org/x/text/encoding/unicode"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

const (
	examplePath = "../../config.example.yaml"
	one         = "providers:\n  up:\n    base_url: http://127.0.0.1:1/v1\n"
)

type env map[string]string

func (e env) get(name string) string { return e[name] }

func mustParse(t *testing.T, text string, o Overrides, e env) *Config {
	t.Helper()
	c, err := Parse("c.yaml", []byte(text), o, e.get)
	if err != nil {
		t.Fatalf("%v\nin:\n%s", err, text)
	}
	return c
}

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %+v, want %+v", what, got, want)
	}
}

func nameOf(p *Provider) string {
	if p == nil {
		return ""
	}
	return p.Name
}

func TestExampleShowsTheDefaults(t *testing.T) {
	c, err := Load(examplePath, Overrides{}, env{}.get)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "default", nameOf(c.Default), "openai")
	c.Providers, c.Default, c.Prices, c.Limits.OnExhausted = nil, nil, nil, 0
	c.Listed = nil
	equal(t, "the rest", *c, defaults())
}

func TestEveryKeyIsRead(t *testing.T) {
	c := mustParse(t, `
listen: "[::]:1"
admin_listen: :2
providers:
  up:
    preset: Mistral
    base_url: http://h/v1
    api_key_env: K
    models: a*
    reasons: {ALL_DONE: Stop, refusal: other, null: length, 7: content_filter}
    missing_reason: fail
    strict: yes
    trust_stop: on
    leaked_calls: Ignore
client_keys_env: KEYS
inline_outcome: true
closing_text: |
  Stopped: "budget".
  Ask again.
timeouts: {connect: 1s, first_byte: 2s, first_output: 6s, idle: 3s, stall: 5s, settle: 4s, heartbeat: 0, shutdown: 1m30s}
max_body_bytes: 1_000
limits: {max_iterations: 1, max_output_tokens: 2, max_estimated_cost_usd: 0.1, session_budget_usd: 4, deadline: 5s, on_budget_exhausted: pause}
store: {url: "rediss://u:p@h:1/2", ttl: 2h, max_invocations: 3}
log: {level: DEBUG, format: console}
admin_keys_env: ADMINS
capture: {dir: /var/captures, max_files: 7}
tracing: true
`, Overrides{}, env{"K": "secret\n", "ADMINS": "c", "KEYS": " a, b,,"})

	p := c.Default
	equal(t, "provider", []any{p.Name, p.Preset, p.BaseURL.String(), p.KeyEnv, p.Key, p.Models, p.FailMissing, p.Strict, p.TrustStop, p.IgnoreLeaks},
		[]any{"up", "mistral", "http://h/v1", "K", "secret", []string{"a*"}, true, true, true, true})
	equal(t, "reasons", p.Reasons, normalize.Vocabulary{
		"all_done": normalize.Stop, "refusal": normalize.Other, "null": normalize.Length, "7": normalize.ContentFilter,
	})
	equal(t, "config", *c, Config{
		Listed: []string{"up"}, AdminKeysEnv: "ADMINS", AdminKeys: []string{"c"}, Capture: Capture{Dir: "/var/captures", MaxFiles: 7}, Tracing: true,
		Listen: "[::]:1", AdminListen: ":2", Providers: []*Provider{p}, Default: p,
		ClientKeysEnv: "KEYS", ClientKeys: []string{"a", "b"}, InlineOutcome: true, MaxBodyBytes: 1000,
		ClosingText: "Stopped: \"budget\".\nAsk again.",
		Timeouts: Timeouts{
			call.Timeouts{
				Connect: time.Second, FirstByte: 2 * time.Second, FirstOutput: 6 * time.Second,
				Idle: 3 * time.Second, IdleSet: true, Stall: 5 * time.Second, Settle: 4 * time.Second,
			},
			90 * time.Second,
		},
		Limits: turn.Limits{
			MaxIterations: 1, MaxOutputTokens: 2, MaxCost: price.Dollar / 10, SessionBudget: 4 * price.Dollar,
			Deadline: 5 * time.Second, OnExhausted: turn.OnExhaustedPause,
		},
		Store:    Store{"rediss://u:p@h:1/2", 2 * time.Hour, 3},
		Log:      Log{zapcore.DebugLevel, "console"},
		Warnings: []string{"limits: a cost limit is set without prices or prices_file, so the calls it applies to get 402"},
	})
}

func TestOtherSpellingsOfOneFile(t *testing.T) {
	example := read(t, examplePath)
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(example)
	if err != nil {
		t.Fatal(err)
	}
	const two = "providers:\n  a: {base_url: 'http://h', strict: true}\n  b: {base_url: 'http://h', strict: false}\n"
	for name, same := range map[string][2]string{
		"BOM and CRLF":    {example, "\ufeff" + strings.ReplaceAll(example, "\n", "\r\n")},
		"UTF-16":          {example, utf16},
		"no-break spaces": {example, strings.ReplaceAll(example, " ", "\u00a0")},
		"Latin-1":         {example, "# caf\xe9\n" + example},
		"markers":         {example, "%YAML 1.2\n---\n" + example + "---\n"},
		"only comments":   {"", "# nothing\n"},
		"empty sections":  {"{}", "providers:\ntimeouts:\n  idle:\nlimits: {}\nprices: ~\nclient_keys_env: ''\n"},
		"JSON":            {one, "{\n\t\"providers\": {\n\t\t\"up\": {\"base_url\": \"http://127.0.0.1:1/v1\"}\n\t}\n}"},
		"folded":          {one, "providers:\n  up:\n    base_url: >\n      http://127.0.0.1:1/v1\n"},
		"merge":           {two, "providers:\n  a: &a\n    base_url: !!str http://h\n    strict: true\n  b:\n    strict: false\n    <<: *a\n"},
	} {
		equal(t, name, mustParse(t, same[1], Overrides{}, nil), mustParse(t, same[0], Overrides{}, nil))
	}
}

func TestDefaultProvider(t *testing.T) {
	const two = one + "  groq:\n"
	all := len(presetNames()) - 1 // azure has no address
	for _, c := range []struct {
		text, upstream, want string
		providers            int
	}{
		{"", "", "openai", all},
		{"default_provider: groq", "", "groq", all},
		{"", "http://h", "default", all + 1},
		{one, "", "up", 1},
		{two, "", "", 2},
		{two + "default_provider: groq", "", "groq", 2},
		{two + "default_provider: groq", "http://h", "default", 3},
		{"providers: {default: {strict: true}}", "http://h", "default", 1},
	} {
		got := mustParse(t, c.text, Overrides{Upstream: c.upstream}, nil)
		equal(t, c.text, []any{nameOf(got.Default), len(got.Providers)}, []any{c.want, c.providers})
	}
}

func TestOverridesBeatTheFile(t *testing.T) {
	c := mustParse(t, "listen: 0.0.0.0:1\nadmin_listen: :2\nproviders:\n  default: {base_url: 'http://old', api_key_env: K}\n",
		Overrides{Listen: "localhost:0", AdminListen: "localhost:0", Upstream: "http://new"}, env{"K": "k"})
	equal(t, "settings", []string{c.Listen, c.AdminListen, c.Default.BaseURL.Host, c.Default.Key}, []string{"localhost:0", "localhost:0", "new", "k"})
}

func TestAPresetLendsNoKey(t *testing.T) {
	c, err := Load("", Overrides{Listen: ":1"}, func(name string) string {
		if strings.Contains(name, "KEY") || strings.Contains(name, "TOKEN") {
			t.Errorf("%s was read", name)
		}
		return ""
	})
	if err != nil || slices.ContainsFunc(c.Providers, func(p *Provider) bool { return p.KeyEnv != "" }) {
		t.Errorf("a key is lent, or: %v", err)
	}
}

func TestTrustStopDefaults(t *testing.T) {
	var trusted []string
	for _, p := range mustParse(t, "", Overrides{Upstream: "http://h"}, env{"AZURE_OPENAI_ENDPOINT": "https://h"}).Providers {
		if p.TrustStop {
			trusted = append(trusted, p.Name)
		}
	}
	equal(t, "with no file", trusted, []string{"openai", "azure", "anthropic", "gemini", "vertex", "bedrock"})
	for provider, want := range map[string]bool{
		"openai: {}":                                    true,
		"a: {preset: anthropic}":                        true,
		"azure: {base_url: 'http://h'}":                 true,
		"groq: {trust_stop: true}":                      true,
		"groq: {}":                                      false,
		"openai: {trust_stop: false}":                   false,
		"openai: {base_url: 'http://h'}":                false,
		"a: {base_url: 'http://h'}":                     false,
		"default: {preset: openai}":                     false, // --upstream gives it another address
		"azure: {base_url: 'http://h', trust_stop: no}": false,
	} {
		equal(t, provider, mustParse(t, "providers:\n  "+provider, Overrides{Upstream: "http://h"}, nil).Providers[0].TrustStop, want)
	}
}

func TestWarnings(t *testing.T) {
	c := mustParse(t, one+"    api_key_env: K\n  groq:\n  ollama:\nclient_keys_env: KEYS\n", Overrides{CheckOnly: true}, nil)
	equal(t, "warnings", c.Warnings, []string{
		"c.yaml:7: client_keys_env: KEYS holds no keys here; the proxy will not start without them",
		"c.yaml:4: providers.up.api_key_env: K is not set, so calls to this provider get 401",
		"c.yaml:5: providers.groq: has no api_key_env, and client keys are never relayed, so it gets no key",
		"c.yaml:1: providers: there is no default_provider, so /v1 serves only the models that a provider lists",
	})
}

func TestAnEmptyFileIsAWarning(t *testing.T) {
	for _, text := range []string{"", "\ufeff\r\n", "# listen: :1\n", "---\n"} {
		equal(t, text, mustParse(t, text, Overrides{}, nil).Warnings,
			[]string{"c.yaml: the file has no settings, so every preset is served, with no client keys and no limits"})
	}
	if c, err := Load("", Overrides{}, env{}.get); err != nil || c.Warnings != nil {
		t.Errorf("with no file: %+v, %v", c, err)
	}
}

func TestRoute(t *testing.T) {
	c := mustParse(t, "default_provider: up\n"+one+"  groq: {models: [meta*, 'o?']}\n  xai: {models: ['*llama*']}\n", Overrides{}, nil)
	for model, want := range map[string]string{
		"meta-llama/x": "groq", "o3": "groq", "o3-mini": "up", "a/llama": "xai", "": "up", strings.Repeat("meta", 1000): "up",
	} {
		equal(t, model, nameOf(c.Route(model)), want)
	}
	equal(t, "routes by model", []bool{c.RoutesByModel(), mustParse(t, one, Overrides{}, nil).RoutesByModel()}, []bool{true, false})
	equal(t, "allocations", testing.AllocsPerRun(100, func() { c.Route("a/llama").Target("/v1/chat/completions") }), 0)
}

func TestFilesBesideTheConfig(t *testing.T) {
	public, private, err := ed25519.GenerateKey(nil)
	if err != nil {
		t.Fatal(err)
	}
	cert, err := x509.CreateCertificate(rand.Reader, &x509.Certificate{}, &x509.Certificate{}, public, private)
	if err != nil {
		t.Fatal(err)
	}
	key, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, data := range map[string][]byte{
		"c.pem":  pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert}),
		"k.pem":  pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}),
		"p.json": []byte("\ufeff" + `[{"id":"up","models":[{"id":"m","match":{"contains":""},"prices":{"input_mtok":9}}]}]`),
		"c.yaml": []byte("tls: {cert_file: c.pem, key_file: k.pem}\nprices_file: p.json\nprices:\n" +
			"  a*: {input: 0.1, output: 1}\n  b: {input: 0.1, cached_input: 0, cache_write: 0.25, output: 1}\n"),
	} {
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	c, err := Load(filepath.Join(dir, "c.yaml"), Overrides{}, env{}.get)
	if err != nil {
		t.Fatal(err)
	}
	equal(t, "certificate", c.TLS.Certificate.Certificate, [][]byte{cert})
	tokens := usage.Tokens{Input: 3e6, CachedInput: 1e6, CacheWrite: 1e6, Output: 1e6}
	for model, want := range map[string]string{"a": "1.3", "b": "1.35", "c": "27"} {
		equal(t, model, c.Prices.Lookup(price.Provider{Name: "up"}, model).Cost(tokens, time.Now()).String(), want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(read(f, examplePath))
	for _, c := range badConfigs {
		f.Add(c[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "/dev") || strings.Contains(text, "/proc") {
			return // a config names files to read
		}
		c, err := Parse("c.yaml", []byte(text), Overrides{}, env{}.get)
		if err != nil {
			return
		}
		if len(c.Providers) == 0 {
			t.Fatal("no providers")
		}
		for _, p := range c.Providers {
			if target := p.Target("/v1/x"); !slices.Contains(p.Origins(), target.Origin) || !strings.HasPrefix(target.Prefix+target.Rest, "/") {
				t.Fatalf("%s: %+v", p.Name, target)
			}
		}
	})
}
