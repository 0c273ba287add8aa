package tracing

import (
	"context"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// Parent is a caller's traceparent and tracestate headers. Either may be empty or invalid.
type Parent struct{ Header, State string }

// TraceID returns the id of the caller's trace, or "" if it has no valid one.
func (p Parent) TraceID() string {
	return traceID(trace.SpanContextFromContext(p.context()))
}

// context returns a context that has the caller's span, if there is a valid one.
// It points into the headers.
func (p Parent) context() context.Context {
	if p.Header == "" {
		return context.Background()
	}
	return propagation.TraceContext{}.Extract(context.Background(), propagation.MapCarrier{"traceparent": p.Header, "tracestate": p.State})
}

func traceID(span trace.SpanContext) string {
	if !span.IsValid() {
		return ""
	}
	return span.TraceID().String()
}
