package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"os"
	"runtime"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// actAsAgent posts to each of its arguments, which are URLs with variables in them, and with a new key each time.
func actAsAgent() {
	for i, url := range os.Args[2:] {
		request, _ := http.NewRequest(http.MethodPost, os.ExpandEnv(url), strings.NewReader(`{"model":"m"}`))
		request.Header.Set("Authorization", fmt.Sprint("Bearer key-", i))
		if response, err := http.DefaultClient.Do(request); err == nil {
			_, _ = io.Copy(io.Discard, response.Body)
			_ = response.Body.Close()
		}
	}
}

// runAgent returns what run prints, and the paths that the provider is asked for. $URL in env and flags is the provider's.
func runAgent(t *testing.T, replies []fakellm.Reply, env, flags []string, urls ...string) (summary, paths string) {
	t.Helper()
	var requests atomic.Int64
	provider, err := fakellm.Start(func(r *fakellm.Request) fakellm.Script {
		form, n := fakellm.Chat, int(requests.Add(1))
		if strings.HasSuffix(r.URI, "/messages") {
			form = fakellm.Anthropic
		} else if strings.Contains(r.URI, ":generate") {
			form = fakellm.Gemini
		}
		return form.Script(replies[min(n, len(replies))-1], false)
	})
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Close()
	cmd := command(t, "run")
	for _, flag := range flags {
		cmd.Args = append(cmd.Args, strings.ReplaceAll(flag, "$URL", provider.URL))
	}
	cmd.Args = append(append(cmd.Args, "--", cmd.Path, asAgent), urls...)
	for _, variable := range append([]string{"OPENAI_BASE_URL=", "ANTHROPIC_BASE_URL=", "GOOGLE_GEMINI_BASE_URL="}, env...) {
		cmd.Env = append(cmd.Env, strings.ReplaceAll(variable, "$URL", provider.URL))
	}
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, r := range provider.Requests() {
		paths += r.URI + " "
	}
	return string(out), strings.TrimSpace(paths)
}

const (
	asAgent       = "act-as-agent"
	openAICall    = "$OPENAI_BASE_URL/chat/completions"
	anthropicCall = "$ANTHROPIC_BASE_URL/v1/messages"
	geminiCall    = "$GOOGLE_GEMINI_BASE_URL/v1beta/models/m:generateContent"
)

var greeting = fakellm.Reply{Text: []string{"Hi"}, Usage: fakellm.Usage{Input: 10, Output: 100}}

func TestRunSendsEachCallWhereItWouldHaveGone(t *testing.T) {
	onlyOthers := file(t, "providers: {gpu: {base_url: 'http://127.0.0.1:1'}, anthropic: {base_url: 'http://127.0.0.1:1'}}")
	for want, c := range map[string]struct{ env, flags, urls []string }{
		"/chat/completions":      {env: []string{"OPENAI_BASE_URL=$URL"}, urls: []string{openAICall}},
		"/a/v1/chat/completions": {env: []string{"OPENAI_BASE_URL=$URL/a/v1/"}, urls: []string{openAICall}},
		"/a/v1/messages":         {env: []string{"ANTHROPIC_BASE_URL=$URL/a/v1"}, urls: []string{"$ANTHROPIC_BASE_URL/messages"}},
		"/o/chat/completions /a/v1/messages /g/v1beta/models/m:generateContent": {
			env: []string{"OPENAI_BASE_URL=$URL/o", "ANTHROPIC_BASE_URL=$URL/a", "GOOGLE_GEMINI_BASE_URL=$URL/g/"}, flags: []string{"--config", onlyOthers},
		},
		"/v1/chat/completions /v1/messages /v1beta/models/m:generateContent": {env: []string{"OPENAI_BASE_URL=http://127.0.0.1:1"}, flags: []string{"--upstream", "$URL"}},
	} {
		if c.urls == nil {
			c.urls = []string{openAICall, anthropicCall, geminiCall}
		}
		if summary, got := runAgent(t, []fakellm.Reply{greeting}, c.env, c.flags, c.urls...); got != want || !strings.Contains(summary, "nothing needed") {
			t.Errorf("got %q, want %q; %s", got, want, summary)
		}
	}
}

func TestRunSumsUpItsCalls(t *testing.T) {
	config := file(t, "prices: {m: {input: 0, output: 10000}}\nlimits: {session_budget_usd: 3}")
	calling, filtered := greeting, greeting
	calling.Call, filtered.Ending = &fakellm.Call{Name: "f"}, "content_filter"
	got, _ := runAgent(t, []fakellm.Reply{{}, greeting, calling, filtered}, nil, []string{"--upstream", "$URL", "--config", config}, openAICall, openAICall, openAICall, openAICall)
	const want = `finishline: 4 calls, 42 tokens in and 300 out, about $3
  1 call repaired: 1 upgraded
  1 call recovered: 1 empty_output
  1 call lost: 1 content_filter (not_retryable)
  1 call refused: 1 session_budget
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestRunLeavesTheCommandItsStatusAndSignals(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("it needs sh")
	}
	for want, args := range map[int][]string{7: {"sh", "-c", "exit 7"}, 137: {"sh", "-c", "kill -9 $$"}, 127: {"no-such-program"}, 126: {file(t, "")}} {
		cmd := command(t, append([]string{"run"}, args...)...)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != want {
			t.Errorf("%v: got %v, want %d: %s", args, cmd.ProcessState, want, out)
		}
	}
	p := start(t, command(t, "run", "--", "sh", "-c", `trap "exit 5" TERM; echo ready; while :; do sleep 0.1; done`))
	p.until("ready")
	signalled := p.Process.Signal(syscall.SIGTERM)
	p.until("no call")
	if err := cmp.Or(signalled, p.Wait()); p.ProcessState.ExitCode() != 5 {
		t.Errorf("after SIGTERM: %v", err)
	}
}
