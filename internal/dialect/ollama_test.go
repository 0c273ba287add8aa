package dialect

import (
	"testing"

	"github.com/finishline/finishline/internal/usage"
)

func TestOllamaIsKnown(t *testing.T) {
	checkPaths(t, ollamaAPI, "/api/chat /api/generate", "/api/embed /api/pull")
	checkRecognised(t, ollamaAPI, `{"done":false}`, `{"done":true}`)
}

func TestOllamaRequests(t *testing.T) {
	checkRequests(t, ollamaAPI, map[string]requestCase{
		"it streams unasked": {body: `{"model":"m","options":{"num_predict":9,"stop":["x"]},"messages":[{"role":"assistant"},{"role":"tool"}]}`,
			want: asked{Model: "m", Stream: true, Cap: 9, StopSequences: true, Iterations: 1}},
		"no cap and no format": {body: `{"stream":false,"options":{"num_predict":-1},"format":""}`},
		"any JSON":             {body: `{"stream":false,"format":"json"}`, want: asked{Promise: anyJSON}},
		"a schema":             {body: `{"stream":false,"format":` + schema + `}`, want: asked{Promise: bySchema}},
	})
	checkLimits(t, ollamaAPI, map[string]string{
		`{"options":null}`:               `{"options":{"num_predict":50}}`,
		`{"options":{"num_predict":-1}}`: `{"options":{"num_predict":50}}`,
	})
}

func TestOllamaResponses(t *testing.T) {
	const called = `{"message":{"tool_calls":[{"function":{"name":"f","arguments":{"n":1}}}]},"done":false}` + "\n"
	checkResponses(t, ollamaAPI, map[string]responseCase{
		"chat":               {`{"message":{"content":"a"},"done":true,"done_reason":"stop"}`, "stop 'a'"},
		"generate":           {`{"response":"a","done":true}`, "none 'a'"},
		"only thinking":      {`{"thinking":"a","message":{"content":"","thinking":"b"},"done":true,"done_reason":"length"}`, "length"},
		"calls before done":  {called + called + `{"done":true,"done_reason":"stop"}`, "stop call"},
		"unload":             {`{"done":true,"done_reason":"unload"}`, "stop output"},
		"an error line":      {called + `{"error":"the runner stopped"}`, "none call, error:upstream_unavailable"},
		"another API's body": {`{"choices":[]}`, "foreign"},
	})
}

func TestOllamaUsage(t *testing.T) {
	checkUsage(t, ollamaAPI, map[string]usage.Tokens{
		`{"done":true,"prompt_eval_count":9,"prompt_eval_cached_count":4,"eval_count":7}`: {Input: 9, CachedInput: 4, Output: 7},
	})
}

func TestOllamaError(t *testing.T) {
	const body = `{"error":"a \"b\"","code":"c","finishline":{}}`
	checkError(t, ollamaAPI, body, noHeader, body)
}
