package dialect

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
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

func (s *responsesWriter) openPart() frame.Frame {
	s.partKind = "output_text"
	return s.event("response.content_part.added", s.place()+`,"part":{"type":"output_text","annotations":[],"text":"","logprobs":[]}`)
}

// addText adds to the open message, in a new part if the last can take no more.
func (s *responsesWriter) addText(text string) (frames []frame.Frame) {
	if s.textDone {
		frames = s.closePart()
	}
	if s.partKind == "" && len(s.text.Bytes) == 0 {
		frames = append(frames, s.openPart())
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

// wholeItem returns all the events of a finished item.
func (s *responsesWriter) wholeItem(item jsonscan.Value) (frames []frame.Frame) {
	finished := []byte(item.Raw)
	switch item.Member("type").Text() {
	case "function_call":
		arguments := item.Member("arguments")
		if !arguments.IsString() {
			arguments.Raw = string(jsonfmt.Sprintf("%s", cmp.Or(arguments.Raw, "{}")))
			finished = splice.SetPath(finished, "arguments", arguments.Raw)
		}
		frames = s.openItem(raw(splice.SetPath(finished, "arguments", `""`)))
		where := jsonfmt.Sprintf(`,"item_id":%s,"output_index":%d`, item.Member("id").Text(), s.index)
		frames = append(frames, s.event("response.function_call_arguments.delta", where+`,"delta":`+raw(arguments.Raw)),
			s.event("response.function_call_arguments.done", where+jsonfmt.Sprintf(`,"name":%s,"arguments":%s`, item.Member("name").Text(), raw(arguments.Raw))))
	case "message":
		frames = s.openItem(raw(splice.SetPath(finished, "content", "[]")))
		for _, part := range item.Member("content").Items() {
			frames = slices.Concat(frames, s.addText(part.Member("text").Text()), s.closePart())
		}
	default:
		frames = s.openItem(raw(finished))
	}
	return append(frames, s.finishItem(raw(finished)))
}
