// Package forward sends a caller's request to a provider, and reads the response. It keeps
// the proxy's keys from the caller, and the caller's keys from a fallback.
package forward

import (
	"github.com/finishline/finishline/internal/blank"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/upstream"
)

// Providers are the providers of one config, and the connections to them.
type Providers struct {
	Named  map[string]*Provider
	config *config.Config
	pools  map[string]*upstream.Pool // by origin
}

// Provider is a provider that requests can be sent to.
type Provider struct {
	*config.Provider
	all  *Providers
	lent *blank.Keys // nil if its requests get no secret of the proxy's
}

// Rules returns the part of the provider's config that a call needs.
func (p *Provider) Rules() *call.Provider { return &p.Provider.Provider }

// Reconfigure returns the providers of a new config. They take over the warm connections and
// the retry budgets of old, which may be the zero value.
func (old *Providers) Reconfigure(c *config.Config, getenv func(string) string) (_ *Providers, err error) {
	all := &Providers{Named: map[string]*Provider{}, config: c, pools: map[string]*upstream.Pool{}}
	for _, p := range c.Providers {
		pricing := price.Provider{Name: p.Name, Preset: p.Preset, BaseURL: p.BaseURL.String()}
		p.Rates, p.Budget = func(model string) *price.Rate { return c.Prices.Lookup(pricing, model) }, new(retry.Budget)
		if before := old.Named[p.Name]; before != nil {
			p.Budget = before.Budget
		}
		all.Named[p.Name] = &Provider{Provider: p, all: all, lent: lentKeys(p)}
		for _, origin := range p.Origins() {
			all.pools[origin] = old.pools[origin]
			if all.pools[origin] == nil {
				all.pools[origin], err = upstream.NewPool(origin, getenv)
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// Retire closes the connections that next has not taken over.
func (old *Providers) Retire(next *Providers) {
	for origin, pool := range old.pools {
		if next.pools[origin] != pool {
			pool.Close()
		}
	}
}
