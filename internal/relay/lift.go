package relay

import (
	"slices"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
)

// lifter is the stage that makes a real call of the markup in which a stream's text
// ends. It keeps frames from where markup may begin, until that is ruled out or the
// stream ends. It leaves a stream with several choices alone. The zero value keeps nothing.
type lifter struct {
	judge    *judge
	framing  frame.Framing
	envelope []byte        // the stream's id and model, for the chunks that it adds
	text     int           // bytes of text in its frames
	since    time.Duration // when the first of them came
}

// suspects reports whether a frame that has just been read may be markup, or may end a text that is.
func (l *lifter) suspects(e *dialect.Event) bool {
	if l.judge == nil {
		return false
	}
	c := l.judge.onlyChoice()
	return c != nil && c.Waiting() > 0 || l.ends(e, c) || e.OpensText()
}

func (*lifter) ends(e *dialect.Event, c *dialect.Choice) bool {
	return e.Kind.Ends() || c != nil && e.GivesReason() && c.ReasoningMayLeak()
}

// take takes the last of frames, and returns how many of them have proved not to be markup.
func (l *lifter) take(frames []incoming, now time.Duration) (n int) {
	last := &frames[len(frames)-1]
	if len(frames) == 1 {
		if !l.suspects(last.event) {
			return 1
		}
		l.since = now
	}
	c, waiting := l.judge.onlyChoice(), 0
	if c != nil {
		waiting = c.Waiting()
	}
	last.text = len(last.event.TextOf(c))
	l.text += last.text
	if l.ends(last.event, c) || waiting == 0 && c != nil && l.judge.finished() && !last.event.Progress {
		return 0
	}
	for ; n < len(frames) && l.text-frames[n].text >= waiting; n++ {
		l.text, l.since = l.text-frames[n].text, now
	}
	// The start of a block stays with its text, so that a block of nothing but markup can be dropped.
	if n > 0 && frames[n-1].text == 0 && frames[n-1].event.OpensText() {
		n--
	}
	return n
}

// due returns when a first chat chunk is split, since its text before the markup has waited enough.
func (l *lifter) due(first *incoming) time.Duration {
	c := l.judge.onlyChoice()
	if c == nil || l.judge.options.API.Lifting != nil || c.Waiting() == 0 || l.text <= c.Waiting() || l.text-c.Waiting() >= first.text || first.event.GivesReason() {
		return Never
	}
	return l.since + maxOutputWait
}

// split returns frames with the first made two. The first of those has no markup, and goes on.
func (l *lifter) split(frames []incoming) []incoming {
	c, first := l.judge.onlyChoice(), frames[0]
	before := l.text - c.Waiting()
	chunk, event := dialect.TextChunk(c, l.envelope, first.event.TextOf(c)[before:])
	rest := made(l.framing, chunk, event)
	rest.text, l.text = first.text-before, l.text-before
	first.event.ShortenText(first.Data, before)
	return slices.Concat([]incoming{first, rest}, frames[1:])
}

// mayLift reports whether its frames end in markup that may become a call. An earlier attempt may have sent the start of it.
func (l *lifter) mayLift(closed bool) bool {
	j := l.judge
	if j == nil || j.onlyChoice() == nil || !j.liftable(j.onlyChoice(), j.context(closed)) {
		return false
	}
	_, size := j.response.Leaked(j.onlyChoice())
	return size <= l.text && (j.options.API.Lifting == nil || j.finished())
}

// inChunks returns the frames of a chat stream with a chunk of calls in the place of their markup.
func (l *lifter) inChunks(frames []incoming) (lifted []incoming) {
	r, c := &l.judge.response, l.judge.onlyChoice()
	_, size := r.Leaked(c)
	keep, at := l.text-size, 0
	for _, f := range frames {
		if f.text <= keep || !f.event.ShortenText(f.Data, keep) {
			lifted = append(lifted, f)
		}
		keep = max(keep-f.text, 0)
		if f.event.Progress {
			at = len(lifted)
		}
	}
	chunk, event := r.LiftedChunk(c, l.envelope)
	return slices.Insert(lifted, at, made(l.framing, chunk, event))
}
