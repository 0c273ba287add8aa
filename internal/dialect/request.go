package dialect

import (
	"cmp"
	"net/url"
	"strconv"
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

	caps       [2]jsonscan.Value
	capPath    string // where to add a cap; "" leaves the name to the provider's preset
	usagePath  string // the flag that asks for usage; "" if streams always have it
	transcript jsonscan.Value
	speaker    func(item jsonscan.Value) speaker
}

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
	body.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "model":
			r.Model = v.Text()
		case "stream":
			r.Stream = v.True()
		case transcript:
			r.transcript = v
		}
		each(key, v)
	})
}

// noteCap records the member that caps the output. It replaces one noted before,
// since of two members with one name the provider reads the last.
func (r *Request) noteCap(v jsonscan.Value) { r.noteCaps(v, jsonscan.Value{}) }

// noteCaps is [Request.noteCap] for a cap that has two names. The first rules.
func (r *Request) noteCaps(first, second jsonscan.Value) {
	r.caps = [...]jsonscan.Value{first, second}
	r.Cap = cmp.Or(max(capIn(first), 0), max(capIn(second), 0))
}

// capIn reads a cap. Protobuf's JSON and lenient servers take a number in quotes.
func capIn(v jsonscan.Value) int64 {
	if v.IsString() {
		v.Raw = v.Text()
	}
	return v.Int()
}

// capAbove returns the lowest cap that leaves room beyond a thinking budget, or 0
// if there is no budget.
func capAbove(budget jsonscan.Value) int64 {
	if n := count(budget); n > 0 {
		return n + 1
	}
	return 0
}

// Needs returns the least output that must be left for the request. It is never
// more than the request's own cap, which may rightly be below its thinking budget.
func (r *Request) Needs() int64 { return min(r.MinCap, cmp.Or(r.Cap, r.MinCap)) }

// A missing cap is added once fewer tokens than addCapBelow are left. A higher
// cap could be more than the model allows, and the provider would refuse it.
const addCapBelow = 4096

// LimitOutput returns the body with its output cap at most left, and updates
// r.Cap. field names a missing cap where the API has no one name for it.
func (r *Request) LimitOutput(body []byte, left int64, field string) []byte {
	number := strconv.FormatInt(left, 10)
	var edits splice.Edits
	for _, v := range r.caps {
		// Ollama takes a negative cap as none.
		if n := capIn(v); n > left || n < 0 && left < addCapBelow {
			edits.Replace(v, number)
		}
	}
	switch {
	case !edits.Empty():
		if r.Cap == 0 || r.Cap > left {
			r.Cap = left
		}
		return edits.Apply(nil, body)
	case r.Cap > 0 || r.caps[0].IsNumber() || r.caps[1].IsNumber() || left >= addCapBelow || !isObject(body):
		return body
	case r.capPath != "":
		field = r.capPath
	}
	r.Cap = left
	return splice.SetPath(body, field, number)
}

// AskUsage returns the body changed to ask for usage, and true, if the stream
// would not carry any.
func (r *Request) AskUsage(body []byte) ([]byte, bool) {
	if !r.Stream || r.AsksUsage || r.usagePath == "" || !isObject(body) {
		return body, false
	}
	return splice.SetPath(body, r.usagePath, "true"), true
}

func isObject(body []byte) bool {
	doc := jsonscan.Of(body)
	return doc.IsObject() && doc.Closed()
}

// speaker says who made an item of a transcript.
type speaker uint8

const (
	byOther     speaker = iota // the system, or a tool
	byUser                     // a person, starting a new turn
	byModel                    // one model call
	byModelPart                // one model call, together with its neighbours of this kind
)

// Iterations counts the model's messages since the user's last one.
func (r *Request) Iterations() (count int64) {
	previous := byOther
	for _, item := range r.transcript.Items() {
		who := r.speaker(item)
		switch {
		case who == byUser:
			count = 0
		case who == byModel, who == byModelPart && previous != byModelPart:
			count++
		}
		previous = who
	}
	return count
}

// byRole reads a message of the APIs that have user and assistant roles. Some
// send tool results as the user, in a content block.
func byRole(message jsonscan.Value) speaker {
	switch message.Get("role").Text() {
	case "assistant":
		return byModel
	case "user":
		for _, block := range message.Member("content").Items() {
			if strings.HasSuffix(block.Get("type").Text(), "tool_result") || block.Get("toolResult").Exists() {
				return byOther
			}
		}
		return byUser
	}
	return byOther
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
