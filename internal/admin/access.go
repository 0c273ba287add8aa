package admin

import (
	"encoding/base64"
	"net/url"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/config"
)

// admit reports whether a request may use the operator's routes. If not, it answers it.
func (h *Handler) admit(ctx *fasthttp.RequestCtx) bool {
	host, keys := string(ctx.Request.Header.Host()), h.Keys()
	switch {
	case hasForeignOrigin(&ctx.Request.Header, host):
		// A browser sends a Basic password by itself, so a key does not show who wrote the request.
		refuse(ctx, fasthttp.StatusForbidden, "origin_forbidden", "the admin routes do not answer a page from another origin")
	case len(keys) > 0 && !config.IsOneOf(keys, keyIn(string(ctx.Request.Header.Peek(fasthttp.HeaderAuthorization)))):
		ctx.Response.Header.Set(fasthttp.HeaderWWWAuthenticate, `Basic realm="finishline", charset="UTF-8"`)
		refuse(ctx, fasthttp.StatusUnauthorized, "invalid_admin_key", "this route needs one of the keys in admin_keys_env, as a Bearer token or a Basic password")
	case len(keys) == 0 && !h.Loopback:
		refuse(ctx, fasthttp.StatusForbidden, "admin_keys_required", "admin_listen is not a loopback address, so this route needs admin_keys_env to be set")
	case len(keys) == 0 && !config.IsLoopbackName((&url.URL{Host: host}).Hostname()):
		// Any other name may be one that a web page has pointed at this machine.
		refuse(ctx, fasthttp.StatusForbidden, "admin_keys_required", "without admin_keys_env, this route answers only to localhost or a loopback address as the Host")
	default:
		return true
	}
	return false
}

// hasForeignOrigin allows either scheme, since a gateway in front may have ended TLS.
func hasForeignOrigin(header *fasthttp.RequestHeader, host string) bool {
	for _, value := range header.PeekAll(fasthttp.HeaderOrigin) {
		if origin := string(value); !strings.EqualFold(origin, "http://"+host) && !strings.EqualFold(origin, "https://"+host) {
			return true
		}
	}
	return false
}

// keyIn returns the key in an Authorization header, or "".
func keyIn(authorization string) string {
	scheme, value, _ := strings.Cut(authorization, " ")
	value = strings.TrimSpace(value)
	if strings.EqualFold(scheme, "Bearer") {
		return value
	}
	pair, err := base64.StdEncoding.DecodeString(value)
	if err != nil || !strings.EqualFold(scheme, "Basic") {
		return ""
	}
	_, password, _ := strings.Cut(string(pair), ":")
	return password
}
