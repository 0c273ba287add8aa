package request

import (
	"cmp"
	"hash/maphash"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/markup"
)

// Offer is the tools that a request lets the model call. It keeps only hashes of
// their names, and so outlives the request's bytes, unless it is asked for their schemas.
type Offer struct {
	names []uint64
	tools []jsonscan.Value // by position in names; none unless asked for

	// The request's transcript, until it has been searched for markup.
	transcript jsonscan.Value
	speaker    func(jsonscan.Value) speaker
	quoted     bool // the search found some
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

// Read replaces o with the tools of a request that its tool_choice allows.
func (o *Offer) Read(r *Request, withSchemas bool) {
	o.Reset()
	if allowed, all := allowedBy(r.toolChoice); all || len(allowed) > 0 {
		o.add(r.tools, allowed, withSchemas, true)
		o.transcript, o.speaker = r.transcript, r.speaker
	}
}

// allowedBy returns the names of the tools that a tool_choice allows, unless it allows all.
func allowedBy(choice jsonscan.Value) (names []string, all bool) {
	switch kind := cmp.Or(choice.Text(), choice.Get("type").Text()); {
	case kind == "auto", kind == "any", kind == "required", !choice.Filled():
		return nil, true
	case kind == "allowed_tools":
		for _, tool := range cmp.Or(choice.Get("allowed_tools.tools"), choice.Get("tools")).Items() {
			names = append(names, toolName(tool).Text())
		}
	case toolName(choice).IsString():
		names = append(names, toolName(choice).Text())
	}
	return names, false
}

// HasTools reports whether the request may describe tools.
func (r *Request) HasTools() bool { return r.tools.Exists() || r.toolsInInput }

// ForcesCall reports whether the request demands that the model call one of its tools.
func (r *Request) ForcesCall() bool {
	choice := r.toolChoice
	if !choice.Exists() || !r.tools.Exists() {
		return r.forcesCall
	}
	mode := cmp.Or(choice.Text(), choice.Get("allowed_tools.mode").Text(), choice.Get("mode").Text(), choice.Get("type").Text())
	return strings.EqualFold(mode, "required") || mode == "any" || mode != "auto" && mode != "none" && toolName(choice).IsString()
}

// toolName returns the name of a tool, or of the tool that a tool_choice names.
func toolName(tool jsonscan.Value) jsonscan.Value {
	name, _ := nameAndType(tool)
	return name
}

// nameAndType reads a tool in one walk. Agents send dozens with each request, and gjson is slow over their descriptions.
func nameAndType(tool jsonscan.Value) (name jsonscan.Value, kind string) {
	var inner jsonscan.Value
	tool.Each(func(key string, v jsonscan.Value) {
		switch key {
		case "name":
			name = v
		case "function":
			inner = v.Get("name") // gjson stops there, before the schema
		case "type":
			kind = v.Text()
		}
	})
	return cmp.Or(inner, name), kind
}

// MayBeQuoting reports whether a user or a tool has shown the model call markup. Markup
// in the answer may then be a quotation, and to run it would let any web page call a tool.
func (o *Offer) MayBeQuoting() bool {
	for text := range foreignTexts(o.transcript, o.speaker) {
		o.quoted = o.quoted || markup.Occurs(text)
	}
	o.transcript = jsonscan.Value{}
	return o.quoted
}

// Detach lets o outlive the request's bytes, if it has no schemas.
func (o *Offer) Detach() {
	if o.Any() && markup.MayOccur(o.transcript.Raw) {
		o.MayBeQuoting()
	}
	o.transcript = jsonscan.Value{}
}

// Reset empties o.
func (o *Offer) Reset() {
	const maxKept = 256
	if cap(o.names) > maxKept {
		o.names, o.tools = nil, nil
	}
	clear(o.tools)
	*o = Offer{names: o.names[:0], tools: o.tools[:0]}
}

func (o *Offer) add(tools jsonscan.Value, only []string, withSchemas, topLevel bool) {
	for _, tool := range tools.Items() {
		name, kind := nameAndType(tool)
		if topLevel && kind == "namespace" { // Responses groups tools so
			o.add(tool.Member("tools"), only, withSchemas, false)
			continue
		}
		if !name.IsString() || only != nil && !slices.Contains(only, name.Text()) {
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
	return cmp.Or(tool.Member("parameters"), tool.Member("input_schema"))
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

var seed = maphash.MakeSeed()
