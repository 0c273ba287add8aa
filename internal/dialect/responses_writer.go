package dialect

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
)

// responsesWriter writes the events that the proxy adds to a Responses stream.
// That API's closing events repeat the output, so it keeps up to MaxText of it.
type responsesWriter struct {
	envelope  raw
	sequence  int64 // of the next event
	done      []finishedItem
	opened    int  // how many items have been announced
	lost      bool // some finished item was too large to keep
	kept      int  // bytes in done and parts
	item      raw  // the open item, as it was announced
	index     int
	next      int    // the index for a new item
	parts     []raw  // the open message's finished parts
	partKind  string // of its open part; "" if there is none
	text      Text   // of that part
	reasoning openReasoning
	textDone  bool // that text has been given whole
}

func (responses) NewWriter() Writer { return new(responsesWriter) }

func (s *responsesWriter) Kept() int { return s.kept + cap(s.text.Bytes) + cap(s.reasoning.text.Bytes) }

func (s *responsesWriter) Sent(e *Event) {
	s.sequence = cmp.Or(e.step.sequence, s.sequence)
	if s.reasoning.follow(e) {
		s.done = append(s.done, finishedItem{e.step.index, s.keepWhole(e.step.value)})
		s.lost = s.lost || s.done[len(s.done)-1].item == ""
		return
	}
	switch value := e.step.value; e.step.kind {
	case textAdded:
		if e.Content&Reasoning == 0 {
			s.text.Add(value)
		}
	case responseNamed:
		s.keepEnvelope(value)
	case blockOpened:
		s.item, s.index, s.parts = s.keepWhole(value), e.step.index, nil
		s.next, s.opened = max(s.next, s.index+1), s.opened+1
	case textClosed:
		s.textDone = true
	case blockClosed:
		if item := s.keepWhole(value); item != "" {
			s.done = append(s.done, finishedItem{e.step.index, item})
		} else {
			s.lost = true
		}
		s.item, s.parts, s.partKind, s.text = "", nil, "", Text{}
	case partOpened:
		s.partKind, s.text, s.textDone = detach(value.Get("type").Text()), Text{}, false
	case partClosed:
		if part := s.keepWhole(value); part != "" {
			s.parts = append(s.parts, part)
		}
		s.partKind, s.text = "", Text{}
	default:
	}
}

// keepEnvelope keeps the small members of the response that describe no ending.
func (s *responsesWriter) keepEnvelope(response jsonscan.Value) {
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
func (s *responsesWriter) keepWhole(v jsonscan.Value) raw {
	const room = 3 * MaxText // text stands in its part and again in its item
	if !v.IsObject() || s.kept+len(v.Raw) > room {
		return ""
	}
	s.kept += len(v.Raw)
	return raw(strings.Clone(v.Raw))
}

func (s *responsesWriter) event(kind string, members raw) frame.Frame {
	s.sequence++
	return typed(kind, jsonfmt.Sprintf(`,"sequence_number":%d%s`, s.sequence-1, members))
}

// Fail sends the error both flat and nested: the API's types have it flat, but
// the SDKs raise only on a nested one.
func (s *responsesWriter) Fail(p Problem) []frame.Frame {
	return []frame.Frame{s.event("error", jsonfmt.Sprintf(`,"code":%s,"message":%s,"param":null,"error":%s`, p.Code, p.Message, openAIError(p)))}
}

func (s *responsesWriter) Close(c Closing) (frames []frame.Frame) {
	if s.envelope == "" {
		s.envelope = responseEnvelope(c)
		frames = append(frames, s.event("response.created", jsonfmt.Sprintf(`,"response":{%s"status":"in_progress","output":[]}`, s.envelope)))
	}
	status := c.word("completed", "incomplete")
	frames = append(frames, s.closeItem(status)...)
	if c.Text != "" {
		frames = slices.Concat(frames, s.openItem(responsesMessage("msg_"+c.ID, "in_progress", "")), s.addText(c.Text), s.closeItem(status))
	}
	return append(frames, s.event("response."+status,
		jsonfmt.Sprintf(`,"response":{%s}%s`, closedResponse(s.envelope, inOutputOrder(s.done), c), inline(c.Invocation))))
}

// KeepAlive repeats the last sequence number, since the frames that are held have the next ones.
func (s *responsesWriter) KeepAlive(KeepAlive) frame.Frame {
	if s.envelope == "" {
		return frame.Frame{} // OpenAI's SDK takes no event before response.created
	}
	return typed("keepalive", jsonfmt.Sprintf(`,"sequence_number":%d`, max(s.sequence-1, 0)))
}

func (responses) ErrorBody(p Problem) ([]byte, [2]string) { return chat{}.ErrorBody(p) }

func (responses) EmptyBody(c Closing) []byte {
	var output []raw
	if content := c.textIn(`{"type":"output_text","annotations":[],"text":%s,"logprobs":[]}`); content != "" {
		output = append(output, responsesMessage("msg_"+c.ID, c.word("completed", "incomplete"), content))
	}
	return []byte(jsonfmt.Sprintf(`{%s%s}`, closedResponse(responseEnvelope(c), output, c), inline(c.Invocation)))
}

// responseEnvelope returns the members that clients require of a response, each
// with its comma.
func responseEnvelope(c Closing) raw {
	return jsonfmt.Sprintf(`"id":%s,"object":"response","created_at":%d,"model":%s,"parallel_tool_calls":true,"tool_choice":"auto","tools":[],`,
		"resp_"+c.ID, c.Unix, c.Model)
}

func closedResponse(envelope raw, output []raw, c Closing) raw {
	var details raw = "null"
	if c.Length {
		details = `{"reason":"max_output_tokens"}`
	}
	u := c.Usage
	return jsonfmt.Sprintf(`%s"status":%s,"error":null,"incomplete_details":%s,"output":%s,"usage":{"input_tokens":%d,`+
		`"input_tokens_details":{"cached_tokens":0},"output_tokens":%d,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":%d}`,
		envelope, c.word("completed", "incomplete"), details, jsonfmt.Array(output), u.Input, u.Output, u.Input+u.Output)
}
