package config

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/request"
)

// Provider is a server that calls are relayed to. Load and Parse make them.
type Provider struct {
	call.Provider // its Recover is the top level's, with the provider's own keys in their place
	BaseURL       *url.URL

	// KeyEnv names the variable that holds the key to lend; "" relays the
	// caller's. Key is its value, and is "" if the variable is not set.
	KeyEnv, Key     string
	KeyHeader       string // where a lent key always goes; "" for each API's own header
	NativeKeyHeader string // where it goes on an uninspected route whose Target is Native

	Models    []string
	Observe   bool // calls are judged, and pass unchanged
	Fallbacks []Fallback

	layout             layout
	base, root, native Target // with every field set but Rest
}

// Target is where one request goes.
type Target struct {
	Origin       string // "https://host:port", always with the port
	Host         string // the Host header
	Prefix, Rest string // the raw path is Prefix + Rest, and is never empty
	Query        string // base_url's own query, if any
	Native       bool   // the route is of the provider's own API, not its OpenAI-compatible one
}

// Target returns the destination of a request. Rest is the raw path after
// /NAME, or a whole path that starts with /v1, without the query.
func (p *Provider) Target(rest string) Target {
	t, l := p.base, &p.layout
	switch {
	case l.path != "" && l.path != "/v1" && under(rest, l.path):
		t = p.root // the caller spelled out the path, as Groq's SDK does
	case l.isNative(rest):
		t = p.native
	case under(rest, "/v1") && (t.Prefix != "" || l.unversionedChat && rest == "/v1/chat/completions"):
		rest = rest[len("/v1"):]
	}
	if l.onlyChatIsCompatible {
		t.Native = !strings.HasSuffix(rest, "/chat/completions")
	}
	t.Rest = rest
	if t.Prefix == "" && rest == "" {
		t.Rest = "/"
	}
	return t
}

// Origins returns every Origin that Target can give.
func (p *Provider) Origins() []string {
	return slices.Compact([]string{p.base.Origin, p.native.Origin})
}

// A layout says where a preset's routes lie beside its base URL.
type layout struct {
	path                 string   // the path of the OpenAI-compatible API
	native               []string // paths from the server's root that belong to its own API
	nativeExactly        string   // one more, without the paths below it
	nativeMethods        bool     // /v1/models/NAME:METHOD belongs to its own API too
	nativeHost           string   // where native routes go, if not to the preset's own host
	onlyChatIsCompatible bool     // both APIs share one path, and all but chat is native
	unversionedChat      bool     // the preset's own host has chat at its root only
}

func (l *layout) isNative(rest string) bool {
	return slices.ContainsFunc(l.native, func(prefix string) bool { return under(rest, prefix) }) ||
		l.nativeExactly != "" && strings.TrimSuffix(rest, "/") == l.nativeExactly ||
		l.nativeMethods && under(rest, "/v1/models") && strings.Contains(rest, ":")
}

// rootOf returns what a gateway has put before the provider's own paths in base.
func (l *layout) rootOf(base string) string {
	if root, ok := strings.CutSuffix(base, l.path); ok && l.path != "" {
		return root
	}
	end := len(base)
	for _, prefix := range l.native {
		if i := strings.LastIndex(base+"/", prefix+"/"); i >= 0 {
			end = min(end, i)
		}
	}
	if end < len(base) {
		return base[:end]
	}
	return strings.TrimSuffix(base, "/v1")
}

// under reports whether path is dir or lies below it.
func under(path, dir string) bool {
	return strings.HasPrefix(path, dir) && (len(path) == len(dir) || path[len(dir)] == '/')
}

// newProvider returns a provider at base, with what its preset knows.
// The zero preset is none.
func newProvider(name string, from preset, base *url.URL) *Provider {
	p := &Provider{BaseURL: base, KeyHeader: from.keyHeader, NativeKeyHeader: from.nativeKeyHeader, layout: from.layout}
	p.Name, p.Preset, p.AskUsage = name, from.name, !from.noUsageOption
	p.StoresNothing = from.keyless
	p.CapField = request.CapField{Name: from.capField, Only: from.onlyCapField}
	p.PrefillChat, p.TrimsPrefill = from.prefillsChat, slices.Contains([]string{"anthropic", "bedrock", "vertex", "vllm"}, from.name)
	p.base = Target{
		Origin: origin(base),
		Host:   base.Host,
		Prefix: strings.TrimRight(base.EscapedPath(), "/"),
		Query:  base.RawQuery,
	}
	ownHost := base.Scheme+"://"+base.Host == from.server
	p.root = p.base
	p.root.Prefix = p.layout.rootOf(p.base.Prefix)
	if ownHost && base.Scheme == "https" {
		p.root.Prefix = "" // the vendor's own host has no gateway's prefix
	}
	p.native = p.root
	p.native.Native = true

	if host := p.layout.nativeHost; ownHost && host != "" {
		p.native.Origin, p.native.Host = origin(&url.URL{Scheme: base.Scheme, Host: host}), host
	}
	p.layout.unversionedChat = p.layout.unversionedChat && ownHost
	return p
}

func origin(u *url.URL) string {
	port := "80"
	if u.Scheme == "https" {
		port = "443"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}
