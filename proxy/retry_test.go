package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	retrying       = "recover: {attempts: 3}\n"
	headerAttempts = "Finishline-Attempts"
	named          = headerInvocation + ": a"
)

func failure(status int, code string, headers ...string) fakellm.Script {
	script := jsonBody(`{"error":{"message":"no","code":"` + code + `"}}`)
	script.Status, script.Header = status, http.Header{}
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		script.Header.Add(name, value)
	}
	return script
}

func TestAnEmptyTurnIsRetriedUnseen(t *testing.T) {
	each(t, formsByName(), func(t *testing.T, form *fakellm.Form) {
		for _, stream := range modes {
			empty, good := form.Script(fakellm.Reply{ID: "first", Text: []string{}}, stream), form.Script(hello, stream)
			r := newRig(t, setup{config: retrying, scripts: scripts(empty, good)})
			r.post("/p"+form.Path(stream), string(form.Request("Hi", stream)), named).
				wantBody(http.StatusOK, bodyOf(good)).wantHeaders(headerAttempts + ": 2")
			equal(t, "the second request", string(r.received(1).Body), string(r.received(0).Body))
			r.wantInvocation("a", "status", "completed", "usage.model_calls", "1", "usage.input_tokens", "24",
				"messages.0.attempts.#.detail", `["empty_output"]`, "messages.0.attempts.0.action", "retry")
		}
	})
}

func TestTheLastAttemptStands(t *testing.T) {
	t.Parallel()
	last := failure(http.StatusServiceUnavailable, "last", headerShouldRetry+": true")
	r := newRig(t, setup{config: retrying, scripts: scripts(stopsAfter(says(hello, true), 1, fakellm.FIN), failure(500, "x", "Request-Id: r2"), last)})
	r.chat(true, named).wantBody(http.StatusServiceUnavailable, bodyOf(last)).wantHeaders(headerAttempts+": 3", headerShouldRetry+": true")
	r.wantInvocation("a", "status", "failed", "messages.0.attempts.#.detail", `["cut",null]`, "messages.0.attempts.1.request_id", "r2")
	equal(t, "lines for attempts", len(r.logLines("attempt failed")), 2)
	equal(t, "attempts in the call's line", r.logLines("call failed")[0].Get("attempts").Int(), 3)
	metrics := r.getAdmin("/metrics").wantText(`finishline_recoveries_total{action="retry",detail="cut",error="provider_error",model="fake-model",provider="p"} 1`,
		`finishline_calls_in_flight{provider="p"} 0`)
	equal(t, "an ending is counted", strings.Contains(metrics.text, `reason="none"} 1`), false)
}

func TestRecoveryCanBeTurnedOffForACall(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: retrying, scripts: scripts(failure(http.StatusServiceUnavailable, "x"))})
	r.chat(false, headerRecover+": off").want(http.StatusServiceUnavailable).wantHeaders(headerAttempts, headerShouldRetry)
	r.chat(false, headerRecover+": maybe").want(http.StatusBadRequest, "error.code", "invalid_header")
	r.wantRequests(1)
}

func TestARequestThatMayActIsSentAgainOnlyIfItWasDeclined(t *testing.T) {
	t.Parallel()
	cut, open := gated(stopsAfter(fakellm.Responses.Script(hello, true), 1, fakellm.FIN), 1)
	r := newRig(t, setup{config: retrying, scripts: scripts(failure(http.StatusServiceUnavailable, "x"), cut)})
	a := r.send(r.request(http.MethodPost, "/v1/responses", strings.NewReader(`{"stream":true,"background":true}`))).until("response.created")
	open()
	a.finish().wantText("event: error")
	r.wantRequests(2)
}

const withFallbacks = retrying + `default_provider: p
providers:
  p: {base_url: $URL/p, fallbacks: [{provider: unset}, {provider: open}, {provider: paid, model: big}]}
  unset: {base_url: $URL/unset, api_key_env: UNSET}
  open: {base_url: $URL/open}
  paid: {base_url: $URL/paid, api_key_env: PAID}
`

var paidKey = map[string]string{"PAID": "sk-paid"}

func TestAFallbackGetsNoneOfTheCallersSecrets(t *testing.T) {
	t.Parallel()
	down := failure(http.StatusTooManyRequests, "insufficient_quota")
	r := newRig(t, setup{config: withFallbacks + "prices: {big: {input: 1000000, output: 0}}\n", env: paidKey, scripts: scripts(down, down, says(hello, false))})
	secrets := []string{"Authorization: Bearer s3cret", "Cookie: s3cret", "X-Amz-Security-Token: s3cret-2", "OpenAI-Project: s3cret-3", "X-Copy: s3cret"}
	r.post(chatPath+"?key=s3cret&access%5Ftoken=s3cret&a=1;key=s3cret&v=1", question(false), append(secrets, "X-Trace: 7", named)...).want(http.StatusOK)
	wantHeaders(t, r.received(0).Header, secrets...)
	for i, want := range [][3]string{{"/open", fakellm.Model, ""}, {"/paid", "big", "Bearer sk-paid"}} {
		got := r.received(i + 1)
		equal(t, "path, model and key", [3]string{strings.TrimSuffix(got.URI, "/chat/completions?v=1"), gjson.GetBytes(got.Body, "model").Str, got.Header.Get("Authorization")}, want)
		wantHeaders(t, got.Header, "Cookie", "X-Amz-Security-Token", "OpenAI-Project", "X-Copy", "X-Trace: 7")
	}
	r.get(controlPrefix+"a", secrets[0]).want(http.StatusOK, "messages.0.provider", "paid", "messages.0.model", "big",
		"messages.0.attempts.#.provider", `["p","open"]`, "usage.estimated_cost_usd", "12")
}

func TestWhenAFallbackIsNotAsked(t *testing.T) {
	type testCase struct {
		body, header string
		first        fakellm.Script
		status, sent int
	}
	spent := failure(http.StatusTooManyRequests, "insufficient_quota")
	each(t, map[string]testCase{
		"the caller's key is refused": {question(false), "A: b", failure(http.StatusUnauthorized, "invalid_api_key"), http.StatusUnauthorized, 1},
		"a web page asks":             {question(false), "Origin: https://example.com", spent, http.StatusForbidden, 0},
		"the request names state":     {`{"model":"fake-model","previous_response_id":"r"}`, "A: b", spent, http.StatusTooManyRequests, 1},
		"it has no price":             {question(false), "Finishline-Max-Estimated-Cost-Usd: 1", spent, http.StatusTooManyRequests, 1},
	}, func(t *testing.T, c testCase) {
		config := strings.Replace(withFallbacks, "{provider: open}, ", "", 1) + "prices: {fake-model: {input: 1, output: 1}}\n"
		r := newRig(t, setup{config: config, env: paidKey, scripts: scripts(c.first, says(hello, false))})
		r.post(chatPath, c.body, c.header).want(c.status)
		r.wantRequests(c.sent)
	})
}

func TestAFallbacksRefusalHidesNothing(t *testing.T) {
	inStream := fakellm.Script{ContentType: fakellm.SSE, Parts: [][]byte{[]byte(`data: {"error":{"type":"invalid_request_error","message":"no"}}` + "\n\n")}}
	each(t, map[string]fakellm.Script{
		"an error":        failure(http.StatusServiceUnavailable, "first", "X-From: first"),
		"an empty body":   says(fakellm.Reply{}, false),
		"an empty stream": says(fakellm.Reply{}, true),
	}, func(t *testing.T, first fakellm.Script) {
		later := scripts(failure(http.StatusNotFound, "model_not_found"), inStream)
		if first.Status != 0 { // the provider is asked again before its fallbacks
			later = scripts(first, inStream)
		}
		r := newRig(t, setup{config: withFallbacks, env: paidKey, scripts: append(scripts(first), later...)})
		a := r.chat(true, named).wantBody(max(first.Status, http.StatusOK), bodyOf(first))
		a.wantHeaders(headerAttempts+": 3", "X-From: "+first.Header.Get("X-From"), "Content-Type: "+first.ContentType)
		tokens := map[bool]string{true: "12", false: "0"}[first.Status == 0]
		r.wantInvocation("a", "status", "failed", "messages.0.provider", "p", "usage.input_tokens", tokens)
	})
}

func TestAttemptsShareTheLimits(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: retrying, scripts: scripts(says(fakellm.Reply{Usage: fakellm.Usage{Input: 1, Output: 60}}, false))})
	r.chat(false, named, "Finishline-Max-Output-Tokens: 100").want(http.StatusOK)
	r.wantRequests(2)
	equal(t, "the second cap", gjson.GetBytes(r.received(1).Body, "[max_tokens,max_completion_tokens]").Raw, "[40]")
	r.wantInvocation("a", "usage.output_tokens", "120")
}

func TestASignalEndsTheWait(t *testing.T) {
	type testCase struct{ verb, header, status, text string }
	each(t, map[string]testCase{
		"interrupt": {"interrupt", "A: b", "completed", `"content":"Stopped."`},
		"cancel":    {"cancel", "A: b", "cancelled", `"code":"cancelled"`},
		"deadline":  {"", "Finishline-Deadline: 1s", "failed", `"code":"deadline_exceeded"`},
	}, func(t *testing.T, c testCase) {
		// The opening makes heartbeats start, and they show that the wait has.
		opening := stopsAfter(says(hello, true), 1, fakellm.FIN)
		config := retrying + "timeouts: {heartbeat: 20ms}\nclosing_text: Stopped.\n"
		r := newRig(t, setup{config: config, scripts: scripts(opening, failure(http.StatusTooManyRequests, "x", "Retry-After: 10"))})
		a := r.stream(named, c.header)
		if c.verb != "" {
			await(t, "the second answer", r.received(1).Done())
			a.text = ""
			a.until(strings.Repeat(": ping\n", 20))
			r.steer("a", c.verb, "")
		}
		a.finish().wantText(": ping", c.text)
		r.wantInvocation("a", "status", c.status)
		equal(t, "a third request was sent", len(r.provider.Requests()) > 2, false)
	})
}

func TestAWholeResponseCannotFollowAStreamsHead(t *testing.T) {
	t.Parallel()
	opening, open := gated(stopsAfter(says(hello, true), 1, fakellm.FIN), 1)
	r := newRig(t, setup{config: "recover: {attempts: 2}\ntimeouts: {heartbeat: 20ms}\n", scripts: scripts(opening, says(hello, false))})
	a := r.stream(named).until(": ping")
	open()
	a.finish().wantCut("provider_error")
	r.wantInvocation("a", "error.details.reason", "malformed")
}

func TestAnErrorInA200KeepsItsAdvice(t *testing.T) {
	each(t, map[string]string{"no retry": headerShouldRetry + ": false", "a long wait": "Retry-After: 60"}, func(t *testing.T, header string) {
		r := newRig(t, setup{config: retrying, scripts: scripts(failure(http.StatusOK, "server_error", header))})
		r.chat(false).want(http.StatusBadGateway)
		r.wantRequests(1)
	})
}

func TestAnAttemptIsCountedWhenTheWaitAfterItIsEnded(t *testing.T) {
	t.Parallel()
	cut := cutAfterFirstHalf(fakellm.Chat)
	cut.Header = http.Header{"Retry-After": {"10"}}
	r := newRig(t, setup{config: recovering, scripts: scripts(cut)})
	r.chat(true, named, "Finishline-Deadline: 1s").want(http.StatusOK, "choices.0.finish_reason", "length")
	r.wantInvocation("a", "usage.output_tokens", "9", "usage.estimated", "true")
}
