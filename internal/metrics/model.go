package metrics

import (
	"strings"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

var tokenTypes = [...]string{"input", "cached_input", "output", "reasoning"}

var lossCauses = [...]retry.Why{
	retry.NotRetryable, retry.AttemptsSpent, retry.Committed, retry.MayAct, retry.StoredState,
	retry.RepeatBound, retry.WaitTooLong, retry.Limit, retry.Stopped,
}

// modelSeries caches the series of one provider and model, because a vector
// checks and hashes every label at each look-up. It needs the provider's lock.
type modelSeries struct {
	metrics         *Metrics
	provider, model string

	counters              map[counterKey]*keyedCounter
	recent                [4]*keyedCounter // most calls end as the last did, and a key is cheaper to compare than to hash
	tokens                [len(tokenTypes)]prometheus.Counter
	duration, firstOutput prometheus.Observer
	cost                  *atomic.Int64 // a price.USD; nil until a call has a price
}

type counterKey struct {
	vector *prometheus.CounterVec
	labels [5]string // those after provider and model
}

type keyedCounter struct {
	key     counterKey
	counter prometheus.Counter
}

func newModelSeries(m *Metrics, provider, model string) *modelSeries {
	s := &modelSeries{
		metrics: m, provider: provider, model: model, counters: map[counterKey]*keyedCounter{},
		duration:    m.vectors.duration.WithLabelValues(provider, model),
		firstOutput: m.vectors.firstOutput.WithLabelValues(provider, model),
	}
	for i, name := range tokenTypes {
		s.tokens[i] = m.vectors.tokens.WithLabelValues(provider, model, name)
	}
	// rate() misses what a series counted before its first scrape. So these start at
	// zero: every repair, the calls that were saved or lost, and the two failures that
	// come in bursts and are alerted on.
	for name := range (^normalize.Repairs(0)).Names() {
		s.counter(m.vectors.repairs, name)
	}
	s.counter(m.vectors.recovered)
	for _, fault := range [...]normalize.Cause{normalize.UnknownTool, normalize.InvalidArguments} {
		s.counter(m.vectors.callFaults, fault.Failure().Details.Reason)
	}
	for _, cause := range lossCauses {
		s.counter(m.vectors.unrecovered, string(cause))
	}
	s.outcome(normalize.Cut.Outcome())
	s.outcome(normalize.EmptyOutput.Outcome())
	s.recovery(turn.ActionRetry, normalize.Cut.Failure())
	s.recovery(turn.ActionContinue, normalize.Cut.Failure())
	s.recovery(turn.ActionRetry, normalize.EmptyOutput.Failure())
	return s
}

// counter returns a series of vector, which it creates with copies of the labels if it is new.
func (s *modelSeries) counter(vector *prometheus.CounterVec, labels ...string) prometheus.Counter {
	key := counterKey{vector: vector}
	copy(key.labels[:], labels)
	for _, known := range s.recent {
		if known != nil && known.key == key {
			return known.counter
		}
	}
	found := s.counters[key]
	if found == nil {
		values := []string{s.provider, s.model}
		for _, label := range labels {
			values = append(values, strings.Clone(label))
		}
		found = &keyedCounter{counterKey{vector: vector}, vector.WithLabelValues(values...)}
		copy(found.key.labels[:], values[2:])
		s.counters[found.key] = found
	}
	copy(s.recent[1:], s.recent[:])
	s.recent[0] = found
	return found.counter
}

// outcome needs no cap on its labels: o's words come from normalize's closed sets.
func (s *modelSeries) outcome(o normalize.Outcome) prometheus.Counter {
	var code, class, detail string
	if o.Error != nil {
		code, class, detail = o.Error.Code, o.Error.Details.FailureClass, o.Error.Details.Reason
	}
	return s.counter(s.metrics.vectors.outcomes, string(o.Status), string(o.StopReason), code, class, detail)
}

func (s *modelSeries) recovery(action string, f *normalize.Failure) prometheus.Counter {
	return s.counter(s.metrics.vectors.recoveries, action, f.Code, f.Details.Reason)
}

func (s *modelSeries) addUsage(c *Call) {
	for i, tokens := range [len(tokenTypes)]int64{c.Usage.Input, c.Usage.CachedInput, c.Usage.Output, c.Usage.Reasoning} {
		s.tokens[i].Add(float64(max(tokens, 0)))
	}
	if c.Priced {
		s.addCost(c.Cost)
	}
}

// addCost sums in price.USD, because a counter's floats would make 0.1 + 0.2 inexact.
func (s *modelSeries) addCost(cost price.USD) {
	if s.cost == nil {
		s.cost = new(atomic.Int64)
		_ = s.metrics.registry.Register(prometheus.NewCounterFunc(prometheus.CounterOpts{ // it fails only for labels that are already registered
			Name:        "finishline_estimated_cost_usd_total",
			Help:        "Estimated cost of calls to models that have a price, in US dollars.",
			ConstLabels: prometheus.Labels{"provider": s.provider, "model": s.model},
		}, func() float64 { return price.USD(s.cost.Load()).Float() }))
	}
	s.cost.Store(int64(price.USD(s.cost.Load()).Add(max(cost, 0))))
}
