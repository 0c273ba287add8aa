// Package call runs one call: it admits the request, runs attempts at providers until
// one is the last, settles the result once, and writes the response's end. It reads from
// a [Source] and writes to a [Sink], and knows neither's kind, so the proxy, the
// transport and the explain command all run this loop.
package call

import (
	"net/http"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// Call is one request from a caller, and its one response. It belongs to one
// goroutine; others reach it through its [Signals]. Fill in Spec and call
// [Call.Run], after which the Call can be used again.
type Call struct {
	Spec
	first   attempt
	reading relay.Attempt // the first attempt's, apart from it to keep its memory for the next call
	attempt *attempt      // the latest
	retries *retries      // nil until an attempt has failed
	offer   request.Offer
	reply   reply
	summary Summary
	running bool // it has been admitted, and has not been settled
}

// Run serves the call, and returns when the response has been written.
func (c *Call) Run() {
	c.reset()
	defer c.cleanUp()

	terms, admitted := c.admit()
	if !admitted {
		return
	}
	c.offer.Read(&c.Request, c.lifts() || c.checksCalls())
	c.attempt.prepare(terms, nil)
	c.attempt.run()
	for c.attempt.needsAnother() && c.Recovery != (normalize.Recovery{}) {
		if c.retries == nil {
			c.retries = newRetries(&c.Spec, terms)
		}
		next := c.retries.after(c.attempt)
		if next == nil {
			break
		}
		c.attempt = next
		c.attempt.run()
	}
	answer := c.retries.answer(c.attempt)
	c.settle(answer)
	c.deliver(answer)
}

// reset is not inlined, so that its large values are not on the stack of each open stream.
//
//go:noinline
func (c *Call) reset() {
	c.reply = reply{spec: &c.Spec, fields: c.reply.fields[:0]}
	c.summary = Summary{Result: turn.Result{Messages: c.summary.Result.Messages[:0]}}
	c.first, c.attempt = attempt{spec: &c.Spec, reply: &c.reply, reading: &c.reading, offer: &c.offer, target: &c.Target}, &c.first
}

// admit asks the record whether the call may reach the provider. If not, it
// answers the caller.
func (c *Call) admit() (terms turn.Admission, admitted bool) {
	terms, err := c.Record.Admit(&c.Spec)
	switch {
	case err != nil:
		c.refuse(dialect.Problem{Status: http.StatusServiceUnavailable, Code: CodeStoreDown, Message: err.Error()})
	case terms.Verdict == turn.Busy:
		c.refuse(dialect.Problem{
			Status: http.StatusConflict, Code: CodeBusy, Message: "another call of this invocation is running, and max_parallel_calls allows no more",
			Invocation: c.Record.AppendJSON(nil),
		})
	case terms.Verdict != turn.Proceed:
		c.Observer.Began(&c.Spec)
		c.summary.Answer = Report{Provider: c.Provider.Name, Model: c.Model}
		c.observe(clock())
		c.reply.decline(terms.Verdict)
	default:
		c.Observer.Began(&c.Spec)
		c.Signals.setDeadline(terms.Deadline, c.Began)
		c.running = true
	}
	return terms, c.running
}

// The codes of the errors for a request that never becomes a call of its invocation.
const (
	CodeStoreDown = "store_unavailable"
	CodeBusy      = "invocation_busy"
)

// refuse answers a request that never became a call of an invocation.
func (c *Call) refuse(p dialect.Problem) {
	c.Observer.Refused(p)
	if p.Invocation != nil {
		c.reply.addID()
	}
	c.reply.sendProblem(p)
}

// settle records, counts and logs an admitted call, whose caller is to get this attempt. It comes
// before the end of the response is written, so a caller that has read the end finds the record up to date.
func (c *Call) settle(answer *attempt) {
	now, end, target := clock(), answer.end, answer.target
	ended, s, result := c.Began.Add(now-sinceEpoch(c.Began)), &c.summary, &c.summary.Result
	s.Answer, s.Attempts, s.Endings = answer.report(end.Usage, ended), c.reply.attempts, len(end.Endings)
	result.Outcome, result.Answered, result.PendingID = end.Outcome, end.Answered, end.PendingID
	result.Usage, result.Cost, result.Priced = s.Answer.Usage, s.Answer.Cost, s.Answer.Priced
	for _, choice := range end.Endings {
		result.Messages = append(result.Messages, turn.Message{
			Provider: target.Provider.Name, Model: target.Model, Native: Clip(choice.Native), Repairs: choice.Repairs, Window: choice.Window,
			Reason:    normalize.Classed(choice.Reason.Class(), Clip(choice.Reason.String())),
			RequestID: s.Answer.RequestID, ResponseID: s.Answer.ResponseID,
		})
	}
	s.NotRecovered = c.retries.whyLost(end.Outcome)
	c.retries.addTo(result, &s.Answer, s.NotRecovered)
	c.running = false
	c.Record.Settle(result, ended)
	answer.noteOutput(now)
	if c.reply.firstOutput != 0 {
		s.FirstOutput = max(c.reply.firstOutput-sinceEpoch(c.Began), 1)
	}
	c.observe(now)
}

func (c *Call) observe(now time.Duration) {
	c.summary.Outcome, c.summary.Duration = c.Record.Outcome(), now-sinceEpoch(c.Began)
	c.Observer.Ended(&c.summary)
}

// deliver writes the end of the response. A cancel that only the store knew of
// turns any ending into an error.
func (c *Call) deliver(answer *attempt) {
	end := answer.end
	if outcome := c.Record.Outcome(); outcome.Status == normalize.Cancelled {
		end = &relay.End{Kind: relay.ProxyError, Outcome: outcome}
	}
	switch {
	case answer.stream != nil:
		answer.deliverStream(end)
	case c.reply.headLeft():
		answer.release()
		c.reply.endStream(end)
	default:
		answer.deliverWhole(end, c.summary.Result.Messages, c.retries.corrected(answer))
	}
}

// cleanUp lets go of all that the call holds. After a panic, which is a bug of
// ours, it first fails the call.
func (c *Call) cleanUp() {
	if p := recover(); p != nil {
		c.Observer.Panicked(p)
		outcome, admitted := normalize.Internal.Outcome(), c.running
		if admitted {
			c.attempt.fail(outcome)
			c.settle(c.attempt)
		}
		c.attempt.release()
		c.reply.failInternally(admitted)
	}
	if c.retries != nil {
		c.retries.standing.reset()
	}
	c.attempt.reset()
	c.offer.Reset()
	c.Spec, c.retries = Spec{Target: Target{Model: c.Model}}, nil
}

// MaxName bounds a model's name or a provider's word in records, headers and logs.
const MaxName = 256

// Clip returns at most MaxName bytes of a name.
func Clip(name string) string {
	if len(name) <= MaxName {
		return name
	}
	return strings.Clone(strings.ToValidUTF8(name[:MaxName], ""))
}
