package relay

import (
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/frame"
)

// Trailer reads what a provider sends after the end of its response. After a good
// end, all of it passes unread. After an error, only a closing event that also
// tells of the failure does.
type Trailer struct {
	in     *input
	out    *Output
	reader dialect.Reader // nil after a good end
	limit  int            // of one frame
	kept   int            // the memory that the response still takes
	due    time.Duration
	ended  bool
}

// Ended reports whether the trailer wants no more bytes.
func (t *Trailer) Ended() bool { return t.ended }

// Feed takes the provider's next bytes. It does not keep p.
func (t *Trailer) Feed(p []byte, _ time.Duration) {
	in, limit := t.in, t.limit
	in.push(p)
	defer in.keep()
	for !t.ended {
		switch n := in.split(); {
		case n == frame.Corrupt, n > limit, n == 0 && len(in.rest) > limit:
			t.stop()
		case n == 0:
			return
		default:
			t.take(&incoming{Frame: in.framing.Parse(in.take(n))})
		}
	}
}

func (t *Trailer) take(f *incoming) {
	if t.reader == nil {
		t.out.append(f.Raw)
		return
	}
	f.event = new(dialect.Event)
	dialect.ReadFrame(t.reader, f.event, &f.Frame)
	if f.Data == nil {
		return
	}
	if dialect.TellsOfFailure(f.event, &f.Frame) {
		t.out.pass(f)
	}
	t.stop()
}

// Close takes the end of the provider's response: a proper one if err is nil.
func (t *Trailer) Close(err error, _ time.Duration) {
	f, whole, remark := t.in.last()
	if whole || f.Raw != nil && err == nil && (f.Data == nil || remark) {
		t.take(&f)
	}
	t.ended = true
}

// Due returns when the trailer stops waiting for the provider.
func (t *Trailer) Due() time.Duration { return t.due }

// Tick ends the wait.
func (t *Trailer) Tick(time.Duration) { t.stop() }

// Signal ends the wait, unless the signal only asks for the ending that has come.
func (t *Trailer) Signal(signal ending.Signal, _ string) {
	if signal != ending.Interrupt {
		t.stop()
	}
}

func (t *Trailer) stop() {
	t.out.terminate()
	t.ended = true
}

// Footprint is as [Stream.Footprint].
func (t *Trailer) Footprint() int { return t.kept + t.in.footprint() }

// Overloaded ends the wait.
func (t *Trailer) Overloaded() { t.stop() }
