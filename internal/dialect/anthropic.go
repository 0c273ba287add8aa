package dialect

import (
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var anthropicAPI = &API{
	Name: "anthropic", StreamType: frame.TypeSSE, ReasonKey: "stop_reason", ToolWord: "tool_use", Heartbeat: true, NeedsTerminator: true, EndsEmpty: true,
	Names: namesIn("message"), Pads: true, Terminator: []frame.Frame{typed("message_stop", "")},
	WriteCap: func(edits *splice.Edits, holder jsonscan.Value) { edits.SetText(holder, "stop_reason", "max_tokens") },
	Lifts:    true, Lifting: newAnthropicLift, NewOrder: newBlockOrder, mendCalls: mendAnthropicCalls, KeepThinking: keepFirstThinking,
	DropCalls: dropAnthropicCalls, ReadRequest: request.ReadAnthropic, Adapter: anthropic{},
}

// anthropic is the Messages API, also as Vertex serves it.
type anthropic struct{}

func (anthropic) Claims(path string) bool {
	if strings.HasSuffix(path, ":rawPredict") || strings.HasSuffix(path, ":streamRawPredict") {
		// Other publishers' models, and custom endpoints, take bodies of their own.
		return strings.Contains(path, "/publishers/anthropic/") && !strings.Contains(path, "/count-tokens:")
	}
	return strings.HasSuffix(path, "/messages") && !strings.Contains(path, "/threads/")
}

func (anthropic) Recognises(_ string, doc jsonscan.Value) bool {
	kind := doc.Get("type").Text()
	return kind == "message" || strings.HasPrefix(kind, "message_") || strings.HasPrefix(kind, "content_block_") ||
		kind == "error" && doc.Get("error.type").Exists() && !doc.Get("sequence_number").Exists()
}

func (anthropic) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	top, whole := membersOfMessage(body)
	if !whole && !body.Closed() {
		return false
	}
	failed := top.mayBeFault && r.readFault(body)
	if top.kind.Text() != "message" && !top.reason.Exists() {
		return failed
	}
	s := anthropicReader{r: r}
	s.readMessage(e, &top)
	return true
}

// messageMembers is the top level of a message, or of the delta that ends one.
type messageMembers struct {
	object, kind, content, usage, reason, sequence, details jsonscan.Value
	mayBeFault                                              bool
}

func membersOfMessage(object jsonscan.Value) (top messageMembers, whole bool) {
	top.object = object
	whole = object.Each(func(key string, v jsonscan.Value) {
		top.mayBeFault = top.mayBeFault || key == "error" || v.Raw == `"error"`
		switch key {
		case "type":
			top.kind = v
		case "content":
			top.content = v
		case "usage":
			top.usage = v
		case "stop_reason":
			top.reason = v
		case "stop_sequence":
			top.sequence = v
		case "stop_details":
			top.details = v
		}
	})
	return top, whole
}

type anthropicReader struct {
	r          *Response
	uncached   int64 // input tokens that the cache neither gave nor took
	tokens     usage.Tokens
	iterations usage.Tokens
}

func (anthropic) NewReader(r *Response) Reader { return &anthropicReader{r: r} }

func (s *anthropicReader) readMessage(e *Event, message *messageMembers) {
	c := s.r.Choice(0)
	for index, block := range message.content.Items() {
		s.readBlock(e, c, index, block)
	}
	s.readUsage(message.usage)
	s.readEnding(e, message)
}

func (s *anthropicReader) readEnding(e *Event, holder *messageMembers) {
	c := s.r.Choice(0)
	c.StopMatched, c.Resumable = c.StopMatched || holder.sequence.Filled(), c.Resumable || holder.details.Get("resumption.token").Filled()
	s.r.ending(e, c, holder.object, holder.reason, holder.reason.Text(), normalize.Other)
	// The provider drops an incomplete call. It still shows that a cap fell inside a call, unless the rest can be had.
	if c.Resumable || c.Word != "" && c.Reason.Class() != normalize.Length {
		c.forgetCalls(func(k call) bool { return k.givenUp || c.Resumable && k.broken() })
	}
}

func (s *anthropicReader) readBlock(e *Event, c *Choice, index int, block jsonscan.Value) {
	switch block.Get("type").Text() {
	case "text":
		s.r.text(e, c, block.Member("text"))
	case "thinking", "redacted_thinking":
		s.r.reasoning(e, c, block.Member("thinking"))
		e.Working = true // its text may be hidden
		noteSignature(e, block)
	case "tool_use":
		if block.Member("name").Filled() {
			k, input := s.r.startCall(e, c, index), block.Member("input")
			k.caller = hashOf(block.Get("caller.tool_id"))
			k.kept = s.r.Calls.add(strconv.Itoa(index), block.Member("name"))
			s.r.input(c, k, input)
			s.r.Size += int64(len(input.Raw))
		}
	case "server_tool_use", "mcp_tool_use":
		s.r.block(e, c)
		c.serverCalls++
	case "fallback": // another model takes over, and the calls of the first do not count
		s.r.block(e, c)
		c.forgetAllCalls()
	case "": // a placeholder
	default:
		s.r.block(e, c)
		// Calls made by a server tool's code have all been answered once it returns.
		if tool := hashOf(block.Get("tool_use_id")); tool != 0 {
			c.serverCalls = max(c.serverCalls-1, 0)
			c.forgetCalls(func(k call) bool { return k.caller == tool })
		}
	}
}

// readUsage takes running totals. A later object may leave some out.
func (s *anthropicReader) readUsage(object jsonscan.Value) {
	object.Each(func(key string, v jsonscan.Value) {
		switch {
		case key == "output_tokens_details" && hasContent(v):
			s.tokens.Reasoning = v.Get("thinking_tokens").Count()
		case key == "iterations" && v.Filled():
			s.iterations, s.r.ByModel = sumIterations(v)
		case key == "service_tier":
			s.r.noteTier(v)
		}
		if n := v.Count(); n > 0 {
			switch key {
			case "input_tokens":
				s.uncached = n
			case "cache_read_input_tokens":
				s.tokens.CachedInput = n
			case "cache_creation_input_tokens":
				s.tokens.CacheWrite = n
			case "output_tokens":
				s.tokens.Output = n
			}
		}
	})
	s.tokens.Input = s.uncached + s.tokens.CachedInput + s.tokens.CacheWrite
	all, t := s.iterations, s.tokens
	s.r.setUsage(object, usage.Tokens{
		Input: max(all.Input, t.Input), CachedInput: max(all.CachedInput, t.CachedInput), CacheWrite: max(all.CacheWrite, t.CacheWrite),
		Output: max(all.Output, t.Output), Reasoning: t.Reasoning,
	})
	s.r.CapTokens = t.Output
}

// sumIterations adds up the passes of a response, and returns those that name their model, as
// an advisor's does. The totals beside them leave out passes that are not the answer.
func sumIterations(iterations jsonscan.Value) (sum usage.Tokens, named []usage.Share) {
	for _, pass := range iterations.Items() {
		t := usage.Tokens{
			CachedInput: pass.Get("cache_read_input_tokens").Count(), CacheWrite: pass.Get("cache_creation_input_tokens").Count(),
			Output: pass.Get("output_tokens").Count(),
		}
		t.Input = pass.Get("input_tokens").Count() + t.CachedInput + t.CacheWrite
		sum = sum.Add(t)
		if model := pass.Member("model"); model.Filled() && keepable(model) {
			named = append(named, usage.Share{Model: strings.Clone(model.Text()), Tokens: t})
		}
	}
	return sum, named
}

func (s *anthropicReader) Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool {
	var kind string
	var index int
	var part, tokens jsonscan.Value
	failed := string(f.Name) == "error"
	if !doc.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "type":
			kind = v.Text()
		case "index":
			index = int(v.Int())
		case "delta", "content_block", "message":
			part = v
		case "usage":
			tokens = v
		case "error":
			failed = failed || hasContent(v)
		}
	}) && !failed {
		return e.notAnObject(doc)
	}
	switch {
	case failed || kind == "error":
		s.r.fault(e, doc, string(f.Name) == "error") // the SDKs skip an event with no name
	case kind == "content_block_delta":
		s.readDelta(e, s.r.Choice(0), index, part)
		e.repeatable = true
	case kind == "message_start":
		e.step.kind = responseNamed
		message, _ := membersOfMessage(part)
		s.readMessage(e, &message)
	case kind == "content_block_start":
		e.step = step{kind: blockOpened, index: index, value: part}
		s.readBlock(e, s.r.Choice(0), index, part)
		e.noteDelta(part)
	case kind == "content_block_stop":
		e.step = step{kind: blockClosed, index: index}
		if k := s.r.Choice(0).findCall(index); k != nil {
			k.givenUp = doc.Member("incomplete").True()
		}
	case kind == "message_delta":
		s.readUsage(tokens)
		delta, _ := membersOfMessage(part)
		s.readEnding(e, &delta)
		// A gateway may add a message_delta of its own, whose end_turn must not hide this one.
		s.r.precedence = ending.HighestWinsUnlessCall
	case kind == "message_stop":
		e.Kind = ClosingEvent
	default:
		e.noteDelta(part)
		return kind == "ping"
	}
	return true
}

func (s *anthropicReader) readDelta(e *Event, c *Choice, index int, delta jsonscan.Value) {
	delta.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "text":
			s.r.text(e, c, v)
		case "thinking":
			s.r.reasoning(e, c, v)
			e.step = step{kind: textAdded, value: v}
		case "signature":
			if v.Filled() {
				e.step = step{kind: blockSigned, value: delta}
			}
			noteSignature(e, delta)
		case "partial_json":
			s.r.arguments(e, c, c.findCall(index), v)
		}
	})
	e.noteBlockDelta(c, index, delta)
}
