// Package dialect holds one adapter for each wire API. An adapter reports what
// the wire said and spells what the proxy has to say. It never decides: the
// rules are in package normalize.
package dialect

import (
	"time"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// API is one wire API.
type API struct {
	Name       string // the metric label
	StreamType string // the content type of its streams
	ReasonKey  string // the member that holds an ending's word
	ToolWord   string // its own word for the upgrade; "" if it has none
	Rewrites   bool   // its reasons are OpenAI's, and get every repair on the wire
	Heartbeat  bool   // its clients ignore a comment line
	Adapter
}

// Adapter reads and writes one API. It has no state of its own.
type Adapter interface {
	// Claims reports whether a POST to this path is a call of the API.
	Claims(path string) bool
	// Recognises reports whether a body or event could only be of the API.
	Recognises(name string, doc jsonscan.Value) bool
	// ReadRequest fills r. The body may be anything.
	ReadRequest(r *Request, path, query string, body jsonscan.Value)
	// ReadBody reads a whole response into r and marks its endings in e. It
	// reports whether the body is of the API.
	ReadBody(r *Response, e *Event, body jsonscan.Value) bool
	// NewStream starts reading a streamed response into r.
	NewStream(r *Response) Stream
	// ErrorBody spells one of the proxy's own errors, with a header to go with
	// it where the API has one.
	ErrorBody(p Problem) (body []byte, header [2]string)
	// EmptyBody spells a whole response that has an ending and no output.
	EmptyBody(c Closing) []byte
}

// Stream reads one streamed response, and spells the ways to end it.
type Stream interface {
	// Read adds a frame that has data to the response, and describes it in e.
	// It reports whether the frame is of the API.
	Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool
	// Fail returns the frames that make the API's clients raise an error.
	Fail(p Problem) []frame.Frame
	// Close returns the frames that end the stream validly from where it stands,
	// also if nothing has been read.
	Close(c Closing) []frame.Frame
	// Terminator returns the frames that follow the provider's reason.
	Terminator() []frame.Frame
}

// Carrier is a [Stream] that can send a reason in a frame of its own.
type Carrier interface {
	Carry(c *Choice, end normalize.Ending, invocation []byte) frame.Frame
}

// Problem is one of the proxy's own errors.
type Problem struct {
	Status     int
	Code       string
	Message    string
	Invocation []byte // JSON; nil if the call never became one
}

// Closing is an ending that the proxy makes.
type Closing struct {
	Length     bool      // end with length rather than stop
	Open       []*Choice // the choices to end; none means the first
	ID         string    // for a response that the provider has not named
	Model      string
	Unix       int64
	Usage      usage.Tokens
	WithUsage  bool // the caller asked for usage, where that is optional
	Invocation []byte
}

// word picks the API's word for this ending.
func (c Closing) word(stop, length string) string {
	if c.Length {
		return length
	}
	return stop
}

func (c Closing) choices() []*Choice {
	if len(c.Open) == 0 {
		return []*Choice{{}}
	}
	return c.Open
}

func (c Closing) timestamp() string {
	return time.Unix(c.Unix, 0).UTC().Format(time.RFC3339)
}

// TypeOf returns the content type of the stream that a request asks for.
func (api *API) TypeOf(r *Request) string {
	if r.Array {
		return frame.TypeJSON
	}
	return api.StreamType
}
