package ending

import (
	"testing"

	"github.com/finishline/finishline/normalize"
)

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
		status   normalize.Status
	}{
		{Interrupt, Progress{}, EndEarly, normalize.Completed},
		{Interrupt, inCall, GoOn, ""},
		{Interrupt, finished, KeepEnding, ""},
		{Interrupt, unsure, EndEarly, normalize.Completed},
		{Deadline, Progress{}, FailEarly, normalize.Failed},
		{Deadline, text, EndEarly, normalize.Incomplete},
		{Deadline, inCall, FailEarly, normalize.Failed},
		{Deadline, Progress{CallBegun: true, Finished: true}, KeepEnding, ""},
		{Shutdown, text, FailEarly, normalize.Failed},
		{Shutdown, finished, KeepEnding, ""},
		{Cancel, finished, FailEarly, normalize.Cancelled},
	} {
		if action, outcome := AtSignal(tt.signal, tt.progress); action != tt.action || outcome.Status != tt.status {
			t.Errorf("signal %d at %+v: got %d and %q, want %d and %q", tt.signal, tt.progress, action, outcome.Status, tt.action, tt.status)
		}
	}
}
