package e2e

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// reply is a response as a plain HTTP client gets it.
type reply struct {
	status int
	header http.Header
	body   string
	err    error // why there was no head, or the body did not end properly
}

func (e endpoint) send(t *testing.T, method, path, body string, headers map[string]string) reply {
	t.Helper()
	response, err := e.open(t, method, path, body, headers)
	if err != nil {
		return reply{err: err}
	}
	return readReply(response, "")
}

// open returns at the response's head.
func (e endpoint) open(t *testing.T, method, path, body string, headers map[string]string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(bounded(t), method, e.url+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+apiKey)
	request.Header.Set("Content-Type", "application/json")
	for name, value := range headers {
		request.Header.Set(name, value)
	}
	return e.transport.RoundTrip(request)
}

// postUntil posts, and returns once text has arrived. finish reads the rest of the response.
func (e endpoint) postUntil(t *testing.T, text, path, body string, headers map[string]string) (finish func() reply) {
	t.Helper()
	response, err := e.open(t, http.MethodPost, path, body, headers)
	must(t, err)
	var soFar strings.Builder
	for !strings.Contains(soFar.String(), text) {
		if _, err := io.CopyN(&soFar, response.Body, 1); err != nil {
			t.Fatalf("%q never came: %v\n%s", text, err, &soFar)
		}
	}
	return func() reply { return readReply(response, soFar.String()) }
}

func readReply(response *http.Response, soFar string) reply {
	defer response.Body.Close()
	rest, err := io.ReadAll(response.Body)
	return reply{status: response.StatusCode, header: response.Header, body: soFar + string(rest), err: err}
}

// recorder stands between the proxy and a server, to learn what the server
// sent. It relays each piece at once, and breaks off where the server does.
type recorder struct {
	url        string
	server     endpoint
	recordings chan fakellm.Recording
	sent       atomic.Int32 // requests that the server has been given
}

func startRecorder(t *testing.T, server endpoint) *recorder {
	r := &recorder{server: server, recordings: make(chan fakellm.Recording, 1)}
	listener := httptest.NewServer(r)
	t.Cleanup(listener.Close)
	r.url = listener.URL
	return r
}

func (r *recorder) ServeHTTP(w http.ResponseWriter, in *http.Request) {
	recording := fakellm.Recording{Path: in.URL.Path}
	err := r.relay(w, in, &recording)
	recording.Broken = err != nil
	r.recordings <- recording
	if err != nil {
		panic(http.ErrAbortHandler)
	}
}

func (r *recorder) relay(w http.ResponseWriter, in *http.Request, recording *fakellm.Recording) error {
	body, err := io.ReadAll(in.Body)
	if err != nil {
		return err
	}
	recording.Request = string(body)
	// The proxy may leave at a stream's closing event, before the HTTP body has ended.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(in.Context()), patience)
	defer cancel()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { r.sent.Add(1) }})
	out, err := http.NewRequestWithContext(ctx, in.Method, r.server.url+in.URL.Path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	out.Header.Set("Content-Type", in.Header.Get("Content-Type"))
	out.Close = true // llama-server closes some connections that it promised to keep
	response, err := r.server.transport.RoundTrip(out)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	recording.Status, recording.ContentType = response.StatusCode, response.Header.Get("Content-Type")
	w.Header().Set("Content-Type", recording.ContentType)
	w.WriteHeader(response.StatusCode)
	var seen strings.Builder
	_, err = io.Copy(io.MultiWriter(&seen, flushingWriter{w}), response.Body)
	recording.Body = seen.String()
	_, _ = io.Copy(io.Discard, response.Body) // after a hang-up in mid-stream, Ollama sometimes answers no more
	return err
}

// next waits for the end of the next exchange.
func (r *recorder) next(t *testing.T) fakellm.Recording {
	t.Helper()
	select {
	case recording := <-r.recordings:
		return recording
	case <-bounded(t).Done():
		t.Fatal("no request reached the server")
		return fakellm.Recording{}
	}
}

type flushingWriter struct{ http.ResponseWriter }

func (w flushingWriter) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(w.ResponseWriter).Flush()
}
