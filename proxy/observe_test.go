package proxy

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

// observing asks for everything that observe mode does not apply.
const observing = `observe: true
inline_outcome: true
limits: {max_output_tokens: 1, max_iterations: 1}
recover: {attempts: 3, hold: all, continue: true, lift_calls: true}
timeouts: {idle: 20ms, settle: 20ms, stall: 20ms, heartbeat: 10ms}
providers: {p: {base_url: $URL, strict: true}}
`

// mangled returns a script's body cut anywhere, split anywhere, and perhaps compressed, with any ending.
func mangled(random *rand.Rand, script fakellm.Script) fakellm.Script {
	body := []byte(bodyOf(script))
	if random.IntN(4) == 0 {
		script.Header = http.Header{"Content-Encoding": {"gzip"}}
		body = []byte(fakellm.Compressed("gzip", string(body)))
	}
	if random.IntN(2) == 0 {
		body = body[:random.IntN(len(body))]
	}
	script.Parts = slices.Collect(slices.Chunk(body, 1+random.IntN(400)))
	script.Sized, script.End = random.IntN(3) == 0, []fakellm.End{fakellm.Clean, fakellm.Clean, fakellm.FIN}[random.IntN(3)]
	script.Status = []int{200, 200, 200, 429, 500}[random.IntN(5)]
	return script
}

func TestObservedCallsPassUnchangedAndAreJudgedAsOthersAre(t *testing.T) {
	forms := map[string]*fakellm.Form{}
	for _, form := range fakellm.Forms {
		forms[form.Name] = form
	}
	each(t, forms, func(t *testing.T, form *fakellm.Form) {
		random := rand.New(rand.NewPCG(12, uint64(len(form.Name))))
		replies := []fakellm.Reply{hello, toolCall, {}, {Text: hello.Text, Ending: "made-up"}, {Call: &fakellm.Call{Name: "f", Arguments: []string{`{"a`}}}}
		var list []fakellm.Script
		for i := range 40 {
			list = append(list, mangled(random, form.Script(replies[random.IntN(len(replies))], i%2 == 0)))
		}
		r, usual := newRig(t, setup{config: observing, scripts: list}), newRig(t, setup{scripts: list})
		for i, script := range list {
			path, request, id := "/p"+form.Path(i%2 == 0), form.Request("Hi", i%2 == 0), fmt.Sprint("call-", i)
			a := r.post(path, string(request), headerInvocation+": "+id)
			if a.StatusCode != script.Status || a.text != bodyOf(script) || (a.err == nil) != (script.End == fakellm.Clean) {
				t.Fatalf("call %d: got %d, %q and %v; want %d, %q and end %d", i, a.StatusCode, a.text, a.err, script.Status, bodyOf(script), script.End)
			}
			a.wantHeaders("Content-Encoding: "+script.Header.Get("Content-Encoding"), headerInvocation+": "+id, headerStatus, headerShouldRetry)
			equal(t, "the request is unchanged", bytes.Equal(r.received(i).Body, request), true)

			usual.post(path, string(request), headerInvocation+": "+id)
			const outcome = "[status,error.code,error.details.reason,messages.#.finish_reason,messages.#.repairs]"
			equal(t, "the outcome of "+id, r.get(controlPrefix+id).json(outcome), usual.get(controlPrefix+id).json(outcome))
		}
		r.wantRequests(len(list))
	})
}

func TestAnObservedStreamIsNeitherHeldNorTimed(t *testing.T) {
	t.Parallel()
	script := says(toolCall, true)
	last := len(script.Parts) - 1
	script, open := gated(script, last)
	script.Pauses = map[int]time.Duration{1: 100 * time.Millisecond, last: 100 * time.Millisecond}
	r := newRig(t, setup{config: observing, scripts: scripts(script)})
	a := r.stream(asX).until(`"finish_reason":"stop"`)
	r.steer("x", "interrupt", "")
	open()
	a.finish().wantBody(200, bodyOf(script))
	r.getAdmin("/metrics").wantText(`repair="upgraded"} 1`)
	equal(t, "repairs in the log", r.logLines("call would be repaired")[0].Get("[observed,repairs]").Raw, `[true,["upgraded"]]`)
}

func TestAnObservedResponsePassesPastMaxBodyBytes(t *testing.T) {
	each(t, modes, func(t *testing.T, stream bool) {
		script := says(fakellm.Reply{Text: []string{strings.Repeat("a", 300<<10), "b"}}, stream)
		r := newRig(t, setup{config: observing + "max_body_bytes: 4096", scripts: scripts(script)})
		r.chat(stream, asX).wantBody(200, bodyOf(script))
		r.wantInvocation("x", "error.details.reason", "oversized")
		r.post(chatPath, strings.Repeat(" ", 5000)).want(413)
	})
}

func TestAnObservedCallThatWouldBeRefusedPasses(t *testing.T) {
	t.Parallel()
	held, open := gated(says(hello, true), 2)
	r := newRig(t, setup{config: observing, scripts: scripts(held, says(hello, false))})
	first := r.stream(asX).until("Hello")
	second := r.chat(false, asX).wantBody(200, bodyOf(says(hello, false)))
	r.wantInvocation(second.Header.Get(headerInvocation), "status", "completed")
	open()
	first.finish().want(200)
	r.chat(false, asX).wantBody(200, bodyOf(says(hello, false))) // past max_iterations
	r.wantInvocation("x", "usage.model_calls", "2")
	equal(t, "the log", r.logLines("call would be refused")[0].Get("[id,reason]").Raw, `["x","invocation_busy"]`)
	r.getAdmin("/metrics").wantText(`finishline_refusals_total{provider="p",reason="invocation_busy"} 1`)

	down := newRig(t, setup{config: observing + "store: {url: 'redis://" + deadPort(t) + "'}"})
	down.chat(false, asX, headerSession+": s").wantBody(200, bodyOf(says(hello, false)))
	equal(t, "the reason", down.logLines("call would be refused")[0].Get("reason").Str, "store_unavailable")
}

func TestAnObservedCallCanBeCancelled(t *testing.T) {
	t.Parallel()
	script := stopsAfter(says(hello, true), 2, fakellm.Hang)
	r := newRig(t, setup{config: observing, scripts: scripts(script)})
	a := r.stream().until("Hello")
	id := a.Header.Get(headerInvocation)
	r.steer(id, "cancel", "").want(200)
	a.finish()
	equal(t, "the body", a.text, bodyOf(script))
	equal(t, "its end", a.err, io.ErrUnexpectedEOF)
	r.chat(false, headerInvocation+": "+id).want(400, "error.code", "cancelled")
	r.wantRequests(1)
}

func TestAnObservedCallersHangUpReachesTheProvider(t *testing.T) {
	each(t, map[string]int{"before the ending": 2, "after it": len(says(hello, true).Parts)}, func(t *testing.T, parts int) {
		script := stopsAfter(says(hello, true), parts, fakellm.Hang)
		r := newRig(t, setup{config: observing, scripts: scripts(script)})
		check(r.stream().until(bodyOf(script)).Body.Close())
		await(t, "the provider's connection to close", r.received(0).HungUp())
	})
}

func TestAnObservedCallKeepsItsProviderConnectionAndItsOwnErrors(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: observing, scripts: scripts(says(hello, true), says(hello, false), fakellm.Script{End: fakellm.Drop})})
	r.chat(true).want(200)
	r.chat(false).want(200)
	r.chat(false).want(502, "error.code", "provider_error")
	r.wantRequests(3)
	equal(t, "the connection", r.received(1).RemoteAddr, r.received(0).RemoteAddr)
}

func TestAProvidersObserveWins(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{
		config:  "observe: true\nproviders: {p: {base_url: $URL}, q: {base_url: $URL, observe: false}}",
		scripts: scripts(says(toolCall, false)),
	})
	r.post("/p"+chatPath, question(false)).want(200, "choices.0.finish_reason", "stop")
	r.post("/q"+chatPath, question(false)).want(200, "choices.0.finish_reason", "tool_calls")
}
