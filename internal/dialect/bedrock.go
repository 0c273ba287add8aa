package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
)

// ErrorTypeHeader names the kind of an AWS error, which its body does not.
const ErrorTypeHeader = "X-Amzn-Errortype"

var bedrockAPI = &API{Name: "bedrock", StreamType: frame.TypeEventStream, ReasonKey: "stopReason", ToolWord: "tool_use", ReadRequest: request.ReadBedrock, Adapter: bedrock{}}

// bedrock is Converse and ConverseStream.
type bedrock struct{}

func (bedrock) Claims(path string) bool {
	return strings.HasSuffix(path, "/converse") || strings.HasSuffix(path, "/converse-stream")
}

func (bedrock) Recognises(name string, doc jsonscan.Value) bool {
	return name == "messageStart" || strings.HasPrefix(name, "contentBlock") || strings.HasSuffix(name, "Exception") ||
		doc.Get("stopReason").Exists() || doc.Get("output.message").IsObject()
}

func (a bedrock) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	if !body.Closed() {
		return false
	}
	failed := r.readFault(body)
	if !a.Recognises("", body) {
		return failed
	}
	c := r.Choice(0)
	for index, block := range body.Get("output.message.content").Items() {
		readBedrockBlock(r, e, c, index, block)
	}
	readBedrockUsage(r, body.Member("usage"))
	r.endingIn(e, c, body, "stopReason")
	return true
}

// readBedrockBlock reads a content block, its start or its delta.
func readBedrockBlock(r *Response, e *Event, c *Choice, index int, block jsonscan.Value) {
	block.Each(func(key string, v jsonscan.Value) {
		switch {
		case key == "text":
			r.text(e, c, v)
		case key == "reasoningContent":
			r.reasoning(e, c, v.Member("text"))
		case !hasContent(v), key == "citation":
		case key == "citationsContent":
			r.output(e, c, 0)
			for _, part := range v.Member("content").Items() {
				r.text(e, c, part.Member("text"))
			}
		case key != "toolUse":
			r.block(e, c)
		case !v.Member("name").Filled():
			r.arguments(e, c, c.findCall(index), v.Member("input"))
		case v.Get("type").Text() == "server_tool_use":
			r.block(e, c)
		default:
			r.input(c, r.startCall(e, c, index), v.Member("input"))
		}
	})
}

func readBedrockUsage(r *Response, object jsonscan.Value) {
	t := usage.Tokens{
		CachedInput: object.Get("cacheReadInputTokens").Count(),
		CacheWrite:  object.Get("cacheWriteInputTokens").Count(),
		Output:      object.Get("outputTokens").Count(),
	}
	t.Input = object.Get("inputTokens").Count() + t.CachedInput + t.CacheWrite
	r.setUsage(object, t)
}

type bedrockReader struct {
	r     *Response
	index int // of the last block
}

func (bedrock) NewReader(r *Response) Reader { return &bedrockReader{r: r} }

func (s *bedrockReader) Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool {
	if f.Fault {
		s.r.fault(e, doc, true, clip(string(f.Name)))
		return true
	}
	switch string(f.Name) {
	case "messageStart":
		e.step.kind = responseNamed
	case "contentBlockStart", "contentBlockDelta":
		var block jsonscan.Value
		doc.Each(func(key string, v jsonscan.Value) {
			switch key {
			case "contentBlockIndex":
				s.index = int(v.Int())
			case "start", "delta":
				block = v
			}
		})
		e.step = step{kind: blockOpened, index: s.index}
		readBedrockBlock(s.r, e, s.r.Choice(0), s.index, block)
		e.noteBlockDelta(s.r.Choice(0), s.index, block)
	case "contentBlockStop":
		e.step.kind = blockClosed
	case "messageStop":
		s.r.endingIn(e, s.r.Choice(0), doc, "stopReason")
	case "metadata":
		readBedrockUsage(s.r, doc.Member("usage"))
		if s.r.Choice(0).Word != "" {
			e.Kind = LastEvent
		}
	default:
		return false
	}
	return true
}

type bedrockWriter struct {
	blocks
}

func (bedrock) NewWriter() Writer { return new(bedrockWriter) }

func (*bedrockWriter) Fail(p Problem) []frame.Frame {
	kind := byStatus(p.Status, map[int]string{400: "validationException", 500: "modelStreamErrorException"})
	return []frame.Frame{{Name: []byte(kind), Data: flatError(p), Fault: true}}
}

func (s *bedrockWriter) Close(c Closing) (frames []frame.Frame) {
	if !s.started {
		frames = append(frames, named("messageStart", `{"role":"assistant"}`))
	}
	if s.blockOpen {
		frames = append(frames, named("contentBlockStop", jsonfmt.Sprintf(`{"contentBlockIndex":%d}`, s.index)))
	}
	if c.Text != "" {
		frames = append(frames,
			named("contentBlockDelta", jsonfmt.Sprintf(`{"contentBlockIndex":%d,"delta":{"text":%s}}`, s.next, c.Text)),
			named("contentBlockStop", jsonfmt.Sprintf(`{"contentBlockIndex":%d}`, s.next)))
	}
	return append(frames,
		named("messageStop", jsonfmt.Sprintf(`{"stopReason":%s%s}`, c.word("end_turn", "max_tokens"), inline(c.Invocation))),
		named("metadata", jsonfmt.Sprintf(`{%s}`, bedrockUsage(c))))
}

// KeepAlive is an event of no known type, which AWS's SDKs are made to pass over.
func (*bedrockWriter) KeepAlive(KeepAlive) frame.Frame { return named("ping", "{}") }

func bedrockUsage(c Closing) raw {
	u := c.Usage
	return jsonfmt.Sprintf(`"usage":{"inputTokens":%d,"outputTokens":%d,"totalTokens":%d},"metrics":{"latencyMs":0}`, u.Input, u.Output, u.Input+u.Output)
}

func (bedrock) EmptyBody(c Closing) []byte {
	return []byte(jsonfmt.Sprintf(`{"output":{"message":{"role":"assistant","content":[%s]}},"stopReason":%s,%s%s}`,
		c.textIn(`{"text":%s}`), c.word("end_turn", "max_tokens"), bedrockUsage(c), inline(c.Invocation)))
}

func (bedrock) ErrorBody(p Problem) ([]byte, [2]string) {
	kind := byStatus(p.Status, map[int]string{
		400: "ValidationException", 401: "AccessDeniedException", 403: "AccessDeniedException", 404: "ResourceNotFoundException",
		500: "InternalServerException", 502: "ServiceUnavailableException", 503: "ServiceUnavailableException", 504: "ModelTimeoutException",
	})
	return flatError(p), [2]string{ErrorTypeHeader, kind}
}
