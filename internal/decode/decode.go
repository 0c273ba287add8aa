// Package decode undoes content encodings.
package decode

import (
	"bufio"
	"errors"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	brotli "github.com/molecule-man/go-brrr"
)

// Decoder undoes a content encoding.
type Decoder func(io.Reader) (io.ReadCloser, error)

// For returns the decoder for a Content-Encoding, or nil if there is none.
func For(encoding string) Decoder {
	switch strings.ToLower(encoding) {
	case "gzip", "x-gzip":
		return func(r io.Reader) (io.ReadCloser, error) { return &members{source: bufio.NewReader(r)}, nil }
	case "deflate":
		return zlib.NewReader
	case "br":
		return func(r io.Reader) (io.ReadCloser, error) { return io.NopCloser(brotli.NewReader(r)), nil }
	case "zstd":
		return func(r io.Reader) (io.ReadCloser, error) {
			d, err := zstd.NewReader(r, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(zstdWindow))
			if err != nil {
				return nil, err
			}
			return d.IOReadCloser(), nil
		}
	}
	return nil
}

const (
	zstdWindow   = 8 << 20 // RFC 9659
	brotliWindow = 16 << 20
)

// Window returns how much of its output a decoder may keep, where that is more than a buffer's worth.
func Window(encoding string) int {
	switch strings.ToLower(encoding) {
	case "br":
		return brotliWindow
	case "zstd":
		return zstdWindow
	}
	return 0
}

// members reads gzip one member at a time. Left to itself, the reader keeps the
// end of each member until the next begins, and a server may send one an event.
type members struct {
	gzip   gzip.Reader
	source *bufio.Reader
	open   bool
}

func (m *members) Read(p []byte) (n int, err error) {
	for n == 0 && err == nil && len(p) > 0 {
		if !m.open {
			if err := m.gzip.Reset(m.source); err != nil {
				return 0, err
			}
			m.gzip.Multistream(false)
		}
		n, err = m.gzip.Read(p)
		m.open = !errors.Is(err, io.EOF)
		if !m.open {
			err = nil
		}
	}
	return n, err
}

func (*members) Close() error { return nil }
