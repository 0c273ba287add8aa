package config

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// A fieldReader reads the kinds of value that keys have, and reports those that are bad.
type fieldReader struct{ *report }

// keys are the keys of one mapping, each with the function that reads its value.
type keys map[string]func(field)

// section reads a mapping whose keys are fixed. A null value is like no key.
func (r fieldReader) section(f field, known keys) {
	for _, child := range r.pairs(f) {
		read, ok := known[child.key]
		switch {
		case !ok:
			// The value is not repeated: the unknown key may be api_key, with a secret.
			r.fail(field{path: f.path, line: child.line}, "unknown key %s; %s",
				quote(child.key), suggest(child.key, slices.Sorted(maps.Keys(known))))
		case child.kind != null:
			read(child)
		}
	}
}

// pairs returns the fields of a mapping, in file order.
func (r fieldReader) pairs(f field) []field {
	switch f.kind {
	case list:
		r.fail(f, `expected "key: value" pairs, found a list`)
		return nil
	case scalar:
		r.fail(f, `expected "key: value" pairs, found a single value; each colon needs a space after it`)
		return nil
	case null, mapping:
	}
	children := slices.Clone(f.children)
	for i, child := range children {
		name := child.key
		if name == "" || len(name) > maxQuoted || strings.ContainsFunc(name, unicode.IsControl) {
			name = quote(name)
		}
		children[i].path = strings.TrimPrefix(f.path+"."+name, ".")
	}
	return children
}

// single wraps a function that reads a scalar.
func (r fieldReader) single(read func(field)) func(field) {
	return func(f field) {
		switch f.kind {
		case scalar:
			read(f)
		case list:
			r.fail(f, "expected a single value, found a list; quote text that starts with [")
		case mapping:
			r.fail(f, `expected a single value, found "key: value" pairs; quote text that holds a colon or braces`)
		case null:
			r.fail(f, "expected a value, found none")
		}
	}
}

// keep saves a scalar that is checked later, together with other keys.
func (r fieldReader) keep(to *field) func(field) {
	return r.single(func(f field) { *to = f })
}

// text reads any text of at most limit bytes.
func (r fieldReader) text(to *string, limit int) func(field) {
	return r.single(func(f field) {
		if len(f.text) > limit {
			r.fail(f, "has %d bytes, and may have at most %d", len(f.text), limit)
			return
		}
		*to = f.text
	})
}

// optionalBoolean is like boolean, for a key whose default is not known yet.
func (r fieldReader) optionalBoolean(to **bool) func(field) {
	return func(f field) {
		*to = new(bool)
		r.boolean(*to)(f)
	}
}

func (r fieldReader) boolean(to *bool) func(field) {
	return r.single(func(f field) {
		switch strings.ToLower(f.text) {
		case "true", "yes", "on":
			*to = true
		case "false", "no", "off":
			*to = false
		default:
			r.reject(f, "must be true or false")
		}
	})
}

// oneOf reads one of a few lower-case words, without regard to case.
func (r fieldReader) oneOf(set func(string), words ...string) func(field) {
	return r.single(func(f field) {
		if word := strings.ToLower(f.text); slices.Contains(words, word) {
			set(word)
			return
		}
		last := len(words) - 1
		r.reject(f, "must be %s or %s", strings.Join(words[:last], ", "), words[last])
	})
}

func (r fieldReader) count(to *int) func(field) { return r.countUpTo(to, math.MaxInt32) }

func (r fieldReader) countUpTo(to *int, most int64) func(field) {
	return r.single(func(f field) {
		n, err := strconv.ParseInt(strings.ReplaceAll(f.text, "_", ""), 10, 0)
		if err != nil || n < 1 || n > most {
			r.reject(f, "must be a whole number from 1 to %d, with no unit", most)
			return
		}
		*to = int(n)
	})
}

// maxDuration keeps a duration, added to the time of day, far from overflow.
const maxDuration = 365 * 24 * time.Hour

func (r fieldReader) duration(to *time.Duration, least time.Duration) func(field) {
	return r.single(func(f field) {
		d, err := time.ParseDuration(f.text)
		_, unitErr := time.ParseDuration(f.text + "s")
		switch {
		case err != nil && unitErr == nil:
			r.reject(f, "needs a unit, such as %ss", f.text)
		case err != nil:
			r.reject(f, "not a duration, such as 500ms, 30s, 10m or 24h")
		case d < least:
			r.reject(f, "must be at least %v", least)
		case d > maxDuration:
			r.reject(f, "must be at most a year (8760h)")
		default:
			*to = d
		}
	})
}
