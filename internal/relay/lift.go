package relay

import (
	"slices"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/normalize"
)

// liftable reports whether a choice ends in a leaked call that may be made a real one.
func (a *Attempt) liftable(c *dialect.Choice, in normalize.Context) bool {
	facts := a.factsOf(c)
	outcome, _ := normalize.Judge(facts, normalize.Resolve(facts, in), in)
	return ending.Liftable(facts, outcome)
}

// liftInBody reads a whole response again with its leaked calls made real, if it has any.
func (a *Attempt) liftInBody(body []byte) {
	var edits splice.Edits
	var lifted []int
	in := a.context(true)
	for i := range a.event.Marks {
		if m := &a.event.Marks[i]; a.liftable(m.Choice, in) {
			a.response.LiftInBody(&edits, &a.event, m)
			lifted = append(lifted, m.Choice.Position)
		}
	}
	if lifted == nil {
		return
	}
	id, model := a.id, a.model
	a.Reset(new(a.options))
	a.id, a.model = id, model
	a.lifted = edits.Apply(nil, body)
	a.options.API.ReadBody(&a.response, &a.event, jsonscan.Of(a.lifted))
	a.track()
	for _, position := range lifted {
		a.choices[position].repairs |= normalize.Lifted
	}
}

// lifter is the stage that makes a real call of the markup in which a stream's text
// ends. It queues frames from where markup may begin, until that is ruled out or the
// stream ends. It leaves a stream with several choices alone.
type lifter struct {
	stream *Stream
	queue  []queued
	text   int           // bytes of text in the queue
	size   int           // about how much memory the queue takes
	since  time.Duration // when its first frame came
}

type queued struct {
	incoming
	text int
}

// choice returns the stream's one choice, or nil.
func (l *lifter) choice() *dialect.Choice {
	if choices := l.stream.attempt.response.Choices; len(choices) == 1 {
		return choices[0]
	}
	return nil
}

// take queues a frame that has been read, and reports whether it did. It passes on the
// frames that have proved not to be markup.
func (l *lifter) take(f *incoming, now time.Duration) bool {
	c, waiting, ending := l.choice(), 0, f.event.Kind.Ends()
	if c != nil {
		waiting = c.Waiting()
		ending = ending || f.event.GivesReason() && c.ReasoningMayLeak()
	}
	if len(l.queue) == 0 && waiting == 0 && !ending {
		return false
	}
	l.push(f.clone(), now)
	if ending || waiting == 0 && c != nil && l.stream.finished() && !f.event.Progress {
		return true
	}
	passed := 0
	for ; passed < len(l.queue) && l.text-l.queue[passed].text >= waiting; passed++ {
		l.pass(&l.queue[passed], now)
	}
	if passed > 0 {
		l.queue, l.since = slices.Delete(l.queue, 0, passed), now
	}
	return true
}

func (l *lifter) push(f incoming, now time.Duration) {
	if len(l.queue) == 0 {
		l.since = now
	}
	next := queued{f, len(f.event.TextOf(l.choice()))}
	l.queue, l.text, l.size = append(l.queue, next), l.text+next.text, l.size+f.cost()
}

// pass sends a queued frame to the next stage.
func (l *lifter) pass(q *queued, now time.Duration) {
	l.text, l.size = l.text-q.text, l.size-q.cost()
	l.stream.tail.take(&q.incoming, now)
}

// skips reports whether a piece of text, as JSON, cannot begin markup, so that its frame
// need not come through here.
func (*lifter) skips(piece jsonscan.Value) bool {
	for i := range len(piece.Raw) { // a piece is a few bytes, and a search for each would cost more
		if c := piece.Raw[i]; c == '<' || c == '[' || c == '\\' && strings.HasPrefix(piece.Raw[i:], `\u`) {
			return false
		}
	}
	return true
}

// due returns when the first frame is split, since its text before the markup has waited enough.
func (l *lifter) due() time.Duration {
	if l == nil || len(l.queue) == 0 || l.choice() == nil {
		return Never
	}
	first, waiting := &l.queue[0], l.choice().Waiting()
	if waiting == 0 || l.text <= waiting || l.text-waiting >= first.text || first.event.GivesReason() {
		return Never
	}
	return l.since + maxOutputWait
}

func (l *lifter) split(now time.Duration) {
	c, first := l.choice(), l.queue[0]
	before := l.text - c.Waiting()
	chunk, event := dialect.TextChunk(c, l.stream.envelope, first.event.TextOf(c)[before:])
	rest := queued{*l.stream.in.framed(chunk), first.text - before}
	rest.event, rest.owned = event, true
	l.queue[0], l.size = rest, l.size+rest.cost()
	first.event.ShortenText(c, before)
	first.text = before
	l.pass(&first, now)
}

// lift replaces the markup in the queue with a chunk of calls, if the rules allow that.
// closed says that the API's closing event came.
func (l *lifter) lift(closed bool) {
	s, c := l.stream, l.choice()
	a := s.attempt
	if c == nil || !a.liftable(c, a.context(closed)) {
		return
	}
	_, size := a.response.Leaked(c)
	if size > l.text {
		return // an earlier attempt has sent the start of it
	}
	keep, at := l.text-size, 0
	var queue []queued
	for _, q := range l.queue {
		empty := q.text > keep && q.event.ShortenText(c, keep)
		keep = max(keep-q.text, 0)
		if !empty {
			queue = append(queue, q)
		}
		if q.event.Progress {
			at = len(queue)
		}
	}
	l.queue = slices.Insert(queue, at, queued{incoming: l.readCalls(c)})
	a.stateOf(c).repairs |= normalize.Lifted
}

// readCalls makes the chunk that has the leaked calls, and reads it as if the provider had sent it.
func (l *lifter) readCalls(c *dialect.Choice) incoming {
	s := l.stream
	r := &s.attempt.response
	f, billed := s.in.framed(r.LiftedChunk(c, l.stream.envelope)), r.Size
	f.event, f.owned = new(dialect.Event), true
	dialect.ReadFrame(s.reader, f.event, &f.Frame)
	r.Size, s.attempt.sawOutput = billed, true
	return *f
}

// flush passes on all that is queued.
func (l *lifter) flush() {
	for i := range l.queue {
		l.pass(&l.queue[i], l.since)
	}
	l.queue = nil
}
