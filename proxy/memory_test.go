package proxy

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/memory"
)

const (
	mib         = 1 << 20
	smallBudget = "max_buffered_bytes: 8388608\n"
)

// fillMemory takes all that large claims may have, and the right to go over, until release is called.
func (r *rig) fillMemory() (release func()) {
	claim := (&memory.Share{Budget: &r.wire.Memory}).NewClaim()
	check(claim.Set(100*mib, nil))
	return claim.Release
}

func (r *rig) wantNoMemoryHeld() {
	r.t.Helper()
	eventually(func() bool { return r.wire.Memory.Used() == 0 })
	r.getAdmin("/metrics").wantText("finishline_buffered_bytes 0\n")
}

func saysMuch(size int, stream bool) fakellm.Script {
	return says(fakellm.Reply{Text: []string{"Hello", strings.Repeat("y", size)}}, stream)
}

// largeCall is a call that needs more than a small claim.
type largeCall struct {
	config, request string
	headers         []string
	script          fakellm.Script
	inStream        bool // it finds that out after its stream has begun
}

func largeCalls() map[string]largeCall {
	manyEvents := says(fakellm.Reply{Text: strings.SplitAfter(strings.Repeat(strings.Repeat("y", 999)+" ", 2000), " ")}, true)
	rows := fakellm.Reply{Text: []string{"[" + strings.Repeat(`{"a":1},`, 5000) + "{}]"}}
	promise := `{"model":"m","stream":%t,"response_format":{"type":"json_schema","json_schema":{"schema":{"type":"array"}}}}`
	return map[string]largeCall{
		"a request":            {request: padded(3 * mib), script: says(hello, false)},
		"a compressed request": {request: fakellm.Compressed("gzip", padded(3*mib)), headers: []string{"Content-Encoding: gzip"}, script: says(hello, false)},
		"a response":           {request: question(false), script: saysMuch(3*mib, false)},
		"a compressed one":     {request: question(false), script: gzipped(saysMuch(3*mib, false))},
		"an event":             {request: question(true), script: saysMuch(3*mib, true), inStream: true},
		"held output":          {config: "recover: {hold: all}", request: question(true), script: manyEvents, inStream: true},
		"a schema check":       {request: fmt.Sprintf(promise, false), script: says(rows, false)},
		"one in a stream":      {request: fmt.Sprintf(promise, true), script: says(rows, true), inStream: true},
	}
}

func TestACallThatFindsNoMemoryIsOverloaded(t *testing.T) {
	each(t, largeCalls(), func(t *testing.T, c largeCall) {
		r := newRig(t, setup{config: smallBudget + c.config, waits: http1.Waits{Room: 20 * time.Millisecond}, scripts: scripts(says(hello, true), c.script)})
		release := r.fillMemory()
		r.post(chatPath, padded(500<<10)).wantBody(200, bodyOf(says(hello, true)))
		if a := r.post(chatPath, c.request, c.headers...); c.inStream {
			a.wantCut("overloaded")
		} else {
			a.want(503, "error.code", "overloaded").wantHeaders("Retry-After: 5", headerShouldRetry)
		}
		r.getAdmin("/metrics").wantText(`"overloaded"`)
		release()
		r.wantNoMemoryHeld()
	})
}

func TestACallWaitsItsTurnForMemory(t *testing.T) {
	each(t, largeCalls(), func(t *testing.T, c largeCall) {
		r := newRig(t, setup{config: smallBudget + c.config, scripts: scripts(c.script)})
		time.AfterFunc(100*time.Millisecond, r.fillMemory())
		r.post(chatPath, c.request, append(c.headers, asX)...).want(200)
		r.wantInvocation("x", "status", "completed")
		r.wantNoMemoryHeld()
	})
}

func TestCallsLargerThanTheBudgetAllFinish(t *testing.T) {
	each(t, modes, func(t *testing.T, stream bool) {
		script := saysMuch(3*mib, stream)
		r := newRig(t, setup{config: "max_buffered_bytes: 2000000\nrecover: {attempts: 2}\nlimits: {max_output_tokens: 1000}", scripts: scripts(script)})
		var callers sync.WaitGroup
		for range 5 {
			callers.Go(func() { equal(t, "it is whole", r.post(chatPath, padded(2*mib)).text == bodyOf(script), true) })
		}
		callers.Wait()
		r.wantNoMemoryHeld()
	})
}

func TestOverloadIsNotRetried(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: smallBudget + "recover: {attempts: 3}", waits: http1.Waits{Room: time.Millisecond}, scripts: scripts(saysMuch(3*mib, false))})
	r.fillMemory()
	r.chat(false).want(503, "error.code", "overloaded")
	r.wantRequests(1)
}

func TestAnObservedResponseNeverWaitsForMemory(t *testing.T) {
	each(t, modes, func(t *testing.T, stream bool) {
		script := saysMuch(3*mib, stream)
		r := newRig(t, setup{config: smallBudget + "observe: true", scripts: scripts(script)})
		r.fillMemory()
		r.chat(stream, asX).wantBody(200, bodyOf(script))
		r.wantInvocation("x", "error.code", "overloaded")
	})
}

func TestAStreamThatWaitsForMemoryStillHearsSignals(t *testing.T) {
	each(t, map[string]string{"interrupt": "completed", "cancel": "cancelled"}, func(t *testing.T, status string) {
		r := newRig(t, setup{config: smallBudget + "timeouts: {heartbeat: 50ms}", scripts: scripts(saysMuch(3*mib, true))})
		release := r.fillMemory()
		a := r.stream(asX).until(": ping")
		r.steer("x", strings.TrimPrefix(t.Name(), "TestAStreamThatWaitsForMemoryStillHearsSignals/"), "")
		equal(t, "the stream ends properly", a.finish().err == nil, status == "completed")
		r.wantInvocation("x", "status", status)
		release()
		r.wantNoMemoryHeld()
	})
}

func TestARequestThatWaitsForMemoryEndsAtAShutdown(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: smallBudget})
	r.fillMemory()
	caller := r.dial().write(head(chatPath, 3*mib) + strings.Repeat(" ", 100<<10))
	eventually(func() bool { return len(r.listener.Callers()) == 1 && r.listener.Callers()[0].Busy.Load() })
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	stopping.Go(func() { r.Shutdown(ctx) })
	caller.answer().finish().want(503, "error.code", "overloaded")
	r.wantRequests(0)
}

// withSchema returns a request for a stream that has a schema of about this size.
func withSchema(size int) string {
	return `{"model":"m","stream":true,"response_format":{"type":"json_schema","json_schema":{"schema":{"title":"` + strings.Repeat("x", size) + `"}}}}`
}

func TestAnOpenStreamCountsItsSchemaUnlessThatIsTooLargeToCheck(t *testing.T) {
	type sizes struct{ schema, counted int }
	each(t, map[string]sizes{"checked": {4*memory.Free - 100, 4 * memory.Free}, "too large": {mib, 0}}, func(t *testing.T, c sizes) {
		script, open := gated(says(fakellm.Reply{Text: []string{`"Hello`, `"`}}, true), 2)
		r := newRig(t, setup{scripts: scripts(script)})
		caller := r.dial().write(head(chatPath, len(withSchema(c.schema))) + withSchema(c.schema))
		a := caller.answer().until("Hello")
		equal(t, "what is counted", r.wire.Memory.Used(), c.counted)
		open()
		a.finish().wantBody(200, bodyOf(script))
		r.wantNoMemoryHeld()
	})
}

func TestADeadlineThatEndsTheWaitForACheckIsNoOverload(t *testing.T) {
	all := largeCalls()
	each(t, map[string]largeCall{"whole": all["a schema check"], "stream": all["one in a stream"]}, func(t *testing.T, c largeCall) {
		r := newRig(t, setup{config: smallBudget + "limits: {deadline: 1s}", scripts: scripts(c.script)})
		release := r.fillMemory()
		a := r.post(chatPath, c.request, asX)
		equal(t, "the caller hears of an overload", strings.Contains(a.text, "overloaded"), false)
		r.wantInvocation("x", "error.code", "deadline_exceeded")
		release()
		r.wantNoMemoryHeld()
	})
}

func TestAnUninspectedRequestIsNotKeptOnceItIsSent(t *testing.T) {
	body := padded(2 * mib)
	requests := map[string]string{
		"sized":   head("/v1/embeddings", len(body)) + body,
		"chunked": chunkedHead("/v1/embeddings") + inChunks(body),
	}
	each(t, requests, func(t *testing.T, request string) {
		r := newRig(t, setup{config: "providers: {p: {base_url: $URL, models: ['*']}, q: {base_url: $URL}}", scripts: scripts(silence)})
		r.dial().write(request)
		equal(t, "the provider has the body", string(r.received(0).Body) == body, true)
		r.wantNoMemoryHeld()
	})
}
