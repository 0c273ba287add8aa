package fakellm

import "fmt"

// Cohere is Cohere's v2 chat. [DONE] follows the ending.
var Cohere = &Form{
	Name: "cohere", API: "cohere", StreamType: SSE,
	StopWord: "COMPLETE", LengthWord: "MAX_TOKENS", ToolWord: "TOOL_CALL",
	path:    "/v2/chat",
	request: messagesRequest, whole: cohereWhole, stream: cohereStream,
}

func cohereEnding(r Reply) string {
	tokens := fmt.Sprintf(`{"input_tokens":%d,"output_tokens":%d}`, r.Usage.Input, r.Usage.Output)
	return fmt.Sprintf(`"finish_reason":%s,"usage":{"billed_units":%s,"tokens":%s}`, Quote(r.Ending), tokens, tokens)
}

func cohereWhole(r Reply) string {
	message := `"role":"assistant"`
	if len(r.Text) > 0 {
		message += `,"content":[` + textBlock(r.text()) + `]`
	}
	if r.Call != nil {
		message += `,"tool_calls":[{` + functionCall(r.Call, r.Call.arguments()) + `}]`
	}
	return fmt.Sprintf(`{"id":%s,"message":{%s},%s}`, Quote(r.ID), message, cohereEnding(r))
}

func cohereStream(r Reply, s *Stream) {
	delta := func(name, message string) {
		s.event("type", name, `,"index":0,"delta":{"message":{`+message+`}}`)
	}
	s.event("type", "message-start", `,"id":`+Quote(r.ID)+`,"delta":{"message":{"role":"assistant","content":[],"tool_plan":"","tool_calls":[],"citations":[]}}`)
	if len(r.Text) > 0 {
		delta("content-start", `"content":`+textBlock(""))
		for _, piece := range r.Text {
			delta("content-delta", `"content":{"text":`+Quote(piece)+`}`)
		}
		s.event("type", "content-end", `,"index":0`)
	}
	if r.Call != nil {
		delta("tool-call-start", `"tool_calls":{`+functionCall(r.Call, "")+`}`)
		for _, piece := range r.Call.Arguments {
			delta("tool-call-delta", `"tool_calls":{"function":{"arguments":`+Quote(piece)+`}}`)
		}
		s.event("type", "tool-call-end", `,"index":0`)
	}
	s.event("type", "message-end", `,"delta":{`+cohereEnding(r)+`}`)
	s.markEnding()
	s.addf("data: [DONE]\n\n")
}
