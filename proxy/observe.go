package proxy

import (
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/turn"
)

// forever is a wait that no call outlasts.
const forever = 365 * 24 * time.Hour

// observed is a call in observe mode: it is judged and recorded, and changes nothing.
// It is the call's [call.Record].
type observed struct {
	*record
	call     *inspected
	mirror   mirror
	rules    call.Provider
	timeouts call.Timeouts
}

// observe runs a connected call in observe mode.
func (c *inspected) observe() {
	spec, asked := &c.call.Spec, &c.record.request
	o := &observed{record: &c.record, call: c, timeouts: call.Timeouts{FirstByte: spec.Timeouts.FirstByte, Idle: forever, Settle: forever}}
	o.mirror = mirror{source: &c.source, record: o}
	o.rules = *spec.Provider
	o.rules.Strict = false
	spec.Source, spec.Sink, spec.Record = &o.mirror, &o.mirror, o
	spec.Provider, spec.Timeouts, spec.Inline = &o.rules, &o.timeouts, false
	asked.Limits, asked.Listener = turn.Limits{MaxParallel: asked.Limits.MaxParallel}, uninterrupted{spec.Signals}
	c.call.Run()
	o.mirror.finish()
}

// Admit lets a call pass on no terms, unless its invocation was cancelled. One that
// its invocation has no place for is recorded as an invocation by itself.
func (o *observed) Admit(spec *call.Spec) (turn.Admission, error) {
	admission, err := o.record.Admit(spec)
	switch {
	case err != nil:
		o.request.SessionID = ""
		o.noteRefusal(call.CodeStoreDown)
	case admission.Verdict == turn.Proceed, admission.Verdict == turn.Cancelled:
		return turn.Admission{Verdict: admission.Verdict}, nil
	case admission.Verdict == turn.Busy:
		o.noteRefusal(call.CodeBusy)
	default:
		o.noteRefusal(whyDeclined(o.Outcome()))
	}
	o.request.ID = ""
	return o.Admit(spec) // it ends: a call with neither id nor limit always proceeds
}

func (o *observed) noteRefusal(reason string) {
	o.call.logger.logRefused("call would be refused", reason)
	o.call.counter.provider.metrics.Refused(reason)
}

// uninterrupted is a call's signals, without the interrupt that would end its stream early.
type uninterrupted struct{ *call.Signals }

func (uninterrupted) Interrupt() {}
