package price

import (
	"math/bits"
	"time"

	"github.com/finishline/finishline/internal/usage"
)

// Prices are per million tokens.
const million = 1_000_000

// Rate is what one model costs. It is immutable.
type Rate struct {
	tariffs []tariff // never empty; the last whose period holds is used, or else the first
}

// A tariff is a set of prices and the time at which they hold.
type tariff struct {
	when period

	input, cachedInput, cacheWrite, output, reasoning tiered
	thousandCalls                                     tiered
}

// A tiered price depends on the size of the prompt. The tier reached prices
// every token, not only those beyond its start.
type tiered struct {
	base  USD
	tiers []tier // by rising start
}

type tier struct {
	Start int64 `json:"start"`
	Price USD   `json:"price"`
}

func (p *tiered) at(input int64) USD {
	price := p.base
	for _, t := range p.tiers {
		if input > t.Start {
			price = t.Price
		}
	}
	return price
}

// A period is a start date, daily hours, or both. The zero value always holds.
type period struct {
	since    time.Time
	daily    bool
	from, to time.Duration // since midnight UTC
}

func (p *period) holds(at time.Time) bool {
	if at.Before(p.since) {
		return false
	}
	if !p.daily {
		return true
	}
	now := timeOfDay(at)
	if p.from <= p.to {
		return p.from <= now && now < p.to
	}
	return p.from <= now || now < p.to
}

func timeOfDay(t time.Time) time.Duration {
	h, m, s := t.UTC().Clock()
	return time.Duration((h*60+m)*60+s) * time.Second
}

// Cost returns the price of one call made at the given time, rounded once to
// the nearest unit and at most MaxUSD. The counts come from a provider, so a
// negative one is taken as zero, and a part as no more than its whole.
func (r *Rate) Cost(t usage.Tokens, at time.Time) USD {
	p := r.tariffAt(at)
	input, output := max(t.Input, 0), max(t.Output, 0)
	cached := min(max(t.CachedInput, 0), input)
	written := min(max(t.CacheWrite, 0), input-cached)
	reasoning := min(max(t.Reasoning, 0), output)

	var sum total
	sum.add(input-cached-written, p.input.at(input))
	sum.add(cached, p.cachedInput.at(input))
	sum.add(written, p.cacheWrite.at(input))
	sum.add(output-reasoning, p.output.at(input))
	sum.add(reasoning, p.reasoning.at(input))
	sum.add(million/1000, p.thousandCalls.at(input))
	return sum.rounded()
}

func (r *Rate) tariffAt(at time.Time) *tariff {
	for i := len(r.tariffs) - 1; i > 0; i-- {
		if r.tariffs[i].when.holds(at) {
			return &r.tariffs[i]
		}
	}
	return &r.tariffs[0]
}

// A total is a cost in millionths of a unit of USD. The counts of one call add
// up to about 2^64 at most and a price is below 2^63, so 128 bits hold it.
type total struct{ hi, lo uint64 }

func (t *total) add(count int64, perMillion USD) {
	hi, lo := bits.Mul64(uint64(count), uint64(perMillion))
	var carry uint64
	t.lo, carry = bits.Add64(t.lo, lo, 0)
	t.hi += hi + carry
}

func (t *total) rounded() USD {
	lo, carry := bits.Add64(t.lo, million/2, 0)
	hi := t.hi + carry
	if hi >= million {
		return MaxUSD
	}
	units, _ := bits.Div64(hi, lo, million)
	return USD(min(units, uint64(MaxUSD)))
}
