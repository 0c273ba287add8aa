package observe

import (
	"cmp"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/normalize"
)

// counter puts a call into the metrics. It is a [call.Observer].
type counter struct {
	call.Unobserved
	spec     *call.Spec
	metrics  *metrics.Metrics
	provider *metrics.Provider // that the caller chose
}

func (c *counter) Began(*call.Spec) { c.provider.Begin() }

func (c *counter) Refused(p dialect.Problem) { c.provider.Refused(p.Code) }

func (c *counter) Retried(r *call.Report, action string) {
	c.countWrongCall(r)
	if action != "" {
		c.metricsOf(r).Recovered(c.counts(r, r.Outcome), action)
	}
}

func (c *counter) Ended(s *call.Summary) {
	c.countWrongCall(&s.Answer)
	counts := c.counts(&s.Answer, s.Outcome)
	counts.Messages, counts.Duration, counts.FirstOutput = s.Result.Messages[:s.Endings], s.Duration, s.FirstOutput
	counts.Recovered, counts.NotRecovered = s.Recovered(), string(s.NotRecovered)
	c.metricsOf(&s.Answer).End(counts)
	if s.Attempts == 0 {
		c.provider.Refused(WhyDeclined(s.Outcome))
	}
	c.provider.Leave()
}

func (c *counter) countWrongCall(r *call.Report) {
	if r.WrongCall {
		c.metricsOf(r).WrongCall(r.Model, r.Failure.Details.Reason)
	}
}

// WhyDeclined names what kept a call of an invocation with this outcome from its provider.
func WhyDeclined(o normalize.Outcome) string {
	if o.Error != nil {
		return o.Error.Code
	}
	return cmp.Or(string(o.StopReason), string(o.Status))
}

func (c *counter) metricsOf(r *call.Report) *metrics.Provider {
	if r.Provider == c.spec.Provider.Name {
		return c.provider
	}
	return c.metrics.Provider(r.Provider)
}

func (c *counter) counts(r *call.Report, outcome normalize.Outcome) *metrics.Call {
	return &metrics.Call{API: c.spec.API.Name, Model: r.Model, Accepted: r.Status/100 == 2, Outcome: outcome, Usage: r.Usage, Cost: r.Cost, Priced: r.Priced}
}
