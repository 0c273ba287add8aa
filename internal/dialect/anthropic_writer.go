package dialect

import (
	"cmp"
	"slices"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

type anthropicWriter struct {
	anthropic
	blocks
	open     []int // the blocks that have not been stopped; llama-server stops them all at the end
	inText   bool  // the last block is one of text
	thinking thinking
}

func (anthropic) NewWriter() Writer { return new(anthropicWriter) }

func (s *anthropicWriter) Sent(e *Event) {
	s.blocks.Sent(e)
	s.thinking.follow(&e.step)
	if e.step.kind == blockOpened && len(s.open) < maxCalls {
		s.open, s.inText = append(s.open, e.step.index), e.step.value.Get("type").Text() == "text"
	} else if e.step.kind == blockClosed {
		s.open = slices.DeleteFunc(s.open, func(index int) bool { return index == e.step.index })
		s.blockOpen = slices.Contains(s.open, s.index)
	}
}

func (s *anthropicWriter) Fail(p Problem) []frame.Frame {
	body, _ := s.ErrorBody(p)
	return []frame.Frame{named("error", raw(body))}
}

func (s *anthropicWriter) Close(c Closing) (frames []frame.Frame) {
	if !s.started {
		frames = append(frames, typed("message_start", jsonfmt.Sprintf(`,"message":{%s,"stop_reason":null}`, anthropicMessage(c, ""))))
	}
	if s.blockOpen {
		frames = append(frames, blockStop(s.index))
	}
	if c.Text != "" {
		frames = append(frames, textBlockStart(s.next), textDelta(s.next, c.Text), blockStop(s.next))
	}
	reason, tokens := cmp.Or(c.ProviderReason, c.word("end_turn", "max_tokens")), cmp.Or(c.providerUsage, jsonfmt.Sprintf(`{"output_tokens":%d}`, c.Usage.Output))
	frames = append(frames, typed("message_delta", jsonfmt.Sprintf(`,"delta":{"stop_reason":%s,"stop_sequence":null},"usage":%s%s`,
		reason, tokens, inline(c.Invocation))))
	return append(frames, typed("message_stop", ""))
}

func (*anthropicWriter) KeepAlive(KeepAlive) frame.Frame { return typed("ping", "") }

func textBlockStart(index int) frame.Frame {
	return typed("content_block_start", jsonfmt.Sprintf(`,"index":%d,"content_block":{"type":"text","text":""}`, index))
}

func textDelta(index int, text string) frame.Frame {
	return typed("content_block_delta", jsonfmt.Sprintf(`,"index":%d,"delta":{"type":"text_delta","text":%s}`, index, text))
}

func blockStop(index int) frame.Frame {
	return typed("content_block_stop", jsonfmt.Sprintf(`,"index":%d`, index))
}

func anthropicMessage(c Closing, content raw) raw {
	return jsonfmt.Sprintf(`"id":%s,"type":"message","role":"assistant","model":%s,"content":[%s],"stop_sequence":null,`+
		`"usage":{"input_tokens":0,"output_tokens":0}`, "msg_"+c.ID, c.Model, content)
}

func (anthropic) EmptyBody(c Closing) []byte {
	message := anthropicMessage(c, c.textIn(`{"type":"text","text":%s}`))
	return []byte(jsonfmt.Sprintf(`{%s,"stop_reason":%s%s}`, message, c.word("end_turn", "max_tokens"), inline(c.Invocation)))
}

func dropAnthropicCalls(edits *splice.Edits, message jsonscan.Value) {
	var kept []raw
	content := message.Member("content")
	for _, block := range content.Items() {
		if block.Get("type").Text() != "tool_use" {
			kept = append(kept, raw(block.Raw))
		}
	}
	edits.Replace(message, content, string(jsonfmt.Array(kept)))
}

func (anthropic) ErrorBody(p Problem) ([]byte, [2]string) {
	kind := byStatus(p.Status, map[int]string{
		400: "invalid_request_error", 401: "authentication_error", 402: "billing_error", 403: "permission_error",
		404: "not_found_error", 413: "request_too_large", 500: "api_error", 504: "timeout_error",
	})
	return []byte(jsonfmt.Sprintf(`{"type":"error","error":{"type":%s,"message":%s,"code":%s%s}}`, kind, p.Message, p.Code, inline(p.Invocation))), [2]string{}
}
