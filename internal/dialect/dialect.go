// Package dialect holds one adapter for each wire API. An adapter reports what
// the wire said and writes what the proxy has to say. It never decides: the
// rules are in package normalize.
package dialect

import (
	"strings"
	"time"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// API is one wire API.
type API struct {
	Name            string        // the metric label
	StreamType      string        // the content type of its streams
	ReasonKey       string        // the member that holds an ending's word
	ToolWord        string        // its own word for the upgrade; "" if it has none
	NeedsTerminator bool          // its clients take a stream without the closing event as unfinished
	Rewrites        bool          // its reasons are OpenAI's, and get every repair on the wire
	Heartbeat       bool          // its clients ignore a comment line
	Terminator      []frame.Frame // what follows the provider's reason
	Filler          string        // if they do not, white space that they ignore between two frames
	Names           NamePaths
	// LooseReasoning says that clients take plain reasoning from any chunk, so that it
	// can leave before it is known which attempt will answer.
	LooseReasoning bool
	// Stores says that a provider keeps a response for later requests, unless it is told not to.
	Stores bool
	// EndsEmpty says that a turn with no output is a known way to end after a tool's result.
	EndsEmpty bool
	// KeepThinking, if set, says that signed reasoning is bound to the request that made it. It returns
	// the body that answered a correction, with the reasoning of the first answer in the place of its own.
	KeepThinking func(first, corrected []byte) []byte
	// Lifts says that a leaked call can be made a real one.
	Lifts bool
	// DropCalls, if set, takes the calls out of the object that holds a whole response's
	// reason. A stream of such an API can also end validly without its calls.
	DropCalls func(edits *splice.Edits, holder jsonscan.Value)
	// Varying names the top-level members that change from frame to
	// frame and, once they have had a value, have no bearing on how the rest is read.
	Varying []string
	// Pads says that a frame has a random number of spaces before its last brace.
	Pads bool
	// WriteCap, if set, gives the object that holds a reason the API's own ending for
	// a cap. Other servers imitate these APIs, and hide their caps.
	WriteCap func(edits *splice.Edits, holder jsonscan.Value)
	// Wrap, if set, adapts the framing of a stream whose events travel inside others.
	Wrap func(frame.Framing) frame.Framing
	// Declines, if set, reports whether a request to a path that the API claims is of
	// another API after all, and so is not to be inspected.
	Declines    func(path string, body jsonscan.Value) bool
	ReadRequest request.Reader
	// mendCalls, if set, edits the calls in a body or frame.
	mendCalls func(m *mends, edits *splice.Edits, doc jsonscan.Value)
	// NewOrder, if set, returns what puts the events of a stream in order before they are read.
	NewOrder func(r *Response) Joiner
	// Lifting, if set, makes the leaked calls of a response's one choice real. It returns what edits
	// the body, or the frames that are yet to leave, which have this much text.
	Lifting func(r *Response, sent Writer, unsentText int) Joiner
	Adapter
}

// NamePaths are where a body, and one of a stream's first events, name the response and its model.
type NamePaths struct{ ID, Model, EventID, EventModel string }

var plainNames = NamePaths{"id", "model", "id", "model"}

// namesIn returns the paths of an API whose opening event has the response as this member.
func namesIn(member string) NamePaths {
	return NamePaths{"id", "model", member + ".id", member + ".model"}
}

// Adapter reads and writes one API. It has no state of its own.
type Adapter interface {
	// Claims reports whether a POST to this path is a call of the API.
	Claims(path string) bool
	// Recognises reports whether a body or event could only be of the API.
	Recognises(name string, doc jsonscan.Value) bool
	// ReadBody reads a whole response into r and marks its endings in e. It
	// reports whether the body is of the API.
	ReadBody(r *Response, e *Event, body jsonscan.Value) bool
	// NewReader starts reading a streamed response into r.
	NewReader(r *Response) Reader
	// NewWriter starts a stream to a caller.
	NewWriter() Writer
	// ErrorBody writes one of the proxy's own errors, with a header to go with
	// it where the API has one.
	ErrorBody(p Problem) (body []byte, header [2]string)
	// EmptyBody writes a whole response that has an ending and no output.
	EmptyBody(c Closing) []byte
}

// Reader reads the stream of one attempt into its [Response].
type Reader interface {
	// Read adds a frame that has data to the response, and describes it in e.
	// It reports whether the frame is of the API.
	Read(e *Event, f *frame.Frame, doc jsonscan.Value) bool
}

// Writer follows the stream that the caller gets, and writes the ways to end it.
// It knows only what has been sent, so it can outlive an attempt.
type Writer interface {
	// Sent notes a provider's frame that has left for the caller.
	Sent(e *Event)
	// Fail returns the frames that make the API's clients raise an error.
	Fail(p Problem) []frame.Frame
	// Close returns the frames that end the stream validly from where it stands,
	// also if nothing has been sent.
	Close(c Closing) []frame.Frame
	// KeepAlive returns a frame that adds nothing to the response, and that clients take for
	// a sign of life. It has no data if there is no such frame where the stream stands.
	KeepAlive(k KeepAlive) frame.Frame
}

// Carrier is a [Writer] that can send a reason in a frame of its own.
type Carrier interface {
	// Carry returns that frame. usage, if it is not nil, is the JSON of the usage that goes with it.
	Carry(c *Choice, end normalize.Ending, usage, invocation []byte) frame.Frame
}

// Keeper is a [Writer] that keeps a part of what was sent.
type Keeper interface {
	// Kept returns how many bytes that is.
	Kept() int
}

// Mender is a [Writer] of an API whose closing event holds the whole response, and
// so can be wrong in itself.
type Mender interface {
	// Mend adds the edits that a closing event needs, and returns its new name if it
	// needs one. capped says that [API.WriteCap] has changed its status.
	Mend(edits *splice.Edits, event jsonscan.Value, capped bool) (name string)
	// Flawed reports whether a closing event is wrong in itself. unsent says that a finished
	// block is yet to be sent before it.
	Flawed(event jsonscan.Value, unsent bool) bool
}

// Reviser is a [Writer] whose keep-alive may say early what a held frame says.
type Reviser interface {
	// Ahead reports whether a keep-alive has done so, and that frame has not been sent.
	Ahead() bool
	// Revise adds the edits that keep a frame from saying it again.
	Revise(edits *splice.Edits, event jsonscan.Value)
}

// Problem is one of the proxy's own errors.
type Problem struct {
	Status     int
	Code       string
	Message    string
	Invocation []byte // JSON; nil if the call never became one
	Retryable  bool   // the same request may succeed if it is sent again
	Cut        bool   // the provider's stream stopped before its end
}

// KeepAlive describes a stream whose frames are being held back.
type KeepAlive struct {
	Envelope []byte // the provider's, from [Envelope]
	Caller   Caller
}

// Closing is an ending that the proxy makes.
type Closing struct {
	Length     bool      // end with length rather than stop
	Open       []*Choice // the choices to end; none means the first
	Text       string    // to add to the answer before it ends
	ID         string    // for a response that the provider has not named
	Model      string
	Unix       int64
	Usage      usage.Tokens
	WithUsage  bool // the caller asked for usage, where that is optional
	Invocation []byte

	// Where the closing stands for the provider's own ending, these keep what that said.
	providerUsage  raw    // see [Closing.KeepUsage]
	ProviderReason string // a word of class length, in an API that has its own words
}

// KeepUsage makes the closing repeat the usage of a chat chunk or an Anthropic event, if that has any.
func (c *Closing) KeepUsage(data []byte) {
	if object := jsonscan.Of(data).Member("usage"); object.IsObject() && hasContent(object) {
		c.providerUsage = raw(strings.Clone(object.Raw))
	}
}

// word picks the API's word for this ending.
func (c Closing) word(stop, length string) string {
	if c.Length {
		return length
	}
	return stop
}

// textIn returns format with the closing's text in it, or nothing if there is no text.
func (c Closing) textIn(format string) raw {
	if c.Text == "" {
		return ""
	}
	return jsonfmt.Sprintf(format, c.Text)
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

// NameAt returns a copy of the name at one of an API's [NamePaths], or "".
func NameAt(path string, data []byte) string {
	if path == "" {
		return ""
	}
	if id := jsonscan.Of(data).Get(path); keepable(id) {
		return strings.Clone(id.Text())
	}
	return ""
}

// TypeOf returns the content type of the stream that a request asks for.
func (api *API) TypeOf(r *request.Request) string {
	if r.Array {
		return frame.TypeJSON
	}
	return api.StreamType
}

// Framing returns a new framing for a response to r, or nil if that is not a stream.
func (api *API) Framing(r *request.Request, contentType string) frame.Framing {
	framing := frame.For(contentType, r.Array)
	if framing != nil && api.Wrap != nil {
		return api.Wrap(framing)
	}
	return framing
}

// Empty returns a valid response that has an ending and no output, whole or
// streamed as the request asked.
func (api *API) Empty(r *request.Request, c Closing) (contentType string, body []byte) {
	if !r.Stream {
		return frame.TypeJSON, api.EmptyBody(c)
	}
	c.WithUsage, contentType = r.AsksUsage, api.TypeOf(r)
	framing := api.Framing(r, contentType)
	for i, f := range api.NewWriter().Close(c) {
		body = framing.Append(body, f, i == 0)
	}
	return contentType, body
}
