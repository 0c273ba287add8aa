package e2e

import (
	"cmp"
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"

	"github.com/finishline/finishline/internal/fakellm"
)

var record = flag.Bool("record", false, "rewrite ../proxy/testdata/recorded with what the real servers send")

var (
	storyteller = model{words: []string{"Once", " upon", " a time", " there", " lived", " a fox."}}
	toolCaller  = model{words: []string{
		"<tool_call>", "\n{\"name\": \"", `weather", `, `"arguments": `, `{"city": `, `"Par`, `is"}`, "}\n", "</tool_call>",
	}}
	// counter says " w0. w1. w2." and so on, for long enough to be stopped half-way.
	counter = model{words: numberedWords(250), slow: true}
)

func numberedWords(n int) (words []string) {
	for i := range n {
		words = append(words, fmt.Sprintf(" w%d.", i))
	}
	return words
}

const (
	ampleCap  = 300
	capInText = 3 // after " a time"
	capInCall = 6 // after `"Par`
)

// serverKind is one make of server.
type serverKind struct {
	preset string
	start  func(*testing.T, model) *modelServer
	apis   []api
	// hasRunner says that the model runs in a child process, which can die alone.
	hasRunner bool
	// exceptions has the results that differ from a case's usual one, by "API/case".
	exceptions map[string]verdict
}

// verdict is what the proxy must make of a response.
type verdict struct {
	outcome string
	// edit is text that the caller gets and the server did not send. With none, the bytes pass unchanged.
	edit string
}

var (
	completed  = verdict{outcome: "completed end_turn"}
	capped     = verdict{outcome: "incomplete max_output_tokens"}
	waiting    = verdict{outcome: "waiting"}
	cappedCall = verdict{outcome: "failed budget_exceeded"}
	overflowed = verdict{outcome: "failed context_window_exceeded"}
	cut        = verdict{outcome: "failed provider_error cut", edit: "stopped before its end"}
	dropped    = verdict{outcome: "failed provider_error", edit: "provider_error"}
	reported   = verdict{outcome: "failed provider_error"}
)

// capWritten is the edit where a server hides its cap, as both do in Responses.
const capWritten = `"reason":"max_output_tokens"`

var llamaServer = serverKind{
	preset: "llama.cpp", start: startLlamaServer,
	apis: []api{chatAPI, completionsAPI, responsesAPI, messagesAPI},
	exceptions: map[string]verdict{
		"responses/cap in text":   {capped.outcome, capWritten},
		"responses/cap in a call": {cappedCall.outcome, capWritten},
	},
}

var ollama = serverKind{
	preset: "ollama", start: startOllama,
	apis:      []api{chatAPI, completionsAPI, responsesAPI, messagesAPI, ollamaChatAPI, ollamaGenerateAPI},
	hasRunner: true,
	exceptions: map[string]verdict{
		"responses/cap in text": {capped.outcome, capWritten},

		// Ollama drops an unfinished call, so only the cap shows.
		"chat/cap in a call":      capped,
		"responses/cap in a call": {capped.outcome, capWritten},
		"messages/cap in a call":  capped,
		"api-chat/cap in a call":  capped,

		// Under /v1 it ignores truncate, and shortens the prompt with no sign on the wire.
		"chat/overflow":        completed,
		"completions/overflow": completed,
		"responses/overflow":   completed,
		"messages/overflow":    completed,

		// Only its own API has an error for a runner that died.
		"api-chat/runner killed":     reported,
		"api-generate/runner killed": reported,
	},
}

func TestRealServers(t *testing.T) {
	for _, kind := range []serverKind{llamaServer, ollama} {
		t.Run(kind.preset, func(t *testing.T) {
			t.Parallel()
			teller, caller := kind.front(t, storyteller), kind.front(t, toolCaller)
			for _, a := range kind.apis {
				t.Run(a.name, func(t *testing.T) {
					s := &survey{kind: kind, api: a}
					s.text(t, teller)
					if a.tools != nil {
						s.calls(t, caller)
					}
					s.crashes(t)
					if *record && !t.Failed() {
						s.save(t)
					}
				})
			}
		})
	}
}

// front is a real server, with a recorder and then the proxy before it.
type front struct {
	server   *modelServer
	recorder *recorder
	proxy    *proxy
}

func (k serverKind) front(t *testing.T, m model) front {
	t.Helper()
	server := k.start(t, m)
	recorder := startRecorder(t, server.endpoint)
	return front{server, recorder, startProxyWith(t, onlyProvider(k.preset, recorder.url+"/v1"))}
}

// survey puts one API of one server through each kind of ending.
type survey struct {
	kind       serverKind
	api        api
	recordings []fakellm.Recording
}

func (s *survey) text(t *testing.T, f front) {
	s.ask(t, f, "stop", completed, "Hi", s.api.cap(ampleCap))
	s.ask(t, f, "cap in text", capped, "Hi", s.api.cap(capInText))
	s.ask(t, f, "overflow", overflowed, strings.Repeat("x", contextLength+1), s.api.cap(ampleCap), object{"truncate": false})
}

func (s *survey) calls(t *testing.T, f front) {
	s.ask(t, f, "call", waiting, prompt, s.api.tools, s.api.cap(ampleCap))
	s.ask(t, f, "cap in a call", cappedCall, prompt, s.api.tools, s.api.cap(capInCall))
}

func (s *survey) ask(t *testing.T, f front, name string, usual verdict, prompt string, fields ...object) {
	t.Run(name, func(t *testing.T) {
		wholeAndStreamed(t, func(t *testing.T, stream bool) {
			got := f.proxy.send(t, http.MethodPost, s.path(), s.api.request(prompt, stream, fields...), nil)
			s.judge(t, f, name, stream, got, usual)
		})
	})
}

func (s *survey) crashes(t *testing.T) {
	t.Run("killed/whole", func(t *testing.T) {
		f, answered := s.kind.front(t, counter), make(chan reply, 1)
		go func() { answered <- f.proxy.send(t, http.MethodPost, s.path(), s.count(false), nil) }()
		eventually(t, "the server has the request", func() bool { return f.recorder.sent.Load() > 0 })
		f.server.crash(t)
		s.judge(t, f, "killed", false, <-answered, dropped)
	})
	t.Run("killed/streamed", func(t *testing.T) {
		f := s.kind.front(t, counter)
		if s.kind.hasRunner {
			s.crashInStream(t, f, "runner killed", f.server.crashRunner)
		}
		s.crashInStream(t, f, "killed", f.server.crash)
	})
}

func (s *survey) crashInStream(t *testing.T, f front, name string, crash func(*testing.T)) {
	finish := f.proxy.postUntil(t, counter.words[1], s.path(), s.count(true), nil)
	crash(t)
	s.judge(t, f, name, true, finish(), cut)
}

func (s *survey) count(stream bool) string {
	return s.api.request("Count", stream, s.api.cap(ampleCap))
}

func (s *survey) path() string { return "/" + s.kind.preset + s.api.path }

// judge compares what the caller got with what the server sent, and keeps the recording.
func (s *survey) judge(t *testing.T, f front, name string, stream bool, got reply, want verdict) {
	t.Helper()
	fullName := name + map[bool]string{false: "/whole", true: "/streamed"}[stream]
	want = cmp.Or(s.kind.exceptions[s.api.name+"/"+name], want)
	sent := f.recorder.next(t)
	inv, _ := f.proxy.control(t, http.MethodGet, got.header.Get(idHeader))
	if outcome := strings.TrimSpace(inv.outcome() + " " + inv.Error.Details.Reason); outcome != want.outcome {
		t.Errorf("%s: the outcome is %q, want %q", name, outcome, want.outcome)
	}
	if want.edit == "" && (got.body != sent.Body || got.status != sent.Status) {
		t.Errorf("%s: the response was changed", name)
	}
	if want.edit != "" && (!strings.Contains(got.body, want.edit) || strings.Contains(sent.Body, want.edit)) {
		t.Errorf("%s: the proxy did not write %q", name, want.edit)
	}
	if t.Failed() {
		t.Logf("the server sent %d:\n%s\nthe caller got %d:\n%s", sent.Status, sent.Body, got.status, got.body)
	}
	sent.Name, sent.Preset, sent.Outcome, sent.Edit = fullName, s.kind.preset, want.outcome, want.edit
	s.recordings = append(s.recordings, sent)
}

func (s *survey) save(t *testing.T) {
	text, err := yaml.MarshalWithOptions(s.recordings, yaml.UseLiteralStyleIfMultiline(true), yaml.UseSingleQuote(true))
	must(t, err)
	var read []fakellm.Recording
	must(t, yaml.Unmarshal(text, &read))
	if !slices.Equal(read, s.recordings) {
		t.Error("YAML does not keep the bytes of these recordings")
	}
	const header = "# Written by: go -C e2e test -run TestRealServers -record\n"
	path := filepath.Join("../proxy/testdata/recorded", s.kind.preset+"-"+s.api.name+".yaml")
	must(t, os.WriteFile(path, append([]byte(header), text...), 0o644))
}
