package metrics

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// Call is what is counted of one finished call.
type Call struct {
	API      string
	Model    string // the one that was requested
	Accepted bool   // the provider answered 2xx; only then can the model get a label

	Outcome  normalize.Outcome
	Messages []turn.Message // one per choice

	Recovered    bool
	NotRecovered string // the cause, which is of a closed set

	Usage  usage.Tokens
	Cost   price.USD
	Priced bool // Cost is known

	Duration    time.Duration
	FirstOutput time.Duration // 0 if there was no output
}

// Provider counts the calls to one provider. It is safe for concurrent use.
type Provider struct {
	metrics    *Metrics
	name       string
	inFlight   prometheus.Gauge
	unenforced prometheus.Counter

	mu      sync.Mutex
	models  labelSet
	natives labelSet
	series  map[string]*modelSeries // by model label

	failedLater map[string]int64 // see [Totals]
}

// Unenforced counts a request whose limit header had no effect.
func (p *Provider) Unenforced() { p.unenforced.Inc() }

// Refused counts a call that did not reach the provider. reason must be of a closed set.
func (p *Provider) Refused(reason string) { p.metrics.refusals.WithLabelValues(p.name, reason).Inc() }

// Begin counts a call as in flight. One [Provider.Leave] must follow.
func (p *Provider) Begin() {
	p.inFlight.Inc()
}

// Leave ends a call's time in flight. It comes last, so that whoever sees no call in
// flight also sees every count.
func (p *Provider) Leave() { p.inFlight.Dec() }

// End counts a finished call that this provider answered. It keeps no reference to c or
// its strings, and allocates only for a series that is new or a label that must be rewritten.
func (p *Provider) End(c *Call) {
	p.mu.Lock()
	defer p.mu.Unlock()

	s := p.count(c)
	s.duration.Observe(max(c.Duration, 0).Seconds())
	if c.FirstOutput > 0 {
		s.firstOutput.Observe(c.FirstOutput.Seconds())
	}
}

// EndPending counts the end of a background response, whose call has been timed already.
func (p *Provider) EndPending(c *Call) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.count(c)
	if f := c.Outcome.Error; f != nil {
		p.failedLater[FailureName(f.Code, f.Details.FailureClass, f.Details.Reason)]++
	}
}

// Recovered counts an attempt that was followed by another, and what it used. Of c it
// reads the model, the outcome, the usage and the cost.
func (p *Provider) Recovered(c *Call, action string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	s := p.seriesOf(c.Model, c.Accepted)
	s.recovery(action, c.Outcome.Error).Inc()
	s.addUsage(c)
}

// WrongCall counts an attempt that had a tool call with this fault, which is of a closed set.
func (p *Provider) WrongCall(model, fault string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seriesOf(model, true).counter(p.metrics.vectors.callFaults, fault).Inc()
}

// count counts all of a call but its times. It needs the lock.
func (p *Provider) count(c *Call) *modelSeries {
	s, vectors := p.seriesOf(c.Model, c.Accepted), &p.metrics.vectors
	for i := range c.Messages {
		message := &c.Messages[i]
		s.counter(vectors.endings, c.API, message.Reason.Class().String(), p.natives.label(message.Native, true)).Inc()
		for name := range message.Repairs.Names() {
			s.counter(vectors.repairs, name).Inc()
		}
	}
	if c.Recovered {
		s.counter(vectors.recovered).Inc()
	} else if c.NotRecovered != "" {
		s.counter(vectors.unrecovered, c.NotRecovered).Inc()
	}
	s.outcome(c.Outcome).Inc()
	s.addUsage(c)
	return s
}

func (p *Provider) seriesOf(model string, mayAdd bool) *modelSeries {
	label := p.models.label(model, mayAdd)
	s := p.series[label]
	if s == nil {
		s = newModelSeries(p.metrics, p.name, label)
		p.series[label] = s
	}
	return s
}
