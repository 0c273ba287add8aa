// Package fakellm is a stand-in LLM provider for tests, the demo and the benchmark.
//
// A [Form] writes sample requests and responses in one API's wire format. A
// [Server] plays a [Script] for each request on loopback, faults included.
package fakellm

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
)

// Content types of the sample responses.
const (
	JSON        = "application/json"
	SSE         = "text/event-stream"
	NDJSON      = "application/x-ndjson"
	EventStream = "application/vnd.amazon.eventstream"
)

// Model is the model named by every sample request, and by default in replies.
const Model = "fake-model"

// Forms lists every wire form: the nine APIs, with Gemini in both framings.
var Forms = []*Form{Chat, Completions, Responses, Anthropic, Gemini, GeminiArray, Interactions, Cohere, Bedrock, Ollama}

// A Form is one wire format of one API.
type Form struct {
	Name string // unique among Forms
	API  string // as in the api metric label

	// The API's own words for the three common endings. Where it has no word
	// for a tool call, ToolWord equals StopWord; where it has no tool calls at
	// all, ToolWord is empty and a reply's Call is left out.
	StopWord, LengthWord, ToolWord string

	// StreamType is the content type of a stream. Whole bodies are JSON.
	StreamType string

	path       string
	streamPath string // empty when the request body alone asks for a stream
	request    string // the body, with $PROMPT, $MODEL and $STREAM where their JSON goes
	whole      func(Reply) string
	stream     func(Reply, *Stream)
}

// A Reply is what the model said, independent of the wire format.
type Reply struct {
	ID    string // default "fake-1"
	Model string // default Model
	// Thought is reasoning that a stream has before its text, in the APIs that can be carried on.
	// Where the API signs reasoning, the signature is "sig-" and the ID.
	Thought []string
	Text    []string // a stream carries one piece a frame
	Call    *Call    // follows the text
	Ending  string   // the word on the wire; default the form's StopWord, even with a tool call
	Usage   Usage    // default 12 input tokens, and one output token a piece

	ItemID   string // follows the prefix in the ids of a Responses message and call; default "1"
	Unsigned bool   // chat gives Thought as reasoning_content, which has no signature
}

// A Call is a tool call for the client to run.
type Call struct {
	ID   string // default "call_1"
	Name string
	// Arguments are the pieces of a JSON object. APIs that carry arguments as
	// an object rather than a string need the pieces to add up to valid JSON.
	Arguments []string
}

// Usage counts tokens.
type Usage struct{ Input, Output int }

// A Stream is a streamed response, frame by frame.
type Stream struct {
	Frames [][]byte // each with its framing, so that they concatenate to the body
	Ending int      // index of the frame that carries the ending word
}

// Bytes returns the whole body of the stream.
func (s Stream) Bytes() []byte { return bytes.Join(s.Frames, nil) }

// Path returns the request path, with its query, at the provider's host.
func (f *Form) Path(stream bool) string {
	if stream && f.streamPath != "" {
		return f.streamPath
	}
	return f.path
}

// Request returns a request body with prompt as its one user message.
func (f *Form) Request(prompt string, stream bool) []byte {
	return []byte(strings.NewReplacer("$PROMPT", Quote(prompt), "$MODEL", Quote(Model), "$STREAM", fmt.Sprint(stream)).Replace(f.request))
}

// ContentType returns the content type of a response.
func (f *Form) ContentType(stream bool) string {
	if stream {
		return f.StreamType
	}
	return JSON
}

// Whole returns r as a response body that is not streamed.
func (f *Form) Whole(r Reply) []byte { return []byte(f.whole(f.withDefaults(r))) }

// Stream returns r as a streamed response.
func (f *Form) Stream(r Reply) Stream {
	var s Stream
	f.stream(f.withDefaults(r), &s)
	return s
}

// Script returns a script that serves r at once and ends cleanly.
func (f *Form) Script(r Reply, stream bool) Script {
	if stream {
		return Script{ContentType: f.StreamType, Parts: f.Stream(r).Frames}
	}
	return Script{ContentType: JSON, Parts: [][]byte{f.Whole(r)}, Sized: true}
}

func (f *Form) withDefaults(r Reply) Reply {
	r.ID = cmp.Or(r.ID, "fake-1")
	r.ItemID = cmp.Or(r.ItemID, "1")
	r.Model = cmp.Or(r.Model, Model)
	r.Ending = cmp.Or(r.Ending, f.StopWord)
	pieces := len(r.Text)
	if r.Call != nil {
		call := *r.Call
		call.ID = cmp.Or(call.ID, "call_1")
		r.Call = &call
		pieces += len(call.Arguments)
	}
	r.Usage = cmp.Or(r.Usage, Usage{Input: 12, Output: pieces})
	return r
}

func (r Reply) signature() string { return Quote("sig-" + r.ID) }

func (r Reply) text() string { return strings.Join(r.Text, "") }

func (c *Call) arguments() string { return strings.Join(c.Arguments, "") }

// object returns the arguments for APIs that embed them as JSON.
func (c *Call) object() string { return cmp.Or(c.arguments(), "{}") }

func (u Usage) total() int { return u.Input + u.Output }

func (s *Stream) addf(format string, args ...any) {
	s.Frames = append(s.Frames, fmt.Appendf(nil, format, args...))
}

// event adds a named server-sent event whose data repeats the name under key.
// members are the data's other members, each with a leading comma.
func (s *Stream) event(key, name, members string) {
	s.addf("event: %s\ndata: {%q:%q%s}\n\n", name, key, name, members)
}

// markEnding records that the last frame added carries the ending.
func (s *Stream) markEnding() { s.Ending = len(s.Frames) - 1 }

// Quote returns s as a JSON string. Like providers, it leaves <, > and & alone.
func Quote(s string) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	_ = enc.Encode(s) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}
