package dialect

import (
	"testing"

	"github.com/finishline/finishline/internal/usage"
)

func TestResponsesIsKnown(t *testing.T) {
	checkPaths(t, responsesAPI, "/v1/responses", "/v1/responses/r1/cancel /v1/responses/compact")
	checkRecognised(t, responsesAPI, `{"object":"response"}`, `{"type":"response.created"}`)
}

func TestResponsesRequests(t *testing.T) {
	checkRequests(t, responsesAPI, map[string]requestCase{
		"plain":    {body: `{"model":"m","input":"Hi","stream":true,"max_output_tokens":99}`, want: asked{Model: "m", Stream: true, Cap: 99, MinCap: 16}},
		"a schema": {body: `{"text":{"format":{"type":"json_schema","schema":` + schema + `}}}`, want: asked{MinCap: 16, Promise: bySchema}},
		"a call's items count once": {body: `{"input":[{"role":"assistant"},{"role":"user"},{"type":"reasoning"},{"role":"assistant"},{"type":"function_call"},` +
			`{"type":"function_call_output"},{"type":"function_call"},{"type":"function_call"}]}`, want: asked{MinCap: 16, Iterations: 2}},
	})
	checkLimits(t, responsesAPI, map[string]string{`{}`: `{"max_output_tokens":50}`, `{"max_output_tokens":99}`: `{"max_output_tokens":50}`})
}

func responseWith(items string) string {
	return `{"object":"response","status":"completed","error":null,"output":[` + items + `]}`
}

func TestResponsesCallsAndServerTools(t *testing.T) {
	for want, items := range map[string][]string{
		"stop call": {
			`"function_call","name":"f","arguments":"{}"`, `"custom_tool_call","input":"{"`, `"computer_call"`, `"local_shell_call"`, `"apply_patch_call"`,
			`"shell_call","environment":null`, `"tool_search_call","execution":"client"`, `"mcp_approval_request"`,
		},
		"stop output": {
			`"web_search_call"`, `"mcp_call","arguments":"{"`, `"mcp_list_tools"`, `"image_generation_call"`, `"shell_call_output"`,
			`"shell_call","environment":{"type":"container_reference"}`, `"tool_search_call","execution":"server"`,
		},
		"stop": {`"reasoning","content":[{"text":"a"}]`, `"message","content":[{"text":""}]`, `"function_call","name":"","arguments":"{}"`},
	} {
		for _, item := range items {
			checkResponses(t, responsesAPI, map[string]responseCase{item: {responseWith(`{"type":` + item + `}`), want}})
		}
	}
}

func TestResponsesEndings(t *testing.T) {
	const text = `{"type":"message","content":[{"text":"a"}]}`
	const halfCall = `{"type":"response.output_item.added","output_index":1,"item":{"type":"function_call","name":"f","arguments":""}}
		{"type":"response.function_call_arguments.delta","output_index":1,"delta":"{"}` + "\n"
	completed := func(items string) string {
		return `{"type":"response.completed","response":` + responseWith(items) + `}`
	}
	checkResponses(t, responsesAPI, map[string]responseCase{
		"the last message is the answer": {responseWith(`{"type":"message","content":[{"text":"first"}]},` + text), "stop 'a'"},
		"a refusal":                      {responseWith(`{"type":"message","content":[{"refusal":"No."}]}`), "stop refused"},
		"the cap":                        {`{"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},"output":[]}`, "length"},
		"a filter":                       {`{"status":"incomplete","incomplete_details":{"reason":"content_filter"},"output":[]}`, "content_filter"},
		"incomplete with no reason":      {`{"object":"response","status":"incomplete"}`, "other"},
		"in the background":              {`{"object":"response","status":"in_progress"}`, "none, pending"},
		"failed":                         {`{"object":"response","status":"failed","error":{"code":"rate_limit_exceeded"}}`, "other, error:throttled"},
		"zero values":                    {`{"object":"response","status":"completed","error":{"code":"","message":""},"incomplete_details":{"reason":""}}`, "stop"},
		"a failed listing":               {responseWith(`{"type":"mcp_list_tools","error":"down"}`), "stop output, error:mcp_discovery_failed"},
		"another API's body":             {`{"choices":[]}`, "foreign"},

		"a broken call":                 {halfCall, "none call broken"},
		"mended by the closing event":   {halfCall + completed(`{"type":"function_call","name":"f","arguments":"{}"}`), "stop call"},
		"left out of the closing event": {halfCall + completed(text), "stop 'a' call broken"},
		"a closing event that is bare":  {`{"type":"response.output_text.delta","delta":"a"}` + "\n" + `{"type":"response.completed"}`, "stop 'a'"},
		"OpenRouter's event names":      {`{"type":"response.content_part.delta","delta":"a"}` + "\n" + `{"type":"response.done","response":{}}`, "stop 'a'"},
		"a flat error event":            {`{"type":"error","code":"context_length_exceeded"}` + "\n", "error:context_window_exceeded"},
		"a nested one":                  {`{"type":"error","error":{"code":"insufficient_quota"}}` + "\n", "error:upstream_rejected"},
	})
}

func TestResponsesUsage(t *testing.T) {
	checkUsage(t, responsesAPI, map[string]usage.Tokens{
		`{"object":"response","usage":{"input_tokens":9,"input_tokens_details":{"cached_tokens":4,"cache_write_tokens":2},` +
			`"output_tokens":7,"output_tokens_details":{"reasoning_tokens":3}}}`: {Input: 9, CachedInput: 4, CacheWrite: 2, Output: 7, Reasoning: 3},
		`{"object":"response","usage":null}`: {},
	})
}

func TestResponsesError(t *testing.T) {
	const nested = `"error":{"message":"a \"b\"","type":"server_error","code":"c","param":null,"finishline":{}}`
	checkError(t, responsesAPI, `{`+nested+`}`, noHeader,
		`error {"type":"error","sequence_number":0,"code":"c","message":"a \"b\"","param":null,`+nested+`}`)
}
