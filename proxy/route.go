package proxy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/dialect"
)

// These undo the escapes that could hide what a path means.
var (
	colons     = strings.NewReplacer("%3A", ":", "%3a", ":")
	separators = strings.NewReplacer("%2e", ".", "%2E", ".", "%2f", "/", "%2F", "/", "%5c", "/", "%5C", "/", `\`, "/")
)

// view returns b as a string that is valid only while b is unchanged.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// route decides what a request is, and serves it. It works on the raw path,
// which is also what is sent on.
func (c *call) route() {
	c.path, c.query, c.hasQuery = strings.Cut(view(c.ctx.Request.Header.RequestURI()), "?")
	c.readHeaders()
	name, _, _ := strings.Cut(strings.TrimPrefix(c.path, "/"), "/")
	rest := c.path
	if name != "v1" && strings.HasPrefix(rest, "/") {
		c.provider, rest = c.settings.providers[name], rest[1+len(name):]
	}
	if c.ctx.IsPost() {
		c.api = c.findAPI(rest)
	}
	switch control, isControl := controlPath(rest); {
	case !c.authenticate():
		c.refuse(fasthttp.StatusUnauthorized, "invalid_client_key", "this proxy needs one of its client keys, sent where the SDK sends its API key")
	case !strings.HasPrefix(c.path, "/") || climbs(c.path):
		c.refuse(fasthttp.StatusBadRequest, "invalid_path", `the path must start with "/" and have no ".." segment`)
	case name != "v1" && c.provider == nil:
		c.refuse(fasthttp.StatusNotFound, "unknown_provider", fmt.Sprintf("no provider is named %.100q; a path starts with /v1 or with one of: %s",
			name, strings.Join(slices.Sorted(maps.Keys(c.settings.providers)), ", ")))
	case isControl:
		c.api = nil
		c.control(control)
	case c.api != nil:
		c.inspect(rest)
	default:
		c.pass(rest)
	}
}

// findAPI returns the API that a POST calls, or nil.
func (c *call) findAPI(rest string) *dialect.API {
	if api := dialect.ForPath(rest); api != nil {
		return api
	}
	// Part of an API's path may be in the base URL, as in https://host/v2 and /chat.
	if c.provider != nil {
		target := c.provider.Target(rest)
		rest = target.Prefix + target.Rest
	}
	return dialect.ForPath(colons.Replace(rest))
}

// climbs reports whether a server could take a segment of the path as "..".
func climbs(path string) bool {
	if !strings.Contains(path, "..") && !strings.Contains(path, "%") {
		return false
	}
	for segment := range strings.SplitSeq(separators.Replace(path), "/") {
		if name, _, _ := strings.Cut(segment, ";"); name == ".." {
			return true
		}
	}
	return false
}

// choose fixes the provider and the target, or refuses the request.
func (c *call) choose(rest, model string) bool {
	if c.provider == nil {
		chosen := c.settings.Route(model)
		if chosen == nil {
			c.refuse(fasthttp.StatusNotFound, "unknown_provider",
				fmt.Sprintf("no provider's models match %.100q, and there is no default_provider", model))
			return false
		}
		c.provider = c.settings.providers[chosen.Name]
	}
	c.target = c.provider.Target(rest)
	return c.provider.KeyEnv == "" || !c.refusesOrigin()
}

// refusesOrigin refuses a web page's request, unless client keys guard the proxy.
func (c *call) refusesOrigin() bool {
	refused := c.asked.origin && len(c.settings.ClientKeys) == 0
	if refused {
		c.refuse(fasthttp.StatusForbidden, "origin_forbidden",
			"a request with an Origin header may not use the proxy's own key; set client_keys_env to serve browsers")
	}
	return refused
}
