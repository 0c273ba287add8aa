package proxy

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/blank"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/internal/upstream"
)

// settings is one config and what is built from it. A call keeps the settings
// that it began with, so a reload never changes one half-way.
type settings struct {
	*config.Config
	providers map[string]*provider
	pools     map[string]*upstream.Pool // by origin
	lendsKey  bool                      // some provider has api_key_env
}

type provider struct {
	*config.Provider
	metrics *metrics.Provider
	lent    *blank.Keys // nil if its requests get no secret of the proxy's

	fallbackLendsKey bool
}

func newProvider(p *config.Provider, prices *price.Table) *provider {
	pricing := price.Provider{Name: p.Name, Preset: p.Preset, BaseURL: p.BaseURL.String()}
	p.Rates, p.Budget = func(model string) *price.Rate { return prices.Lookup(pricing, model) }, new(retry.Budget)
	return &provider{Provider: p, lent: lentKeys(p)}
}

// rules returns the part of the provider's config that a call needs.
func (p *provider) rules() *call.Provider { return &p.Provider.Provider }

func (s *Server) load() (*settings, error) {
	o := &s.options
	overrides := config.Overrides{Listen: o.Listen, AdminListen: o.AdminListen, Upstream: o.Upstream, Recover: o.Recover, Observe: o.Observe}
	var c *config.Config
	var err error
	if o.ConfigFile == "" && o.Config != nil {
		c, err = config.Parse("config", o.Config, overrides, o.Getenv)
	} else {
		c, err = config.Load(o.ConfigFile, overrides, o.Getenv)
	}
	if err != nil {
		return nil, err
	}
	old := s.settings.Load()
	next := &settings{Config: c, providers: map[string]*provider{}, pools: map[string]*upstream.Pool{}}
	for _, p := range c.Providers {
		next.providers[p.Name] = newProvider(p, c.Prices)
		next.lendsKey = next.lendsKey || p.KeyEnv != ""
		for _, origin := range p.Origins() {
			if old != nil && old.pools[origin] != nil {
				next.pools[origin] = old.pools[origin] // with its warm connections
				continue
			}
			next.pools[origin], err = upstream.NewPool(origin, o.Getenv)
			if err != nil {
				return nil, err
			}
		}
	}
	for _, p := range next.providers {
		p.fallbackLendsKey = slices.ContainsFunc(p.Fallbacks, func(f config.Fallback) bool { return next.providers[f.Provider].KeyEnv != "" })
	}
	return next, nil
}

func (s *Server) apply(next *settings) {
	old := s.settings.Load()
	for _, p := range next.providers {
		p.metrics = s.metrics.Provider(p.Name)
		if old != nil && old.providers[p.Name] != nil {
			p.Budget = old.providers[p.Name].Budget
		}
	}
	s.level.SetLevel(next.Log.Level)
	buffered := cmp.Or(next.MaxBufferedBytes, memory.DefaultLimit())
	s.memory.SetLimit(buffered)
	s.overhead.SetLimit(memory.OverheadLimit(buffered))
	if next.Capture.Dir != "" {
		s.captures.Prepare(next.captureDir())
	}
	s.settings.Store(next)
	if old != nil {
		old.closePools(next.pools)
	}
	s.metrics.SetReloaded(true)
	for _, warning := range next.Warnings {
		s.log.Warn(warning)
	}
}

// closePools closes the pools that are not among those kept.
func (s *settings) closePools(kept map[string]*upstream.Pool) {
	for origin, pool := range s.pools {
		if kept[origin] != pool {
			pool.Close()
		}
	}
}

// Reload reads the config, the prices and the certificate again. Open calls
// finish as they began. On an error, which is also logged, nothing changes.
func (s *Server) Reload() error {
	s.reload.Lock()
	defer s.reload.Unlock()
	next, err := s.load()
	if file, _ := os.Stat(s.options.ConfigFile); file != nil && file.Size() == 0 {
		// It is more likely half-written than meant to drop the client keys and limits.
		err = errors.New(s.options.ConfigFile + ": the file is empty")
	}
	if err == nil {
		err = needsRestart(s.settings.Load().Config, next.Config)
	}
	if err != nil {
		s.metrics.SetReloaded(false)
		s.log.Error("reload failed; the old config stays", zap.Error(err))
		return err
	}
	s.apply(next)
	s.log.Info("reloaded")
	return nil
}

// needsRestart names the changes that a running server cannot make. Half a
// config is not applied: the guard on lent keys, for one, depends on the address.
func needsRestart(old, next *config.Config) (err error) {
	for _, key := range []struct {
		name    string
		changed bool
	}{
		{"listen", old.Listen != next.Listen},
		{"admin_listen", old.AdminListen != next.AdminListen},
		{"turning tls on or off", (old.TLS.Certificate == nil) != (next.TLS.Certificate == nil)},
		{"store", old.Store != next.Store},
		{"tracing", old.Tracing != next.Tracing},
		{"log.format", old.Log.Format != next.Log.Format},
	} {
		if key.changed {
			err = errors.Join(err, errors.New(key.name+": this change needs a restart"))
		}
	}
	return err
}
