package upstream

import (
	"errors"
	"io"
)

var errBadChunk = errors.New("the response's chunked encoding is broken")

// body takes a response's HTTP framing off its bytes, in place.
//
// fasthttp's body reader returns one chunk at a time, keeps a chunk's last bytes
// until the line end after them arrives, and cannot go on after a time-out. A
// relay needs all the events of one read, at once, with timers in between.
type body struct {
	state    bodyState
	left     int64 // of the body or the chunk
	digits   int   // in the chunk size so far
	overhead int   // framing bytes since the last data
}

type bodyState uint8

const (
	untilClose bodyState = iota
	sized
	chunkSize
	chunkExtension
	chunkData
	chunkEnd
	trailerStart
	trailerLine
	finished
)

// maxOverhead bounds a chunk's extensions and the trailers, which are dropped.
const maxOverhead = 64 << 10

// newBody takes a length as fasthttp gives it: -1 is chunked, -2 is unknown.
func newBody(length int) body {
	switch {
	case length == 0:
		return body{state: finished}
	case length > 0:
		return body{state: sized, left: int64(length)}
	case length == -1:
		return body{state: chunkSize}
	}
	return body{state: untilClose}
}

func (b *body) ended() bool { return b.state == finished }

// decode moves the data in p to its start. rest is what follows the body's end.
func (b *body) decode(p []byte) (data, rest []byte, err error) {
	if b.state == untilClose {
		return p, nil, nil
	}
	for rest = p; len(rest) > 0 && b.state != finished; {
		if b.state != sized && b.state != chunkData {
			if !b.frame(rest[0]) {
				return data, nil, errBadChunk
			}
			rest = rest[1:]
			continue
		}
		n := int(min(b.left, int64(len(rest))))
		if data == nil {
			data = rest[:n] // the first piece can stay where it is
		} else {
			data = append(data, rest[:n]...)
		}
		rest, b.overhead = rest[n:], 0
		b.left -= int64(n)
		if b.left == 0 && b.state == sized {
			b.state = finished
		} else if b.left == 0 {
			b.state = chunkEnd
		}
	}
	if b.state == finished {
		err = io.EOF
	}
	return data, rest, err
}

// frame takes one byte of chunk framing, and reports whether it is valid there.
func (b *body) frame(c byte) bool {
	b.overhead++
	if b.overhead > maxOverhead {
		return false
	}
	switch s := b.state; {
	case c == '\r':
		return s != chunkSize || b.endSize()
	case c == '\n':
		return b.endLine()
	case s == chunkSize:
		return b.sizeByte(c)
	case s == trailerStart:
		b.state = trailerLine
	}
	return b.state != chunkEnd
}

func (b *body) sizeByte(c byte) bool {
	const maxSize = 1 << 56
	switch {
	case c-'0' < 10:
		b.left = b.left<<4 | int64(c-'0')
	case (c|0x20)-'a' < 6:
		b.left = b.left<<4 | int64((c|0x20)-'a'+10)
	default:
		return (c == ';' || c == ' ' || c == '\t') && b.endSize()
	}
	b.digits++
	return b.left < maxSize
}

func (b *body) endSize() bool {
	b.state = chunkExtension
	return b.digits > 0
}

func (b *body) endLine() bool {
	switch b.state {
	case chunkSize, chunkExtension:
		b.state = chunkData
		if b.left == 0 {
			b.state = trailerStart
		}
		return b.digits > 0
	case chunkEnd:
		b.state, b.digits = chunkSize, 0
	case trailerLine:
		b.state = trailerStart
	default:
		b.state = finished
	}
	return true
}
