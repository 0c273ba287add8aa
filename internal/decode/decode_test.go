package decode

import (
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	brotli "github.com/molecule-man/go-brrr"

	"github.com/finishline/finishline/internal/fakellm"
)

func compress(text string, open func(io.Writer) io.WriteCloser) []byte {
	var out bytes.Buffer
	w := open(&out)
	must(io.WriteString(w, text))
	check(w.Close())
	return out.Bytes()
}

func decompress(encoding string, data []byte) (string, error) {
	r, err := For(encoding)(bytes.NewReader(data))
	if err != nil {
		return "", err
	}
	defer r.Close()
	text, err := io.ReadAll(r)
	return string(text), err
}

func TestDecodersUndoAnEncodingAndNoticeACut(t *testing.T) {
	text := strings.Repeat("a finished answer ", 100)
	gzipped := func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) }
	for encoding, open := range map[string]func(io.Writer) io.WriteCloser{
		"GZIP":    gzipped,
		"x-gzip":  gzipped,
		"deflate": func(w io.Writer) io.WriteCloser { return zlib.NewWriter(w) },
		"br":      func(w io.Writer) io.WriteCloser { return must(brotli.NewWriter(w, 4)) },
		"zstd":    func(w io.Writer) io.WriteCloser { return must(zstd.NewWriter(w)) },
	} {
		data := compress(text, open)
		if got, err := decompress(encoding, data); got != text || err != nil {
			t.Errorf("%s: got %.40q, %v", encoding, got, err)
		}
		for n := 1; n < len(data); n++ {
			if _, err := decompress(encoding, data[:n]); err == nil || errors.Is(err, io.EOF) {
				t.Errorf("%s: %d of %d bytes end with %v", encoding, n, len(data), err)
			}
		}
	}
}

func TestOtherEncodingsHaveNoDecoder(t *testing.T) {
	for _, encoding := range []string{"", "identity", "compress", "gzip, br"} {
		if For(encoding) != nil {
			t.Errorf("%q has one", encoding)
		}
	}
}

func TestZstdRefusesAWindowThatWouldTakeMuchMemory(t *testing.T) {
	const headerWith16MiB = "\x28\xb5\x2f\xfd\x00\x70"
	if _, err := decompress("zstd", []byte(headerWith16MiB+"\x01\x00\x00")); !errors.Is(err, zstd.ErrWindowSizeExceeded) {
		t.Errorf("got %v", err)
	}
}

func TestEachGzipMemberIsGivenAtOnce(t *testing.T) {
	source := new(bytes.Buffer)
	reader := must(For("gzip")(readerFunc(func(p []byte) (int, error) {
		if source.Len() == 0 {
			t.Fatal("it waits for the next member")
		}
		return source.Read(p)
	})))
	for _, event := range []string{"one", "two"} {
		w := gzip.NewWriter(source)
		must(io.WriteString(w, event))
		check(w.Close())
		if p := make([]byte, 16); string(p[:must(reader.Read(p))]) != event {
			t.Errorf("got %q, want %q", p, event)
		}
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// trickle is a body that comes a byte at a time, with a time-out before each.
type trickle struct {
	data    []byte
	end     error
	timeOut bool
}

func (s *trickle) Next(time.Time) (next []byte, err error) {
	s.timeOut = !s.timeOut
	switch {
	case s.timeOut:
		return nil, os.ErrDeadlineExceeded
	case len(s.data) == 0:
		return nil, s.end
	}
	next, s.data = s.data[:1], s.data[1:]
	return next, nil
}

func TestABodyGoesOnAfterEveryTimeOut(t *testing.T) {
	const text = "some text, and then some more text"
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	must(io.WriteString(w, text))
	check(w.Close())
	reset := errors.New("reset")
	for want, source := range map[error]*trickle{
		io.EOF: {data: compressed.Bytes(), end: io.EOF},
		reset:  {data: compressed.Bytes()[:compressed.Len()-2], end: reset},
	} {
		body, size := NewBody(source, For("gzip")), len(source.data)
		var got []byte
		var err error
		timeOuts := -1
		for ; err == nil || errors.Is(err, os.ErrDeadlineExceeded); timeOuts++ {
			var data []byte
			data, err = body.Next(time.Time{})
			got = append(got, data...)
		}
		body.Close()
		if string(got) != text || !errors.Is(err, want) || timeOuts < size {
			t.Errorf("got %q and %v after %d time-outs, want %v", got, err, timeOuts, want)
		}
	}
	waiting := NewBody(&trickle{data: compressed.Bytes()}, For("gzip"))
	if _, err := waiting.Next(time.Time{}); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("got %v, want a time-out", err)
	}
	waiting.Close() // it must return, though the decompressor is in a read
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func FuzzWhole(f *testing.F) {
	for _, encoding := range fakellm.Encodings {
		f.Add(encoding, []byte(fakellm.Compressed(encoding, "a body")))
	}
	f.Add("gzip, br", []byte(fakellm.Compressed("br", fakellm.Compressed("gzip", "a body"))))
	f.Fuzz(func(t *testing.T, encodings string, body []byte) {
		const limit = 1 << 10
		r, err := NewRequest(encodings, body, Limit{Size: limit})
		if out, edited := r.Outgoing(r.Plain); edited || !bytes.Equal(out, body) || len(r.Plain) > max(limit, len(body)) {
			t.Errorf("%d bytes were decoded (%v), and %q would be sent", len(r.Plain), err, out)
		}
	})
}
