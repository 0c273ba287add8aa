package fakellm

import (
	"fmt"
	"strings"
)

// Responses is the OpenAI Responses API. The endings "completed", "failed" and
// "cancelled" are written as the status; any other word is the reason of an
// incomplete response.
var Responses = &Form{
	Name: "responses", API: "responses", StreamType: SSE,
	StopWord: "completed", LengthWord: "max_output_tokens", ToolWord: "completed",
	path:    "/v1/responses",
	request: `{"input":$PROMPT,"model":$MODEL,"stream":$STREAM}`,
	whole:   responsesWhole, stream: responsesStream,
}

// responsesEnding returns the status, incomplete details and terminal event for word.
func responsesEnding(word string) (status, details, event string) {
	switch word {
	case "completed", "failed":
		return word, "null", "response." + word
	case "cancelled":
		return word, "null", "response.incomplete"
	default:
		return "incomplete", `{"reason":` + Quote(word) + `}`, "response.incomplete"
	}
}

func responsesObject(r Reply, status, details, output, usage string) string {
	failure := "null"
	if status == "failed" {
		failure = `{"code":"server_error","message":"The model failed."}`
	}
	return fmt.Sprintf(`{"id":%s,"object":"response","created_at":%d,"status":%q,"error":%s,"incomplete_details":%s,"model":%s,"output":[%s],"parallel_tool_calls":true,"tool_choice":"auto","tools":[],"usage":%s}`,
		Quote(r.ID), created, status, failure, details, Quote(r.Model), output, usage)
}

func responsesPart(text string) string {
	return `{"type":"output_text","annotations":[],"logprobs":[],"text":` + Quote(text) + `}`
}

func responsesMessage(r Reply, status, parts string) string {
	return fmt.Sprintf(`{"id":"msg_%s","type":"message","status":%q,"role":"assistant","content":[%s]}`, r.ItemID, status, parts)
}

func responsesCall(r Reply, status, arguments string) string {
	return fmt.Sprintf(`{"id":"fc_%s","type":"function_call","status":%q,"call_id":%s,"name":%s,"arguments":%s}`,
		r.ItemID, status, Quote(r.Call.ID), Quote(r.Call.Name), Quote(arguments))
}

func responsesReasoning(r Reply) string {
	return fmt.Sprintf(`{"id":%s,"type":"reasoning","summary":[{"type":"summary_text","text":%s}],"encrypted_content":%s}`,
		Quote("rs_"+r.ID), Quote(strings.Join(r.Thought, "")), r.signature())
}

func responsesWhole(r Reply) string {
	var items []string
	if len(r.Thought) > 0 {
		items = append(items, responsesReasoning(r))
	}
	if len(r.Text) > 0 {
		items = append(items, responsesMessage(r, "completed", responsesPart(r.text())))
	}
	if r.Call != nil {
		items = append(items, responsesCall(r, "completed", r.Call.arguments()))
	}
	usage := fmt.Sprintf(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":0},"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}`,
		r.Usage.Input, r.Usage.Output, r.Usage.total())
	status, details, _ := responsesEnding(r.Ending)
	return responsesObject(r, status, details, strings.Join(items, ","), usage)
}

func responsesStream(r Reply, s *Stream) {
	event := func(name, members string) {
		s.event("type", name, fmt.Sprintf(`,"sequence_number":%d,%s`, len(s.Frames), members))
	}
	begun := `"response":` + responsesObject(r, "in_progress", "null", "", "null")
	event("response.created", begun)
	event("response.in_progress", begun)
	items := 0
	nextItem := func() string {
		items++
		return fmt.Sprintf(`"output_index":%d,`, items-1)
	}
	if len(r.Thought) > 0 {
		item, id := nextItem(), Quote("rs_"+r.ID)
		event("response.output_item.added", item+`"item":{"id":`+id+`,"type":"reasoning","summary":[]}`)
		part, summary := item+`"item_id":`+id+`,"summary_index":0,`, Quote(strings.Join(r.Thought, ""))
		event("response.reasoning_summary_part.added", part+`"part":{"type":"summary_text","text":""}`)
		for _, piece := range r.Thought {
			event("response.reasoning_summary_text.delta", part+`"delta":`+Quote(piece))
		}
		event("response.reasoning_summary_text.done", part+`"text":`+summary)
		event("response.reasoning_summary_part.done", part+`"part":{"type":"summary_text","text":`+summary+`}`)
		event("response.output_item.done", item+`"item":`+responsesReasoning(r))
	}
	if len(r.Text) > 0 {
		item := nextItem()
		part := item + `"item_id":"msg_` + r.ItemID + `","content_index":0,`
		event("response.output_item.added", item+`"item":`+responsesMessage(r, "in_progress", ""))
		event("response.content_part.added", part+`"part":`+responsesPart(""))
		for _, piece := range r.Text {
			event("response.output_text.delta", part+`"logprobs":[],"delta":`+Quote(piece))
		}
		event("response.output_text.done", part+`"logprobs":[],"text":`+Quote(r.text()))
		event("response.content_part.done", part+`"part":`+responsesPart(r.text()))
		event("response.output_item.done", item+`"item":`+responsesMessage(r, "completed", responsesPart(r.text())))
	}
	if c := r.Call; c != nil {
		item := nextItem()
		call := item + `"item_id":"fc_` + r.ItemID + `",`
		event("response.output_item.added", item+`"item":`+responsesCall(r, "in_progress", ""))
		for _, piece := range c.Arguments {
			event("response.function_call_arguments.delta", call+`"delta":`+Quote(piece))
		}
		event("response.function_call_arguments.done", call+`"name":`+Quote(c.Name)+`,"arguments":`+Quote(c.arguments()))
		event("response.output_item.done", item+`"item":`+responsesCall(r, "completed", c.arguments()))
	}
	_, _, terminal := responsesEnding(r.Ending)
	event(terminal, `"response":`+responsesWhole(r))
	s.markEnding()
}
