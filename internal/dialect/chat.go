package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
)

// NativeKey is the member of a chat choice that keeps the provider's own word.
const NativeKey = "native_finish_reason"

// Chat is OpenAI's chat completions. Its error shape also serves requests that
// are of no API.
var Chat = &API{
	Name: "chat", StreamType: frame.TypeSSE, ReasonKey: "finish_reason", Rewrites: true, Heartbeat: true,
	Names: plainNames, Terminator: []frame.Frame{unnamed(frame.Done)},
	Varying: chatVarying, LooseReasoning: true, Lifts: true, DropCalls: dropChatCalls, mendCalls: mendChatCalls,
	ReadRequest: request.ReadChat, Adapter: chat{},
}

var completionsAPI = &API{
	Name: "completions", StreamType: frame.TypeSSE, ReasonKey: "finish_reason", Rewrites: true, Heartbeat: true,
	Names: plainNames, Terminator: []frame.Frame{unnamed(frame.Done)},
	Varying: chatVarying, ReadRequest: request.ReadCompletions, Adapter: chat{legacy: true},
}

// chatVarying is OpenAI's and Mistral's random padding, and the id, which some servers make anew for each chunk.
var chatVarying = []string{"obfuscation", "p", "id"}

// chat reads chat and legacy completions, which differ only in where text stands.
type chat struct{ legacy bool }

func (a chat) Claims(path string) bool {
	if strings.HasSuffix(path, "Predict") { // Vertex serves Mistral's chat under Anthropic's verbs
		return strings.Contains(path, "/publishers/mistralai/")
	}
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

// chatResponse is what only chat's reader knows of a [Response].
type chatResponse struct {
	perChoice perChoiceUsage
	ended     int  // how many choices have a reason
	endSigns  int  // how many chunks have had a reason, or usage and no output
	reshapes  bool // ill-shaped calls get a [Fix]
}

// chatDocument is the top level of a body or chunk.
type chatDocument struct {
	choices, usage, tier jsonscan.Value
	hasTimings           bool // as llama.cpp gives with its usage
	hasError             bool // it has an error member
	isError              bool // it is an error itself
	isRemark             bool // it has a message of its own, and no choices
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
		case "service_tier":
			top.tier = v
		case "timings":
			top.hasTimings = true
		case "x_groq":
			if found := v.Member("usage"); found.IsObject() && !top.usage.Exists() {
				top.usage = found
			}
		case "error":
			top.hasError = hasContent(v)
		case "object":
			top.isError = v.Raw == `"error"`
		case "message", "detail":
			top.isRemark = top.isRemark || v.IsString() && v.Filled()
		}
	})
	top.hasError = top.hasError && ok
	top.isRemark = top.isRemark && ok && !top.choices.Exists() && !top.usage.Exists()
	top.isError = top.isError && ok || top.isRemark && isFlatError(doc) || isWrappedError(doc)
	return top, ok
}

func (chat) ReadBody(r *Response, e *Event, body jsonscan.Value) bool {
	top, ok := readChatDocument(body)
	if top.hasError || top.isError {
		r.fail(ReadError(0, body))
	}
	if !ok {
		return top.isError
	}
	readChatChoices(r, e, top, "message")
	return top.choices.IsArray() || top.choices.Raw == "null" || r.Error != nil
}

// readChatChoices reads the choices, whose content is in the member part, and the usage.
func readChatChoices(r *Response, e *Event, top chatDocument, part string) (repeatable bool) {
	r.chat.reshapes = true
	for position, choice := range top.choices.Items() {
		repeatable = readChatChoice(r, e, position, choice, part)
	}
	if top.usage.Exists() {
		readChatUsage(r, top.usage)
		if len(e.Marks) == 0 {
			r.chat.perChoice.add(r, top.hasTimings)
		}
	}
	r.noteTier(top.tier)
	return repeatable
}

type chatReader struct{ r *Response }

func (chat) NewReader(r *Response) Reader { return chatReader{r} }

func (s chatReader) Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool {
	if doc.Raw == frame.Done {
		e.Kind = ClosingEvent
		return false
	}
	top, ok := readChatDocument(doc)
	if top.hasError || top.isError || string(f.Name) == "error" {
		if top.usage.Exists() {
			readChatUsage(s.r, top.usage)
		}
		s.r.fault(e, doc, top.hasError)
		return true
	}
	if !ok {
		return false
	}
	e.repeatable = readChatChoices(s.r, e, top, "delta")
	e.step, e.HasUsage = step{kind: responseNamed, value: doc}, top.usage.Exists() && hasContent(top.usage)
	if e.HasUsage {
		e.usage = runningUsage{top.usage, readChatUsage}
	}
	s.noteEndSign(e)
	s.r.SawPossibleError = top.isRemark || s.r.SawPossibleError && !e.Progress
	// vLLM can put usage on the opening chunk, whose role should not wait.
	if top.usage.Exists() && (len(e.Marks) == 0 || !e.Progress && s.r.Size > 0) {
		e.Kind = UsageOnly
	}
	return top.choices.IsArray()
}

// noteEndSign counts a chunk that shows an end for the choices to which it adds nothing.
func (s chatReader) noteEndSign(e *Event) {
	if !e.GivesReason() && (!e.HasUsage || e.Progress) {
		return
	}
	s.r.chat.endSigns++
	for i := range e.Marks {
		if m := &e.Marks[i]; m.Output {
			m.Choice.chat.endSigns = s.r.chat.endSigns
		}
	}
}
