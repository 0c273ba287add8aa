package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/http1"
)

// exchangeKind is one of the three ways in which a request is relayed.
type exchangeKind struct {
	path   string
	stream bool
}

var exchangeKinds = map[string]exchangeKind{
	"whole": {chatPath, false}, "stream": {chatPath, true}, "uninspected": {"/v1/embeddings", false},
}

func TestRequestHeaders(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		r := newRig(t, setup{scripts: scripts(says(hello, c.stream))})
		large := strings.Repeat("x", 3*http1.HeadRoom)
		r.dial().write(posting(c.path, question(c.stream),
			"X-Twice: 1", "x-twice: 2", "Cookie: a=1;b", "X-Large: "+large, "X-Folded: a\r\n b", "Accept-Encoding: gzip", "Idempotency-Key: k",
			"Connection: keep-alive, X-Named", "x-named: 1", "Keep-Alive: timeout=5", "TE: trailers", "Upgrade: h2c",
			"Proxy-Authorization: Basic eA==", "Proxy-Connection: keep-alive", "finishline-outcome: inline",
		)).answer().finish().want(200)

		got, encoding := r.received(0), "identity"
		if c.path != chatPath {
			encoding = "gzip"
		}
		wantHeaders(t, got.Header, "X-Twice: 1|2", "Cookie: a=1;b", "X-Large: "+large, "X-Folded: a b", "Accept-Encoding: "+encoding, "Idempotency-Key: k")
		equal(t, "headers, with Content-Length", len(got.Header), 7)
		equal(t, "Host", "http://"+got.Host, r.provider.URL)
		equal(t, "body", string(got.Body), question(c.stream))
	})
}

func TestResponseHeaders(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		const date = "Thu, 01 Jan 2026 00:00:00 GMT"
		large, script := strings.Repeat("x", 40<<10), says(hello, c.stream)
		script.Header = http.Header{
			"X-Twice": {"1", "2"}, "Set-Cookie": {"a=1", "a=2; Path=/x"}, "Date": {date}, "Server": {"theirs"}, "X-Large": {large},
			"Connection": {"x-named"}, "X-Named": {"1"}, "keep-alive": {"timeout=5"}, "Proxy-Authenticate": {"Basic"},
			"x-accel-buffering": {"yes"},
		}
		buffering := "yes"
		if c.stream {
			buffering = "no"
		}
		newRig(t, setup{scripts: scripts(script)}).post(c.path, question(c.stream)).wantBody(200, bodyOf(script)).wantHeaders(
			"X-Twice: 1|2", "Set-Cookie: a=1|a=2; Path=/x", "Date: "+date, "Server: theirs", "X-Large: "+large,
			"Connection", "X-Named", "Keep-Alive", "Proxy-Authenticate", "X-Accel-Buffering: "+buffering)
	})
}

func TestRepeatedResponseHeadersKeepTheirOrder(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		provider, script := newByHand(t), says(hello, c.stream)
		r := newRig(t, setup{url: provider.url("http")})
		for _, spell := range []func(string) string{strings.Clone, http10} {
			caller := r.dial().write(spell(posting(c.path, question(c.stream))))
			provider.take().write("HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nConnection: close, x\r\nX: 1\r\nTrailer: X-Sum\r\nContent-Type: " + script.ContentType +
				"\r\nSet-Cookie: a=1\r\nSet-Cookie: b=2\r\nLink: 1\r\nlink: 2\r\nVia: 1\r\nVia: 2\r\nVia: 3\r\n\r\n" + inChunks(bodyOf(script)))
			a := caller.answer().finish().wantBody(200, bodyOf(script)).wantHeaders("Link: 1|2", "Via: 1|2|3", "Set-Cookie: a=1|b=2", "X", "Trailer")
			equal(t, "trailers announced", len(a.Trailer), 0)
		}
	})
}

func TestAProviderCannotSpeakForTheProxy(t *testing.T) {
	t.Parallel()
	script := says(hello, false)
	script.Header = http.Header{"finishline-status": {"failed"}, headerError: {"internal"}, headerInvocation: {"theirs"}}
	newRig(t, setup{scripts: scripts(script)}).chat(false, headerInvocation+": ours").
		wantHeaders(headerStatus+": completed", headerError, headerInvocation+": ours")
}

func TestAProviderThatClosesDoesNotCloseTheCaller(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		provider, script := newByHand(t), says(hello, c.stream)
		caller := newRig(t, setup{url: provider.url("http")}).dial()
		for range 2 {
			caller.write(posting(c.path, question(c.stream)))
			check(provider.take().write("HTTP/1.0 200 OK\r\nContent-Type: " + script.ContentType + "\r\n\r\n" + bodyOf(script)).Close())
			equal(t, "protocol", caller.answer().finish().wantBody(200, bodyOf(script)).Proto, "HTTP/1.1")
		}
	})
}

func TestRedirectsAreRelayed(t *testing.T) {
	each(t, exchangeKinds, func(t *testing.T, c exchangeKind) {
		script := plain(http.StatusTemporaryRedirect, "moved")
		script.Header = http.Header{"Location": {"/elsewhere"}}
		r := newRig(t, setup{scripts: scripts(script)})
		r.post(c.path, question(c.stream)).wantBody(307, "moved").wantHeaders("Location: /elsewhere")
		r.wantRequests(1)
	})
}

func TestProviderErrorsPassWholeWithTheirOutcome(t *testing.T) {
	type refusal struct {
		status       int
		body, advice string
		code, retry  string
	}
	each(t, map[string]refusal{
		"a bad key":             {401, `{"error":{"code":"invalid_api_key"}}`, "", "provider_key_unavailable", "false"},
		"a long prompt":         {400, `{"error":{"code":"context_length_exceeded"}}`, "", "context_window_exceeded", "false"},
		"a rate limit":          {429, `{"error":{"code":"rate_limit_exceeded"}}`, "", "provider_error", ""},
		"a spent quota":         {429, `{"error":{"code":"insufficient_quota"}}`, "", "provider_error", "false"},
		"a gateway's page":      {503, "<html>down</html>", "", "provider_error", ""},
		"no body":               {500, "", "", "provider_error", ""},
		"the provider's advice": {400, "{}", "true", "provider_error", "true"},
	}, func(t *testing.T, c refusal) {
		script := fakellm.Script{Status: c.status, ContentType: fakellm.SSE, Parts: [][]byte{[]byte(c.body)}}
		if c.advice != "" {
			script.Header = http.Header{"x-should-retry": {c.advice}}
		}
		newRig(t, setup{scripts: scripts(script)}).chat(true).wantBody(c.status, c.body).
			wantHeaders(headerStatus+": failed", headerError+": "+c.code, headerShouldRetry+": "+c.retry, headerBuffering)
	})
}

func TestAnErrorInsideA200GetsItsOwnStatus(t *testing.T) {
	t.Parallel()
	const body = `{"error":{"code":429,"message":"slow down"}}`
	a := newRig(t, setup{scripts: scripts(plain(200, body))}).chat(false).wantBody(429, body).wantHeaders(headerError + ": provider_error")
	equal(t, "status line", a.Status, "429 Too Many Requests")
}

func TestBedrockNamesErrorsInAHeader(t *testing.T) {
	t.Parallel()
	script := plain(400, "{}")
	script.Header = http.Header{"x-amzn-errortype": {"ThrottlingException:http://provider.test/"}}
	r := newRig(t, setup{scripts: scripts(script)})
	r.post("/p/model/m/converse", "{}", asX).want(400)
	r.get(controlPrefix+"x").want(200, "error.details.provider_failure_class", "throttled")
	r.post("/nobody/model/m/converse", "{}").want(404).wantHeaders("X-Amzn-Errortype: ResourceNotFoundException")
}
