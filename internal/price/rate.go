package price

import (
	"cmp"
	"math/bits"
	"time"

	"github.com/finishline/finishline/internal/usage"
)

// Prices are per million tokens.
const million = 1_000_000

// Rate is what one model costs. It is immutable.
type Rate struct {
	tariffs []tariff // never empty; the last whose period holds is used, or else the first

	// In the rate of a service tier, variants replace some of the tariff's prices.
	// For each price, the first variant that holds and has it is used.
	variants  []tariff
	byService map[string]*Rate // the rates of the model's service tiers
}

// Tier returns the rate for the service_tier that a response names, or r itself
// if that tier has no prices of its own. r may be nil.
func (r *Rate) Tier(name string) *Rate {
	if r == nil {
		return nil
	}
	return cmp.Or(r.byService[name], r)
}

// addVariant is for the building of a rate, before it is shared.
func (r *Rate) addVariant(service string, variant tariff) {
	if r.byService == nil {
		r.byService = map[string]*Rate{}
	}
	rate := cmp.Or(r.byService[service], &Rate{tariffs: r.tariffs})
	rate.variants = append(rate.variants, variant)
	r.byService[service] = rate
}

// withoutTiers returns r, which may be nil, with one price for every service tier.
func (r *Rate) withoutTiers() *Rate {
	if r == nil || r.byService == nil {
		return r
	}
	return &Rate{tariffs: r.tariffs}
}

// A tariff is a set of prices and the time at which they hold.
type tariff struct {
	when   period
	prices prices
}

// prices are named as in the genai-prices format. One that is left out is nil.
type prices struct {
	Input         *tiered `json:"input_mtok"`
	CachedInput   *tiered `json:"cache_read_mtok"`
	CacheWrite    *tiered `json:"cache_write_mtok"`
	Output        *tiered `json:"output_mtok"`
	Reasoning     *tiered `json:"output_reasoning_mtok"`
	ThousandCalls *tiered `json:"requests_kcount"`
}

// or returns p, with the prices of other for those that it leaves out.
func (p prices) or(other prices) prices {
	return prices{
		Input:         cmp.Or(p.Input, other.Input),
		CachedInput:   cmp.Or(p.CachedInput, other.CachedInput),
		CacheWrite:    cmp.Or(p.CacheWrite, other.CacheWrite),
		Output:        cmp.Or(p.Output, other.Output),
		Reasoning:     cmp.Or(p.Reasoning, other.Reasoning),
		ThousandCalls: cmp.Or(p.ThousandCalls, other.ThousandCalls),
	}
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

// at returns the price for a prompt of this size. What has no price is free.
func (p *tiered) at(input int64) USD {
	if p == nil {
		return 0
	}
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
	p := r.pricesAt(at)
	input, output := max(t.Input, 0), max(t.Output, 0)
	cached := min(max(t.CachedInput, 0), input)
	written := min(max(t.CacheWrite, 0), input-cached)
	reasoning := min(max(t.Reasoning, 0), output)

	var sum total
	sum.add(input-cached-written, p.Input.at(input))
	sum.add(cached, p.CachedInput.at(input))
	sum.add(written, p.CacheWrite.at(input))
	sum.add(output-reasoning, p.Output.at(input))
	sum.add(reasoning, p.Reasoning.at(input))
	sum.add(million/1000, p.ThousandCalls.at(input))
	return sum.rounded()
}

// pricesAt prices a kind of token that has no price of its own like the rest of
// the input or output.
func (r *Rate) pricesAt(at time.Time) (p prices) {
	for i := range r.variants {
		if v := &r.variants[i]; v.when.holds(at) {
			p = p.or(v.prices)
		}
	}
	p = p.or(r.tariffAt(at).prices)
	return p.or(prices{CachedInput: p.Input, CacheWrite: p.Input, Reasoning: p.Output})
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
