package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var interactionsAPI = &API{
	Name: "gemini_interactions", StreamType: frame.TypeSSE, ReasonKey: "status", ToolWord: "requires_action",
	Names:       namesIn("interaction"),
	ReadRequest: request.ReadInteractions, Adapter: interactions{},
}

// interactions is Gemini's Interactions API.
type interactions struct{}

func (interactions) Claims(path string) bool { return strings.HasSuffix(path, "/interactions") }

func (interactions) Recognises(_ string, doc jsonscan.Value) bool {
	return doc.Get("event_type").IsString() || doc.Get("object").Text() == "interaction" || doc.Get("steps").IsArray()
}

func (interactions) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	if !body.Closed() {
		return false
	}
	failed := r.readFault(body)
	if !body.Get("status").IsString() || !body.Get("id").Exists() && !(interactions{}).Recognises("", body) {
		return failed
	}
	readInteraction(r, e, body, true)
	return true
}

func readInteraction(r *Response, e *Event, object jsonscan.Value, withSteps bool) {
	c := r.Choice(0)
	var status jsonscan.Value
	object.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "status":
			status = v
		case "steps", "outputs":
			for index, step := range v.Items() {
				if withSteps {
					readStep(r, e, c, index, step)
				}
			}
		case "errors":
			if hasContent(v) && object.Member("status").Text() == "failed" {
				r.fail(ReadError(0, v))
				e.Error = SilentError
			}
		case "usage":
			thought := v.Get("total_thought_tokens").Count()
			r.setUsage(v, usage.Tokens{
				Input:       v.Get("total_input_tokens").Count() + v.Get("total_tool_use_tokens").Count(),
				CachedInput: v.Get("total_cached_tokens").Count(),
				Output:      v.Get("total_output_tokens").Count() + thought,
				Reasoning:   thought,
			})
		}
	})
	switch word := status.Text(); word {
	case "queued", "in_progress":
		r.notePending(object)
	case "incomplete", "budget_exceeded", "requires_continuation":
		c.Resumable = word == "requires_continuation"
		r.ending(e, c, object, status, word, normalize.Length)
	default:
		r.ending(e, c, object, status, word, normalize.Other)
	}
}

// readStep reads a step, a part of a step's content, or a delta.
func readStep(r *Response, e *Event, c *Choice, index int, step jsonscan.Value) {
	switch kind := step.Get("type").Text(); {
	case kind == "text":
		r.text(e, c, step.Member("text"))
	case kind == "arguments_delta":
		r.arguments(e, c, c.findCall(index), step.Member("arguments"))
	case kind == "function_call":
		e.beginCall(c)
		if step.Member("name").Filled() {
			r.input(c, r.startCall(e, c, index), step.Member("arguments"))
		}
	case kind == "model_output":
		for _, part := range step.Member("content").Items() {
			if part.Get("type").Text() == "text" {
				r.text(e, c, part.Member("text"))
			} else {
				r.output(e, c, 0)
			}
		}
	case strings.HasPrefix(kind, "thought"):
		r.reasoning(e, c, step)
	case strings.HasSuffix(kind, "_call"), strings.HasSuffix(kind, "_result"):
		r.block(e, c)
	case kind == "image", kind == "audio", kind == "video", kind == "document":
		r.output(e, c, 0)
	}
}

type interactionsReader struct{ r *Response }

func (interactions) NewReader(r *Response) Reader { return interactionsReader{r} }

func (s interactionsReader) Read(e *Event, _ *frame.Frame, doc jsonscan.Value) bool {
	var kind string
	var index int
	var part jsonscan.Value
	if !doc.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "event_type":
			kind = v.Text()
		case "index":
			index = int(v.Int())
		case "step", "delta", "interaction", "content":
			part = v
		case "error":
			if hasContent(v) && kind == "" {
				kind = "error"
			}
		}
	}) {
		return e.notAnObject(doc)
	}
	switch kind {
	case "error":
		s.r.fault(e, doc, true)
	case "interaction.created", "interaction.start":
		e.step = step{kind: responseNamed, value: part}
	case "step.start", "content.start":
		e.step = step{kind: blockOpened, index: index}
		readStep(s.r, e, s.r.Choice(0), index, part)
	case "step.delta", "content.delta":
		readStep(s.r, e, s.r.Choice(0), index, part)
		e.noteBlockDelta(s.r.Choice(0), index, part)
	case "step.stop", "content.stop":
		e.step.kind = blockClosed
	case "interaction.status_update":
		if doc.Member("continuation_token").Filled() || doc.Get("metadata.continuation_token").Filled() {
			e.step.kind = checkpointed
		}
		if status := doc.Member("status").Text(); status == "failed" || status == "cancelled" {
			s.r.endingIn(e, s.r.Choice(0), doc, "status")
		}
	case "interaction.completed", "interaction.complete":
		if s.r.readFault(part) {
			e.Error = SilentError
		}
		readInteraction(s.r, e, part, !s.r.Choice(0).Output)
		e.Kind, e.Output, e.Progress = ClosingEvent, false, false
	}
	return kind != ""
}

func interactionEvent(kind string, members raw) frame.Frame {
	return named(kind, jsonfmt.Sprintf(`{%s,"event_type":%s}`, members, kind))
}

type interactionsWriter struct {
	blocks
	id            raw
	hasCheckpoint bool
}

func (interactions) NewWriter() Writer { return new(interactionsWriter) }

func (s *interactionsWriter) Sent(e *Event) {
	s.blocks.Sent(e)
	s.hasCheckpoint = s.hasCheckpoint || e.step.kind == checkpointed
	if e.step.kind == responseNamed {
		s.id = keep(e.step.value.Get("id"))
	}
}

// Fail sends nothing for a cut after a checkpoint. Google's SDK resumes from its
// token when the connection breaks, and discards the token at an error event.
func (s *interactionsWriter) Fail(p Problem) []frame.Frame {
	if p.Cut && s.hasCheckpoint {
		return nil
	}
	return []frame.Frame{interactionEvent("error", interactionError(p))}
}

func (s *interactionsWriter) Close(c Closing) (frames []frame.Frame) {
	if s.id == "" {
		s.id = jsonfmt.Sprintf("%s", c.ID)
		frames = append(frames, interactionEvent("interaction.created",
			jsonfmt.Sprintf(`"interaction":{"id":%s,"object":"interaction","model":%s,"status":"in_progress"}`, s.id, c.Model)))
	}
	if s.blockOpen {
		frames = append(frames, interactionEvent("step.stop", jsonfmt.Sprintf(`"index":%d`, s.index)))
	}
	if c.Text != "" {
		frames = append(frames,
			interactionEvent("step.start", jsonfmt.Sprintf(`"index":%d,"step":{"type":"model_output"}`, s.next)),
			interactionEvent("step.delta", jsonfmt.Sprintf(`"index":%d,"delta":{"type":"text","text":%s}`, s.next, c.Text)),
			interactionEvent("step.stop", jsonfmt.Sprintf(`"index":%d`, s.next)))
	}
	frames = append(frames, interactionEvent("interaction.completed", jsonfmt.Sprintf(`"interaction":{%s}%s`, closedInteraction(s.id, c), inline(c.Invocation))))
	return append(frames, named("done", frame.Done))
}

func (s *interactionsWriter) KeepAlive(KeepAlive) frame.Frame {
	if s.id == "" {
		return frame.Frame{}
	}
	return interactionEvent("interaction.status_update", jsonfmt.Sprintf(`"interaction_id":%s,"status":"in_progress"`, s.id))
}

func closedInteraction(id raw, c Closing) raw {
	u := c.Usage
	return jsonfmt.Sprintf(`"id":%s,"object":"interaction","model":%s,"status":%s,"created":%s,"updated":%[4]s,`+
		`"usage":{"total_input_tokens":%d,"total_output_tokens":%d,"total_tokens":%d}`,
		id, c.Model, c.word("completed", "incomplete"), c.timestamp(), u.Input, u.Output, u.Input+u.Output)
}

func (interactions) EmptyBody(c Closing) []byte {
	steps := c.textIn(`{"type":"model_output","content":[{"type":"text","text":%s}]}`)
	return []byte(jsonfmt.Sprintf(`{%s,"steps":[%s]%s}`, closedInteraction(jsonfmt.Sprintf("%s", c.ID), c), steps, inline(c.Invocation)))
}

func interactionError(p Problem) raw {
	return jsonfmt.Sprintf(`"error":{"code":%s,"message":%s%s}`, p.Code, p.Message, inline(p.Invocation))
}

func (interactions) ErrorBody(p Problem) ([]byte, [2]string) {
	return []byte(jsonfmt.Sprintf(`{%s}`, interactionError(p))), [2]string{}
}
