package proxy

import (
	"fmt"
	"io"
	"net"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/http1"
)

func http10(request string) string { return strings.Replace(request, "HTTP/1.1", "HTTP/1.0", 1) }

func chunkedHead(path string) string {
	return "POST " + path + " HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n"
}

func inChunks(parts ...string) (body string) {
	for _, part := range append(parts, "") {
		body += fmt.Sprintf("%x\r\n%s\r\n", len(part), part)
	}
	return body
}

func TestAnHTTP10CallerGetsNoChunks(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		script := says(hello, c.stream)
		script.Sized = false
		caller := newRig(t, setup{scripts: scripts(script)}).dial()
		caller.write(http10(posting(c.path, question(c.stream))))
		header, body, _ := strings.Cut(string(must(io.ReadAll(caller))), "\r\n\r\n")
		equal(t, "body", body, bodyOf(script))
		equal(t, "says chunked", strings.Contains(header, "chunked"), false)
	})
}

func TestAnHTTP10CallerSeesACutAsAReset(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.FIN))})
	a := r.dial().write(http10(posting(chatPath, question(true)))).answer().finish().wantJSON("error.code", "provider_error")
	equal(t, "ended properly", a.err == nil, false)
}

func TestExpectContinue(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		r := newRig(t, setup{scripts: scripts(says(hello, c.stream))})
		caller := r.dial().write(head(c.path, len(question(c.stream)), "Expect: 100-continue"))
		caller.answer().want(100)
		caller.write(question(c.stream)).answer().finish().wantBody(200, bodyOf(says(hello, c.stream)))
		equal(t, "body", string(r.received(0).Body), question(c.stream))
		wantHeaders(t, r.received(0).Header, "Expect")
	})
}

func TestPipelinedRequestsAreAnsweredInOrder(t *testing.T) {
	t.Parallel()
	first, open := gated(says(hello, true), 2)
	r := newRig(t, setup{scripts: scripts(first, plain(200, "second"), says(hello, false))})
	caller := r.dial().write(posting(chatPath, question(true)) + posting("/nobody/x", "unread"))
	a := caller.answer().until("Hello")
	caller.write(posting("/v1/files", "file") + chunkedHead(chatPath) + inChunks(question(false)[:9], question(false)[9:]))
	open()
	a.finish().wantBody(200, bodyOf(first))
	caller.answer().finish().want(404)
	caller.answer().finish().wantBody(200, "second")
	caller.answer().finish().wantBody(200, bodyOf(says(hello, false)))
	equal(t, "the chunked request", string(r.received(2).Body), question(false))
}

func TestConcurrentCallsKeepTheirOwnBytes(t *testing.T) {
	t.Parallel()
	replyTo := func(prompt string, stream bool) fakellm.Script {
		return says(fakellm.Reply{Text: []string{prompt, prompt}}, stream)
	}
	echo := must(fakellm.Start(func(r *fakellm.Request) fakellm.Script {
		a := answer{text: string(r.Body)}
		return replyTo(a.json("messages.0.content"), a.json("stream") == "true")
	}))
	defer echo.Close()
	r := newRig(t, setup{url: echo.URL})
	var callers sync.WaitGroup
	for i := range 8 {
		callers.Go(func() {
			for j := range 12 {
				prompt, stream := strings.Repeat(fmt.Sprint(i, ".", j, " "), 1<<j), (i+j)%2 == 0
				r.post(chatPath, string(fakellm.Chat.Request(prompt, stream))).wantBody(200, bodyOf(replyTo(prompt, stream)))
			}
		})
	}
	callers.Wait()
}

func TestMaxBodyBytesBoundsARequest(t *testing.T) {
	const limit = 2 << 20
	fits := padded(limit - len(padded(0)))
	type size struct {
		request string
		status  int
	}
	each(t, map[string]size{
		"at the limit":          {posting(chatPath, fits), 200},
		"at the limit, chunked": {chunkedHead(chatPath) + inChunks(fits), 200},
		"a byte over":           {posting(chatPath, fits+" "), 413},
		"a byte over, chunked":  {chunkedHead(chatPath) + inChunks(fits, " "), 413},
	}, func(t *testing.T, c size) {
		r := newRig(t, setup{config: fmt.Sprint("max_body_bytes: ", limit)})
		if a := r.dial().write(c.request).answer().finish().want(c.status); c.status == 200 {
			equal(t, "the request is unchanged", string(r.received(0).Body) == fits, true)
		} else {
			a.wantText("max_body_bytes").wantHeaders(headerShouldRetry + ": false")
			r.wantRequests(0)
		}
	})
}

func TestARefusedRequestIsDrainedSoThatItsAnswerIsRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "max_body_bytes: 1024"})
	for path, status := range map[string]int{chatPath: 413, "/nobody/x": 404} {
		caller := r.dial().write(head(path, flood))
		equal(t, "the upload's error", <-upload(caller, flood), nil)
		caller.answer().finish().want(status)
	}
}

func TestTheDrainIsBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "max_body_bytes: 1024", waits: http1.Waits{Discard: 50 * time.Millisecond}})
	caller := r.dial().write(head(chatPath, flood) + "{")
	caller.answer().finish().want(413)
	caller.wantClosed()
}

func TestAClaimedLengthTakesLittleMemory(t *testing.T) {
	caller := newRig(t, setup{}).dial()
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	check(caller.write(head(chatPath, flood) + "{}").Conn.(*net.TCPConn).CloseWrite())
	caller.answer().finish().want(400, "error.code", "invalid_request")
	runtime.ReadMemStats(&after)
	if taken := after.TotalAlloc - before.TotalAlloc; taken > flood/4 {
		t.Errorf("two bytes of a body took %d", taken)
	}
}

const shortPatience = 300 * time.Millisecond

func TestACallerThatStopsSendingIsDropped(t *testing.T) {
	each(t, map[string]string{
		"in the head":          "POST /v1/chat/completions HTTP/1.1\r\nHo",
		"before the body":      head(chatPath, 100),
		"in the body":          head(chatPath, 100) + `{"model"`,
		"in an upload":         head("/v1/files", flood) + "start",
		"before a chunk":       chunkedHead(chatPath),
		"in a chunk's size":    chunkedHead(chatPath) + "2\r\n{}\r\n1",
		"at the end of chunks": chunkedHead(chatPath) + "2\r\n{}",
	}, func(t *testing.T, start string) {
		caller := newRig(t, setup{waits: http1.Waits{Patience: shortPatience}}).dial().write(start)
		caller.answer().finish().want(408, "error.code", "request_timeout").wantHeaders(headerShouldRetry)
		caller.wantClosed()
	})
}

func TestABodyMustKeepUpTheMinimumRate(t *testing.T) {
	type pace struct{ piece, status int }
	each(t, map[string]pace{"a trickle": {1, 408}, "slow but steady": {http1.MinUploadRate, 200}}, func(t *testing.T, c pace) {
		const pieces, patience = 30, time.Second
		caller := newRig(t, setup{waits: http1.Waits{Patience: patience}}).dial().write(head(chatPath, pieces*c.piece))
		for range pieces {
			if _, err := io.WriteString(caller, strings.Repeat(" ", c.piece)); err != nil {
				break
			}
			time.Sleep(patience * 3 / 2 / pieces)
		}
		caller.answer().finish().want(c.status)
	})
}

func TestACallerThatStopsReadingIsDropped(t *testing.T) {
	event := fakellm.Chat.Stream(fakellm.Reply{Text: []string{strings.Repeat("x", 64<<10)}}).Frames[1]
	endless := fakellm.Script{ContentType: fakellm.SSE, End: fakellm.Hang}
	for range flood / len(event) {
		endless.Parts = append(endless.Parts, event)
	}
	each(t, map[string]string{"stream": chatPath, "uninspected": "/v1/files"}, func(t *testing.T, path string) {
		r := newRig(t, setup{waits: http1.Waits{Patience: shortPatience}, scripts: scripts(endless)})
		caller := r.dial().write(posting(path, question(true), headerInvocation+": x"))
		await(t, "the provider's connection to close", r.received(0).HungUp())
		caller.wantClosed()
		if path == chatPath {
			r.wantInvocation("x", "status", "cancelled")
		}
	})
}

func TestAWaitForTheProviderIsNotTheCallersFault(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		script := says(hello, c.stream)
		script.Delay = 2 * shortPatience
		caller := newRig(t, setup{waits: http1.Waits{Patience: shortPatience}, scripts: scripts(script, says(hello, false))}).dial()
		caller.write(posting(c.path, question(c.stream))).answer().finish().wantBody(200, bodyOf(script))
		caller.write(posting(chatPath, question(false))).answer().finish().want(200)
	})
}

func TestAHangUpClosesTheProvidersConnection(t *testing.T) {
	const wholeHead = "HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{"
	streamHead := "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n\r\n" + string(says(hello, true).Parts[1])
	type phase struct {
		scheme, path, answered string
		relayed                string // what the caller reads before it leaves
	}
	each(t, map[string]phase{
		"in the handshake":              {"https", chatPath, "", ""},
		"before the head":               {"http", chatPath, "", ""},
		"in the head":                   {"http", chatPath, "HTTP/1.1 200 OK\r\nConte", ""},
		"in a whole body":               {"http", chatPath, wholeHead, ""},
		"in a silent stream":            {"http", chatPath, streamHead, "Hello"},
		"uninspected, in the handshake": {"https", "/v1/files", "", ""},
		"uninspected, before the head":  {"http", "/v1/files", "", ""},
		"uninspected, in the body":      {"http", "/v1/files", streamHead, "Hello"},
	}, func(t *testing.T, c phase) {
		provider := newByHand(t)
		r := newRig(t, setup{url: provider.url(c.scheme), config: "timeouts: {connect: 1m}"})
		caller := r.dial().write(posting(c.path, question(false), headerInvocation+": x"))
		upstream := provider.accept()
		must(upstream.in.Peek(1))
		upstream.write(c.answered)
		if c.relayed != "" {
			caller.answer().until(c.relayed)
		}
		check(caller.Close())
		upstream.wantClosed()
		if c.path == chatPath {
			r.wantInvocation("x", "status", "cancelled")
		}
		equal(t, "the log blames the provider", strings.Contains(r.logged.String(), "failed"), false)
	})
}

func TestAHangUpEndsASendThatIsStalled(t *testing.T) {
	t.Parallel()
	provider := newByHand(t)
	r := newRig(t, setup{url: provider.url("http")})
	caller := r.dial().write(head(chatPath, flood, headerInvocation+": x"))
	check(<-upload(caller, flood))
	provider.accept().request()
	caller.reset()
	r.wantInvocation("x", "status", "cancelled")
}

func TestAHalfCloseIsAHangUp(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(silence)})
	caller := r.dial().write(posting(chatPath, question(false)))
	request := r.received(0)
	check(caller.Conn.(*net.TCPConn).CloseWrite())
	await(t, "the provider's connection to close", request.HungUp())
}
