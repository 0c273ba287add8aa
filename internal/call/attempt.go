package call

import (
	"errors"
	"math/rand/v2"
	"net/http"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// attempt is one request to a provider, and the reading of its response.
type attempt struct {
	spec    *Spec
	reply   *reply
	request []byte // the body to send
	reading *relay.Attempt

	exchange Exchange
	head     ProviderHead
	body     Body          // the exchange's, or decoder
	decoder  *decode.Body  // nil unless the response is compressed
	stream   *relay.Stream // nil unless it is streamed
	whole    []byte
	kept     *buffer.Buffer // behind whole, if that took several reads

	cause       error
	firstOutput time.Duration // on the clock
}

// prepare makes the request fit the terms on which the call was admitted.
func (a *attempt) prepare(spec *Spec, reply *reply, reading *relay.Attempt, offer *dialect.Offer, terms turn.Admission) {
	r, p := &spec.Request, spec.Provider
	a.spec, a.reply, a.reading, a.request = spec, reply, reading, spec.Body
	options := relay.Options{
		API: spec.API, Preset: p.Preset, Vocabulary: p.Vocabulary, FailMissing: p.FailMissing, Strict: p.Strict,
		StopSequences: r.StopSequences, Promise: r.Promise, Estimate: terms.NeedsUsage, RequestSize: int64(len(spec.Body)),
		MaxEvent: spec.MaxBody, Idle: spec.Timeouts.Idle, Settle: spec.Timeouts.Settle, Stall: spec.Timeouts.Stall,
		TrustStop: p.TrustStop, Completes: r.Completes, OtherCaps: r.Caps(terms.OutputLeft), Seed: rand.Uint64(),
		WireUsage: r.CarriesUsage(),
	}
	if !p.IgnoreLeaks {
		options.Offer = offer
	}
	prefix := r.Prefix()
	options.Opening.Write(prefix)
	if r.Promise.Asked && len(prefix) <= dialect.MaxText {
		options.Promise.Prefix = string(prefix)
	}
	options.Promise.Schema = strings.Clone(r.Promise.Schema)
	if terms.OutputLeft > 0 {
		a.request = r.LimitOutput(a.request, terms.OutputLeft, p.CapField)
	}
	if terms.NeedsUsage && p.AskUsage {
		a.request, options.DropUsage = r.AskUsage(a.request)
	}
	options.Cap = r.Cap
	a.reading.Reset(&options)
}

// run sends the request, and reads the response up to its end. A stream's output
// goes to the caller on the way; the end itself is only returned.
func (a *attempt) run() *relay.End {
	if message := a.spec.Provider.MissingKey; message != "" {
		end := a.reading.Fail(normalize.KeyUnavailable.Outcome(), message)
		end.Status = http.StatusUnauthorized
		return end
	}
	if err := a.send(); err != nil {
		return a.unanswered(err)
	}
	a.body = a.exchange
	encoding := a.exchange.Header("Content-Encoding")
	if open := decode.For(encoding); open != nil {
		a.decoder = decode.NewBody(a.exchange, open)
		a.body = a.decoder
	} else if encoding != "" && !strings.EqualFold(encoding, "identity") {
		return a.readWhole() // its frames cannot be told apart
	}
	if framing := a.framing(); framing != nil {
		return a.readStream(framing)
	}
	return a.readWhole()
}

// send sends the request, lets go of its body, and waits for the response's head.
func (a *attempt) send() (err error) {
	spec := a.spec
	spec.Signals.interruptible = spec.Request.Stream
	a.exchange, err = spec.Source.Send(a.request)
	a.request, spec.Body, spec.Request = nil, nil, spec.Request.Detached()
	spec.Source.Forget()
	if err == nil {
		a.head, err = ReadHead(a.exchange, spec.Signals, spec.Timeouts.FirstByte)
	}
	spec.Signals.interruptible = false
	return err
}

// framing returns how the response is streamed, or nil if it is whole.
func (a *attempt) framing() frame.Framing {
	if !a.accepted() || a.head.Status == http.StatusNoContent {
		return nil
	}
	r, contentType := &a.spec.Request, a.exchange.Header("Content-Type")
	if contentType == "" && r.Stream {
		contentType = a.spec.API.TypeOf(r)
	}
	return a.spec.API.Framing(r, contentType)
}

func (a *attempt) accepted() bool { return a.head.Status/100 == 2 }

// unanswered ends an attempt that got no response, or was stopped before it had all of one.
func (a *attempt) unanswered(err error) *relay.End {
	a.cause = err
	a.release()
	outcome, detail, action := normalize.Unavailable.Outcome(), err.Error(), normalize.FailEarly
	if stop, ok := errors.AsType[*Stop](err); ok {
		action, outcome = normalize.AtSignal(stop.signal, normalize.Progress{})
		detail = stop.detail
	}
	end := a.reading.Fail(outcome, detail)
	end.Status = StatusOf(err)
	if action == normalize.EndEarly {
		end.Kind = relay.ProxyEnding
	}
	return end
}

// fail ends an attempt at whatever point it has come to.
func (a *attempt) fail(outcome normalize.Outcome) *relay.End {
	if a.stream == nil {
		return a.reading.Fail(outcome, "")
	}
	a.stream.Fail(outcome, "")
	return a.stream.End()
}

// noteOutput records the time of the first output, once there has been some.
func (a *attempt) noteOutput(now time.Duration) {
	if a.firstOutput == 0 && a.reading.HasOutput() {
		a.firstOutput = now
	}
}

// describe adds what only the attempt knows to a summary.
func (a *attempt) describe(s *Summary, now time.Duration) {
	a.noteOutput(now)
	s.Status, s.Cause = a.head.Status, a.cause
	if a.firstOutput != 0 {
		s.FirstOutput = max(a.firstOutput-sinceEpoch(a.spec.Began), 1)
	}
}

// release lets go of the provider's connection, which is kept for another call
// only if this one used it to the end.
func (a *attempt) release() {
	if a.decoder != nil {
		a.decoder.Close()
	}
	if a.exchange != nil {
		a.spec.Signals.Attach(nil)
		a.exchange.Close(a.cause == nil)
	}
	a.exchange, a.decoder = nil, nil
}

// reset readies a for another call.
func (a *attempt) reset() {
	a.release()
	buffer.Put(a.kept)
	*a = attempt{}
}
