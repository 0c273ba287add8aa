package fakellm

import "fmt"

// created is the Unix time in every sample, fixed so that samples compare equal.
const created = 1767225600

// Chat is OpenAI Chat Completions. Its streams end with a usage chunk and [DONE].
var Chat = &Form{
	Name: "chat", API: "chat", StreamType: SSE,
	StopWord: "stop", LengthWord: "length", ToolWord: "tool_calls",
	path:    "/v1/chat/completions",
	request: messagesRequest, whole: chatWhole, stream: chatStream,
}

// Completions is OpenAI's legacy Completions.
var Completions = &Form{
	Name: "completions", API: "completions", StreamType: SSE,
	StopWord: "stop", LengthWord: "length",
	path:    "/v1/completions",
	request: `{"prompt":$PROMPT,"model":$MODEL,"stream":$STREAM}`,
	whole:   completionsWhole, stream: completionsStream,
}

// messagesRequest is the request that chat, Cohere and Ollama share.
const messagesRequest = `{"messages":[{"role":"user","content":$PROMPT}],"model":$MODEL,"stream":$STREAM}`

func chatHead(r Reply, object string) string {
	return fmt.Sprintf(`"id":%s,"object":%q,"created":%d,"model":%s`, Quote(r.ID), object, created, Quote(r.Model))
}

func chatUsage(u Usage) string {
	return fmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, u.Input, u.Output, u.total())
}

// functionCall returns the members of a tool call as chat and Cohere spell it.
func functionCall(c *Call, arguments string) string {
	return fmt.Sprintf(`"id":%s,"type":"function","function":{"name":%s,"arguments":%s}`, Quote(c.ID), Quote(c.Name), Quote(arguments))
}

func chatWhole(r Reply) string {
	content, calls := Quote(r.text()), ""
	if r.Call != nil {
		calls = `,"tool_calls":[{` + functionCall(r.Call, r.Call.arguments()) + `}]`
		if len(r.Text) == 0 {
			content = "null"
		}
	}
	return fmt.Sprintf(`{%s,"choices":[{"index":0,"message":{"role":"assistant","content":%s,"refusal":null%s},"logprobs":null,"finish_reason":%s}],%s}`,
		chatHead(r, "chat.completion"), content, calls, Quote(r.Ending), chatUsage(r.Usage))
}

func chatStream(r Reply, s *Stream) {
	head := chatHead(r, "chat.completion.chunk")
	chunk := func(delta, reason string) {
		s.addf(`data: {%s,"choices":[{"index":0,"delta":{%s},"logprobs":null,"finish_reason":%s}]}`+"\n\n", head, delta, reason)
	}
	chunk(`"role":"assistant","content":""`, "null")
	for i, piece := range r.Thought {
		if r.Unsigned {
			chunk(`"reasoning_content":`+Quote(piece), "null")
			continue
		}
		chunk(`"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","text":`+Quote(piece)+`}]`, "null")
		if i == len(r.Thought)-1 {
			chunk(`"reasoning_details":[{"type":"reasoning.text","format":"anthropic-claude-v1","signature":`+r.signature()+`}]`, "null")
		}
	}
	for _, piece := range r.Text {
		chunk(`"content":`+Quote(piece), "null")
	}
	if r.Call != nil {
		chunk(`"tool_calls":[{"index":0,`+functionCall(r.Call, "")+`}]`, "null")
		for _, piece := range r.Call.Arguments {
			chunk(`"tool_calls":[{"index":0,"function":{"arguments":`+Quote(piece)+`}}]`, "null")
		}
	}
	chunk("", Quote(r.Ending))
	s.markEnding()
	chatTail(s, head, r.Usage)
}

func chatTail(s *Stream, head string, u Usage) {
	s.addf(`data: {%s,"choices":[],%s}`+"\n\n", head, chatUsage(u))
	s.addf("data: [DONE]\n\n")
}

func completionsChoices(text, reason string) string {
	return fmt.Sprintf(`"choices":[{"index":0,"text":%s,"logprobs":null,"finish_reason":%s}]`, Quote(text), reason)
}

func completionsWhole(r Reply) string {
	return fmt.Sprintf(`{%s,%s,%s}`, chatHead(r, "text_completion"), completionsChoices(r.text(), Quote(r.Ending)), chatUsage(r.Usage))
}

func completionsStream(r Reply, s *Stream) {
	head := chatHead(r, "text_completion")
	for _, piece := range r.Text {
		s.addf("data: {%s,%s}\n\n", head, completionsChoices(piece, "null"))
	}
	s.addf("data: {%s,%s}\n\n", head, completionsChoices("", Quote(r.Ending)))
	s.markEnding()
	chatTail(s, head, r.Usage)
}
