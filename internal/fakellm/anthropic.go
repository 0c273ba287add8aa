package fakellm

import (
	"fmt"
	"strings"
)

// Anthropic is the Anthropic Messages API. message_stop follows the ending.
var Anthropic = &Form{
	Name: "anthropic", API: "anthropic", StreamType: SSE,
	StopWord: "end_turn", LengthWord: "max_tokens", ToolWord: "tool_use",
	path:    "/v1/messages",
	request: `{"max_tokens":4096,"messages":[{"role":"user","content":$PROMPT}],"model":$MODEL,"stream":$STREAM}`,
	whole:   anthropicWhole, stream: anthropicStream,
}

func anthropicMessage(r Reply, blocks, reason string, output int) string {
	return fmt.Sprintf(`{"id":%s,"type":"message","role":"assistant","model":%s,"content":[%s],"stop_reason":%s,"stop_sequence":null,"usage":{"input_tokens":%d,"output_tokens":%d}}`,
		Quote(r.ID), Quote(r.Model), blocks, reason, r.Usage.Input, output)
}

func anthropicCall(c *Call, input string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%s,"name":%s,"input":%s}`, Quote(c.ID), Quote(c.Name), input)
}

func textBlock(text string) string { return `{"type":"text","text":` + Quote(text) + `}` }

func anthropicWhole(r Reply) string {
	var blocks []string
	if len(r.Text) > 0 {
		blocks = append(blocks, textBlock(r.text()))
	}
	if r.Call != nil {
		blocks = append(blocks, anthropicCall(r.Call, r.Call.object()))
	}
	return anthropicMessage(r, strings.Join(blocks, ","), Quote(r.Ending), r.Usage.Output)
}

func anthropicStream(r Reply, s *Stream) {
	index := 0
	block := func(start, deltaType, field string, pieces []string) {
		s.event("type", "content_block_start", fmt.Sprintf(`,"index":%d,"content_block":%s`, index, start))
		for _, piece := range pieces {
			s.event("type", "content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{"type":%q,%q:%s}`, index, deltaType, field, Quote(piece)))
		}
		if field == "thinking" {
			s.event("type", "content_block_delta", fmt.Sprintf(`,"index":%d,"delta":{"type":"signature_delta","signature":%s}`, index, r.signature()))
		}
		s.event("type", "content_block_stop", fmt.Sprintf(`,"index":%d`, index))
		index++
	}
	s.event("type", "message_start", `,"message":`+anthropicMessage(r, "", "null", 0))
	if len(r.Thought) > 0 {
		block(`{"type":"thinking","thinking":"","signature":""}`, "thinking_delta", "thinking", r.Thought)
	}
	if len(r.Text) > 0 {
		block(textBlock(""), "text_delta", "text", r.Text)
	}
	if r.Call != nil {
		block(anthropicCall(r.Call, "{}"), "input_json_delta", "partial_json", r.Call.Arguments)
	}
	s.event("type", "message_delta", fmt.Sprintf(`,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":{"output_tokens":%d}`, Quote(r.Ending), r.Usage.Output))
	s.markEnding()
	s.event("type", "message_stop", "")
}
