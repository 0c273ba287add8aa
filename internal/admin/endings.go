package admin

import (
	"cmp"
	"slices"

	"github.com/finishline/finishline/normalize"
)

const maxFailureBars = 3

// statusOrder is the order of the parts of a provider's bar. A call ends as
// running when it starts a background response.
var statusOrder = []normalize.Status{
	normalize.Completed, normalize.Waiting, normalize.Running, normalize.Queued, normalize.Paused,
	normalize.Incomplete, normalize.Cancelled, normalize.Failed,
}

// endings is how one provider's calls have ended, ready to draw.
type endings struct {
	Provider                string
	Observed                bool
	Calls, Repairs, Retried int64
	FailedPercent           float64
	Statuses                []bar // side by side, as shares of all calls
	Failures                []bar // the commonest, as shares of the failed calls
}

// bar is a count, and its place on a line from 0 to 100.
type bar struct {
	Name         string
	Count        int64
	Start, Width float64
}

func endingsOf(p Provider) endings {
	totals := p.Metrics.Totals()
	e := endings{Provider: p.Name, Observed: p.Observed, Repairs: totals.Repairs, Retried: totals.Retried}
	for _, n := range totals.Calls {
		e.Calls += n
	}
	start := 0.0
	for _, status := range statusOrder {
		if n := totals.Calls[status]; n > 0 {
			e.Statuses = append(e.Statuses, bar{string(status), n, start, percent(n, e.Calls)})
			start += percent(n, e.Calls)
		}
	}
	failed := totals.Calls[normalize.Failed]
	e.FailedPercent = percent(failed, e.Calls)
	for name, n := range totals.Failures {
		e.Failures = append(e.Failures, bar{Name: name, Count: n, Width: percent(n, failed)})
	}
	slices.SortFunc(e.Failures, func(a, b bar) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
	e.Failures = e.Failures[:min(len(e.Failures), maxFailureBars)]
	return e
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
