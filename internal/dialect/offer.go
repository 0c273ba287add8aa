package dialect

import (
	"hash/maphash"
	"slices"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Offer is the tools that a request lets the model call. It keeps only hashes of
// their names, and so outlives the request's bytes, unless it is asked for their schemas.
type Offer struct {
	names []uint64
	tools []jsonscan.Value // by position in names; none unless asked for
}

// noteTools reads the members that offer tools, in the APIs whose calls can leak as text.
func (r *Request) noteTools(key string, v jsonscan.Value) {
	switch {
	case !v.Filled():
	case key == "tools", key == "functions" && !r.tools.Exists():
		r.tools, r.LegacyTools = v, key == "functions"
	case key == "tool_choice", key == "function_call":
		r.toolChoice = v
	}
}

// Read replaces o with the tools of a request.
func (o *Offer) Read(r *Request, withSchemas bool) {
	o.Reset()
	if r.toolChoice.Text() != "none" && r.toolChoice.Get("type").Text() != "none" {
		o.add(r.tools, withSchemas, true)
	}
}

// Reset empties o.
func (o *Offer) Reset() {
	const maxKept = 256
	if cap(o.names) > maxKept {
		o.names, o.tools = nil, nil
	}
	clear(o.tools)
	o.names, o.tools = o.names[:0], o.tools[:0]
}

func (o *Offer) add(tools jsonscan.Value, withSchemas, topLevel bool) {
	for _, tool := range tools.Items() {
		// gjson stops at the first match, and so does not walk the schema.
		name := tool.Get("function.name")
		if !name.Exists() {
			name = tool.Get("name")
		}
		if topLevel && tool.Get("type").Text() == "namespace" { // Responses groups tools so
			o.add(tool.Member("tools"), withSchemas, false)
			continue
		}
		if !name.IsString() {
			continue
		}
		o.names = append(o.names, maphash.String(seed, name.Text()))
		if withSchemas {
			o.tools = append(o.tools, tool)
		}
	}
}

func schemaOf(tool jsonscan.Value) jsonscan.Value {
	if function := tool.Member("function"); function.IsObject() {
		tool = function
	}
	return tool.Member("parameters")
}

// Any reports whether some tool is offered. A nil Offer has none.
func (o *Offer) Any() bool { return o != nil && len(o.names) > 0 }

// Find is a [markup.Tools].
func (o *Offer) Find(name string) (schema string, offered bool) {
	i := slices.Index(o.names, maphash.String(seed, name))
	if i >= 0 && len(o.tools) > 0 {
		schema = schemaOf(o.tools[i]).Raw
	}
	return schema, i >= 0
}
