package fakellm

import (
	"fmt"
	"strings"
)

// Interactions is the Gemini Interactions API. A done event follows the ending.
var Interactions = &Form{
	Name: "gemini_interactions", API: "gemini_interactions", StreamType: SSE,
	StopWord: "completed", LengthWord: "incomplete", ToolWord: "requires_action",
	path:    "/v1beta/interactions",
	request: `{"input":$PROMPT,"model":$MODEL,"stream":$STREAM}`,
	whole:   interactionsWhole, stream: interactionsStream,
}

func interaction(r Reply, status, members string) string {
	return fmt.Sprintf(`{"id":%s,"object":"interaction","model":%s,"status":%s%s}`, Quote(r.ID), Quote(r.Model), Quote(status), members)
}

func interactionsUsage(u Usage) string {
	return fmt.Sprintf(`,"usage":{"total_tokens":%d,"total_input_tokens":%d,"total_output_tokens":%d}`, u.total(), u.Input, u.Output)
}

func interactionsCall(c *Call, arguments string) string {
	return fmt.Sprintf(`{"type":"function_call","id":%s,"name":%s,"arguments":%s}`, Quote(c.ID), Quote(c.Name), arguments)
}

func interactionsWhole(r Reply) string {
	var steps []string
	if len(r.Text) > 0 {
		steps = append(steps, `{"type":"model_output","content":[`+textBlock(r.text())+`]}`)
	}
	if r.Call != nil {
		steps = append(steps, interactionsCall(r.Call, r.Call.object()))
	}
	return interaction(r, r.Ending, `,"steps":[`+strings.Join(steps, ",")+`]`+interactionsUsage(r.Usage))
}

func interactionsStream(r Reply, s *Stream) {
	index := 0
	step := func(start, deltaType, field string, pieces []string) {
		s.event("event_type", "step.start", fmt.Sprintf(`,"index":%d,"step":%s`, index, start))
		for _, piece := range pieces {
			s.event("event_type", "step.delta", fmt.Sprintf(`,"index":%d,"delta":{"type":%q,%q:%s}`, index, deltaType, field, Quote(piece)))
		}
		s.event("event_type", "step.stop", fmt.Sprintf(`,"index":%d`, index))
		index++
	}
	s.event("event_type", "interaction.created", `,"interaction":`+interaction(r, "in_progress", ""))
	if len(r.Text) > 0 {
		step(`{"type":"model_output"}`, "text", "text", r.Text)
	}
	if r.Call != nil {
		step(interactionsCall(r.Call, "{}"), "arguments_delta", "arguments", r.Call.Arguments)
	}
	s.event("event_type", "interaction.completed", `,"interaction":`+interaction(r, r.Ending, interactionsUsage(r.Usage)))
	s.markEnding()
	s.addf("event: done\ndata: [DONE]\n\n")
}
