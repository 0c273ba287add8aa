package metrics

import (
	"maps"
	"slices"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/finishline/finishline/normalize"
)

var (
	inFlightDesc = prometheus.NewDesc("finishline_calls_in_flight",
		"Calls that have begun and not ended.", []string{"provider"}, nil)
	endingsDesc = perModel("finishline_finish_reasons_total",
		"Choices, by the class of their ending after repair and by the provider's own word.", "api", "reason", "native_reason")
	repairsDesc = perModel("finishline_repairs_total",
		"Repairs made to endings, per choice and kind.", "repair")
	outcomesDesc = perModel("finishline_outcomes_total",
		"Calls, by outcome.", "status", "stop_reason", "error", "failure_class", "detail")
	tokensDesc = perModel("finishline_tokens_total",
		"Tokens used. Input includes cached_input, and output includes reasoning.", "type")
	costDesc = perModel("finishline_estimated_cost_usd_total",
		"Estimated cost of calls to models that have a price, in US dollars.")
	durationDesc = perModel("finishline_call_duration_seconds",
		"Time from the start of a call to its end.")
	firstOutputDesc = perModel("finishline_time_to_first_output_seconds",
		"Time from the start of a call to its first output. Reasoning is not output.")
)

func perModel(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"provider", "model"}, labels...), nil)
}

// collector builds the series of every provider at each scrape.
type collector struct{ metrics *Metrics }

func (collector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		inFlightDesc, endingsDesc, repairsDesc, outcomesDesc, tokensDesc, costDesc, durationDesc, firstOutputDesc,
	} {
		out <- desc
	}
}

func (c collector) Collect(out chan<- prometheus.Metric) {
	for _, p := range c.metrics.allProviders() {
		out <- prometheus.MustNewConstMetric(inFlightDesc, prometheus.GaugeValue, float64(p.inFlight.Load()), p.name)
		for _, model := range p.modelLabels() {
			for _, series := range p.series(model) {
				out <- series
			}
		}
	}
}

func (p *Provider) modelLabels() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.counts))
}

// series takes the lock for one model only, so that calls never wait for a
// whole scrape.
func (p *Provider) series(model string) []prometheus.Metric {
	var all []prometheus.Metric
	counter := func(desc *prometheus.Desc, value float64, more ...string) {
		labels := append([]string{p.name, model}, more...)
		all = append(all, prometheus.MustNewConstMetric(desc, prometheus.CounterValue, value, labels...))
	}
	distribution := func(desc *prometheus.Desc, h *histogram) {
		all = append(all, prometheus.MustNewConstHistogram(desc, h.count, h.sum, h.cumulative(), p.name, model))
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	n := p.counts[model]
	for l, count := range n.endings {
		counter(endingsDesc, float64(*count), l.api, l.class.String(), l.native)
	}
	for _, o := range n.outcomes {
		counter(outcomesDesc, float64(o.count), o.status, o.stopReason, o.code, o.failureClass, o.detail)
	}
	for bit, count := range n.repairs {
		for name := range normalize.Repairs(1 << bit).Names() {
			counter(repairsDesc, float64(count), name)
		}
	}
	for i, name := range tokenTypes {
		counter(tokensDesc, n.tokens[i], name)
	}
	if n.priced {
		counter(costDesc, n.cost.Float())
	}
	distribution(durationDesc, &n.duration)
	distribution(firstOutputDesc, &n.firstOutput)
	return all
}
