package relay

import (
	"slices"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// lift makes real calls of the markup in which the stream ends, if the rules allow that.
// closed says that the API's closing event came.
func (o *outbox) lift(closed bool) {
	q, j := &o.queue, o.judge
	if !o.lifter.mayLift(closed) {
		return
	}
	c := j.onlyChoice()
	j.sawOutput = true
	j.stateOf(c).repairs |= normalize.Lifted
	if j.options.API.Lifting == nil {
		q.replace(q.cleared, o.lifter.inChunks(q.suspect())...)
		return
	}
	unsentText := 0
	for i := range q.frames {
		unsentText += len(q.frames[i].event.TextOf(c))
		if i >= q.cleared {
			q.frames[i].event.Content |= dialect.CallPart // so that it goes wherever the calls go
		}
	}
	o.editor = j.options.API.Lifting(&j.response, o.out.writer, unsentText)
}

// releaseBeforeCalls sends all that is held ahead of the first call.
func (o *outbox) releaseBeforeCalls() {
	n := 0
	for held := o.queue.held(); n < len(held) && held[n].event.Content&dialect.CallPart == 0; {
		n++
	}
	o.send(n)
	o.queue.tidy()
	o.hold.opening = 0
}

// stop empties the lifter as the attempt ends. Nothing more leaves, since another attempt may take its place.
func (o *outbox) stop() {
	o.hold.keepAll()
	o.toTail(len(o.queue.suspect()), o.lifter.since)
}

// addFault puts the provider's error event last in the tail.
func (o *outbox) addFault(f incoming) {
	o.queue.push(f)
	o.queue.clearNext()
	o.queue.tidy()
}

// holdsTextBeforeCalls reports whether some text waits that does not follow a call.
func (o *outbox) holdsTextBeforeCalls() bool {
	for i := range o.queue.frames {
		if content := o.queue.frames[i].event.Content; content&(dialect.Words|dialect.CallPart) != 0 {
			return content&dialect.Words != 0
		}
	}
	return false
}

// dropCalls drops every frame from the first byte of a held call, but for the provider's
// error event. It returns the text that was in them.
func (o *outbox) dropCalls() string {
	for i := range o.judge.choices {
		state := &o.judge.choices[i]
		state.carrier, state.owed, state.finished = nil, false, false
	}
	o.editor = nil
	hasCall := func(f incoming) bool { return f.event.Content&dialect.CallPart != 0 }
	frames := o.queue.frames
	first := slices.IndexFunc(frames, hasCall)
	if first < 0 {
		return ""
	}
	var text dialect.Text
	for _, f := range frames[first:] {
		for _, piece := range f.event.Texts {
			text.Add(piece.Value)
		}
	}
	last := frames[len(frames)-1]
	o.queue.replace(first)
	if last.event.Kind.Faults() && !hasCall(last) {
		o.addFault(last)
	}
	if len(o.judge.choices) > 1 {
		return ""
	}
	return string(text.Bytes)
}

// sendHeld sends all that the hold has, and returns the tail's frames, which end the stream.
func (o *outbox) sendHeld() []incoming {
	o.send(len(o.queue.held()))
	return o.queue.tail()
}

// sendLast edits and sends one of the planned frames that end the stream.
func (o *outbox) sendLast(f *incoming, x extras) {
	x.first = !o.out.sentAny
	o.placer.edit(f, x)
	o.pass(f)
}

// sendEndings sends planned frames, after a frame for each ending that they
// cannot carry. The frame with the last reason takes the invocation.
func (o *outbox) sendEndings(frames []incoming, invocation []byte) {
	p := &o.placer
	last := lastWhere(frames, p.carries)
	switch {
	case last >= 0 && p.api.Rewrites:
		o.out.add(p.carriers(nil)...)
	case last < 0 && (p.api.Rewrites || invocation != nil):
		if added := p.carriers(invocation); added != nil {
			o.out.add(added...)
			invocation = nil
		}
	}
	if last < 0 {
		last = lastWhere(frames, func(f *incoming) bool { return jsonscan.Of(f.Data).IsObject() })
	}
	for i := range frames {
		if i == last {
			o.sendLast(&frames[i], extras{invocation: invocation})
		} else {
			o.sendLast(&frames[i], extras{})
		}
	}
}

// lastWhere returns the position of the last frame that fits, or -1.
func lastWhere(frames []incoming, fits func(*incoming) bool) int {
	i := len(frames) - 1
	for i >= 0 && !fits(&frames[i]) {
		i--
	}
	return i
}

// sendBeforeClosing sends planned frames ahead of an ending of the proxy's own.
func (o *outbox) sendBeforeClosing(frames []incoming) {
	if o.placer.api.Rewrites {
		o.out.add(o.placer.carriers(nil)...)
	}
	for i := range frames {
		o.sendLast(&frames[i], extras{stripAll: true})
	}
}

// sendBeforeError sends frames with nothing in them that says that the
// response has ended. It reports whether clients will raise an error for them.
func (o *outbox) sendBeforeError(frames []incoming) (raised bool) {
	for i := range o.judge.choices {
		o.judge.choices[i].carrier = nil
	}
	if o.placer.usage != nil {
		o.out.add(o.placer.withheldUsage())
	}
	for i := range frames {
		switch f := &frames[i]; {
		case f.event.Error != dialect.NoError:
			o.placer.apply(f, o.placer.mend(f))
			o.out.pass(f)
			raised = raised || f.event.Error == dialect.RaisedError
		case f.event.Kind.Ends():
			o.out.writer.Sent(f.event) // the error takes the next sequence number
		default:
			o.sendLast(f, extras{stripAll: true})
		}
	}
	return raised
}
