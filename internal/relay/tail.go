package relay

import (
	"time"

	"github.com/finishline/finishline/internal/dialect"
)

const (
	// maxOutputWait is how long output waits in the tail for the stream to end:
	// 100 ms, less the slack of timers.
	maxOutputWait = 98 * time.Millisecond
	// maxTail bounds the bytes held behind the tail's first frame. Past it they
	// leave without their reasons, which are sent at the end.
	maxTail = 4 << 20
)

// tail is the stage that keeps the frames that may be the stream's end: one that has a reason
// or only usage, and all that follow it. Only the first of them can have output. A frame
// whose repair depends on the next output waits here too.
type tail struct {
	since time.Duration // when its first frame came
}

func mayBeEnd(e *dialect.Event) bool {
	return e.Kind == dialect.UsageOnly || e.Kind.Ends() || e.Provisional() || e.GivesReason()
}

// take takes the last of frames, which have this size together, and returns how many of them go on.
func (t *tail) take(frames []incoming, size int, now time.Duration) int {
	switch e := frames[len(frames)-1].event; {
	case len(frames) == 1 && mayBeEnd(e):
		t.since = now
	case len(frames) == 1, size-frames[0].size+frameOverhead*len(frames) > maxTail && !e.Kind.Ends():
		return len(frames)
	}
	return 0
}

// due returns when the output in the first frame must leave without its reason.
func (t *tail) due(first *dialect.Event) time.Duration {
	if !first.Output || first.Provisional() && !first.GivesReason() {
		return Never
	}
	return t.since + maxOutputWait
}

// settleBefore decides the endings in frames that more output or reasoning follows.
// A reason is final if that next frame does not mention its choice.
func (j *judge) settleBefore(frames []incoming, next *dialect.Event) {
	final := map[*dialect.Choice]bool{}
	for i := range frames {
		for _, m := range frames[i].event.Marks {
			final[m.Choice] = final[m.Choice] || m.Ends
		}
	}
	for _, m := range next.Marks {
		final[m.Choice], j.stateOf(m.Choice).owed = false, false
	}
	in := j.context(false)
	for c, isFinal := range final {
		if isFinal {
			j.stateOf(c).owed = false
			j.resolve(c, in)
		}
	}
}
