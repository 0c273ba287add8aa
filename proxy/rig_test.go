package proxy

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/http1"
)

// long bounds every wait for something that should happen.
const long = 15 * time.Second

const (
	chatPath    = "/v1/chat/completions"
	oneProvider = "providers: {p: {base_url: $URL}}\n"
)

var (
	hello    = fakellm.Reply{Text: []string{"Hello", " there"}}
	toolCall = fakellm.Reply{Call: &fakellm.Call{Name: "weather", Arguments: []string{`{"city":`, `"Paris"}`}}}
	modes    = map[string]bool{"whole": false, "stream": true}
)

// setup describes a rig. The zero value is one provider, p, that says hello.
type setup struct {
	config  string // YAML in which $URL is the provider; oneProvider is added if it has none
	env     map[string]string
	waits   http1.Waits
	scripts []fakellm.Script // one for each request, and the last from then on
	url     string           // of a provider to use instead
}

// rig is a proxy with a provider behind it and a client before it.
type rig struct {
	*Server
	t        *testing.T
	provider *fakellm.Server
	client   *http.Client
	base     string
	url      string
	file     string
	logged   lockedBuffer
}

func newRig(t *testing.T, s setup) *rig {
	t.Helper()
	if s.scripts == nil {
		s.scripts = scripts(says(hello, false))
	}
	var registry fakellm.Registry
	registry.Set("", s.scripts[0], s.scripts[1:]...)
	r := &rig{t: t, provider: must(fakellm.Start(registry.Choose)), file: filepath.Join(t.TempDir(), "config.yaml")}
	t.Cleanup(r.provider.Close)
	r.url = cmp.Or(s.url, r.provider.URL)
	r.configure(s.config)
	var err error
	r.Server, err = start(
		Options{ConfigFile: r.file, Version: "test", Log: &r.logged, Getenv: func(name string) string { return s.env[name] }},
		http1.Waits{
			Patience: cmp.Or(s.waits.Patience, 2*long), Discard: cmp.Or(s.waits.Discard, long),
			Linger: cmp.Or(s.waits.Linger, 50*time.Millisecond), Room: cmp.Or(s.waits.Room, 2*long), NextRequest: s.waits.NextRequest,
		},
	)
	if err != nil {
		t.Fatal(err)
	}
	r.base = "http://" + r.Addr()
	r.client = &http.Client{
		Transport:     &http.Transport{DisableCompression: true},
		Timeout:       long,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	t.Cleanup(func() {
		r.client.CloseIdleConnections()
		stopping.Go(func() { r.Shutdown(t.Context()) }) // fasthttp polls, so waiting would cost each test 0.1 s
	})
	return r
}

// configure writes the config file. It always names its providers, so that no preset's host is dialled.
func (r *rig) configure(config string) {
	for key, line := range map[string]string{"providers:": oneProvider, "listen:": "listen: 127.0.0.1:0\nadmin_listen: 127.0.0.1:0\n"} {
		if !strings.Contains(config, key) {
			config = line + config
		}
	}
	check(os.WriteFile(r.file, []byte(strings.ReplaceAll(config, "$URL", r.url)), 0o600))
}

// request builds a request to the proxy. headers are "Name: value" lines.
func (r *rig) request(method, path string, body io.Reader, headers ...string) *http.Request {
	request := must(http.NewRequestWithContext(r.t.Context(), method, r.base+path, body))
	for _, line := range headers {
		name, value, _ := strings.Cut(line, ": ")
		request.Header.Add(name, value)
	}
	return request
}

func (r *rig) send(request *http.Request) *answer {
	r.t.Helper()
	response, err := r.client.Do(request) //nolint:bodyclose // by the clean-up
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = response.Body.Close() })
	return &answer{Response: response, t: r.t}
}

func (r *rig) get(path string, headers ...string) *answer {
	r.t.Helper()
	return r.send(r.request(http.MethodGet, path, nil, headers...)).finish()
}

func (r *rig) post(path, body string, headers ...string) *answer {
	r.t.Helper()
	return r.send(r.request(http.MethodPost, path, strings.NewReader(body), headers...)).finish()
}

// chat makes a chat call and reads all of the answer.
func (r *rig) chat(stream bool, headers ...string) *answer {
	r.t.Helper()
	return r.post(chatPath, question(stream), headers...)
}

// stream starts a streamed chat call, and returns at the response's head.
func (r *rig) stream(headers ...string) *answer {
	r.t.Helper()
	return r.send(r.request(http.MethodPost, chatPath, strings.NewReader(question(true)), headers...))
}

// steer posts to one of an invocation's control routes.
func (r *rig) steer(id, verb, body string) *answer {
	r.t.Helper()
	return r.post(controlPrefix+id+"/"+verb, body)
}

// wantInvocation waits until the invocation has these JSON paths and values.
func (r *rig) wantInvocation(id string, pairs ...string) {
	r.t.Helper()
	var a *answer
	eventually(func() bool {
		a = r.get(controlPrefix + id)
		return a.json(pairs[0]) == pairs[1]
	})
	a.want(http.StatusOK, pairs...)
}

// received waits for the provider's request with this index.
func (r *rig) received(i int) *fakellm.Request {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), long)
	defer cancel()
	request, err := r.provider.Await(ctx, i)
	if err != nil {
		r.t.Fatal(err)
	}
	return request
}

func (r *rig) wantRequests(n int) {
	r.t.Helper()
	equal(r.t, "requests at the provider", len(r.provider.Requests()), n)
}

func (r *rig) getAdmin(path string) *answer {
	r.t.Helper()
	return r.send(must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, "http://"+r.AdminAddr()+path, nil))).finish()
}

// logLines returns the log's lines that have this message.
func (r *rig) logLines(message string) (lines []gjson.Result) {
	for line := range strings.Lines(r.logged.String()) {
		if entry := gjson.Parse(line); entry.Get("msg").Str == message {
			lines = append(lines, entry)
		}
	}
	return lines
}

type lockedBuffer struct {
	mu sync.Mutex
	b  bytes.Buffer
}

func (l *lockedBuffer) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.Write(p)
}

func (l *lockedBuffer) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.b.String()
}

func question(stream bool) string { return string(fakellm.Chat.Request("Hi", stream)) }

func scripts(list ...fakellm.Script) []fakellm.Script { return list }

func says(reply fakellm.Reply, stream bool) fakellm.Script { return fakellm.Chat.Script(reply, stream) }

// plain is a response of no API.
func plain(status int, body string) fakellm.Script {
	return fakellm.Script{Status: status, ContentType: "text/plain", Parts: [][]byte{[]byte(body)}, Sized: true}
}

// stopsAfter returns a script that ends in the given way after so many parts.
func stopsAfter(script fakellm.Script, parts int, end fakellm.End) fakellm.Script {
	script.Parts, script.End = script.Parts[:parts], end
	return script
}

// gated returns a script that waits before a part until open is called.
func gated(script fakellm.Script, part int) (_ fakellm.Script, open func()) {
	gate := make(chan struct{})
	script.Gates = map[int]<-chan struct{}{part: gate}
	return script, func() { close(gate) }
}

func bodyOf(script fakellm.Script) string { return string(bytes.Join(script.Parts, nil)) }

// silence is a provider that never sends a head.
var silence = fakellm.Script{Delay: time.Hour}

const (
	headerStatus       = "Finishline-Status"
	headerStopReason   = "Finishline-Stop-Reason"
	headerError        = "Finishline-Error"
	headerFinishReason = "Finishline-Finish-Reason"
	headerShouldRetry  = "X-Should-Retry"
	headerBuffering    = "X-Accel-Buffering"
)
