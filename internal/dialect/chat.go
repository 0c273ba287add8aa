package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// NativeKey is the member of a chat choice that keeps the provider's own word.
const NativeKey = "native_finish_reason"

// Chat is OpenAI's chat completions. Its error shape also serves requests that
// are of no API.
var Chat = &API{
	Name: "chat", StreamType: frame.TypeSSE, ReasonKey: "finish_reason", Rewrites: true, Heartbeat: true,
	Adapter: chat{},
}

var completionsAPI = &API{
	Name: "completions", StreamType: frame.TypeSSE, ReasonKey: "finish_reason", Rewrites: true, Heartbeat: true,
	Adapter: chat{legacy: true},
}

// chat reads chat and legacy completions, which differ only in where text stands.
type chat struct{ legacy bool }

func (a chat) Claims(path string) bool {
	return strings.HasSuffix(path, "/chat/completions") || a.legacy && strings.HasSuffix(path, "/completions")
}

func (a chat) Recognises(_ string, doc jsonscan.Value) bool {
	choice := doc.Get("choices.0")
	isChat := choice.Get("delta").Exists() || choice.Get("message").Exists() || strings.HasPrefix(doc.Get("object").Text(), "chat.")
	if a.legacy {
		return !isChat && choice.Get("text").Exists()
	}
	return isChat
}

func (a chat) ReadRequest(r *Request, _, _ string, body jsonscan.Value) {
	r.usagePath, r.speaker = "stream_options.include_usage", byRole
	if a.legacy {
		r.capPath = "max_tokens"
	}
	var oldCap jsonscan.Value
	body.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "model":
			r.Model = v.Text()
		case "messages":
			r.transcript = v
		case "stream":
			r.Stream = v.True()
		case "stream_options":
			r.AsksUsage = v.Member("include_usage").True()
		case "max_completion_tokens":
			r.noteCap(v)
		case "max_tokens":
			oldCap = v
		case "stop":
			r.StopSequences = v.Filled()
		case "thinking": // Anthropic's compatible endpoint
			r.MinCap = thinkingCap(v)
		case "response_format":
			r.Promise = formatPromise(v, "json_schema.schema")
		}
	})
	r.noteCap(oldCap)
}

// formatPromise reads an OpenAI-style format, whose schema is at the given path.
func formatPromise(format jsonscan.Value, schema string) Promise {
	switch format.Get("type").Text() {
	case "json_schema", "json_object":
		return promised(format.Get(schema))
	}
	return Promise{}
}

// chatDocument is the top level of a body or chunk.
type chatDocument struct {
	choices, usage jsonscan.Value
	errs           bool // it has an error member
	isError        bool // it is an error itself
}

func readChatDocument(doc jsonscan.Value) (top chatDocument, ok bool) {
	ok = doc.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "choices":
			top.choices = v
		case "usage":
			if v.IsObject() {
				top.usage = v
			}
		case "x_groq":
			if found := v.Member("usage"); found.IsObject() && !top.usage.Exists() {
				top.usage = found
			}
		case "error":
			top.errs = v.Filled()
		case "object":
			top.isError = v.Raw == `"error"`
		}
	})
	return top, ok
}

func (chat) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	top, ok := readChatDocument(body)
	if !ok {
		return false
	}
	if top.errs || top.isError {
		r.fail(ReadError(0, body))
	}
	r.readChatChoices(e, top, "message")
	return top.choices.IsArray() || top.choices.Raw == "null" || r.Error != nil
}

// readChatChoices reads the choices, whose content is in the member part, and the usage.
func (r *Response) readChatChoices(e *Event, top chatDocument, part string) {
	for position, choice := range top.choices.Items() {
		r.readChatChoice(e, position, choice, part)
	}
	if top.usage.Exists() {
		r.readChatUsage(top.usage)
	}
}

// chatChoice is the members of one choice that matter.
type chatChoice struct {
	part, otherPart, text, reason, native, borrowed, stopReason, err, usage jsonscan.Value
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
		case "finishReason", "stopReason":
			if v.Filled() {
				m.borrowed = v
			}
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
	c := r.Choice(index)
	e.Marks = append(e.Marks, Mark{Choice: c, Holder: choice})
	// Perplexity repeats the text so far in "message", so the other member counts
	// only where it is all there is.
	if !m.part.IsObject() && !c.Output {
		m.part = m.otherPart
	}
	if !r.readChatPart(e, c, m.part) {
		r.text(e, c, m.text)
	}
	if m.err.Filled() {
		r.fail(ReadError(0, choice))
		e.Explains = true
	}
	if m.usage.IsObject() {
		r.readChatUsage(m.usage)
	}
	r.readChatReason(e.mention(c), &m)
}

// readChatPart reads a message or delta, and reports whether it had content.
func (r *Response) readChatPart(e *Event, c *Choice, part jsonscan.Value) (hasContent bool) {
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
			r.reasoning(e, c, v)
		case "tool_calls":
			calls = v
		case "function_call":
			legacyCall = v
		case "audio":
			if hasText(v) {
				r.output(e, c, 0)
			}
		case "images", "executed_tools":
			r.output(e, c, 0)
		}
	})
	// Calls come last whatever the order of the members: a message's text precedes them.
	for position, entry := range calls.Items() {
		r.readChatCall(e, c, position, entry)
	}
	if legacyCall.Exists() {
		r.readChatFunction(e, c, legacyKey, 0, legacyCall)
	}
	return hasContent
}

// hasText reports whether some member of an object is a string with text in it.
// Snowflake sends every optional object, filled with zero values.
func hasText(object jsonscan.Value) (found bool) {
	object.Each(func(_ string, v jsonscan.Value) { found = found || v.IsString() && v.Filled() })
	return found
}

func (r *Response) readChatContent(e *Event, c *Choice, content jsonscan.Value) {
	r.text(e, c, content)
	for _, part := range content.Items() {
		switch part.Get("type").Text() {
		case "text":
			r.text(e, c, part.Member("text"))
		case "thinking", "reasoning", "redacted_thinking":
			r.reasoning(e, c, part)
		case "refusal":
			r.refusal(e, c, part.Member("refusal"))
		default:
			r.output(e, c, 0)
		}
	}
}

// legacyKey is the key of the one call in the function_call member.
const legacyKey = -1

func (r *Response) readChatCall(e *Event, c *Choice, key int, entry jsonscan.Value) {
	var id, kind, function, custom jsonscan.Value
	entry.Each(func(name string, v jsonscan.Value) {
		switch name {
		case "index":
			if v.IsNumber() {
				key = max(int(v.Int()), 0)
			}
		case "id":
			id = v
		case "type":
			kind = v
		case "function":
			function = v
		case "custom":
			custom = v
		}
	})
	switch {
	case hasText(custom): // its input is free text, so it cannot be broken
		if c.findCall(key) != nil {
			r.callOutput(e, c, len(custom.Raw))
		} else if custom.Member("name").Filled() {
			r.startCall(e, c, key)
		}
	case function.Filled():
		r.readChatFunction(e, c, key, hashOf(id), function)
	case kind.Filled() && kind.Raw != `"function"` && kind.Raw != `"custom"`: // a server tool
		r.output(e, c, 0)
	}
}

func (r *Response) readChatFunction(e *Event, c *Choice, key int, id uint64, function jsonscan.Value) {
	var name, arguments jsonscan.Value
	function.Each(func(member string, v jsonscan.Value) {
		switch member {
		case "name":
			name = v
		case "arguments":
			arguments = v
		}
	})
	if !name.Filled() && !arguments.Filled() {
		return
	}
	// Gemini gives every call index 0, and others give no index, so a name after
	// a finished call starts another unless the id says that it is the same.
	k := c.findCall(key)
	if k == nil || k.named && name.Filled() && !k.broken() &&
		(id != k.id && id != 0 || id == 0 && k.args.Whole() && arguments.Filled()) {
		k = c.addCall(key)
		k.id, k.legacy = id, key == legacyKey
	}
	if name.Filled() {
		k.named = true
		r.callOutput(e, c, 0)
	}
	r.arguments(e, c, k, arguments)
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
	for _, member := range [...]jsonscan.Value{m.borrowed, m.native} {
		if word, reason := r.chatWord(member); reason.Class() != normalize.None {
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

func (r *Response) readChatUsage(object jsonscan.Value) {
	var t usage.Tokens
	var total int64
	object.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "prompt_tokens":
			t.Input = count(v)
		case "completion_tokens":
			t.Output = count(v)
		case "total_tokens":
			total = count(v)
		case "prompt_tokens_details", "prompt_token_details", "completion_tokens_details", "completion_token_details":
			v.Each(func(key string, v jsonscan.Value) { readChatDetail(&t, key, v) })
		default:
			readChatDetail(&t, key, v)
		}
	})
	completion := t.Output
	// xAI leaves reasoning out of completion_tokens, which shows in the total.
	if t.Reasoning > t.Output || t.Reasoning > 0 && total == t.Input+t.Output+t.Reasoning {
		t.Output += t.Reasoning
	}
	if t != (usage.Tokens{}) {
		r.setUsage(t)
		r.CapTokens = completion
	}
}

func readChatDetail(t *usage.Tokens, key string, v jsonscan.Value) {
	switch key {
	case "cached_tokens", "prompt_cache_hit_tokens":
		t.CachedInput = max(t.CachedInput, count(v))
	case "cache_write_tokens", "cache_creation_input_tokens":
		t.CacheWrite = max(t.CacheWrite, count(v))
	case "reasoning_tokens":
		t.Reasoning = max(t.Reasoning, count(v))
	}
}
