package call

import (
	"net/http"
	"time"

	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/relay"
)

// begin starts a stream. While another attempt could take its place, its head waits
// for the first bytes that must leave.
func (r *reply) begin(head Head, framing frame.Framing, now time.Duration) {
	spec := r.spec
	if r.phase == unanswered {
		r.began = now
	}
	r.head, r.phase = head, waiting
	r.out.Start(spec.API, framing, spec.API.CallerOf(spec.UserAgent), spec.Timeouts.Heartbeat, r.began)
	if spec.mayRetry() && !spec.readEffects().MayAct {
		r.out.AllowRetries(spec.mayContinue())
	} else {
		r.sendHead()
	}
}

func (r *reply) sendHead() {
	r.phase = streaming
	r.spec.Record.Publish()
	r.addID()
	r.addAttempts()
	r.add(HeaderBuffering, "no")
	r.head.Fields = r.fields
	r.spec.Sink.Open(&r.head)
}

// headLeft reports whether the caller has been told that it gets a stream.
func (r *reply) headLeft() bool { return r.phase > waiting }

// takes reports whether a response with this framing, which is nil for a whole one, can be the caller's.
func (r *reply) takes(framing frame.Framing) bool { return !r.headLeft() || r.out.Takes(framing) }

// flush sends all that is ready in one write.
func (r *reply) flush(now time.Duration) {
	if r.phase == waiting && (len(r.out.Ready()) > 0 || now >= r.out.HeadDue()) {
		r.sendHead()
	}
	if r.headLeft() && r.spec.Sink.Write(r.out.Ready()) != nil {
		r.spec.Signals.HangUp()
	}
	r.out.Flushed(now)
}

// pingDue returns when the caller is to get the head or a heartbeat.
func (r *reply) pingDue() time.Duration {
	switch r.phase {
	case waiting:
		return r.out.HeadDue()
	case streaming:
		return r.out.PingDue()
	default:
		return relay.Never
	}
}

// ping sends what is due at [reply.pingDue].
func (r *reply) ping(now time.Duration) {
	if now >= r.out.PingDue() {
		r.out.Ping()
	}
	r.flush(now)
}

// keepAlive sends a heartbeat if one is due, and returns when the next is. r may be nil.
func (r *reply) keepAlive() time.Duration {
	if r == nil || r.phase == unanswered {
		return relay.Never
	}
	if now := clock(); now >= r.pingDue() {
		r.ping(now)
	}
	return r.pingDue()
}

// beginEnd says that the stream's end is about to be written.
func (r *reply) beginEnd() {
	if r.phase == waiting {
		r.sendHead()
	}
	r.phase = closing
}

// endStream ends a stream whose last attempt brought no stream of its own.
func (r *reply) endStream(end *relay.End) {
	r.beginEnd()
	if end.Kind == relay.ProxyEnding {
		r.out.Close(r.closing(ending.EarlyReason(end.Outcome)))
		r.close(false)
		return
	}
	p := r.problem(end.Outcome, http.StatusBadGateway, end.Detail)
	r.out.Fail(p)
	r.close(r.out.BreaksOff(p.Retryable))
}

// close ends the stream, properly or by breaking it off.
func (r *reply) close(breakOff bool) {
	r.phase = answered
	if breakOff {
		r.spec.Sink.Abort(r.out.Ready())
	} else {
		r.spec.Sink.End(r.out.Ready())
	}
	r.out.Flushed(0)
}
