package proxy

import (
	"encoding/base64"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const callersKey = "Authorization: Bearer sk-of-the-caller"

// operate sends a request to the admin listener. headers are "Name: value" lines.
func (r *rig) operate(method, path string, headers ...string) *answer {
	r.t.Helper()
	request := r.request(method, path, nil, headers...)
	request.URL.Host, request.Host = r.AdminAddr(), request.Header.Get("Host")
	return r.send(request).finish()
}

// cancelFirst cancels the first call of a list, once there is one.
func (r *rig) cancelFirst(path, list string) *answer {
	r.t.Helper()
	var handle string
	eventually(func() bool {
		handle = r.getAdmin(path).json(list + ".0.call")
		return handle != ""
	})
	return r.operate(http.MethodPost, "/calls/"+handle+"/cancel")
}

func namedByProvider(script fakellm.Script, id string) fakellm.Script {
	script.Header = http.Header{"X-Request-Id": {id}}
	return script
}

func TestOperatorSeesAndCancelsAStream(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: `prices: {"*": {input: 1, output: 1}}`, scripts: scripts(
		says(toolCall, false), namedByProvider(stopsAfter(says(hello, true), 2, fakellm.Hang), "req_2"),
	)})
	r.getAdmin("/calls").wantBody(200, `{"running":[],"recent":[]}`+"\n")
	headers := []string{callersKey, headerInvocation + ": x", headerSession + ": s"}
	r.chat(false, headers...).want(200)
	cost := r.get(controlPrefix+"x", callersKey).json("usage.estimated_cost_usd")
	stream := r.stream(headers...).until("Hello")

	calls := r.getAdmin("/calls").want(200, "running.#", "1", "recent.#", "0",
		"running.0.[id,session,provider,model,status,error,request_id,model_calls,ended_at]", `["x","s","p","fake-model","running",null,"req_2",1,null]`,
		"running.0.estimated_cost_usd", cost)
	equal(t, "shows the key", strings.Contains(calls.text, "sk-of"), false)

	r.cancelFirst("/calls", "running").want(200, "id", "x", "status", "cancelled")
	stream.finish().wantCut("cancelled")
	r.chat(false, headers...).want(400, "error.code", "cancelled")
	r.getAdmin("/calls").want(200, "running.#", "0", "recent.#", "0")
	equal(t, "lines in the log", len(r.logLines("an operator asked to cancel")), 1)
}

func TestOperatorCancelsACallThatTheStoreDoesNotKnow(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(silence)})
	answered := make(chan *answer, 1)
	go func() { answered <- r.chat(false, callersKey) }()
	r.received(0)
	id := r.cancelFirst("/calls", "running").want(200, "status", "cancelled", "id_generated", "true").json("id")
	await(t, "the answer", answered).want(400, "error.code", "cancelled").wantHeaders(headerInvocation + ": " + id)
	await(t, "the provider's connection to close", r.received(0).HungUp())
}

func TestOperatorStopsALoopBetweenItsCalls(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(says(toolCall, false))})
	runaway := []string{callersKey, headerInvocation + ": x"}
	namesake := []string{"Authorization: Bearer sk-other", headerInvocation + ": x"}
	r.chat(false, namesake...)
	r.getAdmin("/turns").wantBody(200, `{"turns":[]}`+"\n")
	r.chat(false, namesake...)
	for range 3 {
		r.chat(false, runaway...)
	}
	handle := r.getAdmin("/turns").want(200, "turns.#.model_calls", "[3,2]", "turns.0.status", "waiting").json("turns.0.call")
	r.chat(false, runaway...).want(200)

	r.operate(http.MethodPost, "/calls/"+handle+"/cancel").want(200, "status", "cancelled")
	r.getAdmin("/turns").want(200, "turns.#.status", `["cancelled","waiting"]`)
	r.chat(false, runaway...).want(400, "error.code", "cancelled")
	r.chat(false, namesake...).want(200)

	other := newRig(t, setup{})
	for _, unknown := range []string{handle, "1", "no%20such", handle[:len(handle)-4]} {
		other.operate(http.MethodPost, "/calls/"+unknown+"/cancel").want(404, "error.code", "call_not_found")
	}
	r.getAdmin("/calls/"+handle+"/cancel").want(405, "error.code", "method_not_allowed").wantHeaders("Allow: POST")
}

func TestOperatorStopsALoopWhoseTurnHasEnded(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		config         string
		script         fakellm.Script
		callersControl string
		status         string
	}{
		"in a plain answer":        {"", says(hello, false), "cancel", "completed"},
		"at a limit":               {"limits: {max_iterations: 2}", says(toolCall, false), "cancel", "incomplete"},
		"by an observed interrupt": {observing, says(toolCall, false), "interrupt", "completed"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, setup{config: test.config, scripts: scripts(test.script)})
			for range 3 {
				r.chat(false, asX).want(200)
			}
			r.steer("x", test.callersControl, "").want(200, "status", test.status)
			r.chat(false, asX).want(200)

			for range 2 {
				r.cancelFirst("/turns", "turns").want(200, "id", "x", "status", test.status)
			}
			r.chat(false, asX).want(400, "error.code", "cancelled")
			r.wantInvocation("x", "status", "cancelled")
			r.getAdmin("/turns").want(200, "turns.#.status", `["cancelled"]`)
		})
	}
}

func TestRecentCallsHaveTheirAttempts(t *testing.T) {
	t.Parallel()
	const config = "recover: {attempts: 2}\nproviders: {p: {base_url: $URL, fallbacks: [{provider: q, model: spare}]}, q: {base_url: $URL}}\ndefault_provider: p"
	second, open := gated(namedByProvider(says(hello, true), "req_2"), 2)
	r := newRig(t, setup{config: config, scripts: scripts(
		namedByProvider(plain(503, "busy"), "req_1"), second, says(hello, false), namedByProvider(stopsAfter(says(hello, true), 2, fakellm.FIN), "req_4"),
	)})
	stream := r.stream().until("Hello")
	r.getAdmin("/calls").want(200, "running.0.[provider,model,request_id,attempts.#.request_id]", `["q","spare","req_2",["req_1"]]`)
	open()
	stream.finish().want(200)
	r.chat(false).want(200)
	cut := r.chat(true, headerInvocation+": x")

	r.getAdmin("/calls").want(200, "recent.#", "2",
		"recent.0.[id,status,error,failure_class,detail,request_id,attempts]", `["x","failed","provider_error","upstream_unavailable","cut","req_4",[]]`,
		"recent.1.id", stream.Header.Get(headerInvocation),
		"recent.1.[status,stop_reason,error,provider,request_id]", `["completed","end_turn",null,"q","req_2"]`,
		"recent.1.attempts.0.[provider,error,request_id,action]", `["p","provider_error","req_1","retry"]`)
	r.getAdmin("/").wantText("req_1", "req_2", "req_4", ">recovered<", "2 of 3 requests failed", "0 of 1 requests failed", "retries 1")

	cut.wantCut("provider_error")
	r.cancelFirst("/calls", "recent").want(200, "status", "failed")
	r.chat(true, headerInvocation+": x").want(400, "error.code", "cancelled")
}

func TestEachRequestCountsAtItsOwnProvider(t *testing.T) {
	t.Parallel()
	const config = "recover: {attempts: 2}\nproviders: {p: {base_url: $URL, fallbacks: [{provider: q}]}, q: {base_url: $URL}}\ndefault_provider: p"
	r := newRig(t, setup{config: config, scripts: scripts(plain(503, "busy"), plain(404, "no such model"))})
	r.chat(false).want(503) // the caller gets the first failure
	equal(t, "cards with one failure", strings.Count(r.getAdmin("/").text, "1 of 1 requests failed"), 2)
}

func TestOnlyASavedCallReadsAsRecovered(t *testing.T) {
	t.Parallel()
	o := offering{fakellm.Chat, false}
	right, wrong := o.calls(fakellm.Reply{}, "weather", `{"days":3}`), o.calls(fakellm.Reply{}, "forecast", `{}`)
	r := newRig(t, setup{
		config:  "recover: {attempts: 2, lift_calls: true, check_calls: true}",
		scripts: scripts(says(inPieces(leaked, 9), false), wrong, right, wrong, wrong),
	})
	for range 3 {
		r.post(chatPath, o.request()).want(200)
	}
	r.getAdmin("/calls").want(200, "recent.#.[recovered,lifted,attempts.#.action]", `[[false,false,["correct",null]],[true,false,["correct"]],[true,true,[]]]`)
	r.getAdmin("/").wantText("3 of 5 requests failed")
}

func TestAdminPageKeepsTextAsText(t *testing.T) {
	t.Parallel()
	const markup = `"><script>x</script>`
	r := newRig(t, setup{
		config:  "providers: {p: {base_url: $URL, observe: true}, q: {base_url: $URL}}\ndefault_provider: p",
		scripts: scripts(namedByProvider(plain(503, "busy"), markup+strings.Repeat("r", 2000))),
	})
	r.post(chatPath, `{"model":"<img src=x>`+strings.Repeat("m", 2000)+`"}`)
	page := r.getAdmin("/").want(200).wantText("&lt;img src=x&gt;", "&lt;script&gt;x", "Observe mode", "<b>p</b>.").
		wantHeaders("Cache-Control: no-store", "X-Frame-Options: DENY", "Content-Type: text/html; charset=utf-8")
	for _, raw := range []string{"<img", markup, strings.Repeat("m", 257), strings.Repeat("r", 257)} {
		equal(t, "has "+raw, strings.Contains(page.text, raw), false)
	}
	equal(t, "policy", strings.HasPrefix(page.Header.Get("Content-Security-Policy"), "default-src 'none';"), true)
}

func TestAdminAccess(t *testing.T) {
	const keyed = "admin_keys_env: KEYS"
	basic := func(pair string) string {
		return "Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte(pair))
	}
	type access struct {
		config  string
		headers []string
		status  int
	}
	each(t, map[string]access{
		"loopback":              {"", nil, 200},
		"localhost":             {"", []string{"Host: LocalHost:9"}, 200},
		"IPv6":                  {"", []string{"Host: [::1]"}, 200},
		"own origin":            {"", []string{"Host: localhost:9", "Origin: http://localhost:9"}, 200},
		"another host":          {"", []string{"Host: example.com", "Origin: http://example.com"}, 403},
		"a host like loopback":  {"", []string{"Host: 127.0.0.1.example.com"}, 403},
		"another port's origin": {"", []string{"Host: localhost:9", "Origin: http://localhost:10"}, 403},
		"null origin":           {"", []string{"Origin: null"}, 403},
		"a second origin":       {"", []string{"Host: localhost", "Origin: http://localhost", "Origin: http://example.com"}, 403},
		"no key":                {keyed, nil, 401},
		"a client's key":        {keyed + "\nclient_keys_env: CLIENTS", []string{"Authorization: Bearer client"}, 401},
		"part of a key":         {keyed, []string{"Authorization: Bearer on"}, 401},
		"a key as the user":     {keyed, []string{basic("one:")}, 401},
		"bearer":                {keyed, []string{"Authorization: bearer one", "Host: example.com"}, 200},
		"basic":                 {keyed, []string{basic("anyone:t:wo")}, 200},
		"behind TLS":            {keyed, []string{basic(":one"), "Host: example.com", "Origin: https://example.com"}, 200},
		"a key from elsewhere":  {keyed, []string{basic(":one"), "Origin: https://example.com"}, 403},
	}, func(t *testing.T, c access) {
		r := newRig(t, setup{config: c.config, env: map[string]string{"KEYS": "one,t:wo", "CLIENTS": "client"}})
		for _, path := range []string{"/", "/calls", "/turns"} {
			a := r.operate(http.MethodGet, path, c.headers...).want(c.status)
			equal(t, "asks for a password", strings.HasPrefix(a.Header.Get("WWW-Authenticate"), "Basic"), c.status == 401)
		}
		cancelled := c.status
		if cancelled == 200 {
			cancelled = 404
		}
		r.operate(http.MethodPost, "/calls/x/cancel", c.headers...).want(cancelled)
		for _, path := range []string{"/metrics", "/healthz", "/readyz"} {
			r.operate(http.MethodGet, path, c.headers...).want(200)
		}
	})
}

func TestAdminKeysFollowAReload(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "admin_keys_env: OLD", env: map[string]string{"OLD": "old", "NEW": "new"}})
	r.operate(http.MethodGet, "/calls", "Authorization: Bearer old").want(200)
	r.configure("admin_keys_env: NEW")
	check(r.Reload())
	r.operate(http.MethodGet, "/calls", "Authorization: Bearer old").want(401, "error.code", "invalid_admin_key")
	r.operate(http.MethodGet, "/calls", "Authorization: Bearer new").want(200)
}

func TestAdminRoutesNeedKeysBeyondLoopback(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "listen: 127.0.0.1:0\nadmin_listen: 0.0.0.0:0"})
	r.base = "http://127.0.0.1" + r.AdminAddr()[strings.LastIndex(r.AdminAddr(), ":"):]
	r.get("/calls").want(403, "error.code", "admin_keys_required")
	r.get("/healthz").want(200)
}

func TestOperatorCancelsEveryCallOfASharedTurn(t *testing.T) {
	each(t, map[string]string{"observed": "observe: true", "relayed": ""}, func(t *testing.T, config string) {
		r := newRig(t, setup{config: config, scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.Hang))})
		headers := []string{callersKey, headerInvocation + ": x", "Finishline-Max-Parallel-Calls: 2"}
		streams := []*answer{r.stream(headers...).until("Hello"), r.stream(headers...).until("Hello")}
		r.getAdmin("/calls").want(200, "running.#.id", `["x","x"]`)
		r.cancelFirst("/calls", "running").want(200, "status", "cancelled")
		for _, stream := range streams {
			equal(t, "end of the body", stream.finish().err, io.ErrUnexpectedEOF)
		}
		r.chat(true, headers...).want(400, "error.code", "cancelled")
	})
}

func TestOperatorCancelsAnObservedCallThatItsTurnHadNoPlaceFor(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "observe: true", scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.Hang))})
	r.stream(headerInvocation + ": x").until("Hello")
	second := r.stream(headerInvocation + ": x").until("Hello")
	handle := r.getAdmin("/calls").want(200, "running.0.id", "x", "running.1.id", second.Header.Get(headerInvocation)).json("running.1.call")
	r.operate(http.MethodPost, "/calls/"+handle+"/cancel").want(200, "status", "cancelled")
	equal(t, "end of the body", second.finish().err, io.ErrUnexpectedEOF)
	r.wantInvocation("x", "status", "running")
}
