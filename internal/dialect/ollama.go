package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var ollamaAPI = &API{
	Name: "ollama", StreamType: frame.TypeLines, ReasonKey: "done_reason", Varying: []string{"created_at"}, LooseReasoning: true, mendCalls: mendOllamaCalls,
	ReadRequest: request.ReadOllama, Adapter: ollama{},
	Names: NamePaths{Model: "model", EventModel: "model"},
}

// ollama is /api/chat and /api/generate. Each line of a stream is shaped like a
// whole response.
type ollama struct{}

func (ollama) Claims(path string) bool {
	return strings.HasSuffix(path, "/api/chat") || strings.HasSuffix(path, "/api/generate")
}

func (ollama) Recognises(_ string, doc jsonscan.Value) bool {
	done := doc.Get("done")
	return done.True() || done.Raw == "false"
}

func (ollama) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	if !body.Closed() {
		return false
	}
	failed := r.readFault(body)
	ours := readOllama(r, e, body)
	if ours && e.Kind != ClosingEvent {
		e.Kind = UnfinishedBody
	}
	return ours || failed
}

func readOllama(r *Response, e *Event, doc jsonscan.Value) (ours bool) {
	var message, text, thinking, image, done, reason jsonscan.Value
	var t usage.Tokens
	if !doc.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "message":
			message = v
		case "response":
			text = v
		case "thinking":
			thinking = v
		case "image":
			image = v
		case "done":
			done = v
		case "done_reason":
			reason = v
		case "prompt_eval_count":
			t.Input = v.Count()
		case "prompt_eval_cached_count":
			t.CachedInput = v.Count()
		case "eval_count":
			t.Output = v.Count()
		}
	}) || !done.Exists() {
		return false
	}
	c := r.Choice(0)
	r.reasoning(e, c, thinking)
	r.text(e, c, text)
	readChatPart(r, e, c, message, true)
	if image.Filled() {
		r.output(e, c, 0)
	}
	r.setUsage(jsonscan.Value{}, t)
	if done.True() {
		e.Kind = ClosingEvent
	}
	class := normalize.Other
	if word := reason.Text(); word == "load" || word == "unload" {
		// Nothing was to be generated, so nothing is missing.
		class, c.Output, c.NonText, c.NoOutputExpected = normalize.Stop, true, true, true
	}
	r.ending(e, c, doc, reason, reason.Text(), class)
	return true
}

type ollamaReader struct{ r *Response }

func (ollama) NewReader(r *Response) Reader { return ollamaReader{r: r} }

func (s ollamaReader) Read(e *Event, _ *frame.Frame, doc jsonscan.Value) bool {
	ours := readOllama(s.r, e, doc)
	if hasFault(doc) {
		s.r.fault(e, doc, true)
	}
	e.repeatable = true
	return ours || e.Kind == Fault
}

type ollamaWriter struct{ ollama }

func (ollama) NewWriter() Writer { return ollamaWriter{} }

func (ollamaWriter) Sent(*Event) {}

func (s ollamaWriter) Fail(p Problem) []frame.Frame {
	body, _ := s.ErrorBody(p)
	return []frame.Frame{{Data: body}}
}

func (s ollamaWriter) Close(c Closing) []frame.Frame { return []frame.Frame{{Data: s.EmptyBody(c)}} }

func (ollamaWriter) KeepAlive(k KeepAlive) frame.Frame {
	return unnamed(jsonfmt.Sprintf(`{%s"message":{"role":"assistant","content":""},"response":"","done":false}`, raw(k.Envelope)))
}

// EmptyBody has the members of both routes, since each one's clients ignore the other's.
func (ollama) EmptyBody(c Closing) []byte {
	return []byte(jsonfmt.Sprintf(`{"model":%s,"created_at":%s,"message":{"role":"assistant","content":%s},"response":%s,`+
		`"done":true,"done_reason":%s,"prompt_eval_count":%d,"eval_count":%d%s}`,
		c.Model, c.timestamp(), c.Text, c.Text, c.word("stop", "length"), c.Usage.Input, c.Usage.Output, inline(c.Invocation)))
}

func (ollama) ErrorBody(p Problem) ([]byte, [2]string) {
	return []byte(jsonfmt.Sprintf(`{"error":%s,"code":%s%s}`, p.Message, p.Code, inline(p.Invocation))), [2]string{}
}
