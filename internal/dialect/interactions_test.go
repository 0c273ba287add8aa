package dialect

import (
	"testing"

	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
)

func TestInteractionsIsKnown(t *testing.T) {
	checkPaths(t, interactionsAPI, "/v1beta/interactions", "/v1beta/interactions/i1/cancel")
	checkRecognised(t, interactionsAPI, `{"object":"interaction"}`, `{"steps":[]}`, `{"event_type":"step.stop"}`)
}

func TestInteractionsRequests(t *testing.T) {
	const vertex = "/v1beta1/projects/p/locations/l/interactions"
	checkRequests(t, interactionsAPI, map[string]requestCase{
		"plain": {"/v1beta/interactions", `{"model":"m","stream":true,"generation_config":{"max_output_tokens":9,"stop_sequences":["x"]}}`,
			asked{Model: "m", KeyHeader: "x-goog-api-key", Stream: true, Cap: 9, StopSequences: true}},
		"an agent":          {vertex, `{"agent":"a","response_mime_type":"application/json"}`, asked{Model: "a", Promise: anyJSON}},
		"a bare schema":     {vertex, `{"response_format":` + schema + `}`, asked{Promise: bySchema}},
		"a list of formats": {vertex, `{"response_format":[{"type":"image"},{"type":"text","mime_type":"application/json","schema":` + schema + `}]}`, asked{Promise: bySchema}},
		"plain text":        {vertex, `{"response_format":{"type":"text"}}`, asked{}},
		"steps": {vertex, `{"input":[{"type":"model_output"},{"type":"user_input"},{"type":"thought"},{"type":"function_call"},` +
			`{"type":"function_result"},{"type":"function_call"}]}`, asked{Iterations: 2}},
		"turns": {vertex, `{"input":[{"role":"user"},{"role":"model"},{"role":"user","content":[{"type":"function_result"}]},{"role":"model"}]}`, asked{Iterations: 2}},
	})
	checkLimits(t, interactionsAPI, map[string]string{
		`{}`: `{"generation_config":{"max_output_tokens":50}}`,
		`{"generation_config":{"max_output_tokens":99}}`: `{"generation_config":{"max_output_tokens":50}}`,
	})
}

func TestInteractionsResponses(t *testing.T) {
	body := func(status, steps string) string {
		return `{"id":"i","status":"` + status + `","steps":[` + steps + `]}`
	}
	const text = `{"type":"model_output","content":[{"type":"text","text":"a"}]}`
	checkResponses(t, interactionsAPI, map[string]responseCase{
		"text":               {body("completed", `{"type":"thought"},`+text), "stop 'a'"},
		"only thought":       {body("budget_exceeded", `{"type":"thought","signature":"s"}`), "length"},
		"a call":             {body("requires_action", `{"type":"function_call","name":"f"}`), "tool_calls call"},
		"server tools":       {body("incomplete", `{"type":"google_search_call"},{"type":"google_search_result"}`), "length output"},
		"an image":           {body("requires_continuation", `{"type":"model_output","content":[{"type":"image"}]}`), "length output"},
		"cancelled":          {body("cancelled", ""), "other"},
		"in the background":  {body("in_progress", ""), "none, pending"},
		"an error event":     {`{"event_type":"error","error":{"code":"resource_exhausted"}}` + "\n", "error:throttled"},
		"another API's body": {`{"choices":[]}`, "foreign"},
		"steps that come twice": {`{"event_type":"step.delta","delta":{"type":"text","text":"a"}}
			{"event_type":"interaction.completed","interaction":` + body("completed", text) + `}`, "stop 'a'"},
		"a broken call": {`{"event_type":"step.start","index":1,"step":{"type":"function_call","name":"f","arguments":{}}}
			{"event_type":"step.delta","index":1,"delta":{"type":"arguments_delta","arguments":"{"}}`, "none call broken"},
	})
}

func TestInteractionsUsage(t *testing.T) {
	checkUsage(t, interactionsAPI, map[string]usage.Tokens{
		`{"id":"i","status":"completed","usage":{"total_input_tokens":8,"total_tool_use_tokens":1,"total_cached_tokens":4,` +
			`"total_output_tokens":4,"total_thought_tokens":3}}`: {Input: 9, CachedInput: 4, Output: 7, Reasoning: 3},
	})
}

func TestInteractionsError(t *testing.T) {
	const member = `"error":{"code":"c","message":"a \"b\"","finishline":{}}`
	checkError(t, interactionsAPI, `{`+member+`}`, noHeader, `error {`+member+`,"event_type":"error"}`)
}

func TestInteractionsThatFailOrOnlySeemToCall(t *testing.T) {
	checkResponses(t, interactionsAPI, map[string]responseCase{
		"a list of errors": {`{"id":"i","status":"failed","errors":[{"code":"resource_exhausted"}]}`, "other, error:throttled"},
		"a status update":  {`{"event_type":"interaction.status_update","status":"failed"}` + "\n", "other"},
		"a nameless call":  {`{"id":"i","status":"completed","steps":[{"type":"function_call","name":""}]}`, "stop"},
	})
	checkRequests(t, interactionsAPI, map[string]requestCase{"a schema with no type": {
		body: `{"response_mime_type":"application/json","response_format":{"anyOf":[]}}`,
		want: asked{KeyHeader: "x-goog-api-key", Promise: request.Promise{Asked: true, Schema: `{"anyOf":[]}`}},
	}})
}
