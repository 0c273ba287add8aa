package frame

import (
	"bytes"
	"encoding/binary"

	"github.com/finishline/finishline/sse"
)

// TypeOf returns the content type for which [For] gives a framing like f, or "" for nil.
func TypeOf(f Framing) string {
	switch f.(type) {
	case *events:
		return TypeSSE
	case *lines:
		return TypeLines
	case *jsonArray:
		return TypeJSON
	case eventStream, chunks:
		return TypeEventStream
	}
	return ""
}

// A Skipper finds the end of one frame that is too large to keep. Each call takes the next
// bytes, and returns how many of them belong to the frame, and whether it ends there.
type Skipper func(p []byte) (n int, ended bool)

// Skip returns the skipper for the rest of a frame of f's kind. start is what has come of
// it, in which [Framing.Split] has found no end. A corrupt frame never ends.
func Skip(f Framing, start []byte) Skipper {
	var skip Skipper
	switch TypeOf(f) {
	case TypeSSE:
		skip = skipEvent()
	case TypeLines:
		skip = skipLine
	case TypeJSON:
		skip = skipObject()
	default:
		return skipMessage(start)
	}
	skip(start)
	return skip
}

func skipEvent() Skipper {
	var last []byte // the last byte of text, and the line ends after it
	return func(p []byte) (int, bool) {
		before := len(last)
		last = append(last, p...)
		if n := new(sse.Splitter).Split(last); n > 0 {
			return n - before, true
		}
		last = bytes.Clone(last[max(len(bytes.TrimRight(last, "\r\n"))-1, 0):])
		return len(p), false
	}
}

func skipLine(p []byte) (int, bool) {
	if at := bytes.IndexByte(p, '\n'); at >= 0 {
		return at + 1, true
	}
	return len(p), false
}

func skipObject() Skipper {
	var array jsonArray
	return func(p []byte) (int, bool) {
		array.scanned = 0
		if n := array.Split(p); n > 0 {
			return n, true
		}
		return len(p), false
	}
}

func skipMessage(start []byte) Skipper {
	if len(start) < preludeSize || (eventStream{}).Split(start) == Corrupt {
		return func(p []byte) (int, bool) { return len(p), false }
	}
	left := int64(binary.BigEndian.Uint32(start)) - int64(len(start))
	return func(p []byte) (int, bool) {
		n := min(left, int64(len(p)))
		left -= n
		return int(n), left == 0
	}
}
