package call

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// attempt is one request to a provider, and the reading of its response.
type attempt struct {
	spec    *Spec
	reply   *reply
	offer   *request.Offer
	target  *Target
	request []byte // the body to send
	reading *relay.Attempt

	asked     time.Duration // when it began, if timeouts.first_output needs that
	exchange  Exchange      // its headers outlast its connection
	open      bool          // it has not been closed
	head      ProviderHead
	advice    advice
	requestID Field
	answer    Answer        // kept here, so that showing it to the observer needs no allocation
	body      Body          // the exchange's, or decoder
	decoder   *decode.Body  // nil unless the response is compressed
	window    int           // of the decoder
	framing   frame.Framing // nil unless it is streamed
	stream    *relay.Stream
	whole     []byte
	kept      *buffer.Buffer // behind whole, unless that is still where it was read

	claim        memory.Claim // for an edited request, and then for the response
	promiseClaim memory.Claim // for the request's schema, and its start of the answer
	promise      request.Promise
	noRoom       error // why the request could not be made, or the answer checked

	end        *relay.End
	failure    *normalize.Failure // that the end had, before a stop took its place; or that of a wrong tool call
	correction string             // what to tell the model of its wrong tool calls, or ""
	rightCalls int                // how many of its tool calls passed their check
	cause      error
	connection Connection
	counted    bool // it has been reported as followed by another, though the caller gets it
	neverLeft  bool // no byte of the request reached the provider
}

// run sends the request, and reads the response up to its end. A stream's output
// goes to the caller on the way; the end itself is only kept.
func (a *attempt) run() {
	a.reply.attempts++
	a.spec.Observer.Asking(a.target)
	a.connection = Open
	if a.reply.attempts == 1 && a.spec.mayRetry() {
		a.target.Provider.Budget.Call(clock())
	}
	if message := a.target.Provider.MissingKey; message != "" {
		a.end, a.neverLeft = a.reading.Fail(normalize.KeyUnavailable.Outcome(), message), true
		a.end.Status = http.StatusUnauthorized
	} else if err := a.send(); err != nil {
		a.end = a.unanswered(err)
	} else {
		a.end = a.read()
		a.checkCalls()
		if a.noRoom != nil {
			a.failUnchecked()
		}
	}
	if a.neverLeft {
		a.connection = Unreached
	}
}

// send sends the request, and waits for the response's head.
func (a *attempt) send() (err error) {
	spec := a.spec
	if a.noRoom != nil {
		a.neverLeft = true
		return a.noRoom
	}
	spec.Signals.interruptible = spec.Request.Stream
	if a.target.Timeouts.FirstOutput > 0 {
		a.asked = clock()
	}
	a.exchange, err = a.target.Source.Send(a.request)
	a.claim.Release()
	a.request, a.open, a.neverLeft = nil, err == nil, err != nil
	if !spec.keepsRequest() {
		a.offer.Detach()
		spec.forget()
	}
	if err == nil {
		a.head, err = a.awaitHead()
		a.neverLeft = errors.Is(err, ErrNeverLeft)
	}
	spec.Signals.interruptible = false
	return err
}

// awaitHead waits for the head, which a stream's first output cannot come before.
func (a *attempt) awaitHead() (ProviderHead, error) {
	limit, late := a.target.Timeouts.FirstByte, ErrNoFirstByte
	if first := a.target.Timeouts.FirstOutput; first > 0 && first < limit && a.spec.Request.Stream {
		limit, late = a.asked+first-clock(), errNoFirstOutput
	}
	return readHead(a.exchange, a.spec.Signals, limit, late, a.reply)
}

// read reads the response that follows the head.
func (a *attempt) read() *relay.End {
	if a.spec.mayRetry() {
		a.advice = readAdvice(a.exchange)
	}
	a.body, a.requestID = a.exchange, readRequestID(a.exchange)
	encoding := a.exchange.Header("Content-Encoding")
	if open := decode.For(encoding); open != nil {
		a.decoder = decode.NewBody(a.exchange, open)
		a.body, a.window = a.decoder, decode.Window(encoding)
	}
	encoded := a.decoder == nil && encoding != "" && !strings.EqualFold(encoding, "identity")
	if !encoded { // else its frames cannot be told apart
		a.framing = a.findFraming()
	}
	a.answer = Answer{Status: a.head.Status, RequestID: a.requestID.Value, From: a.exchange, Encoded: encoded, Framing: a.framing}
	a.spec.Observer.Answering(&a.answer)
	if a.spec.Tap != nil {
		a.body = tapped{a.body, a.spec.Tap}
	}
	switch {
	case a.accepted() && !a.reply.takes(a.framing):
		return a.reading.Lost(normalize.Malformed, notThatStream)
	case a.framing != nil:
		return a.readStream()
	}
	return a.readWhole()
}

// tapped is a body that shows its bytes to a tap.
type tapped struct {
	Body
	tap Tap
}

func (t tapped) Next(until time.Time) ([]byte, error) {
	data, err := t.Body.Next(until)
	if len(data) > 0 {
		t.tap.Received(data)
	}
	return data, err
}

// findFraming returns how the response is streamed, or nil if it is whole.
func (a *attempt) findFraming() frame.Framing {
	if !a.accepted() || a.head.Status == http.StatusNoContent {
		return nil
	}
	r, contentType := &a.spec.Request, a.exchange.Header("Content-Type")
	if contentType == "" && r.Stream {
		contentType = a.spec.API.TypeOf(r)
	}
	return a.spec.API.Framing(r, contentType)
}

// reserve makes room for a response that needs n bytes beside its decoder.
func (a *attempt) reserve(n int) error {
	if a.window > 0 {
		n += min(a.decoder.Size(), a.window)
	}
	return a.spec.Room.reserve(&a.claim, n, a.reply)
}

func (a *attempt) accepted() bool { return a.head.Status/100 == 2 }

// unanswered ends an attempt that got no response, or was stopped before it had all of one.
func (a *attempt) unanswered(err error) *relay.End {
	a.cause, a.connection = err, connectionAfter(err, a.head)
	a.release()
	a.exchange = nil
	outcome, detail := normalize.Unavailable.Outcome(), err.Error()
	if errors.Is(err, ErrOverloaded) {
		outcome, detail, a.cause = normalize.Overloaded.Outcome(), "", nil
	}
	end := a.reading.Fail(outcome, detail)
	end.Status = StatusOf(err)
	if stop, ok := errors.AsType[*Stop](err); ok {
		a.reply.stopAt(stop, end)
	}
	return end
}

// fail ends an attempt at whatever point it has come to.
func (a *attempt) fail(outcome normalize.Outcome) {
	if a.stream == nil {
		a.end = a.reading.Fail(outcome, "")
		return
	}
	a.stream.Fail(outcome, "")
	a.end = a.stream.End()
}

// failUnchecked ends an attempt whose answer got no room for its check, for the reason that the wait ended.
func (a *attempt) failUnchecked() {
	outcome, detail := normalize.Overloaded.Outcome(), ""
	if stop, ok := errors.AsType[*Stop](a.noRoom); ok {
		_, outcome = ending.AtSignal(stop.signal, ending.Progress{}) // none of the answer counts as work to keep
		detail = stop.detail
	}
	a.fail(outcome)
	a.end.Status, a.end.Detail = StatusOf(a.noRoom), detail
}

// noteOutput records the time of the call's first output, once there has been some.
func (a *attempt) noteOutput(now time.Duration) {
	if a.reply.firstOutput == 0 && a.reading.HasOutput() {
		a.reply.firstOutput = now
	}
}

// report describes an attempt that ended at this time, and used these tokens.
func (a *attempt) report(tokens usage.Tokens, ended time.Time) Report {
	t := a.target
	r := Report{
		Provider: t.Provider.Name, Model: t.Model, RequestID: a.requestID.Value, ResponseID: Clip(a.reading.ResponseID()),
		ResponseModel: Clip(a.reading.ResponseModel()),
		Outcome:       a.end.Outcome, Failure: cmp.Or(a.failure, a.end.Outcome.Error), WrongCall: a.correction != "" && !a.counted,
		Status: a.head.Status, Connection: a.connection, Cause: a.cause, Usage: tokens, Ended: ended,
	}
	// An answer that came with no usage has an unknown cost, not none.
	r.Priced = t.Rate != nil && (!a.end.Answered || tokens != usage.Tokens{})
	if r.Priced && a.end.Answered {
		r.Cost = a.cost(tokens, ended)
	}
	return r
}

// cost prices the tokens that the response puts down to another model at that model's rate, if it has one.
func (a *attempt) cost(tokens usage.Tokens, at time.Time) (sum price.USD) {
	t := a.target
	for _, share := range a.end.ByModel {
		rate := cmp.Or(t.Provider.Rate(share.Model), t.Rate)
		sum, tokens = sum.Add(rate.Tier(a.end.Tier).Cost(share.Tokens, at)), tokens.Less(share.Tokens)
	}
	if tokens.Input == 0 && tokens.Output == 0 && len(a.end.ByModel) > 0 {
		return sum
	}
	return sum.Add(t.Rate.Tier(a.end.Tier).Cost(tokens, at))
}

// release lets go of the provider's connection, which is kept for another call
// only if this one used it to the end.
func (a *attempt) release() {
	if !a.open {
		return
	}
	if a.decoder != nil {
		a.decoder.Close()
	}
	a.spec.Signals.Attach(nil)
	a.exchange.Close(a.cause == nil)
	a.open, a.body = false, endedBody{}
}

// reset lets go of all that the attempt holds. Nil is none.
func (a *attempt) reset() {
	if a == nil {
		return
	}
	a.release()
	buffer.Put(a.kept)
	a.claim.Release()
	a.promiseClaim.Release()
	if a.reading != nil {
		a.reading.Reset(&relay.Options{})
	}
	*a = attempt{}
}

// hidden describes an attempt that the caller is not to get. A wrong tool call has then failed it.
func (a *attempt) hidden() Report {
	r := a.report(a.reading.Billed(), time.Now())
	if r.WrongCall {
		r.Outcome = normalize.Outcome{Status: normalize.Failed, Error: r.Failure}
	}
	return r
}
