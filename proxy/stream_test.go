package proxy

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/http1"
)

const detail = "error.finishline.error.details.reason"

func TestTheHeadAndEachEventLeaveAtOnce(t *testing.T) {
	t.Parallel()
	script, gates := says(hello, true), []chan struct{}{make(chan struct{}), make(chan struct{}), make(chan struct{})}
	script.Gates = map[int]<-chan struct{}{0: gates[0], 2: gates[1], 3: gates[2]}
	r := newRig(t, setup{scripts: scripts(script)})
	a := r.stream()
	r.get(controlPrefix+a.Header.Get(headerInvocation)).want(200, "status", "running")
	for i, next := range []string{"Hello", " there", "[DONE]"} {
		close(gates[i])
		a.until(next)
	}
	a.finish().wantBody(200, bodyOf(script)).wantHeaders(headerStatus)
}

func TestACutIsAnErrorEventAndNoLastChunk(t *testing.T) {
	each(t, map[string]fakellm.End{"a clean end": fakellm.Clean, "FIN": fakellm.FIN, "a reset": fakellm.Reset}, func(t *testing.T, end fakellm.End) {
		script := stopsAfter(says(hello, true), 3, end)
		script.Parts[2] = []byte(`data: {"half`)
		script, open := gated(script, 3)
		r := newRig(t, setup{scripts: scripts(script)})
		a := r.stream().until("Hello")
		open()
		a.finish().wantCut("provider_error").wantJSON(detail, "cut", "error.finishline.id", a.Header.Get(headerInvocation))
		equal(t, "half an event was forwarded", strings.Contains(a.text, "half"), false)
	})
}

func TestACutOfEveryAPIBreaksTheBody(t *testing.T) {
	each(t, formsByName(), func(t *testing.T, form *fakellm.Form) {
		script := stopsAfter(form.Script(hello, true), form.Stream(hello).Ending, fakellm.FIN)
		r := newRig(t, setup{scripts: scripts(script)})
		a := r.post("/p"+form.Path(true), string(form.Request("Hi", true)), headerInvocation+": x").wantText("Hello", "provider_error")
		equal(t, "end of the body", a.err, io.ErrUnexpectedEOF)
		r.get(controlPrefix+"x").want(200, "error.details.reason", "cut")
	})
}

func TestAfterACutTheProxyWaitsForTheCallerToLeave(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{waits: http1.Waits{Linger: 2 * long}, scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.FIN))})
	caller := r.dial().write(posting(chatPath, question(true)))
	caller.answer().until("provider_error")
	check(caller.SetReadDeadline(time.Now().Add(100 * time.Millisecond)))
	_, err := io.Copy(io.Discard, caller.in)
	equal(t, "the connection stays open", errors.Is(err, os.ErrDeadlineExceeded), true)
	check(caller.Close())
	equal(t, "the proxy lets go", eventually(func() bool { return len(r.listener.Callers()) == 0 }), true)
}

func TestAFinishedStreamEndsWellHoweverItsConnectionDoes(t *testing.T) {
	type ending struct {
		end   fakellm.End
		added string
	}
	each(t, map[string]ending{"FIN": {fakellm.FIN, ""}, "silence for settle": {fakellm.Hang, "data: [DONE]\n\n"}}, func(t *testing.T, c ending) {
		script := stopsAfter(says(hello, true), fakellm.Chat.Stream(hello).Ending+1, c.end)
		config := map[bool]string{true: "timeouts: {settle: 50ms}"}[c.end == fakellm.Hang]
		newRig(t, setup{config: config, scripts: scripts(script)}).chat(true).wantBody(200, bodyOf(script)+c.added)
	})
}

func TestHeartbeatsFillASilence(t *testing.T) {
	t.Parallel()
	script, open := gated(says(hello, true), 2)
	a := newRig(t, setup{config: "timeouts: {heartbeat: 20ms}", scripts: scripts(script)}).stream().until("Hello").until(": ping\n: ping\n")
	open()
	equal(t, "the rest", strings.ReplaceAll(a.finish().want(200).text, ": ping\n", ""), bodyOf(script))
}

func TestMaxBodyBytesBoundsAResponseAndAnEvent(t *testing.T) {
	t.Parallel()
	large := fakellm.Reply{Text: []string{strings.Repeat("x", 5000)}}
	unsized, many := says(large, false), says(fakellm.Reply{Text: strings.Split(strings.Repeat("x", 100), "")}, true)
	unsized.Sized = false
	r := newRig(t, setup{config: "max_body_bytes: 4096", scripts: scripts(says(large, false), unsized, says(large, true), many)})
	r.chat(false).want(502, detail, "oversized")
	r.chat(false).want(502, detail, "oversized")
	r.chat(true).wantCut("provider_error").wantJSON(detail, "oversized")
	r.chat(true).wantBody(200, bodyOf(many))
}

func TestAWholeBodyThatIsCut(t *testing.T) {
	type cut struct {
		response string
		status   int
		class    string
	}
	each(t, map[string]cut{
		"sized":            {"200 OK\r\nContent-Length: 99\r\n\r\n{", 502, "upstream_unavailable"},
		"chunked":          {"200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n", 502, "upstream_unavailable"},
		"badly chunked":    {"200 OK\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n", 502, "upstream_unavailable"},
		"with no length":   {"200 OK\r\n\r\n" + `{"choices":[{"message":{"content":"He`, 502, "upstream_unavailable"},
		"an error's, kept": {"429 Slow Down\r\nContent-Length: 99\r\n\r\n{", 429, "throttled"},
	}, func(t *testing.T, c cut) {
		provider := newByHand(t)
		caller := newRig(t, setup{url: provider.url("http")}).dial().write(posting(chatPath, question(false)))
		check(provider.take().write("HTTP/1.1 " + c.response).Close())
		caller.answer().finish().want(c.status, failureClass, c.class)
	})
}

func TestAnErrorOverMaxBodyBytesKeepsItsStatus(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "max_body_bytes: 2048", scripts: scripts(plain(429, strings.Repeat("x", 4096)))})
	r.chat(false).want(429, "error.finishline.error.details.provider_failure_class", "throttled")
}

func TestHeartbeatsDoNotOutlastTheCallersOwnTimeOut(t *testing.T) {
	t.Parallel()
	const short = "X-Stainless-Read-Timeout: 0.1"
	r := newRig(t, setup{config: "timeouts: {heartbeat: 10ms}", scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.Hang))})
	r.chat(true, short).wantCut("provider_error").wantText("sent nothing")
	wantHeaders(t, r.received(0).Header, short)

	slow, open := gated(says(hello, true), 2)
	r = newRig(t, setup{config: "timeouts: {heartbeat: 100ms, idle: 10m}", scripts: scripts(slow)})
	a := r.stream(short).until(strings.Repeat(": ping\n", 3))
	open()
	a.finish().want(200).wantText("[DONE]")
}
