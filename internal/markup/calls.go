package markup

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/param"
)

// draft collects the captures of one call.
type draft struct {
	names  []string
	pieces []byte // arguments that came as one value
	pairs  []pair // arguments that came as keys and values
}

type pair struct {
	key, value string
	role       role // of the value
}

// buildCalls returns the calls that the captures describe, or nil if any is not a sound call of
// an offered tool.
func buildCalls(text []byte, captures []captured, tools Tools) []Call {
	var calls []Call
	var d draft
	schemas := map[string]*param.Place{}
	for _, c := range captures {
		if c.role != roleCall {
			d.add(c.role, jsonscan.JoinHalves(string(text[c.start:c.end])))
			continue
		}
		if len(d.names) != 1 {
			return nil
		}
		tool := d.names[0]
		if schemas[tool] == nil {
			source, offered := tools(tool)
			if !offered {
				return nil
			}
			schemas[tool] = param.Root(source)
		}
		built, ok := d.arguments(schemas[tool])
		if !ok {
			return nil
		}
		calls = append(calls, Call{Name: tool, Arguments: built})
		d = draft{}
	}
	return calls
}

func (d *draft) add(r role, text string) {
	switch r {
	case roleName:
		d.names = append(d.names, text)
	case roleJSON:
		d.pieces = append(d.pieces, text...)
	case roleString:
		d.pieces = append(d.pieces, quoted(text)...)
	case roleEncoded:
		var inner string
		if err := json.Unmarshal([]byte(text), &inner); err != nil {
			inner = text // which is no object, so the call is refused
		}
		d.pieces = append(d.pieces, strings.Trim(inner, whiteSpace)...)
	case roleKey:
		d.pairs = append(d.pairs, pair{key: strings.Trim(text, whiteSpace)})
	default:
		last := &d.pairs[len(d.pairs)-1]
		last.value, last.role = text, r
	}
}

// arguments returns the call's arguments, and whether they are a valid JSON object.
func (d *draft) arguments(schema *param.Place) (string, bool) {
	if len(d.pieces) > 0 {
		return string(d.pieces), d.pieces[0] == '{' && json.Valid(d.pieces)
	}
	var members []string
	places := map[string]int{}
	for _, p := range d.pairs {
		value, ok := p.encode(schema)
		if !ok {
			return "", false
		}
		// A key that is given twice has its last value, as in the servers' own parsers.
		if _, seen := places[p.key]; !seen {
			places[p.key] = len(members)
			members = append(members, "")
		}
		members[places[p.key]] = quoted(p.key) + ":" + value
	}
	return "{" + strings.Join(members, ",") + "}", true
}

// encode returns the pair's value as JSON, and whether it has such a form.
func (p pair) encode(schema *param.Place) (string, bool) {
	switch p.role {
	case roleStringValue:
		return quoted(p.value), true
	case roleJSONValue:
		return strings.Trim(p.value, whiteSpace), json.Valid([]byte(p.value))
	case roleQwenValue:
		return encodeAs(schema.Member(p.key), trimOneNewline(p.value), "null"), true
	case roleMiniMaxValue:
		return encodeAs(schema.Member(p.key), p.value, "null", "none", "nil"), true
	default:
		return encodeAs(schema.Member(p.key), p.value, "null"), true
	}
}

// quoted returns text as a JSON string, with no HTML escapes.
func quoted(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // any string can be encoded, and a buffer takes any write
	return strings.TrimSuffix(out.String(), "\n")
}
