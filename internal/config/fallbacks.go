package config

import (
	"slices"
	"strings"
	"unicode"

	"github.com/finishline/finishline/internal/price"
)

// maxFallbacks is more than one call can ask, since some may be skipped.
const maxFallbacks = 16

// Fallback is where a later attempt may go. Provider names one of
// Config.Providers, so every rule on providers and their keys covers it.
type Fallback struct {
	Provider string
	Model    string // "" for the caller's
}

// fallbackSpec is what the file says about one fallback.
type fallbackSpec struct {
	provider, model field
}

func (r *providerReader) fallbackKeys(s *fallbackSpec) keys {
	return keys{"provider": r.keep(&s.provider), "model": r.keep(&s.model)}
}

// readFallbacks reads a list of fallbacks, or one alone, once every provider
// has been read. Names has those that could not be read too.
func (r *providerReader) readFallbacks(p *Provider, f field, names []string) {
	items := []field{f}
	switch f.kind {
	case null:
		return
	case list:
		items = f.children
	case scalar, mapping:
	}
	if len(items) > maxFallbacks {
		r.fail(f, "has %d entries, and may have at most %d", len(items), maxFallbacks)
		return
	}
	for _, item := range items {
		item.path = f.path
		next, ok := r.readFallback(item, names)
		switch {
		case !ok:
		case next == Fallback{Provider: p.Name}:
			r.fail(item, "is the provider itself with the same model, which recover.attempts asks again anyway; name another provider or model")
		case slices.Contains(p.Fallbacks, next):
			r.fail(item, "repeats an earlier fallback")
		default:
			p.Fallbacks = append(p.Fallbacks, next)
			r.warnOfFallbackKey(item, p, r.provider(next.Provider))
		}
	}
	switch asked := p.Recover.Attempts - 1; {
	case len(p.Fallbacks) > 0 && asked < 1:
		r.warn(f, needsAttempts)
	case len(p.Fallbacks) > 0 && asked < len(p.Fallbacks):
		r.warn(f, "with %d attempts, a call asks at most %d of these %d", p.Recover.Attempts, asked, len(p.Fallbacks))
	}
}

// readFallback reads a provider and a model, or a provider's name alone.
func (r *providerReader) readFallback(f field, names []string) (next Fallback, ok bool) {
	before := len(r.problems)
	var s fallbackSpec
	if f.kind == scalar {
		s.provider = f
	} else {
		r.section(f, r.fallbackKeys(&s))
	}
	switch name := s.provider.text; {
	case slices.Contains(names, name), len(r.problems) > before:
	case name == "":
		r.fail(f, "each needs a provider, as in {provider: NAME, model: MODEL}")
	case findPreset(name).name == name:
		r.reject(s.provider, "no such provider; to use this preset, list it under providers")
	default:
		r.reject(s.provider, "no such provider; %s", suggest(name, names))
	}
	switch model := s.model.text; {
	case len(model) > price.MaxModelLength:
		r.fail(s.model, "has %d bytes, and may have at most %d", len(model), price.MaxModelLength)
	case strings.ContainsFunc(model, unicode.IsControl):
		r.reject(s.model, "has a line break or control character")
	case strings.Contains(model, "*"):
		r.reject(s.model, "must be one model's name, not a pattern; leave it out to keep the caller's")
	}
	return Fallback{Provider: s.provider.text, Model: s.model.text}, len(r.problems) == before
}

// warnOfFallbackKey warns of a fallback that wants a key and would get none.
// With client keys, readProvider has said so already.
func (r *providerReader) warnOfFallbackKey(f field, first, fallback *Provider) {
	if fallback == nil || fallback == first || fallback.KeyEnv != "" || r.hasClientKeys {
		return
	}
	if from := findPreset(fallback.Preset); from.name != "" && !from.keyless {
		r.warn(f, "%s has no api_key_env, and a caller's key never goes to another provider, so it gets no key", fallback.Name)
	}
}
