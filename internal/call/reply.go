package call

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// The headers that the proxy adds to a response.
const (
	HeaderInvocation   = "Finishline-Invocation-Id"
	HeaderShouldRetry  = "X-Should-Retry"
	HeaderBuffering    = "X-Accel-Buffering"
	headerAttempts     = "Finishline-Attempts"
	headerStatus       = "Finishline-Status"
	headerStopReason   = "Finishline-Stop-Reason"
	headerError        = "Finishline-Error"
	headerFinishReason = "Finishline-Finish-Reason"
)

// reply is the one response that the caller gets. It outlives an attempt.
type reply struct {
	spec   *Spec
	fields []Field // for the head
	head   Head
	idRoom [40]byte // enough for a generated id
	phase  phase
	out    relay.Output

	attempts    int           // that have begun
	began       time.Duration // when the first stream did
	firstOutput time.Duration // when a provider first produced some
}

type phase uint8

const (
	unanswered phase = iota
	waiting          // a stream has begun, and its head has not left
	streaming
	closing // the stream's end is being written
	answered
)

func (r *reply) add(name, value string) {
	if value != "" {
		r.fields = append(r.fields, Field{name, value})
	}
}

func (r *reply) id() string { return string(r.spec.Record.AppendID(r.idRoom[:0])) }

func (r *reply) addID() { r.add(HeaderInvocation, r.id()) }

func (r *reply) addAttempts() {
	if r.attempts > 1 {
		r.add(headerAttempts, strconv.Itoa(r.attempts))
	}
}

// addOutcome adds the headers that give a whole response's outcome.
func (r *reply) addOutcome() {
	outcome := r.spec.Record.Outcome()
	r.addID()
	r.add(headerStatus, string(outcome.Status))
	r.add(headerStopReason, string(outcome.StopReason))
	if outcome.Error != nil {
		r.add(headerError, outcome.Error.Code)
	}
}

func (r *reply) addReason(reason normalize.Reason) {
	r.add(headerFinishReason, url.PathEscape(reason.String()))
}

// adviseOnRetry tells SDKs not to repeat a request that would fail again.
func (r *reply) adviseOnRetry() {
	if !r.spec.Record.Outcome().Error.Retryable() {
		r.add(HeaderShouldRetry, "false")
	}
}

// inline returns the invocation if the response is to carry it, or nil.
func (r *reply) inline() []byte {
	if !r.spec.Inline {
		return nil
	}
	return r.spec.Record.AppendJSON(nil)
}

// problem returns the error for a failed or cancelled outcome. detail, if any,
// says more about the cause.
func (r *reply) problem(outcome normalize.Outcome, status int, detail string) dialect.Problem {
	p := dialect.Problem{Status: http.StatusBadRequest, Code: "cancelled", Message: ErrCancelled.text, Invocation: r.spec.Record.AppendJSON(nil)}
	if failure := outcome.Error; failure != nil {
		p.Status, p.Code, p.Message = status, failure.Code, failure.Message
		cause, _ := failure.Cause()
		p.Cut, p.Retryable = cause == normalize.Cut, failure.Retryable()
	}
	if detail != "" {
		p.Message += ": " + detail
	}
	return p
}

// closing returns an ending of the proxy's own.
func (r *reply) closing(reason normalize.Reason) dialect.Closing {
	return dialect.Closing{
		Length: reason.Class() == normalize.Length, ID: r.id(), Model: r.spec.Model, Unix: r.spec.Began.Unix(),
		Text: r.spec.Provider.ClosingText, WithUsage: r.spec.Request.AsksUsage, Invocation: r.spec.Record.AppendJSON(nil),
	}
}

// stopAt gives end the ending of a signal that came while no stream was being read.
func (r *reply) stopAt(stop *Stop, end *relay.End) {
	action, outcome := ending.AtSignal(stop.signal, ending.Progress{HasText: r.out.HasText()})
	end.Kind, end.Outcome, end.Detail = relay.ProxyError, outcome, stop.detail
	if action == ending.EndEarly {
		end.Kind = relay.ProxyEnding
	}
}

// decline answers a call that the invocation does not let reach the provider.
func (r *reply) decline(verdict turn.Verdict) {
	outcome := r.spec.Record.Outcome()
	p := r.problem(outcome, http.StatusBadRequest, "")
	switch verdict {
	case turn.EndStop:
		r.sendEmpty(normalize.Classed(normalize.Stop, ""))
		return
	case turn.EndLength:
		r.sendEmpty(normalize.Classed(normalize.Length, ""))
		return
	case turn.Pause:
		p.Status, p.Code = http.StatusPaymentRequired, "paused"
		p.Message = fmt.Sprintf("the invocation is paused at its %s limit; resume it with a higher one", outcome.StopReason)
	case turn.Unpriced:
		p = r.problem(outcome, http.StatusPaymentRequired, "add it to prices or prices_file")
	default:
	}
	r.addOutcome()
	r.adviseOnRetry()
	r.sendProblem(p)
}

// sendEmpty answers with an ending and no output, so that an agent's loop ends by itself.
func (r *reply) sendEmpty(reason normalize.Reason) {
	if r.spec.Provider.ClosingText != "" {
		reason = ending.BesideClosingText()
	}
	contentType, body := r.spec.API.Empty(&r.spec.Request, r.closing(reason))
	r.add("Content-Type", contentType)
	r.addOutcome()
	r.addReason(reason)
	r.sendWhole(Head{Status: http.StatusOK}, body)
}

func (r *reply) sendProblem(p dialect.Problem) {
	body, header := r.spec.API.ErrorBody(p)
	r.add("Content-Type", frame.TypeJSON)
	r.add(header[0], header[1])
	if p.Code == CodeOverloaded {
		r.add(RetryAfter.Name, RetryAfter.Value)
	}
	r.sendWhole(Head{Status: p.Status}, body)
}

func (r *reply) sendWhole(head Head, body []byte) {
	r.addAttempts()
	r.head, r.phase = head, answered
	r.head.Fields = r.fields
	r.spec.Sink.Whole(&r.head, body)
}

// failInternally answers after a panic. What is unsent may be half-made, and is dropped.
func (r *reply) failInternally(recorded bool) {
	failure := normalize.Internal.Failure()
	p := dialect.Problem{Status: http.StatusInternalServerError, Code: failure.Code, Message: failure.Message}
	r.fields = r.fields[:0]
	if recorded {
		p.Invocation = r.spec.Record.AppendJSON(nil)
		r.addOutcome()
	}
	switch r.phase {
	case answered:
	case unanswered, waiting:
		r.sendProblem(p)
	default:
		r.out.Flushed(0)
		r.out.Fail(p)
		r.close(true)
	}
}
