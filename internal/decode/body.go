package decode

import (
	"errors"
	"io"
	"iter"
	"os"
	"time"
)

// Source is a compressed body. A read that times out can be tried again.
type Source interface {
	Next(until time.Time) ([]byte, error)
}

// Body is a decoded [Source], whose reads can also time out and be tried again.
// A decompressor cannot go on after an error, so it runs as a coroutine that is
// suspended at each time-out.
type Body struct {
	resume func() ([]byte, error, bool)
	stop   func()
	until  time.Time
	size   int
	err    error // that ended the body
}

// NewBody starts to decode a body. It must be closed.
func NewBody(source Source, open Decoder) *Body {
	b := new(Body)
	b.resume, b.stop = iter.Pull2(func(yield func([]byte, error) bool) {
		in := &feeder{source: source, until: &b.until, yield: yield}
		reader, err := open(in)
		if err == nil {
			defer reader.Close()
		}
		for decoded := make([]byte, 16<<10); err == nil; {
			var n int
			n, err = reader.Read(decoded)
			if n > 0 && (in.stopped || !yield(decoded[:n], nil)) {
				return
			}
		}
		b.err = err
		if in.err != nil && !errors.Is(in.err, io.EOF) {
			b.err = in.err // it says more than what the decompressor made of it
		}
	})
	return b
}

// Next returns the next decoded bytes, which are valid until the next call.
func (b *Body) Next(until time.Time) ([]byte, error) {
	b.until = until
	if data, err, more := b.resume(); more {
		b.size += len(data)
		return data, err
	}
	return nil, b.err
}

// Size returns how many bytes have been decoded.
func (b *Body) Size() int { return b.size }

// Buffered reports false: a decompressor does not say whether it needs more input.
func (*Body) Buffered() bool { return false }

// Close frees the decompressor.
func (b *Body) Close() { b.stop() }

// feeder gives a decompressor the source's bytes.
type feeder struct {
	source  Source
	until   *time.Time
	yield   func([]byte, error) bool
	rest    []byte
	err     error
	stopped bool
}

func (f *feeder) Read(p []byte) (int, error) {
	for len(f.rest) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		f.rest, f.err = f.source.Next(*f.until)
		if errors.Is(f.err, os.ErrDeadlineExceeded) {
			f.stopped = !f.yield(nil, f.err)
			if !f.stopped {
				f.err = nil
			}
		}
	}
	n := copy(p, f.rest)
	f.rest = f.rest[n:]
	return n, nil
}
