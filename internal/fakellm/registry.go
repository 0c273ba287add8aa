package fakellm

import (
	"net/http"
	"strconv"
	"sync"
)

// ScriptHeader is the request header by which a Registry picks a script.
const ScriptHeader = "X-Fake-Script"

// A Registry holds scripts by name. The zero Registry is empty, and safe for
// concurrent use. Pass its Choose method to Start.
type Registry struct {
	mu      sync.Mutex
	scripts map[string][]Script
	added   int
}

// Set names one or more scripts. Requests get them in order, and the last one
// from then on.
func (g *Registry) Set(name string, first Script, rest ...Script) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.scripts == nil {
		g.scripts = make(map[string][]Script)
	}
	g.scripts[name] = append([]Script{first}, rest...)
}

// Add is like Set under a new name, which it returns.
func (g *Registry) Add(first Script, rest ...Script) string {
	g.mu.Lock()
	g.added++
	name := "script-" + strconv.Itoa(g.added)
	g.mu.Unlock()
	g.Set(name, first, rest...)
	return name
}

// Choose returns the script named by the request's ScriptHeader, or a 404. A
// request without the header gets the script whose name is empty.
func (g *Registry) Choose(r *Request) Script {
	name := r.Header.Get(ScriptHeader)
	g.mu.Lock()
	defer g.mu.Unlock()
	scripts := g.scripts[name]
	if len(scripts) == 0 {
		body := `{"error":{"message":` + Quote("no script is named "+strconv.Quote(name)) + `,"type":"invalid_request_error"}}`
		return Script{Status: http.StatusNotFound, ContentType: JSON, Parts: [][]byte{[]byte(body)}, Sized: true}
	}
	if len(scripts) > 1 {
		g.scripts[name] = scripts[1:]
	}
	return scripts[0]
}
