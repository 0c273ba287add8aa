package dialect

import (
	"testing"

	"github.com/finishline/finishline/internal/usage"
)

func TestBedrockIsKnown(t *testing.T) {
	checkPaths(t, bedrockAPI, "/model/m/converse /model/m/converse-stream", "/model/amazon.titan/invoke")
	checkRecognised(t, bedrockAPI, `{"stopReason":"end_turn"}`, `{"output":{"message":{}}}`, `messageStart {}`, `throttlingException {}`)
}

func TestBedrockRequests(t *testing.T) {
	checkRequests(t, bedrockAPI, map[string]requestCase{
		"plain": {"/model/arn%3Aprofile%2Fm%3A0/converse-stream", `{"inferenceConfig":{"maxTokens":9,"stopSequences":["x"]}}`,
			asked{Model: "arn:profile/m:0", Stream: true, Cap: 9, StopSequences: true}},
		"a thinking budget": {body: `{"additionalModelRequestFields":{"reasoning_config":{"budget_tokens":1024}}}`, want: asked{MinCap: 1025}},
		"a schema, as text": {body: `{"outputConfig":{"textFormat":{"type":"json_schema","structure":{"jsonSchema":{"schema":"{\"type\":\"object\"}"}}}}}`,
			want: asked{Promise: bySchema}},
		"a tool result starts no turn": {body: `{"messages":[{"role":"assistant"},{"role":"user","content":[{"toolResult":{}}]},{"role":"assistant"}]}`,
			want: asked{Iterations: 2}},
	})
	checkLimits(t, bedrockAPI, map[string]string{
		`{}`:                                   `{"inferenceConfig":{"maxTokens":50}}`,
		`{"inferenceConfig":{"maxTokens":99}}`: `{"inferenceConfig":{"maxTokens":50}}`,
	})
}

func TestBedrockResponses(t *testing.T) {
	body := func(blocks string) string {
		return `{"output":{"message":{"content":[` + blocks + `]}},"stopReason":"end_turn"}`
	}
	tool := func(kind string) string {
		return `contentBlockStart {"contentBlockIndex":1,"start":{"toolUse":{"name":"f","type":"` + kind + `"}}}
			contentBlockDelta {"contentBlockIndex":1,"delta":{"toolUse":{"input":"{"}}}
			messageStop {"stopReason":"max_tokens"}`
	}
	checkResponses(t, bedrockAPI, map[string]responseCase{
		"text":                   {body(`{"text":"a"},{"citationsContent":{"content":[{"text":"b"}]}}`), "stop 'ab'"},
		"reasoning":              {body(`{"reasoningContent":{"reasoningText":{"text":"a"}}}`), "stop"},
		"a call":                 {body(`{"toolUse":{"name":"f","input":{}}}`), "stop call"},
		"a server tool":          {body(`{"toolUse":{"name":"f","type":"server_tool_use"}},{"toolResult":{"status":"success"}}`), "stop output"},
		"zero values":            {body(`{"text":"a","image":{"format":"","source":{}},"toolUse":{"name":""}}`), "stop 'a'"},
		"a broken call":          {tool("tool_use"), "length call broken"},
		"a server tool's is not": {tool("server_tool_use"), "length output"},
		"an exception":           {`throttlingException! {"message":"Too many tokens"}` + "\n", "error:throttled"},
		"another API's body":     {`{"choices":[]}`, "foreign"},
	})
}

func TestBedrockUsage(t *testing.T) {
	checkUsage(t, bedrockAPI, map[string]usage.Tokens{
		`metadata {"usage":{"inputTokens":3,"cacheReadInputTokens":4,"cacheWriteInputTokens":2,"outputTokens":7}}` + "\n": {Input: 9, CachedInput: 4, CacheWrite: 2, Output: 7},
	})
}

func TestBedrockError(t *testing.T) {
	const body = `{"message":"a \"b\"","code":"c","finishline":{}}`
	checkError(t, bedrockAPI, body, [2]string{ErrorTypeHeader, "ServiceUnavailableException"}, "modelStreamErrorException! "+body)
}

func TestBedrockPassesOnAModelsOwnFormat(t *testing.T) {
	checkRequests(t, bedrockAPI, map[string]requestCase{"Anthropic's": {
		body: `{"additionalModelRequestFields":{"output_config":{"format":{"type":"json_schema","schema":` + schema + `}}}}`, want: asked{Promise: bySchema},
	}})
}
