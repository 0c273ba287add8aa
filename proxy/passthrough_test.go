package proxy

import (
	"io"
	"math/rand/v2"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestUninspectedBodiesPassAtAnySize(t *testing.T) {
	type transfer struct {
		size    int
		sized   bool
		byModel bool
	}
	each(t, map[string]transfer{
		"empty": {0, true, false}, "one byte": {1, true, false}, "small, chunked": {100, false, false},
		"large": {6 << 20, true, false}, "large, chunked": {6 << 20, false, false},
		"large, searched for a model": {6 << 20, true, true}, "large, chunked and searched": {6 << 20, false, true},
	}, func(t *testing.T, c transfer) {
		data := make([]byte, c.size)
		must(rand.NewChaCha8([32]byte{}).Read(data))
		config := "max_body_bytes: 1024\n"
		if c.byModel {
			config += "providers: {p: {base_url: $URL, models: [m]}}"
		}
		r := newRig(t, setup{config: config, scripts: scripts(fakellm.Script{Status: 201, Parts: [][]byte{data}, Sized: c.sized})})
		for i := range 2 {
			var body io.Reader = strings.NewReader(string(data))
			length := int64(c.size)
			if !c.sized {
				body, length = io.MultiReader(body), -1
			}
			a := r.send(r.request(http.MethodPut, "/v1/files", body)).finish().wantBody(201, string(data)).wantHeaders("Content-Type", headerInvocation)
			equal(t, "the response's length", a.ContentLength, length)
			equal(t, "the request is unchanged", string(r.received(i).Body) == string(data), true)
		}
		equal(t, "the second request's connection", r.received(1).RemoteAddr, r.received(0).RemoteAddr)
	})
}

var framings = map[string]bool{"sized": true, "chunked": false}

func TestUninspectedBytesLeaveAtOnce(t *testing.T) {
	each(t, framings, func(t *testing.T, sized bool) {
		script, open := gated(fakellm.Script{Parts: [][]byte{[]byte("first"), []byte("second")}, Sized: sized}, 1)
		r := newRig(t, setup{scripts: scripts(script)})
		a := r.send(r.request(http.MethodGet, "/v1/audio", nil)).until("first")
		open()
		a.finish().wantBody(200, "firstsecond")
	})
}

func TestAnUninspectedCutNeverLooksWhole(t *testing.T) {
	each(t, framings, func(t *testing.T, sized bool) {
		r := newRig(t, setup{scripts: scripts(fakellm.Script{Parts: [][]byte{[]byte("half")}, Sized: sized, End: fakellm.FIN})})
		a := r.get("/v1/files/f/content")
		equal(t, "body", a.text, "half")
		equal(t, "end of the body", a.err, io.ErrUnexpectedEOF)
	})
}

func TestResponsesWithNoBodyKeepBothConnections(t *testing.T) {
	type bodiless struct {
		method string
		script fakellm.Script
		length string
	}
	each(t, map[string]bodiless{
		"HEAD":   {http.MethodHead, plain(200, "12345"), "5"},
		"204":    {http.MethodDelete, fakellm.Script{Status: 204}, ""},
		"304":    {http.MethodGet, fakellm.Script{Status: 304}, ""},
		"a zero": {http.MethodGet, plain(200, ""), "0"},
	}, func(t *testing.T, c bodiless) {
		r := newRig(t, setup{scripts: scripts(c.script, plain(200, "next"))})
		caller := r.dial().write(c.method + " /v1/files/f HTTP/1.1\r\nHost: h\r\n\r\n")
		response := must(http.ReadResponse(caller.in, &http.Request{Method: c.method})) //nolint:bodyclose // it has none
		equal(t, "status", response.StatusCode, c.script.Status)
		wantHeaders(t, response.Header, "Content-Length: "+c.length)
		caller.write("GET /v1/models HTTP/1.1\r\nHost: h\r\n\r\n").answer().finish().wantBody(200, "next")
		equal(t, "method", r.received(0).Method, c.method)
		wantHeaders(t, r.received(1).Header, "Content-Length")
		equal(t, "the second request's connection", r.received(1).RemoteAddr, r.received(0).RemoteAddr)
	})
}

// Most SDKs read nothing until they have sent everything.
func TestAProvidersEarlyAnswerReachesACallerThatIsStillSending(t *testing.T) {
	const refusal = "HTTP/1.1 413 Too Large\r\nContent-Length: 4\r\n\r\nless"
	type early struct{ path, protocol, response, body string }
	each(t, map[string]early{
		"inspected": {chatPath, "1.1", refusal, "less"},
		"sized":     {"/v1/files", "1.1", refusal, "less"},
		"chunked":   {"/v1/files", "1.1", "HTTP/1.1 413 Too Large\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nless\r\n0\r\n\r\n", "less"},
		"HTTP/1.0":  {"/v1/files", "1.0", "HTTP/1.1 413 Too Large\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nless\r\n0\r\n\r\n", "less"},
	}, func(t *testing.T, c early) {
		provider := newByHand(t)
		caller := newRig(t, setup{url: provider.url("http")}).dial()
		sent := upload(caller.write(strings.Replace(head(c.path, flood), "1.1", c.protocol, 1)), flood)
		upstream := provider.accept()
		upstream.request()
		check(upstream.write(c.response).Close())
		equal(t, "the upload's error", await(t, "the upload", sent), nil)
		caller.answer().finish().wantBody(413, c.body)
	})
}

// upload sends so many bytes in the background.
func upload(w *wire, size int64) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := io.CopyN(w.Conn, zeros{}, size)
		done <- err
	}()
	return done
}

func TestAnUploadThatIsCutNeverLooksWhole(t *testing.T) {
	t.Parallel()
	provider := newByHand(t)
	caller := newRig(t, setup{url: provider.url("http")}).dial()
	caller.write("POST /v1/files HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nhalf\r\n")
	body := provider.accept().request().Body
	must(io.ReadFull(body, make([]byte, len("half"))))
	check(caller.Close())
	_, err := io.ReadAll(body)
	equal(t, "end of the request", err, io.ErrUnexpectedEOF)
}
