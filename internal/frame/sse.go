package frame

import (
	"bytes"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/sse"
)

// Done is the payload that closes an OpenAI-style stream.
const Done = "[DONE]"

// events is server-sent events.
type events struct{ sse.Splitter }

func (*events) Parse(raw []byte) Frame {
	event := sse.Parse(raw)
	f := Frame{Raw: raw, Name: event.Name, Data: event.Data}
	if f.Data == nil {
		// Gemini reports a failure in mid-stream as bare JSON, with no "data:".
		if bare := trim(raw); bare != nil && (bare[0] == '{' || bare[0] == '[') {
			f.Data = bare
		}
	}
	return f
}

func (e *events) Rest(raw []byte) (Frame, string, bool) {
	f := e.Parse(raw)
	missing := "\n\n"
	if bytes.HasSuffix(raw, []byte{'\n'}) {
		missing = "\n"
	}
	if f.Data == nil {
		rest := trim(raw)
		return f, missing, rest == nil || rest[0] == ':' && !bytes.ContainsAny(rest, "\r\n")
	}
	data := jsonscan.Of(f.Data)
	whole := data.Closed() || data.Raw == Done
	if whole {
		e.Splitter = sse.Splitter{}
	}
	return f, missing, whole
}

func (e *events) AppendEdited(dst, raw, data []byte) []byte {
	if event := sse.Parse(raw); event.Data != nil {
		return event.AppendWithData(dst, data)
	}
	return replace(dst, raw, e.Parse(raw).Data, data)
}

func (*events) Append(dst []byte, f Frame, _ bool) []byte {
	if f.Data == nil {
		return dst
	}
	if f.Bare {
		return append(append(dst, f.Data...), '\n')
	}
	return sse.Append(dst, string(f.Name), f.Data)
}
