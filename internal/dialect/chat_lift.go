package dialect

import (
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/markup"
	"github.com/finishline/finishline/internal/splice"
)

// toolCalls writes leaked calls as the tool_calls of a chat message or delta.
func (r *Response) toolCalls(c *Choice, calls []markup.Call, indexed bool) raw {
	var entries []raw
	for i, k := range calls {
		var index raw
		if indexed {
			index = jsonfmt.Sprintf(`"index":%d,`, i)
		}
		entries = append(entries, jsonfmt.Sprintf(`{%s"id":%s,"type":"function","function":{"name":%s,"arguments":%s}}`, index, r.madeID(c, i), k.Name, k.Arguments))
	}
	return jsonfmt.Array(entries)
}

// LiftInBody adds the edits that give the choice of a whole chat response its leaked
// calls, in place of their markup. The event must list its texts.
func (r *Response) LiftInBody(edits *splice.Edits, e *Event, m *Mark) {
	calls, size := r.Leaked(m.Choice)
	message, text := m.Holder.Member("message"), e.TextOf(m.Choice)
	if size > 0 {
		var content raw = "null"
		if kept := text[:len(text)-size]; len(kept) > 0 {
			content = jsonfmt.Sprintf("%s", string(kept))
		}
		edits.Set(message, "content", []byte(content))
	}
	edits.Set(message, "tool_calls", []byte(r.toolCalls(m.Choice, calls, false)))
}

// Envelope returns the members of a chat chunk that every chunk of its stream repeats.
func Envelope(data []byte) []byte {
	var writer chatWriter
	writer.keepEnvelope(jsonscan.Of(data), true)
	return []byte(writer.envelope)
}

// LiftedChunk makes a choice's leaked calls real. It returns the chat chunk that has them, and its event.
func (r *Response) LiftedChunk(c *Choice, envelope []byte) (frame.Frame, *Event) {
	calls, _ := r.Leaked(c)
	f, e, billed := chunkIn(envelope, c, jsonfmt.Sprintf(`"tool_calls":%s`, r.toolCalls(c, calls, true))), new(Event), r.Size
	ReadFrame(chatReader{r}, e, &f)
	r.Size = billed
	return f, e
}

// TextChunk returns a chat chunk for text that has been read already, and its event.
func TextChunk(c *Choice, envelope, text []byte) (frame.Frame, *Event) {
	f := chunkIn(envelope, c, jsonfmt.Sprintf(`"content":%s`, string(text)))
	choice := jsonscan.Of(f.Data).Get("choices.0")
	return f, &Event{
		Marks: []Mark{{Choice: c, Holder: choice, Output: true}}, Texts: []TextPiece{{c, choice.Get("delta.content")}},
		Content: Words, Output: true, Progress: true,
	}
}

func chunkIn(envelope []byte, c *Choice, delta raw) frame.Frame {
	return unnamed(jsonfmt.Sprintf(`{%s"choices":[{"index":%d,"delta":{%s},"finish_reason":null}]}`, raw(envelope), c.Index, delta))
}

// TextOf returns the text that an event adds to a choice. The event must list its texts.
func (e *Event) TextOf(c *Choice) (text []byte) {
	for _, piece := range e.Texts {
		if piece.Choice == c {
			text = piece.Value.AppendText(text)
		}
	}
	return text
}

// ShortenText makes the chat chunk in data give its one choice only the first size bytes of its text.
// It reports whether the chunk then says nothing at all.
func (e *Event) ShortenText(data []byte, size int) (empty bool) {
	m := &e.Marks[0]
	text := jsonscan.AppendQuoted(nil, string(e.TextOf(m.Choice)[:size]))
	for _, choice := range jsonscan.Of(data).Member("choices").Items() {
		e.Fixes = append(e.Fixes, Fix{choice.Member("delta"), "content", text})
	}
	e.Texts, e.repeatable = []TextPiece{{m.Choice, jsonscan.Of(text)}}, false
	return size == 0 && !m.Ends && !m.Role && len(e.Marks) == 1 && e.Kind == Ordinary && e.Content&^Words == 0
}

func dropChatCalls(edits *splice.Edits, choice jsonscan.Value) {
	edits.Remove(choice.Member("message"), "tool_calls", "function_call")
}
