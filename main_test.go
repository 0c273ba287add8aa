package main

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// asCommand makes the test binary act as finishline.
const asCommand = "TEST_AS_FINISHLINE"

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == asAgent {
		actAsAgent()
		return
	}
	if os.Getenv(asCommand) != "" {
		main()
		return
	}
	m.Run()
}

func command(t *testing.T, args ...string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0")
	return cmd
}

func file(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	rewrite(t, path, content)
	return path
}

func rewrite(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// process is a running command whose output is read as it comes.
type process struct {
	*exec.Cmd
	t     *testing.T
	lines *bufio.Scanner
}

func start(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	out, err := cmd.StdoutPipe()
	cmd.Stderr = cmd.Stdout
	if err != nil || cmd.Start() != nil {
		t.Fatal("cannot start", cmd, err)
	}
	overdue := time.AfterFunc(time.Minute, func() { _ = cmd.Process.Kill() })
	t.Cleanup(func() { overdue.Stop(); _ = cmd.Wait() })
	return &process{cmd, t, bufio.NewScanner(out)}
}

// until returns the output up to and including the first line that has text.
func (p *process) until(text string) (all, last string) {
	p.t.Helper()
	for p.lines.Scan() {
		all += p.lines.Text() + "\n"
		if strings.Contains(p.lines.Text(), text) {
			return all, p.lines.Text()
		}
	}
	p.t.Fatalf("no %q in:\n%s", text, all)
	return "", ""
}

func post(t *testing.T, url, body string) string {
	t.Helper()
	response, err := http.Post(url, "application/json", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(answer)
}

func TestCommandsThatExit(t *testing.T) {
	saved := string(fakellm.Chat.Whole(fakellm.Reply{Text: []string{"Hi"}, Ending: "MAX_TOKENS"}))
	for _, test := range []struct {
		args   []string
		status int
		want   string
	}{
		{[]string{"--version"}, 0, "finishline "},
		{[]string{"explain", "--version"}, 0, "finishline "},
		{[]string{"-h"}, 0, "Commands:"},
		{[]string{"check", "--help"}, 0, "Usage: finishline check"},
		{[]string{"version"}, 0, "finishline "},
		{[]string{"help"}, 0, "  version  Print"},
		{[]string{"help", "version"}, 0, "Commands:"},
		{[]string{"help", "explain"}, 0, "--request FILE"},
		{[]string{"help", "chekc"}, 2, "unexpected argument chekc"},
		{[]string{"check", file(t, "providers:\n  groq:\n")}, 0, "is valid; providers: 1"},
		{[]string{"check", file(t, "")}, 0, "every preset is served"},
		{[]string{"check", "help"}, 1, "help: "},
		{[]string{"check", "a.yaml", "b.yaml"}, 2, "unexpected argument b.yaml"},
		{[]string{"check", "a.yaml", "--config", "b.yaml"}, 2, "different files"},
		{[]string{"explain", file(t, `{"choices":[{"message":{},"finish_reason":"stop"}]}`), "--request", file(t, `{"stop":"."}`)}, 0, "completed, end_turn"},
		{[]string{"explain", "-", "--request", file(t, "{")}, 1, "file: not the body of a request: line 1"},
		{[]string{"explain", "-", "--request", "absent.json"}, 2, "--request: open absent.json"},
		{[]string{"explain", "-", "--request", "-"}, 2, "cannot both"},
		{[]string{"check"}, 2, "missing flags: --config"},
		{[]string{"explain"}, 2, "<file>"},
		{[]string{"explain", "absent.json"}, 2, "absent.json"},
		{[]string{"demo", "--config", "x"}, 2, "unknown flag"},
		{[]string{"--config", "x", "check"}, 2, "unexpected argument check"},
		{[]string{"serve", "--config=absent.yaml"}, 1, "absent.yaml"},
		{[]string{"--config=absent.yaml", "serve"}, 2, "unexpected argument serve"},
		{[]string{"check", "--config", file(t, "providers:\n  groq:\n")}, 0, "is valid"},
		{[]string{"check", "--config", file(t, "timeouts:\n  idle: 30\n")}, 1, `:2: timeouts.idle: "30": needs a unit`},
		{[]string{"--config", "absent.yaml"}, 1, "absent.yaml"},
		{[]string{"explain", file(t, saved)}, 0, `length (the provider said "MAX_TOKENS")`},
		{[]string{"explain", "--json", "-"}, 0, `"stop_reason":"max_output_tokens"`},
		{[]string{"explain", file(t, "{}")}, 1, "add --api"},
		{[]string{"explain", file(t, "{}"), "--api=chat"}, 0, "malformed"},
	} {
		cmd := command(t, test.args...)
		cmd.Stdin = strings.NewReader(saved)
		if out, _ := cmd.CombinedOutput(); cmd.ProcessState.ExitCode() != test.status || !strings.Contains(string(out), test.want) {
			t.Errorf("%q: got status %d and %q, want %d and %q", test.args, cmd.ProcessState.ExitCode(), out, test.status, test.want)
		}
	}
}

func TestRecoverComesFromTheFlagOrElseTheVariable(t *testing.T) {
	const off, on = "no effect with one attempt", "at most 2 of these 3"
	path := file(t, "providers:\n  vllm: {fallbacks: [tgi, sglang, ollama]}\n  tgi:\n  sglang:\n  ollama:\n")
	for _, test := range []struct{ variable, args, want string }{
		{"", "check", off},
		{"", "check --recover", on},
		{"1", "check", on},
		{"Yes", "check", on},
		{"false", "check", off},
		{"true", "check --recover=false", off},
		{"off", "check --recover", on},
		{"3", "check", `FINISHLINE_RECOVER: "3": must be true or false`},
		{"", "--recover --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0", on},
	} {
		t.Run(test.variable+" "+test.args, func(t *testing.T) {
			cmd := command(t, strings.Fields(test.args)...)
			cmd.Env = append(cmd.Env, "FINISHLINE_CONFIG="+path, "FINISHLINE_RECOVER="+test.variable)
			start(t, cmd).until(test.want)
		})
	}
}

func TestHoldComesFromTheFlagOrElseTheVariable(t *testing.T) {
	const serve, bad = "serve --listen 127.0.0.1:0 --admin-listen 127.0.0.1:0", `--hold: "text": must be none, calls, reasoning or all`
	path := file(t, "providers:\n  vllm:\n")
	for _, test := range []struct{ variable, args, want string }{
		{"", "check --recover --hold reasoning", "is valid"},
		{"Reasoning", "check", "is valid"},
		{"text", "check --hold all", "is valid"},
		{"text", "check", bad},
		{"all", "check --recover --hold text", bad},
		{"text", serve, bad},
		{"", serve + " --hold text", bad},
		{"", serve + " --hold reasoning", "listening"},
	} {
		t.Run(test.variable+" "+test.args, func(t *testing.T) {
			cmd := command(t, strings.Fields(test.args)...)
			cmd.Env = append(cmd.Env, "FINISHLINE_CONFIG="+path, "FINISHLINE_HOLD="+test.variable)
			start(t, cmd).until(test.want)
		})
	}
}

func TestCheckReadsTheTracingVariables(t *testing.T) {
	for _, test := range []struct {
		config, variables string
		status            int
		want              string
	}{
		{"tracing: true", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", 1, "tracing: OTEL_EXPORTER_OTLP_PROTOCOL: only http/protobuf"},
		{"tracing: true", "OTEL_BSP_SCHEDULE_DELAY=5s", 0, "warning: OTEL_BSP_SCHEDULE_DELAY is ignored; it must be a whole number"},
		{"tracing: true", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc OTEL_SDK_DISABLED=true", 0, "is valid"},
		{"tracing: false", "OTEL_EXPORTER_OTLP_PROTOCOL=grpc", 0, "is valid"},
	} {
		cmd := command(t, "check", file(t, test.config))
		cmd.Env = append(cmd.Env, strings.Fields(test.variables)...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != test.status || !strings.Contains(string(out), test.want) {
			t.Errorf("%+v: got status %d and %q", test, cmd.ProcessState.ExitCode(), out)
		}
	}
}

func TestABadTracingVariableLeavesTheLogJSON(t *testing.T) {
	cmd := command(t, "--config", file(t, "tracing: true"), "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, "OTEL_TRACES_SAMPLER=some", "OTEL_RESOURCE_ATTRIBUTES=team", "OTEL_EXPORTER_OTLP_HEADERS=a=1,")
	log, _ := start(t, cmd).until("listening")
	if n := strings.Count(log, "a tracing variable is ignored"); n != 2 {
		t.Errorf("%d warnings, want 2, in:\n%s", n, log)
	}
	for line := range strings.Lines(log) {
		if !gjson.Valid(line) {
			t.Errorf("a line is not JSON: %q", line)
		}
	}
}

func TestServeReloadsOnSIGHUPAndStopsOnSIGTERM(t *testing.T) {
	provider, err := fakellm.Start(fakellm.Always(fakellm.Chat.Script(fakellm.Reply{Text: []string{"Hi"}, Ending: "all_done"}, false)))
	if err != nil {
		t.Fatal(err)
	}
	defer provider.Close()
	// Neither the file's addresses nor the variable's could be listened on.
	config := "listen: 192.0.2.1:1\nadmin_listen: 192.0.2.1:2\nproviders:\n  local:\n    base_url: " + provider.URL + "\n"
	path := file(t, config)
	cmd := command(t, "--listen", "127.0.0.1:0")
	cmd.Env = append(cmd.Env, "FINISHLINE_CONFIG="+path, "FINISHLINE_LISTEN=192.0.2.1:3", "FINISHLINE_ADMIN_LISTEN=127.0.0.1:0")
	p := start(t, cmd)
	_, line := p.until("listening")
	wantReason := func(want string) {
		t.Helper()
		body := post(t, "http://"+gjson.Get(line, "address").Str+"/v1/chat/completions", `{"model":"m"}`)
		if gjson.Get(body, "choices.0.finish_reason").Str != want {
			t.Errorf("want %s in %s", want, body)
		}
	}
	wantReason("all_done")
	if runtime.GOOS == "windows" {
		return // it has neither signal
	}
	for _, step := range [][2]string{{"    reasons: {all_done: stop}\n", "reloaded"}, {"    strickt: true\n", "strickt"}} {
		rewrite(t, path, config+step[0])
		_ = p.Process.Signal(syscall.SIGHUP)
		p.until(step[1])
		wantReason("stop")
	}
	_ = p.Process.Signal(syscall.SIGTERM)
	p.until("stopped")
	if p.Wait() != nil {
		t.Errorf("it ended with %v", p.ProcessState)
	}
}

func TestDemoShowsEachFaultAndKeepsServing(t *testing.T) {
	out, _ := start(t, command(t, "demo", "--listen", "127.0.0.1:0", "--admin-listen", "127.0.0.1:0")).until("Serving on")
	for _, want := range []string{
		`direct +a call of get_weather, finish_reason "stop"\n +finishline +a call of get_weather, finish_reason "tool_calls"\n +outcome +waiting`,
		`"MAX_TOKENS"\n +finishline .*"length"\n +outcome +incomplete`,
		`finishline .*"gpu_preempted"\n +outcome +failed`,
		`"length", then "stop"\n +finishline .*finish_reason "length"\n`,
		`no error\n +finishline .*then an error.*\n +outcome .*cut`,
		`rained", finish_reason "stop"\n +outcome +completed, interrupted`,
		`call 4 +"", finish_reason "length"\n +outcome +incomplete, max_iterations`,
		`finishline_repairs_total.*repair="upgraded"} 1`,
	} {
		if !regexp.MustCompile(want).MatchString(out) {
			t.Errorf("no %s in:\n%s", want, out)
		}
	}
	curl := regexp.MustCompile(`curl -i (\S+) -d '(.*)'`).FindStringSubmatch(out)
	if curl == nil || !strings.Contains(post(t, curl[1], curl[2]), `"finish_reason":"tool_calls"`) {
		t.Errorf("the curl line %q does not show a repair", curl)
	}
}
