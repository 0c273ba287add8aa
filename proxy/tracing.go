package proxy

import (
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/tracing"
)

// tracer exports spans.
type tracer struct{}

// open starts to export, if the config asks for that.
func (*tracer) open(*Server, *settings) error { return nil }

// close gives the spans that are queued a moment to leave.
func (*tracer) close() {}

// callTrace is a request's part in a trace.
type callTrace struct{}

// startTrace returns the observer that makes the call's spans, or nil unless tracing is on.
func (r *request) startTrace() call.Observer { return nil }

// traceID returns the id of the call's trace, or "". With tracing off it is the caller's.
func (r *request) traceID() string { return tracing.Parent{Header: r.header(traceParent)}.TraceID() }

// replacesParent reports whether the provider gets the proxy's traceparent in place of the caller's.
func (*callTrace) replacesParent() bool { return false }

// appendParent appends the traceparent header of the attempt that is being sent, if it replaces the caller's.
func (*callTrace) appendParent(dst []byte) []byte { return dst }
