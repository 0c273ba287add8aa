package config

import (
	"crypto/tls"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// maxClosingText is in bytes. It leaves room for a few paragraphs.
const maxClosingText = 4096

// A reader turns one file into a Config.
type reader struct {
	fieldReader
	overrides Overrides
	getenv    func(string) string
	config    Config
}

// related are the top-level values that are checked together, once all are known.
type related struct {
	listen, adminListen         field
	providers, defaultProvider  field
	clientKeysEnv, adminKeysEnv field
	observe                     bool
	recover                     field
	prices, pricesFile          field
}

func (r *reader) readConfig(root field) {
	var rel related
	r.section(root, r.topKeys(&rel))

	listen := r.readListeners(rel.listen, rel.adminListen)
	c := &r.config
	c.ClientKeysEnv, c.ClientKeys = r.readKeyList(rel.clientKeysEnv)
	c.AdminKeysEnv, c.AdminKeys = r.readKeyList(rel.adminKeysEnv)
	r.readTopRecover(rel.recover)

	providers := providerReader{
		fieldReader: r.fieldReader, upstream: r.overrides.Upstream, vendors: r.overrides.Vendors, getenv: r.getenv,
		inherited: c.Recover, timeouts: c.Timeouts.Timeouts, observe: rel.observe || r.overrides.Observe, hasClientKeys: c.ClientKeysEnv != "",
	}
	c.Default = providers.readProviders(rel.providers, rel.defaultProvider)
	providers.addVendors()
	c.Providers, c.Listed = providers.providers, providers.listed
	for _, p := range c.Providers {
		p.Settings = call.Settings{Timeouts: p.Timeouts, MaxBodyBytes: c.MaxBodyBytes, InlineOutcome: c.InlineOutcome, ClosingText: c.ClosingText}
	}
	r.warnOfTopRecover(rel.recover)
	r.warnOfObserving()

	c.Prices = priceReader{r.fieldReader}.readPrices(rel.prices, rel.pricesFile)
	if c.Prices == nil && (c.Limits.MaxCost > 0 || c.Limits.SessionBudget > 0) {
		r.warn(field{path: "limits"}, "a cost limit is set without prices or prices_file, so the calls it applies to get 402")
	}
	if rel.clientKeysEnv.text == "" {
		r.guardLentKeys(listen)
	}
}

func (r *reader) topKeys(rel *related) keys {
	c := &r.config
	return keys{
		"listen":             r.keep(&rel.listen),
		"admin_listen":       r.keep(&rel.adminListen),
		"default_provider":   r.keep(&rel.defaultProvider),
		"providers":          func(f field) { rel.providers = f },
		"client_keys_env":    r.keep(&rel.clientKeysEnv),
		"admin_keys_env":     r.keep(&rel.adminKeysEnv),
		"observe":            r.boolean(&rel.observe),
		"tracing":            r.boolean(&c.Tracing),
		"capture":            func(f field) { r.section(f, r.captureKeys()) },
		"inline_outcome":     r.boolean(&c.InlineOutcome),
		"closing_text":       r.text(&c.ClosingText, maxClosingText),
		"recover":            func(f field) { rel.recover = f },
		"timeouts":           func(f field) { r.section(f, r.topTimeoutKeys()) },
		"max_body_bytes":     r.count(&c.MaxBodyBytes),
		"max_buffered_bytes": r.countUpTo(&c.MaxBufferedBytes, 1<<40),
		"tls":                r.readTLS,
		"limits":             func(f field) { r.section(f, r.limitKeys()) },
		"prices":             func(f field) { rel.prices = f },
		"prices_file":        r.keep(&rel.pricesFile),
		"store":              func(f field) { r.section(f, r.storeKeys()) },
		"log":                func(f field) { r.section(f, r.logKeys()) },
	}
}

func (r *reader) limitKeys() keys {
	read := r.single(func(f field) {
		if err := r.config.Limits.Set(f.key, f.text); err != nil {
			r.reject(f, "%v", err)
		}
	})
	return keys{
		turn.KeyMaxIterations:   read,
		turn.KeyMaxOutputTokens: read,
		turn.KeyMaxCost:         read,
		turn.KeySessionBudget:   read,
		turn.KeyDeadline:        read,
		turn.KeyOnExhausted:     read,
		turn.KeyMaxParallel:     read,
	}
}

func (r *reader) storeKeys() keys {
	s := &r.config.Store
	return keys{
		"url": r.single(func(f field) {
			if err := checkStoreURL(f.text); err != nil {
				r.fail(f, "%v", err)
			}
			s.URL = f.text
		}),
		"ttl":             r.duration(&s.TTL, time.Millisecond),
		"max_invocations": r.count(&s.MaxInvocations),
	}
}

func (r *reader) captureKeys() keys {
	c := &r.config.Capture
	return keys{"dir": r.single(func(f field) { c.Dir = r.resolve(f.text) }), "max_files": r.count(&c.MaxFiles)}
}

// warnOfObserving names what the config asks for and an observed provider does not get.
func (r *reader) warnOfObserving() {
	var limited, recovering []string
	for _, p := range r.config.Providers {
		if p.Observe && r.config.Limits.Any() {
			limited = append(limited, p.Name)
		}
		if p.Observe && p.Recover != (normalize.Recovery{}) {
			recovering = append(recovering, p.Name)
		}
	}
	warn := func(key, text string, names []string) {
		if len(names) == len(r.config.Providers) {
			names = []string{"any provider"}
		}
		if len(names) > 0 {
			r.warn(field{path: key}, "observe is on, so %s to %s", text, strings.Join(names, ", "))
		}
	}
	warn("limits", "no limit applies", limited)
	warn("recover", "no recovery applies", recovering)
}

func (r *reader) logKeys() keys {
	l := &r.config.Log
	return keys{
		"level":  r.oneOf(func(word string) { _ = l.Level.Set(word) }, "debug", "info", "warn", "error"),
		"format": r.oneOf(func(word string) { l.Format = word }, "json", "console"),
	}
}

func (r *reader) tlsKeys(cert, key *field) keys {
	return keys{"cert_file": r.keep(cert), "key_file": r.keep(key)}
}

func (r *reader) readTLS(f field) {
	var cert, key field
	r.section(f, r.tlsKeys(&cert, &key))
	switch {
	case cert.text == "" && key.text == "":
	case strings.Contains(cert.text+key.text, "-----BEGIN"):
		r.fail(f, "cert_file and key_file are paths, not the PEM text itself")
	case cert.text == "":
		r.reject(key, "needs cert_file beside it")
	case key.text == "":
		r.reject(cert, "needs key_file beside it")
	default:
		pair, err := tls.LoadX509KeyPair(r.resolve(cert.text), r.resolve(key.text))
		if err != nil {
			r.fail(f, "cannot load %s and %s: %v", quote(cert.text), quote(key.text), err)
			return
		}
		r.config.TLS.Certificate = &pair
	}
}
