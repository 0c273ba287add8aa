package proxy

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	brotli "github.com/molecule-man/go-brrr"

	"github.com/finishline/finishline/internal/fakellm"
)

type compressor interface {
	io.WriteCloser
	Flush() error
}

var encodings = map[string]string{"gzip": "gzip", "deflate": "deflate", "brotli": "br", "zstd": "zstd"}

// compressed returns the script with each part compressed and flushed, and one more part to end on.
func compressed(script fakellm.Script, encoding string) fakellm.Script {
	var out bytes.Buffer
	var w compressor
	switch encoding {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "deflate":
		w = zlib.NewWriter(&out)
	case "br":
		w = must(brotli.NewWriter(&out, 4))
	default:
		w = must(zstd.NewWriter(&out, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<16)))
	}
	var parts [][]byte
	for _, part := range script.Parts {
		must(w.Write(part))
		check(w.Flush())
		parts = append(parts, bytes.Clone(out.Next(out.Len())))
	}
	check(w.Close())
	parts = append(parts, out.Bytes())
	script.Parts, script.Header = parts, http.Header{"Content-Encoding": {encoding}}
	return script
}

func TestACompressedAnswerIsDecoded(t *testing.T) {
	each(t, encodings, func(t *testing.T, encoding string) {
		large := fakellm.Reply{Text: []string{"Hello", strings.Repeat("x", 200<<10)}}
		whole, refusal := says(large, false), plain(429, "slow down")
		stream, open := gated(compressed(says(large, true), encoding), 2)
		r := newRig(t, setup{scripts: scripts(compressed(whole, encoding), compressed(refusal, encoding), stream)})

		r.chat(false).wantBody(200, bodyOf(whole)).wantHeaders("Content-Encoding", headerStatus+": completed")
		r.chat(false).wantBody(429, "slow down").wantHeaders("Content-Encoding")
		a := r.stream().wantHeaders("Content-Encoding").until("Hello")
		open()
		a.finish().wantBody(200, bodyOf(says(large, true)))
	})
}

func TestACompressedAnswerThatGoesWrong(t *testing.T) {
	each(t, encodings, func(t *testing.T, encoding string) {
		stream, whole := compressed(says(hello, true), encoding), compressed(says(hello, false), encoding)
		whole.Parts = [][]byte{whole.Parts[0][:len(whole.Parts[0])/2]}
		bomb := compressed(says(fakellm.Reply{Text: []string{strings.Repeat("x", 1<<20)}}, false), encoding)
		r := newRig(t, setup{config: "max_body_bytes: 65536", scripts: scripts(
			stopsAfter(stream, 2, fakellm.Clean), whole, bomb, stopsAfter(stream, 2, fakellm.Hang),
		)})
		r.chat(true).wantCut("provider_error").wantText("Hello")
		r.chat(false).want(502, detail, "cut")
		r.chat(false).want(502, detail, "oversized")

		a := r.stream(headerInvocation + ": x").until("Hello")
		r.steer("x", "interrupt", "").want(200)
		a.finish().want(200).wantText("[DONE]")
	})
}

func TestAnEncodingIsKeptWhereItIsNotDecoded(t *testing.T) {
	t.Parallel()
	known, unknown := compressed(says(hello, false), "gzip"), says(hello, true)
	unknown.Header = http.Header{"Content-Encoding": {"other"}}
	r := newRig(t, setup{scripts: scripts(known, unknown)})
	r.get("/v1/models").wantBody(200, bodyOf(known)).wantHeaders("Content-Encoding: gzip")
	r.chat(true).wantBody(200, bodyOf(unknown)).wantHeaders("Content-Encoding: other")
}
