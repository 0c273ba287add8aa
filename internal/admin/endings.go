package admin

import (
	"cmp"
	"slices"

	"github.com/finishline/finishline/normalize"
)

// maxFailureBars is how many kinds of failure a card shows until the rest are asked for.
const maxFailureBars = 3

// statusOrder is the order of the parts of a provider's bar. A call ends as
// running when it starts a background response.
var statusOrder = []normalize.Status{
	normalize.Completed, normalize.Waiting, normalize.Running, normalize.Queued, normalize.Paused,
	normalize.Incomplete, normalize.Cancelled, normalize.Failed,
}

// endings is how one provider's requests and calls have ended, ready to draw.
type endings struct {
	Provider                string
	Observed                bool
	Calls, Repairs, Retried int64
	Statuses                []bar // side by side, as shares of all calls

	requestTotals
	Failures, Rest []bar // the commonest and the others, as shares of the failed requests
	RestCount      int64
}

// bar is a count, and its place on a line from 0 to 100.
type bar struct {
	Name         string
	Count        int64
	Start, Width float64
}

func endingsOf(p Provider, requests requestTotals) endings {
	totals := p.Metrics.Totals()
	e := endings{Provider: p.Name, Observed: p.Observed, Repairs: totals.Repairs, Retried: totals.Retried, requestTotals: requests}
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
	for name, n := range totals.FailedLater {
		e.failures[name] += n
		e.All.Failed += n
	}
	e.All.Requests = max(e.All.Requests, e.All.Failed) // another replica may have started a background response
	for name, n := range e.failures {
		e.Failures = append(e.Failures, bar{Name: name, Count: n, Width: percent(n, e.All.Failed)})
	}
	slices.SortFunc(e.Failures, func(a, b bar) int { return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Name, b.Name)) })
	if len(e.Failures) > maxFailureBars+1 { // a line for the rest takes as much room as one bar
		e.Failures, e.Rest = e.Failures[:maxFailureBars], e.Failures[maxFailureBars:]
	}
	for _, b := range e.Rest {
		e.RestCount += b.Count
	}
	return e
}

func percent(part, whole int64) float64 { return 100 * float64(part) / float64(max(whole, 1)) }
