package proxy

import (
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const capped = `{"model":"fake-model","max_tokens":9000,"messages":[]}`

func (r *rig) wantSent(i int, body, encoding string) {
	r.t.Helper()
	equal(r.t, "the provider's body", string(r.received(i).Body), body)
	equal(r.t, "its encoding", strings.Join(r.received(i).Header.Values("Content-Encoding"), "|"), encoding)
}

func TestACompressedRequestIsRead(t *testing.T) {
	each(t, encodings, func(t *testing.T, encoding string) {
		r := newRig(t, setup{config: "providers: {p: {base_url: $URL, models: [fake-*]}, q: {base_url: $URL, models: [other]}}"})
		body, label := fakellm.Compressed(encoding, capped), "Content-Encoding: "+encoding

		r.post(chatPath, body, label, asX, "Finishline-Max-Output-Tokens: 20000").want(200)
		r.wantSent(0, body, encoding)
		r.wantInvocation("x", "messages.0.model", "fake-model", "messages.0.provider", "p")

		r.post(chatPath, body, label, "Finishline-Max-Output-Tokens: 100").want(200)
		r.wantSent(1, strings.Replace(capped, "9000", "100", 1), "")

		r.post("/v1/embeddings", body, label).want(200)
		r.wantSent(2, body, encoding)
	})
}

func TestARequestInSeveralEncodingsIsRead(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: "limits: {max_output_tokens: 100}"})
	body := fakellm.Compressed("zstd", fakellm.Compressed("gzip", capped))
	for i, headers := range [][]string{
		{"Content-Encoding: GZIP , identity,zstd"},
		{"Content-Encoding: gzip", "content-encoding: zstd"},
	} {
		r.post(chatPath, body, headers...).want(200)
		r.wantSent(i, strings.Replace(capped, "9000", "100", 1), "")
	}
}

func TestACompressedRequestMustFitOnceDecoded(t *testing.T) {
	each(t, encodings, func(t *testing.T, encoding string) {
		r := newRig(t, setup{config: "max_body_bytes: 65536"})
		for size, status := range map[int]int{65536: 200, 65537: 413, 8 << 20: 413} {
			body := fakellm.Compressed(encoding, capped+strings.Repeat(" ", size-len(capped)))
			r.post(chatPath, body, "Content-Encoding: "+encoding).want(status)
		}
		r.wantRequests(1)
	})
}

func TestARequestThatCannotBeDecodedEscapesNoLimit(t *testing.T) {
	type bad struct {
		encoding, body string
		status         int
	}
	sound := fakellm.Compressed("gzip", capped)
	each(t, map[string]bad{
		"unlabelled":      {"identity", sound, 400},
		"UTF-16":          {"identity", "\xff\xfe" + strings.Join(strings.Split(capped, ""), "\x00") + "\x00", 400},
		"two objects":     {"identity", `{"model":"fake-model"} {}`, 400},
		"not JSON inside": {"gzip", fakellm.Compressed("gzip", `{model: 'fake-model'}`), 400},
		"cut":             {"gzip", sound[:len(sound)-4], 400},
		"trailing":        {"gzip", sound + "and more", 400},
		"garbage":         {"zstd", sound, 400},
		"unknown":         {"lz4", sound, 415},
		"nested":          {"gzip, gzip, gzip, gzip", fakellm.Compressed("gzip", fakellm.Compressed("gzip", fakellm.Compressed("gzip", sound))), 415},
	}, func(t *testing.T, c bad) {
		r, label := newRig(t, setup{}), "Content-Encoding: "+c.encoding
		r.post(chatPath, c.body, label, headerInvocation+": free").want(200)
		r.wantSent(0, c.body, c.encoding)

		r.post(chatPath, c.body, label, "Finishline-Max-Iterations: 5").want(c.status, "error.code", "invalid_encoding")
		r.chat(false, asX, "Finishline-Max-Output-Tokens: 100").want(200)
		r.post(chatPath, c.body, label, asX).want(c.status, "error.code", "invalid_encoding")
		r.configure("limits: {max_output_tokens: 100}")
		check(r.Reload())
		r.post(chatPath, c.body, label).want(c.status, "error.code", "invalid_encoding")
		r.wantRequests(2)
	})
}

func TestPlainJSONUnderAWrongEncodingIsRead(t *testing.T) {
	each(t, map[string]string{"unknown": "utf-8", "known": "gzip"}, func(t *testing.T, encoding string) {
		r := newRig(t, setup{})
		r.post(chatPath, capped, "Content-Encoding: "+encoding, "Finishline-Max-Output-Tokens: 100").want(200)
		r.wantSent(0, strings.Replace(capped, "9000", "100", 1), "")
	})
}
