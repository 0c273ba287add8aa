package dialect

import (
	"math"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// chatChoice is the members of one choice that matter.
type chatChoice struct {
	part, otherPart, text, reason, native, camelReason, camelStop, stopReason, err, usage jsonscan.Value
}

func (r *Response) readChatChoice(e *Event, index int, choice jsonscan.Value, part string) {
	var m chatChoice
	if !choice.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "index":
			if v.IsNumber() {
				index = int(v.Int())
			}
		case "delta", "message":
			if key == part {
				m.part = v
			} else {
				m.otherPart = v
			}
		case "text":
			m.text = v
		case "finish_reason":
			m.reason = v
		case NativeKey:
			m.native = v
		case "finishReason":
			m.camelReason = v
		case "stopReason":
			m.camelStop = v
		case "stop_reason":
			m.stopReason = v
		case "error":
			m.err = v
		case "usage": // Moonshot
			m.usage = v
		}
	}) {
		return
	}
	known := len(r.Choices)
	c := r.Choice(index)
	if part == "message" && c.Position < known {
		c = r.Choice(math.MaxInt32 - MaxChoices + known) // in a whole body, a repeated index is another choice
	}
	e.Marks = append(e.Marks, Mark{Choice: c, Holder: choice})
	// Perplexity repeats the text so far in "message", so the other member counts
	// only where it is all there is.
	if !m.part.IsObject() && !c.Output && m.otherPart.Exists() {
		m.part = m.otherPart
		e.notes++ // the same frame again would be read differently
	}
	if !r.readChatPart(e, c, m.part, part == "message") {
		r.text(e, c, m.text)
	}
	if says(m.err) {
		r.fail(ReadError(0, choice))
		e.Explains = true
	}
	if m.usage.IsObject() {
		r.readChatUsage(m.usage)
	}
	r.readChatReason(e.mention(c), &m)
}

// readChatPart reads a whole message or a delta, and reports whether it had content.
func (r *Response) readChatPart(e *Event, c *Choice, part jsonscan.Value, whole bool) (hasContent bool) {
	var calls, legacyCall jsonscan.Value
	part.Each(func(key string, v jsonscan.Value) {
		if !v.Filled() {
			return
		}
		switch key {
		case "role":
			c.roleSent = true
		case "content":
			hasContent = true
			r.readChatContent(e, c, v)
		case "refusal":
			r.refusal(e, c, v)
		case "reasoning", "reasoning_content", "reasoning_details", "reasoning_text", "thinking":
			if says(v) {
				r.reasoning(e, c, v)
			}
		case "tool_calls":
			calls = v
		case "function_call":
			legacyCall = v
		case "audio", "images", "executed_tools":
			if says(v) {
				r.output(e, c, 0)
			}
		}
	})
	// Calls come last whatever the order of the members: a message's text precedes them.
	if calls.IsObject() { // older TGI
		r.readChatCall(e, c, 0, calls, whole)
	}
	for position, entry := range calls.Items() {
		r.readChatCall(e, c, position, entry, whole)
	}
	if legacyCall.Exists() {
		r.readChatFunction(e, c, legacyKey, 0, legacyCall, whole)
	}
	return hasContent
}

func (r *Response) readChatContent(e *Event, c *Choice, content jsonscan.Value) {
	if !content.IsArray() {
		r.readContentPart(e, c, content)
	}
	for _, part := range content.Items() {
		r.readContentPart(e, c, part)
	}
}

func (r *Response) readContentPart(e *Event, c *Choice, part jsonscan.Value) {
	switch kind := part.Get("type").Text(); {
	case part.IsString():
		r.text(e, c, part)
	case kind == "text", kind == "output_text":
		r.text(e, c, part.Member("text"))
	case kind == "thinking", kind == "reasoning", kind == "redacted_thinking":
		r.reasoning(e, c, part)
	case kind == "refusal":
		r.refusal(e, c, part.Member("refusal"))
	case says(part):
		r.output(e, c, 0)
	}
}

// readChatReason reads the words in one mention of a choice. A word in
// finish_reason, on any chunk, beats one borrowed from another member.
func (r *Response) readChatReason(mark *Mark, m *chatChoice) {
	c := mark.Choice
	word, reason := r.chatWord(m.reason)
	native, nativeReason := r.chatWord(m.native)
	borrowed := false
	if reason.Class() != normalize.None {
		mark.Reason = m.reason
	} else {
		if mark.Blank = m.reason.IsString(); mark.Blank {
			mark.Reason = m.reason
		}
		if word, reason = r.borrowedWord(m); reason.Class() == normalize.None {
			return
		}
		borrowed = true
	}
	mark.Ends = true
	wins := c.Word == "" || c.Borrowed && !borrowed || c.Borrowed == borrowed && reason.Outranks(c.Reason)
	if wins {
		c.Word, c.Borrowed = own(word), borrowed
		c.Reason = normalize.Classed(reason.Class(), c.Word)
	}
	if class := nativeReason.Class(); class != normalize.None && c.NativeIs != normalize.Length &&
		(wins || c.Native == "" || class == normalize.Length) {
		c.Native, c.NativeIs = own(native), class
	}
}

func (r *Response) borrowedWord(m *chatChoice) (string, normalize.Reason) {
	for _, member := range [...]jsonscan.Value{m.camelReason, m.camelStop, m.native} {
		if word, reason := r.chatWord(member); reason.Class() != normalize.None && says(member) {
			return word, reason
		}
	}
	// vLLM's stop_reason is the stop string or token that matched, so only a known
	// spelling there is an ending.
	if word, reason := r.chatWord(m.stopReason); reason.Class() != normalize.Other {
		return word, reason
	}
	return "", normalize.Reason{}
}

func (r *Response) chatWord(member jsonscan.Value) (string, normalize.Reason) {
	if !member.Filled() {
		return "", normalize.Reason{}
	}
	word := member.Raw
	if member.IsString() {
		word = member.Text()
	}
	return word, r.vocabulary.Parse(word)
}
