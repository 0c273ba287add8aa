package proxy

import (
	"bytes"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/aws/smithy-go/eventstream"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	lentKey = "sk-ant-api03-Zq7/w+Xc4Vb8Nm1Lk5JhGf2Ds9Ap0Oi3Uy6Tr="
	// lenders serves one provider as p, and as o in observe mode.
	lenders = "log: {level: debug}\nproviders: {p: {base_url: $URL, api_key_env: LENT}, o: {base_url: $URL, api_key_env: LENT, observe: true}}\n"
)

var (
	lentKeyKinds = map[string]string{"random": lentKey, "wordy": "open-sesame"}
	// routes are the three ways through the proxy.
	routes = []string{"/p" + chatPath, "/o" + chatPath, "/p/v1/files"}
)

func lending(t *testing.T, key string, list ...fakellm.Script) *rig {
	return newRig(t, setup{config: lenders, env: map[string]string{"LENT": key}, scripts: list})
}

func stars(text string) string { return strings.Repeat("*", len(text)) }

func quoting(status int, contentType, body string) fakellm.Script {
	return fakellm.Script{Status: status, ContentType: contentType, Parts: slices.Collect(slices.Chunk([]byte(body), 7))}
}

func errorWith(quote string) string {
	return `{"error":{"message":"bad key ` + quote + `","code":"invalid_api_key"}}`
}

func TestAnErrorsBodyLosesTheLentKey(t *testing.T) {
	each(t, lentKeyKinds, func(t *testing.T, key string) {
		echoes := []string{key, url.QueryEscape(key), strings.ReplaceAll(key, "-", `\u002d`), key[:min(len(key), 20)]}
		var blanked []string
		for _, echo := range echoes {
			blanked = append(blanked, stars(echo))
		}
		for _, status := range []int{http.StatusOK, http.StatusUnauthorized, http.StatusServiceUnavailable} {
			script := quoting(status, fakellm.JSON, errorWith(strings.Join(echoes, " ")))
			list := scripts(script, jsonBody(bodyOf(script)))
			list[1].Status = status
			for _, encoding := range fakellm.Encodings {
				list = append(list, compressed(script, encoding))
			}
			r := lending(t, key, slices.Repeat(list, len(routes))...)
			for _, route := range routes {
				for range list {
					a := r.post(route, question(false), "Accept-Encoding: gzip").wantHeaders("Content-Encoding")
					a.wantBody(a.StatusCode, errorWith(strings.Join(blanked, " ")))
				}
			}
		}
	})
}

func awsException(message string) []byte {
	m := eventstream.Message{Payload: []byte(`{"message":"` + message + `"}`)}
	m.Headers.Set(":exception-type", eventstream.StringValue("validationException"))
	m.Headers.Set(":message-type", eventstream.StringValue("exception"))
	var out bytes.Buffer
	check(eventstream.NewEncoder().Encode(&out, m))
	return out.Bytes()
}

// errorEvent returns an error in the framing of a form's streams.
func errorEvent(form *fakellm.Form, quote string) string {
	switch form.StreamType {
	case fakellm.SSE:
		return "event: error\ndata: " + `{"type":"error","event_type":"error",` + errorWith(quote)[1:] + "\n\n"
	case fakellm.NDJSON:
		return `{"error":"bad key ` + quote + `"}` + "\n"
	case fakellm.JSON:
		return ",\r\n" + errorWith(quote)
	}
	return string(awsException("bad key " + quote))
}

func TestAnErrorEventOfEveryAPILosesTheLentKey(t *testing.T) {
	forms := formsByName()
	forms[fakellm.Invoke.Name] = fakellm.Invoke
	each(t, forms, func(t *testing.T, form *fakellm.Form) {
		for _, key := range lentKeyKinds {
			script := quoting(http.StatusOK, form.StreamType, string(form.Stream(hello).Frames[0])+errorEvent(form, key))
			r := lending(t, key, script)
			for _, path := range []string{"/p" + form.Path(true), "/o" + form.Path(true), "/p/v1/other"} {
				a := r.post(path, string(form.Request("Hi", true))).wantText(errorEvent(form, stars(key)))
				equal(t, "the key is in "+a.text, strings.Contains(a.text, key), false)
			}
		}
	})
}

func TestAKeySplitBetweenTwoReadsIsBlanked(t *testing.T) {
	each(t, lentKeyKinds, func(t *testing.T, key string) {
		const before = "data: {\"choices\":[{\"delta\":{\"content\":\"Hello\"}}]}\n\n" + `data: {"error":"`
		for _, route := range routes {
			for _, at := range []int{1, 6, len(key) - 1, len(key)} {
				parts := [][]byte{[]byte(before + key[:at]), []byte(key[at:] + "\"}\n\n")}
				script, open := gated(fakellm.Script{ContentType: fakellm.SSE, Parts: parts}, 1)
				r := lending(t, key, script)
				a := r.send(r.request(http.MethodPost, route, strings.NewReader(question(true)))).until("Hello")
				open()
				a.finish().wantText(before + stars(key) + "\"}\n\n")
			}
		}
	})
}

func TestAHeadLosesTheLentKey(t *testing.T) {
	each(t, lentKeyKinds, func(t *testing.T, key string) {
		echoes := func(key, escaped string) []string {
			return []string{"Location: /login?key=" + escaped, `Www-Authenticate: Bearer error="` + key + `"`, "Set-Cookie: k=" + key, "Authorization: Bearer " + key}
		}
		statuses := []int{http.StatusFound, http.StatusUnauthorized}
		if key == lentKey {
			statuses = append(statuses, http.StatusOK)
		}
		for _, status := range statuses {
			r := lending(t, key, failure(status, "x", echoes(key, url.QueryEscape(key))...))
			for _, route := range routes {
				r.post(route, question(false)).wantHeaders(echoes(stars(key), stars(url.QueryEscape(key)))...)
			}
		}
	})
}

func TestAStatusLineLosesTheLentKey(t *testing.T) {
	t.Parallel()
	provider := newByHand(t)
	r := newRig(t, setup{config: lenders, env: map[string]string{"LENT": lentKey}, url: provider.url("http")})
	caller := r.dial().write(posting("/p/v1/files", "{}"))
	provider.take().write("HTTP/1.1 401 Bad " + lentKey + "\r\nContent-Length: 0\r\n\r\n")
	equal(t, "status", caller.answer().Status, "401 Bad "+stars(lentKey))
}

func TestNothingThatTheProxyWritesHasTheLentKey(t *testing.T) {
	t.Parallel()
	odd := says(fakellm.Reply{ID: lentKey, Ending: lentKey}, false)
	odd.Header = http.Header{"X-Request-Id": {lentKey}}
	cut := stopsAfter(failure(http.StatusBadGateway, lentKey, "X-Request-Id: "+lentKey), 1, fakellm.FIN)
	r := lending(t, lentKey, odd, cut)
	var all string
	for range 2 {
		a := r.post("/p"+chatPath, question(false), named, headerOutcome+": inline")
		all += fmt.Sprint(a.Header, a.text, r.get(controlPrefix+"a").text)
	}
	all += r.getAdmin("/calls").text + r.getAdmin("/metrics").text + r.logged.String()
	equal(t, "the key is in "+all, strings.Contains(all, lentKey[21:40]), false)
}

func TestAFallbacksKeyAndABaseURLsAreBlanked(t *testing.T) {
	t.Parallel()
	const config = "recover: {attempts: 2}\nproviders:\n  p: {base_url: $URL, fallbacks: [q]}\n" +
		"  q: {base_url: '$URL?api-version=2024-08-01-preview&project=my-project-123456&code=in%2Bthe%2Bquery', api_key_env: LENT}\n"
	const settings = " 2024-08-01-preview my-project-123456"
	r := newRig(t, setup{config: config, env: map[string]string{"LENT": lentKey}, scripts: scripts(
		failure(http.StatusServiceUnavailable, lentKey+" in+the+query in%2Bthe%2Bquery"+settings),
	)})
	r.post("/p"+chatPath, question(false)).want(http.StatusServiceUnavailable, "error.code", stars(lentKey)+" ************ ****************"+settings)
}

func TestAnErrorThatCannotBeSearchedIsWithheld(t *testing.T) {
	t.Parallel()
	twice := quoting(http.StatusForbidden, fakellm.JSON, fakellm.Compressed("br", fakellm.Compressed("gzip", errorWith(lentKey))))
	twice.Header = http.Header{"Content-Encoding": {"gzip, br"}}
	for _, route := range routes {
		r := lending(t, lentKey, twice, failure(http.StatusForbidden, lentKey, "Content-Encoding: utf-8"))
		r.post(route, question(false), "Accept-Encoding: gzip, br").wantBody(http.StatusForbidden, "").wantHeaders("Content-Encoding")
		r.post(route, question(false)).want(http.StatusForbidden, "error.code", stars(lentKey))
		wantHeaders(t, r.received(0).Header, "Accept-Encoding: identity")
	}
}

func TestALentKeyGarblesNoAnswer(t *testing.T) {
	each(t, map[string]string{
		"ollama": "ollama", "EMPTY": "EMPTY", "sk-no-key-required": "sk-no-key-required", "1": "1", "json": "json", "a prefix": "sk-ant-api03-",
	}, func(t *testing.T, word string) {
		key, text := word, "An error: set "+word+" as the key."
		if strings.HasPrefix(lentKey, word) {
			key = lentKey
		}
		var list []fakellm.Script
		var requests [][2]string
		for _, form := range append([]*fakellm.Form{fakellm.Invoke}, fakellm.Forms...) {
			for _, stream := range modes {
				for _, path := range []string{"/p" + form.Path(stream), "/o" + form.Path(stream), "/p/v1/other"} {
					list = append(list, form.Script(fakellm.Reply{Text: []string{text, word}}, stream))
					requests = append(requests, [2]string{path, string(form.Request("Hi", stream))})
				}
			}
		}
		row := `{"error":"` + text + `"}` + "\n"
		attached := jsonBody(row)
		attached.Header = http.Header{"Content-Disposition": {"attachment"}, "Server": {word}}
		for _, file := range scripts(attached, plain(http.StatusOK, strings.Repeat(row, 5000)), compressed(plain(http.StatusOK, row), "gzip")) {
			list, requests = append(list, file), append(requests, [2]string{"/p/v1/files/1/content", ""})
		}
		r := lending(t, key, list...)
		for i, request := range requests {
			r.post(request[0], request[1]).wantBody(http.StatusOK, bodyOf(list[i])).wantHeaders("Server: "+list[i].Header.Get("Server"), "Content-Type: "+list[i].ContentType)
		}
	})
}

func TestAFileLosesAWholeRandomKey(t *testing.T) {
	t.Parallel()
	r := lending(t, lentKey, plain(http.StatusOK, "key: "+lentKey))
	r.get("/p/v1/files/1/content").wantBody(http.StatusOK, "key: "+stars(lentKey))
}

func TestALentKeyDelaysNothing(t *testing.T) {
	sound := says(fakellm.Reply{Text: []string{"open-sesame sk-ant", "!"}}, true)
	audio := fakellm.Script{ContentType: "audio/mpeg", Parts: [][]byte{[]byte("open-sesame "), []byte("sk-ant"), []byte("!")}}
	each(t, lentKeyKinds, func(t *testing.T, key string) {
		for route, script := range map[string]fakellm.Script{routes[0]: sound, routes[1]: sound, routes[2]: audio} {
			script, open := gated(script, 2)
			r := lending(t, key, script)
			a := r.send(r.request(http.MethodPost, route, strings.NewReader(question(true)))).until(string(script.Parts[1]))
			open()
			a.finish().wantBody(http.StatusOK, bodyOf(script))
		}
	})
}
