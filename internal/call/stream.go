package call

import (
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/normalize"
)

// A reader is a stage that takes a provider's stream: a [relay.Stream] up to the
// response's end, and a [relay.Trailer] after it.
type reader interface {
	Feed(p []byte, now time.Duration)
	Close(err error, now time.Duration)
	Signal(s ending.Signal, detail string)
	Due() time.Duration
	Tick(now time.Duration)
	Ended() bool
	Footprint() int
	Overloaded()
}

// readStream relays a streamed response up to its end.
func (a *attempt) readStream() *relay.End {
	now := clock()
	a.begin(now)
	a.stream = a.reading.Stream(a.framing, &a.reply.out, a.asked, now)
	a.pump(a.stream, now)
	a.check()
	if end := a.stream.End(); end.Kind == relay.ProviderEnding && end.Outcome.Error.Has(normalize.EmptyOutput) && a.refusesEmptyTurn() {
		a.stream.Fail(end.Outcome, "")
	}
	return a.stream.End()
}

// refusesEmptyTurn reports whether a turn with no output is to end in an error. Its reasoning
// has left, so only the agent can ask again. After a tool's result, Claude ends turns that way.
func (a *attempt) refusesEmptyTurn() bool {
	spec := a.spec
	return spec.mayRetry() && a.reply.out.Committed() && (!spec.API.EndsEmpty || !spec.Request.EndsInToolResult())
}

// begin makes the attempt's stream the caller's, unless the caller has begun to get another.
func (a *attempt) begin(now time.Duration) {
	if !a.reply.headLeft() {
		a.reply.begin(Head{Status: a.head.Status, From: a.exchange, Decoded: a.decoder != nil}, a.framing, now)
	}
}

// pump moves the provider's bytes to r until that has ended. Each round it passes
// on any signal, writes what is ready to the caller, and reads once.
func (a *attempt) pump(r reader, now time.Duration) {
	// A timer fires only after one more look at the socket: the bytes that make it
	// needless may have come while a slow caller held us up.
	const lastLook = time.Millisecond
	signals := a.spec.Signals
	for !r.Ended() {
		if stop := signals.current(now); stop != nil {
			r.Signal(stop.signal, stop.detail)
			if r.Ended() {
				return
			}
		}
		if !a.body.Buffered() {
			a.reply.flush(now)
		}
		if err := a.reserve(r.Footprint()); err != nil {
			now = clock()
			if errors.Is(err, ErrOverloaded) {
				r.Overloaded()
			}
			continue
		}
		due := min(r.Due(), a.reply.pingDue(), signals.due())
		overdue := now >= due
		data, err := a.body.Next(epoch.Add(max(due, now+lastLook)))
		now = clock()
		if len(data) > 0 {
			r.Feed(data, now)
			a.noteOutput(now)
		}
		switch {
		case err == nil || isTimeout(err):
			if overdue && !r.Ended() {
				a.tick(r, now)
			}
		case errors.Is(err, io.EOF):
			a.body, a.connection = endedBody{}, connectionAfter(err, a.head)
			if !r.Ended() {
				r.Close(nil, now)
			}
		case signals.Err() == nil && !r.Ended(): // else a signal broke the connection
			a.cause, a.body, a.connection = err, endedBody{}, connectionAfter(err, a.head)
			r.Close(err, now)
		}
	}
}

func (a *attempt) tick(r reader, now time.Duration) {
	if now >= r.Due() {
		r.Tick(now)
		if r.Ended() {
			a.connection = Silent
		}
	} else if now >= a.reply.pingDue() {
		a.reply.ping(now)
	}
}

// endedBody stands in for a body that has nothing more to give.
type endedBody struct{}

func (endedBody) Next(time.Time) ([]byte, error) { return nil, io.EOF }
func (endedBody) Buffered() bool                 { return true }

// deliverStream writes the end of a stream.
func (a *attempt) deliverStream(end *relay.End) {
	r, breakOff := a.reply, false
	if r.head.From != a.exchange { // a later attempt's had taken its place
		a.begin(clock())
	}
	r.beginEnd()
	var trailer *relay.Trailer
	switch end.Kind {
	case relay.ProviderEnding:
		trailer = a.stream.WriteEnding(r.inline())
	case relay.ProxyEnding:
		a.stream.WriteClosing(r.closing(ending.EarlyReason(end.Outcome)))
	case relay.EndingWithoutCalls:
		closing := r.closing(normalize.Classed(normalize.Length, ""))
		closing.Text = "" // the provider ended it, not the proxy
		a.stream.WriteClosing(closing)
	case relay.ProviderError, relay.ProxyError:
		p := r.problem(end.Outcome, http.StatusBadGateway, end.Detail)
		trailer, breakOff = a.stream.WriteError(p), r.out.BreaksOff(p.Retryable)
	}
	if trailer != nil {
		a.pump(trailer, clock())
	}
	a.release()
	r.close(breakOff)
}
