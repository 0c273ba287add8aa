package proxy

import (
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/forward"
	"github.com/finishline/finishline/internal/http1"
)

var errWebPage = refuse(fasthttp.StatusForbidden, "origin_forbidden",
	"a request with an Origin header may not use the proxy's own key; set client_keys_env to serve browsers")

// findKey returns the caller's key, which owns what the call records, and reports whether the proxy accepts the caller.
func (r *inbound) findKey() (key string, accepted bool) {
	clientKeys := r.settings.ClientKeys
	open := len(clientKeys) == 0
	for i := range r.Fields {
		if f := &r.Fields[i]; f.Kind == http1.Credential {
			if key := forward.KeyIn(f); key != "" && (open || config.IsOneOf(clientKeys, key)) {
				r.keyHeader = f.Name
				return key, true
			}
		}
	}
	for part := range strings.SplitSeq(r.Query, "&") {
		if key, ok := forward.QueryKey(part); ok && (open || config.IsOneOf(clientKeys, key)) {
			return key, true
		}
	}
	return "", open
}

// fromAnyWebPage reports whether the request is a web page's, and no client keys guard the proxy.
// Such a request may not use a lent key.
func (r *inbound) fromAnyWebPage() bool {
	return len(r.settings.ClientKeys) == 0 && slices.ContainsFunc(r.Fields, func(f http1.Field) bool { return f.Kind == http1.Origin })
}
