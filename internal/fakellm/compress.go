package fakellm

import (
	"bytes"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	brotli "github.com/molecule-man/go-brrr"
)

// Encodings are the content encodings that [Compress] knows.
var Encodings = []string{"gzip", "deflate", "br", "zstd"}

// Compress compresses and flushes each part, and adds one more part to end on.
func Compress(encoding string, parts ...[]byte) (compressed [][]byte) {
	var out bytes.Buffer
	var w interface {
		io.WriteCloser
		Flush() error
	}
	// With these options and a buffer to write to, nothing fails.
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "br":
		w, _ = brotli.NewWriter(&out, 4)
	default:
		w, _ = zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16))
	}
	for _, part := range parts {
		_, _ = w.Write(part)
		_ = w.Flush()
		compressed = append(compressed, bytes.Clone(out.Next(out.Len())))
	}
	_ = w.Close()
	return append(compressed, out.Bytes())
}

// Compressed returns a whole body in an encoding.
func Compressed(encoding, body string) string {
	return string(bytes.Join(Compress(encoding, []byte(body)), nil))
}
