package metrics

import (
	"cmp"
	"maps"

	dto "github.com/prometheus/client_model/go"

	"github.com/finishline/finishline/normalize"
)

// Totals are a provider's counts since the process started, over all its models.
type Totals struct {
	Calls       map[normalize.Status]int64
	FailedLater map[string]int64 // background responses that failed after their calls, by [FailureName]
	Repairs     int64
	Retried     int64 // attempts that were followed by another
}

// FailureName returns the one word that says most about a failure.
func FailureName(code, class, detail string) string {
	if class == "" {
		return code // its detail, such as "missing", is unclear by itself
	}
	return cmp.Or(detail, class)
}

// Totals sums the provider's series, so it agrees with a scrape and costs a call nothing.
func (p *Provider) Totals() Totals {
	totals := Totals{Calls: map[normalize.Status]int64{}}
	p.mu.Lock()
	totals.FailedLater = maps.Clone(p.failedLater)
	p.mu.Unlock()
	vectors := &p.metrics.vectors
	for _, c := range p.counters() {
		var sample dto.Metric
		_ = c.counter.Write(&sample) // a counter's never fails
		switch n, labels := int64(sample.GetCounter().GetValue()), c.key.labels; {
		case n == 0:
		case c.key.vector == vectors.repairs:
			totals.Repairs += n
		case c.key.vector == vectors.recoveries:
			totals.Retried += n
		case c.key.vector == vectors.outcomes:
			totals.Calls[normalize.Status(labels[0])] += n
		}
	}
	return totals
}

func (p *Provider) counters() (all []*keyedCounter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, series := range p.series {
		for _, c := range series.counters {
			all = append(all, c)
		}
	}
	return all
}
