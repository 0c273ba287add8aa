package price

import (
	"strings"
	"sync"

	"github.com/tidwall/match"
)

// MaxModelLength is the longest model name that is matched against patterns.
// It is the longest id that Bedrock allows, and it bounds what a caller can
// make a lookup cost.
const MaxModelLength = 2048

// maxCached bounds the lookups remembered, since callers choose model names.
const maxCached = 2048

// Provider says where a call goes, which decides whose prices apply in a Catalog.
type Provider struct{ Name, Preset, BaseURL string }

// Entry prices the models whose names match a pattern, at any provider.
// Each price is for a million tokens, and is not negative.
type Entry struct {
	Pattern string // * matches any text and ? one character

	Input, CachedInput, CacheWrite, Output USD
}

// Table finds the rate of a model. It is safe for concurrent use.
// A nil Table prices nothing.
type Table struct {
	exact   map[string]*Rate
	globs   []glob
	catalog *Catalog

	mu    sync.RWMutex
	cache map[query]*Rate
}

type glob struct {
	pattern string
	rate    *Rate
}

type query struct {
	provider Provider
	model    string
}

// NewTable returns a table in which an entry with a model's exact name wins,
// then the first entry that matches, then the catalog, which may be nil.
func NewTable(entries []Entry, catalog *Catalog) *Table {
	t := &Table{exact: map[string]*Rate{}, catalog: catalog, cache: map[query]*Rate{}}
	for _, e := range entries {
		rate := &Rate{tariffs: []tariff{{prices: prices{
			Input:       &tiered{base: e.Input},
			CachedInput: &tiered{base: e.CachedInput},
			CacheWrite:  &tiered{base: e.CacheWrite},
			Output:      &tiered{base: e.Output},
		}}}}
		if match.IsPattern(e.Pattern) {
			t.globs = append(t.globs, glob{e.Pattern, rate})
		} else {
			t.exact[e.Pattern] = rate
		}
	}
	return t
}

// Lookup returns the rate of a model, or nil if it has no price.
// It does not retain model, which may point into a reused buffer.
func (t *Table) Lookup(provider Provider, model string) *Rate {
	if t == nil || len(model) > MaxModelLength {
		return nil
	}
	if rate := t.exact[model]; rate != nil {
		return rate
	}
	t.mu.RLock()
	rate, known := t.cache[query{provider, model}]
	t.mu.RUnlock()
	if known {
		return rate
	}

	q := query{provider, strings.Clone(model)}
	rate = t.find(q)
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.cache) >= maxCached {
		clear(t.cache) // few models are in real use, so the cache refills quickly
	}
	t.cache[q] = rate
	return rate
}

func (t *Table) find(q query) *Rate {
	for _, g := range t.globs {
		if match.Match(q.model, g.pattern) {
			return g.rate
		}
	}
	if t.catalog == nil {
		return nil
	}
	return t.catalog.find(q.provider, q.model)
}
