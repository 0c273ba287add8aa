package relay

import (
	"bytes"
	"slices"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

const (
	// maxOutputWait is how long output waits in the tail for the stream to end:
	// 100 ms, less the slack of timers.
	maxOutputWait = 98 * time.Millisecond
	// maxTail bounds the bytes held behind the tail's first frame. Past it they
	// leave without their reasons, which are sent at the end.
	maxTail = 4 << 20
	// heldCost is about what a held frame takes beyond its bytes.
	heldCost = 256
)

// tail is the frames that wait because the stream may be ending: one that has a
// reason or only usage, and all that follow it. Only its first can have output.
type tail struct {
	held  []held
	size  int
	since time.Duration // when the first was held
}

// held is a frame on its way to the caller.
type held struct {
	raw, data []byte
	missing   string
	dialect.Event
}

func (h *held) ends() bool {
	return slices.ContainsFunc(h.Marks, func(m dialect.Mark) bool { return m.Ends })
}

func (r *Relay) holdOrSend(h *held) {
	switch {
	case len(r.held) > 0 || h.UsageOnly || h.ends():
		r.hold(h)
		if r.size > maxTail {
			r.release(len(r.held))
		}
	case len(h.Marks) == 0 || len(h.Marks) == 1 && !h.Marks[0].Blank:
		if r.pass(h); h.missing == "" { // the ordinary event
			r.cutStencil()
		}
	default:
		r.noteMoves(h)
		r.send(h, nil)
	}
}

// hold adds a copy of h to the tail.
func (r *Relay) hold(h *held) {
	if len(r.held) == 0 {
		r.since, r.size = r.now, 0
	} else {
		r.size += len(h.raw) + len(h.data) + heldCost
	}
	kept := *h
	both := append(append(make([]byte, 0, len(h.raw)+len(h.data)), h.raw...), h.data...)
	kept.raw, kept.data, kept.Marks = both[:len(h.raw):len(h.raw)], both[len(h.raw):], slices.Clone(h.Marks)
	for i := range kept.Marks {
		m := &kept.Marks[i]
		m.Holder, m.Reason = m.Holder.In(kept.data), m.Reason.In(kept.data)
	}
	r.held = append(r.held, kept)
}

// releaseBefore sends the tail ahead of a frame with more output or reasoning.
// A reason is final if that frame does not mention its choice.
func (r *Relay) releaseBefore(next *held) {
	in := r.context(false)
	for i := range r.held {
		for _, m := range r.held[i].Marks {
			if m.Ends {
				r.choices[m.Choice.Position].place = true
			}
		}
	}
	for _, m := range next.Marks {
		r.choices[m.Choice.Position].place = false
	}
	for i := range r.held {
		for _, m := range r.held[i].Marks {
			if state := &r.choices[m.Choice.Position]; m.Ends && state.place {
				state.place = false
				r.resolve(m.Choice, in)
			}
		}
	}
	r.release(len(r.held))
}

// release sends the first n frames of the tail.
func (r *Relay) release(n int) {
	r.plan(r.held[:n])
	for i := range n {
		r.send(&r.held[i], nil)
	}
	r.held = slices.Delete(r.held, 0, n)
}

// plan picks the mention that carries each decided ending, and counts the
// repairs that the other mentions need.
func (r *Relay) plan(frames []held) {
	for i := range frames {
		for j := range frames[i].Marks {
			r.aim(&frames[i].Marks[j])
		}
	}
	for i := range frames {
		r.noteMoves(&frames[i])
	}
}

func (r *Relay) noteMoves(h *held) {
	for i := range h.Marks {
		m := &h.Marks[i]
		switch state := &r.choices[m.Choice.Position]; {
		case !r.API.Rewrites || state.last == m || !m.Reason.Exists():
		case m.Blank:
			state.repairs |= normalize.Blank
		default:
			state.repairs |= normalize.Moved
		}
	}
}

// send passes a planned frame on. A native API's reason is never moved.
func (r *Relay) send(h *held, invocation []byte) {
	r.sendEdited(h, invocation, r.API.Rewrites)
}

// sendEdited passes a frame on with the endings that it carries written in and,
// if strip is set, any other reason made null.
func (r *Relay) sendEdited(h *held, invocation []byte, strip bool) {
	if r.DropUsage && h.UsageOnly && len(h.Marks) == 0 {
		return
	}
	carries, emptied := false, false
	for i := range h.Marks {
		m := &h.Marks[i]
		if state := &r.choices[m.Choice.Position]; state.last == m {
			r.write(m, state)
			carries = true
		} else if strip && m.Reason.Exists() {
			r.edits.Replace(m.Reason, "null")
			emptied = emptied || !m.Blank
		}
	}
	if invocation != nil {
		r.edits.Set(jsonscan.Of(h.data), dialect.InlineKey, invocation)
	}
	switch {
	case r.edits.Empty():
		r.pass(h)
	case emptied && !carries && r.needless(h):
		r.edits.Reset()
	default:
		// The edited payload is built past the end of Out, and the frame past that.
		start := len(r.Out)
		r.Out = r.edits.Apply(r.Out, h.data)
		end := len(r.Out)
		r.Out = append(r.framing.AppendEdited(r.Out, r.rawOf(h), r.Out[start:end:end]), h.missing...)
		r.Out, r.sentAny = append(r.Out[:start], r.Out[end:]...), true
	}
}

// needless reports whether a frame that has lost its reason can be dropped.
func (r *Relay) needless(h *held) bool {
	switch {
	case h.Progress:
		return false
	case r.API.Rewrites:
		return dialect.Hollow(jsonscan.Of(h.data))
	}
	return r.sentAny // the first frame of a JSON array holds its bracket
}

// pass sends a frame as it came.
func (r *Relay) pass(h *held) {
	missing := h.missing
	if r.missing == "\n\n" && string(h.raw) == "\n" {
		missing = "\n" // the provider has sent half of a late terminator
	}
	r.Out, r.missing, r.sentAny = append(r.Out, r.rawOf(h)...), missing, true
}

// rawOf returns a frame's bytes, less a byte order mark that a heartbeat has
// overtaken: clients skip one only at the very start.
func (r *Relay) rawOf(h *held) []byte {
	if r.pinged && !r.sentAny {
		return bytes.TrimPrefix(h.raw, []byte("\ufeff"))
	}
	return h.raw
}

// add sends frames of the proxy's own.
func (r *Relay) add(frames ...frame.Frame) {
	for _, f := range frames {
		r.terminate()
		r.Out, r.sentAny = r.framing.Append(r.Out, f, !r.sentAny), true
	}
}

// terminate completes a last frame that the provider left unterminated.
func (r *Relay) terminate() {
	r.Out, r.missing = append(r.Out, r.missing...), ""
}
