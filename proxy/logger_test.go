package proxy

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestMetricsCountEachInspectedCallOnce(t *testing.T) {
	t.Parallel()
	held, open := gated(says(costly, true), 1)
	r := newRig(t, setup{config: priced, scripts: scripts(held, says(costly, false), stopsAfter(says(hello, true), 2, fakellm.FIN), says(hello, false))})
	a := r.stream()
	r.getAdmin("/metrics").wantText(`finishline_calls_in_flight{provider="p"} 1`)
	open()
	a.finish().want(200)
	r.chat(false, asX, "Finishline-Max-Iterations: 1").want(200)
	r.chat(false, asX).want(200)
	r.chat(true).wantCut("provider_error")
	r.get("/v1/models").want(200)
	equal(t, "Reload", r.Reload(), nil)

	const call = `model="fake-model",provider="p"`
	r.getAdmin("/metrics").wantText(
		`finishline_finish_reasons_total{api="chat",model="fake-model",native_reason="stop",provider="p",reason="tool_calls"} 2`+"\n",
		`finishline_repairs_total{`+call+`,repair="upgraded"} 2`+"\n",
		`finishline_outcomes_total{detail="",error="",failure_class="",`+call+`,status="waiting",stop_reason=""} 2`+"\n",
		`finishline_outcomes_total{detail="",error="",failure_class="",`+call+`,status="incomplete",stop_reason="max_iterations"} 1`+"\n",
		`finishline_outcomes_total{detail="cut",error="provider_error",failure_class="upstream_unavailable",`+call+`,status="failed",stop_reason=""} 1`+"\n",
		`finishline_tokens_total{`+call+`,type="output"} 202`+"\n",
		`finishline_estimated_cost_usd_total{`+call+`} 2.02`+"\n",
		`finishline_call_duration_seconds_count{`+call+`} 4`+"\n",
		`finishline_time_to_first_output_seconds_count{`+call+`} 3`+"\n",
		`finishline_calls_in_flight{provider="p"} 0`,
		`version="test"`,
	)
}

func TestTheLogHasALineForEachFailedCallAndAtDebugForAll(t *testing.T) {
	each(t, map[string]int{"info": 0, "debug": 1}, func(t *testing.T, sound int) {
		level := []string{"info", "debug"}[sound]
		r := newRig(t, setup{config: "log: {level: " + level + "}", scripts: scripts(says(toolCall, true), plain(429, ""))})
		r.chat(true).want(200)
		r.chat(false, asX).want(429)
		var lines []string
		for _, line := range append(r.logLines("call failed"), r.logLines("call")...) {
			lines = append(lines, line.Get("[provider,model,status,repairs,failure_class,provider_status]").Raw)
		}
		want := []string{`["p","fake-model","failed",[],"throttled",429]`, `["p","fake-model","waiting",["upgraded"],200]`}
		equal(t, "lines", fmt.Sprint(lines), fmt.Sprint(want[:1+sound]))
		equal(t, "id", r.logLines("call failed")[0].Get("id").Str, "x")
	})
}

func TestKeysQueriesPromptsAndAnswersAreNeverKept(t *testing.T) {
	t.Parallel()
	reply := fakellm.Reply{Text: []string{"secret answer"}}
	r := newRig(t, setup{
		config: "log: {level: debug}\nproviders: {p: {base_url: '$URL?sig=secret', api_key_env: LENT}}\n" + withClients,
		env:    map[string]string{"LENT": "secret-lent", "CLIENTS": "secret-client"},
		scripts: scripts(says(reply, false), says(reply, true), stopsAfter(says(reply, true), 2, fakellm.FIN),
			plain(400, `{"error":{"message":"secret prompt"}}`), stopsAfter(says(reply, false), 1, fakellm.FIN), fakellm.Script{End: fakellm.Drop}),
	})
	const key = "Authorization: Bearer secret-client"
	prompt := string(fakellm.Chat.Request("secret prompt", false))
	for range 6 {
		r.post(chatPath+"?q=secret", prompt, key, asX)
	}
	r.post("/v1/secret?q=secret", prompt, key).want(502)
	r.post(chatPath, prompt, "Authorization: Bearer secret-wrong").want(401)
	r.dial().write("POST /secret HTTP/1.1\r\nsecret\r\n\r\n").answer().finish().want(400)

	equal(t, "lines for calls", len(r.logLines("call"))+len(r.logLines("call failed")), 6)
	for what, text := range map[string]string{
		"log": r.logged.String(), "metrics": r.getAdmin("/metrics").text, "invocation": r.get(controlPrefix+"x", key).want(200).text,
	} {
		if strings.Contains(text, "secret") {
			t.Errorf("the %s holds a secret: %s", what, text)
		}
	}
}

func withRequestID(script fakellm.Script) fakellm.Script {
	script.Header = http.Header{"X-Request-Id": {"req_1"}}
	return script
}

func TestAFailedCallsLineHasItsEvidence(t *testing.T) {
	type row struct {
		script fakellm.Script
		want   string // request_id, response_id and connection
	}
	each(t, map[string]row{
		"a body that ends":  {stopsAfter(says(hello, true), 2, fakellm.Clean), `["req_1","fake-1","finished"]`},
		"a closed stream":   {stopsAfter(says(hello, true), 2, fakellm.FIN), `["req_1","fake-1","closed"]`},
		"a silent stream":   {stopsAfter(says(hello, true), 2, fakellm.Hang), `["req_1","fake-1","silent"]`},
		"an error":          {plain(500, "no"), `["req_1","finished"]`},
		"a short body":      {stopsAfter(says(hello, false), 1, fakellm.FIN), `["req_1","closed"]`},
		"no head":           {fakellm.Script{End: fakellm.Drop}, `["closed"]`},
		"an unknown ending": {says(fakellm.Reply{Ending: "made-up"}, false), `["req_1","fake-1","finished"]`},
	}, func(t *testing.T, c row) {
		r := newRig(t, setup{config: "timeouts: {idle: 1s}", scripts: scripts(withRequestID(c.script))})
		a := r.chat(true, asX, headerSession+": s")
		line := r.logLines("call failed")[0]
		equal(t, "evidence", line.Get("[request_id,response_id,connection]").Raw, c.want)
		equal(t, "session", line.Get("session").Str, "s")
		a.wantHeaders("X-Request-Id: " + line.Get("request_id").Str)
	})
}

func TestAMessageHasTheProvidersIDs(t *testing.T) {
	t.Parallel()
	for _, form := range []*fakellm.Form{fakellm.Chat, fakellm.Responses, fakellm.Anthropic, fakellm.Gemini, fakellm.Interactions, fakellm.Cohere} {
		for _, stream := range modes {
			r := newRig(t, setup{scripts: scripts(withRequestID(form.Script(hello, stream)))})
			r.post("/p"+form.Path(stream), string(form.Request("Hi", stream)), asX).want(200)
			r.wantInvocation("x", "status", "completed", "messages.0.request_id", "req_1", "messages.0.response_id", "fake-1")
		}
	}
}

func TestARefusedCallIsLoggedAndCounted(t *testing.T) {
	t.Parallel()
	held, open := gated(says(toolCall, true), 1)
	r := newRig(t, setup{scripts: scripts(held)})
	a := r.stream(asX, "Finishline-Max-Iterations: 1")
	r.chat(false, asX).want(409)
	open()
	a.finish().want(200)
	r.chat(false, asX).want(200)
	var lines []string
	for _, line := range r.logLines("call refused") {
		lines = append(lines, line.Get("[level,id,reason]").Raw)
	}
	equal(t, "lines", strings.Join(lines, " "), `["info","x","invocation_busy"] ["info","x","max_iterations"]`)
	r.getAdmin("/metrics").wantText(
		`finishline_refusals_total{provider="p",reason="invocation_busy"} 1`, `finishline_refusals_total{provider="p",reason="max_iterations"} 1`,
	)
}
