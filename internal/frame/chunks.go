package frame

import (
	"encoding/base64"

	"github.com/finishline/finishline/internal/jsonscan"
)

// chunks is an event stream in which Bedrock carries a model's own events, each as
// base64 in a frame named "chunk". Any other frame is read as it is.
type chunks struct{ eventStream }

const chunkName = "chunk"

// InChunks returns a framing whose frames are the events inside Bedrock's chunks.
// Any framing but an AWS event stream is returned as it is.
func InChunks(f Framing) Framing {
	if outer, ok := f.(eventStream); ok {
		return chunks{outer}
	}
	return f
}

// Parse gives a chunk no name, and its Data in memory of its own.
func (c chunks) Parse(raw []byte) Frame {
	f := c.eventStream.Parse(raw)
	if event, ok := eventIn(&f); ok {
		f.Name, f.Data = nil, event
	}
	return f
}

func eventIn(f *Frame) (event []byte, ok bool) {
	if f.Fault || string(f.Name) != chunkName {
		return nil, false
	}
	event, err := base64.StdEncoding.DecodeString(jsonscan.Of(f.Data).Member("bytes").Text())
	return event, err == nil && len(event) > 0
}

func (c chunks) AppendEdited(dst, raw, data []byte) []byte {
	outer := c.eventStream.Parse(raw)
	if _, ok := eventIn(&outer); ok {
		data = chunkOf(data)
	}
	return c.eventStream.AppendEdited(dst, raw, data)
}

func (c chunks) Append(dst []byte, f Frame, first bool) []byte {
	if !f.Fault && f.Data != nil {
		f.Name, f.Data = []byte(chunkName), chunkOf(f.Data)
	}
	return c.eventStream.Append(dst, f, first)
}

func chunkOf(event []byte) []byte {
	return append(base64.StdEncoding.AppendEncode([]byte(`{"bytes":"`), event), `"}`...)
}
