package proxy

import (
	"cmp"
	"crypto/subtle"
	"net/url"
	"strings"

	"github.com/finishline/finishline/internal/store"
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

func (c *call) isClientKey(key string) bool {
	found := 0
	for _, known := range c.settings.ClientKeys {
		found |= subtle.ConstantTimeCompare([]byte(known), []byte(key))
	}
	return found == 1
}

// authenticate finds the caller's key, which owns what the call records, and
// reports whether it is one that the proxy accepts.
func (c *call) authenticate() bool {
	open := len(c.settings.ClientKeys) == 0
	for i := range c.fields {
		if f := &c.fields[i]; f.kind == credential {
			if key := keyIn(f); key != "" && (open || c.isClientKey(key)) {
				c.asked.keyHeader = f.name
				return c.own(key)
			}
		}
	}
	for part := range strings.SplitSeq(c.query, "&") {
		if key, ok := queryKey(part); ok && (open || c.isClientKey(key)) {
			return c.own(key)
		}
	}
	return open && c.own("")
}

func (c *call) own(key string) bool {
	if c.ownerKey == nil || string(c.ownerKey) != key {
		c.ownerKey = append(c.ownerKey[:0:cap(c.ownerKey)], key...)
		c.owner = store.OwnerOf(c.ownerKey)
	}
	return true
}

// withholds reports whether a key of the caller's must not reach the provider.
func (c *call) withholds(key string) bool {
	return c.provider.KeyEnv != "" || c.isClientKey(key)
}

// appendQuery appends the base URL's query and the request's, less any key that
// is withheld.
func (c *call) appendQuery(dst []byte) []byte {
	separator := byte('?')
	if c.target.Query != "" {
		dst, separator = append(append(dst, separator), c.target.Query...), '&'
	}
	if !c.hasQuery || c.query == "" && separator == '&' {
		return dst
	}
	for part := range strings.SplitSeq(c.query, "&") {
		if key, ok := queryKey(part); !ok || !c.withholds(key) {
			dst, separator = append(append(dst, separator), part...), '&'
		}
	}
	return dst
}

// appendLentKey appends the header with the proxy's own key, if it lends one.
func (c *call) appendLentKey(dst []byte) []byte {
	p := c.provider
	if p.KeyEnv == "" {
		return dst
	}
	header := c.request.KeyHeader
	if c.api == nil {
		// The API is not known, but the caller's SDK knows where its key goes.
		if header = c.asked.keyHeader; c.target.Native {
			header = cmp.Or(p.NativeKeyHeader, header)
		}
	}
	if header = cmp.Or(p.KeyHeader, header); header == "" || strings.EqualFold(header, "Authorization") {
		dst = append(dst, "Authorization: Bearer "...)
	} else {
		dst = append(append(dst, header...), ": "...)
	}
	return append(append(dst, p.Key...), "\r\n"...)
}
