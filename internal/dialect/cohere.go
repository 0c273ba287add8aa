package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
)

var cohereAPI = &API{
	Name: "cohere", StreamType: frame.TypeSSE, ReasonKey: "finish_reason", ToolWord: "TOOL_CALL", ReadRequest: request.ReadCohere, Adapter: cohere{},
	Names: plainNames,
}

// cohere is Cohere's v2 chat.
type cohere struct{}

func (cohere) Claims(path string) bool { return strings.HasSuffix(path, "/v2/chat") }

func (cohere) Recognises(_ string, doc jsonscan.Value) bool {
	return isCohereEvent(doc.Get("type").Text()) || doc.Get("finish_reason").IsString() && doc.Get("message").IsObject()
}

func isCohereEvent(kind string) bool {
	subject, _, dashed := strings.Cut(kind, "-")
	return dashed && (subject == "message" || subject == "content" || subject == "tool" || subject == "citation")
}

func (cohere) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	if !body.Closed() {
		return false
	}
	failed := r.readFault(body)
	message := body.Member("message")
	if !message.IsObject() && !body.Get("finish_reason").Exists() {
		return failed
	}
	readCohereMessage(r, e, 0, message)
	readCohereEnd(r, e, body)
	return true
}

// readCohereMessage reads a message. In a stream its content and tool_calls are
// single objects, which belong to the event's index.
func readCohereMessage(r *Response, e *Event, index int, message jsonscan.Value) {
	c := r.Choice(0)
	var content, calls jsonscan.Value
	message.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "content":
			content = v
		case "tool_plan":
			r.reasoning(e, c, v)
		case "tool_calls":
			calls = v
		}
	})
	readCoherePart(r, e, c, content)
	for _, part := range content.Items() {
		readCoherePart(r, e, c, part)
	}
	if calls.IsObject() {
		readChatCall(r, e, c, &fragment{entry: calls, key: index, keyed: true})
	} else {
		readChatCalls(r, e, c, calls, true)
	}
}

func readCoherePart(r *Response, e *Event, c *Choice, part jsonscan.Value) {
	part.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "text":
			r.text(e, c, v)
		case "thinking":
			r.reasoning(e, c, v)
		}
	})
}

func readCohereEnd(r *Response, e *Event, holder jsonscan.Value) {
	r.endingIn(e, r.Choice(0), holder, "finish_reason")
	// Billed units leave out Cohere's own preamble, and are what a price applies to.
	object := holder.Member("usage")
	units := object.Get("billed_units")
	if !hasContent(units) {
		units = object.Get("tokens")
	}
	t := usage.Tokens{Input: units.Get("input_tokens").Count(), Output: units.Get("output_tokens").Count()}
	t.CachedInput = min(object.Get("cached_tokens").Count(), t.Input)
	r.setUsage(object, t)
}

type cohereReader struct{ r *Response }

func (cohere) NewReader(r *Response) Reader { return cohereReader{r} }

func (s cohereReader) Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool {
	var kind string
	var index int
	var delta jsonscan.Value
	if !doc.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "type":
			kind = v.Text()
		case "index":
			index = int(v.Int())
		case "delta":
			delta = v
		}
	}) {
		return e.notAnObject(doc)
	}
	switch kind {
	case "message-start":
		e.step.kind = responseNamed
	case "content-start":
		e.step = step{kind: blockOpened, index: index}
	case "content-end":
		e.step.kind = blockClosed
	case "message-end":
		readCohereEnd(s.r, e, delta)
		e.Kind = ClosingEvent
		if s.r.readFault(delta) {
			e.Error = RaisedError
		}
	}
	if !isCohereEvent(kind) {
		if string(f.Name) == "error" || hasFault(doc) {
			s.r.fault(e, doc, false)
		}
		return e.Kind == Fault
	}
	readCohereMessage(s.r, e, index, delta.Member("message"))
	e.noteDelta(delta)
	return true
}

type cohereWriter struct {
	blocks
}

func (cohere) NewWriter() Writer { return new(cohereWriter) }

func (*cohereWriter) Fail(p Problem) []frame.Frame {
	return []frame.Frame{typed("message-end", jsonfmt.Sprintf(`,"delta":{"finish_reason":"ERROR","error":%s,"code":%s}%s`, p.Message, p.Code, inline(p.Invocation)))}
}

func (s *cohereWriter) Close(c Closing) (frames []frame.Frame) {
	if !s.started {
		frames = append(frames, typed("message-start", jsonfmt.Sprintf(`,"id":%s,"delta":{"message":{"role":"assistant"}}`, c.ID)))
	}
	if s.blockOpen {
		frames = append(frames, typed("content-end", jsonfmt.Sprintf(`,"index":%d`, s.index)))
	}
	if c.Text != "" {
		frames = append(frames,
			typed("content-start", jsonfmt.Sprintf(`,"index":%d,"delta":{"message":{"content":{"type":"text","text":""}}}`, s.next)),
			typed("content-delta", jsonfmt.Sprintf(`,"index":%d,"delta":{"message":{"content":{"text":%s}}}`, s.next, c.Text)),
			typed("content-end", jsonfmt.Sprintf(`,"index":%d`, s.next)))
	}
	return append(frames, typed("message-end", jsonfmt.Sprintf(`,"delta":{%s}%s`, cohereEnd(c), inline(c.Invocation))), unnamed(frame.Done))
}

func (*cohereWriter) KeepAlive(KeepAlive) frame.Frame { return typed("debug", "") }

func cohereEnd(c Closing) raw {
	units := jsonfmt.Sprintf(`{"input_tokens":%d,"output_tokens":%d}`, c.Usage.Input, c.Usage.Output)
	return jsonfmt.Sprintf(`"finish_reason":%s,"usage":{"billed_units":%s,"tokens":%s}`, c.word("COMPLETE", "MAX_TOKENS"), units, units)
}

func (cohere) EmptyBody(c Closing) []byte {
	return []byte(jsonfmt.Sprintf(`{"id":%s,"message":{"role":"assistant","content":[{"type":"text","text":%s}]},%s%s}`, c.ID, c.Text, cohereEnd(c), inline(c.Invocation)))
}

func (cohere) ErrorBody(p Problem) ([]byte, [2]string) { return flatError(p), [2]string{} }
