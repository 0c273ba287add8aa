package schema

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// FuzzSatisfied checks that metering never turns the library's yes into a no.
func FuzzSatisfied(f *testing.F) {
	f.Add(`{"a":1}`, `{"properties":{"a":{"enum":[1,"b"]}},"unevaluatedProperties":false}`)
	f.Add(`["x",2]`, `{"items":{"oneOf":[{"pattern":"^x"},{"const":2},{"not":{"$ref":"#"}}]},"uniqueItems":true}`)
	f.Add(`"a"`, `{"if":{"const":"a"},"then":{"minLength":2},"else":false}`)
	f.Add(`[null]`, `{"type":"ARRAY","min_items":"1","items":{"nullable":true,"ref":"#/defs/a"},"defs":{"a":{"type":3}}}`)
	f.Fuzz(func(t *testing.T, text, schema string) {
		if len(text)+len(schema) > 512 || !json.Valid([]byte(text)) {
			return
		}
		Satisfied([]byte(text), schema, true)
		if Satisfied([]byte(text), schema, false) {
			return
		}
		doc, _ := jsonschema.UnmarshalJSON(strings.NewReader(schema))
		answer, _ := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if negation, err := compileNegation(doc, nil); err == nil && negation.Not.Validate(answer) == nil {
			t.Errorf("%s meets %s, but was refused", text, schema)
		}
	})
}
