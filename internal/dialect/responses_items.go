package dialect

import (
	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/splice"
)

// These write the events of an item, and move the writer on as if those had been sent.

func responsesMessage(id, status string, content raw) raw {
	return jsonfmt.Sprintf(`{"id":%s,"type":"message","role":"assistant","status":%s,"content":[%s]}`, id, status, content)
}

func (s *responsesWriter) openItem(item raw) []frame.Frame {
	s.item, s.index, s.next = item, s.next, s.next+1
	s.parts, s.partKind, s.text = nil, "", Text{}
	return []frame.Frame{s.event("response.output_item.added", jsonfmt.Sprintf(`,"output_index":%d,"item":%s`, s.index, item))}
}

// place returns the members that say which part an event is of.
func (s *responsesWriter) place() raw {
	return jsonfmt.Sprintf(`,"item_id":%s,"output_index":%d,"content_index":%d`, gjson.Get(string(s.item), "id").Str, s.index, len(s.parts))
}

// addText adds to the open message, in a new part if the last can take no more.
func (s *responsesWriter) addText(text string) (frames []frame.Frame) {
	if s.textDone {
		frames = s.closePart()
	}
	if s.partKind == "" && len(s.text.Bytes) == 0 {
		s.partKind = "output_text"
		frames = append(frames, s.event("response.content_part.added", s.place()+`,"part":{"type":"output_text","annotations":[],"text":"","logprobs":[]}`))
	}
	s.text.Bytes = append(s.text.Bytes, text...)
	return append(frames, s.event("response.output_text.delta", s.place()+jsonfmt.Sprintf(`,"delta":%s,"logprobs":[]`, text)))
}

// closePart ends the open part, if there is one. Some gateways send text without announcing its part.
func (s *responsesWriter) closePart() (frames []frame.Frame) {
	if s.partKind != "" || len(s.text.Bytes) > 0 {
		text := string(s.text.Whole())
		kind, members := "response.output_text.done", jsonfmt.Sprintf(`,"text":%s,"logprobs":[]`, text)
		part := jsonfmt.Sprintf(`{"type":"output_text","annotations":[]%s}`, members)
		if s.partKind == "refusal" {
			kind, members = "response.refusal.done", jsonfmt.Sprintf(`,"refusal":%s`, text)
			part = jsonfmt.Sprintf(`{"type":"refusal"%s}`, members)
		}
		if !s.textDone {
			frames = append(frames, s.event(kind, s.place()+members))
		}
		frames = append(frames, s.event("response.content_part.done", s.place()+`,"part":`+part))
		s.parts = append(s.parts, part)
	}
	s.partKind, s.text, s.textDone = "", Text{}, false
	return frames
}

func (s *responsesWriter) inMessage() bool { return gjson.Get(string(s.item), "type").Str == "message" }

// closeItem ends the open item, if there is one. Only a message can be ended with another status than incomplete.
func (s *responsesWriter) closeItem(status string) (frames []frame.Frame) {
	item := []byte(s.item)
	switch {
	case s.item == "":
		return nil
	case s.inMessage():
		frames = s.closePart()
		item = splice.SetPath(item, "content", string(jsonfmt.Array(s.parts)))
	default:
		status = "incomplete"
	}
	return append(frames, s.finishItem(raw(splice.SetPath(item, "status", string(jsonfmt.Sprintf("%s", status))))))
}

// finishItem ends the open item as this one.
func (s *responsesWriter) finishItem(item raw) frame.Frame {
	s.item, s.done = "", append(s.done, finishedItem{s.index, item})
	return s.event("response.output_item.done", jsonfmt.Sprintf(`,"output_index":%d,"item":%s`, s.index, item))
}
