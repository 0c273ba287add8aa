package dialect

import (
	"testing"

	"github.com/finishline/finishline/internal/usage"
)

func TestChatIsKnown(t *testing.T) {
	checkPaths(t, Chat, "/v1/chat/completions /openai/deployments/d/chat/completions", "/v1/chat/completions/c1 /v1/embeddings")
	checkPaths(t, completionsAPI, "/v1/completions /v1/fim/completions", "/v1/autocompletions")
	checkRecognised(t, Chat, `{"choices":[{"delta":{},"text":""}]}`, `{"choices":[{"message":{}}]}`, `{"object":"chat.completion.chunk","choices":[]}`)
	checkRecognised(t, completionsAPI, `{"object":"text_completion","choices":[{"text":""}]}`)
}

func TestChatRequests(t *testing.T) {
	checkRequests(t, Chat, map[string]requestCase{
		"plain": {body: `{"model":"m","stream":true,"stream_options":{"include_usage":true},"max_tokens":9,"stop":"x"}`,
			want: asked{Model: "m", Stream: true, AsksUsage: true, Cap: 9, StopSequences: true}},
		"unset members":            {body: `{"stream":null,"stream_options":null,"max_tokens":null,"stop":[],"response_format":{"type":"text"}}`},
		"the newer cap rules":      {body: `{"max_tokens":9,"max_completion_tokens":7}`, want: asked{Cap: 7}},
		"unless it is null":        {body: `{"max_tokens":9,"max_completion_tokens":null}`, want: asked{Cap: 9}},
		"a thinking budget":        {body: `{"thinking":{"type":"enabled","budget_tokens":1024}}`, want: asked{MinCap: 1025}},
		"OpenRouter's":             {body: `{"reasoning":{"max_tokens":1024}}`, want: asked{MinCap: 1025}},
		"a schema beside the type": {body: `{"response_format":{"type":"json_object","schema":` + schema + `}}`, want: asked{Promise: bySchema}},
		"any JSON":                 {body: `{"response_format":{"type":"json_object"}}`, want: asked{Promise: anyJSON}},
		"a schema":                 {body: `{"response_format":{"type":"json_schema","json_schema":{"schema":` + schema + `}}}`, want: asked{Promise: bySchema}},
		"a loop": {body: `{"messages":[{"role":"assistant"},{"role":"user"},{"role":"assistant"},{"role":"tool"},{"role":"assistant"},{"role":"system"}]}`,
			want: asked{Iterations: 2}},
	})
	checkLimits(t, Chat, map[string]string{
		`{}`:                  `{"preset_field":50}`,
		`{"max_tokens": 99 }`: `{"max_tokens": 50 }`,
		`{"max_tokens":"99"}`: `{"max_tokens":50}`,
		`{"max_tokens":"9"}`:  `{"max_tokens":"9"}`,
		`{"max_tokens":9}`:    `{"max_tokens":9}`,
		`{"max_tokens":99,"max_completion_tokens":98}`:                           `{"max_tokens":50,"max_completion_tokens":50}`,
		`{"max_completion_tokens":9,"max_completion_tokens":99,"max_tokens":99}`: `{"max_completion_tokens":9,"max_completion_tokens":50,"max_tokens":50}`,
	})
	checkLimits(t, completionsAPI, map[string]string{`{"max_tokens":null}`: `{"max_tokens":50}`})
}

func chatBody(members string) string {
	return `{"choices":[{"message":{` + members + `},"finish_reason":"stop"}]}`
}

// chatCalls returns a stream with a chunk for each list of call entries.
func chatCalls(entries ...string) (stream string) {
	for _, entry := range entries {
		stream += `{"choices":[{"delta":{"tool_calls":[` + entry + "]}}]}\n"
	}
	return stream
}

func TestChatOutput(t *testing.T) {
	checkResponses(t, Chat, map[string]responseCase{
		"text":               {chatBody(`"content":"a\u0062"`), "stop 'ab'"},
		"a refusal":          {chatBody(`"content":null,"refusal":"No."`), "stop refused"},
		"reasoning":          {chatBody(`"content":"","reasoning":"a","reasoning_content":"b","reasoning_details":[{"text":"c"}]`), "stop"},
		"audio":              {chatBody(`"audio":{"data":"AA=="}`), "stop output"},
		"an image":           {chatBody(`"images":[{"image_url":{"url":"u"}}]`), "stop output"},
		"parts":              {chatBody(`"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"a"},{"type":"output_text","text":"b"},"c"]`), "stop 'abc'"},
		"one part":           {chatBody(`"content":{"type":"text","text":"a"}`), "stop 'a'"},
		"only thinking":      {chatBody(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"a"}]}]`), "stop"},
		"an unknown part":    {chatBody(`"content":[{"type":"video"}]`), "stop output"},
		"a bare number":      {chatBody(`"content":42`), "stop output"},
		"legacy text":        {`{"choices":[{"text":"a","finish_reason":"length"},{"text":""}]}`, "length 'a', none"},
		"text sent twice":    {`{"choices":[{"text":"a","delta":{"content":"a"}}]}` + "\n", "none 'a'"},
		"a running message":  {`{"choices":[{"delta":{"content":"a"},"message":{"content":"a"}}]}` + "\n" + `{"choices":[{"message":{"content":"a"}}]}`, "none 'a'"},
		"a body as a chunk":  {chatBody(`"content":"a"`) + "\n", "stop 'a'"},
		"a matched stop":     {`{"choices":[{"text":"a","stop_reason":128001}]}`, "none 'a'"},
		"indexes that skip":  {`{"choices":[{"index":7,"text":"a"}]}` + "\n" + `{"choices":[{"index":0,"text":"b"},{"index":7,"text":"c"}]}`, "none 'ac', none 'b'"},
		"a flat error":       {`{"object":"error","message":"m","code":429}`, "error:throttled"},
		"an error as text":   {`{"error":"m"}` + "\n", "error:upstream_unavailable"},
		"a detail mid-way":   {`{"choices":[{"text":"a"}]}` + "\n" + `{"detail":"rate limit reached","status":"error"}`, "none 'a', error:throttled"},
		"a status remark":    {`{"choices":[{"text":"a"}]}` + "\n" + `{"type":"status","message":"searching"}`, "none 'a'"},
		"a typed flat error": {`{"message":"m","type":"invalid_request_error"}`, "error:upstream_rejected"},
		"as the first event": {`{"message":"m","param":null,"code":"context_length_exceeded"}` + "\n", "error:context_window_exceeded"},
		"TGI's status":       {`{"error":{"message":"m","http_status_code":422}}` + "\n", "error:upstream_rejected"},
		"an error in a list": {`[{"error":{"code":429}}]`, "error:throttled"},
		"and as an event":    {`[{"error":{"code":429}}]` + "\n", "error:throttled"},
		"a bare message":     {`{"message":"ok","code":"200"}`, "foreign"},
		"a repeated index":   {`{"choices":[{"index":0,"text":"a","finish_reason":"length"},{"index":0,"text":"b","finish_reason":"stop"}]}`, "length 'a', stop 'b'"},
		"two borrowed words": {`{"choices":[{"text":"a","finishReason":"MAX_TOKENS","stopReason":"null"}]}`, "length 'a'"},
		"another API's body": {`{"type":"message","content":[]}`, "foreign"},
		"half a body":        {`{"choices":[]`, "foreign"},
	})
}

func TestChatCalls(t *testing.T) {
	const whole, half = `"function":{"name":"f","arguments":"{}"}`, `"function":{"name":"f","arguments":"{"}`
	const rest = `"function":{"arguments":"}"}`
	checkResponses(t, Chat, map[string]responseCase{
		"a call":                {chatBody(`"tool_calls":[{` + whole + `}]`), "stop call"},
		"no arguments":          {chatBody(`"tool_calls":[{"function":{"name":"f","arguments":""}}]`), "stop call"},
		"arguments as JSON":     {chatBody(`"tool_calls":[{"function":{"name":"f","arguments":{"n":1}}}]`), "stop call"},
		"a call outside a list": {chatBody(`"tool_calls":{` + whole + `}`), "stop call"},
		"a legacy call":         {chatBody(`"function_call":{"name":"f","arguments":"{"}`), "stop call legacy broken"},
		"both fields":           {chatBody(`"function_call":{"name":"f"},"tool_calls":[{` + whole + `}]`), "stop call"},
		"free-form input":       {chatBody(`"tool_calls":[{"type":"custom","custom":{"name":"f","input":"{"}}]`), "stop call"},
		"a nameless one":        {chatBody(`"tool_calls":[null,{},{"function":{"arguments":"{}"}}]`), "stop"},
		"a server tool":         {chatBody(`"tool_calls":[{"type":"web_search"}]`), "stop output"},
		"executed tools":        {chatBody(`"executed_tools":[{"type":"python"}]`), "stop output"},
		"one index and id in a body": {chatBody(`"tool_calls":[{"index":0,"id":"null",` + whole + `},{"index":0,"id":"null",` + whole + `}]`),
			"stop call"},
		"an earlier broken one": {chatBody(`"tool_calls":[{"index":0,` + half + `},{"index":0,` + whole + `}]`), "stop call earlier-broken"},

		"fragments":              {chatCalls(`{"index":0,`+half+`}`, `{"index":0,`+rest+`}`), "none call"},
		"interleaved":            {chatCalls(`{"index":0,`+half+`},{"index":1,`+half+`}`, `{"index":0,`+rest+`}`), "none call broken"},
		"one index, two ids":     {chatCalls(`{"index":0,"id":"a",`+whole+`}`, `{"index":0,"id":"b",`+whole+`}`), "none call"},
		"no index and no id":     {chatCalls(`{`+whole+`}`, `{`+half+`}`, `{`+rest+`}`), "none call"},
		"a name on every piece":  {chatCalls(`{"id":"a",`+half+`}`, `{"id":"b","function":{"name":"f","arguments":"}"}}`), "none call"},
		"a name that comes late": {chatCalls(`{"function":{"arguments":"{"}}`, `{"function":{"name":"f"}}`), "none call broken"},
	})
}

func TestChatZeroValuesSayNothing(t *testing.T) {
	const function, custom = `"function":{"name":"","arguments":""}`, `"custom":{"name":"","input":""}`
	checkResponses(t, Chat, map[string]responseCase{
		"in a message": {chatBody(`"content":[{"type":"","text":""},null],"refusal":"","audio":{"id":"","expires_at":0},"images":[{"image_url":{"url":""}}],` +
			`"executed_tools":[{"index":0}],"function_call":{"name":"","arguments":""},"tool_calls":[{"id":"","type":"",` + function + `,` + custom + `}]`), "stop"},
		"beside a function":    {chatBody(`"tool_calls":[{"function":{"name":"f","arguments":"{"},` + custom + `}]`), "stop call broken"},
		"beside a custom tool": {chatBody(`"tool_calls":[{` + function + `,"custom":{"name":"f","input":""}}]`), "stop call"},
		"beside a server tool": {chatBody(`"tool_calls":[{"type":"mcp",` + function + `}]`), "stop output"},
		"as an error":          {`{"error":{"code":0,"message":""},"choices":[{"text":"a","error":{"code":0.0},"finishReason":0}]}`, "none 'a'"},
	})
}

func TestChatUsage(t *testing.T) {
	checkUsage(t, Chat, map[string]usage.Tokens{
		`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":7,"total_tokens":16,"prompt_tokens_details":{"cached_tokens":4,"cache_write_tokens":2},` +
			`"completion_tokens_details":{"reasoning_tokens":3}}}`: {Input: 9, CachedInput: 4, CacheWrite: 2, Output: 7, Reasoning: 3},
		// xAI counts reasoning apart.
		`{"usage":{"prompt_tokens":9,"completion_tokens":7,"total_tokens":19,"completion_tokens_details":{"reasoning_tokens":3}}}`: {Input: 9, Output: 10, Reasoning: 3},

		`{"usage":{"prompt_tokens":9,"prompt_cache_hit_tokens":4}}`:                      {Input: 9, CachedInput: 4},
		`{"usage":{"prompt_tokens":9,"cache_read_input_tokens":4}}`:                      {Input: 9, CachedInput: 4},
		`{"x_groq":{"usage":{"completion_tokens":7}},"usage":null}`:                      {Output: 7},
		`{"choices":[{"usage":{"completion_tokens":7}}]}`:                                {Output: 7},
		`{"usage":{"completion_tokens":7}}` + "\n" + `{"usage":{"completion_tokens":0}}`: {Output: 7},
		`{"usage":{"prompt_tokens":-1,"completion_tokens":1e99}}`:                        {Output: 1 << 40},
		`{"usage":{"prompt_tokens":0}}`:                                                  {},
	})
}

func TestChatError(t *testing.T) {
	const body = `{"error":{"message":"a \"b\"","type":"server_error","code":"c","param":null,"finishline":{}}}`
	checkError(t, Chat, body, noHeader, body)
	checkError(t, completionsAPI, body, noHeader, body)
}

func TestARequestNeedsNoMoreThanItsOwnCap(t *testing.T) {
	for body, want := range map[string]int64{
		`{"reasoning":{"max_tokens":100}}`: 101, `{"reasoning":{"max_tokens":100},"max_tokens":500}`: 101,
		`{"reasoning":{"max_tokens":100},"max_tokens":40}`: 40, `{"max_tokens":40}`: 0,
	} {
		equal(t, body, readRequest(Chat, "", []byte(body)).Needs(), want)
	}
}
