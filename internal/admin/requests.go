package admin

import (
	"sync/atomic"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/metrics"
)

// The latest requests are counted by period, so the window moves a period at a time.
const (
	windowMinutes = 5
	periodSeconds = 10
	periodCount   = windowMinutes * 60 / periodSeconds
)

// share is a number of requests, and how many of them failed.
type share struct{ Requests, Failed int64 }

func (s *share) add(other share) {
	s.Requests += other.Requests
	s.Failed += other.Failed
}

func (s share) Percent() float64 { return percent(s.Failed, s.Requests) }

// requestCounts are one shard's counts of the requests to one provider, whether or not
// a caller got their answers. They need the shard's lock.
type requestCounts struct {
	all      share
	failures map[string]int64 // by [metrics.FailureName]
	periods  [periodCount]period
	inARow   *atomic.Int64 // failures since the last success; all shards have the same one
}

type period struct {
	number uint64
	share
}

func periodOf(t time.Time) uint64 { return uint64(t.Unix()) / periodSeconds }

// countRequest counts a request that has ended. It needs the shard's lock.
func (b *Board) countRequest(s *shard, r *call.Report) {
	counts := s.requests[r.Provider]
	if counts == nil {
		inARow, _ := b.inARow.LoadOrStore(r.Provider, new(atomic.Int64))
		counts = &requestCounts{failures: map[string]int64{}, inARow: inARow.(*atomic.Int64)}
		if s.requests == nil {
			s.requests = map[string]*requestCounts{}
		}
		s.requests[r.Provider] = counts
	}
	counts.add(r)
}

func (c *requestCounts) add(r *call.Report) {
	one := share{Requests: 1}
	if f := r.Failure; f != nil {
		one.Failed = 1
		c.failures[metrics.FailureName(f.Code, f.Details.FailureClass, f.Details.Reason)]++
		c.inARow.Add(1)
	} else if c.inARow.Load() != 0 { // so that sound calls only read what the shards share
		c.inARow.Store(0)
	}
	c.all.add(one)
	number := periodOf(r.Ended)
	p := &c.periods[number%periodCount]
	if p.number != number {
		*p = period{number: number}
	}
	p.add(one)
}

// requestTotals are a provider's requests over all shards.
type requestTotals struct {
	All, Latest share // since the start, and in the window
	InARow      int64
	failures    map[string]int64
}

func (b *Board) requestsTo(provider string, now time.Time) requestTotals {
	totals := requestTotals{failures: map[string]int64{}}
	for i := range b.shards {
		s := &b.shards[i]
		s.mu.Lock()
		if counts := s.requests[provider]; counts != nil {
			totals.add(counts, periodOf(now))
		}
		s.mu.Unlock()
	}
	return totals
}

func (t *requestTotals) add(c *requestCounts, current uint64) {
	t.All.add(c.all)
	t.InARow = c.inARow.Load()
	for name, n := range c.failures {
		t.failures[name] += n
	}
	for _, p := range c.periods {
		if p.number+periodCount > current {
			t.Latest.add(p.share)
		}
	}
}
