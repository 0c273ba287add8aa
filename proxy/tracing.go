package proxy

import (
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/tracing"
)

// openTracer starts to export spans, if the config asks for that.
func (s *Server) openTracer(current *settings) (err error) {
	if current.Tracing {
		s.tracer, err = tracing.Open(tracing.Options{Version: s.options.Version, Log: s.log, Dropped: s.metrics.Dropped("span")})
	}
	return err
}

// callTrace is a request's part in a trace.
type callTrace struct {
	spans *tracing.Call // nil unless the request is a call and tracing is on
}

// startTrace returns the observer that makes the call's spans, or nil unless tracing is on.
func (r *request) startTrace(spec *call.Spec) call.Observer {
	tracer := r.server.tracer
	if tracer == nil {
		return nil
	}
	parent := tracing.Parent{Header: r.header(traceParent), State: r.header(traceState)}
	if parent.State != "" && parent.TraceID() == "" {
		r.dropTraceState()
	}
	r.trace.spans = tracer.Start(parent, spec, routeTo)
	return r.trace.spans
}

// dropTraceState keeps the caller's tracestate from the provider, since it is not that of a new trace.
func (r *request) dropTraceState() {
	for i := range r.fields {
		if f := &r.fields[i]; f.kind == traceState {
			f.kind = hopByHop
		}
	}
}

func routeTo(target *call.Target) tracing.Route {
	switch s := target.Source.(type) {
	case *source:
		return tracing.Route{Origin: s.target.Origin}
	case *mirror:
		return tracing.Route{Origin: s.source.target.Origin, Observed: true}
	}
	return tracing.Route{}
}

// traceID returns the id of the call's trace, or "". With tracing off it is the caller's.
func (r *request) traceID() string {
	if r.trace.spans != nil {
		return r.trace.spans.TraceID()
	}
	return tracing.Parent{Header: r.header(traceParent)}.TraceID()
}

// replacesParent reports whether the provider gets the proxy's traceparent in place of the caller's.
func (t *callTrace) replacesParent() bool { return t.spans != nil }

// appendParent appends the traceparent header of the attempt that is being sent, if it replaces the caller's.
func (t *callTrace) appendParent(dst []byte) []byte {
	if t.spans == nil {
		return dst
	}
	return append(t.spans.AppendParent(append(dst, "traceparent: "...)), "\r\n"...)
}
