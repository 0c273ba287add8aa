// Package metrics turns finished calls into Prometheus series with bounded
// labels.
//
// A call adds to plain numbers under one lock, and series are built from those
// numbers when Prometheus scrapes. A metric vector would hash and check every
// label of every series on every call.
package metrics

import (
	"maps"
	"runtime"
	"slices"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"
)

// Metrics holds the series of one process. It is safe for concurrent use.
type Metrics struct {
	registry *prometheus.Registry
	reloaded prometheus.Gauge

	mu        sync.Mutex
	providers map[string]*Provider
}

// New returns metrics with a registry of their own, for a build of this version.
func New(version string) *Metrics {
	m := &Metrics{
		registry:  prometheus.NewRegistry(),
		providers: map[string]*Provider{},
		reloaded: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "finishline_config_last_reload_successful",
			Help: "0 if the last reload was refused and the old config is still in use, else 1.",
		}),
	}
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name:        "finishline_build_info",
		Help:        "Always 1; the labels describe the build.",
		ConstLabels: prometheus.Labels{"version": safeLabel(version), "goversion": runtime.Version()},
	})
	build.Set(1)
	m.SetReloaded(true)
	m.registry.MustRegister(
		build, m.reloaded, collector{m},
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
	)
	return m
}

// Handler serves the series in the format that the scraper asks for.
func (m *Metrics) Handler() fasthttp.RequestHandler {
	return fasthttpadaptor.NewFastHTTPHandler(promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{}))
}

// SetReloaded records whether the last reload of the config succeeded.
func (m *Metrics) SetReloaded(ok bool) {
	if ok {
		m.reloaded.Set(1)
	} else {
		m.reloaded.Set(0)
	}
}

// WatchStore has each scrape ask up whether the store can be reached.
func (m *Metrics) WatchStore(up func() bool) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "finishline_store_up",
		Help: "0 while the store cannot be reached and calls that send an id get 503, else 1.",
	}, func() float64 {
		if up() {
			return 1
		}
		return 0
	}))
}

// Provider returns the counters of a configured provider. A name always gives
// the same value, so counts outlive a reload. Names are not bounded: never
// pass one that a caller chose.
func (m *Metrics) Provider(name string) *Provider {
	name = safeLabel(name)
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.providers[name]
	if p == nil {
		p = newProvider(name)
		m.providers[p.name] = p
	}
	return p
}

func (m *Metrics) allProviders() []*Provider {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.providers))
}
