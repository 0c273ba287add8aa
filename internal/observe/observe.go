// Package observe tells the log, the metrics, the admin page, the tracer and the captures
// what becomes of each call.
package observe

import (
	"github.com/finishline/finishline/internal/admin"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/capture"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/tracing"
)

// Subject is a call, as its observers know it.
type Subject struct {
	Spec     *call.Spec     // its Source, and each fallback's, must be a [Source]
	Asked    *store.Request // the ids that the caller sent
	Fields   http1.Fields
	Observed bool // the caller gets the provider's response, whatever is reported of it
}

// Source is what observers need of a [call.Source].
type Source interface {
	capture.Keys
	Route() tracing.Route
}

// Observers are the observers of one call. They are meant to be pooled with the call.
type Observers struct {
	all     call.Observers
	listing admin.Entry
	log     callLog
	counter counter
}

// Attach makes o the call's observer, and returns the call's spans, or nil unless tracing is on.
// The counter is told last, so that whoever sees no call in flight also finds the rest up to date.
func (o *Observers) Attach(out *Outputs, s Subject, provider *metrics.Provider, captures capture.Directory) *tracing.Call {
	spec := s.Spec
	o.listing.Reset(&out.Board, s.Asked)
	o.log, o.counter = callLog{Subject: s, log: out.Log}, counter{spec: spec, metrics: out.Metrics, provider: provider}
	o.all = append(o.all[:0], &o.listing, &o.log)
	spec.Observer, spec.ReadsModel = &o.all, out.tracer != nil
	if out.tracer != nil {
		o.log.spans = out.tracer.Start(traceParent(s.Fields), spec, func(t *call.Target) tracing.Route { return t.Source.(Source).Route() })
		o.all = append(o.all, o.log.spans)
	}
	if captures.Path != "" {
		recorder := out.Captures.Record(captures, spec.Source.(Source))
		o.all, spec.Tap = append(o.all, recorder), recorder
	}
	if out.Tally != nil {
		o.all = append(o.all, out.Tally.Observer(spec.API))
	}
	o.all = append(o.all, &o.counter)
	return o.log.spans
}

// Detach lets go of the call's spans and captures.
func (o *Observers) Detach() {
	clear(o.all)
	o.log = callLog{}
}

// WouldRefuse reports an observed call that passes, though its invocation would refuse it.
func (o *Observers) WouldRefuse(reason string) {
	o.log.logRefused("call would be refused", reason)
	o.counter.provider.Refused(reason)
}

// traceParent returns the caller's place in a trace. If the call starts a new trace,
// the caller's tracestate does not belong to it, and is kept from the provider.
func traceParent(fields http1.Fields) tracing.Parent {
	parent := tracing.Parent{Header: fields.List(http1.TraceParent), State: fields.List(http1.TraceState)}
	if parent.State != "" && parent.TraceID() == "" {
		for i := range fields {
			if f := &fields[i]; f.Kind == http1.TraceState {
				f.Kind = http1.HopByHop
			}
		}
	}
	return parent
}
