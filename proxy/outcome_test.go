package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/fakellm"
)

func endsWith(word string) fakellm.Reply { return fakellm.Reply{Text: hello.Text, Ending: word} }

func TestAWholeAnswerHasItsOutcomeInHeaders(t *testing.T) {
	type outcome struct {
		reply                        fakellm.Reply
		status, stop, code, finished string
	}
	each(t, map[string]outcome{
		"completed":      {hello, "completed", "end_turn", "", "stop"},
		"waiting":        {toolCall, "waiting", "", "", "tool_calls"},
		"incomplete":     {endsWith("MAX_TOKENS"), "incomplete", "max_output_tokens", "", "length"},
		"failed":         {endsWith("safety"), "failed", "", "provider_error", "content_filter"},
		"a strange word": {endsWith("a b\r\nX: é"), "failed", "", "provider_error", "a%20b%0D%0AX:%20%C3%A9"},
		"a long word":    {endsWith(strings.Repeat("x", 9000)), "failed", "", "provider_error", strings.Repeat("x", call.MaxName)},
	}, func(t *testing.T, c outcome) {
		r := newRig(t, setup{scripts: scripts(says(c.reply, false))})
		a := r.chat(false).want(200, "finishline", "").wantHeaders(headerShouldRetry,
			headerStatus+": "+c.status, headerStopReason+": "+c.stop, headerError+": "+c.code, headerFinishReason+": "+c.finished)
		id := a.Header.Get(headerInvocation)
		r.get(controlPrefix+id).want(200, "id", id, "status", c.status, "stop_reason", c.stop, "error.code", c.code).
			wantHeaders("Content-Type: application/json", "Cache-Control: no-store")
	})
}

func TestTheInvocationIsReadyAtTheResponsesEnd(t *testing.T) {
	each(t, modes, func(t *testing.T, stream bool) {
		reply := endsWith("MAX_TOKENS")
		reply.Usage = fakellm.Usage{Input: 1000, Output: 50}
		r := newRig(t, setup{config: "prices: {fake-*: {input: 2, output: 10}}", scripts: scripts(says(reply, stream))})
		a := r.get(controlPrefix+r.chat(stream).Header.Get(headerInvocation)).want(200,
			"status", "incomplete", "usage.input_tokens", "1000", "usage.output_tokens", "50", "usage.model_calls", "1",
			"usage.estimated_cost_usd", "0.0025", "messages.#", "1", "messages.0.provider", "p", "messages.0.model", fakellm.Model,
			"messages.0.finish_reason", "length", "messages.0.native_finish_reason", "MAX_TOKENS", "messages.0.repairs", `["respelled"]`)
		equal(t, "it holds content", strings.Contains(a.text, "Hello"), false)
	})
}

func TestTheOutcomeInline(t *testing.T) {
	type ask struct{ config, header string }
	each(t, map[string]ask{"by config": {"inline_outcome: true", "X-None: 1"}, "by header": {"", headerOutcome + ": inline"}}, func(t *testing.T, c ask) {
		r := newRig(t, setup{config: c.config, scripts: scripts(says(toolCall, false), says(toolCall, true))})
		for _, stream := range []bool{false, true} {
			a := r.chat(stream, c.header)
			a.want(200, "finishline.status", "waiting", "finishline.id", a.Header.Get(headerInvocation))
			equal(t, "outcomes", strings.Count(a.text, `"finishline"`), 1)
		}
	})
}

func TestControlRoutesRefuseWhatTheyCannotDo(t *testing.T) {
	type refusal struct {
		method, path, body string
		status             int
		code               string
	}
	const raise = `{"limits":{"max_iterations":9}}`
	each(t, map[string]refusal{
		"an unknown id":       {http.MethodGet, "nobody", "", 404, "invocation_not_found"},
		"cancel of no one":    {http.MethodPost, "nobody/cancel", "", 404, "invocation_not_found"},
		"a bad id":            {http.MethodGet, "a%20b", "", 400, "invalid_id"},
		"an unknown verb":     {http.MethodPost, "a:b/messages", "", 404, "unknown_route"},
		"cancel by GET":       {http.MethodGet, "a:b/cancel", "", 405, "method_not_allowed"},
		"DELETE":              {http.MethodDelete, "a:b", "", 405, "method_not_allowed"},
		"resume, not paused":  {http.MethodPost, "a%3Ab/resume", raise, 409, "not_paused"},
		"resume, not JSON":    {http.MethodPost, "a:b/resume", "{", 400, "invalid_limits"},
		"resume, a huge body": {http.MethodPost, "a:b/resume", raise + strings.Repeat(" ", maxResumeBody), 413, "request_too_large"},
	}, func(t *testing.T, c refusal) {
		r := newRig(t, setup{scripts: scripts(says(toolCall, false))})
		r.chat(false, headerInvocation+": a:b").want(200)
		r.send(r.request(c.method, controlPrefix+c.path, strings.NewReader(c.body))).finish().want(c.status, "error.code", c.code)
		r.get(controlPrefix+"a:b").want(200, "status", "waiting")
		r.wantRequests(1)
	})
}

func TestABadHeaderIsNamed(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	for _, headers := range [][]string{
		{headerInvocation + ": a b"},
		{headerInvocation + ": " + strings.Repeat("x", 129)},
		{headerInvocation + ": a", headerInvocation + ": b"},
		{headerSession + ": a/b"},
		{headerOutcome + ": yes"},
		{"Finishline-Max-Iteration: 3"},
		{"Finishline-Max-Iterations: -1"},
		{"Finishline-Max-Output-Tokens: 1.5"},
		{"Finishline-Max-Estimated-Cost-Usd: NaN"},
		{"Finishline-Session-Budget-Usd: 1"},
		{"Finishline-Deadline: 30"},
		{"Finishline-On-Budget-Exhausted: wait"},
		{"Finishline-On-Budget-Exhausted: pause"},
	} {
		name, _, _ := strings.Cut(headers[0], ":")
		r.chat(false, headers...).want(400, "error.code", "invalid_header").wantText(name).wantHeaders(headerShouldRetry + ": false")
	}
	r.wantRequests(0)
}

func TestWhileTheStoreIsDownOnlyCallsWithAnIDAreRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "store: {url: 'redis://" + deadPort(t) + "'}"})
	r.chat(false).want(200)
	r.chat(false, headerInvocation+": x").want(503, "error.code", "store_unavailable").wantHeaders(headerShouldRetry)
	r.steer("x", "cancel", "").want(503, "error.code", "store_unavailable")
	r.wantRequests(1)
}

func TestAHeaderLikeNoneOfOursIsOnlyDropped(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	r.chat(false, "Finishline-Trace: 1").want(200)
	wantHeaders(t, r.received(0).Header, "Finishline-Trace")
	r.chat(false, "Finishline-Max-Iteration: 1").want(400).wantText("Finishline-Max-Iterations,")
	r.chat(false, asX, "Finishline-Session-Budget-Usd: 1").want(400).wantText("needs a " + headerSession)
}

func TestAnAnswerWithNoUsageHasNoCost(t *testing.T) {
	t.Parallel()
	bare := stopsAfter(says(hello, true), 4, fakellm.Clean)
	r := newRig(t, setup{config: `prices: {"*": {input: 1, output: 1}}`, scripts: scripts(bare)})
	r.chat(true, asX).want(200)
	r.get(controlPrefix+"x").want(200, "status", "completed").wantText(`"estimated_cost_usd":null`)
}
