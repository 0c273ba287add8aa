package relay

import (
	"cmp"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/normalize"
)

// hold is the last stage. It keeps from the caller an opening that a retry may replace, and
// whatever recover.hold names. The zero value holds nothing.
type hold struct {
	all, calls  bool // what it holds until the response has ended
	retries     bool // what comes before the first output waits for that
	reasoning   bool // so does reasoning that would commit the response
	inCalls     bool // a call has begun, and all after it waits too
	inReasoning bool // such reasoning waits

	opening      int           // how many of the waiting frames only begin the response
	openingDue   time.Duration // when they leave, whatever may follow; 0 is never
	openingFree  bool          // that time has passed
	openedBefore bool          // an earlier attempt's opening has left, and is not to be repeated
	inArray      bool          // the first frame has the array's bracket, and so cannot leave by itself
}

func newHold(options *Options, out *Output) hold {
	level := options.Hold
	h := hold{
		all: level == normalize.HoldAll, calls: level != normalize.HoldNone, reasoning: level == normalize.HoldReasoning, retries: out.retries,
		openingDue: out.HeadDue(), openedBefore: out.sent.opened && !out.opensInEveryChunk, inArray: frame.TypeOf(out.framing) == frame.TypeJSON,
	}
	if options.Tentative {
		h.all, h.openingDue = true, 0
	}
	return h
}

// repeatsOpening reports whether a frame begins a response that has begun for the caller.
func (h *hold) repeatsOpening(e *dialect.Event) bool { return h.openedBefore && e.Opens() }

// stops reports whether a frame would wait, in a response that has come as far as sent.
func (h *hold) stops(e *dialect.Event, sent *sent, behindOthers bool) bool {
	switch {
	case h.all, h.inCalls, h.calls && e.Content&dialect.CallPart != 0:
		return true
	case e.Content&dialect.AnyOutput != 0:
		return false
	case h.inReasoning, h.reasoning && sent.wouldCommit(e.Content) && !sent.commits():
		return true
	}
	// A block waits for its first content, since a later attempt might have none for it.
	return h.retries && e.Content == 0 && (behindOthers || e.OpensBlock() || !sent.commits())
}

// take takes the last of frames, and returns how many of them may leave.
func (h *hold) take(frames []incoming, sent *sent) int {
	e := frames[len(frames)-1].event
	opens := h.opening == len(frames)-1 && !h.inArray && (e.Opens() || e.IsIdle())
	switch {
	case !h.stops(e, sent, len(frames) > 1), opens && h.openingFree:
		h.opening, h.inReasoning = 0, false
		return len(frames)
	case opens:
		h.opening++
	}
	h.inReasoning = h.inReasoning || h.reasoning && sent.wouldCommit(e.Content)
	h.inCalls = h.inCalls || h.calls && e.Content&dialect.CallPart != 0
	return 0
}

// due returns when the opening has waited enough.
func (h *hold) due() time.Duration { return cmp.Or(h.openingDue, Never) }

// freeOpening returns how many frames leave as the opening. The caller is then sent signs of life.
func (h *hold) freeOpening() (n int) {
	n, h.opening, h.openingDue, h.openingFree = h.opening, 0, 0, true
	return n
}

// keepAll holds all from now on, as the attempt ends and another may take its place.
func (h *hold) keepAll() { h.all, h.openingFree = true, false }
