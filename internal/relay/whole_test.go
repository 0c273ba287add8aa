package relay

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

func TestWholeBodies(t *testing.T) {
	const empty, unknown, limited = "failed empty_output", "failed unrecognized_ending", `"error":{"message":"slow down","code":429}`
	strict := testOptions{Strict: true}
	for name, tt := range map[string]struct {
		form    *fakellm.Form // chat if nil
		options testOptions
		body    string
		status  int    // 200 if 0
		problem string // in the message of the proxy's error; "" keeps the body
		outcome string
	}{
		"an empty length passes":      {options: strict, body: body(thought, "length"), outcome: capped},
		"an empty stop passes":        {body: body(thought, "stop"), outcome: empty},
		"but not when strict":         {options: strict, body: body("", "stop"), status: 502, problem: `"stop"`, outcome: empty},
		"an empty other is named":     {body: body(thought, "Odd_Word"), status: 502, problem: `"Odd_Word"`, outcome: unknown},
		"no reason and no output":     {body: body("", null), status: 502, problem: "no finish reason", outcome: empty},
		"no choices":                  {body: bodyOf(), status: 502, problem: "no finish reason", outcome: empty},
		"no reason, a broken call":    {body: body(halfCall, null), status: 502, problem: "no finish reason", outcome: wasCut},
		"missing_reason fail":         {options: testOptions{FailMissing: true}, body: body(hello, null), status: 502, problem: "no finish reason", outcome: wasCut},
		"an error gets its own code":  {body: `{` + limited + `}`, status: 429, outcome: "failed throttled"},
		"or its status":               {body: `{"error":{"status":400,"code":"x"}}`, status: 400, outcome: "failed upstream_rejected"},
		"or else 502":                 {body: `{"error":"busy"}`, status: 502, outcome: "failed upstream_unavailable"},
		"an error in an empty choice": {body: body("", "error", limited), status: 429, problem: "slow down", outcome: "failed throttled"},
		"an error beside output":      {body: with(body(wholeCall, "eos"), limited), outcome: "failed throttled"},
		"stops inference":             {body: body(hello, null, limited), outcome: "failed throttled"},
		"and borrowing":               {body: body(hello, null, limited, native("stop")), outcome: "failed throttled"},
		"another API's body passes":   {options: testOptions{Inline: true}, body: `{"data":[]}`, outcome: "failed malformed"},
		"so does text":                {body: "<html>", outcome: "failed malformed"},
		"unless strict":               {options: strict, body: "<html>", status: 502, problem: "not a response", outcome: "failed malformed"},
		"too many choices":            {body: bodyOf(strings.Repeat("{},", dialect.MaxChoices) + "{}"), status: 502, problem: "too many", outcome: "failed oversized"},

		"a queued response runs": {form: fakellm.Responses, options: strict, body: `{"object":"response","status":"queued"}`, outcome: "running"},
		"a failed response":      {form: fakellm.Responses, body: `{"object":"response","status":"failed",` + limited + `}`, status: 429, outcome: "failed throttled"},
		"a blocked prompt":       {form: fakellm.Gemini, options: strict, body: `{"promptFeedback":{"blockReason":"OTHER"}}`, outcome: "failed content_filter"},
		"a model that loaded":    {form: fakellm.Ollama, options: strict, body: `{"done":true,"done_reason":"load"}`, outcome: completed},
		"a load promises no JSON": {form: fakellm.Ollama, options: testOptions{Promise: request.Promise{Asked: true}},
			body: `{"done":true,"done_reason":"load"}`, outcome: completed},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDriver(cmp.Or(tt.form, fakellm.Chat), tt.options)
			answer := d.Whole(http.StatusOK, []byte(tt.body))
			equal(t, "status", answer.Status, cmp.Or(tt.status, http.StatusOK))
			equal(t, "outcome", d.outcome, tt.outcome)
			if tt.problem == "" {
				equal(t, "body", string(answer.Body), tt.body)
			} else if answer.Problem == nil || !strings.Contains(answer.Problem.Message, tt.problem) {
				t.Errorf("got the error %+v, want one that says %s", answer.Problem, tt.problem)
			}
		})
	}
}

func TestInlineInABody(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		whole := form.Whole(textReply)
		equal(t, "body", string(newDriver(form, testOptions{Inline: true}).Whole(http.StatusOK, whole).Body), with(string(whole), inlined))
	})
}

func TestCallsWithNoResponse(t *testing.T) {
	d := newDriver(fakellm.Bedrock, testOptions{})
	d.settle(d.ReadError(http.StatusBadRequest, "ThrottlingException:uri", []byte(`{"message":"wait"}`)))
	d.expect(t, "failed throttled", "")
	equal(t, "answered", d.answered, false)

	d = newDriver(fakellm.Chat, testOptions{})
	end := d.Lost(normalize.Cut, "reset")
	d.settle(end)
	d.expect(t, wasCut, "-")
	equal(t, "kind", end.Kind, ProxyError)
}

func TestPromisedJSONInEveryAPI(t *testing.T) {
	options := testOptions{Promise: request.Promise{Asked: true, Schema: `{"properties":{"n":{"type":"integer"}}}`}}
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		for name, tt := range map[string]struct {
			reply   fakellm.Reply
			outcome string
		}{
			"delivered":          {fakellm.Reply{Text: []string{`{"n"`, ":1}\n"}}, completed},
			"against its schema": {fakellm.Reply{Text: []string{`{"n":"one"}`}}, "failed invalid"},
			"not JSON":           {fakellm.Reply{Text: []string{`{"n":1}`, " there"}}, "failed invalid"},
			"no text":            {fakellm.Reply{}, "failed missing"},
			"too large":          {fakellm.Reply{Text: []string{`"`, strings.Repeat("x", dialect.MaxText-1), `"`}}, "failed oversized"},
			"cut by the cap":     {fakellm.Reply{Text: []string{`{"n"`}, Ending: form.LengthWord}, capped},
		} {
			d, whole := newDriver(form, options), form.Whole(tt.reply)
			equal(t, name+" passes", string(d.Whole(http.StatusOK, whole).Body), string(whole))
			equal(t, name+", whole", d.outcome, tt.outcome)
			equal(t, name+", streamed", play(form, options, form.Stream(tt.reply).Bytes(), io.EOF).outcome, tt.outcome)
		}
	})
}

func TestPromisedJSONInChat(t *testing.T) {
	asked := testOptions{Promise: request.Promise{Asked: true}}
	strict, object := testOptions{Promise: asked.Promise, Strict: true}, role+`,"content":"{}"`
	runStreams(t, map[string]streamCase{
		"a refusal is missing":  {options: asked, in: steps{chunk(object+`,"refusal":"No."`, "stop")}, outcome: "failed missing", endings: "stop"},
		"a call may come first": {options: asked, in: steps{chunk(wholeCall, "tool_calls")}, outcome: waiting, endings: "tool_calls"},
		"each choice is held to it": {options: asked, in: steps{chunk(object, "stop"), chunkOf(1, hello, "stop")},
			outcome: "failed invalid", endings: "stop stop"},
		"strict makes it an error": {options: strict, in: steps{chunk(hello, "stop"), done},
			out: chunk(hello, null) + ownError, outcome: "failed invalid", endings: "stop"},
	})
}

func TestUsage(t *testing.T) {
	text, stop, estimate := chunk(hello, null), chunk("", "stop"), testOptions{Estimate: true, RequestSize: 40}
	guessed := usage.Tokens{Input: 10, Output: 2, Estimated: true}
	for name, tt := range map[string]struct {
		options testOptions
		in      string
		want    usage.Tokens
	}{
		"as reported":              {estimate, text + stop + usageOnly, usage.Tokens{Input: 3, Output: 5}},
		"guessed if there is none": {estimate, text + stop, guessed},
		"or if the stream was cut": {estimate, text, guessed},
		"only where it is needed":  {testOptions{}, text + stop, usage.Tokens{}},
		"and not for no answer":    {estimate, overload, usage.Tokens{}},
	} {
		equal(t, name, play(fakellm.Chat, tt.options, tt.in, io.EOF).usage, tt.want)
	}
	d := play(fakellm.Chat, testOptions{DropUsage: true}, text, stop, usageOnly, done)
	equal(t, "sent without the chunk that the proxy asked for", d.sent(), text+stop+done)
	equal(t, "which still counts", d.usage.Output, 5)
}
