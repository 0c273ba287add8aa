package proxy

import (
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/forward"
	"github.com/finishline/finishline/internal/observe"
	"github.com/finishline/finishline/internal/turn"
)

// observed is a call in observe mode: it is judged and recorded, and changes nothing.
// It is the call's [call.Record].
type observed struct {
	*record
	observers *observe.Observers
	mirror    forward.Mirror
	rules     call.Provider
	timeouts  call.Timeouts
}

// runObserved runs a connected call in observe mode.
func (c *inspected) runObserved() {
	spec, asked := &c.call.Spec, &c.record.request
	o := &observed{record: &c.record, observers: &c.observers, timeouts: call.Timeouts{FirstByte: spec.Timeouts.FirstByte, Idle: forward.Forever, Settle: forward.Forever}}
	o.mirror = forward.Mirror{Source: &c.source, Tee: forward.Tee{Record: o}}
	o.rules = *spec.Provider
	o.rules.Strict = false
	spec.Source, spec.Sink, spec.Record = &o.mirror, &o.mirror, o
	spec.Provider, spec.Timeouts, spec.Inline, spec.Observed = &o.rules, &o.timeouts, false, true
	asked.Limits, asked.Listener = turn.Limits{MaxParallel: asked.Limits.MaxParallel}, uninterrupted{spec.Signals}
	c.call.Run()
	o.mirror.Finish()
}

// Admit lets a call pass on no terms, unless its invocation was cancelled. A call
// that its invocation has no place for is recorded as an invocation by itself.
func (o *observed) Admit(spec *call.Spec) (turn.Admission, error) {
	admission, err := o.record.Admit(spec)
	switch {
	case err != nil:
		o.request.SessionID = ""
		o.observers.WouldRefuse(call.CodeStoreDown)
	case admission.Verdict == turn.Proceed, admission.Verdict == turn.Cancelled:
		return turn.Admission{Verdict: admission.Verdict}, nil
	case admission.Verdict == turn.Busy:
		o.observers.WouldRefuse(call.CodeBusy)
	default:
		o.observers.WouldRefuse(observe.WhyDeclined(o.Outcome()))
	}
	o.request.ID = ""
	return o.Admit(spec) // it ends: a call with neither id nor limit always proceeds
}

// uninterrupted is a call's signals, without the interrupt that would end its stream early.
type uninterrupted struct{ *call.Signals }

func (uninterrupted) Interrupt() {}
