package dialect

import (
	"cmp"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var geminiAPI = &API{
	Name: "gemini", StreamType: frame.TypeSSE, ReasonKey: "finishReason", Filler: "\r\n\r\n", LooseReasoning: true, ReadRequest: request.ReadGemini, Adapter: gemini{},
	Names: NamePaths{"responseId", "modelVersion", "responseId", "modelVersion"}, Terminator: []frame.Frame{{Last: true}},
}

// gemini is generateContent. Each event of a stream is shaped like a whole
// response, and there is no closing event.
type gemini struct{}

func (gemini) Claims(path string) bool {
	if !strings.HasSuffix(path, ":generateContent") && !strings.HasSuffix(path, ":streamGenerateContent") {
		return false
	}
	return !strings.Contains(path, "/v1internal:") // Code Assist wraps its requests and responses
}

func (gemini) Recognises(_ string, doc jsonscan.Value) bool {
	return doc.Get("candidates").IsArray() || doc.Get("promptFeedback").IsObject() || doc.Get("usageMetadata").IsObject()
}

func (gemini) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	ours, failed := readGemini(r, e, body)
	if failed {
		r.fail(ReadError(0, body))
	}
	return ours || failed
}

func readGemini(r *Response, e *Event, doc jsonscan.Value) (ours, failed bool) {
	var candidates, feedback, tokens jsonscan.Value
	if !doc.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "candidates":
			candidates = v
		case "promptFeedback":
			feedback = v
		case "usageMetadata":
			tokens = v
		case "error":
			failed = hasContent(v)
		}
	}) {
		return false, isWrappedError(doc)
	}
	for position, candidate := range candidates.Items() {
		readCandidate(r, e, position, candidate)
	}
	if block := feedback.Get("blockReason"); block.Filled() && block.Raw != "0" && !strings.HasSuffix(block.Text(), "_UNSPECIFIED") {
		r.ending(e, r.Choice(0), feedback, block, cmp.Or(block.Text(), block.Raw), normalize.ContentFilter)
	}
	readGeminiUsage(r, tokens)
	if tokens.IsObject() {
		e.usage = runningUsage{tokens, readGeminiUsage}
	}
	return candidates.IsArray() || feedback.IsObject() || tokens.IsObject(), failed
}

// geminiWords are the reasons that come as numbers under enum-encoding=int.
var geminiWords = [...]string{"", "STOP", "MAX_TOKENS", "SAFETY", "RECITATION", "OTHER"}

func readCandidate(r *Response, e *Event, index int, candidate jsonscan.Value) {
	var content, reason, token jsonscan.Value
	candidate.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "index":
			index = int(v.Int())
		case "content":
			content = v
		case "finishReason":
			reason = v
		case "continuationToken":
			token = v
		}
	})
	c := r.Choice(index)
	for _, part := range content.Member("parts").Items() {
		readGeminiPart(r, e, c, part)
	}
	e.noteDelta(content)
	word := reason.Text()
	if reason.IsNumber() {
		word = reason.Raw
		if uint64(reason.Int()) < uint64(len(geminiWords)) {
			word = geminiWords[reason.Int()]
		}
	}
	c.Resumable = c.Resumable || word == "CONTINUATION" && token.Filled()
	r.ending(e, c, candidate, reason, word, normalize.Other)
}

func readGeminiPart(r *Response, e *Event, c *Choice, part jsonscan.Value) {
	var text, function jsonscan.Value
	thought, other := false, false
	part.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "text":
			text = v
		case "thought":
			thought = v.True()
		case "functionCall":
			function = v
		case "thoughtSignature":
			if v.Filled() {
				e.Content |= Signature
			}
		case "partMetadata":
		default:
			other = other || hasContent(v)
		}
	})
	switch {
	case thought:
		r.reasoning(e, c, text)
	case text.Filled():
		r.text(e, c, text)
	case other:
		r.block(e, c)
	}
	if function.IsObject() {
		readGeminiCall(r, e, c, function)
	}
}

// readGeminiCall reads a call or a piece of one. Its arguments are never text,
// so it is broken only while the provider says that more will come.
func readGeminiCall(r *Response, e *Event, c *Choice, function jsonscan.Value) {
	k := c.findCall(0)
	if function.Get("name").Filled() {
		k = r.startCall(e, c, 0)
	} else if k == nil || !k.broken() {
		return // a placeholder, since no call awaits a piece
	}
	r.callOutput(e, c, len(function.Raw))
	r.input(c, k, function.Member("args"))
	r.input(c, k, function.Member("partialArgs"))
	k.args = jsonscan.Validator{}
	if function.Get("willContinue").True() {
		k.args.Write([]byte{'{'})
	}
}

func readGeminiUsage(r *Response, object jsonscan.Value) {
	var t usage.Tokens
	object.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "promptTokenCount", "toolUsePromptTokenCount":
			t.Input += v.Count()
		case "cachedContentTokenCount":
			t.CachedInput = v.Count()
		case "candidatesTokenCount":
			t.Output += v.Count()
		case "thoughtsTokenCount":
			t.Reasoning = v.Count()
			t.Output += t.Reasoning
		}
	})
	r.setUsage(object, t)
}

type geminiReader struct{ r *Response }

func (gemini) NewReader(r *Response) Reader { return geminiReader{r: r} }

func (s geminiReader) Read(e *Event, _ *frame.Frame, doc jsonscan.Value) bool {
	ours, failed := readGemini(s.r, e, doc)
	e.step, e.repeatable = step{kind: chunkSent, value: doc}, !e.GivesReason()
	if failed {
		s.r.fault(e, doc, true)
	}
	return ours || failed
}

type geminiWriter struct {
	gemini
	named bool
	id    raw // of the response, if its first chunk had one
}

func (gemini) NewWriter() Writer { return new(geminiWriter) }

func (s *geminiWriter) Sent(e *Event) {
	if !s.named && e.step.kind == chunkSent && e.step.value.IsObject() {
		s.named, s.id = true, keep(e.step.value.Member("responseId"))
	}
}

// Carry repeats a reason that has left already, to give the invocation a place.
func (*geminiWriter) Carry(c *Choice, end normalize.Ending, _, invocation []byte) frame.Frame {
	return unnamed(jsonfmt.Sprintf(`{"candidates":[%s]%s}`, lastCandidate(c, "", end.Native), inline(invocation)))
}

func (s *geminiWriter) Fail(p Problem) []frame.Frame {
	body, _ := s.ErrorBody(p)
	return []frame.Frame{{Data: body, Last: true}}
}

func (s *geminiWriter) Close(c Closing) []frame.Frame {
	return []frame.Frame{{Data: s.EmptyBody(c), Last: true}}
}

// KeepAlive has no frame, since Google's SDKs would put an empty chunk into a chat's history.
func (*geminiWriter) KeepAlive(KeepAlive) frame.Frame { return frame.Frame{} }

func lastCandidate(c *Choice, text, word string) raw {
	return jsonfmt.Sprintf(`{"content":{"role":"model","parts":[{"text":%s}]},"finishReason":%s,"index":%d}`, text, word, c.Index)
}

func (gemini) EmptyBody(c Closing) []byte {
	var candidates []raw
	for _, choice := range c.choices() {
		candidates = append(candidates, lastCandidate(choice, c.Text, c.word("STOP", "MAX_TOKENS")))
	}
	u := c.Usage
	return []byte(jsonfmt.Sprintf(`{"candidates":%s,"usageMetadata":{"promptTokenCount":%d,"candidatesTokenCount":%d,"totalTokenCount":%d},"modelVersion":%s%s}`,
		jsonfmt.Array(candidates), u.Input, u.Output, u.Input+u.Output, c.Model, inline(c.Invocation)))
}

func (gemini) ErrorBody(p Problem) ([]byte, [2]string) {
	status := byStatus(p.Status, map[int]string{
		400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 402: "FAILED_PRECONDITION", 403: "PERMISSION_DENIED", 404: "NOT_FOUND",
		409: "ABORTED", 500: "INTERNAL", 502: "UNAVAILABLE", 503: "UNAVAILABLE", 504: "DEADLINE_EXCEEDED",
	})
	return []byte(jsonfmt.Sprintf(`{"error":{"code":%d,"message":%s,"status":%s,"details":[{"@type":"type.googleapis.com/google.rpc.ErrorInfo",`+
		`"reason":%s,"domain":"finishline"}]%s}}`, p.Status, p.Message, status, p.Code, inline(p.Invocation))), [2]string{}
}
