package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

const probeKey = "sk-probe-0123456789abcdef"

func startProbed(t *testing.T, choose func(*fakellm.Request) fakellm.Script) *fakellm.Server {
	t.Helper()
	server, err := fakellm.Start(choose)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Close)
	return server
}

func saysHi(r *fakellm.Request) fakellm.Script {
	return fakellm.Chat.Script(fakellm.Reply{Text: []string{"Hi"}}, gjson.GetBytes(r.Body, "stream").Bool())
}

func runProbe(t *testing.T, args ...string) (stdout, stderr string, status int) {
	t.Helper()
	var out, errs bytes.Buffer
	cmd := command(t, append([]string{"probe"}, args...)...)
	cmd.Env = append(cmd.Env, "OPENAI_API_KEY=sk-vendor", "PROBE_KEY="+probeKey, "TWO_LINES=a\nb")
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run() // the status says how it ended
	if strings.Contains(out.String()+errs.String(), probeKey) {
		t.Errorf("%q printed the key:\n%s%s", args, &out, &errs)
	}
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

func TestProbeSendsOnlyTheKeyThatItIsGiven(t *testing.T) {
	for _, test := range []struct{ config, args, want string }{
		{"", "--upstream URL", ""},
		{"", "--upstream URL --key-env PROBE_KEY", "Bearer " + probeKey},
		{"openai: {base_url: URL}", "openai", ""},
		{"gpu: {base_url: URL, api_key_env: PROBE_KEY}", "gpu --key-env OPENAI_API_KEY", "Bearer " + probeKey},
		{"default: {base_url: URL/other, api_key_env: PROBE_KEY}", "--upstream URL", ""},
	} {
		server := startProbed(t, saysHi)
		config := file(t, strings.ReplaceAll("providers:\n  "+test.config, "URL", server.URL))
		args := append(strings.Fields(strings.ReplaceAll(test.args, "URL", server.URL)), "--model", "m", "--config", config)
		if _, stderr, status := runProbe(t, args...); status != 0 || len(server.Requests()) == 0 {
			t.Fatalf("%+v: status %d:\n%s", test, status, stderr)
		}
		for _, r := range server.Requests() {
			if got := r.Header.Get("Authorization"); got != test.want {
				t.Errorf("%+v: sent %q", test, got)
			}
		}
	}
}

func TestProbePrintsATableAndAConfigThatPassesCheck(t *testing.T) {
	server := startProbed(t, saysHi)
	stdout, stderr, _ := runProbe(t, "--upstream", server.URL, "--model", "m")
	table, config, _ := strings.Cut(stdout, "\n#")
	if !strings.HasPrefix(stderr, "Sending at most 20 small requests, which may be billed") || !strings.Contains(table, "\nnot tested  leaks calls") {
		t.Errorf("got:\n%s%s", stderr, stdout)
	}
	if out, err := command(t, "check", file(t, "#"+config)).CombinedOutput(); err != nil || !strings.HasSuffix(string(out), "providers: 1\n") {
		t.Errorf("check: %v: %s", err, out)
	}
	stdout, _, _ = runProbe(t, "--upstream", server.URL, "--model", "m", "--json")
	if !gjson.Valid(stdout) || gjson.Get(stdout, "findings.0.verdict").Str != "ok" || !strings.HasSuffix(config, gjson.Get(stdout, "config").Str) {
		t.Errorf("got %s", stdout)
	}
}

func TestProbeSaysWhatIsWrongInItsLastLine(t *testing.T) {
	denies := startProbed(t, func(r *fakellm.Request) fakellm.Script {
		return fakellm.Script{Status: 401, Parts: [][]byte{[]byte("wrong key: " + r.Header.Get("Authorization"))}}
	})
	unset := file(t, fmt.Sprintf("providers: {gpu: {base_url: %q, api_key_env: PROBE_UNSET}}", denies.URL))
	for _, test := range []struct {
		args   string
		status int
		want   string
	}{
		{"--model m", 2, "either a provider or --upstream"},
		{"gpu --upstream URL --model m", 2, "either a provider or --upstream"},
		{"--upstream URL", 2, "--model"},
		{"grok --model m", 2, "groq"},
		{"--upstream URL --model m --api cohere", 2, "--api: must be chat"},
		{"--upstream URL --model m --key-env " + probeKey, 2, "variable that is set"},
		{"--upstream URL --model m --key-env TWO_LINES", 2, "line break"},
		{"--upstream nowhere --model m", 1, "must start with http"},
		{"gpu --model m --config FILE", 1, "PROBE_UNSET"},
		{"--upstream URL --model m", 1, "no key was sent"},
		{"--upstream URL --model m --key-env PROBE_KEY", 1, "the key in PROBE_KEY was refused"},
	} {
		stdout, stderr, status := runProbe(t, strings.Fields(strings.NewReplacer("URL", denies.URL, "FILE", unset).Replace(test.args))...)
		lines := strings.Split(strings.TrimSpace(stderr), "\n")
		if status != test.status || stdout != "" || !strings.Contains(lines[len(lines)-1], test.want) {
			t.Errorf("%s: status %d, want %d and %q:\n%s%s", test.args, status, test.status, test.want, stdout, stderr)
		}
	}
}

func TestProbeStopsAtAnInterrupt(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows cannot send the signal")
	}
	server := startProbed(t, fakellm.Always(fakellm.Script{End: fakellm.Hang}))
	p := start(t, command(t, "probe", "--upstream", server.URL, "--model", "m"))
	p.until("a whole answer")
	if _, err := server.Await(t.Context(), 0); err != nil || p.Process.Signal(os.Interrupt) != nil {
		t.Fatal("cannot interrupt the first request", err)
	}
	p.until("stopped after 1 of 20 requests")
	if p.Wait() == nil {
		t.Error("the exit status is 0")
	}
}
