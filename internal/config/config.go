// Package config reads, defaults and validates the proxy's settings, and knows
// where each provider's APIs live.
package config

import (
	"crypto/tls"
	"fmt"
	"slices"
	"time"

	"github.com/tidwall/match"
	"go.uber.org/zap/zapcore"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// Overrides are settings from the command line or the environment.
// Each that is not empty takes precedence over the file.
type Overrides struct {
	Listen, AdminListen string
	Upstream            string // base URL of a provider named "default", which becomes the default
	Recover             bool   // turns on the top level of recover: 3 attempts, hold calls, continue and lift
	Hold                string // the top level of recover.hold, which wins over Recover
	Observe             bool   // turns on the top level of observe

	// Vendors are presets that are served under their own names, whatever the file lists.
	Vendors []Vendor
	// CheckOnly says that the config will not be served. Client or admin keys that are
	// missing from the environment are then a warning instead of an error.
	CheckOnly bool
}

// Config is a valid set of settings. It is not changed once it is returned.
type Config struct {
	Listen, AdminListen string

	Providers []*Provider // in file order
	Listed    []string    // the names of those that the file lists
	Default   *Provider   // nil if there are several and none is the default

	ClientKeysEnv string
	ClientKeys    []string
	AdminKeysEnv  string
	AdminKeys     []string

	InlineOutcome    bool
	ClosingText      string // the text of an otherwise empty ending at a limit or after an interrupt
	Timeouts         Timeouts
	MaxBodyBytes     int
	MaxBufferedBytes int // 0 if it is not set
	TLS              TLS
	Recover          normalize.Recovery // the top level; calls go by their Provider's
	Limits           turn.Limits
	Prices           *price.Table // nil if no prices are set
	Store            Store
	Log              Log
	Capture          Capture
	Tracing          bool

	// Warnings are for the operator: things that are allowed but may surprise.
	Warnings []string
}

// Timeouts are all above zero, except that a zero FirstOutput, Stall or Heartbeat is off and
// a zero Shutdown does not wait. Settle has the name of its config key: it is the
// wait for the rest of a stream after the finish reason.
type Timeouts struct {
	call.Timeouts
	Shutdown time.Duration
}

// TLS is the main listener's certificate.
type TLS struct {
	Certificate *tls.Certificate // nil for plain HTTP
}

// Store says where invocations are kept.
type Store struct {
	URL            string // "memory", or a redis:// or rediss:// URL, which may hold a password
	TTL            time.Duration
	MaxInvocations int
}

// Capture says where the responses of failed attempts are saved.
type Capture struct {
	Dir      string // "" is off
	MaxFiles int
}

// Log says what is logged, and how.
type Log struct {
	Level  zapcore.Level
	Format string // "json" or "console"
}

func defaults() Config {
	return Config{
		Listen:       "127.0.0.1:8787",
		AdminListen:  "127.0.0.1:8788",
		Timeouts:     Timeouts{Timeouts: call.DefaultTimeouts, Shutdown: 30 * time.Second},
		MaxBodyBytes: call.DefaultSettings.MaxBodyBytes,
		Store:        Store{URL: "memory", TTL: time.Hour, MaxInvocations: 100_000},
		Log:          Log{Level: zapcore.InfoLevel, Format: "json"},
		Capture:      Capture{MaxFiles: 100},
	}
}

// Load reads the file at path, or no file if path is "". See Parse.
func Load(path string, o Overrides, getenv func(string) string) (*Config, error) {
	if path == "" {
		return Parse("", nil, o, getenv)
	}
	data, err := readFile(path, maxConfigBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return Parse(path, data, o, getenv)
}

// Parse reads the YAML in data. The name is the file's path: messages give it,
// and relative paths in the file start at its directory. The error has a line
// for each problem, and never repeats a key or a password.
func Parse(name string, data []byte, o Overrides, getenv func(string) string) (*Config, error) {
	r := &reader{fieldReader: fieldReader{&report{file: name}}, overrides: o, getenv: getenv, config: defaults()}
	root := parseYAML(r.report, data)
	if root.kind == null && name != "" {
		r.warn(field{path: name}, "the file has no settings, so every preset is served, with no client keys and no limits")
	}
	if len(r.problems) == 0 {
		r.readConfig(root)
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	r.config.Warnings = r.warnings
	return new(r.config), nil
}

// Route returns the first provider whose models match, or else Default, which may be nil.
func (c *Config) Route(model string) *Provider {
	if len(model) > price.MaxModelLength {
		return c.Default
	}
	for _, p := range c.Providers {
		for _, pattern := range p.Models {
			if match.Match(model, pattern) {
				return p
			}
		}
	}
	return c.Default
}

// RoutesByModel reports whether any provider has models, so that Route needs the model's name.
func (c *Config) RoutesByModel() bool {
	return slices.ContainsFunc(c.Providers, func(p *Provider) bool { return len(p.Models) > 0 })
}
