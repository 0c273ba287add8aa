package dialect

import (
	"testing"

	"github.com/finishline/finishline/internal/usage"
)

func TestAnthropicIsKnown(t *testing.T) {
	checkPaths(t, anthropicAPI, "/v1/messages /publishers/anthropic/models/m:rawPredict /publishers/anthropic/models/m:streamRawPredict",
		"/endpoints/7:rawPredict /v1/threads/t/messages /v1/messages/count_tokens /v1/messages/batches")
	checkRecognised(t, anthropicAPI, `{"type":"message"}`, `{"type":"message_start"}`, `{"type":"content_block_stop"}`, `{"type":"error","error":{"type":"api_error"}}`)
}

func TestAnthropicRequests(t *testing.T) {
	checkRequests(t, anthropicAPI, map[string]requestCase{
		"plain": {"/v1/messages", `{"model":"m","stream":true,"max_tokens":9,"stop_sequences":["x"]}`,
			asked{Model: "m", KeyHeader: "x-api-key", Stream: true, Cap: 9, StopSequences: true}},
		"on Vertex":         {"/v1/projects/p/publishers/anthropic/models/m%40v1:rawPredict", `{}`, asked{Model: "m@v1"}},
		"a thinking budget": {body: `{"thinking":{"type":"enabled","budget_tokens":1024}}`, want: asked{MinCap: 1025}},
		"a disabled one":    {body: `{"thinking":{"type":"disabled","budget_tokens":1024}}`},
		"a schema":          {body: `{"output_config":{"format":{"type":"json_schema","schema":` + schema + `}}}`, want: asked{Promise: bySchema}},
		"its older member":  {body: `{"output_format":{"type":"json_schema","schema":` + schema + `},"output_config":{"effort":"low"}}`, want: asked{Promise: bySchema}},
		"a tool result starts no turn": {body: `{"messages":[{"role":"assistant"},{"role":"user","content":"Hi"},{"role":"assistant"},` +
			`{"role":"user","content":[{"type":"tool_result"}]},{"role":"assistant"}]}`, want: asked{Iterations: 2}},
	})
	checkLimits(t, anthropicAPI, map[string]string{
		`{"max_tokens":99}`:                  `{"max_tokens":50}`,
		`{"max_tokens":0}`:                   `{"max_tokens":0}`,
		`{"max_tokens":9,"max_tokens":null}`: `{"max_tokens":9,"max_tokens":50}`,
	})
}

func TestAnthropicResponses(t *testing.T) {
	message := func(blocks string) string {
		return `{"type":"message","content":[` + blocks + `],"stop_reason":"end_turn"}`
	}
	block := func(kind string) string {
		return `{"type":"content_block_start","index":1,"content_block":{"type":"` + kind + `","name":"f","input":{}}}
			{"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{"}}
			{"type":"message_delta","delta":{"stop_reason":"max_tokens"}}`
	}
	const byCode = `{"type":"server_tool_use","id":"s"},{"type":"tool_use","name":"f","caller":{"tool_id":"s"}}`
	checkResponses(t, anthropicAPI, map[string]responseCase{
		"text":                     {message(`{"type":"text","text":"a"},{"type":"text","text":"b"}`), "stop 'ab'"},
		"thinking":                 {message(`{"type":"thinking","thinking":"a"},{"type":"redacted_thinking"}`), "stop"},
		"a call":                   {message(`{"type":"tool_use","name":"f","input":{}}`), "stop call"},
		"server tools":             {message(`{"type":"server_tool_use"},{"type":"mcp_tool_use"}`), "stop output"},
		"the answer follows them":  {message(`{"type":"text","text":"a"},{"type":"web_search_tool_result"},{"type":"text","text":"b"}`), "stop 'b'"},
		"a call by running code":   {message(byCode), "stop call"},
		"whose code has returned":  {message(byCode + `,{"type":"code_execution_tool_result","tool_use_id":"s"}`), "stop output"},
		"a nested stop_reason":     {message(`{"type":"advisor_tool_result","content":{"stop_reason":"max_tokens"}}`), "stop output"},
		"zero values":              {`{"type":"message","content":[{"type":"","text":""}],"error":{"type":""},"stop_reason":"refusal"}`, "content_filter"},
		"a broken call":            {block("tool_use"), "length call broken"},
		"a server tool's is not":   {block("server_tool_use"), "length output"},
		"all in the opening event": {`{"type":"message_start","message":` + message(`{"type":"tool_use","name":"f"}`) + "}\n", "stop call"},
		"an error event":           {`error {"type":"error","error":{"type":"rate_limit_error"}}` + "\n", "error:throttled"},
		"an error body":            {`{"type":"error","error":{"type":"overloaded_error"}}`, "error:upstream_unavailable"},
		"another API's body":       {`{"choices":[]}`, "foreign"},
	})
}

func TestAnthropicUsage(t *testing.T) {
	checkUsage(t, anthropicAPI, map[string]usage.Tokens{
		`{"type":"message_start","message":{"usage":{"input_tokens":3,"cache_read_input_tokens":4,"cache_creation_input_tokens":2,"output_tokens":1}}}
		 {"type":"message_delta","usage":{"output_tokens":6,"output_tokens_details":{"thinking_tokens":3}}}
		 {"type":"message_delta","usage":{"input_tokens":null,"output_tokens":7,"output_tokens_details":null}}`: {Input: 9, CachedInput: 4, CacheWrite: 2, Output: 7, Reasoning: 3},
	})
}

func TestAnthropicError(t *testing.T) {
	const body = `{"type":"error","error":{"type":"api_error","message":"a \"b\"","code":"c","finishline":{}}}`
	checkError(t, anthropicAPI, body, noHeader, "error "+body)
}

func TestAnthropicBehindGateways(t *testing.T) {
	ends := func(word string) string {
		return `{"type":"message_delta","delta":{"stop_reason":"` + word + `"}}` + "\n"
	}
	checkResponses(t, anthropicAPI, map[string]responseCase{
		"a closing end_turn":      {ends("max_tokens") + ends("end_turn"), "length"},
		"end_turn after tool_use": {ends("tool_use") + ends("end_turn"), "stop"},
		"a later cap":             {ends("end_turn") + ends("max_tokens"), "length"},
		"a nameless tool_use":     {`{"type":"message","content":[{"type":"tool_use","name":"","input":{}}],"stop_reason":"end_turn"}`, "stop"},
	})
	checkRequests(t, anthropicAPI, map[string]requestCase{"a null old format": {
		body: `{"output_config":{"format":{"type":"json_schema","schema":` + schema + `}},"output_format":null}`, want: asked{Promise: bySchema},
	}})
	checkPaths(t, anthropicAPI, "", "/publishers/anthropic/models/count-tokens:rawPredict")
	checkPaths(t, Chat, "/publishers/mistralai/models/m:streamRawPredict", "")
}
