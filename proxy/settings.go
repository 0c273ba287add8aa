package proxy

import (
	"cmp"
	"errors"
	"os"
	"sync"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/capture"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/forward"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/metrics"
)

// settings is one config and what is built from it. A call keeps the settings
// that it began with, so a reload never changes a call half-way.
type settings struct {
	*config.Config
	providers *forward.Providers
	metrics   map[string]*metrics.Provider // by name
	captures  capture.Directory            // its path is "" if captures are off

	warnedOfTurn, warnedOfSession sync.Once // that a limit cannot hold with no id
}

func (s *Server) load() (*settings, error) {
	o := &s.options
	overrides := config.Overrides{Listen: o.Listen, AdminListen: o.AdminListen, Upstream: o.Upstream, Recover: o.Recover, Hold: o.Hold, Observe: o.Observe}
	if o.Command != nil {
		overrides.Vendors = o.Command.Vendors
	}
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
	if o.Command != nil {
		o.Command.Adapt(c)
	}
	providers, err := s.settings.Load().providers.Reconfigure(c, o.Getenv)
	return &settings{Config: c, providers: providers, captures: capture.Directory{Path: c.Capture.Dir, MaxFiles: c.Capture.MaxFiles}}, err
}

func (s *Server) apply(next *settings) {
	next.metrics = map[string]*metrics.Provider{}
	for _, p := range next.Providers {
		next.metrics[p.Name] = s.out.Metrics.Provider(p.Name)
	}
	s.out.Level.SetLevel(next.Log.Level)
	buffered := cmp.Or(next.MaxBufferedBytes, memory.DefaultLimit())
	s.wire.Memory.SetLimit(buffered)
	s.wire.Overhead.SetLimit(memory.OverheadLimit(buffered))
	if next.Capture.Dir != "" {
		s.out.Captures.Prepare(next.captures)
	}
	s.settings.Swap(next).providers.Retire(next.providers)
	s.out.Metrics.SetReloaded(true)
	for _, warning := range next.Warnings {
		s.out.Warn(warning)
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
		s.out.Metrics.SetReloaded(false)
		s.out.Log.Error("reload failed; the old config stays", zap.Error(err))
		return err
	}
	s.apply(next)
	s.out.Log.Info("reloaded")
	return nil
}

// needsRestart names the changes that a running server cannot make. Half a
// config is not applied: the guard on lent keys, for example, depends on the address.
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
