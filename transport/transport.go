// Package transport gives a Go program finishline's repairs, cuts and outcomes in
// its own process, with no proxy. Put a [Transport] in the HTTP client of any SDK.
//
// It runs the same code as the proxy, timers included. It keeps no invocations, so
// it has no limits, interrupts or metrics.
package transport

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/normalize"
)

// Transport is an [http.RoundTripper] that repairs how LLM responses end. The zero
// value is ready to use. A request that is not a call of a known API passes untouched,
// unless it has a Finishline-* header that needs the proxy.
//
// A call that fails is answered as the proxy would answer it: with a status such
// as 502, or with an error event and then [io.ErrUnexpectedEOF] from the body.
// RoundTrip returns an error only for a request that it cannot read or accept, and
// when the request's context ends.
type Transport struct {
	// Base sends the requests. It defaults to [http.DefaultTransport].
	Base http.RoundTripper

	// Reasons maps more finish reasons, in lower case, to their classes.
	Reasons normalize.Vocabulary
	// FailMissing makes a response with no finish reason a cut, as missing_reason: fail does.
	FailMissing bool
	// InferMissing takes a stream's [DONE] as its end, as missing_reason: infer does. With
	// neither, a stream gets a reason only on other evidence of its end.
	InferMissing bool
	// Strict turns every failed outcome but a truncated one into an error.
	Strict bool
	// TrustStop believes a stop even when the output is exactly at its cap.
	TrustStop bool
	// IgnoreLeakedCalls leaves tool-call markup in the text for the caller to parse.
	IgnoreLeakedCalls bool
	// InlineOutcome puts the invocation in every response, as the request header
	// "Finishline-Outcome: inline" does for one.
	InlineOutcome bool

	// Recover lets a turn finish although an attempt failed, as the proxy's recover does.
	// Every attempt goes to the request's own URL; [Recover] is what --recover sets.
	Recover normalize.Recovery
	// Prefill says that the server goes on from a last assistant message, as vLLM, SGLang and
	// llama.cpp do. Otherwise a cut answer is carried on by asking the model.
	Prefill bool
	// StoresNothing says that the server keeps no Responses, as local servers do not. Otherwise
	// such a stream is carried on only if its request has "store": false.
	StoresNothing bool

	// Timeouts and MaxBodyBytes have the proxy's defaults where they are zero.
	Timeouts     Timeouts
	MaxBodyBytes int

	// OnResult, if set, is called once for each call, before the end of its response
	// can be read. It may be called from several goroutines at once.
	OnResult func(*http.Request, Result)
}

// Recover returns the settings of the proxy's --recover: three attempts, calls held,
// cut answers carried on, and leaked calls lifted.
func Recover() normalize.Recovery { return normalize.FullRecovery() }

// budgets has a [retry.Budget] for each host that a call with several attempts has asked.
var budgets sync.Map

// Timeouts are the waits of a call. One above a year counts as a year.
type Timeouts struct {
	FirstByte time.Duration // for the response's headers
	Idle      time.Duration // for more of its body; if zero, an SDK's own shorter read time-out
	Settle    time.Duration // for a stream to close after its finish reason
	Heartbeat time.Duration // as timeouts.heartbeat; negative is off
	Stall     time.Duration // for a stream's next output or reasoning; zero is off
	// FirstOutput is how long a stream's first output or reasoning may take, from the request. Zero is off.
	FirstOutput time.Duration
}

// RoundTrip implements [http.RoundTripper].
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	inline, noRecovery, err := readOwnHeaders(request.Header)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, fmt.Errorf("finishline: %w", err)
	}
	base, api := cmp.Or(t.Base, http.DefaultTransport), call.FindAPI(request.URL.EscapedPath())
	if request.Method != http.MethodPost || api == nil {
		return base.RoundTrip(request)
	}
	body, err := t.readBody(request)
	if err != nil {
		return nil, fmt.Errorf("finishline: %w", err)
	}
	c := new(call.Call)
	if !c.ReadRequest(api, request.URL.EscapedPath(), request.URL.RawQuery, body.Plain) {
		sent, _ := body.Outgoing(body.Plain)
		request = request.WithContext(request.Context()) // a copy, since the caller's must not change
		request.Body = io.NopCloser(bytes.NewReader(sent))
		return base.RoundTrip(request)
	}
	provider, err := t.provider(request.URL)
	if err != nil {
		return nil, fmt.Errorf("finishline: %w", err)
	}
	c.Apply(provider, call.Caller{
		Began: time.Now(), UserAgent: request.UserAgent(), ReadTimeout: request.Header.Get(call.HeaderReadTimeout), Inline: inline, NoRecovery: noRecovery,
	})
	signals := new(call.Signals)
	record := &record{Alone: call.Alone{ID: "inv_" + strings.ToLower(rand.Text())}, request: request, onResult: t.OnResult}
	sink := &sink{request: request, record: record, signals: signals, opened: make(chan *http.Response, 1)}
	c.Source, c.Sink = &source{base: base, request: request, signals: signals, body: body}, sink
	c.Record, c.Observer, c.Signals = record, record, signals

	ended := make(chan struct{})
	go sink.watch(ended)
	go func() {
		defer close(ended)
		c.Run()
	}()
	response := <-sink.opened
	if err := sink.givenUp(); err != nil {
		_ = response.Body.Close()
		return nil, err
	}
	return response, nil
}

func (t *Transport) maxBody() int { return cmp.Or(t.MaxBodyBytes, call.DefaultSettings.MaxBodyBytes) }

// readBody reads, decodes and closes a request's body. One that cannot be decoded
// is left for the provider to judge.
func (t *Transport) readBody(request *http.Request) (decode.Request, error) {
	if request.Body == nil {
		return decode.Request{}, nil
	}
	defer request.Body.Close()
	var sent bytes.Buffer
	sent.Grow(int(min(max(request.ContentLength, 0), int64(t.maxBody()))) + bytes.MinRead) // io.ReadAll would allocate twice as much
	if _, err := sent.ReadFrom(http.MaxBytesReader(nil, request.Body, int64(t.maxBody()))); err != nil {
		return decode.Request{}, err
	}
	body, err := decode.NewRequest(strings.Join(request.Header.Values("Content-Encoding"), ","), sent.Bytes(), decode.Limit{Size: t.maxBody()})
	if errors.Is(err, decode.ErrTooLarge) {
		return decode.Request{}, &http.MaxBytesError{Limit: int64(t.maxBody())}
	}
	return body, nil
}

func (t *Timeouts) withDefaults() call.Timeouts {
	defaults := &call.DefaultTimeouts
	waits := call.Timeouts{
		FirstByte: wait(t.FirstByte, defaults.FirstByte), Idle: wait(t.Idle, defaults.Idle), IdleSet: t.Idle != 0,
		Settle: wait(t.Settle, defaults.Settle), Heartbeat: defaults.Heartbeat, Stall: wait(t.Stall, defaults.Stall), FirstOutput: wait(t.FirstOutput, 0),
	}
	if t.Heartbeat != 0 {
		waits.SetHeartbeat(wait(t.Heartbeat, 0))
	}
	return waits
}

// wait returns a time-out or its default, kept so that adding it to a clock cannot overflow.
func wait(set, byDefault time.Duration) time.Duration {
	const longest = 365 * 24 * time.Hour
	return min(max(cmp.Or(set, byDefault), 0), longest)
}

// provider returns the transport's settings as those of the provider at this URL.
func (t *Transport) provider(at *url.URL) (*call.Provider, error) {
	p := &call.Provider{
		Name: at.Hostname(), Recover: t.Recover, IgnoreLeaks: t.IgnoreLeakedCalls, StoresNothing: t.StoresNothing,
		Rules:       relay.Rules{Reasons: t.Reasons, FailMissing: t.FailMissing, InferMissing: t.InferMissing, Strict: t.Strict, TrustStop: t.TrustStop},
		Settings:    call.Settings{Timeouts: t.Timeouts.withDefaults(), MaxBodyBytes: t.maxBody(), InlineOutcome: t.InlineOutcome},
		PrefillChat: t.Prefill, PrefillMessages: t.Prefill, TrimsPrefill: true, // vLLM trims, and no server is harmed by it
	}
	if attempts := t.Recover.Attempts; attempts < 0 || attempts > normalize.MaxAttempts {
		return nil, fmt.Errorf("the transport's Recover.Attempts is %d, and must be from 0 to %d", attempts, normalize.MaxAttempts)
	} else if attempts > 1 {
		budget, _ := budgets.LoadOrStore(at.Host, new(retry.Budget))
		p.Budget = budget.(*retry.Budget)
	}
	return p, nil
}

// readOwnHeaders reads a request's Finishline-* headers.
func readOwnHeaders(headers http.Header) (inline, noRecovery bool, err error) {
	for name, values := range headers {
		if !isOwnHeader(name) {
			continue
		}
		switch strings.ToLower(name + ": " + strings.Join(values, ",")) {
		case "finishline-outcome: inline":
			inline = true
		case "finishline-recover: off":
			noRecovery = true
		default: // to ignore a limit would leave an agent unguarded
			return false, false, fmt.Errorf("header %.100s needs the proxy; the transport takes only Finishline-Outcome: inline and Finishline-Recover: off", name)
		}
	}
	return inline, noRecovery, nil
}

func isOwnHeader(name string) bool { return strings.HasPrefix(strings.ToLower(name), "finishline-") }
