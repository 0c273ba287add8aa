package ending

import "github.com/finishline/finishline/normalize"

// Signal is a reason, other than the provider's, to stop a response.
type Signal uint8

// The signals. The zero value is none.
const (
	Interrupt Signal = iota + 1 // keep the work so far
	Deadline                    // the invocation has run out of time
	Shutdown                    // the proxy is stopping
	Cancel                      // throw the work away; also a caller that has left
)

// Progress is how far a stream has come when a signal arrives.
type Progress struct {
	HasText           bool
	CallBegun         bool // the caller has some part of a tool call
	CallsHeld         bool // some part of a call waits for the response's end, and can be dropped
	Finished          bool // each choice has its reason
	OutputAfterReason bool // the provider has gone on after a reason, so Finished may not last
}

// Action is what to do with a stream at a signal.
type Action uint8

// The actions.
const (
	GoOn       Action = iota // let the response finish
	KeepEnding               // the provider has finished: its ending stands
	EndEarly                 // give the open choices the ending of [EarlyReason]
	FailEarly                // end with an error
)

// AtSignal decides how a signal ends a stream. The outcome goes with [EndEarly]
// and [FailEarly]. A stream is never ended well inside a tool call, because
// agents run a half-written call that appears to be complete.
func AtSignal(s Signal, p Progress) (Action, normalize.Outcome) {
	switch {
	case s == Cancel:
		return FailEarly, normalize.Outcome{Status: normalize.Cancelled}
	case s == Interrupt && p.CallBegun:
		return GoOn, normalize.Outcome{}
	case p.Finished && !p.OutputAfterReason && (!p.CallsHeld || s == Shutdown):
		return KeepEnding, normalize.Outcome{}
	case s == Interrupt:
		return EndEarly, normalize.Outcome{Status: normalize.Completed, StopReason: normalize.Interrupted}
	case s == Shutdown:
		return FailEarly, normalize.Cut.Outcome()
	case p.HasText && !p.CallBegun:
		return EndEarly, normalize.Outcome{Status: normalize.Incomplete, StopReason: normalize.Deadline}
	}
	return FailEarly, normalize.DeadlineExceeded.Outcome()
}

// EarlyReason returns the reason for a response that the proxy ends with this outcome.
func EarlyReason(o normalize.Outcome) normalize.Reason {
	if o.Status == normalize.Incomplete {
		return normalize.Classed(normalize.Length, "")
	}
	return normalize.Classed(normalize.Stop, "")
}

// BesideClosingText returns the reason for an ending of the proxy's own that carries the
// closing text. It is never length, at which agents ask for more and so begin a new turn.
func BesideClosingText() normalize.Reason { return normalize.Classed(normalize.Stop, "") }
