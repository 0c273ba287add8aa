package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
)

// Invoke is Anthropic's Messages API as Bedrock's InvokeModel serves it. The
// messages and events are Anthropic's; the paths, framing and errors are Bedrock's.
var Invoke = func() *API {
	api := *anthropicAPI
	api.StreamType, api.Wrap, api.Adapter = frame.TypeEventStream, frame.InChunks, invoke{}
	api.Declines, api.ReadRequest = isOtherFamily, request.ReadInvoke
	return &api
}()

type invoke struct{ anthropic }

func namesClaude(model string) bool { return strings.Contains(model, "claude") }

// Claims leaves out an id that names another maker, as "us.meta.llama4" does. The
// id of an inference profile or of provisioned throughput names none.
func (invoke) Claims(path string) bool {
	if !strings.HasSuffix(path, "/invoke") && !strings.HasSuffix(path, "/invoke-with-response-stream") {
		return false
	}
	model := request.InvokedModel(path)
	return model != "" && (namesClaude(model) || !strings.Contains(model, "."))
}

// isOtherFamily reports whether a body is not a request for Anthropic's messages.
func isOtherFamily(path string, body jsonscan.Value) bool {
	return !body.Get("messages").Exists() || !namesClaude(request.InvokedModel(path)) && !body.Get("anthropic_version").Exists()
}

func (invoke) ErrorBody(p Problem) ([]byte, [2]string) { return bedrock{}.ErrorBody(p) }

type invokeReader struct{ anthropicReader }

func (invoke) NewReader(r *Response) Reader { return &invokeReader{anthropicReader{r: r}} }

func (s *invokeReader) Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool {
	if f.Fault {
		s.r.fault(e, doc, true, clip(string(f.Name)))
		return true
	}
	return s.anthropicReader.Read(e, f, doc)
}

type invokeWriter struct{ anthropicWriter }

func (invoke) NewWriter() Writer { return new(invokeWriter) }

func (*invokeWriter) Fail(p Problem) []frame.Frame { return new(bedrockWriter).Fail(p) }
