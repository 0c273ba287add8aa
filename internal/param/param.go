// Package param reads which JSON types a tool's schema allows at each place in its arguments.
package param

import (
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxSubschemas bounds the schemas read for one parameter, since references can form a loop.
const maxSubschemas = 64

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// TypeOf returns the narrowest of JSON schema's types that value has.
func TypeOf(value gjson.Result) string {
	switch {
	case value.IsBool():
		return "boolean"
	case value.Type == gjson.Number && value.Num == math.Trunc(value.Num):
		return "integer"
	case value.Type == gjson.Number:
		return "number"
	case value.IsArray():
		return "array"
	case value.IsObject():
		return "object"
	case value.Type == gjson.String:
		return "string"
	}
	return "null"
}

// Place is what a schema allows for one value.
type Place struct {
	Types []string // none if the schema does not say
	Words []string // the strings that enum and const name

	root    string
	schemas []map[string]gjson.Result // its own, its alternatives, and those that they refer to
	members map[string]*Place
	byName  map[string][]gjson.Result
	items   *Place
}

// Root returns the place of the arguments as a whole.
func Root(schema string) *Place { return read(schema, gjson.Parse(schema)) }

func read(root string, queue ...gjson.Result) *Place {
	p := &Place{root: root}
	for i := 0; i < min(len(queue), maxSubschemas); i++ {
		keywords := queue[i].Map()
		p.schemas = append(p.schemas, keywords)
		for _, name := range keywords["type"].Array() {
			p.allow(strings.ToLower(name.Str))
		}
		if keywords["nullable"].Bool() && len(p.Types) > 0 {
			p.allow("null")
		}
		for _, value := range append(keywords["enum"].Array(), keywords["const"]) {
			if value.Type == gjson.String {
				p.Words = append(p.Words, value.Str)
			}
			if value.Exists() {
				p.allow(TypeOf(value))
			}
		}
		for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
			queue = append(queue, keywords[keyword].Array()...)
		}
		if pointer, local := strings.CutPrefix(keywords["$ref"].Str, "#/"); local {
			queue = append(queue, resolve(root, pointer))
		}
	}
	return p
}

// resolve returns the part of a schema that a JSON pointer names.
func resolve(root, pointer string) gjson.Result {
	part := gjson.Parse(root)
	for step := range strings.SplitSeq(pointer, "/") {
		part = part.Get(gjson.Escape(pointerEscapes.Replace(step)))
	}
	return part
}

func (p *Place) allow(typeName string) {
	if !slices.Contains(p.Types, typeName) {
		p.Types = append(p.Types, typeName)
	}
}

// Names reports whether the schema names this type among those that it allows.
func (p *Place) Names(typeName string) bool {
	return slices.Contains(p.Types, typeName) || typeName == "integer" && slices.Contains(p.Types, "number")
}

// Member returns the place of an object's member.
func (p *Place) Member(key string) *Place {
	if p.members == nil {
		p.members, p.byName = map[string]*Place{}, map[string][]gjson.Result{}
		for _, keywords := range p.schemas {
			for name, schema := range keywords["properties"].Map() {
				p.byName[name] = append(p.byName[name], schema)
			}
		}
	}
	if p.members[key] == nil {
		schemas := slices.Clip(p.byName[key])
		if schemas == nil {
			schemas = p.under("additionalProperties")
		}
		p.members[key] = read(p.root, schemas...)
	}
	return p.members[key]
}

// Items returns the place of an array's items.
func (p *Place) Items() *Place {
	if p.items == nil {
		p.items = read(p.root, p.under("items")...)
	}
	return p.items
}

// under returns what each of the place's schemas has under a keyword.
func (p *Place) under(keyword string) (schemas []gjson.Result) {
	for _, keywords := range p.schemas {
		schemas = append(schemas, keywords[keyword])
	}
	return schemas
}
