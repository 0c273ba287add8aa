package proxy

import (
	"net/url"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/config"
)

// keyIn returns the key in a header that can carry one.
func keyIn(f *field) string {
	const scheme = "bearer "
	if len(f.value) > len(scheme) && strings.EqualFold(f.value[:len(scheme)], scheme) {
		return strings.TrimSpace(f.value[len(scheme):])
	}
	return f.value
}

// queryKey returns the value of a query's key parameter, if part is that.
func queryKey(part string) (string, bool) {
	value, ok := strings.CutPrefix(part, "key=")
	if decoded, err := url.QueryUnescape(value); ok && err == nil {
		value = decoded
	}
	return value, ok
}

func (s *settings) isClientKey(key string) bool { return config.IsOneOf(s.ClientKeys, key) }

// authenticate finds the caller's key, which owns what the call records, and
// reports whether it is one that the proxy accepts.
func (r *request) authenticate() bool {
	key, found := r.findKey()
	r.owner = r.conn.ownerOf(key)
	return found || len(r.settings.ClientKeys) == 0
}

func (r *request) findKey() (string, bool) {
	open := len(r.settings.ClientKeys) == 0
	for i := range r.fields {
		if f := &r.fields[i]; f.kind == credential {
			if key := keyIn(f); key != "" && (open || r.settings.isClientKey(key)) {
				r.keyHeader = f.name
				return key, true
			}
		}
	}
	for part := range strings.SplitSeq(r.query, "&") {
		if key, ok := queryKey(part); ok && (open || r.settings.isClientKey(key)) {
			return key, true
		}
	}
	return "", false
}

// refusesOrigin refuses a web page's request, unless client keys guard the proxy.
func (r *request) refusesOrigin() bool {
	refused := len(r.settings.ClientKeys) == 0 && slices.ContainsFunc(r.fields, func(f field) bool { return f.kind == origin })
	if refused {
		r.refuse(fasthttp.StatusForbidden, "origin_forbidden",
			"a request with an Origin header may not use the proxy's own key; set client_keys_env to serve browsers")
	}
	return refused
}
