package relay

import (
	"fmt"
	"time"
)

// sequelWait is how long a provider's error event waits for its closing event.
const sequelWait = time.Second

// heartbeat has one newline, not two: a blank line would count toward the limit
// that some clients put on empty events in a row.
const heartbeat = ": ping\n"

// Due returns the time at which the driver must call [Relay.Tick].
func (r *Relay) Due() time.Duration {
	due := r.quietUntil()
	if r.Phase != Open {
		return due
	}
	if r.mayStall() {
		due = min(due, r.lastByte+r.Settle)
	}
	if r.outputWaits() {
		due = min(due, r.since+maxOutputWait)
	}
	if r.Heartbeat > 0 {
		due = min(due, r.lastOut+r.Heartbeat)
	}
	return due
}

func (r *Relay) mayStall() bool { return r.Phase == Open && len(r.partial) > 0 && !r.stalled }

func (r *Relay) outputWaits() bool { return len(r.held) > 0 && r.held[0].Output }

// quietUntil returns when the relay stops waiting for the provider.
func (r *Relay) quietUntil() time.Duration {
	switch {
	case r.Phase == Failing:
		return r.lastEvent + sequelWait
	case r.Phase != Open:
		return r.lastEvent + r.Settle
	case !r.finished():
		return r.lastByte + r.Idle
	case r.fickle:
		return r.lastEvent + r.Idle
	}
	return r.lastEvent + r.Settle
}

// Tick does whatever is due at now.
func (r *Relay) Tick(now time.Duration) {
	r.now = now
	switch {
	case r.mayStall() && now >= min(r.lastByte+r.Settle, r.quietUntil()):
		r.takeStalled()
	case now >= r.quietUntil() && r.Phase == Open && r.finished():
		r.finish()
	case now >= r.quietUntil():
		r.cut(fmt.Sprintf("the provider sent nothing for %s", r.Idle))
	case r.Phase != Open:
	case r.outputWaits() && now >= r.since+maxOutputWait:
		r.release(1)
		r.lastOut = now
	case r.Heartbeat > 0 && now >= r.lastOut+r.Heartbeat:
		r.terminate()
		r.Out = append(r.Out, heartbeat...)
		r.lastOut, r.pinged = now, true
	}
}
