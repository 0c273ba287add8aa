package relay

import (
	"slices"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

const (
	// maxOutputWait is how long output waits in the tail for the stream to end:
	// 100 ms, less the slack of timers.
	maxOutputWait = 98 * time.Millisecond
	// maxTail bounds the bytes held behind the tail's first frame. Past it they
	// leave without their reasons, which are sent at the end.
	maxTail = 4 << 20
)

// tail passes frames to the output with their reasons in the right places. It
// holds back those that may be the stream's end: one that has a reason or only
// usage, and all that follow it. Only the first of them can have output. A frame
// whose repair depends on the next output waits here too.
type tail struct {
	attempt *Attempt
	place   placement
	out     *Output // where the last frame went
	gate    *gate   // if not nil, it says where each frame goes
	edits   splice.Edits

	held  []incoming
	size  int
	since time.Duration // when the first was held

	usage []byte // taken out of a chunk that had to leave before its reason, to go with that reason
}

// take takes the next frame, and reports whether it was passed on at once and unchanged.
func (t *tail) take(f *incoming, now time.Duration) bool {
	if f.event.Progress && len(t.held) > 0 {
		t.releaseBefore(f.event)
	}
	if f.event.HasUsage {
		t.sendUsage()
	}
	marks := f.event.Marks
	switch {
	case len(t.held) > 0 || f.event.Kind == dialect.UsageOnly || f.event.GivesReason() || f.event.Kind.Ends() || f.event.Provisional():
		t.hold(f, now)
		if t.size > maxTail && !f.event.Kind.Ends() {
			t.release(len(t.held))
		}
	case len(marks) == 0 || len(marks) == 1 && !marks[0].Blank && len(f.event.Fixes) == 0:
		t.route(f)
		t.out.pass(f)
		return true
	default:
		t.noteRepairs(f)
		t.send(f, nil, false)
	}
	return false
}

func (t *tail) route(f *incoming) {
	if t.gate != nil {
		t.out = t.gate.route(f.event)
	}
}

func (t *tail) hold(f *incoming, now time.Duration) {
	if len(t.held) == 0 {
		t.since, t.size = now, 0
	} else {
		t.size += f.cost()
	}
	t.held = append(t.held, f.clone())
}

func (t *tail) clear() {
	clear(t.held)
	t.held = t.held[:0]
}

// due returns when output that is held must leave without its reason.
func (t *tail) due() time.Duration {
	if len(t.held) == 0 {
		return Never
	}
	e := t.held[0].event
	if !e.Output || e.Provisional() && !e.GivesReason() || t.gate != nil && t.gate.stops(e) {
		return Never
	}
	return t.since + maxOutputWait
}

// releaseBefore sends what is held ahead of a frame with more output or reasoning.
// A held reason is final if that frame does not mention its choice.
func (t *tail) releaseBefore(next *dialect.Event) {
	final := map[*dialect.Choice]bool{}
	for i := range t.held {
		for _, m := range t.held[i].event.Marks {
			final[m.Choice] = final[m.Choice] || m.Ends
		}
	}
	for _, m := range next.Marks {
		final[m.Choice], t.attempt.stateOf(m.Choice).owed = false, false
	}
	in := t.attempt.context(false)
	for c, isFinal := range final {
		if isFinal {
			t.attempt.stateOf(c).owed = false
			t.attempt.resolve(c, in)
		}
	}
	t.release(len(t.held))
}

// releaseLate sends the first frame without its reason. Its usage waits too, since
// OpenAI's Python SDK takes the usage of the last chunk, and its Go SDK adds up all.
func (t *tail) releaseLate() {
	first := &t.held[0]
	laterUsage := slices.ContainsFunc(t.held[1:], func(f incoming) bool { return f.event.HasUsage })
	if usage := jsonscan.Of(first.Data).Member("usage"); first.event.HasUsage && !laterUsage && usage.IsObject() && len(t.attempt.choices) == 1 {
		t.usage = []byte(usage.Raw)
		t.edits.Replace(usage, "null")
	}
	t.release(1)
}

// sendUsage sends the usage that has waited for a reason in vain.
func (t *tail) sendUsage() {
	if t.usage != nil {
		t.out.add(t.out.writer.(dialect.Carrier).Carry(t.attempt.response.Choices[0], normalize.Ending{}, t.usage, nil))
		t.usage = nil
	}
}

// release sends the first n frames that are held.
func (t *tail) release(n int) {
	t.plan(t.held[:n])
	for i := range n {
		t.send(&t.held[i], nil, false)
	}
	t.held = slices.Delete(t.held, 0, n)
}

// plan picks the carrier of each decided ending, and counts the repairs that the
// other mentions need.
func (t *tail) plan(frames []incoming) {
	for i := range frames {
		t.attempt.pickCarriers(t.place, frames[i].event.Marks)
	}
	for i := range frames {
		t.noteRepairs(&frames[i])
	}
}

func (t *tail) noteRepairs(f *incoming) {
	for i := range f.event.Marks {
		m := &f.event.Marks[i]
		if state := t.attempt.stateOf(m.Choice); state.carrier != m {
			state.repairs |= t.place.repairOf(m)
		}
	}
}

// send passes a planned frame on, with the endings that it carries written in.
// With stripAll, even a native API's other reasons become null.
func (t *tail) send(f *incoming, invocation []byte, stripAll bool) {
	e := f.event
	if t.attempt.options.DropUsage && e.Kind == dialect.UsageOnly && len(e.Marks) == 0 {
		return
	}
	t.route(f)
	e.SealFixes()
	applyFixes(&t.edits, e)
	carries, stripped, name := false, false, t.mend(f)
	for i := range e.Marks {
		m := &e.Marks[i]
		if state := t.attempt.stateOf(m.Choice); state.carrier == m {
			t.place.write(&t.edits, state)
			state.carrier, state.owed, state.sent, state.outputAfterSent = nil, false, true, false
			carries, t.out.sent.reason = true, true
		} else if m.Reason.Exists() && (stripAll || t.place.repairOf(m) != 0) {
			t.edits.Replace(m.Reason, "null")
			stripped = stripped || !m.Blank
		} else if m.Ends {
			t.out.sent.reason = true
		}
	}
	if carries && t.usage != nil {
		t.edits.Set(jsonscan.Of(f.Data), "usage", t.usage)
		t.usage = nil
	}
	if invocation != nil {
		t.edits.Set(jsonscan.Of(f.Data), dialect.InlineKey, invocation)
	}
	switch {
	case t.edits.Empty():
		t.out.pass(f)
	case stripped && !carries && !e.Progress && t.place.droppable(f.Data, !t.out.sentAny):
		t.edits.Reset()
	default:
		t.passEdited(f, name)
	}
}

// passEdited passes a frame on with the edits applied, and under name if that is not "".
func (t *tail) passEdited(f *incoming, name string) {
	edited := buffer.Get(len(f.Data))
	t.out.passEdited(f, name, t.edits.Apply(edited.B, f.Data))
	buffer.Put(edited)
}

// mend adds the edits that a closing event needs, and returns its new name, if any.
func (t *tail) mend(f *incoming) (name string) {
	mender, ok := t.out.writer.(dialect.Mender)
	if !ok || f.event.Kind != dialect.ClosingEvent {
		return ""
	}
	return mender.Mend(&t.edits, jsonscan.Of(f.Data), t.attempt.choices[0].hidCap())
}

// needsMending reports whether the last frame held is a closing event that is wrong in itself.
func (t *tail) needsMending() bool {
	mender, ok := t.out.writer.(dialect.Mender)
	n := len(t.held)
	if !ok || n == 0 || t.held[n-1].event.Kind != dialect.ClosingEvent {
		return false
	}
	defer t.edits.Reset()
	mender.Mend(&t.edits, jsonscan.Of(t.held[n-1].Data), false)
	return !t.edits.Empty()
}

// sendEndings sends the planned frames, after a frame for each ending that they
// cannot carry. The frame with the last reason takes the invocation.
func (t *tail) sendEndings(invocation []byte) {
	last := t.lastWhere(t.carries)
	if t.place.addsCarrier() || invocation != nil && last < 0 {
		if last >= 0 {
			t.addCarriers(nil)
		} else if t.addCarriers(invocation) {
			invocation = nil
		}
	}
	if last < 0 {
		last = t.lastWhere(func(f *incoming) bool { return jsonscan.Of(f.Data).IsObject() })
	}
	for i := range t.held {
		if i == last {
			t.send(&t.held[i], invocation, false)
		} else {
			t.send(&t.held[i], nil, false)
		}
	}
	t.clear()
}

// addCarriers sends a frame for each owed ending that has no carrier, the last
// with the invocation, and reports whether it sent any.
func (t *tail) addCarriers(invocation []byte) bool {
	writer, ok := t.out.writer.(dialect.Carrier)
	var owed []*dialect.Choice
	for _, c := range t.attempt.response.Choices {
		if state := t.attempt.stateOf(c); ok && state.owed && state.carrier == nil {
			owed = append(owed, c)
		}
	}
	for i, c := range owed {
		var usage, with []byte
		if i == len(owed)-1 {
			usage, with, t.usage = t.usage, invocation, nil
		}
		t.out.add(writer.Carry(c, t.attempt.stateOf(c).end, usage, with))
	}
	return len(owed) > 0
}

func (t *tail) carries(f *incoming) bool {
	for i := range f.event.Marks {
		if m := &f.event.Marks[i]; t.attempt.stateOf(m.Choice).carrier == m {
			return true
		}
	}
	return false
}

// lastWhere returns the position of the last held frame that fits, or -1.
func (t *tail) lastWhere(fits func(*incoming) bool) int {
	i := len(t.held) - 1
	for i >= 0 && !fits(&t.held[i]) {
		i--
	}
	return i
}

// sendBeforeClosing sends the planned frames ahead of an ending of the proxy's own.
func (t *tail) sendBeforeClosing() {
	if t.place.addsCarrier() {
		t.addCarriers(nil)
	}
	for i := range t.held {
		t.send(&t.held[i], nil, true)
	}
	t.clear()
}

// sendBeforeError sends what is held with nothing in it that says that the
// response has ended. It reports whether clients will raise an error for it.
func (t *tail) sendBeforeError() (raised bool) {
	for i := range t.attempt.choices {
		t.attempt.choices[i].carrier = nil
	}
	t.sendUsage()
	for i := range t.held {
		switch f := &t.held[i]; {
		case f.event.Error != dialect.NoError:
			if name := t.mend(f); name != "" {
				t.passEdited(f, name)
			} else {
				t.out.pass(f)
			}
			raised = raised || f.event.Error == dialect.RaisedError
		case f.event.Kind.Ends():
			t.out.writer.Sent(f.event) // the error takes the next sequence number
		default:
			t.send(f, nil, true)
		}
	}
	t.clear()
	return raised
}
