// Package frame splits a response stream into frames, and writes frames, for each
// framing that an LLM API uses. It does not read what a frame says.
package frame

import (
	"bytes"
	"reflect"
	"strings"
)

// Frame is one unit of a stream. Its slices may point into the stream's bytes.
type Frame struct {
	Raw   []byte // every byte of the frame
	Name  []byte // the event's name, where the framing has one
	Data  []byte // the payload; nil for a comment or white space
	Fault bool   // the framing marks it as an error, as an AWS exception header does
	Last  bool   // the framing ends the stream here, as a JSON array's closing bracket does
	Bare  bool   // in server-sent events, it is to be written as its data alone
}

// DataOffset returns the offset of Data in Raw, if it lies there. A payload of several lines is a copy.
func (f *Frame) DataOffset() (offset int, inside bool) {
	offset = cap(f.Raw) - cap(f.Data)
	return offset, offset >= 0 && offset < len(f.Raw) && len(f.Data) > 0 && &f.Raw[offset] == &f.Data[0]
}

// Corrupt is what [Framing.Split] returns for bytes that can never be a frame.
const Corrupt = -1

// Framing reads and writes the frames of one stream.
type Framing interface {
	// Split returns the length of the first frame in buf, 0 if it is not yet
	// complete, or Corrupt. After a 0 the next call passes the same bytes and more.
	Split(buf []byte) int
	// Parse reads a frame that Split found.
	Parse(raw []byte) Frame
	// Rest reads what was left when the stream ended. If that lacks only its
	// terminator, Rest returns the frame and the bytes that would complete it, and
	// the next Split starts afresh.
	Rest(raw []byte) (f Frame, missing string, ok bool)
	// AppendEdited appends the frame raw with data as its payload. A frame
	// that has no payload is appended unchanged.
	AppendEdited(dst, raw, data []byte) []byte
	// Append appends a new frame. first is true for the first frame of a stream.
	Append(dst []byte, f Frame, first bool) []byte
}

// Content types of the framings.
const (
	TypeSSE         = "text/event-stream"
	TypeLines       = "application/x-ndjson"
	TypeEventStream = "application/vnd.amazon.eventstream"
	TypeJSON        = "application/json"
)

// For returns a new Framing for a content type, or nil if that is not a stream.
// Plain JSON is a stream only if array is set.
func For(contentType string, array bool) Framing {
	media, _, _ := strings.Cut(contentType, ";")
	switch strings.ToLower(strings.TrimSpace(media)) {
	case TypeJSON:
		if array {
			return new(jsonArray)
		}
	case TypeSSE:
		return new(events)
	case TypeLines, "application/ndjson", "application/jsonl":
		return new(lines)
	case TypeEventStream:
		return eventStream{}
	}
	return nil
}

// Same reports whether two framings are of one kind.
func Same(a, b Framing) bool { return reflect.TypeOf(a) == reflect.TypeOf(b) }

// TakesComments reports whether a comment line may be put between f's frames.
func TakesComments(f Framing) bool {
	_, ok := f.(*events)
	return ok
}

// DataOffset returns the offset of f.Data in f.Raw. plain reports whether the payload
// is one line of text, which can be swapped for another without reframing it.
func DataOffset(framing Framing, f *Frame) (offset int, plain bool) {
	switch framing.(type) {
	case *events, *lines:
		offset, inside := f.DataOffset()
		return offset, inside && f.Raw[len(f.Raw)-1] == '\n' // a CR can be half of a line end
	}
	return 0, false
}

var bom = []byte("\ufeff")

// trim drops a byte order mark and white space, and returns nil if nothing is left.
func trim(raw []byte) []byte {
	if data := bytes.TrimSpace(bytes.TrimPrefix(raw, bom)); len(data) > 0 {
		return data
	}
	return nil
}

// replace appends raw with data in the place of old, which must be a slice of raw.
// If old is nil, raw is appended unchanged.
func replace(dst, raw, old, data []byte) []byte {
	if old == nil {
		return append(dst, raw...)
	}
	at := cap(raw) - cap(old)
	return append(append(append(dst, raw[:at]...), data...), raw[at+len(old):]...)
}
