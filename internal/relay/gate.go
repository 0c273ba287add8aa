package relay

import (
	"cmp"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/normalize"
)

// gate keeps from the caller what must wait: an opening that a retry may replace, and
// whatever is held until the response has ended. Such frames go to drafts of the output,
// which are adopted or dropped once the attempt is over.
type gate struct {
	out        *Output // the caller's
	holdsText  bool
	holdsCalls bool

	openedBefore bool          // an earlier attempt's opening has left, and is not to be repeated
	openingDue   time.Duration // when the opening leaves, whatever may follow; Never once that has passed
	openingFree  bool

	opening *Output // the draft of the events that begin the response, or nil
	text    *Output // the draft of what comes before any call, or nil
	calls   *Output // the draft from a call's first byte on, or nil
}

func newGate(out *Output, hold normalize.Hold) *gate {
	return &gate{
		out: out, holdsText: hold == normalize.HoldAll, holdsCalls: hold != normalize.HoldNone,
		openedBefore: out.sent.opened && !out.opensInEveryChunk, openingDue: out.HeadDue(),
	}
}

// repeatsOpening reports whether a frame begins a response that has begun for the caller.
func (g *gate) repeatsOpening(e *dialect.Event) bool { return g.openedBefore && e.Opens() }

// isOpening reports whether a frame comes before all that could differ from one attempt to the next.
func (g *gate) isOpening(e *dialect.Event) bool {
	inArray := frame.TypeOf(g.out.framing) == frame.TypeJSON // whose first element has the bracket
	return g.text == nil && g.calls == nil && !inArray && (e.Opens() || e.IsIdle())
}

// due returns when the opening has waited enough. g may be nil.
func (g *gate) due() time.Duration {
	if g == nil {
		return Never
	}
	return g.openingDue
}

// releaseOpening lets the opening go to the caller, who is then sent signs of life.
func (g *gate) releaseOpening() {
	g.out.adopt(g.opening)
	g.opening, g.openingDue, g.openingFree = nil, Never, true
}

// isForCalls reports whether a frame would wait with the calls.
func (g *gate) isForCalls(e *dialect.Event) bool {
	return g.calls != nil || g.holdsCalls && e.Content&dialect.CallPart != 0
}

// stops reports whether a frame would wait.
func (g *gate) stops(e *dialect.Event) bool {
	return g.holdsText || g.isForCalls(e) || e.Content == 0 && g.out.retries && !g.out.Committed()
}

// route returns the output for the next frame.
func (g *gate) route(e *dialect.Event) *Output {
	switch {
	case !g.stops(e):
		g.releaseText()
		return g.out
	case g.isOpening(e) && g.openingFree:
		return g.out
	case g.isOpening(e):
		if g.opening == nil {
			g.opening = g.out.draft()
		}
		return g.opening
	case !g.isForCalls(e):
		if g.text == nil {
			g.text = cmp.Or(g.opening, g.out).draft()
		}
		return g.text
	case g.calls == nil:
		g.calls = cmp.Or(g.text, g.opening, g.out).draft()
		g.calls.sent.keepsText = true // text is still sent when the calls around it are not
	}
	return g.calls
}

// size returns how many bytes wait.
func (g *gate) size() (n int) {
	for _, draft := range [...]*Output{g.opening, g.text, g.calls} {
		if draft != nil {
			n += len(draft.Ready())
		}
	}
	return n
}

func (g *gate) releaseText() {
	g.out.adopt(g.opening)
	g.out.adopt(g.text)
	g.opening, g.text = nil, nil
}

// release lets all that waits go to the caller.
func (g *gate) release() {
	g.releaseText()
	g.out.adopt(g.calls)
	g.calls = nil
}

// dropCalls drops all from the first byte of a call, and returns the text that was in it.
func (g *gate) dropCalls() (text string) {
	if g.calls != nil {
		text = string(g.calls.sent.text.Bytes)
	}
	g.calls.drop()
	g.calls = nil
	return text
}

func (g *gate) dropAll() {
	g.opening.drop()
	g.text.drop()
	g.calls.drop()
	g.opening, g.text, g.calls = nil, nil, nil
}
