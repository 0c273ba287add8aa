package config

import (
	"crypto/subtle"
	"regexp"
	"strings"
	"unicode"
)

var (
	variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)
	// Many keys are valid variable names, but no sensible name has so long a word.
	keyLike = regexp.MustCompile(`[A-Za-z0-9]{24}|^AIza`)
)

// readSecret returns the value of the variable that f names. Its messages never
// repeat what may be a key.
func readSecret(r *report, f field, getenv func(string) string) (value string, ok bool) {
	if strings.HasPrefix(f.text, "$") {
		r.fail(f, "must be the bare name of an environment variable, without $ or braces")
		return "", false
	}
	value = strings.TrimSpace(getenv(f.text))
	if !variableName.MatchString(f.text) || value == "" && keyLike.MatchString(f.text) {
		r.fail(f, "must be the name of an environment variable, not a key (the value is not shown)")
		return "", false
	}
	return value, true
}

func (r *providerReader) readLentKey(p *Provider, f field) {
	key, ok := readSecret(r.report, f, r.getenv)
	switch {
	case !ok:
		return
	case key == "":
		r.warn(f, "%s is not set, so calls to this provider get 401", f.text)
	case strings.ContainsFunc(key, unicode.IsControl):
		r.fail(f, "the value of %s has a line break or control character, so it cannot go in a header", f.text)
	}
	p.KeyEnv, p.Key = f.text, key
}

// readKeyList returns the variable that f names, and the keys in it.
func (r *reader) readKeyList(f field) (variable string, keys []string) {
	if f.text == "" {
		return "", nil
	}
	value, ok := readSecret(r.report, f, r.getenv)
	if !ok {
		return "", nil
	}
	for part := range strings.SplitSeq(value, ",") {
		key := strings.TrimSpace(part)
		if key == "" {
			continue
		}
		keys = append(keys, key)
		// A gap may be meant as part of one key or as the end of it, and a wrong guess is not safe.
		if strings.ContainsFunc(key, isGap) {
			r.fail(f, "key %d in %s has a space, line break or control character in it; only commas separate keys", len(keys), f.text)
		}
	}
	switch {
	case len(keys) > 0:
	case r.overrides.CheckOnly:
		r.warn(f, "%s holds no keys here; the proxy will not start without them", f.text)
	default:
		r.fail(f, "%s holds no keys; set it to one or more, separated by commas", f.text)
	}
	return f.text, keys
}

func isGap(c rune) bool { return unicode.IsSpace(c) || unicode.IsControl(c) }

// guardLentKeys refuses to lend a key to whoever can reach the listener.
func (r *reader) guardLentKeys(listen field) {
	if isLoopback(r.config.Listen) {
		return
	}
	for _, p := range r.config.Providers {
		if p.KeyEnv != "" {
			r.reject(listen, "anyone who can reach this address could spend the key that provider %s lends; set client_keys_env, or listen on 127.0.0.1", p.Name)
			return
		}
	}
}

// IsOneOf reports whether key is among keys, in a time that does not show which it resembles.
func IsOneOf(keys []string, key string) bool {
	found := 0
	for _, known := range keys {
		found |= subtle.ConstantTimeCompare([]byte(known), []byte(key))
	}
	return found == 1
}
