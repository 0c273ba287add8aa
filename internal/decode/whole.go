package decode

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
)

// The errors of [Whole], beside those of corrupt data.
var (
	ErrTooLarge = errors.New("the decoded body is too large")
	ErrUnknown  = errors.New("the encoding is not one of gzip, deflate, br and zstd")
)

// maxLayers bounds the encodings of one body, each of which may cost a whole limit's work.
const maxLayers = 3

// Limit bounds the decoding of a whole body.
type Limit struct {
	Size int // the most bytes that are decoded
	// Reserve, if it is not nil, is told how much memory is needed as that grows. Its error ends the decoding.
	Reserve func(n int) error
}

// Whole undoes a Content-Encoding, which may be a list. It returns body itself if
// there is nothing to undo. With an error it returns what had been decoded until then.
func Whole(encodings string, body []byte, limit Limit) (plain []byte, err error) {
	layers := 0
	for _, name := range slices.Backward(strings.Split(encodings, ",")) {
		name = strings.TrimSpace(name)
		if name == "" || strings.EqualFold(name, "identity") {
			continue
		}
		layers++
		open := For(name)
		if open == nil || layers > maxLayers {
			return nil, ErrUnknown
		}
		body, err = undo(open, body, limit)
		if err != nil {
			break
		}
	}
	return body, err
}

func undo(open Decoder, body []byte, limit Limit) ([]byte, error) {
	reader, err := open(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	plain, err := io.ReadAll(io.LimitReader(&reserving{source: reader, reserve: limit.Reserve}, int64(limit.Size)+1))
	if len(plain) > limit.Size {
		return plain[:limit.Size], ErrTooLarge
	}
	return plain, err
}

// reserving is a reader that reserves memory for [io.ReadAll], which copies all its parts at the end.
type reserving struct {
	source  io.Reader
	reserve func(n int) error
	size    int
}

func (r *reserving) Read(p []byte) (int, error) {
	if r.reserve != nil {
		if err := r.reserve(2 * (r.size + len(p))); err != nil {
			return 0, err
		}
	}
	n, err := r.source.Read(p)
	r.size += n
	return n, err
}

// Request is a request's body, as the caller sent it and as it reads.
type Request struct {
	// Plain is the decoded body, or the caller's bytes if those could not be decoded.
	Plain []byte
	sent  []byte
}

// NewRequest decodes a body. After any error but those of its limit, the request can
// still be sent as it came.
func NewRequest(encodings string, body []byte, limit Limit) (Request, error) {
	if encodings == "" {
		return Request{Plain: body, sent: body}, nil
	}
	plain, err := Whole(encodings, body, limit)
	if err != nil {
		plain = body
	}
	return Request{Plain: plain, sent: body}, err
}

// Outgoing returns the bytes to send for body, which is Plain or an edited copy.
// For Plain they are the caller's own, and its Content-Encoding still applies.
func (r *Request) Outgoing(body []byte) (out []byte, edited bool) {
	if len(body) == len(r.Plain) && (len(body) == 0 || &body[0] == &r.Plain[0]) {
		return r.sent, false
	}
	return body, true
}
