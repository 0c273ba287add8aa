package dialect

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// responsesStream reads a Responses stream. That API's closing events repeat
// the output, so the stream keeps up to MaxText of it for an early close.
type responsesStream struct {
	responses
	r        *Response
	envelope raw
	sequence int64 // of the next event
	done     []raw // finished items
	kept     int   // bytes in done and parts
	item     raw   // the open item, as it was announced
	index    int
	parts    []raw  // the open message's finished parts
	partKind string // of its open part; "" if there is none
	text     Text   // of that part
}

func (responses) NewStream(r *Response) Stream { return &responsesStream{r: r} }

// responsesEvent is the members of an event that matter.
type responsesEvent struct {
	kind        string
	index       int
	delta, body jsonscan.Value
	failed      bool
}

func (s *responsesStream) Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool {
	var event responsesEvent
	if !doc.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "type":
			event.kind = v.Text()
		case "sequence_number":
			s.sequence = count(v) + 1
		case "output_index":
			event.index = int(v.Int())
		case "delta":
			event.delta = v
		case "item", "part", "response":
			event.body = v
		case "error":
			event.failed = says(v)
		}
	}) {
		e.Terminal = doc.Raw == frame.Done
		return false
	}
	kind, ours := strings.CutPrefix(event.kind, "response.")
	if kind == "error" || !ours && (event.failed || string(f.Name) == "error") {
		s.r.fault(e, doc)
		e.Sequel = true
		return true
	}
	if ours {
		s.apply(e, kind, &event)
	}
	return ours
}

func (s *responsesStream) apply(e *Event, kind string, event *responsesEvent) {
	r, c := s.r, s.r.Choice(0)
	switch kind {
	case "output_text.delta", "content_part.delta": // the second is OpenRouter's
		r.text(e, c, event.delta)
		s.text.add(event.delta)
	case "refusal.delta":
		r.refusal(e, c, event.delta)
		s.text.add(event.delta)
	case "reasoning_text.delta", "reasoning_summary_text.delta", "reasoning.delta":
		r.reasoning(e, c, event.delta)
	case "function_call_arguments.delta":
		r.arguments(e, c, c.findCall(event.index), event.delta)
	case "created", "in_progress", "queued":
		s.keepEnvelope(event.body)
	case "output_item.added":
		r.readItem(e, c, event.index, event.body)
		s.item, s.index, s.parts = s.keepWhole(event.body), event.index, nil
	case "output_item.done":
		size := r.Size
		if event.body.Get("type").Text() != "message" || event.body.Member("content").Filled() {
			r.readItem(e, c, event.index, event.body)
		}
		r.Size = max(size, r.Size-size) // its deltas were counted already
		if item := s.keepWhole(event.body); item != "" {
			s.done = append(s.done, item)
		}
		s.item, s.parts, s.partKind, s.text = "", nil, "", Text{}
	case "content_part.added":
		s.partKind, s.text = own(event.body.Get("type").Text()), Text{}
	case "content_part.done":
		if part := s.keepWhole(event.body); part != "" {
			s.parts = append(s.parts, part)
		}
		s.partKind, s.text = "", Text{}
	case "mcp_list_tools.failed":
		r.output(e, c, 0)
		r.failListing()
	case "done": // OpenRouter
		s.apply(e, "completed", event)
	case "completed", "incomplete", "failed", "cancelled":
		r.readResponse(e, event.body, kind)
		e.Terminal, e.Proper = true, true
		e.Output, e.Progress = false, false // it only repeats the output
	}
	if !event.delta.Exists() || event.body.Exists() {
		e.notes++ // only a plain delta may be repeated
	}
}

var responsesFillers = []string{"sequence_number", "obfuscation"}

func (*responsesStream) Fillers() []string { return responsesFillers }

func (s *responsesStream) Repeat(e *Event, next jsonscan.Value, fillers *[MaxFillers]jsonscan.Value) {
	if s.r.repeat(e, next); e.piece.isText {
		s.text.add(next)
	}
	if fillers[0].Exists() {
		s.sequence = count(fillers[0]) + 1
	}
}

// keepEnvelope keeps the small members of the response that describe no ending.
func (s *responsesStream) keepEnvelope(response jsonscan.Value) {
	const maxEnvelope = 4 << 10
	if s.envelope != "" {
		return
	}
	var members []byte
	response.Each(func(key string, v jsonscan.Value) {
		value := keep(v)
		switch key {
		case "status", "error", "incomplete_details", "output", "usage":
			return
		case "tools":
			value = cmp.Or(value, "[]")
		}
		if value != "" && len(members)+len(key) < maxEnvelope {
			members = append(append(append(jsonscan.AppendQuoted(members, key), ':'), value...), ',')
		}
	})
	s.envelope = raw(members)
}

// keepWhole returns a copy of an item or part, or "" once too much is kept.
func (s *responsesStream) keepWhole(v jsonscan.Value) raw {
	const room = 3 * MaxText // text stands in its part and again in its item
	if !v.IsObject() || s.kept+len(v.Raw) > room {
		return ""
	}
	s.kept += len(v.Raw)
	return raw(strings.Clone(v.Raw))
}

func (s *responsesStream) event(kind string, members raw) frame.Frame {
	s.sequence++
	return typed(kind, spell(`,"sequence_number":%d%s`, s.sequence-1, members))
}

// Fail sends the error both flat and nested: the API's types have it flat, but
// the SDKs raise only on a nested one.
func (s *responsesStream) Fail(p Problem) []frame.Frame {
	return []frame.Frame{s.event("error", spell(`,"code":%s,"message":%s,"param":null,"error":%s`, p.Code, p.Message, openAIError(p)))}
}

func (s *responsesStream) Close(c Closing) (frames []frame.Frame) {
	if s.envelope == "" {
		s.envelope = responseEnvelope(c)
		frames = append(frames, s.event("response.created", spell(`,"response":{%s"status":"in_progress","output":[]}`, s.envelope)))
	}
	if s.item != "" {
		frames = append(frames, s.closeItem(c)...)
	}
	return append(frames, s.event(c.word("response.completed", "response.incomplete"),
		spell(`,"response":{%s}%s`, closedResponse(s.envelope, s.done, c), inline(c.Invocation))))
}

func (s *responsesStream) closeItem(c Closing) (frames []frame.Frame) {
	item, status := []byte(s.item), "incomplete"
	if gjson.GetBytes(item, "type").Str == "message" {
		status = c.word("completed", status)
		if s.partKind != "" {
			frames = s.closePart(gjson.GetBytes(item, "id").Str)
		}
		item = splice.SetPath(item, "content", string(spell(`[%s]`, list(s.parts))))
	}
	item = splice.SetPath(item, "status", string(spell("%s", status)))
	s.done = append(s.done, raw(item))
	return append(frames, s.event("response.output_item.done", spell(`,"output_index":%d,"item":%s`, s.index, raw(item))))
}

func (s *responsesStream) closePart(itemID string) []frame.Frame {
	text := string(s.text.Bytes)
	place := spell(`,"item_id":%s,"output_index":%d,"content_index":%d`, itemID, s.index, len(s.parts))
	kind, members := "response.output_text.done", spell(`,"text":%s,"logprobs":[]`, text)
	part := spell(`{"type":"output_text","annotations":[]%s}`, members)
	if s.partKind == "refusal" {
		kind, members = "response.refusal.done", spell(`,"refusal":%s`, text)
		part = spell(`{"type":"refusal"%s}`, members)
	}
	s.parts = append(s.parts, part)
	return []frame.Frame{s.event(kind, place+members), s.event("response.content_part.done", place+`,"part":`+part)}
}

func (*responsesStream) Terminator() []frame.Frame { return nil }
