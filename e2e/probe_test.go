package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"
)

// verdicts has a probe's verdict for each of some checks.
type verdicts = map[string]string

func TestProbeFindsWhatRealServersDo(t *testing.T) {
	const capped, stops, leaks, choice, ask, prefill = "owns up to a cap", "says stop beside calls", "leaks calls", "obeys tool_choice", "ask joins", "prefill joins"
	const untested = "not tested"
	type probeCase struct {
		api        string
		text, call verdicts // with a model that only counts, and with one that only calls
		config     string   // for the first
	}
	for _, test := range []struct {
		kind  serverKind
		cases []probeCase
	}{
		{llamaServer, []probeCase{
			{"chat", verdicts{prefill: "ok"}, verdicts{stops: "ok", choice: "ok"}, "continuation: prefill"},
			{"anthropic", verdicts{prefill: "ok"}, verdicts{stops: "ok"}, "continuation: prefill"},
			{"responses", verdicts{capped: "fault"}, nil, "trust_stop: false"},
		}},
		// Its template closes the last turn, so a prefill starts again. It ignores tool_choice.
		{ollama, []probeCase{
			{"chat", verdicts{prefill: "avoid", choice: "fault"}, verdicts{stops: "ok", choice: "fault"}, "continuation: ask"},
			{"anthropic", verdicts{prefill: "avoid", choice: "fault"}, verdicts{stops: "ok", choice: "fault"}, "continuation: ask"},
			{"responses", verdicts{capped: "fault", choice: "fault"}, verdicts{choice: "fault"}, "trust_stop: false"},
			{"ollama", verdicts{choice: untested}, verdicts{choice: untested}, "continuation: ask"},
		}},
	} {
		t.Run(test.kind.preset, func(t *testing.T) {
			t.Parallel()
			teller, caller := test.kind.start(t, model{words: numberedWords(60), repeats: true}), test.kind.start(t, toolCaller)
			for _, c := range test.cases {
				t.Run(c.api, func(t *testing.T) {
					want := verdicts{"gives reasons": "ok", "gives usage": "ok", capped: "ok", leaks: untested, ask: "ok", prefill: untested}
					maps.Copy(want, c.text)
					if config := test.kind.probe(t, teller, c.api, want); !strings.Contains(config, c.config) {
						t.Errorf("no %q in:\n%s", c.config, config)
					}
					want = verdicts{capped: untested, stops: untested, leaks: "ok"}
					maps.Copy(want, c.call)
					test.kind.probe(t, caller, c.api, want)
				})
			}
		})
	}
}

// probe checks a probe's verdicts, and returns its config once that has passed finishline check.
func (k serverKind) probe(t *testing.T, server *modelServer, api string, want verdicts) string {
	t.Helper()
	given := writeFile(t, "given.yaml", fmt.Appendf(nil, "providers: {local: {preset: %s, base_url: %q}}", k.preset, server.url+"/v1"))
	var progress bytes.Buffer
	cmd := command(bounded(t), binary, "probe", "local", "--config", given, "--model", modelName, "--api", api, "--json")
	cmd.Stderr = &progress
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%v:\n%s", err, &progress)
	}
	var report struct {
		Findings []struct{ Check, Verdict string }
		Config   string
	}
	must(t, json.Unmarshal(out, &report))
	got := verdicts{}
	for _, f := range report.Findings {
		got[f.Check] = f.Verdict
	}
	for check, verdict := range want {
		if got[check] != verdict {
			t.Errorf("%s: got %q, want %q in:\n%s", check, got[check], verdict, out)
		}
	}
	if out, err := command(bounded(t), binary, "check", writeFile(t, "found.yaml", []byte(report.Config))).CombinedOutput(); err != nil {
		t.Errorf("check: %v\n%s\n%s", err, out, report.Config)
	}
	return report.Config
}
