package proxy

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unsafe"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
)

// separators undoes the escapes that could hide what a path means.
var separators = strings.NewReplacer("%2e", ".", "%2E", ".", "%2f", "/", "%2F", "/", "%5c", "/", "%5C", "/", `\`, "/")

// view returns b as a string that is valid only while b is unchanged.
func view(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }

// route decides what a request is, and serves it. It works on the raw path,
// which is also what is sent on.
func (r *request) route() {
	r.path, r.query, r.hasQuery = strings.Cut(view(r.ctx.Request.Header.RequestURI()), "?")
	r.readFields()
	name, _, _ := strings.Cut(strings.TrimPrefix(r.path, "/"), "/")
	var named *provider
	rest := r.path
	if name != "v1" && strings.HasPrefix(rest, "/") {
		named, rest = r.settings.providers[name], rest[1+len(name):]
	}
	if r.ctx.IsPost() {
		r.api = findAPI(named, rest)
	}
	switch control, isControl := controlPath(rest); {
	case !r.authenticate():
		r.refuse(fasthttp.StatusUnauthorized, "invalid_client_key", "this proxy needs one of its client keys, sent where the SDK sends its API key")
	case !strings.HasPrefix(r.path, "/") || climbs(r.path):
		r.refuse(fasthttp.StatusBadRequest, "invalid_path", `the path must start with "/" and have no ".." segment`)
	case name != "v1" && named == nil:
		r.refuseName(name)
	case isControl:
		r.api = nil
		r.control(control)
	case r.ctx.IsGet() && slices.ContainsFunc(r.fields, asksForWebSocket):
		// On this status, clients that can do without one use HTTP at once.
		r.refuse(fasthttp.StatusUpgradeRequired, "websocket_unsupported", "this proxy does not relay WebSockets; use HTTP")
	case r.api != nil:
		r.inspect(named, rest)
	default:
		r.pass(named, rest)
	}
}

func (r *request) refuseName(name string) {
	r.refuse(fasthttp.StatusNotFound, "unknown_provider", fmt.Sprintf("no provider is named %.100q; a path starts with /v1 or with one of: %s",
		name, strings.Join(slices.Sorted(maps.Keys(r.settings.providers)), ", ")))
}

func asksForWebSocket(f field) bool {
	return f.kind == hopByHop && strings.EqualFold(f.name, "Upgrade") && strings.Contains(strings.ToLower(f.value), "websocket")
}

// findAPI returns the API that a POST calls, or nil.
func findAPI(named *provider, rest string) *dialect.API {
	if api := dialect.ForPath(rest); api != nil {
		return api
	}
	// Part of an API's path may be in the base URL, as in https://host/v2 and /chat.
	if named != nil {
		target := named.Target(rest)
		rest = target.Prefix + target.Rest
	}
	return call.FindAPI(rest)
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

// choose returns the provider that the path has named, or else the model's. If
// there is none that the request may use, it refuses the request and returns nil.
func (r *request) choose(p *provider, model string) *provider {
	if p == nil {
		routed := r.settings.Route(model)
		if routed == nil {
			r.refuse(fasthttp.StatusNotFound, "unknown_provider",
				fmt.Sprintf("no provider's models match %.100q, and there is no default_provider", model))
			return nil
		}
		p = r.settings.providers[routed.Name]
	}
	if p.KeyEnv != "" && r.refusesOrigin() {
		return nil
	}
	return p
}
