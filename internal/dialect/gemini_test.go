package dialect

import (
	"testing"

	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
)

func TestGeminiIsKnown(t *testing.T) {
	checkPaths(t, geminiAPI, "/v1beta/models/m:generateContent /v1/models/m:streamGenerateContent", "/v1beta/models/m:countTokens /v1beta/models/m:batchGenerateContent")
	checkRecognised(t, geminiAPI, `{"candidates":[]}`, `{"promptFeedback":{}}`, `{"usageMetadata":{}}`)
}

func TestGeminiRequests(t *testing.T) {
	const key, vertex = "x-goog-api-key", "/v1/projects/p/endpoints/e:generateContent"
	checkRequests(t, geminiAPI, map[string]requestCase{
		"events": {"/v1beta/models/m:streamGenerateContent?key=k&alt=sse", `{"generationConfig":{"maxOutputTokens":9,"stopSequences":["x"]}}`,
			asked{Model: "m", KeyHeader: key, Stream: true, Cap: 9, StopSequences: true}},
		"an array":   {"/v1beta/models/m:streamGenerateContent", `{}`, asked{Model: "m", KeyHeader: key, Stream: true, Array: true}},
		"snake case": {vertex, `{"generation_config":{"max_output_tokens":9,"response_mime_type":"application/json"}}`, asked{Model: "e", Cap: 9, Promise: anyJSON}},
		"a JSON schema": {vertex, `{"generationConfig":{"responseJsonSchema":` + schema + `,"responseMimeType":"application/json"}}`,
			asked{Model: "e", Promise: bySchema}},
		"an OpenAPI one": {vertex, `{"generationConfig":{"responseMimeType":"application/json","responseSchema":` + schema + `}}`,
			asked{Model: "e", Promise: request.Promise{Asked: true, Schema: schema, OpenAPI: true}}},
		"a list of formats": {vertex, `{"generationConfig":{"responseFormat":[{"text":{"mimeType":"APPLICATION_JSON","schema":` + schema + `}}]}}`,
			asked{Model: "e", Promise: bySchema}},
		"an enum is not JSON": {vertex, `{"generationConfig":{"responseMimeType":"text/x.enum","responseSchema":` + schema + `}}`, asked{Model: "e"}},
		"chunks count once": {vertex, `{"contents":[{"role":"model"},{"parts":[{"text":"Hi"}]},{"role":"model"},{"role":"model"},` +
			`{"role":"user","parts":[{"functionResponse":{}}]},{"role":"model"}]}`, asked{Model: "e", Iterations: 2}},
	})
	checkLimits(t, geminiAPI, map[string]string{
		`{}`:                       `{"generationConfig":{"maxOutputTokens":50}}`,
		`{"generation_config":{}}`: `{"generation_config":{"max_output_tokens":50}}`,
		`{"generationConfig":{"max_output_tokens":99}}`: `{"generationConfig":{"max_output_tokens":50}}`,
	})
}

func TestGeminiResponses(t *testing.T) {
	parts := func(list string) string {
		return `{"candidates":[{"content":{"parts":[` + list + `]},"finishReason":"STOP"}]}`
	}
	const begun = `{"functionCall":{"name":"f","willContinue":true}}`
	checkResponses(t, geminiAPI, map[string]responseCase{
		"text":               {parts(`{"text":"a","thought":true},{"text":"b","thoughtSignature":"s"}`), "stop 'b'"},
		"only thought":       {parts(`{"text":"a","thought":true},{"text":"","thoughtSignature":"s"}`), "stop"},
		"a call":             {parts(`{"functionCall":{"name":"f"}}`), "stop call"},
		"a call begun":       {parts(begun), "stop call broken"},
		"a call in pieces":   {parts(begun) + "\n" + parts(`{"functionCall":{}}`), "stop call"},
		"server tools":       {parts(`{"executableCode":{"code":"1"}},{"toolCall":{"toolType":"SEARCH"}}`), "stop output"},
		"zeros beside text":  {parts(`{"text":"a","functionCall":{"name":"","args":{}},"inlineData":{"data":""}}`), "stop 'a'"},
		"zeros beside media": {parts(`{"text":"","inlineData":{"data":"AA=="}}`), "stop output"},
		"numbers": {`{"candidates":[{"finishReason":0},{"finishReason":1},{"finishReason":2},{"finishReason":3},{"finishReason":4},{"finishReason":5},{"finishReason":6}]}`,
			"none, stop, length, content_filter, content_filter, other, other"},
		"the last reason rules": {`{"candidates":[{"finishReason":"MAX_TOKENS"}]}` + "\n" + parts(""), "stop"},
		"a blocked prompt":      {`{"promptFeedback":{"blockReason":"JAILBREAK"}}`, "content_filter"},
		"one that is not":       {`{"promptFeedback":{"blockReason":"BLOCKED_REASON_UNSPECIFIED"},"candidates":[{}]}`, "none"},
		"an error in an array":  {`[{"error":{"code":429}}]`, "error:throttled"},
		"an error event":        {`{"error":{"status":"INVALID_ARGUMENT"}}` + "\n", "error:upstream_rejected"},
		"another API's body":    {`{"choices":[]}`, "foreign"},
	})
}

func TestGeminiUsage(t *testing.T) {
	checkUsage(t, geminiAPI, map[string]usage.Tokens{
		`{"usageMetadata":{"promptTokenCount":8,"candidatesTokenCount":1}}
		 {"usageMetadata":{"promptTokenCount":8,"toolUsePromptTokenCount":1,"cachedContentTokenCount":4,"candidatesTokenCount":4,"thoughtsTokenCount":3}}
		 {"usageMetadata":{"trafficType":"ON_DEMAND"}}`: {Input: 9, CachedInput: 4, Output: 7, Reasoning: 3},
	})
}

func TestGeminiError(t *testing.T) {
	const body = `{"error":{"code":502,"message":"a \"b\"","status":"UNAVAILABLE",` +
		`"details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo","reason":"c","domain":"finishline"}],"finishline":{}}}`
	checkError(t, geminiAPI, body, noHeader, body)
}

func TestGeminiConfigInOtherSpellings(t *testing.T) {
	const key = "x-goog-api-key"
	checkRequests(t, geminiAPI, map[string]requestCase{
		"a null beside the schema": {body: `{"generationConfig":{"responseMimeType":"application/json","responseJsonSchema":` + schema + `,"responseSchema":null}}`,
			want: asked{KeyHeader: key, Promise: bySchema}},
		"a format in snake case": {body: `{"generation_config":{"response_format":{"text":{"mime_type":"application/json"}}}}`, want: asked{KeyHeader: key, Promise: anyJSON}},
		"a thinking budget":      {body: `{"generationConfig":{"thinkingConfig":{"thinkingBudget":2048}}}`, want: asked{KeyHeader: key, MinCap: 2049}},
		"a dynamic one":          {body: `{"generationConfig":{"thinkingConfig":{"thinkingBudget":-1}}}`, want: asked{KeyHeader: key}},
	})
}
