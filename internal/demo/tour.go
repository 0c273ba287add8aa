package demo

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"
)

const chatPath = "/v1/chat/completions"

// faults are shown direct and through the proxy.
var faults = []struct {
	title, model string
	stream       bool
}{
	{"A tool call that ends in stop: an agent would skip the tool", "tool-call-stop", false},
	{"A foreign word: an SDK does not know that the answer was truncated", "foreign-word", false},
	{"An unknown word: it passes as it is, and is not taken for success", "unknown-word", false},
	{"A doubled reason: the closing stop hides the length", "doubled-reason", true},
	{"A cut stream: half an answer looks like a whole one", "cut", true},
}

// tour shows what the proxy does. All that it prints is what came over the wire.
type tour struct {
	*client
	out                    io.Writer
	provider, proxy, admin string
}

func (t *tour) row(label string, what any) { fmt.Fprintf(t.out, "  %-12s%v\n", label, what) }

func (t *tour) run() error {
	for _, fault := range faults {
		fmt.Fprintln(t.out, fault.title)
		direct, err := t.ask(chatCall{url: t.provider + chatPath, model: fault.model, stream: fault.stream})
		if err != nil {
			return err
		}
		t.row("direct", direct)
		if err := t.show(chatCall{model: fault.model, stream: fault.stream}); err != nil {
			return err
		}
	}
	for _, step := range [...]func() error{t.interrupt, t.loop, t.counters} {
		if err := step(); err != nil {
			return err
		}
	}
	fmt.Fprintf(t.out, "Try it, with any of the models %s:\n\n  curl -i %s%s -d '%s'\n\n",
		strings.Join(modelNames(), ", "), t.proxy, chatPath, requestBody(faults[0].model, false))
	fmt.Fprintf(t.out, "Serving on %s, with metrics at %s/metrics. Ctrl-C stops it.\n", t.proxy, t.admin)
	return nil
}

// show makes a call through the proxy, and prints it with its outcome.
func (t *tour) show(call chatCall) error {
	call.url = t.proxy + chatPath
	got, err := t.ask(call)
	if err != nil {
		return err
	}
	t.row("finishline", got)
	return t.outcome(got.id)
}

func (t *tour) outcome(id string) error {
	invocation, err := t.fetch(http.MethodGet, t.proxy+"/v1/invocations/"+id)
	if err != nil {
		return err
	}
	var words []string
	for _, word := range gjson.GetManyBytes(invocation, "status", "stop_reason", "error.code", "error.details.reason") {
		if word.Str != "" {
			words = append(words, word.Str)
		}
	}
	t.row("outcome", strings.Join(words, ", ")+"\n")
	return nil
}

func (t *tour) interrupt() error {
	const id = "demo-story"
	fmt.Fprintf(t.out, "A stop button: POST /v1/invocations/%s/interrupt, a few words into a long story\n", id)
	var pressErr error
	press := sync.OnceFunc(func() { _, pressErr = t.fetch(http.MethodPost, t.proxy+"/v1/invocations/"+id+"/interrupt") })
	err := t.show(chatCall{model: "long-story", stream: true, header: http.Header{idHeader: {id}}, onText: func(soFar string) {
		if len(strings.Fields(soFar)) >= 4 {
			press()
		}
	}})
	if pressErr != nil {
		return pressErr
	}
	return err
}

func (t *tour) loop() error {
	const id, limit, giveUp = "demo-loop", "3", 10
	fmt.Fprintf(t.out, "A runaway loop: the model always calls a tool, and the agent sends Finishline-Max-Iterations: %s\n", limit)
	for n := 1; n <= giveUp; n++ {
		got, err := t.ask(chatCall{
			url: t.proxy + chatPath, model: "endless-tools", header: http.Header{idHeader: {id}, "Finishline-Max-Iterations": {limit}},
		})
		if err != nil {
			return err
		}
		t.row(fmt.Sprint("call ", n), got)
		if got.tool == "" {
			break
		}
	}
	return t.outcome(id)
}

func (t *tour) counters() error {
	page, err := t.fetch(http.MethodGet, t.admin+"/metrics")
	if err != nil {
		return err
	}
	fmt.Fprintln(t.out, "The counters")
	for line := range strings.Lines(string(page)) {
		name, _, _ := strings.Cut(line, "{")
		if slices.Contains([]string{"finishline_finish_reasons_total", "finishline_repairs_total"}, name) && !strings.HasSuffix(line, " 0\n") {
			fmt.Fprint(t.out, "  ", line)
		}
	}
	fmt.Fprintln(t.out)
	return nil
}
