package proxy

import (
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
)

func (r *rig) invoke(stream bool, headers ...string) *answer {
	r.t.Helper()
	return r.post("/p"+fakellm.Invoke.Path(stream), string(fakellm.Invoke.Request("Hi", stream)), headers...)
}

func TestLimitsHoldOnBedrocksInvoke(t *testing.T) {
	each(t, modes, func(t *testing.T, stream bool) {
		reply := costly
		reply.Ending = "tool_use"
		script := fakellm.Invoke.Script(reply, stream)
		r := newRig(t, setup{config: priced, scripts: scripts(script)})
		r.invoke(stream, asX, "Finishline-Max-Output-Tokens: 150", "Finishline-Max-Estimated-Cost-Usd: 0.5").wantBody(200, bodyOf(script))
		equal(t, "the cap", gjson.GetBytes(r.received(0).Body, "max_tokens").Int(), 150)
		r.get(controlPrefix+"x").want(200, "status", "waiting", "usage.input_tokens", "12", "usage.estimated_cost_usd", "1", "messages.0.model", fakellm.Model)
		spent := r.invoke(stream, asX).want(200)
		equal(t, "stop reason", spent.Header.Get(headerStopReason), "max_estimated_cost")
		equal(t, "content type", spent.Header.Get("Content-Type"), script.ContentType)
		r.wantRequests(1)
	})
}

func TestAnExceptionInAnInvokeStreamIsClassified(t *testing.T) {
	script := fakellm.Invoke.Script(hello, true)
	script.Parts = append(script.Parts[:3], frame.For(frame.TypeEventStream, false).Append(nil,
		frame.Frame{Name: []byte("throttlingException"), Data: []byte(`{"message":"Slow down."}`), Fault: true}, false))
	r := newRig(t, setup{scripts: scripts(script)})
	equal(t, "body", r.invoke(true, asX).text, bodyOf(script))
	r.get(controlPrefix+"x").want(200, "error.details.provider_failure_class", "throttled")
}

func TestOnlyAnthropicsMessagesAreInspectedOnInvoke(t *testing.T) {
	const (
		profile   = "arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Aapplication-inference-profile%2Fa1b2"
		messages  = `{"messages":[]}`
		versioned = `{"anthropic_version":"bedrock-2023-05-31","messages":[]}`
	)
	script := fakellm.Invoke.Script(hello, false)
	r := newRig(t, setup{scripts: scripts(script)})
	for i, c := range []struct {
		model, body string
		inspected   bool
	}{
		{"us.anthropic.claude-sonnet-4-5-20250929-v1%3A0", messages, true},
		{profile, versioned, true},
		{profile, messages, false},
		{profile, `{"inputText":"` + strings.Repeat("long ", 100_000) + `"}`, false},
		{"anthropic.claude-v2:1", `{"anthropic_version":"bedrock-2023-05-31","prompt":"Human:"}`, false},
		{"amazon.nova-pro-v1:0", messages, false},
	} {
		a := r.post("/p/model/"+c.model+"/invoke", c.body).wantBody(200, bodyOf(script))
		equal(t, c.model+" is inspected", a.Header.Get(headerInvocation) != "", c.inspected)
		equal(t, "the body is the caller's", string(r.received(i).Body) == c.body, true)
	}
}
