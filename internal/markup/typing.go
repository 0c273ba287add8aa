package markup

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// maxSubschemas bounds the schemas read for one parameter, since references can form a loop.
const maxSubschemas = 64

// toolSchema is the JSON schema of a tool's parameters. It is read on first use.
type toolSchema struct {
	source     string
	properties map[string]gjson.Result
	parameters map[string]*parameter
}

// parameter is what a schema allows for one key.
type parameter struct {
	types []string // none if the schema does not say
	words []string // the strings that enum and const name
}

func (s *toolSchema) parameter(key string) *parameter {
	if s.parameters == nil {
		s.properties = gjson.Get(s.source, "properties").Map()
		s.parameters = map[string]*parameter{}
	}
	if s.parameters[key] == nil {
		s.parameters[key] = s.read(s.properties[key])
	}
	return s.parameters[key]
}

// read gathers what a schema allows, with its alternatives and the schemas that it refers to.
func (s *toolSchema) read(schema gjson.Result) *parameter {
	p := &parameter{}
	queue := []gjson.Result{schema}
	for i := 0; i < min(len(queue), maxSubschemas); i++ {
		keywords := queue[i].Map()
		for _, name := range keywords["type"].Array() {
			p.allow(strings.ToLower(name.Str))
		}
		if keywords["nullable"].Bool() && len(p.types) > 0 {
			p.allow("null")
		}
		for _, value := range append(keywords["enum"].Array(), keywords["const"]) {
			p.allowValue(value)
		}
		for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
			queue = append(queue, keywords[keyword].Array()...)
		}
		if pointer, local := strings.CutPrefix(keywords["$ref"].Str, "#/"); local {
			queue = append(queue, s.resolve(pointer))
		}
	}
	return p
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// resolve returns the part of the schema that a JSON pointer names.
func (s *toolSchema) resolve(pointer string) gjson.Result {
	part := gjson.Parse(s.source)
	for step := range strings.SplitSeq(pointer, "/") {
		part = part.Get(gjson.Escape(pointerEscapes.Replace(step)))
	}
	return part
}

func (p *parameter) allow(typeName string) {
	if !slices.Contains(p.types, typeName) {
		p.types = append(p.types, typeName)
	}
}

func (p *parameter) allowValue(value gjson.Result) {
	if !value.Exists() {
		return
	}
	p.allow(typeOf(value))
	if value.Type == gjson.String {
		p.words = append(p.words, value.Str)
	}
}

// encode returns the JSON for a value that was written with no sign of its type.
func (p *parameter) encode(text string, nullWords ...string) string {
	bare := strings.Trim(text, whiteSpace)
	spells := func(word string) bool { return strings.EqualFold(bare, word) }
	switch {
	case slices.Contains(p.words, text):
		return quoted(text)
	case slices.ContainsFunc(nullWords, spells):
		bare = "null"
	case spells("true"):
		bare = "true"
	case spells("false"):
		bare = "false"
	}
	if json.Valid([]byte(bare)) && p.takesAsJSON(typeOf(gjson.Parse(bare))) {
		return bare
	}
	return quoted(text)
}

// takesAsJSON reports whether text that reads as JSON of this type is to be taken so.
// Quotation marks are always part of the text.
func (p *parameter) takesAsJSON(typeName string) bool {
	if typeName == "string" {
		return false
	}
	return len(p.types) == 0 || slices.Contains(p.types, typeName) || typeName == "integer" && slices.Contains(p.types, "number")
}

// typeOf returns the narrowest of JSON schema's types that value has.
func typeOf(value gjson.Result) string {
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

// trimOneNewline removes the newline that a template puts at each end of a value. A carriage
// return at the end goes too only if the template is seen to use them.
func trimOneNewline(text string) string {
	if rest, found := strings.CutPrefix(text, "\r\n"); found {
		return strings.TrimSuffix(rest, "\r\n")
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "\n"), "\n")
}
