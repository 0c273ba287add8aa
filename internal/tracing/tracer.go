// Package tracing makes OpenTelemetry spans of calls, and exports them over OTLP/HTTP.
// It sets none of OpenTelemetry's globals, which belong to the program around the proxy.
package tracing

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/logqueue"
)

const (
	scopeName = "github.com/finishline/finishline"
	// closeWait is how long [Tracer.Close] lets the last spans take to leave.
	closeWait = 2 * time.Second
)

// Options say how to open a [Tracer].
type Options struct {
	Version string
	Log     *zap.Logger
	Dropped func(spans int) // counts spans that did not reach the collector; it must not block
}

// Tracer makes spans, and exports them in the background.
type Tracer struct {
	spans    trace.Tracer
	provider *sdktrace.TracerProvider
	client   *client
	queue    *queue
	log      *zap.Logger
}

// Open returns a tracer, or nil if the process's OTEL_* variables turn tracing off. A variable that
// leaves it unclear where or how to send is an error. Any other bad variable is logged and has its default.
func Open(o Options) (*Tracer, error) {
	s, err := readSettings()
	if err != nil {
		return nil, err
	}
	if s.disabledBy != "" {
		o.Log.Info("tracing is off", zap.String("variable", s.disabledBy))
		return nil, nil
	}
	for _, bad := range s.ignored {
		o.Log.Warn("a tracing variable is ignored", zap.String("variable", bad.name), zap.String("want", bad.want))
	}
	t := &Tracer{queue: &queue{dropped: o.Dropped}, log: o.Log}
	t.client, err = newClient(&s)
	if err != nil {
		return nil, err
	}
	t.queue.room.Store(int64(s.batching.MaxQueueSize))
	t.queue.SpanProcessor = sdktrace.NewBatchSpanProcessor(batches{t.client, t.queue, logqueue.Limit(o.Log, time.Minute)},
		func(o *sdktrace.BatchSpanProcessorOptions) { *o = s.batching })
	t.provider = sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(t.queue), sdktrace.WithResource(describeProxy(o.Version)))
	t.spans = t.provider.Tracer(scopeName, trace.WithInstrumentationVersion(o.Version))
	o.Log.Info("tracing", zap.String("collector", s.endpoint.Scheme+"://"+s.endpoint.Host)) // the rest may hold a secret
	return t, nil
}

// describeProxy returns the resource, in which the variables win over the proxy's name and version.
func describeProxy(version string) *resource.Resource {
	sdk, _ := resource.New(context.Background(), resource.WithTelemetrySDK()) // it only gives constants
	a := attributes(sdk.Attributes())
	a.addText("service.name", "finishline")
	a.addText("service.version", version)
	for _, kv := range resource.Environment().Attributes() {
		a.add(kv.Value.AsString() != "", attribute.String(string(kv.Key), validText(kv.Value.AsString())))
	}
	return resource.NewSchemaless(a...)
}

// Close sends the spans that are queued, with no retry and for a short time at most. t may be nil.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	t.client.closing.Store(true)
	defer time.AfterFunc(closeWait, func() { t.client.stop(errShutdown) }).Stop()
	_ = t.provider.Shutdown(context.Background()) // whatever fails is counted as lost
	t.queue.report(t.log)
}
