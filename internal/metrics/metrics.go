// Package metrics turns finished calls into Prometheus series with bounded
// labels.
package metrics

import (
	"runtime"
	"strings"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/valyala/fasthttp"
	"github.com/valyala/fasthttp/fasthttpadaptor"
)

// Metrics holds the series of one process. It is safe for concurrent use.
type Metrics struct {
	registry   *prometheus.Registry
	gatherer   prometheus.Gatherer
	vectors    vectors
	inFlight   *prometheus.GaugeVec
	reloaded   prometheus.Gauge
	unenforced *prometheus.CounterVec
	refusals   *prometheus.CounterVec
	dropped    *prometheus.CounterVec

	mu        sync.Mutex
	providers map[string]*Provider
}

// New returns metrics with a registry of their own, for a build of this version.
func New(version string) *Metrics {
	// Calls in flight are gathered first, so that a scrape that shows none has every count.
	first, registry := prometheus.NewRegistry(), prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	factory := promauto.With(registry)
	factory.NewGauge(prometheus.GaugeOpts{
		Name:        "finishline_build_info",
		Help:        "Always 1; the labels describe the build.",
		ConstLabels: prometheus.Labels{"version": safeLabel(version), "goversion": runtime.Version()},
	}).Set(1)
	m := &Metrics{
		registry: registry, gatherer: prometheus.Gatherers{first, registry},
		vectors: newVectors(factory), providers: map[string]*Provider{},
		inFlight: promauto.With(first).NewGaugeVec(prometheus.GaugeOpts{
			Name: "finishline_calls_in_flight",
			Help: "Calls that have begun and not ended.",
		}, []string{"provider"}),
		unenforced: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "finishline_unenforced_limits_total",
			Help: "Calls for which a limit cannot hold: on a route that is not inspected, or in a tool loop with no id.",
		}, []string{"provider"}),
		refusals: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "finishline_refusals_total",
			Help: "Calls that the proxy did not let reach the provider, by the limit or the state that stopped them.",
		}, []string{"provider", "reason"}),
		dropped: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "finishline_dropped_total",
			Help: "What was given up so that no call had to wait, by kind.",
		}, []string{"kind"}),
		reloaded: factory.NewGauge(prometheus.GaugeOpts{
			Name: "finishline_config_last_reload_successful",
			Help: "0 if the last reload was refused and the old config is still in use, else 1.",
		}),
	}
	m.SetReloaded(true)
	return m
}

// Handler serves the series in the format that the scraper asks for.
func (m *Metrics) Handler() fasthttp.RequestHandler {
	return fasthttpadaptor.NewFastHTTPHandler(promhttp.HandlerFor(m.gatherer, promhttp.HandlerOpts{}))
}

var gaugeValue = map[bool]float64{false: 0, true: 1}

// SetReloaded records whether the last reload of the config succeeded.
func (m *Metrics) SetReloaded(ok bool) { m.reloaded.Set(gaugeValue[ok]) }

// Dropped returns the function that counts things of this kind that were given up.
func (m *Metrics) Dropped(kind string) func(n int) {
	counter := m.dropped.WithLabelValues(kind)
	return func(n int) { counter.Add(float64(n)) }
}

// WatchStore adds a gauge of whether the store takes writes. Each scrape calls up.
func (m *Metrics) WatchStore(up func() bool) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "finishline_store_up",
		Help: "0 while the store cannot be reached or refuses writes, so that calls that send an id get 503, else 1.",
	}, func() float64 { return gaugeValue[up()] }))
}

// WatchBuffered adds a gauge of the bytes that calls keep in memory. Each scrape calls used.
func (m *Metrics) WatchBuffered(used func() int) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "finishline_buffered_bytes",
		Help: "The memory that calls have been given under max_buffered_bytes.",
	}, func() float64 { return float64(used()) }))
}

// WatchOverhead adds a gauge of the bytes that connections and calls have beside those. Each scrape calls used.
func (m *Metrics) WatchOverhead(used func() int) {
	m.registry.MustRegister(prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "finishline_overhead_bytes",
		Help: "The memory that is counted for connections, calls and small requests.",
	}, func() float64 { return float64(used()) }))
}

// Overloaded counts a request that found no memory for its body. Its provider is not known yet.
func (m *Metrics) Overloaded() { m.refusals.WithLabelValues("", "overloaded").Inc() }

// Provider returns the counters of a configured provider. A name always gives
// the same value, so counts outlive a reload. Names are not bounded: never
// pass one that a caller chose.
func (m *Metrics) Provider(name string) *Provider {
	name = strings.Clone(safeLabel(name))
	m.mu.Lock()
	defer m.mu.Unlock()
	p := m.providers[name]
	if p == nil {
		p = &Provider{
			metrics: m, name: name, inFlight: m.inFlight.WithLabelValues(name), unenforced: m.unenforced.WithLabelValues(name),
			models: newLabelSet(maxModels), natives: newLabelSet(maxNativeReasons), series: map[string]*modelSeries{},
			failedLater: map[string]int64{},
		}
		m.providers[name] = p
	}
	return p
}
