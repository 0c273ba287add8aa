package proxy

import (
	"bytes"
	"mime/multipart"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const threeProviders = `
default_provider: b
providers:
  a: {base_url: $URL/a/v1, models: ["org/*"]}
  b: {base_url: "$URL/b?version=1"}
  bare: {base_url: $URL}
`

func TestRouting(t *testing.T) {
	var upload bytes.Buffer
	form := multipart.NewWriter(&upload)
	check(form.SetBoundary("edge"))
	must(must(form.CreateFormFile("file", "a.wav")).Write(make([]byte, 100<<10)))
	check(form.WriteField("model", "org/ear"))
	check(form.Close())

	type route struct {
		path, body, contentType, want string
		inspected                     bool
	}
	each(t, map[string]route{
		"by name":                     {path: "/a/chat/completions", want: "/a/v1/chat/completions", inspected: true},
		"by name, dropping /v1":       {path: "/a/v1/chat/completions", want: "/a/v1/chat/completions", inspected: true},
		"a bare host keeps /v1":       {path: "/bare/v1/chat/completions", want: "/v1/chat/completions", inspected: true},
		"a name alone":                {path: "/bare", want: "/"},
		"the name beats the model":    {path: "/bare/v1/responses", body: `{"model":"org/m"}`, want: "/v1/responses", inspected: true},
		"by model, across a slash":    {path: chatPath, body: `{"model":"org/x/m"}`, want: "/a/v1/chat/completions", inspected: true},
		"the default":                 {path: chatPath, body: `{"model":"m"}`, want: "/b/chat/completions?version=1", inspected: true},
		"uninspected JSON by model":   {path: "/v1/embeddings", body: `{"input":"x","model":"org/m"}`, want: "/a/v1/embeddings"},
		"an upload by model":          {path: "/v1/audio/transcriptions", body: upload.String(), contentType: form.FormDataContentType(), want: "/a/v1/audio/transcriptions"},
		"a model past the search":     {path: "/v1/embeddings", body: `{"input":"` + strings.Repeat("x", maxModelSearch+1<<20) + `","model":"org/m"}`, want: "/b/embeddings?version=1"},
		"raw path and query":          {path: "/bare/v1//Models/org%2fm%20x/./a..b?q=%2F+&q=&z", want: "/v1//Models/org%2fm%20x/./a..b?q=%2F+&q=&z"},
		"both queries":                {path: "/b/files?limit=2", want: "/b/files?version=1&limit=2"},
		"an escaped colon":            {path: "/bare/v1beta/models/m%3AgenerateContent", want: "/v1beta/models/m%3AgenerateContent", inspected: true},
		"a thread's messages":         {path: "/bare/v1/threads/t/messages", want: "/v1/threads/t/messages"},
		"a body that is not its JSON": {path: "/bare/v1/messages", body: "not JSON", want: "/v1/messages", inspected: true},
	}, func(t *testing.T, c route) {
		r := newRig(t, setup{config: threeProviders})
		a := r.dial().write(posting(c.path, c.body, "Content-Type: "+c.contentType)).answer().finish().want(http.StatusOK)
		equal(t, "the provider's URI", r.received(0).URI, c.want)
		equal(t, "the body is unchanged", string(r.received(0).Body) == c.body, true)
		equal(t, "inspected", a.Header.Get(headerInvocation) != "", c.inspected)
	})
}

func TestRequestsThatReachNoProvider(t *testing.T) {
	type refusal struct {
		request       string
		status        int
		code, message string
	}
	climbing := func(path string) refusal { return refusal{posting(path, ""), 400, "invalid_path", ".."} }
	each(t, map[string]refusal{
		"an unknown name":       {posting("/nobody/chat/completions", "{}"), 404, "unknown_provider", "nobody"},
		"the root":              {posting("/", ""), 404, "unknown_provider", "/v1"},
		"a model with no home":  {posting(chatPath, `{"model":"stray"}`), 404, "unknown_provider", "stray"},
		"dots":                  climbing("/a/v1/../x"),
		"dots at the end":       climbing("/a/.."),
		"escaped dots":          climbing("/a/%2e%2E/x"),
		"an escaped slash":      climbing("/a/x%2f..%2Fy"),
		"a backslash":           climbing(`/a/x\..\y`),
		"dots and a parameter":  climbing("/a/..;p/x"),
		"an absolute URL":       {posting("http://provider.test/a/x", ""), 400, "invalid_path", `"/"`},
		"not HTTP":              {"hello\r\n\r\n", 400, "invalid_request", "HTTP"},
		"two lengths":           {posting("/a/x", "", "Content-Length: 5"), 400, "invalid_request", "HTTP"},
		"broken chunks":         {"POST /a/chat/completions HTTP/1.1\r\nHost: h\r\nTransfer-Encoding: chunked\r\n\r\nxyz\r\n", 400, "invalid_request", "chunked"},
		"a head of over 16 KiB": {posting("/a/x", "", "X-Pad: "+strings.Repeat("x", maxRequestHead)), 431, "invalid_request", "16 KiB"},
	}, func(t *testing.T, c refusal) {
		r := newRig(t, setup{config: "providers: {a: {base_url: $URL, models: [m]}, b: {base_url: $URL}}"})
		a := r.dial().write(c.request).answer().finish().want(c.status, "error.code", c.code).wantHeaders("Content-Type: application/json")
		equal(t, "error is the first key", strings.HasPrefix(a.text, `{"error":{`), true)
		equal(t, "the message names "+c.message, strings.Contains(a.json("error.message"), c.message), true)
		r.wantRequests(0)
	})
}

func TestOwnErrorsHaveTheAPIsShape(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	r.post("/nobody/v1/messages", "{}").want(404, "type", "error", "error.type", "not_found_error")
	r.post("/nobody/v1beta/models/m:generateContent", "{}").want(404, "error.code", "404", "error.status", "NOT_FOUND")
}

func formsByName() map[string]*fakellm.Form {
	forms := map[string]*fakellm.Form{}
	for _, form := range fakellm.Forms {
		forms[form.Name] = form
	}
	return forms
}

func TestEveryAPIPassesASoundAnswerByteForByte(t *testing.T) {
	each(t, formsByName(), func(t *testing.T, form *fakellm.Form) {
		sent := scripts(form.Script(hello, false), form.Script(hello, true))
		r := newRig(t, setup{scripts: sent})
		for i, stream := range []bool{false, true} {
			request := string(form.Request("Hi", stream))
			a := r.post("/p"+form.Path(stream), request).wantBody(200, bodyOf(sent[i])).wantHeaders("Content-Type: " + form.ContentType(stream))
			equal(t, "the request", string(r.received(i).Body), request)
			r.get(controlPrefix+a.Header.Get(headerInvocation)).want(200, "status", "completed", "stop_reason", "end_turn",
				"usage.input_tokens", "12", "usage.output_tokens", "2", "messages.0.model", fakellm.Model)
		}
		equal(t, "the second call's connection", r.received(1).RemoteAddr, r.received(0).RemoteAddr)
	})
}

func TestProviderSettingsReachTheRelay(t *testing.T) {
	type repair struct {
		settings string
		reply    fakellm.Reply
		status   int
		reason   string
	}
	each(t, map[string]repair{
		"the upgrade":          {"", toolCall, 200, "tool_calls"},
		"reasons":              {"reasons: {all_done: length}", fakellm.Reply{Text: hello.Text, Ending: "all_done"}, 200, "length"},
		"missing_reason infer": {"", fakellm.Reply{Text: hello.Text, Ending: "null"}, 200, "stop"},
		"missing_reason fail":  {"missing_reason: fail", fakellm.Reply{Text: hello.Text, Ending: "null"}, 502, ""},
		"not strict":           {"", fakellm.Reply{}, 200, "stop"},
		"strict":               {"strict: true", fakellm.Reply{}, 502, ""},
	}, func(t *testing.T, c repair) {
		r := newRig(t, setup{config: "providers:\n p:\n  base_url: $URL\n  " + c.settings, scripts: scripts(says(c.reply, false))})
		r.chat(false).want(c.status, "choices.0.finish_reason", c.reason)
	})
}

func TestTheContentTypeSaysWhetherItIsAStream(t *testing.T) {
	type kind struct {
		asked, sent bool
		contentType string
	}
	each(t, map[string]kind{
		"a stream unasked":        {false, true, fakellm.SSE + "; charset=utf-8"},
		"whole, a stream asked":   {true, false, fakellm.JSON},
		"no type, a stream asked": {true, true, ""},
		"no type, whole asked":    {false, false, ""},
	}, func(t *testing.T, c kind) {
		script := says(toolCall, c.sent)
		script.ContentType = c.contentType
		a := newRig(t, setup{scripts: scripts(script)}).chat(c.asked)
		a.want(200).wantText(`"finish_reason":"tool_calls"`).wantHeaders("Content-Type: " + c.contentType)
		equal(t, "streamed", a.Header.Get(headerBuffering) == "no", c.sent)
	})
}

func TestAWebSocketUpgradeIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	for _, path := range []string{"/v1/responses", "/p/realtime?model=m"} {
		r.get(path, "Connection: keep-alive, Upgrade", "upgrade: WebSocket").want(426, "error.code", "websocket_unsupported")
	}
	r.wantRequests(0)
	r.get("/v1/models", "Connection: Upgrade", "Upgrade: h2c").want(200)
}
