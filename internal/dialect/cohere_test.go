package dialect

import (
	"testing"

	"github.com/finishline/finishline/internal/usage"
)

func TestCohereIsKnown(t *testing.T) {
	checkPaths(t, cohereAPI, "/v2/chat", "/v1/chat /v2/embed")
	checkRecognised(t, cohereAPI, `{"type":"message-start"}`, `{"type":"tool-plan-delta"}`, `{"finish_reason":"COMPLETE","message":{}}`)
}

func TestCohereRequests(t *testing.T) {
	checkRequests(t, cohereAPI, map[string]requestCase{
		"plain": {body: `{"model":"m","stream":true,"max_tokens":9,"stop_sequences":["x"],"messages":[{"role":"user"},{"role":"assistant"},{"role":"tool"}]}`,
			want: asked{Model: "m", Stream: true, Cap: 9, StopSequences: true, Iterations: 1}},
		"a thinking budget":  {body: `{"thinking":{"token_budget":500}}`, want: asked{MinCap: 500}},
		"a disabled one":     {body: `{"thinking":{"type":"disabled","token_budget":500}}`},
		"any JSON":           {body: `{"response_format":{"type":"json_object"}}`, want: asked{Promise: anyJSON}},
		"a schema":           {body: `{"response_format":{"type":"json_object","json_schema":` + schema + `}}`, want: asked{Promise: bySchema}},
		"under its old name": {body: `{"response_format":{"type":"json_object","schema":` + schema + `}}`, want: asked{Promise: bySchema}},
	})
	checkLimits(t, cohereAPI, map[string]string{`{}`: `{"max_tokens":50}`, `{"max_tokens":99}`: `{"max_tokens":50}`})
}

func TestCohereResponses(t *testing.T) {
	checkResponses(t, cohereAPI, map[string]responseCase{
		"text":        {`{"message":{"content":[{"thinking":"a"},{"text":"b"}]},"finish_reason":"COMPLETE"}`, "stop 'b'"},
		"only a plan": {`{"message":{"tool_plan":"a"},"finish_reason":"MAX_TOKENS"}`, "length"},
		"a call":      {`{"message":{"tool_calls":[{"function":{"name":"f","arguments":"{}"}}]},"finish_reason":"TOOL_CALL"}`, "tool_calls call"},
		"the opening event has no call": {`{"type":"message-start","delta":{"message":{"content":[],"tool_plan":"","tool_calls":[]}}}
			{"type":"message-end","delta":{"finish_reason":"TIMEOUT","error":""}}`, "other"},
		"a broken call": {`{"type":"tool-call-start","index":1,"delta":{"message":{"tool_calls":{"function":{"name":"f","arguments":""}}}}}
			{"type":"tool-call-delta","index":1,"delta":{"message":{"tool_calls":{"function":{"arguments":"{"}}}}}`, "none call broken"},
		"an error at the end": {`{"type":"message-end","delta":{"finish_reason":"ERROR","error":"rate limit exceeded"}}` + "\n", "other, error:throttled"},
		"another API's body":  {`{"choices":[]}`, "foreign"},
	})
}

func TestCohereUsage(t *testing.T) {
	const tokens = `"tokens":{"input_tokens":500,"output_tokens":20}`
	checkUsage(t, cohereAPI, map[string]usage.Tokens{
		`{"message":{},"usage":{"billed_units":{"input_tokens":9.0,"output_tokens":7.0},"cached_tokens":400,` + tokens + `}}`: {Input: 9, CachedInput: 9, Output: 7},

		`{"message":{},"usage":{"billed_units":null,` + tokens + `}}`: {Input: 500, Output: 20},
	})
}

func TestCohereError(t *testing.T) {
	checkError(t, cohereAPI, `{"message":"a \"b\"","code":"c","finishline":{}}`, noHeader,
		`message-end {"type":"message-end","delta":{"finish_reason":"ERROR","error":"a \"b\"","code":"c"},"finishline":{}}`)
}
