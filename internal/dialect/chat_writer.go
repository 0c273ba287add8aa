package dialect

import (
	"cmp"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

// chatWriter writes the frames that the proxy adds to a chat stream.
type chatWriter struct {
	chat
	// envelope is the members that an added chunk repeats, each with its comma.
	// Clients ignore a chunk whose id differs from the stream's.
	envelope      raw
	envelopeFinal bool
	id            raw          // the envelope's, as JSON
	reasoningOpen bool         // the last that was sent is reasoning whose signature may be yet to come
	firstHasRole  bool         // the choice with index 0 has been given its role
	roleCameEarly bool         // in a keep-alive, ahead of a chunk that is held
	hasRole       map[int]bool // the same for the others, by index
}

func (a chat) NewWriter() Writer { return &chatWriter{chat: a} }

// sentRole reports whether the choice with this index has been given its role.
func (s *chatWriter) sentRole(index int) bool {
	return index == 0 && s.firstHasRole || s.hasRole[index]
}

func (s *chatWriter) Sent(e *Event) {
	switch {
	case e.Content&(Signature|NeverSigned|Words) != 0:
		s.reasoningOpen = false
	case e.Content&ReasoningDetails != 0:
		s.reasoningOpen = true
	}
	if e.step.kind == responseNamed && !s.envelopeFinal {
		s.keepEnvelope(e.step.value, len(e.Marks) > 0)
	}
	for i := range e.Marks {
		switch m := &e.Marks[i]; {
		case !m.Role:
		case m.Choice.Index == 0:
			s.firstHasRole = true
		case s.hasRole == nil:
			s.hasRole = map[int]bool{m.Choice.Index: true}
		default:
			s.hasRole[m.Choice.Index] = true
		}
	}
}

// keepEnvelope prefers a chunk that has both an id and a choice: Azure opens with
// one that has no choice, and whose members are blank.
func (s *chatWriter) keepEnvelope(doc jsonscan.Value, hasChoice bool) {
	hasID := doc.Get("id").Filled()
	s.envelopeFinal = hasID && hasChoice
	if !s.envelopeFinal && (s.envelope != "" || !hasID && !hasChoice) {
		return
	}
	var members strings.Builder
	members.Grow(128)
	doc.Each(func(key string, v jsonscan.Value) {
		if (key == "id" || key == "object" || key == "created" || key == "created_at" || key == "model") && keepable(v) {
			for _, part := range [...]string{`"`, key, `":`, v.Raw, ","} {
				members.WriteString(part)
			}
			if key == "id" && hasID {
				written := members.String()
				s.id = raw(written[len(written)-len(v.Raw)-len(",") : len(written)-len(",")])
			}
		}
	})
	s.envelope = raw(members.String())
}

// Carry returns a chunk that holds only a choice's ending.
func (s *chatWriter) Carry(c *Choice, end normalize.Ending, usage, invocation []byte) frame.Frame {
	members := inline(invocation)
	if usage != nil {
		members = `,"usage":` + raw(usage) + members
	}
	return unnamed(jsonfmt.Sprintf(`{%s"choices":[%s]%s}`, s.envelope, s.closingChoice(c, end), members))
}

// KeepAlive has the role if none has been sent, since LangChain takes that from the first delta.
func (s *chatWriter) KeepAlive(k KeepAlive) frame.Frame {
	if s.envelope == "" && len(k.Envelope) > 0 {
		s.keepEnvelope(jsonscan.Value{Raw: string(jsonfmt.Sprintf(`{%s"choices":[]}`, raw(k.Envelope)))}, true)
	}
	var choice raw
	switch {
	case s.legacy:
		choice = `{"index":0,"text":"","finish_reason":null}`
	case !s.firstHasRole:
		choice, s.firstHasRole, s.roleCameEarly = `{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}`, true, true
	case k.Caller.CountsOnlyContent:
		choice = `{"index":0,"delta":{"content":""},"finish_reason":null}`
	default:
		choice = `{"index":0,"delta":{},"finish_reason":null}`
	}
	return unnamed(jsonfmt.Sprintf(`{%s"choices":[%s]}`, s.envelope, choice))
}

func (s *chatWriter) Ahead() bool { return s.roleCameEarly }

// Revise takes out the role. OpenAI's Python SDK would join the second role to the first.
func (s *chatWriter) Revise(edits *splice.Edits, chunk jsonscan.Value) {
	if delta := chunk.Get("choices.0.delta"); delta.Member("role").Exists() {
		edits.Remove(delta, "role")
		s.roleCameEarly = false
	}
}

func (s *chatWriter) closingChoice(c *Choice, end normalize.Ending) raw {
	var part, native raw = `"delta":{}`, ""
	switch {
	case s.legacy:
		part = `"text":""`
	case !s.sentRole(c.Index):
		part = `"delta":{"role":"assistant"}`
	}
	if end.Native != "" && (end.Native != end.Word || c.Native != "") {
		native = jsonfmt.Sprintf(`,%s:%s`, NativeKey, end.Native)
	}
	var reason raw = "null"
	if end.Word != "" {
		reason = jsonfmt.Sprintf("%s", end.Word)
	}
	return jsonfmt.Sprintf(`{"index":%d,%s,"finish_reason":%s%s}`, c.Index, part, reason, native)
}

func (s *chatWriter) Fail(p Problem) []frame.Frame {
	body, _ := s.ErrorBody(p)
	return []frame.Frame{{Data: body}}
}

func (s *chatWriter) Close(c Closing) []frame.Frame {
	s.envelope = cmp.Or(s.envelope, s.newEnvelope(c, "chat.completion.chunk"))
	var frames []frame.Frame
	if c.Text != "" {
		frames = append(frames, s.textChunk(c.choices()[0], c.Text))
	}
	var choices []raw
	for _, choice := range c.choices() {
		choices = append(choices, s.closingChoice(choice, normalize.Ending{Word: c.word("stop", "length")}))
	}
	frames = append(frames, unnamed(jsonfmt.Sprintf(`{%s"choices":%s%s}`, s.envelope, jsonfmt.Array(choices), inline(c.Invocation))))
	if c.WithUsage || c.providerUsage != "" {
		frames = append(frames, unnamed(jsonfmt.Sprintf(`{%s"choices":[],%s}`, s.envelope, chatUsage(c))))
	}
	return append(frames, unnamed(frame.Done))
}

func (s *chatWriter) textChunk(c *Choice, text string) frame.Frame {
	part := jsonfmt.Sprintf(`"delta":{"content":%s}`, text)
	if s.legacy {
		part = jsonfmt.Sprintf(`"text":%s`, text)
	} else if !s.sentRole(c.Index) {
		part = jsonfmt.Sprintf(`"delta":{"role":"assistant","content":%s}`, text)
		s.Sent(&Event{Marks: []Mark{{Choice: c, Role: true}}})
	}
	return unnamed(jsonfmt.Sprintf(`{%s"choices":[{"index":%d,%s,"finish_reason":null}]}`, s.envelope, c.Index, part))
}

func (a chat) newEnvelope(c Closing, object string) raw {
	if a.legacy {
		object = "text_completion"
	}
	return jsonfmt.Sprintf(`"id":%s,"object":%s,"created":%d,"model":%s,`, "chatcmpl-"+c.ID, object, c.Unix, c.Model)
}

func chatUsage(c Closing) raw {
	if c.providerUsage != "" {
		return `"usage":` + c.providerUsage
	}
	u := c.Usage
	return jsonfmt.Sprintf(`"usage":{"prompt_tokens":%d,"completion_tokens":%d,"total_tokens":%d}`, u.Input, u.Output, u.Input+u.Output)
}

func (a chat) EmptyBody(c Closing) []byte {
	part := jsonfmt.Sprintf(`"message":{"role":"assistant","content":%s,"refusal":null}`, c.Text)
	if a.legacy {
		part = jsonfmt.Sprintf(`"text":%s`, c.Text)
	}
	return []byte(jsonfmt.Sprintf(`{%s"choices":[{"index":0,%s,"logprobs":null,"finish_reason":%s}],%s%s}`,
		a.newEnvelope(c, "chat.completion"), part, c.word("stop", "length"), chatUsage(c), inline(c.Invocation)))
}

func (chat) ErrorBody(p Problem) ([]byte, [2]string) {
	return []byte(jsonfmt.Sprintf(`{"error":%s}`, openAIError(p))), [2]string{}
}

func openAIError(p Problem) raw {
	kind := byStatus(p.Status, map[int]string{400: "invalid_request_error", 401: "authentication_error", 500: "server_error"})
	return jsonfmt.Sprintf(`{"message":%s,"type":%s,"code":%s,"param":null%s}`, p.Message, kind, p.Code, inline(p.Invocation))
}

// OnlyReasons reports whether a chat chunk would say nothing without its reasons.
// Such a chunk is dropped rather than nulled: an empty delta inside a call makes
// OpenAI's Go client report the call as finished.
func OnlyReasons(chunk jsonscan.Value) bool {
	only := true
	chunk.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "id", "object", "created", "model", "system_fingerprint", "service_tier", "obfuscation", "provider":
		case "choices":
			for _, choice := range v.Items() {
				only = only && onlyReason(choice)
			}
		default:
			only = only && !hasContent(v)
		}
	})
	return only
}

func onlyReason(choice jsonscan.Value) bool {
	only := true
	choice.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "index", "finish_reason", NativeKey:
		default:
			only = only && !hasContent(v)
		}
	})
	return only
}
