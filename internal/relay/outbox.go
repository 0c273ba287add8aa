package relay

import (
	"slices"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/normalize"
)

// outbox moves frames that have been read through the queue to the output. It asks
// each stage how many of its frames may go on; no stage knows another.
type outbox struct {
	judge *judge
	out   *Output
	queue queue

	lifter lifter
	tail   tail
	placer placer
	hold   hold

	editor   dialect.Joiner // nil until the end has calls to lift or mend; it changes the frames as they leave
	recovers bool
}

func (o *outbox) start(j *judge, out *Output) {
	options := &j.options
	o.judge, o.out, o.recovers = j, out, out.retries || options.Hold != normalize.HoldNone || options.Lift
	o.placer = placer{judge: j, api: options.API, out: out, edits: o.placer.edits}
	if o.recovers {
		o.hold = newHold(options, out)
	}
	if options.Lift {
		o.lifter = lifter{judge: j, framing: out.framing}
	}
}

// take takes the next frame. It reports whether that has gone past the placer at once and unchanged.
func (o *outbox) take(f *incoming, now time.Duration) (passed bool) {
	q, e := &o.queue, f.event
	plain := needsNoEdit(e) && !mayBeEnd(e)
	if plain && f.missing == "" && o.bypass(e) {
		o.write(f.Raw)
		return true
	}
	if o.hold.repeatsOpening(e) {
		return false
	}
	q.push(*f)
	o.toTail(o.lifter.take(q.suspect(), now), now)
	q.tidy()
	return plain && q.placed == len(q.frames)
}

// bypass reports whether an ordinary frame can do without a place in the queue. That is so if it can
// leave at once, or if the last held frame absorbs it. [outbox.write] must then follow with its bytes.
func (o *outbox) bypass(e *dialect.Event) bool {
	q := &o.queue
	if !e.Progress || q.placed < len(q.frames) || o.lifter.suspects(e) {
		return false
	}
	stopped := o.hold.stops(e, &o.out.sent, len(q.frames) > 0)
	if len(q.frames) > 0 {
		last := &q.frames[len(q.frames)-1]
		return stopped && last.missing == "" && !last.dropped && !e.HasUsage && last.event.Absorb(e)
	}
	if stopped || o.out.reviser != nil || e.HasUsage && o.placer.usage != nil {
		return false
	}
	o.out.note(e)
	return true
}

// write adds the bytes of frames that have bypassed the queue.
func (o *outbox) write(p []byte) {
	switch {
	case len(p) == 0:
	case len(o.queue.frames) > 0:
		o.queue.absorb(p)
	default:
		o.out.write(p, "")
	}
}

// toTail moves n frames from the lifter to the tail, and on as far as they may go.
func (o *outbox) toTail(n int, now time.Duration) {
	q := &o.queue
	for range n {
		e := q.suspect()[0].event
		if e.Progress && len(q.tail()) > 0 {
			o.judge.settleBefore(q.tail(), e)
			o.place(len(q.tail()))
		}
		if e.HasUsage && o.placer.usage != nil {
			o.out.terminate()
			q.addPlaced(made(o.out.framing, o.placer.withheldUsage(), new(dialect.Event)))
			o.send(o.hold.take(q.held(), &o.out.sent))
		}
		q.clearNext()
		o.place(o.tail.take(q.tail(), q.tailSize, now))
	}
}

// place edits the tail's first n frames, and moves them to the hold and on.
func (o *outbox) place(n int) {
	q := &o.queue
	o.placer.plan(q.tail()[:n])
	for range n {
		o.placer.edit(&q.tail()[0], extras{})
		q.placeNext()
		o.send(o.hold.take(q.held(), &o.out.sent))
	}
}

// send moves the hold's first n frames to the output.
func (o *outbox) send(n int) {
	for range n {
		f := &o.queue.held()[0]
		o.pass(f)
		o.queue.sent++
	}
}

// pass gives the output a frame of the queue, and those that it has absorbed.
func (o *outbox) pass(f *incoming) {
	var absorbed []byte
	if f.absorbed > 0 {
		absorbed = o.queue.absorbed.B[f.absorbedAt:][:f.absorbed]
	}
	if o.editor != nil && !f.dropped {
		f.edited, f.missing, absorbed = edit(o.editor, o.out.framing, slices.Concat(f.bytes(), []byte(f.missing), absorbed)), "", nil
	}
	o.out.pass(f)
	if absorbed != nil {
		o.out.append(absorbed)
	}
}

func (o *outbox) releaseOpening() {
	o.send(o.hold.freeOpening())
	o.queue.tidy()
}

// due returns when some stage has kept a frame for long enough.
func (o *outbox) due() time.Duration { return min(o.tailDue(), o.hold.due(), o.lifterDue()) }

func (o *outbox) tailDue() time.Duration {
	if frames := o.queue.tail(); len(frames) > 0 && !o.hold.stops(frames[0].event, &o.out.sent, len(o.queue.held()) > 0) {
		return o.tail.due(frames[0].event)
	}
	return Never
}

func (o *outbox) lifterDue() time.Duration {
	if frames := o.queue.suspect(); len(frames) > 0 {
		return o.lifter.due(&frames[0])
	}
	return Never
}

// tick does the first thing that is due at now.
func (o *outbox) tick(now time.Duration) {
	switch q := &o.queue; {
	case now >= o.tailDue():
		o.placer.withholdUsage(q.tail())
		o.place(1)
	case now >= o.hold.due():
		o.releaseOpening()
	case now >= o.lifterDue():
		q.replace(q.cleared, o.lifter.split(q.suspect())...)
		o.toTail(1, now)
	}
	o.queue.tidy()
}

// hear notes a sign of life from the provider, which may be kept from the caller. Only recovery adds events.
func (o *outbox) hear(sign heard) {
	switch {
	case o.recovers:
		o.out.heard = max(o.out.heard, sign)
	case len(o.queue.frames) > 0:
		o.out.heard = heardBytes
	}
}

// noteEnvelope keeps the id and model of a frame with output, for the frames that recovery adds.
// A heartbeat that comes sooner, during a wait for memory, takes the opening's.
func (o *outbox) noteEnvelope(f *incoming) {
	switch {
	case !o.recovers || o.lifter.envelope != nil:
	case f.event.Progress:
		o.lifter.envelope = dialect.Envelope(f.Data)
		o.out.envelope = o.lifter.envelope
	case o.out.envelope == nil && f.event.Opens():
		o.out.envelope = dialect.Envelope(f.Data)
	}
}

// waitingSize returns how many bytes the lifter and the hold keep from the caller.
func (o *outbox) waitingSize() int { return o.queue.size - o.queue.tailSize }
