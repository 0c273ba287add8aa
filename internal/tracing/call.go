package tracing

import (
	"context"
	"encoding/hex"
	"strings"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/normalize"
)

// Route is how the proxy reaches a target.
type Route struct {
	Origin   string // such as https://host:443
	Observed bool   // the caller gets the provider's response, whatever the spans say of it
}

// Call makes the span of one call, and a child for each attempt. It is a [call.Observer].
type Call struct {
	call.Unobserved
	tracer   trace.Tracer
	routeTo  func(*call.Target) Route
	within   context.Context // has the call's span
	span     trace.Span
	attempt  trace.Span // nil between attempts, and if the call is not sampled
	attempts int

	spec      *call.Spec
	operation string
	request   attributes // what all its spans say of the request
}

// Start opens the span of a call whose request has been read. It keeps nothing of parent.
func (t *Tracer) Start(parent Parent, spec *call.Spec, routeTo func(*call.Target) Route) *Call {
	parent.State = strings.Clone(parent.State)
	c := &Call{tracer: t.spans, routeTo: routeTo, spec: spec, operation: operationOf(spec)}
	c.within, c.span = t.spans.Start(parent.context(), c.operation, trace.WithSpanKind(trace.SpanKindServer), trace.WithTimestamp(spec.Began))
	if c.sampled() {
		c.span.SetName(spanName(c.operation, spec.Model))
	}
	return c
}

func (c *Call) sampled() bool { return c.span.SpanContext().IsSampled() }

// TraceID returns the id of the call's trace, whether or not it is sampled.
func (c *Call) TraceID() string { return traceID(c.span.SpanContext()) }

// AppendParent appends the value of the traceparent header for the attempt that is being sent.
func (c *Call) AppendParent(dst []byte) []byte {
	span := c.span.SpanContext()
	if c.attempt != nil {
		span = c.attempt.SpanContext()
	}
	traceID, spanID := span.TraceID(), span.SpanID()
	dst = append(dst, "00"...)
	for _, part := range [][]byte{traceID[:], spanID[:], {byte(span.TraceFlags())}} {
		dst = hex.AppendEncode(append(dst, '-'), part)
	}
	return dst
}

func (c *Call) Began(*call.Spec) {
	if c.sampled() {
		c.describe()
	}
}

// describe adds what is known once the call has been admitted or refused.
func (c *Call) describe() {
	spec := c.spec
	c.request.addRequest(c.operation, spec)
	c.request.add(c.routeTo(&spec.Target).Observed, attribute.Bool("finishline.observed", true))
	a := attributes{attribute.String("finishline.api", spec.API.Name)}
	a.addTarget(&spec.Target)
	c.span.SetAttributes(append(a, c.request...)...)
}

func (c *Call) Asking(target *call.Target) {
	if !c.sampled() {
		return
	}
	c.attempts++
	a := attributes{attribute.Int("finishline.attempt", c.attempts)}
	a.addTarget(target)
	a.addServer(c.routeTo(target).Origin)
	_, c.attempt = c.tracer.Start(c.within, spanName(c.operation, target.Model), trace.WithSpanKind(trace.SpanKindClient))
	c.attempt.SetAttributes(append(a, c.request...)...)
}

func (c *Call) Retried(r *call.Report, action string) {
	if c.attempt == nil {
		return
	}
	var a attributes
	a.addText("finishline.action", action)
	c.endAttempt(r, a)
}

func (c *Call) Ended(s *call.Summary) {
	if !c.sampled() {
		return
	}
	var a attributes
	a.addEndings(s)
	if c.attempt != nil { // else the caller gets one that has been reported
		c.endAttempt(&s.Answer, a)
	}
	a.addIDs(&s.Answer)
	a.addSummary(s, c.spec.Request.Stream)
	end(c.span, s.Outcome, a)
}

func (c *Call) Refused(p dialect.Problem) {
	if !c.sampled() {
		return
	}
	c.describe()
	c.span.SetAttributes(attribute.String("error.type", p.Code), attribute.Int("http.response.status_code", p.Status), attribute.Int("finishline.attempts", 0))
	c.span.SetStatus(codes.Error, p.Code)
	c.span.End()
}

// endAttempt ends the open attempt. Only attempts have usage, so that a sum over spans counts it once.
func (c *Call) endAttempt(r *call.Report, a attributes) {
	a.addIDs(r)
	a.addExchange(r)
	a.addUsage(r)
	end(c.attempt, r.Outcome, a, trace.WithTimestamp(r.Ended))
	c.attempt = nil
}

func end(span trace.Span, outcome normalize.Outcome, a attributes, options ...trace.SpanEndOption) {
	a.addOutcome(outcome)
	span.SetAttributes(a...)
	if outcome.Error != nil {
		span.SetStatus(codes.Error, validText(outcome.Error.Message))
	}
	span.End(options...)
}
