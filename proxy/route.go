package proxy

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/forward"
	"github.com/finishline/finishline/internal/http1"
)

// separators undoes the escapes that could hide what a path means.
var separators = strings.NewReplacer("%2e", ".", "%2E", ".", "%2f", "/", "%2F", "/", "%5c", "/", "%5C", "/", `\`, "/")

// route decides what a request is, and serves it. It works on the raw path, which is also
// what is sent on. An error is a refusal that has yet to be sent.
func (r *inbound) route(conn *callerConn) error {
	name, _, _ := strings.Cut(strings.TrimPrefix(r.Path, "/"), "/")
	var named *forward.Provider
	rest := r.Path
	if name != "v1" && strings.HasPrefix(rest, "/") {
		named, rest = r.settings.providers.Named[name], rest[1+len(name):]
	}
	if r.Ctx.IsPost() {
		r.api = findAPI(named, rest)
	}
	key, accepted := r.findKey()
	if command := r.server.options.Command; command != nil {
		key = command.Session // a session belongs to one key, and the command may use several
	}
	r.owner = conn.ownerOf(key)
	switch control, isControl := controlPath(rest); {
	case !accepted:
		return refuse(fasthttp.StatusUnauthorized, "invalid_client_key", "this proxy needs one of its client keys, sent where the SDK sends its API key")
	case !strings.HasPrefix(r.Path, "/") || climbs(r.Path):
		return refuse(fasthttp.StatusBadRequest, "invalid_path", `the path must start with "/" and have no ".." segment`)
	case name != "v1" && named == nil:
		return r.refuseName(name)
	case isControl:
		r.api = nil
		return r.control(control)
	case r.Ctx.IsGet() && slices.ContainsFunc(r.Fields, asksForWebSocket):
		// On this status, clients that can do without a WebSocket use HTTP at once.
		return refuse(fasthttp.StatusUpgradeRequired, "websocket_unsupported", "this proxy does not relay WebSockets; use HTTP")
	case r.api != nil:
		return r.inspect(named, rest)
	}
	return r.pass(named, rest)
}

func (r *inbound) refuseName(name string) error {
	return refuse(fasthttp.StatusNotFound, "unknown_provider", fmt.Sprintf("no provider is named %.100q; a path starts with /v1 or with one of: %s",
		name, strings.Join(slices.Sorted(maps.Keys(r.settings.providers.Named)), ", ")))
}

func asksForWebSocket(f http1.Field) bool {
	return f.Kind == http1.HopByHop && strings.EqualFold(f.Name, "Upgrade") && strings.Contains(strings.ToLower(f.Value), "websocket")
}

// findAPI returns the API that a POST calls, or nil.
func findAPI(named *forward.Provider, rest string) *dialect.API {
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

// choose returns the provider that the path has named, or else the model's, if the request may use it.
func (r *inbound) choose(p *forward.Provider, model string) (*forward.Provider, error) {
	if p == nil {
		routed := r.settings.Route(model)
		if routed == nil {
			return nil, refuse(fasthttp.StatusNotFound, "unknown_provider",
				fmt.Sprintf("no provider's models match %.100q, and there is no default_provider", model))
		}
		p = r.settings.providers.Named[routed.Name]
	}
	if p.LendsKey && r.fromAnyWebPage() {
		return nil, errWebPage
	}
	return p, nil
}
