package fakellm

import (
	"fmt"
	"strings"
)

// Ollama is Ollama's /api/chat, streamed one object a line. The ending is in
// the last line.
var Ollama = &Form{
	Name: "ollama", API: "ollama", StreamType: NDJSON,
	StopWord: "stop", LengthWord: "length", ToolWord: "stop",
	path:    "/api/chat",
	request: messagesRequest,
	whole:   func(r Reply) string { return ollamaLine(r, r.text(), r.Call, ollamaEnding(r)) },
	stream:  ollamaStream,
}

func ollamaLine(r Reply, text string, c *Call, state string) string {
	calls := ""
	if c != nil {
		calls = fmt.Sprintf(`,"tool_calls":[{"id":%s,"function":{"index":0,"name":%s,"arguments":%s}}]`, Quote(c.ID), Quote(c.Name), c.object())
	}
	return fmt.Sprintf(`{"model":%s,"created_at":"2026-01-01T00:00:00Z","message":{"role":"assistant","content":%s%s},%s}`,
		Quote(r.Model), Quote(text), calls, state)
}

func ollamaEnding(r Reply) string {
	return fmt.Sprintf(`"done":true,"done_reason":%s,"prompt_eval_count":%d,"eval_count":%d`, Quote(r.Ending), r.Usage.Input, r.Usage.Output)
}

func ollamaStream(r Reply, s *Stream) {
	for _, piece := range r.Thought {
		s.addf("%s\n", strings.Replace(ollamaLine(r, "", nil, `"done":false`), `"content":""`, `"content":"","thinking":`+Quote(piece), 1))
	}
	for _, piece := range r.Text {
		s.addf("%s\n", ollamaLine(r, piece, nil, `"done":false`))
	}
	if r.Call != nil {
		s.addf("%s\n", ollamaLine(r, "", r.Call, `"done":false`))
	}
	s.addf("%s\n", ollamaLine(r, "", nil, ollamaEnding(r)))
	s.markEnding()
}
