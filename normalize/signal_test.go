package normalize

import "testing"

func TestAtSignal(t *testing.T) {
	var (
		text     = Progress{HasText: true}
		inCall   = Progress{HasText: true, CallBegun: true}
		finished = Progress{HasText: true, Finished: true}
		unsure   = Progress{HasText: true, Finished: true, OutputAfterReason: true}
	)
	for _, tt := range []struct {
		signal   Signal
		progress Progress
		action   Action
		status   Status
	}{
		{SignalInterrupt, Progress{}, EndEarly, Completed},
		{SignalInterrupt, inCall, GoOn, ""},
		{SignalInterrupt, finished, KeepEnding, ""},
		{SignalInterrupt, unsure, EndEarly, Completed},
		{SignalDeadline, Progress{}, FailEarly, Failed},
		{SignalDeadline, text, EndEarly, Incomplete},
		{SignalDeadline, inCall, FailEarly, Failed},
		{SignalDeadline, Progress{CallBegun: true, Finished: true}, KeepEnding, ""},
		{SignalShutdown, text, FailEarly, Failed},
		{SignalShutdown, finished, KeepEnding, ""},
		{SignalCancel, finished, FailEarly, Cancelled},
	} {
		if action, outcome := AtSignal(tt.signal, tt.progress); action != tt.action || outcome.Status != tt.status {
			t.Errorf("signal %d at %+v: got %d and %q, want %d and %q", tt.signal, tt.progress, action, outcome.Status, tt.action, tt.status)
		}
	}
}
