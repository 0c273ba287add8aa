package transport

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var hello = fakellm.Reply{Text: []string{"Hello", " there"}, Usage: fakellm.Usage{Input: 3, Output: 2}}

// rig is a client with a transport, and a provider that plays scripts in order.
type rig struct {
	t        *testing.T
	client   *http.Client
	provider *fakellm.Server
	results  chan Result
}

func newRig(t *testing.T, transport Transport, first fakellm.Script, later ...fakellm.Script) *rig {
	var scripts fakellm.Registry
	scripts.Set("", first, later...)
	provider, err := fakellm.Start(scripts.Choose)
	if err != nil {
		t.Fatal(err)
	}
	r, base := &rig{t: t, provider: provider, results: make(chan Result, 2)}, new(http.Transport)
	transport.Base, transport.OnResult = base, func(_ *http.Request, result Result) { r.results <- result }
	r.client = &http.Client{Transport: &transport, Timeout: 15 * time.Second}
	t.Cleanup(provider.Close)
	t.Cleanup(base.CloseIdleConnections)
	return r
}

func (r *rig) request(ctx context.Context, form *fakellm.Form, stream bool) *http.Request {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.provider.URL+form.Path(stream), bytes.NewReader(form.Request("Hi", stream)))
	return request
}

func (r *rig) open(request *http.Request) *http.Response {
	r.t.Helper()
	response, err := r.client.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	r.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// call makes a call, and returns its body, the error that ended that, and its result.
func (r *rig) call(form *fakellm.Form, stream bool) (response *http.Response, body string, result Result, err error) {
	r.t.Helper()
	response = r.open(r.request(r.t.Context(), form, stream))
	data, err := io.ReadAll(response.Body)
	result, known := ResultOf(response)
	if reported := <-r.results; !known || reported.Outcome != result.Outcome || len(r.results) > 0 {
		r.t.Errorf("ResultOf gave %+v, %t, and OnResult %+v with %d more", result, known, reported, len(r.results))
	}
	return response, string(data), result, err
}

func TestASoundResponseOfEveryAPIPassesByteForByte(t *testing.T) {
	for _, form := range append([]*fakellm.Form{fakellm.Invoke}, fakellm.Forms...) {
		for _, stream := range []bool{false, true} {
			script := form.Script(hello, stream)
			_, body, result, err := newRig(t, Transport{}, script).call(form, stream)
			if want := string(bytes.Join(script.Parts, nil)); body != want || err != nil || result.Status != normalize.Completed || result.OutputTokens != 2 {
				t.Errorf("%s, stream %t: got %+v and %v with\n%s\nwant\n%s", form.Name, stream, result, err, body, want)
			}
		}
	}
}

func TestACutStreamOfEveryAPIFails(t *testing.T) {
	for _, form := range append([]*fakellm.Form{fakellm.Invoke}, fakellm.Forms...) {
		script := form.Script(hello, true)
		script.Parts = script.Parts[:form.Stream(hello).Ending]
		_, body, result, err := newRig(t, Transport{}, script).call(form, true)
		if cause, _ := result.Error.Cause(); !errors.Is(err, io.ErrUnexpectedEOF) || cause != normalize.Cut || !strings.Contains(body, "provider_error") {
			t.Errorf("%s: got %+v and %v with %s", form.Name, result, err, body)
		}
	}
}

func hanging(parts int) fakellm.Script {
	script := fakellm.Chat.Script(hello, true)
	script.Parts, script.End = script.Parts[:parts], fakellm.Hang
	return script
}

func TestTimers(t *testing.T) {
	const short, forever = 100 * time.Millisecond, time.Duration(math.MaxInt64)
	ending := fakellm.Chat.Stream(hello).Ending
	for name, tt := range map[string]struct {
		timeouts Timeouts
		script   fakellm.Script
		code     int
		status   normalize.Status
		text     string
	}{
		"first byte":  {Timeouts{FirstByte: short}, fakellm.Script{Delay: time.Hour}, 504, normalize.Failed, "first_byte"},
		"idle":        {Timeouts{Idle: short}, hanging(2), 200, normalize.Failed, "sent nothing"},
		"heartbeat":   {Timeouts{Idle: 5 * short, Heartbeat: short / 5}, hanging(2), 200, normalize.Failed, ": ping\n"},
		"stall":       {Timeouts{Stall: short}, hanging(2), 200, normalize.Failed, "no output"},
		"the longest": {Timeouts{FirstByte: forever, Idle: forever, Heartbeat: forever, Stall: forever, Settle: short}, hanging(ending + 1), 200, normalize.Completed, "[DONE]"},
		"a long idle": {Timeouts{Idle: forever, Stall: short}, hanging(2), 200, normalize.Failed, "no output"},
		"settle":      {Timeouts{Settle: short}, hanging(ending + 1), 200, normalize.Completed, "[DONE]"},
	} {
		response, body, result, _ := newRig(t, Transport{Timeouts: tt.timeouts}, tt.script).call(fakellm.Chat, true)
		if response.StatusCode != tt.code || result.Status != tt.status || !strings.Contains(body, tt.text) {
			t.Errorf("%s: got %d and %+v with %s", name, response.StatusCode, result, body)
		}
	}
}

func TestLeavingEndsTheCallAndTheProvidersConnection(t *testing.T) {
	for _, way := range []string{"close", "cancel", "the Cancel channel", "cancel before the head"} {
		script := hanging(2)
		if way == "cancel before the head" {
			script.Delay = time.Hour
		}
		r := newRig(t, Transport{}, script)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		request, want := r.request(ctx, fakellm.Chat, true), context.Canceled
		var err error
		switch way {
		case "close":
			err, want = r.open(request).Body.Close(), nil
		case "cancel":
			response := r.open(request)
			cancel()
			_, err = io.ReadAll(response.Body)
		case "the Cancel channel": // with which http.Client.Timeout ends a request, beside its context
			channel := make(chan struct{})
			request.Cancel, r.client.Timeout = channel, 0 //nolint:staticcheck // as above
			response := r.open(request)
			close(channel)
			_, err = io.ReadAll(response.Body)
		default:
			go func() {
				_, _ = r.provider.Await(ctx, 0)
				cancel()
			}()
			_, err = r.client.Do(request) //nolint:bodyclose // there is no response
		}
		if result := <-r.results; !errors.Is(err, want) || result.Status != normalize.Cancelled {
			t.Errorf("%s: got %v and %+v", way, err, result)
		}
		<-r.provider.Requests()[0].HungUp()
	}
}

func TestOwnHeaders(t *testing.T) {
	r := newRig(t, Transport{}, fakellm.Chat.Script(hello, false))
	request := r.request(t.Context(), fakellm.Chat, false)
	request.Header.Set("Finishline-Outcome", "inline")
	response := r.open(request)
	body, _ := io.ReadAll(response.Body)
	if !bytes.Contains(body, []byte(`"finishline":{`)) || response.Header.Get("Finishline-Status") != "completed" || response.ContentLength != int64(len(body)) {
		t.Errorf("got %v with %s", response.Header, body)
	}
	if sent := r.provider.Requests()[0].Header.Get("Finishline-Outcome"); sent != "" || request.Header.Get("Accept-Encoding") != "" {
		t.Errorf("the provider got %q, and the caller's request became %v", sent, request.Header)
	}
	for _, path := range []string{fakellm.Chat.Path(false), "/v1/responses/compact", fakellm.Invoke.Path(false)} {
		request, _ = http.NewRequestWithContext(t.Context(), http.MethodPost, r.provider.URL+path, strings.NewReader("{}"))
		request.Header.Set("Finishline-Max-Iterations", "3")
		if _, err := r.client.Do(request); err == nil || !strings.Contains(err.Error(), "needs the proxy") { //nolint:bodyclose // there is no response
			t.Errorf("a limit on %s gave %v", path, err)
		}
	}
}

func TestOtherRequestsPassUntouched(t *testing.T) {
	r := newRig(t, Transport{}, fakellm.Script{Status: 200, Parts: [][]byte{[]byte("models")}})
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, r.provider.URL+"/v1/models", nil)
	response := r.open(request)
	body, _ := io.ReadAll(response.Body)
	if _, known := ResultOf(response); known || string(body) != "models" || len(r.results) > 0 {
		t.Errorf("got %s, with a result: %t", body, known)
	}
}

func TestItImportsNoneOfTheServersLibraries(t *testing.T) {
	imports, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if found := regexp.MustCompile(`.*(fasthttp|valkey|prometheus|zap).*`).Find(imports); err != nil || found != nil {
		t.Errorf("it imports %s; %v", found, err)
	}
}

func TestACompressedRequestIsReadAndSentAsItCame(t *testing.T) {
	const promise = `{"model":"m","response_format":{"type":"json_object"}}`
	for _, encoding := range fakellm.Encodings {
		r := newRig(t, Transport{MaxBodyBytes: 4096}, fakellm.Chat.Script(hello, false))
		post := func(body string) *http.Request {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, r.provider.URL+fakellm.Chat.Path(false), strings.NewReader(body))
			request.Header.Set("Content-Encoding", encoding)
			return request
		}
		for i, c := range []struct {
			body   string
			status normalize.Status
		}{{fakellm.Compressed(encoding, promise), normalize.Failed}, {"corrupt", normalize.Completed}} {
			r.open(post(c.body))
			result, sent := <-r.results, r.provider.Requests()[i]
			if result.Status != c.status || string(sent.Body) != c.body || sent.Header.Get("Content-Encoding") != encoding {
				t.Errorf("%s: got %+v, and the provider got %q with %v", encoding, result, sent.Body, sent.Header)
			}
		}
		_, err := r.client.Do(post(fakellm.Compressed(encoding, strings.Repeat(" ", 4097)))) //nolint:bodyclose // there is no response
		if tooLarge := new(*http.MaxBytesError); !errors.As(err, tooLarge) {
			t.Errorf("%s: a request that decodes to too much gave %v", encoding, err)
		}
	}
}

func TestACallersReadTimeoutIsTheIdleTimeOutUnlessOneIsSet(t *testing.T) {
	for idle, header := range map[time.Duration]string{0: "0.05", 300 * time.Millisecond: "0.001"} {
		r := newRig(t, Transport{Timeouts: Timeouts{Idle: idle}}, hanging(2))
		request := r.request(t.Context(), fakellm.Chat, true)
		request.Header.Set("X-Stainless-Read-Timeout", header)
		body, _ := io.ReadAll(r.open(request).Body)
		if want := "sent nothing for " + cmp.Or(idle, 50*time.Millisecond).String(); !strings.Contains(string(body), want) {
			t.Errorf("no %q in %s", want, body)
		}
	}
}

// The fault that this guards against shows only under the race detector.
func TestTrailersArriveWhileTheResponseIsMade(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		w.Header().Set(http.TrailerPrefix+"X-Late", "1")
		_, _ = w.Write(fakellm.Chat.Stream(hello).Bytes())
	}))
	defer server.Close()
	client := http.Client{Transport: &Transport{Base: server.Client().Transport}}
	for range 50 {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+fakellm.Chat.Path(true), strings.NewReader("{}"))
		response, err := client.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		body, err := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if err != nil || !bytes.Equal(body, fakellm.Chat.Stream(hello).Bytes()) {
			t.Fatalf("got %v with %s", err, body)
		}
	}
}
