package request

import (
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// Tools is every tool that a request describes, whatever its tool_choice. It points into the request's bytes.
type Tools struct {
	// Open says that the model may know of other tools, so that no name is wrong.
	Open bool

	names  []string
	byName map[string]jsonscan.Value // an absent value for a name that several tools have
}

// Tools reads the request's tools.
func (r *Request) Tools(effects *Effects) *Tools {
	t := &Tools{Open: effects.NamesState || effects.MayAct, byName: map[string]jsonscan.Value{}}
	t.add(r.tools, true)
	if text := r.transcript.Raw; strings.Contains(text, `"additional_tools"`) {
		for _, item := range r.transcript.Items() {
			if item.Get("type").Text() == "additional_tools" {
				t.add(item.Member("tools"), true)
			}
		}
	}
	// These bring tools in the middle of a transcript.
	for _, kind := range [...]string{`"tool_search_output"`, `"tool_addition"`, `"tool_reference"`} {
		t.Open = t.Open || strings.Contains(r.transcript.Raw, kind)
	}
	t.Open = t.Open || len(t.names) == 0
	return t
}

func (t *Tools) add(tools jsonscan.Value, topLevel bool) {
	for _, tool := range tools.Items() {
		named, kind := nameAndType(tool)
		if !named.Exists() {
			named = tool.Get("custom.name")
		}
		name := named.Text()
		t.Open = t.Open || kind != "" && kind != "function" && kind != "custom" || name == ""
		if kind == "namespace" && topLevel {
			t.add(tool.Member("tools"), false)
			continue
		}
		if _, twice := t.byName[name]; twice {
			tool = jsonscan.Value{}
		} else {
			t.names = append(t.names, name)
		}
		t.byName[name] = tool
	}
}

// Find returns the schema of a tool's parameters, or "" if that is not known.
func (t *Tools) Find(name string) (schema string, offered bool) {
	tool, offered := t.byName[name]
	return schemaOf(tool).Raw, offered
}

// Names lists the tools on one line.
func (t *Tools) Names() string { return strings.Join(strings.Fields(strings.Join(t.names, ", ")), " ") }
