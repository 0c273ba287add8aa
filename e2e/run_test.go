package e2e

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

// terminalAgent is a coding agent from agents/package.json, set to take one turn.
type terminalAgent struct {
	program     string // under agents/node_modules
	args        []string
	keyVariable string
}

var (
	codex = terminalAgent{".bin/codex", []string{"exec", "--skip-git-repo-check", "Say hello."}, "CODEX_API_KEY"}
	// The program in .bin is put in place by an install script, and those are not run.
	claudeCode = terminalAgent{
		"@anthropic-ai/claude-code-linux-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude",
		[]string{"-p", "Say hello."}, "ANTHROPIC_API_KEY",
	}
)

// underRun checks the exit status, and returns what the agent and finishline print. It must be called in an [isolated] test.
func (a terminalAgent) underRun(t *testing.T, status int, flags []string, variables ...string) (stdout, stderr string) {
	t.Helper()
	if os.Getpid() != 1 {
		t.Fatal("an agent may run only in an isolated test")
	}
	program, err := filepath.Abs(filepath.Join("agents", "node_modules", a.program))
	must(t, err)
	cmd := exec.CommandContext(bounded(t), binary, slices.Concat([]string{"run"}, flags, []string{"--", program}, a.args)...)
	// Not t.TempDir: the agent's helpers may still be writing when it is removed. The outer test removes these.
	home, err := os.MkdirTemp("", "home")
	must(t, err)
	cmd.Dir, err = os.MkdirTemp("", "work")
	must(t, err)
	cmd.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "TMPDIR=" + os.TempDir(), a.keyVariable + "=" + apiKey}, variables...)
	var out, problems bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &out, &problems, time.Second
	err = cmd.Run()
	t.Logf("standard output:\n%s\nstandard error:\n%s", &out, &problems)
	if got := cmd.ProcessState.ExitCode(); got != status {
		t.Fatalf("the exit status is %d, want %d: %v", got, status, err)
	}
	return out.String(), problems.String()
}

// startNumbered starts a provider that streams reply(n) to its nth model call, from 1.
func startNumbered(t *testing.T, form *fakellm.Form, reply func(n int) fakellm.Reply) (url string, calls *atomic.Int64) {
	t.Helper()
	calls = new(atomic.Int64)
	server, err := fakellm.Start(func(r *fakellm.Request) fakellm.Script {
		if path, _, _ := strings.Cut(r.URI, "?"); path != form.Path(true) {
			return fakellm.Script{Status: 404}
		}
		return form.Script(reply(int(calls.Add(1))), true)
	})
	must(t, err)
	t.Cleanup(server.Close)
	return server.URL, calls
}

func wantText(t *testing.T, printed string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !strings.Contains(printed, text) {
			t.Errorf("%q was not printed", text)
		}
	}
}

func TestRunRecoversATerminalAgentsTurn(t *testing.T) {
	isolated(t, func(t *testing.T) {
		for _, c := range []struct {
			name           string
			agent          terminalAgent
			form           *fakellm.Form
			variable, path string // with no variable, the provider's address is given as --upstream
		}{
			{"codex with --upstream", codex, fakellm.Responses, "", "/v1"},
			{"codex with a variable", codex, fakellm.Responses, "OPENAI_BASE_URL", "/v1"},
			{"claude with --upstream", claudeCode, fakellm.Anthropic, "", ""},
			{"claude with a variable", claudeCode, fakellm.Anthropic, "ANTHROPIC_BASE_URL", ""},
		} {
			t.Run(c.name, func(t *testing.T) {
				url, calls := startNumbered(t, c.form, func(n int) fakellm.Reply {
					if n == 1 {
						return fakellm.Reply{}
					}
					return greeting
				})
				var flags, variables []string
				if c.variable == "" {
					flags = []string{"--upstream", url + c.path}
				} else {
					variables = []string{c.variable + "=" + url + c.path}
				}
				stdout, stderr := c.agent.underRun(t, 0, flags, variables...)
				if strings.TrimSpace(stdout) != wholeGreeting || calls.Load() != 2 {
					t.Errorf("the agent answered %q after %d calls, want %q after 2", stdout, calls.Load(), wholeGreeting)
				}
				// One call shows that the second attempt was the proxy's, and not the agent's.
				wantText(t, stderr, "finishline: 1 call, ", "1 call recovered: 1 empty_output")
			})
		}
	})
}

func TestRunStopsATerminalAgentAtItsBudget(t *testing.T) {
	isolated(t, func(t *testing.T) {
		// A call costs $0.02, so the third crosses the budget.
		const config = "prices:\n  \"*\": {input: 1, output: 10}\nlimits:\n  session_budget_usd: 0.05\n"
		url, calls := startNumbered(t, fakellm.Anthropic, func(n int) fakellm.Reply {
			// The calls differ, so that it is not a loop that stops them.
			call := &fakellm.Call{ID: fmt.Sprint("toolu_", n), Name: "Bash", Arguments: []string{fmt.Sprintf(`{"command":"echo %d"}`, n)}}
			return fakellm.Reply{ID: fmt.Sprint("msg_", n), Call: call, Ending: "tool_use", Usage: fakellm.Usage{Input: 10_000, Output: 1000}}
		})
		_, stderr := claudeCode.underRun(t, 1, []string{"--upstream", url, "--config", writeFile(t, "budget.yaml", []byte(config))})
		if calls.Load() != 3 {
			t.Errorf("the provider got %d calls, want 3", calls.Load())
		}
		wantText(t, stderr, "30000 tokens in and 3000 out, about $0.06", "refused: ", "session_budget")
	})
}

// TestRunInATerminal has clients/terminal.py type into an interactive bash.
func TestRunInATerminal(t *testing.T) {
	provider := startProvider(t)
	provider.Set("", fakellm.Chat.Script(greeting, false))
	for _, scene := range []string{"tty", "ctrl-c", "resize", "ctrl-z", "own-sigtstp", "own-sigstop", "group-sigtstp", "exit-status", "killed", "ctrl-c-in-a-loop"} {
		t.Run(scene, func(t *testing.T) {
			out, err := command(bounded(t), python(), "clients/terminal.py", scene, binary, provider.url+"/v1", wholeGreeting).CombinedOutput()
			if err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// readExamples checks each config that it finds.
func TestConfigsInTheAgentsManual(t *testing.T) { readExamples(t, "agents.md") }
