// Package request reads what the proxy needs to know of a request in any API, and makes
// the edits that limits and recovery call for.
package request

import (
	"net/url"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// Request is what the proxy needs to know of a request. Its strings and values
// point into the request's bytes.
type Request struct {
	Model         string
	Stream        bool
	Array         bool   // a JSON answer is a stream of array elements
	KeyHeader     string // where a key goes; "" is Authorization
	Cap           int64  // the output token cap, or 0
	MinCap        int64  // the lowest cap that the provider would accept
	StopSequences bool
	AsksUsage     bool // a stream is to carry usage, where that is optional
	Promise       Promise
	Storage       Storage

	// Completes says that the answer is the rest of a text, not a message, so that
	// white space alone is an answer.
	Completes bool

	LegacyTools bool // its tools are in OpenAI's old functions member

	Unreadable bool // the body is not one JSON object, though a provider may make sense of it

	zeroIsCap         bool // a cap of 0 asks for no output
	addsTools         bool // its messages can add tools
	prefillFlags      bool // a server goes on from its last message only if vLLM's flags say so
	forcesCall        bool // in an API that has no tool_choice
	toolsInInput      bool // its transcript may describe some
	modelInBody       bool
	tools, toolChoice jsonscan.Value
	lastItem          jsonscan.Value // of the transcript
	minTokens         jsonscan.Value // vLLM's least output, which must not be above the cap
	caps              [maxCaps]jsonscan.Value
	capHolder         jsonscan.Value // the object that has the caps
	capPath           string         // where to add a cap; "" leaves the name to the provider's preset
	usagePath         string         // the flag that asks for usage; "" if streams always have it
	transcript        jsonscan.Value
	appendTurns       func(body []byte, text, question string) []byte // for an API whose transcript is not messages
	speaker           func(item jsonscan.Value) speaker
}

// A Reader fills r from a request of its API. The body may be anything.
type Reader func(r *Request, path, query string, body jsonscan.Value)

// Detached returns the part of r that says how to answer, none of which points
// into the request's bytes.
func (r *Request) Detached() Request {
	return Request{Stream: r.Stream, Array: r.Array, KeyHeader: r.KeyHeader, AsksUsage: r.AsksUsage}
}

// Promise is a request's demand for JSON.
type Promise struct {
	Asked   bool
	Schema  string // "" asks only for well-formed JSON
	OpenAPI bool   // Schema is in Gemini's subset of OpenAPI
	Prefix  string // the start of the answer, if the request gave that
}

func promised(schema jsonscan.Value) Promise {
	if !schema.IsObject() {
		return Promise{Asked: true}
	}
	return Promise{Asked: true, Schema: schema.Raw}
}

// readMembers reads the members that most APIs name alike, in one walk of the
// body. It then passes every member to each, which may read one of those differently.
func (r *Request) readMembers(body jsonscan.Value, transcript string, each func(key string, v jsonscan.Value)) {
	r.readTranscript(body, transcript, func(key string, v jsonscan.Value) {
		switch key {
		case "model":
			r.Model, r.modelInBody = v.Text(), true
		case "stream":
			r.Stream = v.True()
		}
		each(key, v)
	})
}

// readTranscript finds the member that holds the transcript, and passes every member to each.
func (r *Request) readTranscript(body jsonscan.Value, transcript string, each func(key string, v jsonscan.Value)) {
	var last jsonscan.Value
	r.Unreadable = !body.EachWithLast(&last, func(key string, v jsonscan.Value) {
		if key == transcript {
			r.transcript, r.lastItem = v, jsonscan.Value{}
			if v.IsArray() {
				r.lastItem = last
			}
		}
		r.Storage.note(key, v)
		each(key, v)
	})
}

// CarriesUsage reports whether a stream for the request has usage in it.
func (r *Request) CarriesUsage() bool { return r.AsksUsage || r.usagePath == "" }

// AskUsage returns the body changed to ask for usage, and true, if the stream
// would not carry any.
func (r *Request) AskUsage(body []byte) ([]byte, bool) {
	if !r.Stream || r.CarriesUsage() || !isObject(body) {
		return body, false
	}
	return splice.SetPath(body, r.usagePath, "true"), true
}

func isObject(body []byte) bool {
	doc := jsonscan.Of(body)
	return doc.IsObject() && doc.Closed()
}

// modelInPath returns the decoded text between the last marker and the last end.
func modelInPath(path, marker, end string) string {
	path = path[:max(strings.LastIndex(path, end), 0)]
	at := strings.LastIndex(path, marker)
	if at < 0 {
		return ""
	}
	model := path[at+len(marker):]
	if decoded, err := url.PathUnescape(model); err == nil {
		return decoded
	}
	return model
}
