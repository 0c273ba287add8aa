package proxy

import (
	"strings"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// maxName bounds a model's name or a provider's word in records, headers and logs.
const maxName = 256

// clip returns at most maxName bytes of a name.
func clip(name string) string {
	if len(name) <= maxName {
		return name
	}
	return strings.Clone(strings.ToValidUTF8(name[:maxName], ""))
}

// Settle implements [relay.Owner]. It is the one place where a call that was
// admitted is recorded, counted and logged.
func (c *call) Settle(report *relay.Report) {
	now := clock()
	ended := c.began.Add(c.age(now))
	result := &c.result
	*result = turn.Result{Outcome: report.Outcome, Messages: result.Messages[:0], Usage: report.Usage, Answered: report.Answered}
	for _, end := range report.Endings {
		result.Messages = append(result.Messages, turn.Message{
			Provider: c.provider.Name, Model: c.model, Native: clip(end.Native), Repairs: end.Repairs,
			Reason: normalize.Classed(end.Reason.Class(), clip(end.Reason.String())),
		})
	}
	// An answer that came with no usage has an unknown cost, not none.
	result.Priced = c.rate != nil && (!result.Answered || result.Usage != usage.Tokens{})
	if result.Priced && result.Answered {
		result.Cost = c.rate.Cost(result.Usage, ended)
	}
	c.noteOutput(now)
	outcome := c.record.Settle(result, ended)
	report.Withdrawn = outcome.Status == normalize.Cancelled
	c.count(outcome, now)
}

// age returns how long the call has run at a time on the [clock].
func (c *call) age(now time.Duration) time.Duration { return now - c.began.Sub(epoch) }

// noteOutput records the time to first output, once there has been some.
func (c *call) noteOutput(now time.Duration) {
	if c.firstOutput == 0 && c.relay.HasOutput() {
		c.firstOutput = max(c.age(now), 1)
	}
}

// count puts a call that has ended, with c.result, into the metrics and the log.
func (c *call) count(outcome normalize.Outcome, now time.Duration) {
	c.counted = metrics.Call{
		API: c.api.Name, Model: c.model, Accepted: c.status/100 == 2, Outcome: outcome, Messages: c.result.Messages,
		Usage: c.result.Usage, Cost: c.result.Cost, Priced: c.result.Priced,
		Duration: c.age(now), FirstOutput: c.firstOutput,
	}
	c.provider.metrics.End(&c.counted)
	c.logCall(&c.counted)
}

// Invocation implements [relay.Owner].
func (c *call) Invocation() []byte { return c.record.AppendJSON(nil) }

// Identify implements [relay.Owner].
func (c *call) Identify(closing *dialect.Closing) {
	closing.ID, closing.Model, closing.Unix = string(c.record.AppendID(nil)), c.model, c.began.Unix()
}
