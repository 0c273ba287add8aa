package metrics

import (
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// Call is what is counted of one finished call.
type Call struct {
	API      string
	Model    string // the one that was requested
	Accepted bool   // the provider answered 2xx; only this admits a new model label

	Outcome  normalize.Outcome
	Messages []turn.Message // one per choice

	Usage  usage.Tokens
	Cost   price.USD
	Priced bool // Cost is known

	Duration    time.Duration
	FirstOutput time.Duration // 0 if there was no output
}

// Provider counts the calls to one provider. It is safe for concurrent use.
type Provider struct {
	name     string
	inFlight atomic.Int64

	mu      sync.Mutex
	models  labelSet
	natives labelSet
	counts  map[string]*counts // by model label
}

func newProvider(name string) *Provider {
	return &Provider{
		name:    strings.Clone(name),
		models:  newLabelSet(maxModels),
		natives: newLabelSet(maxNativeReasons),
		counts:  map[string]*counts{},
	}
}

// Begin counts a call as in flight. One [Provider.End] must follow.
func (p *Provider) Begin() {
	p.inFlight.Add(1)
}

// End counts a finished call. It keeps no reference to c or its strings, and
// allocates only for a series that is new or a label that must be rewritten.
func (p *Provider) End(c *Call) {
	// Last, so that whoever sees no call in flight also sees every count.
	defer p.inFlight.Add(-1)
	p.mu.Lock()
	defer p.mu.Unlock()

	n := p.countsOf(c.Model, c.Accepted)
	for i := range c.Messages {
		message := &c.Messages[i]
		n.addEnding(c.API, message.Reason.Class(), p.natives.label(message.Native, true))
		n.addRepairs(message.Repairs)
	}
	n.addOutcome(c.Outcome, 1)
	n.addTokens(c.Usage)
	if c.Priced {
		n.cost, n.priced = n.cost.Add(max(c.Cost, 0)), true
	}
	n.duration.observe(c.Duration)
	if c.FirstOutput > 0 {
		n.firstOutput.observe(c.FirstOutput)
	}
}

func (p *Provider) countsOf(model string, admit bool) *counts {
	if n := p.counts[model]; n != nil {
		return n
	}
	label := p.models.label(model, admit)
	n := p.counts[label]
	if n == nil {
		n = newCounts()
		p.counts[label] = n
	}
	return n
}
