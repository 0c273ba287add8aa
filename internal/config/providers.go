package config

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/normalize"
)

// upstreamName is the provider that Overrides.Upstream sets.
const upstreamName = "default"

var providerName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,63}$`)

// A providerReader reads the providers, and which of them is the default.
type providerReader struct {
	fieldReader
	upstream      string // see [Overrides]
	vendors       []Vendor
	getenv        func(string) string
	inherited     normalize.Recovery
	timeouts      call.Timeouts // the top level's
	observe       bool          // the top level's
	hasClientKeys bool

	providers []*Provider
	listed    []string // the names in the file
}

// readProviders fills r.providers, and returns the default or nil.
func (r *providerReader) readProviders(section, chosen field) *Provider {
	var preferred *Provider
	upstream := r.readUpstream()
	var names []string
	var fallbacks []field // of each provider in the file
	for _, f := range r.pairs(section) {
		names = append(names, f.key)
		var s providerSpec
		if p := r.readProvider(f, &s, upstream); p != nil {
			r.providers = append(r.providers, p)
			fallbacks = append(fallbacks, s.fallbacks)
		}
	}
	r.listed = slices.Clone(names)
	if len(names) == 0 {
		names = r.addPresets()
		preferred = r.provider("openai")
	}
	if upstream != nil && !slices.Contains(names, upstreamName) {
		names = append(names, upstreamName)
		r.addProvider(upstreamName, preset{}, upstream, false)
	}
	for i, f := range fallbacks {
		r.readFallbacks(r.providers[i], f, names)
	}

	if chosen.text != "" && !slices.Contains(names, chosen.text) {
		if from := findPreset(chosen.text); len(section.children) == 0 && from.name == chosen.text {
			r.readBaseURL(chosen, field{}, from) // says why this preset was left out
		} else {
			r.reject(chosen, "no such provider; %s", suggest(chosen.text, names))
		}
	}
	switch {
	case upstream != nil:
		return r.provider(upstreamName)
	case chosen.text != "":
		return r.provider(chosen.text)
	case len(r.providers) == 1:
		return r.providers[0]
	case preferred == nil:
		r.warn(section, "there is no default_provider, so /v1 serves only the models that a provider lists")
	}
	return preferred
}

func (r *providerReader) provider(name string) *Provider {
	for _, p := range r.providers {
		if p.Name == name {
			return p
		}
	}
	return nil
}

func (r *providerReader) readUpstream() *url.URL {
	if r.upstream == "" {
		return nil
	}
	base, err := parseBaseURL(r.upstream)
	if err != nil {
		r.fail(field{path: "--upstream"}, "%v", err)
	}
	return base
}

// addProvider serves a provider that the file does not list.
func (r *providerReader) addProvider(name string, from preset, base *url.URL, ownAddress bool) {
	p := newProvider(name, from, base)
	p.TrustStop = from.trustsStop(ownAddress)
	p.Recover, p.Timeouts, p.Observe = r.inherited, r.timeouts, r.observe
	r.providers = append(r.providers, p)
}

// addPresets serves every preset that has an address, and returns their names.
func (r *providerReader) addPresets() (names []string) {
	for _, name := range presetNames() {
		if r.addPreset(name) {
			names = append(names, name)
		}
	}
	return names
}

// addPreset serves a preset, and reports false if it has no address.
func (r *providerReader) addPreset(name string) bool {
	from, given := findPreset(name), r.readVendorURL(name)
	own, err := from.baseURL(r.getenv)
	if err == nil {
		r.addProvider(name, from, cmp.Or(given, own), given == nil || given.Host == own.Host)
	}
	return err == nil
}

// providerSpec is what the file says about one provider.
type providerSpec struct {
	preset, baseURL, keyEnv field
	models                  []string
	reasons                 normalize.Vocabulary
	missingReason           string
	strict                  bool
	ignoreLeaks, observe    bool
	trustStop               *bool // nil if left out
	recover                 normalize.Recovery
	timeouts                call.Timeouts
	fallbacks               field
	continuation            string // "" if left out
}

func (r *providerReader) providerKeys(s *providerSpec) keys {
	return keys{
		"preset":         r.keep(&s.preset),
		"base_url":       r.keep(&s.baseURL),
		"api_key_env":    r.keep(&s.keyEnv),
		"models":         func(f field) { s.models = r.readModels(f) },
		"reasons":        func(f field) { s.reasons = r.readReasons(f) },
		"missing_reason": r.oneOf(func(word string) { s.missingReason = word }, "auto", "infer", "fail"),
		"strict":         r.boolean(&s.strict),
		"observe":        r.boolean(&s.observe),
		"trust_stop":     r.optionalBoolean(&s.trustStop),
		"leaked_calls":   r.oneOf(func(word string) { s.ignoreLeaks = word == "ignore" }, "fail", "ignore"),
		"recover":        func(f field) { s.recover = r.readProviderRecover(f) },
		"timeouts":       func(f field) { r.readTimeouts(f, &s.timeouts) },
		"fallbacks":      func(f field) { s.fallbacks = f },
		"continuation":   r.oneOf(func(word string) { s.continuation = word }, "ask", "prefill"),
	}
}

// readProvider fills s. It returns nil if it has reported why the provider has no address.
func (r *providerReader) readProvider(f field, s *providerSpec, upstream *url.URL) *Provider {
	if !r.checkProviderName(f) {
		return nil
	}
	before := len(r.problems)
	s.recover, s.timeouts, s.observe = r.inherited, r.timeouts, r.observe
	r.section(f, r.providerKeys(s))

	from := findPreset(f.key)
	if s.preset.text != "" {
		from = findPreset(s.preset.text)
		if from.name == "" {
			r.reject(s.preset, "no such preset; %s", suggest(s.preset.text, presetNames()))
		}
	}
	given := r.readVendorURL(f.key)
	if f.key == upstreamName {
		given = upstream
	}
	base := given
	if given == nil && (s.baseURL.text != "" || len(r.problems) == before) { // else a misspelt base_url is reported twice
		base = r.readBaseURL(f, s.baseURL, from)
	}
	if base == nil {
		return nil
	}

	p := newProvider(f.key, from, base)
	p.Models, p.Reasons, p.Strict = s.models, s.reasons, s.strict
	p.FailMissing, p.InferMissing = s.missingReason == "fail", s.missingReason == "infer"
	p.IgnoreLeaks, p.Observe = s.ignoreLeaks, s.observe
	p.Recover, p.Timeouts = s.recover, s.timeouts
	if s.continuation != "" {
		p.PrefillChat = s.continuation == "prefill"
		p.PrefillMessages = p.PrefillChat
	}
	ownAddress := s.baseURL.text == "" && given == nil
	p.TrustStop = *cmp.Or(s.trustStop, new(from.trustsStop(ownAddress)))
	switch {
	case s.keyEnv.text != "" && given != nil && f.key != upstreamName && !r.isOwnServer(given, s, from):
		r.warn(s.keyEnv, "the key is not lent, since a variable sends this provider's calls to another server")
	case s.keyEnv.text != "":
		r.readLentKey(p, s.keyEnv)
		p.LendsKey = true
		if p.Key == "" {
			p.MissingKey = p.KeyEnv + ", the api_key_env of provider " + p.Name + ", is not set"
		}
	case r.hasClientKeys && from.name != "" && !from.keyless:
		r.warn(f, "has no api_key_env, and client keys are never relayed, so it gets no key")
	}
	return p
}

func (r *providerReader) checkProviderName(f field) bool {
	switch _, isKey := r.providerKeys(new(providerSpec))[f.key]; {
	case isKey && f.kind != null && f.kind != mapping:
		r.fail(f, "is a provider's key; indent it under the provider's name")
	case strings.HasPrefix(f.text, "http://"), strings.HasPrefix(f.text, "https://"):
		r.fail(f, "a URL goes under the provider's name, as base_url: URL")
	case f.key == "v1":
		r.fail(f, "this name is taken by the /v1 routes")
	case !providerName.MatchString(f.key):
		r.fail(f, `a provider's name is part of a path: up to 64 letters, digits, ".", "_" and "-", starting with a letter or digit`)
	default:
		return true
	}
	return false
}

func (r *providerReader) readBaseURL(provider, given field, from preset) (base *url.URL) {
	var err error
	source := provider
	switch {
	case given.text != "":
		source = given
		base, err = parseBaseURL(given.text)
	case from.name != "":
		base, err = from.baseURL(r.getenv)
	default:
		err = fmt.Errorf("needs base_url or preset, or a preset's name; %s", suggest(provider.key, presetNames()))
	}
	if err != nil {
		r.fail(source, "%v", err)
	}
	return base
}

// readModels reads a list of patterns, or one alone.
func (r *providerReader) readModels(f field) (patterns []string) {
	items := []field{f}
	if f.kind == list {
		items = f.children
	}
	read := r.single(func(item field) {
		switch {
		case item.text == "":
			r.fail(item, "a pattern cannot be empty")
		case strings.Contains(item.text, ","):
			r.reject(item, `write several patterns as a list, such as ["gpt-*", "o3*"]`)
		default:
			patterns = append(patterns, item.text)
		}
	})
	for _, item := range items {
		item.path = f.path
		read(item)
	}
	return patterns
}

func (r *providerReader) readReasons(f field) normalize.Vocabulary {
	words := normalize.Vocabulary{}
	for _, pair := range r.pairs(f) {
		word := strings.ToLower(pair.key)
		if _, seen := words[word]; seen {
			r.fail(pair, "is already mapped; words match without regard to case")
		} else if word == "" {
			r.fail(pair, "an empty word means no reason, and cannot be mapped")
		}
		r.oneOf(func(name string) { words[word], _ = normalize.ClassNamed(name) },
			normalize.Stop.String(), normalize.Length.String(), normalize.ToolCalls.String(),
			normalize.ContentFilter.String(), normalize.Other.String())(pair)
	}
	return words
}
