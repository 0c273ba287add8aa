package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

var encodings = map[string]string{"gzip": "gzip", "deflate": "deflate", "brotli": "br", "zstd": "zstd"}

// compressed returns the script with each part compressed and flushed, and one more part to end on.
func compressed(script fakellm.Script, encoding string) fakellm.Script {
	script.Parts, script.Header = fakellm.Compress(encoding, script.Parts...), http.Header{"Content-Encoding": {encoding}}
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
