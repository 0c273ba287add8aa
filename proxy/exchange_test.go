package proxy

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

const failureClass = "error.finishline.error.details.provider_failure_class"

func TestAConnectionClosedWhileIdleCostsNothing(t *testing.T) {
	each(t, map[string]string{"silently": "", "with a 408": "HTTP/1.1 408 Request Timeout\r\nContent-Length: 0\r\n\r\n"}, func(t *testing.T, farewell string) {
		provider := newByHand(t)
		caller := newRig(t, setup{url: provider.url("http")}).dial()
		for range 3 {
			caller.write(posting("/v1/files", "x"))
			upstream := provider.take().write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok")
			caller.answer().finish().wantBody(200, "ok")
			check(upstream.write(farewell).Close())
		}
	})
}

func TestAPOSTIsNeverSentTwice(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		r := newRig(t, setup{scripts: scripts(says(hello, false), fakellm.Script{End: fakellm.Drop}, says(hello, false))})
		r.chat(false).want(200)
		r.post(c.path, question(c.stream), "Idempotency-Key: k").want(502, "error.code", "provider_error").wantText("closed before an answer")
		equal(t, "the second call's connection", r.received(1).RemoteAddr, r.received(0).RemoteAddr)
		r.wantRequests(2)
	})
}

func TestProvidersThatGiveNoAnswer(t *testing.T) {
	type failure struct {
		scheme, timeouts, reply string
		status                  int
		cause                   string
	}
	each(t, map[string]failure{
		"no handshake":          {"https", "connect: 100ms", "", 502, "connect"},
		"no first byte":         {"http", "first_byte: 100ms", "", 504, "timeouts.first_byte"},
		"half a head":           {"http", "first_byte: 100ms", "HTTP/1.1 200 OK\r\n", 504, "timeouts.first_byte"},
		"not HTTP":              {"http", "", "secret words\r\n\r\n", 502, "not valid HTTP"},
		"a protocol switch":     {"http", "", "HTTP/1.1 101 Switching Protocols\r\n\r\n", 502, "not valid HTTP"},
		"a head of over 64 KiB": {"http", "", "HTTP/1.1 200 OK\r\nX: " + strings.Repeat("secret", 11<<10), 502, "64 KiB"},
	}, func(t *testing.T, c failure) {
		provider := newByHand(t)
		r := newRig(t, setup{url: provider.url(c.scheme), config: "timeouts: {" + c.timeouts + "}"})
		for _, path := range []string{chatPath, "/v1/files"} {
			caller := r.dial().write(posting(path, question(true)))
			if c.reply != "" {
				_, _ = io.WriteString(provider.accept(), c.reply) // the proxy may have left by now
			}
			a := caller.answer().finish().want(c.status, "error.code", "provider_error").wantText(c.cause).wantHeaders(headerShouldRetry)
			if path == chatPath {
				a.wantJSON(failureClass, "upstream_unavailable")
			}
			equal(t, "the provider is quoted", strings.Contains(a.text+r.logged.String(), "secret"), false)
		}
	})
}

func TestAnUnreachableProviderIs502(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{url: "http://" + deadPort(t)})
	r.chat(true).want(502, failureClass, "upstream_unavailable").wantText("refused").wantHeaders(headerStatus+": failed", headerError+": provider_error")
	r.get("/v1/models").want(502).wantText("refused")
}

func TestAProviderThatTakesNoRequest(t *testing.T) {
	type stall struct{ config, code string }
	each(t, map[string]stall{
		"first_byte": {"timeouts: {first_byte: 200ms}", "provider_error"},
		"deadline":   {"limits: {deadline: 1s}", "deadline_exceeded"},
	}, func(t *testing.T, c stall) {
		caller := newRig(t, setup{url: newByHand(t).url("http"), config: c.config}).dial().write(head(chatPath, flood))
		check(<-upload(caller, flood))
		caller.answer().finish().want(504, "error.code", c.code)
	})
}

func TestIdleEndsASilentResponse(t *testing.T) {
	t.Parallel()
	half := stopsAfter(says(hello, false), 1, fakellm.Hang)
	r := newRig(t, setup{config: "timeouts: {idle: 300ms}", scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.Hang), half, half)})
	r.chat(true).wantCut("provider_error").wantJSON("error.finishline.error.details.reason", "cut")
	r.chat(false).want(502, "error.finishline.error.details.reason", "cut").wantText("timeouts.idle")
	equal(t, "end of an uninspected body", r.get("/v1/files").err, io.ErrUnexpectedEOF)
	for i := range 3 {
		await(t, "the provider's connection to close", r.received(i).HungUp())
	}
}

func TestTimeoutsDoNotBoundAResponseThatKeepsComing(t *testing.T) {
	each(t, map[string]string{"stream": chatPath, "uninspected": "/v1/files"}, func(t *testing.T, path string) {
		script := says(fakellm.Reply{Text: strings.Split(strings.Repeat("x", 25), "")}, true)
		script.Pause = 50 * time.Millisecond
		r := newRig(t, setup{config: "timeouts: {connect: 1s, first_byte: 1s, idle: 1s}", scripts: scripts(script)})
		r.post(path, question(true)).wantBody(200, bodyOf(script))
	})
}

func TestAnHTTPSProvider(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{url: trusted.URL})
	large := fakellm.Reply{Text: []string{strings.Repeat("x", 300<<10), "y"}}
	var names []string
	for _, stream := range []bool{false, true, false} {
		name := trusted.scripts.Add(says(large, stream))
		r.post(chatPath, padded(100<<10), fakellm.ScriptHeader+": "+name).wantBody(200, bodyOf(says(large, stream)))
		names = append(names, name)
	}
	connections := map[string]bool{}
	for _, request := range trusted.Requests() {
		if slices.Contains(names, request.Header.Get(fakellm.ScriptHeader)) {
			connections[request.RemoteAddr] = true
		}
	}
	equal(t, "connections", len(connections), 1)

	cut := trusted.scripts.Add(stopsAfter(says(hello, true), 2, fakellm.FIN))
	r.chat(true, fakellm.ScriptHeader+": "+cut).wantCut("provider_error").wantText("Hello")
}

func TestAnUntrustedProviderGetsNoRequest(t *testing.T) {
	t.Parallel()
	stranger := must(fakellm.StartTLS(fakellm.Always(says(hello, false))))
	defer stranger.Close()
	newRig(t, setup{url: stranger.URL}).chat(false).want(502).wantText("certificate")
	equal(t, "requests", len(stranger.Requests()), 0)
}

func TestHTTPSProxyIsAsked(t *testing.T) {
	t.Parallel()
	gateway := newByHand(t)
	r := newRig(t, setup{url: "https://provider.test", env: map[string]string{"HTTPS_PROXY": gateway.url("http")}})
	caller := r.dial().write(posting(chatPath, question(false)))
	tunnel := gateway.accept()
	request := tunnel.request()
	equal(t, "request", request.Method+" "+request.Host, http.MethodConnect+" provider.test:443")
	tunnel.write("HTTP/1.1 403 Forbidden\r\n\r\n")
	caller.answer().finish().want(502).wantText("HTTPS_PROXY", "403")
}

func TestASlowCallerIsNotAnIdleProvider(t *testing.T) {
	t.Parallel()
	const idle = 500 * time.Millisecond
	download := fakellm.Script{Parts: [][]byte{make([]byte, flood)}}
	r := newRig(t, setup{config: "timeouts: {idle: " + idle.String() + "}", scripts: scripts(download)})
	caller := r.dial().write(posting("/v1/files", "{}"))
	time.Sleep(3 * idle)
	a := caller.answer()
	equal(t, "bytes", must(io.Copy(io.Discard, a.Body)), flood)
}
