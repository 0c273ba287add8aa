package proxy

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"go.uber.org/zap"
)

// noteUnenforced reports a limit header on a POST that is not inspected, where it has no effect.
func (r *request) noteUnenforced(p *provider, path string) {
	at := slices.IndexFunc(r.fields, func(f field) bool { return f.kind == proxyHeader && isLimitHeader(f.name) })
	if at < 0 {
		return
	}
	p.metrics.Unenforced()
	route := routeOf(path)
	if added, last := r.server.unenforced.add(p.Name + " " + route); added {
		r.server.log.Warn("a limit does not apply to a route that is not inspected",
			zap.String("provider", p.Name), zap.String("route", route), zap.Bool("last_logged", last))
	}
}

// A route's own segments are words and versions. Anything else may be an id.
var routeWord = regexp.MustCompile(`^([a-z_-]{0,24}|[a-z]{1,16}([A-Z][a-z]{2,16}){1,3}|v\d[a-z\d]{0,8})$`)

// routeOf returns the start of a path, with "*" in place of its ids.
func routeOf(path string) string {
	const maxSegments = 12
	var segments []string
	for segment := range strings.SplitSeq(path, "/") {
		if len(segments) == maxSegments {
			break
		}
		name, method, _ := strings.Cut(segment, ":") // as in Google's models/NAME:embedContent
		if !routeWord.MatchString(name) {
			name = "*"
		}
		if method != "" && routeWord.MatchString(method) {
			name += ":" + method
		}
		segments = append(segments, name)
	}
	return strings.Join(segments, "/")
}

// maxLoggedRoutes bounds a [routeSet]: callers choose the paths.
const maxLoggedRoutes = 256

// routeSet holds the routes that have been logged. It is safe for concurrent use.
type routeSet struct {
	mu     sync.Mutex
	routes map[string]bool
}

// add adds a route if it is new and there is room. last says that it took the last place.
func (s *routeSet) add(route string) (added, last bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.routes[route] || len(s.routes) == maxLoggedRoutes {
		return false, false
	}
	if s.routes == nil {
		s.routes = map[string]bool{}
	}
	s.routes[route] = true
	return true, len(s.routes) == maxLoggedRoutes
}
