// Package tracing makes OpenTelemetry spans of calls, and exports them over OTLP/HTTP.
// It sets none of OpenTelemetry's globals, which belong to the program around the proxy.
package tracing

import (
	"context"
	"time"

	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.uber.org/zap"
)

const (
	scopeName = "github.com/finishline/finishline"
	// closeWait is how long [Tracer.Close] lets the last spans take to leave.
	closeWait = 2 * time.Second
)

// Options say how to open a [Tracer].
type Options struct {
	Getenv  func(string) string // for the OTEL_* variables
	Version string
	Log     *zap.Logger
	Dropped func(spans int) // counts spans that did not reach the collector; it must not block
}

// Tracer makes spans, and exports them in the background.
type Tracer struct {
	spans    trace.Tracer
	provider *sdktrace.TracerProvider
	client   *client
	losses   *losses
}

// Open returns a tracer, or nil if the variables turn tracing off. A variable that leaves it
// unclear where or how to send is an error. Any other bad one is logged and has its default.
func Open(o Options) (*Tracer, error) {
	s, err := environment{o.Getenv, logIgnored(o.Log)}.read(o.Version)
	if err != nil {
		return nil, err
	}
	if s.disabledBy != "" {
		o.Log.Info("tracing is off", zap.String("variable", s.disabledBy))
		return nil, nil
	}
	to := s.collector
	t := &Tracer{client: newClient(to, o.Version), losses: &losses{count: o.Dropped, log: o.Log}}
	exporter, err := otlptrace.New(context.Background(), t.client)
	if err != nil {
		return nil, err
	}
	t.provider = sdktrace.NewTracerProvider(
		sdktrace.WithSpanProcessor(newQueue(exporter, s.batching, t.losses)),
		sdktrace.WithSampler(s.sampler), sdktrace.WithResource(s.resource),
	)
	t.spans = t.provider.Tracer(scopeName, trace.WithInstrumentationVersion(o.Version))
	o.Log.Info("tracing", zap.String("collector", to.url.Scheme+"://"+to.url.Host)) // the rest may hold a secret
	return t, nil
}

// Close sends the spans that are queued, with no retry and for a short time at most. t may be nil.
func (t *Tracer) Close() {
	if t == nil {
		return
	}
	t.client.stopRetries()
	defer time.AfterFunc(closeWait, t.client.stopRequests).Stop()
	_ = t.provider.Shutdown(context.Background()) // whatever fails is counted as lost
	t.losses.flush()
}
