package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const prompt = "What is the weather in Paris?"

// question is one use of an SDK.
type question struct {
	URL     string            `json:"url"`
	Key     string            `json:"key"`
	Model   string            `json:"model"`
	Prompt  string            `json:"prompt"`
	Stream  bool              `json:"stream"`
	Headers map[string]string `json:"headers"`
	// PostInTool is a URL that a framework's tool posts to while it runs, such as a stop button's.
	PostInTool string `json:"postInTool,omitempty"`
	// FollowUp is what the user of a framework says once Prompt is answered.
	FollowUp string `json:"followUp,omitempty"`

	transport http.RoundTripper
	onText    func(soFar string)
}

// answer is what an SDK made of a response.
type answer struct {
	Text   string
	Ending string // the API's own word
	Call   string // the tool's name, then its arguments
	Notice string // a fault that the SDK does not raise, such as an error event's message
	Ran    int    // tools that an agent loop ran
	IDs    int    // different ids among the calls, where a client counts them
}

// asker puts a question through one SDK, and fills in the answer as it arrives.
type asker func(context.Context, question, *answer) error

// apiError is an HTTP error, as parsed by an SDK.
type apiError struct {
	Status  int
	Message string
}

func (e *apiError) Error() string { return fmt.Sprintf("HTTP %d: %s", e.Status, e.Message) }

// question returns a question, with a new invocation id, that p answers with
// the scripts in order.
func (p *provider) question(stream bool, first fakellm.Script, rest ...fakellm.Script) question {
	return question{
		Key: apiKey, Model: fakellm.Model, Prompt: prompt, Stream: stream,
		Headers: map[string]string{fakellm.ScriptHeader: p.Add(first, rest...), idHeader: rand.Text()},
	}
}

func (q question) id() string { return q.Headers[idHeader] }

func (q question) with(header, value string) question {
	q.Headers = maps.Clone(q.Headers)
	q.Headers[header] = value
	return q
}

func (q question) withoutID() question {
	q.Headers = maps.Clone(q.Headers)
	delete(q.Headers, idHeader)
	return q
}

func (q question) addText(a *answer, piece string) {
	a.Text += piece
	if q.onText != nil && piece != "" {
		q.onText(a.Text)
	}
}

func (q question) httpClient() *http.Client { return &http.Client{Transport: q} }

// RoundTrip adds the question's headers, in the same way for every Go SDK.
func (q question) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range q.Headers {
		r.Header.Set(name, value)
	}
	return q.transport.RoundTrip(r)
}

// result is how a question came out.
type result struct {
	answer
	err error
}

func (ask asker) at(t *testing.T, e endpoint, q question) result {
	q.URL, q.transport = e.url, e.transport
	var r result
	r.err = ask(bounded(t), q, &r.answer)
	return r
}

// inBackground asks q, and returns a function that waits for the result.
func (ask asker) inBackground(t *testing.T, e endpoint, q question) func() result {
	var r result
	done := make(chan struct{})
	go func() {
		defer close(done)
		r = ask.at(t, e, q)
	}()
	t.Cleanup(func() { <-done })
	return func() result {
		<-done
		return r
	}
}

// untilHalfway is like inBackground, but returns once the SDK has delivered halfGreeting.
func (ask asker) untilHalfway(t *testing.T, e endpoint, q question) func() result {
	t.Helper()
	ctx, arrived := context.WithCancel(bounded(t))
	defer arrived()
	q.onText = func(soFar string) {
		if soFar == halfGreeting {
			arrived()
		}
	}
	wait := ask.inBackground(t, e, q)
	<-ctx.Done()
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Fatalf("the text never arrived: %+v", wait())
	}
	return wait
}

func (r result) want(t *testing.T, want answer) {
	t.Helper()
	if r.err != nil || r.answer != want {
		t.Errorf("got %+v and error %v, want %+v", r.answer, r.err, want)
	}
}

// wantRaised checks that the SDK failed, and that its user can read the cause.
func (r result) wantRaised(t *testing.T, cause string) {
	t.Helper()
	if r.err == nil || !strings.Contains(r.err.Error()+r.Notice, cause) {
		t.Errorf("got %+v and error %v, want an error that says %q", r.answer, r.err, cause)
	}
}

// wantRefused checks that the SDK took a status and a message from an error
// body. An SDK that cannot parse a body gives all of it as the message.
// cause is in lower case, since SDKs differ in how they spell a header.
func (r result) wantRefused(t *testing.T, status int, cause string) {
	t.Helper()
	refusal, ok := errors.AsType[*apiError](r.err)
	if !ok || refusal.Status != status || !strings.Contains(strings.ToLower(refusal.Message), cause) || strings.Contains(refusal.Message, `{"`) {
		t.Errorf("got %+v and error %v, want HTTP %d with a message that says %q", r.answer, r.err, status, cause)
	}
}

func wholeAndStreamed(t *testing.T, test func(t *testing.T, stream bool)) {
	t.Run("whole", func(t *testing.T) { test(t, false) })
	t.Run("streamed", func(t *testing.T) { test(t, true) })
}
