package dialect

import "testing"

func TestOnlyADeltaOfAClientsCallIsACallPart(t *testing.T) {
	const added = `{"type":"response.output_item.added","item":{"type":`
	for _, tt := range []struct {
		api          *API
		start, delta string
		isCall       bool
	}{
		{responsesAPI, added + `"custom_tool_call"}}`, `{"type":"response.custom_tool_call_input.delta","delta":"x"}`, true},
		{responsesAPI, added + `"function_call"}}`, `{"type":"response.function_call_arguments.delta","delta":"{"}`, true},
		{responsesAPI, added + `"shell_call"}}`, `{"type":"response.shell_call_command.delta","delta":"x"}`, true},
		{responsesAPI, added + `"mcp_call"}}`, `{"type":"response.mcp_call_arguments.delta","delta":"{"}`, false},
		{anthropicAPI, `{"type":"content_block_start","content_block":{"type":"tool_use","name":"f"}}`, `{"type":"content_block_delta","delta":{"input":"x"}}`, true},
		{anthropicAPI, `{"type":"content_block_start","content_block":{"type":"compaction"}}`, `{"type":"content_block_delta","delta":{"content":"x"}}`, false},
		{bedrockAPI, `contentBlockStart {"start":{}}`, `contentBlockDelta {"delta":{"reasoningContent":{"redactedContent":"x"}}}`, false},
	} {
		var e Event
		reader := tt.api.NewReader(new(Response))
		for _, event := range []string{tt.start, tt.delta} {
			ReadFrame(reader, &e, new(frameOf(event)))
		}
		equal(t, tt.delta+" shows work", e.Progress || e.Working, true)
		equal(t, tt.delta+" is part of a call", e.Content&CallPart != 0, tt.isCall)
	}
}
