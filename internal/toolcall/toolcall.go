// Package toolcall checks a tool call against the tools that were offered. It mends a call only where
// one reading fits: a wrong mend runs the wrong tool, so it never guesses a near name, and never closes JSON.
package toolcall

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/param"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/schema"
	"github.com/finishline/finishline/normalize"
)

// Verdict is what is to become of a call.
type Verdict struct {
	Name      string // its own, or the mended one
	Arguments []byte // nil unless they are mended

	Fault      *normalize.Failure // nil unless it is wrong, and cannot be mended
	Correction string             // tells the model of that fault, on one line
}

// controlToken matches what servers leave after a name: a token of the model's, with all that follows it.
var controlToken = regexp.MustCompile(`(?s)<[|｜/].*$`)

// Sound reports whether a call names a tool of the offer, and fits its schema as it stands. The offer
// must have been read with its schemas. Any other call needs [Check], which may still find it right.
func Sound(offer *request.Offer, name string, arguments []byte) bool {
	parameters, offered := offer.Find(name)
	return offered && jsonscan.Of(arguments).IsObject() && fits(arguments, parameters)
}

// Check judges one call, whose arguments are blank or whole JSON.
func Check(tools *request.Tools, name string, arguments []byte) Verdict {
	v := Verdict{Name: name}
	parameters, offered := tools.Find(name)
	if !offered {
		if tools.Open {
			return v
		}
		v.Name = strings.TrimSpace(controlToken.ReplaceAllString(name, ""))
		parameters, offered = tools.Find(v.Name)
	}
	if !offered {
		return Verdict{Fault: normalize.UnknownTool.Failure(), Correction: fmt.Sprintf("There is no tool named %.100q. The tools are: %s.", name, tools.Names())}
	}
	text := bytes.TrimSpace(arguments)
	if len(text) == 0 || string(text) == "null" {
		text = []byte("{}")
	}
	if inner := jsonscan.Of(text).AppendText(nil); jsonscan.Of(inner).IsObject() && json.Valid(inner) {
		text, v.Arguments = inner, inner
	}
	if fits(text, parameters) {
		return v
	}
	if decoded := decode(nil, gjson.ParseBytes(text), param.Root(parameters), 0); json.Valid(decoded) && fits(decoded, parameters) {
		v.Arguments = decoded
		return v
	}
	return Verdict{
		Fault:      normalize.InvalidArguments.Failure(),
		Correction: strings.TrimSpace(fmt.Sprintf("The arguments for the tool %q did not fit its schema. %s", v.Name, schema.Fault(text, parameters))),
	}
}

// fits reports whether arguments satisfy a schema. Tools are often described with OpenAPI's nullable, which JSON Schema ignores.
func fits(arguments []byte, parameters string) bool {
	return schema.Satisfied(arguments, parameters, false) || strings.Contains(parameters, `"nullable"`) && schema.Satisfied(arguments, parameters, true)
}

// decode appends a value, in which each string is decoded that holds what the schema wants in its place.
func decode(dst []byte, value gjson.Result, place *param.Place, depth int) []byte {
	const deepest = 32
	if value.Type == gjson.String && !place.Names("string") && gjson.Valid(value.Str) {
		inner := gjson.Parse(strings.TrimSpace(value.Str))
		if kind := param.TypeOf(inner); kind != "null" && place.Names(kind) {
			value = inner
		}
	}
	if value.Type != gjson.JSON || depth == deepest {
		return append(dst, value.Raw...)
	}
	opening, closing, separator := "[", "]", ""
	if value.IsObject() {
		opening, closing = "{", "}"
	}
	dst = append(dst, opening...)
	value.ForEach(func(key, item gjson.Result) bool {
		dst, separator = append(dst, separator...), ","
		if closing == "]" {
			dst = decode(dst, item, place.Items(), depth+1)
		} else {
			dst = decode(append(append(dst, key.Raw...), ':'), item, place.Member(key.Str), depth+1)
		}
		return true
	})
	return append(dst, closing...)
}
