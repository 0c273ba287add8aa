// Package call runs one call: it admits the request, runs an attempt at the
// provider, settles the result once, and writes the response's end. It reads from
// a [Source] and writes to a [Sink], and knows neither's kind, so the proxy, the
// transport and the explain command all run this loop.
package call

import (
	"net/http"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// Timeouts are a call's waits. A zero Heartbeat or Stall is off.
type Timeouts struct {
	FirstByte, Idle, Settle, Heartbeat, Stall time.Duration
	// IdleSet says that the user chose Idle, so that a caller's own time-out does not replace it.
	IdleSet bool
}

// DefaultTimeouts are the waits that apply where none are set.
var DefaultTimeouts = Timeouts{FirstByte: 30 * time.Minute, Idle: 10 * time.Minute, Settle: 10 * time.Second, Heartbeat: 15 * time.Second}

// DefaultMaxBody is the limit on a body or an event where none is set.
const DefaultMaxBody = 64 << 20

// Provider is what a call needs to know of the provider that it asks.
type Provider struct {
	Name, Preset        string
	Vocabulary          normalize.Vocabulary
	FailMissing, Strict bool
	TrustStop           bool // a stop is believed even when the output is exactly at its cap
	IgnoreLeaks         bool // call markup in the text is left for the caller to parse
	CapField            dialect.CapField
	AskUsage            bool   // a chat stream may be asked for its usage
	MissingKey          string // if the key to lend is not set, a message that says so
}

// Spec describes a call, and connects it to the outside.
type Spec struct {
	API      *dialect.API
	Request  dialect.Request // read from Body
	Body     []byte
	Model    string // Request.Model, in memory of its own and after [Clip]
	Began    time.Time
	Provider *Provider
	Rate     *price.Rate // nil if the model has no price
	Timeouts *Timeouts
	MaxBody  int
	Inline   bool // put the invocation in the response

	Source   Source
	Sink     Sink
	Record   Record
	Observer Observer
	Signals  *Signals
}

// Call is one request from a caller, and its one response. It belongs to one
// goroutine; others reach it through its [Signals]. Fill in Spec and call
// [Call.Run], after which the Call can be used again.
type Call struct {
	Spec
	attempt attempt
	reading relay.Attempt // apart from the attempt, to keep its memory for the next
	offer   dialect.Offer
	reply   reply
	summary Summary
	running bool // it has been admitted, and has not been settled
}

// Run serves the call, and returns when the response has been written.
func (c *Call) Run() {
	c.reply = reply{spec: &c.Spec, fields: c.reply.fields[:0]}
	c.summary = Summary{Result: turn.Result{Messages: c.summary.Result.Messages[:0]}}
	defer c.cleanUp()

	terms, admitted := c.admit()
	if !admitted {
		return
	}
	c.offer.Read(&c.Request, false)
	c.attempt.prepare(&c.Spec, &c.reply, &c.reading, &c.offer, terms)
	end := c.attempt.run()
	c.settle(end)
	c.deliver(end)
}

// admit asks the record whether the call may reach the provider. If not, it
// answers the caller.
func (c *Call) admit() (terms turn.Admission, admitted bool) {
	terms, err := c.Record.Admit(&c.Request, c.Rate != nil)
	switch {
	case err != nil:
		c.refuse(dialect.Problem{Status: http.StatusServiceUnavailable, Code: CodeStoreDown, Message: err.Error()})
	case terms.Verdict == turn.Busy:
		c.refuse(dialect.Problem{
			Status: http.StatusConflict, Code: "invocation_busy", Message: "another call of this invocation is running",
			Invocation: c.Record.AppendJSON(nil),
		})
	case terms.Verdict != turn.Proceed:
		c.Observer.Began()
		c.observe(clock())
		c.reply.decline(terms.Verdict)
	default:
		c.Observer.Began()
		c.Signals.setDeadline(terms.Deadline, c.Began)
		c.running = true
	}
	return terms, c.running
}

// CodeStoreDown is the code of the error for a request that needs a store that is down.
const CodeStoreDown = "store_unavailable"

// refuse answers a request that never became a call of an invocation.
func (c *Call) refuse(p dialect.Problem) {
	c.Observer.Refused(p)
	if p.Invocation != nil {
		c.reply.addID()
	}
	c.reply.sendProblem(p)
}

// settle records, counts and logs an admitted call. It comes before the end of the
// response is written, so a caller that has read the end finds the record up to date.
func (c *Call) settle(end *relay.End) {
	now := clock()
	ended, result := c.Began.Add(now-sinceEpoch(c.Began)), &c.summary.Result
	result.Outcome, result.Usage, result.Answered, result.PendingID = end.Outcome, end.Usage, end.Answered, end.PendingID
	for _, ending := range end.Endings {
		result.Messages = append(result.Messages, turn.Message{
			Provider: c.Provider.Name, Model: c.Model, Native: Clip(ending.Native), Repairs: ending.Repairs, Window: ending.Window,
			Reason: normalize.Classed(ending.Reason.Class(), Clip(ending.Reason.String())),
		})
	}
	// An answer that came with no usage has an unknown cost, not none.
	result.Priced = c.Rate != nil && (!result.Answered || result.Usage != usage.Tokens{})
	if result.Priced && result.Answered {
		result.Cost = c.Rate.Tier(end.Tier).Cost(result.Usage, ended)
	}
	c.running = false
	c.Record.Settle(result, ended)
	c.attempt.describe(&c.summary, now)
	c.observe(now)
}

func (c *Call) observe(now time.Duration) {
	c.summary.Outcome, c.summary.Duration = c.Record.Outcome(), now-sinceEpoch(c.Began)
	c.Observer.Ended(&c.summary)
}

// deliver writes the end of the response. A cancel that only the store knew of
// turns any ending into an error.
func (c *Call) deliver(end *relay.End) {
	if outcome := c.Record.Outcome(); outcome.Status == normalize.Cancelled {
		end = &relay.End{Kind: relay.ProxyError, Outcome: outcome}
	}
	if c.attempt.stream != nil {
		c.attempt.deliverStream(end)
	} else {
		c.attempt.deliverWhole(end, c.summary.Result.Messages)
	}
}

// cleanUp lets go of all that the call holds. After a panic, which is a bug of
// ours, it first fails the call.
func (c *Call) cleanUp() {
	if p := recover(); p != nil {
		c.Observer.Panicked(p)
		outcome, admitted := normalize.Internal.Outcome(), c.running
		if admitted {
			c.settle(c.attempt.fail(outcome))
		}
		c.attempt.release()
		c.reply.failInternally(admitted)
	}
	c.attempt.reset()
	c.reading.Reset(&relay.Options{})
	c.offer.Reset()
	c.Spec = Spec{}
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
