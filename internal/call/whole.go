package call

import (
	"cmp"
	"errors"
	"io"
	"net/http"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

const notThatStream = "it is not a stream of the kind that has begun"

var errTooLarge = errors.New("the body is too large")

// readWhole reads a response that is not a stream.
func (a *attempt) readWhole() *relay.End {
	err := a.gather()
	a.connection = connectionAfter(cmp.Or(err, io.EOF), a.head)
	if err == nil && !a.head.Delimited && a.accepted() {
		if doc := jsonscan.Of(a.whole); doc.IsObject() && !doc.Closed() {
			err = io.ErrUnexpectedEOF // with no length, only the JSON shows the cut
		}
	}
	if stop, ok := errors.AsType[*Stop](err); ok && stop != ErrShutdown || errors.Is(err, ErrOverloaded) && a.accepted() {
		return a.unanswered(err)
	}
	switch {
	case !a.accepted():
		end := a.reading.ReadError(a.head.Status, a.exchange.Header(dialect.ErrorTypeHeader), a.whole)
		if err != nil { // the status says more than that its explanation was lost
			a.cause, end.Kind, end.Detail = err, relay.ProxyError, "the provider's error was cut short, or is over max_body_bytes"
		}
		return end
	case errors.Is(err, errTooLarge):
		return a.reading.Lost(normalize.Oversized, "")
	case err != nil:
		a.cause = err
		return a.reading.Lost(normalize.Cut, err.Error())
	case a.reply.headLeft(): // with a heartbeat, while this was read
		return a.reading.Lost(normalize.Malformed, notThatStream)
	}
	a.reading.ReadWhole(a.whole)
	a.check()
	return a.reading.EndWhole(a.whole)
}

// gather reads the body into a.whole.
func (a *attempt) gather() error {
	limit := a.spec.Provider.MaxBodyBytes
	for a.head.Length <= limit {
		data, err := readBody(a.body, a.spec.Signals, a.target.Timeouts.Idle, a.reply)
		ended := errors.Is(err, io.EOF)
		switch {
		case len(a.whole)+len(data) > limit:
			a.whole = nil
			return errTooLarge
		case a.kept == nil && ended && !a.spec.mayRetry():
			a.whole = data // it came in one read, and the connection is kept until it has been sent
			return nil
		}
		if err := a.keep(data); err != nil {
			return err
		}
		if ended {
			return nil
		} else if err != nil {
			return err
		}
	}
	return errTooLarge
}

// keep adds to a.whole.
func (a *attempt) keep(data []byte) error {
	declared := a.head.Length
	if a.decoder != nil {
		declared = 0
	}
	arrived, more := len(a.whole)+len(data), len(data)
	if a.kept == nil { // room for a second read saves most bodies a copy
		more = max(more, min(2*arrived, declared))
	}
	// Once it is whole, its text may be decoded, or a repaired copy made.
	if err := a.reserve(max(buffer.Needs(a.kept, more, declared), 2*arrived)); err != nil {
		return err
	}
	a.kept = buffer.Append(buffer.GrowToward(a.kept, more, declared), data)
	a.whole = a.kept.B
	return nil
}

// deliverWhole answers a call whose response is not a stream. corrected is the response whose wrong
// tool call this one corrects, or nil.
func (a *attempt) deliverWhole(end *relay.End, messages []turn.Message, corrected []byte) {
	r := a.reply
	a.spec.Signals.Attach(nil) // a caller that leaves now must not cost the provider's connection
	if end.Kind == relay.ProxyEnding {
		r.sendEmpty(ending.EarlyReason(end.Outcome))
		return
	}
	head, body := Head{Status: cmp.Or(end.Status, http.StatusBadGateway), From: a.exchange, Decoded: a.decoder != nil}, a.whole
	r.addOutcome()
	if len(messages) > 0 {
		r.addReason(messages[0].Reason)
	}
	// A provider's 409 is a lock that SDKs rightly try again.
	advised := a.head.Status == http.StatusConflict || end.Kind == relay.ProviderError && a.exchange.Header(HeaderShouldRetry) != ""
	switch {
	case end.Kind == relay.ProviderEnding, end.Kind == relay.EndingWithoutCalls:
		head.Status, body = a.head.Status, a.reading.Repair(body, r.inline())
		if keep := a.spec.API.KeepThinking; keep != nil && corrected != nil {
			body = keep(corrected, body)
		}
	case head.Status < http.StatusBadRequest:
	case !advised:
		r.adviseOnRetry()
	}
	if end.Kind == relay.ProxyError {
		r.add(a.requestID.Name, a.requestID.Value)
		r.sendProblem(r.problem(end.Outcome, head.Status, end.Detail))
	} else {
		r.sendWhole(head, body)
	}
}
