package proxy

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/explain"
	"github.com/finishline/finishline/internal/fakellm"
)

const capturedKey = "sk-Zq7/w+Xc4Vb8Nm1Lk5Jh="

// captureRig is a rig with captures on.
type captureRig struct {
	*rig
	dir string
}

func newCaptureRig(t *testing.T, s setup) captureRig {
	dir := filepath.Join(t.TempDir(), "captures")
	s.config += "capture: {dir: " + dir + "}\n"
	r := captureRig{newRig(t, s), dir}
	t.Cleanup(r.out.Close) // before the directory is removed
	return r
}

// saved waits for the queue to be written, after which nothing more is. It wants n files, and returns them oldest first.
func (r captureRig) saved(n int) (files []string) {
	r.t.Helper()
	r.out.Captures.Close(4 * long) // blanking a megabyte is slow under the race detector
	for _, entry := range must(os.ReadDir(r.dir)) {
		files = append(files, string(must(os.ReadFile(filepath.Join(r.dir, entry.Name())))))
	}
	if len(files) != n {
		r.t.Fatalf("%d captures, want %d: %.2000q", len(files), n, files)
	}
	return files
}

// wantExplained checks that explain gives the invocation's error, and has these parts in its text.
func (r captureRig) wantExplained(file, id string, headers []string, parts ...string) (text string) {
	r.t.Helper()
	x := must(explain.Response(strings.NewReader(file), "", nil))
	r.get(controlPrefix+id, headers...).want(http.StatusOK, "status", "failed", "id", gjson.GetBytes(x.JSON(), "id").Str, "error", gjson.GetBytes(x.JSON(), "error").Raw)
	for _, part := range parts {
		if !strings.Contains(x.Text(), part) {
			r.t.Errorf("no %q in\n%s", part, x.Text())
		}
	}
	return x.Text()
}

// randomFailure returns a response of any size that echoes the key and fails in some way, in writes of any size.
func randomFailure(random *rand.Rand, form *fakellm.Form, stream, large bool) (script fakellm.Script, body []byte) {
	var reply fakellm.Reply
	total := 1 + random.IntN(400)
	if large {
		total = 1_200_000
	}
	for left := total; left > 0; {
		size := 1 + random.IntN(total>>random.IntN(8)+1)
		noise := make([]byte, size)
		for i := range noise {
			noise[i] = 'a' + byte(random.IntN(26))
		}
		reply.Text, left = append(reply.Text, string(noise)+" "+capturedKey), left-size
	}
	parts, last := [][]byte{form.Whole(reply)}, 0
	if stream {
		frames := form.Stream(reply)
		parts, last = frames.Frames, random.IntN(frames.Ending+1)
		if large {
			last = frames.Ending
		}
	}
	script = fakellm.Script{ContentType: form.ContentType(stream), End: []fakellm.End{fakellm.Clean, fakellm.FIN}[random.IntN(2)]}
	switch kind := random.IntN(6); {
	case kind == 0 && !large:
		body = bytes.Join(form.Script(fakellm.Reply{}, stream).Parts, nil)
	case kind == 1 && !large:
		script.Status, script.ContentType = []int{400, 401, 429, 500, 503}[random.IntN(5)], fakellm.JSON
		body = []byte(`{"error":{"message":"not with ` + capturedKey + `"}}`)
	default:
		torn := random.IntN(len(parts[last]) / 2)
		if large {
			torn = len(parts[last]) - 10
		}
		body = append(bytes.Join(parts[:last], nil), parts[last][:torn]...)
	}
	script.Parts = slices.Collect(slices.Chunk(body, 1+len(body)/500+random.IntN(1+len(body)/10)))
	if random.IntN(3) == 0 {
		encoding := fakellm.Encodings[random.IntN(len(fakellm.Encodings))]
		script.Header, script.Parts = http.Header{"Content-Encoding": {encoding}}, fakellm.Compress(encoding, script.Parts...)
	}
	return script, body
}

func TestExplainFindsTheRecordedEndingInEveryCapture(t *testing.T) {
	forms := formsByName()
	forms[fakellm.Invoke.Name] = fakellm.Invoke
	each(t, forms, func(t *testing.T, form *fakellm.Form) {
		const calls, large = 24, 3
		random := rand.New(rand.NewPCG(1, uint64(len(form.Path(true)))))
		var failures []fakellm.Script
		var bodies [][]byte
		for i := range calls {
			script, body := randomFailure(random, form, i%3 > 0, i < large)
			failures, bodies = append(failures, script), append(bodies, body)
		}
		r := newCaptureRig(t, setup{config: "providers: {p: {base_url: $URL}, o: {base_url: $URL, observe: true}}\n", scripts: failures})
		key := []string{"Authorization: Bearer " + capturedKey}
		for i := range calls {
			r.post([]string{"/p", "/o"}[i%2]+form.Path(i%3 > 0), string(form.Request("Hi", i%3 > 0)), key[0], fmt.Sprint(headerInvocation, ": a", i))
		}
		for i, file := range r.saved(calls) {
			text := r.wantExplained(file, fmt.Sprint("a", i), key, "Response   "+form.API)
			head, body, _ := strings.Cut(file, "\r\n\r\n")
			omitted := strings.Contains(head, "Finishline-Omitted")
			allRead := len(body) == len(bodies[i]) || strings.Contains(text, "Connection open")
			equal(t, "omits bytes", omitted, i < large)
			if len(file) > 1<<20 || strings.Contains(file, capturedKey[:12]) || !omitted && (!allRead || strings.Contains(text, "Replay")) {
				t.Errorf("call %d: a body of %d bytes gives a file of %d: %.1000q\n%s", i, len(bodies[i]), len(file), file, text)
			}
		}
	})
}

func TestACaptureIsPrivateAndHasTheProvidersBytes(t *testing.T) {
	t.Parallel()
	cut := stopsAfter(says(hello, true), 2, fakellm.FIN)
	cut.Header = http.Header{"X-Request-Id": {"req/77"}, "Set-Cookie": {"a=biscuit"}, "Finishline-Api": {"forged"}, "Server": {"theirs"}}
	r := newCaptureRig(t, setup{scripts: scripts(says(hello, false), says(hello, true), fakellm.Script{End: fakellm.Drop}, cut)})
	r.chat(false).want(http.StatusOK)
	r.chat(true).want(http.StatusOK)
	r.chat(false).want(http.StatusBadGateway)
	r.post(chatPath, string(fakellm.Chat.Request("my prompt", true)), named)

	file := r.saved(1)[0]
	head, body, _ := strings.Cut(file, "\r\n\r\n")
	equal(t, "body", body, bodyOf(cut))
	if !strings.HasPrefix(head, "HTTP/1.1 200 OK\r\n") || !strings.Contains(head, "\r\nServer: theirs\r\n") {
		t.Errorf("head %q", head)
	}
	for _, private := range []string{"biscuit", "forged", "my prompt"} {
		equal(t, "has "+private, strings.Contains(file, private), false)
	}
	r.wantExplained(file, "a", nil, "Provider   p\n", "Model      fake-model\n", "Request id req/77\n", "Invocation a\n", "Connection closed", ", cut:")
	path := r.logLines("capture saved")[0].Get("file").Str
	equal(t, "the ids are in "+path, strings.Contains(path, "Z.req_77.a."), true)
	equal(t, "the file's mode", must(os.Stat(path)).Mode().Perm(), 0o600)
	equal(t, "the directory's mode", must(os.Stat(r.dir)).Mode().Perm(), 0o700)
}

func TestEveryKeyThatWasSentIsBlanked(t *testing.T) {
	t.Parallel()
	keys := []string{"lent-1/a", "lent-2", "bearer1", "in+query/1", "gateway-token", "cookie-value", "password1", "base-url-key"}
	var echo string
	for _, key := range keys {
		echo += " " + key + " " + url.QueryEscape(key) + " " + strings.ReplaceAll(key, "/", `\/`)
	}
	refusal := failure(http.StatusServiceUnavailable, echo+" 100", "X-Echo: "+echo, "X-Request-Id: "+keys[0])
	r := newCaptureRig(t, setup{
		config: "recover: {attempts: 2}\nproviders:\n  p: {base_url: $URL, api_key_env: P, fallbacks: [{provider: q}]}\n" +
			"  q: {base_url: '$URL?code=base-url-key', api_key_env: Q}\n",
		env: map[string]string{"P": keys[0], "Q": keys[1]}, scripts: scripts(refusal),
	})
	r.post("/p"+chatPath+"?key="+url.QueryEscape(keys[3]), question(false), "X-Api-Key: "+keys[2], "Cf-Aig-Authorization: Bearer "+keys[4],
		"Cookie: a=1; b="+keys[5], "Authorization: Basic "+base64.StdEncoding.EncodeToString([]byte("me:"+keys[6])), "X-Max-Tokens: 100")
	for i, file := range r.saved(2) {
		equal(t, "names its provider", strings.Contains(file, "Finishline-Provider: "+"pq"[i:i+1]), true)
		equal(t, "keeps a setting", strings.Contains(file, `* 100"`), true)
		file += r.logLines("capture saved")[i].Get("file").Str
		for _, part := range append(strings.Fields(echo), "lent-1") {
			equal(t, "has "+part, strings.Contains(file, part), false)
		}
	}
}

func TestEachFailedAttemptOfARecoveredCallIsCaptured(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, setup{config: retrying, scripts: scripts(failure(500, "x"), says(fakellm.Reply{}, true), says(hello, true))})
	r.chat(true).want(http.StatusOK)
	for i, file := range r.saved(2) {
		text := must(explain.Response(strings.NewReader(file), "", nil)).Text()
		equal(t, text, strings.Contains(text, []string{"HTTP 500", "empty_output"}[i]) && !strings.Contains(text, "Note"), true)
	}
}

func TestACaptureIsDatedBeforeTheWaitForItsRetry(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, setup{config: retrying, scripts: scripts(failure(503, "x", "Retry-After: 1"), failure(500, "x"), says(hello, false))})
	r.chat(false).want(http.StatusOK)
	var ended []time.Time
	for _, file := range r.saved(2) {
		head := must(http.ReadResponse(bufio.NewReader(strings.NewReader(file)), nil))
		ended = append(ended, must(time.Parse(time.RFC3339Nano, head.Header.Get("Finishline-Captured"))))
		_ = head.Body.Close()
	}
	equal(t, "the wait lies between them", ended[1].Sub(ended[0]) >= time.Second, true)
}

func TestExplainSaysWhatTheReplayOfACaptureLacks(t *testing.T) {
	const offersTool = `{"model":"m","messages":[],"tools":[{"type":"function","function":{"name":"f"}}]}`
	hangs := stopsAfter(says(hello, true), 1, fakellm.Hang)
	unknownEncoding := says(hello, false)
	unknownEncoding.Header, unknownEncoding.Parts = http.Header{"Content-Encoding": {"other"}}, [][]byte{[]byte("opaque")}
	longCall := fakellm.Reply{Ending: "what", Call: &fakellm.Call{Name: "f", Arguments: []string{`{"a":"`, strings.Repeat("a", 2<<20), `"}`}}}
	leak := says(fakellm.Reply{Text: []string{`<tool_call>{"name":"f","arguments":{}}</tool_call>`}}, false)
	type lack struct {
		config, request string
		script          fakellm.Script
		want            string
	}
	each(t, map[string]lack{
		"the request":    {"", offersTool, leak, "this rule needs the request"},
		"a time-out":     {"timeouts: {idle: 300ms}\n", question(true), hangs, "Connection silent"},
		"a deadline":     {"limits: {deadline: 2s}\n", question(true), stopsAfter(hangs, 0, fakellm.Hang), "the call's deadline ended"},
		"a size limit":   {"max_body_bytes: 2000\n", question(false), says(fakellm.Reply{Text: []string{strings.Repeat("a", 3000)}}, false), "a size limit"},
		"the config":     {"providers: {p: {base_url: $URL, reasons: {odd: content_filter}}}\n", question(false), says(fakellm.Reply{Ending: "odd"}, false), "config"},
		"the middle":     {"", question(true), says(longCall, true), "without the omitted bytes"},
		"an opaque body": {"", question(false), unknownEncoding, "Omitted    6 bytes"},
		"nothing":        {"", question(false), plain(http.StatusBadGateway, "HTTP/1.1 200 OK\r\n\r\n{}"), "HTTP 502"},
	}, func(t *testing.T, c lack) {
		r := newCaptureRig(t, setup{config: c.config, scripts: scripts(c.script)})
		r.post(chatPath, c.request, named)
		file := r.saved(1)[0]
		r.wantExplained(file, "a", nil, c.want)
		if c.request == offersTool {
			text := must(explain.Response(strings.NewReader(file), "", strings.NewReader(c.request))).Text()
			equal(t, text, strings.Contains(text, "leaked_call") && !strings.Contains(text, "Note"), true)
		}
	})
}

func TestAnAttemptThatItsCallerEndsIsNotCaptured(t *testing.T) {
	type ending struct{ verb, status string }
	each(t, map[string]ending{
		"cancel": {"cancel", "cancelled"}, "interrupt": {"interrupt", "completed"}, "hang-up": {"", "cancelled"},
	}, func(t *testing.T, c ending) {
		r := newCaptureRig(t, setup{scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.Hang))})
		a := r.stream(named).until("Hello")
		if c.verb == "" {
			check(a.Body.Close())
		} else {
			r.steer("a", c.verb, "")
		}
		r.wantInvocation("a", "status", c.status)
		r.Shutdown(t.Context())
		r.saved(0)
	})
}

func TestAFailureIsCapturedThoughTheWaitForItsRetryIsCancelled(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, setup{config: retrying, scripts: scripts(failure(http.StatusTooManyRequests, "slow", "Retry-After: 10", "X-Request-Id: req_slow"))})
	done := make(chan struct{})
	go func() {
		defer close(done)
		r.chat(false, named)
	}()
	eventually(func() bool { return strings.Contains(r.getAdmin("/calls").text, `"req_slow"`) })
	r.steer("a", "cancel", "")
	await(t, "the call", done)
	text := must(explain.Response(strings.NewReader(r.saved(1)[0]), "", nil)).Text()
	equal(t, text, strings.Contains(text, "throttled") && !strings.Contains(text, "not a recorded one"), true)
}

func TestACaptureIsShorterWhenMemoryIsShort(t *testing.T) {
	t.Parallel()
	script := says(fakellm.Reply{Text: slices.Repeat([]string{"word "}, 3000)}, true)
	r := newCaptureRig(t, setup{config: "max_buffered_bytes: 1\n", scripts: scripts(stopsAfter(script, 3000, fakellm.FIN))})
	r.chat(true).wantCut("provider_error")
	file := r.saved(1)[0]
	equal(t, "it is short, and says so", len(file) < 80<<10 && strings.Contains(file, "Finishline-Omitted"), true)
	equal(t, "explain finds the cut", strings.Contains(must(explain.Response(strings.NewReader(file), "", nil)).Text(), "cut"), true)
}

func TestCapturesFollowReloads(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(failure(500, "x"))})
	first, second := t.TempDir(), t.TempDir()
	for _, config := range []string{"", "capture: {dir: " + first + "}", "", "capture: {dir: " + second + ", max_files: 2}"} {
		r.configure(config)
		check(r.Reload())
		for range 3 {
			r.chat(false).want(500)
		}
	}
	r.out.Captures.Close(long)
	equal(t, "files in the first", len(must(os.ReadDir(first))), 3)
	equal(t, "files in the second", len(must(os.ReadDir(second))), 2)
}

func TestAShutdownWritesTheCaptureOfACallThatItCuts(t *testing.T) {
	t.Parallel()
	r := newCaptureRig(t, setup{config: "timeouts: {shutdown: 10ms}\n", scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.Hang))})
	a := r.stream().until("Hello")
	go func() { _, _ = io.Copy(io.Discard, a.Body) }()
	r.Shutdown(t.Context())
	equal(t, "the connection was open", strings.Contains(r.saved(1)[0], "Finishline-Connection: open"), true)
}

func TestAnUnusableDirectoryLosesOnlyCaptures(t *testing.T) {
	t.Parallel()
	file := filepath.Join(t.TempDir(), "file")
	check(os.WriteFile(file, nil, 0o600))
	refusal := failure(500, "x")
	r := newRig(t, setup{config: "capture: {dir: " + file + "}\n", scripts: scripts(refusal)})
	for range 3 {
		r.chat(false).wantBody(500, bodyOf(refusal))
	}
	r.out.Captures.Close(long)
	r.getAdmin("/metrics").wantText(`finishline_dropped_total{kind="capture"} 3`)
	equal(t, "lines for losses", len(r.logLines("capture lost")), 1)
	equal(t, "lines for the directory", len(r.logLines("capture.dir cannot be made or pruned")), 1)
}
