package dialect

import (
	"math"
	"strings"

	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// chatProgress is what only chat's reader knows of a [Choice].
type chatProgress struct {
	endSigns  int    // the response's count, at the choice's last output or reasoning
	indexed   int    // how many calls have been given an index
	announced int    // how many indexes placeholders have taken
	nextID    string // as JSON, an id that came ahead of its call's name
}

// chatChoice is the members of one choice that matter.
type chatChoice struct {
	part, otherPart, text, reason, native, camelReason, camelStop, stopReason, matchedStop, err, usage jsonscan.Value
}

// readChatChoice reads one mention of a choice, and reports whether the same bytes
// again would be read in the same way.
func readChatChoice(r *Response, e *Event, index int, choice jsonscan.Value, part string) (repeatable bool) {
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
		case "matched_stop":
			m.matchedStop = v
		case "error":
			m.err = v
		case "usage": // Moonshot
			m.usage = v
		}
	}) {
		return false
	}
	known := len(r.Choices)
	c := r.Choice(index)
	if part == "message" && c.Position < known {
		c = r.Choice(math.MaxInt32 - MaxChoices + known) // in a whole body, a repeated index is another choice
	}
	e.Marks = append(e.Marks, Mark{Choice: c, Holder: choice})
	// Perplexity repeats the text so far in "message", so the other member counts
	// only where it is all there is.
	usesOther := !m.part.IsObject() && !c.Output && m.otherPart.Exists()
	if usesOther {
		m.part = m.otherPart
	}
	if !readChatPart(r, e, c, m.part, part == "message") {
		r.text(e, c, m.text)
	}
	if hasContent(m.err) {
		r.fail(ReadError(0, choice))
		e.Error = SilentError
	}
	if m.usage.IsObject() {
		readChatUsage(r, m.usage)
	}
	readChatReason(r, e.mention(c), &m)
	return !usesOther && !m.usage.IsObject()
}

// readChatPart reads a whole message or a delta, and reports whether it had content.
func readChatPart(r *Response, e *Event, c *Choice, part jsonscan.Value, whole bool) (hasText bool) {
	var calls, legacyCall jsonscan.Value
	part.Each(func(key string, v jsonscan.Value) {
		if !v.Filled() {
			return
		}
		switch key {
		case "role":
			e.mention(c).Role = true
		case "content":
			hasText = true
			readChatContent(r, e, c, v)
		case "refusal":
			r.refusal(e, c, v)
		case "reasoning", "reasoning_content", "reasoning_details", "reasoning_text", "thinking":
			if hasContent(v) {
				r.reasoning(e, c, v)
				noteSignatures(e, v)
			}
		case "thinking_blocks": // LiteLLM's copy of Anthropic's blocks, beside reasoning_content
			e.Content |= ReasoningDetails
			noteSignatures(e, v)
		case "tool_calls":
			calls = v
		case "function_call":
			legacyCall = v
		case "audio", "images", "executed_tools":
			if hasContent(v) && !isOnlyExpiry(v) {
				r.output(e, c, 0)
			}
		}
	})
	// Calls come last whatever the order of the members: a message's text precedes them.
	if calls.Exists() {
		readChatCalls(r, e, c, calls, whole)
	}
	if legacyCall.Exists() {
		readChatCall(r, e, c, &fragment{function: legacyCall, key: legacyKey, keyed: true, whole: whole})
	}
	e.noteDelta(part)
	return hasText
}

// isOnlyExpiry reports whether a piece of audio says only when the audio expires. OpenAI sends that after the usage.
func isOnlyExpiry(audio jsonscan.Value) bool {
	only := audio.IsObject()
	audio.Each(func(key string, v jsonscan.Value) { only = only && (key == "expires_at" || !hasContent(v)) })
	return only
}

// noteSignatures looks for signed or encrypted reasoning in a list of details.
func noteSignatures(e *Event, details jsonscan.Value) {
	for _, detail := range details.Items() {
		noteSignature(e, detail)
		if format := detail.Member("format").Text(); format == "unknown" || strings.HasPrefix(format, "google-gemini") { // Gemini signs its calls
			e.Content |= NeverSigned
		}
	}
}

func noteSignature(e *Event, block jsonscan.Value) {
	if isSealed(block) {
		e.Content |= Signature
	}
}

func isSealed(reasoning jsonscan.Value) bool {
	return reasoning.Member("signature").Filled() || reasoning.Member("data").Filled()
}

func readChatContent(r *Response, e *Event, c *Choice, content jsonscan.Value) {
	if !content.IsArray() {
		readContentPart(r, e, c, content)
	}
	for _, part := range content.Items() {
		readContentPart(r, e, c, part)
	}
}

func readContentPart(r *Response, e *Event, c *Choice, part jsonscan.Value) {
	switch kind := part.Get("type").Text(); {
	case part.IsString():
		r.text(e, c, part)
	case kind == "text", kind == "output_text":
		r.text(e, c, part.Member("text"))
	case kind == "thinking", kind == "reasoning", kind == "redacted_thinking":
		r.reasoning(e, c, part)
		noteSignature(e, part)
		if part.Member("thinking").IsArray() { // Mistral
			e.Content |= NeverSigned
		}
	case kind == "refusal":
		r.refusal(e, c, part.Member("refusal"))
	case hasContent(part):
		r.output(e, c, 0)
	}
}

// readChatReason reads the words in one mention of a choice.
func readChatReason(r *Response, mark *Mark, m *chatChoice) {
	c := mark.Choice
	word, reason := chatWord(r, m.reason)
	native, nativeReason := chatWord(r, m.native)
	borrowed := false
	if reason.Class() != normalize.None {
		mark.Reason = m.reason
	} else {
		mark.Blank = m.reason.IsString()
		if mark.Blank {
			mark.Reason = m.reason
		}
		word, reason = borrowedWord(r, m)
		if reason.Class() == normalize.None {
			return
		}
		borrowed = true
	}
	mark.Ends = true
	c.StopMatched = c.StopMatched || namesStop(r, m.stopReason) || namesStop(r, m.matchedStop)
	if c.Word == "" {
		r.chat.ended++
	}
	wins := ending.Yields(&c.Choice, reason, borrowed, ending.HighestWins)
	if wins {
		c.Word, c.Borrowed = detach(word), borrowed
		c.Reason = normalize.Classed(reason.Class(), c.Word)
	}
	if ending.YieldsNative(&c.Choice, nativeReason, wins) {
		c.Native, c.NativeIs = detach(native), nativeReason.Class()
	}
}

// namesStop reports whether a member holds the stop string or token that matched,
// as vLLM's stop_reason and SGLang's matched_stop do.
func namesStop(r *Response, member jsonscan.Value) bool {
	_, reason := chatWord(r, member)
	return reason.Class() == normalize.Other
}

func borrowedWord(r *Response, m *chatChoice) (string, normalize.Reason) {
	for _, member := range [...]jsonscan.Value{m.camelReason, m.camelStop, m.native} {
		if word, reason := chatWord(r, member); reason.Class() != normalize.None && hasContent(member) {
			return word, reason
		}
	}
	// vLLM's stop_reason is the stop string or token that matched, so only a known
	// spelling there is an ending.
	if word, reason := chatWord(r, m.stopReason); reason.Class() != normalize.Other {
		return word, reason
	}
	return "", normalize.Reason{}
}

func chatWord(r *Response, member jsonscan.Value) (string, normalize.Reason) {
	if !member.Filled() {
		return "", normalize.Reason{}
	}
	word := member.Raw
	if member.IsString() {
		word = member.Text()
	}
	return word, r.vocabulary.Parse(word)
}
