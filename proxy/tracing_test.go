package proxy

import (
	"encoding/hex"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	commonpb "go.opentelemetry.io/proto/otlp/common/v1"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	callersTrace  = "4bf92f3577b34da6a3ce929d0e0e4736"
	callersSpan   = "00f067aa0ba902b7"
	sampledParent = "Traceparent: 00-" + callersTrace + "-" + callersSpan + "-01"
)

// tracedRig is a rig with tracing on, and a collector.
type tracedRig struct {
	*rig
	mu       sync.Mutex
	exported []byte // batches, which together are one protobuf message
}

// newTracedRig starts a collector, unless the setup names one.
func newTracedRig(t *testing.T, s setup) *tracedRig {
	r := &tracedRig{}
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		defer r.mu.Unlock()
		r.exported = append(r.exported, body...)
	}))
	t.Cleanup(collector.Close)
	env := map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": collector.URL}
	maps.Copy(env, s.env)
	s.config += "tracing: true\n"
	withVariables(env, func() { r.rig = newRig(t, s) })
	t.Cleanup(r.stop) // while the collector still has its port
	return r
}

var variablesInUse sync.Mutex

// withVariables sets variables of the process while a server starts. Unlike t.Setenv, it suits parallel tests.
func withVariables(env map[string]string, start func()) {
	variablesInUse.Lock()
	defer variablesInUse.Unlock()
	for name, value := range env {
		check(os.Setenv(name, value))
		defer func() { check(os.Unsetenv(name)) }()
	}
	start()
}

func (r *tracedRig) stop() {
	r.client.CloseIdleConnections()
	r.Shutdown(r.t.Context())
}

// spans stops the proxy, and returns the spans of calls and of attempts, each in the order that they ended.
func (r *tracedRig) spans(wantCalls, wantAttempts int) (calls, attempts []exportedSpan) {
	r.t.Helper()
	r.stop()
	r.mu.Lock()
	defer r.mu.Unlock()
	var data tracepb.TracesData
	check(proto.Unmarshal(r.exported, &data))
	for _, batch := range data.ResourceSpans {
		for _, span := range batch.ScopeSpans[0].Spans {
			if span.Kind == tracepb.Span_SPAN_KIND_SERVER {
				calls = append(calls, exportedSpan{span, r.t})
			} else {
				attempts = append(attempts, exportedSpan{span, r.t})
			}
		}
	}
	if len(calls) != wantCalls || len(attempts) != wantAttempts {
		r.t.Fatalf("spans of %d calls and %d attempts, want %d and %d\n%s", len(calls), len(attempts), wantCalls, wantAttempts, r.logged.String())
	}
	return calls, attempts
}

type exportedSpan struct {
	*tracepb.Span
	t *testing.T
}

func (s exportedSpan) asParent() string {
	return fmt.Sprintf("Traceparent: 00-%x-%x-01", s.TraceId, s.SpanId)
}

func (s exportedSpan) failed() bool { return s.Status.GetCode() == tracepb.Status_STATUS_CODE_ERROR }

func (s exportedSpan) get(key string) string {
	at := slices.IndexFunc(s.Attributes, func(kv *commonpb.KeyValue) bool { return kv.Key == key })
	if at < 0 {
		return ""
	}
	return attributeText(s.Attributes[at].Value)
}

// want checks "key=value" lines. A bare key must be absent.
func (s exportedSpan) want(lines ...string) {
	s.t.Helper()
	for _, line := range lines {
		key, want, _ := strings.Cut(line, "=")
		equal(s.t, key, s.get(key), want)
	}
}

func attributeText(value *commonpb.AnyValue) string {
	switch v := value.Value.(type) {
	case *commonpb.AnyValue_IntValue:
		return fmt.Sprint(v.IntValue)
	case *commonpb.AnyValue_DoubleValue:
		return fmt.Sprint(v.DoubleValue)
	case *commonpb.AnyValue_BoolValue:
		return fmt.Sprint(v.BoolValue)
	case *commonpb.AnyValue_ArrayValue:
		var items []string
		for _, item := range v.ArrayValue.Values {
			items = append(items, attributeText(item))
		}
		return fmt.Sprint(items)
	}
	return value.GetStringValue()
}

func TestACallIsASpanUnderTheCallers(t *testing.T) {
	t.Parallel()
	script := jsonBody(`{"id":"resp_1","choices":[{"index":0,"message":{"content":"private answer"},"finish_reason":"MAX_TOKENS"}],` +
		`"usage":{"prompt_tokens":12,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":4},"completion_tokens_details":{"reasoning_tokens":2}}}`)
	script.Header = http.Header{"X-Request-Id": {"req_1"}}
	r := newTracedRig(t, setup{config: "providers: {p: {preset: mistral, base_url: $URL}}\nlog: {level: debug}\n", scripts: scripts(script)})
	r.post(chatPath+"?key=private", `{"model":"m","max_tokens":7,"messages":[{"role":"user","content":"private prompt"}]}`,
		sampledParent, "Tracestate: a=1", "Tracestate: b=2", named, "Finishline-Session-Id: s", "Authorization: Bearer private").want(http.StatusOK)
	calls, attempts := r.spans(1, 1)
	whole, attempt := calls[0], attempts[0]

	equal(t, "the call's parent", fmt.Sprintf("%x %x", whole.TraceId, whole.ParentSpanId), callersTrace+" "+callersSpan)
	equal(t, "the attempt's parent", fmt.Sprintf("%x %x", attempt.TraceId, attempt.ParentSpanId), fmt.Sprintf("%s %x", callersTrace, whole.SpanId))
	equal(t, "the attempt's kind", attempt.Kind, tracepb.Span_SPAN_KIND_CLIENT)
	equal(t, "the attempt is within the call", whole.StartTimeUnixNano <= attempt.StartTimeUnixNano && attempt.EndTimeUnixNano <= whole.EndTimeUnixNano, true)
	wantHeaders(t, r.received(0).Header, attempt.asParent(), "Tracestate: a=1|b=2")
	for _, span := range []exportedSpan{whole, attempt} {
		equal(t, "name", span.Name, "chat m")
		equal(t, "tracestate", span.TraceState, "a=1,b=2")
		equal(t, "failed", span.failed(), false)
		span.want("gen_ai.operation.name=chat", "gen_ai.provider.name=mistral_ai", "gen_ai.request.model=m", "gen_ai.request.stream=false",
			"gen_ai.request.max_tokens=7", "gen_ai.conversation.id=s", "gen_ai.response.id=resp_1", "gen_ai.response.finish_reasons=[length]",
			"finishline.provider=p", "finishline.invocation.id=a", "finishline.request_id=req_1", "finishline.status=incomplete",
			"finishline.native_reasons=[MAX_TOKENS]", "finishline.repairs=[respelled]", "error.type", "finishline.action", "finishline.observed")
	}
	whole.want("finishline.api=chat", "finishline.attempts=1", "gen_ai.usage.input_tokens", "gen_ai.usage.output_tokens", "gen_ai.response.time_to_first_chunk")
	attempt.want("gen_ai.usage.input_tokens=12", "gen_ai.usage.output_tokens=7", "gen_ai.usage.cache_read.input_tokens=4",
		"gen_ai.usage.reasoning.output_tokens=2", "http.response.status_code=200", "finishline.attempt=1")
	equal(t, "server", "http://"+attempt.get("server.address")+":"+attempt.get("server.port"), r.url)
	equal(t, "content or a key was exported", strings.Contains(string(r.exported), "private"), false)
	equal(t, "the log's trace", r.logLines("call")[0].Get("trace_id").Str, callersTrace)
}

func TestEveryAPIIsTraced(t *testing.T) {
	each(t, formsByName(), func(t *testing.T, form *fakellm.Form) {
		script := form.Script(hello, true)
		r := newTracedRig(t, setup{scripts: scripts(script)})
		r.post("/p"+form.Path(true), string(form.Request("Hi", true))).wantBody(http.StatusOK, bodyOf(script))
		calls, attempts := r.spans(1, 1)
		operation := "chat"
		switch api := calls[0].get("finishline.api"); {
		case strings.HasPrefix(api, "gemini"):
			operation = "generate_content"
		case api == "completions", strings.HasSuffix(form.Path(true), "/generate"):
			operation = "text_completion"
		}
		calls[0].want("gen_ai.operation.name="+operation, "gen_ai.provider.name=p", "gen_ai.request.stream=true",
			"gen_ai.response.finish_reasons=[stop]", "finishline.status=completed")
		equal(t, "has a time to its first chunk", calls[0].get("gen_ai.response.time_to_first_chunk") != "", true)
		equal(t, "the attempt's name", attempts[0].Name, operation+" fake-model")
	})
}

func TestEachAttemptIsAChild(t *testing.T) {
	t.Parallel()
	r := newTracedRig(t, setup{
		config:  retrying + "providers: {p: {base_url: $URL, fallbacks: [{provider: q, model: other}]}, q: {base_url: $URL}}\n",
		scripts: scripts(says(fakellm.Reply{Text: []string{}}, false), failure(http.StatusServiceUnavailable, "x", "X-Request-Id: r2"), says(hello, false)),
	})
	r.post("/p"+chatPath, question(false), sampledParent, named).want(http.StatusOK)
	r.wantInvocation("a", "usage.input_tokens", "24")
	calls, attempts := r.spans(1, 3)
	calls[0].want("finishline.attempts=3", "finishline.status=completed", "error.type", "gen_ai.usage.input_tokens")
	attempts[0].want("finishline.action=retry", "finishline.detail=empty_output", "gen_ai.usage.input_tokens=12")
	attempts[1].want("finishline.action=retry", "finishline.provider=q", "gen_ai.request.model=other", "error.type=provider_error",
		"finishline.failure_class=upstream_unavailable", "http.response.status_code=503", "finishline.request_id=r2", "gen_ai.usage.input_tokens")
	attempts[2].want("finishline.action", "finishline.status=completed", "gen_ai.usage.input_tokens=12")
	equal(t, "the wait lies between the attempts", attempts[2].StartTimeUnixNano-attempts[0].EndTimeUnixNano > 100e6, true)
	for i, attempt := range attempts {
		attempt.want(fmt.Sprint("finishline.attempt=", i+1))
		equal(t, "parent", string(attempt.ParentSpanId), string(calls[0].SpanId))
		equal(t, "failed", attempt.failed(), i < 2)
		wantHeaders(t, r.received(i).Header, attempt.asParent())
	}
}

func TestARejectedFallbackLeavesTheFirstFailureOnTheCall(t *testing.T) {
	t.Parallel()
	r := newTracedRig(t, setup{
		config:  "recover: {attempts: 2}\nproviders: {p: {base_url: $URL, fallbacks: [{provider: q}]}, q: {base_url: $URL}}\n",
		scripts: scripts(failure(http.StatusServiceUnavailable, "x", "X-Request-Id: r1"), failure(http.StatusBadRequest, "x", "X-Request-Id: r2")),
	})
	r.post("/p"+chatPath, question(false)).want(http.StatusServiceUnavailable)
	calls, attempts := r.spans(1, 2)
	calls[0].want("finishline.request_id=r1", "finishline.failure_class=upstream_unavailable", "gen_ai.response.finish_reasons=[error]")
	attempts[1].want("finishline.request_id=r2", "finishline.failure_class=upstream_rejected", "finishline.action")
}

func TestACutIsAnErrorInItsSpans(t *testing.T) {
	t.Parallel()
	r := newTracedRig(t, setup{scripts: scripts(stopsAfter(says(hello, true), 2, fakellm.FIN))})
	r.chat(true).wantCut("provider_error")
	calls, attempts := r.spans(1, 1)
	for _, span := range append(calls, attempts...) {
		span.want("error.type=provider_error", "finishline.detail=cut", "finishline.status=failed", "gen_ai.response.finish_reasons=[error]")
		equal(t, "failed", span.failed(), true)
	}
	attempts[0].want("finishline.connection=closed")
}

func TestAnObservedCallIsMarkedInItsSpans(t *testing.T) {
	t.Parallel()
	script := says(fakellm.Reply{Text: []string{"Hi"}, Ending: "MAX_TOKENS"}, true)
	r := newTracedRig(t, setup{config: "observe: true\n", scripts: scripts(script)})
	r.chat(true).wantBody(http.StatusOK, bodyOf(script))
	calls, attempts := r.spans(1, 1)
	calls[0].want("finishline.observed=true", "finishline.repairs=[respelled]")
	attempts[0].want("finishline.observed=true", "server.address=127.0.0.1")
	wantHeaders(t, r.received(0).Header, attempts[0].asParent())
}

func TestARefusedCallIsASpanWithNoChild(t *testing.T) {
	t.Parallel()
	script, open := gated(says(toolCall, true), 1)
	r := newTracedRig(t, setup{scripts: scripts(script)})
	first := r.stream(named, "Finishline-Max-Iterations: 1")
	r.chat(false, named).want(http.StatusConflict)
	open()
	first.finish().want(http.StatusOK)
	r.chat(false, named)
	calls, _ := r.spans(3, 1)
	busy, spent := calls[0], calls[2]
	busy.want("error.type=invocation_busy", "http.response.status_code=409", "finishline.attempts=0", "gen_ai.request.model=fake-model", "finishline.invocation.id=a")
	equal(t, "failed", busy.failed(), true)
	equal(t, "the log's trace", r.logLines("call refused")[0].Get("trace_id").Str, hex.EncodeToString(busy.TraceId))
	spent.want("finishline.attempts=0", "finishline.stop_reason=max_iterations", "finishline.invocation.id=a", "gen_ai.response.finish_reasons")
}

func TestACallWithNoValidParentStartsATrace(t *testing.T) {
	each(t, map[string][]string{
		"none":      nil,
		"garbled":   {"Traceparent: 00-xyz"},
		"zero":      {"Traceparent: 00-" + strings.Repeat("0", 32) + "-" + callersSpan + "-01"},
		"uppercase": {strings.ToUpper(sampledParent)},
		"twice":     {sampledParent, sampledParent},
	}, func(t *testing.T, headers []string) {
		r := newTracedRig(t, setup{})
		r.chat(false, append(headers, "Tracestate: a=1")...).want(http.StatusOK)
		calls, attempts := r.spans(1, 1)
		equal(t, "parent and state", string(calls[0].ParentSpanId)+calls[0].TraceState, "")
		wantHeaders(t, r.received(0).Header, attempts[0].asParent(), "Tracestate")
	})
}

func TestAnUnsampledCallIsNotExported(t *testing.T) {
	t.Parallel()
	r := newTracedRig(t, setup{})
	r.chat(false, strings.TrimSuffix(sampledParent, "1")+"0").want(http.StatusOK)
	r.spans(0, 0)
	parts := strings.Split(r.received(0).Header.Get("Traceparent"), "-")
	equal(t, "the provider's trace and flags", parts[1]+" "+parts[3], callersTrace+" 00")
}

func TestInvalidTextLosesNoSpan(t *testing.T) {
	t.Parallel()
	script := jsonBody("{\"id\":\"i\xff\",\"choices\":[{\"index\":0,\"message\":{\"content\":\"Hi\"},\"finish_reason\":\"w\xff\"}]}")
	script.Header = http.Header{"X-Request-Id": {"r\xff" + strings.Repeat("é", 1000)}}
	r := newTracedRig(t, setup{scripts: scripts(script), env: map[string]string{"OTEL_RESOURCE_ATTRIBUTES": "a=%ff"}})
	r.post(chatPath, "{\"model\":\"m\xff\",\"messages\":[]}").want(http.StatusOK)
	calls, _ := r.spans(1, 1)
	equal(t, "name", calls[0].Name, "chat m\uFFFD")
	calls[0].want("gen_ai.response.id=i\uFFFD", "gen_ai.response.finish_reasons=[w\uFFFD]")
	equal(t, "a long id is cut", len(calls[0].get("finishline.request_id")) < 300, true)
}

func TestTheCallersParentPassesWhereNoSpanIsMade(t *testing.T) {
	t.Parallel()
	off := newRig(t, setup{config: "log: {level: debug}\n"})
	disabled := newTracedRig(t, setup{config: "log: {level: debug}\n", env: map[string]string{"OTEL_SDK_DISABLED": "true"}})
	for _, r := range []*rig{off, disabled.rig} {
		r.chat(false, sampledParent, "Tracestate: a=1").want(http.StatusOK)
		r.chat(false, "Traceparent: garbled", "Tracestate: a=1").want(http.StatusOK)
		wantHeaders(t, r.received(0).Header, sampledParent, "Tracestate: a=1")
		wantHeaders(t, r.received(1).Header, "Traceparent: garbled", "Tracestate: a=1")
		equal(t, "the log's trace", r.logLines("call")[0].Get("trace_id").Str, callersTrace)
		equal(t, "a garbled trace is logged", r.logLines("call")[1].Get("trace_id").Exists(), false)
	}
	disabled.spans(0, 0)

	uninspected := newTracedRig(t, setup{})
	uninspected.post("/v1/embeddings", "{}", sampledParent).want(http.StatusOK)
	wantHeaders(t, uninspected.received(0).Header, sampledParent)
	uninspected.spans(0, 0)
}

func TestASilentCollectorHoldsUpNeitherCallsNorShutdown(t *testing.T) {
	t.Parallel()
	asked := make(chan struct{}, 1)
	silent := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		asked <- struct{}{}
		<-request.Context().Done()
	}))
	t.Cleanup(silent.Close)
	r := newTracedRig(t, setup{env: map[string]string{
		"OTEL_EXPORTER_OTLP_ENDPOINT": silent.URL, "OTEL_EXPORTER_OTLP_TIMEOUT": "0", "OTEL_BSP_EXPORT_TIMEOUT": "0", "OTEL_BSP_MAX_QUEUE_SIZE": "2",
	}})
	r.chat(false).want(http.StatusOK)
	await(t, "the first batch", asked)
	for range 9 {
		r.chat(false).want(http.StatusOK)
	}
	r.getAdmin("/metrics").wantText(`finishline_dropped_total{kind="span"} 16`) // two are being sent, and two are queued
	stopped := make(chan struct{})
	go func() {
		r.stop()
		close(stopped)
	}()
	await(t, "the shutdown", stopped)
	var lost int64
	for _, line := range r.logLines("spans were lost") {
		lost += line.Get("spans").Int()
	}
	equal(t, "spans logged as lost", lost, 20)
}

func TestABadTracingVariableStopsTheStart(t *testing.T) {
	t.Parallel()
	config := "listen: 127.0.0.1:0\nadmin_listen: 127.0.0.1:0\ntracing: true\nproviders: {p: {base_url: " + trusted.URL + "}}\n"
	var err error
	withVariables(map[string]string{"OTEL_EXPORTER_OTLP_ENDPOINT": trusted.URL, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"}, func() {
		_, err = Start(Options{Config: []byte(config), Log: io.Discard})
	})
	equal(t, fmt.Sprint("the error ", err), strings.HasPrefix(fmt.Sprint(err), "tracing: OTEL_EXPORTER_OTLP_PROTOCOL: only http/protobuf"), true)
}

func TestASpanNamesTheModelThatAnswered(t *testing.T) {
	each(t, modes, func(t *testing.T, stream bool) {
		r := newTracedRig(t, setup{scripts: scripts(says(fakellm.Reply{Model: "m-2027", Text: hello.Text}, stream))})
		r.chat(stream).want(http.StatusOK)
		calls, _ := r.spans(1, 1)
		calls[0].want("gen_ai.response.model=m-2027")
	})
}
