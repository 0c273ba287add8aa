package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var interactionsAPI = &API{
	Name: "gemini_interactions", StreamType: frame.TypeSSE, ReasonKey: "status", ToolWord: "requires_action",
	Names:   namesIn("interaction"),
	Adapter: interactions{},
}

// interactions is Gemini's Interactions API.
type interactions struct{}

func (interactions) Claims(path string) bool { return strings.HasSuffix(path, "/interactions") }

func (interactions) Recognises(_ string, doc jsonscan.Value) bool {
	return doc.Get("event_type").IsString() || doc.Get("object").Text() == "interaction" || doc.Get("steps").IsArray()
}

func (interactions) ReadRequest(r *Request, path, _ string, body jsonscan.Value) {
	r.KeyHeader = googleKeyHeader(path)
	r.capPath, r.speaker = "generation_config.max_output_tokens", byStepType
	var format jsonscan.Value
	r.readMembers(body, "input", func(key string, v jsonscan.Value) {
		switch key {
		case "agent":
			r.Model = v.Text()
		case "generation_config":
			r.noteCap(v.Member("max_output_tokens"))
			r.StopSequences = v.Get("stop_sequences").Filled()
		case "response_format":
			format = v
		case "response_mime_type":
			r.Promise.Asked = v.Text() == frame.TypeJSON
		}
	})
	if format.IsArray() {
		format = format.Get(`#(type=="text")`)
	}
	switch kind := format.Get("type").Text(); {
	case format.Get("mime_type").Text() == frame.TypeJSON, kind == "text" && r.Promise.Asked:
		r.Promise = promised(format.Get("schema"))
	case kind == "object", kind == "array", r.Promise.Asked && format.IsObject(): // the format is itself a schema
		r.Promise = promised(format)
		r.Promise.OpenAPI = kind != strings.ToLower(kind)
	}
}

func byStepType(step jsonscan.Value) speaker {
	switch kind := step.Get("type").Text(); {
	case kind == "user_input":
		return byUser
	case kind == "function_result":
		return byOther
	case kind == "model_output", kind == "thought", strings.HasSuffix(kind, "_call"), strings.HasSuffix(kind, "_result"):
		return byModelPart
	case step.Get("role").Text() == "model":
		return byModel
	case step.Get("role").Text() == "user" && !step.Get(`content.#(type=="function_result")`).Exists():
		return byUser
	}
	return byOther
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
			thought := count(v.Get("total_thought_tokens"))
			r.setUsage(v, usage.Tokens{
				Input:       count(v.Get("total_input_tokens")) + count(v.Get("total_tool_use_tokens")),
				CachedInput: count(v.Get("total_cached_tokens")),
				Output:      count(v.Get("total_output_tokens")) + thought,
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
			r.startCall(e, c, index).noteInput(step.Member("arguments"))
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
	return named(kind, spell(`{%s,"event_type":%s}`, members, kind))
}

type interactionsWriter struct {
	blocks
	id            raw
	hasCheckpoint bool
}

func (interactions) NewWriter() Writer { return new(interactionsWriter) }

func (s *interactionsWriter) Clone() Writer { return new(*s) }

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
		s.id = spell("%s", c.ID)
		frames = append(frames, interactionEvent("interaction.created",
			spell(`"interaction":{"id":%s,"object":"interaction","model":%s,"status":"in_progress"}`, s.id, c.Model)))
	}
	if s.blockOpen {
		frames = append(frames, interactionEvent("step.stop", spell(`"index":%d`, s.index)))
	}
	if c.Text != "" {
		frames = append(frames,
			interactionEvent("step.start", spell(`"index":%d,"step":{"type":"model_output"}`, s.next)),
			interactionEvent("step.delta", spell(`"index":%d,"delta":{"type":"text","text":%s}`, s.next, c.Text)),
			interactionEvent("step.stop", spell(`"index":%d`, s.next)))
	}
	frames = append(frames, interactionEvent("interaction.completed", spell(`"interaction":{%s}%s`, closedInteraction(s.id, c), inline(c.Invocation))))
	return append(frames, named("done", frame.Done))
}

func (s *interactionsWriter) KeepAlive(KeepAlive) frame.Frame {
	if s.id == "" {
		return frame.Frame{}
	}
	return interactionEvent("interaction.status_update", spell(`"interaction_id":%s,"status":"in_progress"`, s.id))
}

func (*interactionsWriter) Terminator() []frame.Frame { return nil }

func closedInteraction(id raw, c Closing) raw {
	u := c.Usage
	return spell(`"id":%s,"object":"interaction","model":%s,"status":%s,"created":%s,"updated":%[4]s,`+
		`"usage":{"total_input_tokens":%d,"total_output_tokens":%d,"total_tokens":%d}`,
		id, c.Model, c.word("completed", "incomplete"), c.timestamp(), u.Input, u.Output, u.Input+u.Output)
}

func (interactions) EmptyBody(c Closing) []byte {
	steps := c.textIn(`{"type":"model_output","content":[{"type":"text","text":%s}]}`)
	return []byte(spell(`{%s,"steps":[%s]%s}`, closedInteraction(spell("%s", c.ID), c), steps, inline(c.Invocation)))
}

func interactionError(p Problem) raw {
	return spell(`"error":{"code":%s,"message":%s%s}`, p.Code, p.Message, inline(p.Invocation))
}

func (interactions) ErrorBody(p Problem) ([]byte, [2]string) {
	return []byte(spell(`{%s}`, interactionError(p))), [2]string{}
}
