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

const (
	chatPath    = "/v1/chat/completions"
	recoverPath = "/recover" + chatPath
)

// faults are shown direct, and through the proxy with no recovery.
var faults = []struct {
	title, model string
	stream       bool
}{
	{"A tool call that ends in stop: an agent would skip the tool", "tool-call-stop", false},
	{"A foreign word: an SDK does not know that the answer was truncated", "foreign-word", false},
	{"An unknown word: it passes as it is, and is not taken for success", "unknown-word", false},
	{"A doubled reason: the closing stop hides the length", "doubled-reason", true},
	{"A cut stream: half an answer looks like a whole one", cutModel, true},
}

// tour shows what the proxy does. All that it prints is what came over the wire.
type tour struct {
	*client
	out                    io.Writer
	provider, proxy, admin string
}

func (t *tour) row(label string, what any) { fmt.Fprintf(t.out, "  %-12s%v\n", label, what) }

func (t *tour) run() error {
	for _, step := range [...]func() error{t.recoveries, t.leakedCall, t.wrongCall, t.repairs, t.interrupt, t.loop, t.counters} {
		if err := step(); err != nil {
			return err
		}
	}
	fmt.Fprintf(t.out, "Try it, with any of the models %s:\n\n  curl -i %s%s -d '%s'\n\n",
		strings.Join(modelNames(), ", "), t.proxy, chatPath, chatCall{model: faults[0].model}.body())
	fmt.Fprintf(t.out, "The same models, with recovery:\n\n  curl -i %s%s -d '%s'\n\n", t.proxy, recoverPath, chatCall{model: cutModel, stream: true}.body())
	if _, err := t.fetch(http.MethodGet, t.admin); err == nil { // it is refused unless the listener is on loopback
		fmt.Fprintf(t.out, "The admin page is at %s/\n", t.admin)
	}
	fmt.Fprintf(t.out, "Serving on %s, with metrics at %s/metrics. Ctrl-C stops it.\n", t.proxy, t.admin)
	return nil
}

func (t *tour) recoveries() error {
	fmt.Fprint(t.out, "With --recover, a turn finishes although its provider fails.\n\n")
	if err := t.compare("A stream cut in mid-sentence: it is carried on, and arrives whole", recoverPath, chatCall{model: cutModel, stream: true}); err != nil {
		return err
	}
	return t.compare("An empty turn: it is asked for again, and answered", recoverPath, chatCall{model: emptyModel, stream: true})
}

// leakedCall plays an agent, which runs the tool if it is given a call.
func (t *tour) leakedCall() error {
	call := chatCall{model: leakModel, stream: true, header: http.Header{idHeader: {"demo-weather"}}}
	fmt.Fprintln(t.out, "A tool call that leaked as text: it becomes a real one, and runs")
	if _, err := t.show("direct", t.provider+chatPath, call); err != nil {
		return err
	}
	got, err := t.show("finishline", t.proxy+recoverPath, call)
	if err == nil && got.tool != "" {
		result := "sunny in " + gjson.Get(got.arguments, "city").Str
		t.row("tool", fmt.Sprintf("%s(%s) returns %q", got.tool, got.arguments, result))
		call.history = fmt.Sprintf(`,{"role":"assistant","tool_calls":[{"id":%[1]q,"type":"function","function":{"name":%[2]q,"arguments":%[3]q}}]}`+
			`,{"role":"tool","tool_call_id":%[1]q,"content":%[4]q}`, got.toolID, got.tool, got.arguments, result)
		got, err = t.show("next call", t.proxy+recoverPath, call)
	}
	if err != nil {
		return err
	}
	return t.outcome(got.id)
}

func (t *tour) wrongCall() error {
	return t.compare("A call of a tool that was not offered: the model is told, and calls the right one", recoverPath, chatCall{model: wrongToolModel, stream: true})
}

func (t *tour) repairs() error {
	fmt.Fprint(t.out, "With no flag, a wrong ending is repaired, or becomes an error.\n\n")
	for _, fault := range faults {
		if err := t.compare(fault.title, chatPath, chatCall{model: fault.model, stream: fault.stream}); err != nil {
			return err
		}
	}
	return nil
}

// compare makes one call direct, and then through a path of the proxy.
func (t *tour) compare(title, path string, call chatCall) error {
	fmt.Fprintln(t.out, title)
	if _, err := t.show("direct", t.provider+chatPath, call); err != nil {
		return err
	}
	return t.throughProxy(path, call)
}

// throughProxy makes a call, and prints it with its outcome.
func (t *tour) throughProxy(path string, call chatCall) error {
	got, err := t.show("finishline", t.proxy+path, call)
	if err != nil {
		return err
	}
	return t.outcome(got.id)
}

// show makes a call, and prints what came.
func (t *tour) show(label, url string, call chatCall) (received, error) {
	call.url = url
	got, err := t.ask(call)
	if err == nil {
		t.row(label, got)
	}
	return got, err
}

// outcome prints an invocation's failed attempts, and how it ended.
func (t *tour) outcome(id string) error {
	invocation, err := t.fetch(http.MethodGet, t.proxy+"/v1/invocations/"+id)
	if err != nil {
		return err
	}
	for i, attempt := range gjson.GetBytes(invocation, "messages.0.attempts").Array() {
		t.row(fmt.Sprint("attempt ", i+1), attempt.Get("detail").Str+", then "+attempt.Get("action").Str)
	}
	var parts []string
	for _, word := range gjson.GetManyBytes(invocation, "status", "stop_reason", "error.code", "error.details.reason") {
		if word.Str != "" {
			parts = append(parts, word.Str)
		}
	}
	t.row("outcome", strings.Join(parts, ", ")+"\n")
	return nil
}

func (t *tour) interrupt() error {
	const id = "demo-story"
	fmt.Fprintf(t.out, "A stop button: POST /v1/invocations/%s/interrupt, a few words into a long story\n", id)
	var pressErr error
	press := sync.OnceFunc(func() { _, pressErr = t.fetch(http.MethodPost, t.proxy+"/v1/invocations/"+id+"/interrupt") })
	err := t.throughProxy(chatPath, chatCall{model: "long-story", stream: true, header: http.Header{idHeader: {id}}, onText: func(soFar string) {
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
		got, err := t.show(fmt.Sprint("call ", n), t.proxy+chatPath, chatCall{
			model: "endless-tools", header: http.Header{idHeader: {id}, "Finishline-Max-Iterations": {limit}},
		})
		if err != nil {
			return err
		}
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
	shown := []string{"finishline_finish_reasons_total", "finishline_recoveries_total", "finishline_repairs_total"}
	for line := range strings.Lines(string(page)) {
		name, _, _ := strings.Cut(line, "{")
		if slices.Contains(shown, name) && !strings.HasSuffix(line, " 0\n") {
			fmt.Fprint(t.out, "  ", line)
		}
	}
	fmt.Fprintln(t.out)
	return nil
}
