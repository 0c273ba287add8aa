package e2e

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"
)

// modelName is what a request calls the model of any modelServer.
const modelName = "tiny"

// modelServer is a real inference server with one model, on loopback.
type modelServer struct {
	endpoint
	*process
}

// startLlamaServer returns once llama.cpp's server has loaded m.
func startLlamaServer(t *testing.T, m model) *modelServer {
	t.Helper()
	address := freeAddresses(t, 1)[0]
	host, port, err := net.SplitHostPort(address)
	must(t, err)
	// There are two slots for n: 2, and each gets half of the context.
	cmd := command(t.Context(), "llama-server", "--offline", "--host", host, "--port", port,
		"--model", m.write(t), "--alias", modelName, "--jinja", "--threads", "1", "--no-warmup",
		"--parallel", "2", "--ctx-size", strconv.Itoa(2*m.context()))
	s := &modelServer{endpoint: newEndpoint(t, "http://"+address, nil), process: start(t, cmd)}
	s.awaitListener(t, address)
	eventually(t, "llama-server has loaded the model", func() bool {
		return s.send(t, http.MethodGet, "/health", "", nil).status == http.StatusOK
	})
	return s
}

// ollamaTemplate is chatTemplate in the language that Ollama reads.
const ollamaTemplate = `{{ if .Tools }}<|im_start|>system
<tools>{{ range .Tools }}{{ .Function }}{{ end }}</tools><|im_end|>
{{ end }}{{ range .Messages }}<|im_start|>{{ .Role }}
REASONING{{ .Content }}{{ if .ToolCalls }}<tool_call>
{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
{{ end }}</tool_call>{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`

const ollamaReasoning = `{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}`

// startOllama returns once Ollama has loaded m.
func startOllama(t *testing.T, m model) *modelServer {
	t.Helper()
	address, home := freeAddresses(t, 1)[0], t.TempDir()
	settings := []string{"HOME=" + home, "OLLAMA_MODELS=" + home, "OLLAMA_HOST=" + address, "OLLAMA_NO_CLOUD=1"}
	// The test's context would end Ollama before the clean-up has found its runner.
	serve := command(context.WithoutCancel(t.Context()), "ollama", "serve")
	serve.Env = append(serve.Env, settings...)
	s := &modelServer{endpoint: newEndpoint(t, "http://"+address, nil), process: start(t, serve)}
	t.Cleanup(func() { s.crash(t) })
	s.awaitListener(t, address)

	modelfile := fmt.Appendf(nil, "FROM %s\nTEMPLATE \"\"\"%s\"\"\"\nPARAMETER num_thread 1\nPARAMETER num_ctx %d\n",
		m.write(t), m.template(ollamaTemplate, ollamaReasoning), m.context())
	create := command(bounded(t), "ollama", "create", modelName, "--file", writeFile(t, "Modelfile", modelfile))
	create.Env = append(create.Env, settings...)
	if out, err := create.CombinedOutput(); err != nil {
		t.Fatalf("ollama create: %v\n%s", err, out)
	}
	// A request with no prompt starts the runner, so that crash can find it.
	loaded := s.send(t, http.MethodPost, ollamaGenerateAPI.path, ollamaGenerateAPI.request("", false), nil)
	if loaded.status != http.StatusOK {
		t.Fatalf("Ollama did not load the model: %+v", loaded)
	}
	return s
}

// crash kills the server, and then any process in which it ran the model.
func (s *modelServer) crash(t *testing.T) {
	t.Helper()
	select {
	case <-s.exited:
		return
	default:
	}
	_ = s.cmd.Process.Signal(syscall.SIGSTOP) // so that its answer does not end while the runners are found
	runners := s.runners(t)
	_ = s.cmd.Process.Kill() // s.kill would wait for the runners, which share its log
	killAll(runners)
	<-s.exited
}

// crashRunner kills the process in which Ollama runs the model, as a lack of memory would.
func (s *modelServer) crashRunner(t *testing.T) {
	t.Helper()
	runners := s.runners(t)
	if len(runners) == 0 {
		t.Fatal("the server has no runner")
	}
	killAll(runners)
}

func (s *modelServer) runners(t *testing.T) (children []*os.Process) {
	t.Helper()
	pgrep := command(context.WithoutCancel(t.Context()), "pgrep", "-P", strconv.Itoa(s.cmd.Process.Pid))
	out, err := pgrep.Output()
	if pgrep.ProcessState.ExitCode() != 1 { // which means that there are none
		must(t, err)
	}
	for field := range strings.FieldsSeq(string(out)) {
		pid, err := strconv.Atoi(field)
		must(t, err)
		child, err := os.FindProcess(pid)
		must(t, err)
		children = append(children, child)
	}
	return children
}

func killAll(processes []*os.Process) {
	for _, p := range processes {
		_ = p.Kill() // it may have exited already
	}
}
