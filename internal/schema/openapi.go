package schema

import (
	"encoding/json"
	"strconv"
	"strings"
)

// Gemini's Schema is a protobuf message. Its JSON may spell a key in either
// case, a 64-bit integer as a string and an enum as its number.
var (
	camelCase = strings.NewReplacer("any_of", "anyOf", "_items", "Items", "_length", "Length", "_properties", "Properties")
	typeNames = map[json.Number]string{
		"1": "string", "2": "number", "3": "integer", "4": "boolean", "5": "array", "6": "object", "7": "null",
	}
)

// fromOpenAPI rewrites Gemini's responseSchema as JSON Schema. Keys that do not
// constrain an answer, such as propertyOrdering, are left out.
func fromOpenAPI(v any) any {
	in, ok := v.(map[string]any)
	if !ok {
		return v
	}
	out := map[string]any{}
	for key, value := range in {
		if keyword, translated := translate(camelCase.Replace(key), value); translated != nil {
			out[keyword] = translated
		}
	}
	if values, ok := out["enum"].([]any); ok && out["type"] != "string" {
		out["enum"] = withUnquoted(values)
	}
	if in["nullable"] != true {
		return out
	}
	nullable := map[string]any{"anyOf": []any{map[string]any{"type": "null"}, out}}
	if defs, ok := out["$defs"]; ok { // references expect them where they were
		nullable["$defs"] = defs
		delete(out, "$defs")
	}
	return nullable
}

// translate returns one key and value in JSON Schema, or a nil value for none.
func translate(key string, value any) (string, any) {
	if list, ok := value.([]any); value == nil || ok && len(list) == 0 {
		return "", nil // protobuf's ways to write a field that is not set
	}
	switch key {
	case "type":
		return key, typeName(value)
	case "enum", "required", "pattern":
		return key, value
	case "minimum", "maximum", "minItems", "minLength", "minProperties":
		return key, unquoted(value)
	case "maxItems", "maxLength", "maxProperties":
		if limit := unquoted(value); limit != json.Number("0") { // zero is "not set" too
			return key, limit
		}
	case "items", "additionalProperties":
		return key, fromOpenAPI(value)
	case "anyOf", "properties":
		return key, eachFromOpenAPI(value)
	case "defs", "$defs":
		return "$defs", eachFromOpenAPI(value)
	case "ref", "$ref":
		if target, _ := value.(string); target != "" {
			return "$ref", strings.Replace(target, "#/defs/", "#/$defs/", 1)
		}
	}
	return "", nil
}

func eachFromOpenAPI(schemas any) any {
	switch schemas := schemas.(type) {
	case []any:
		for i, schema := range schemas {
			schemas[i] = fromOpenAPI(schema)
		}
	case map[string]any:
		for name, schema := range schemas {
			schemas[name] = fromOpenAPI(schema)
		}
	}
	return schemas
}

func typeName(value any) any {
	switch value := value.(type) {
	case json.Number:
		if name, ok := typeNames[value]; ok {
			return name
		}
	case string:
		if name := strings.ToLower(value); name != "type_unspecified" {
			return name
		}
	}
	return nil
}

// withUnquoted adds what each value stands for: the dialect lists even the
// values of an integer as strings.
func withUnquoted(values []any) []any {
	both := make([]any, 0, 2*len(values))
	for _, value := range values {
		both = append(both, value, unquoted(value))
	}
	return both
}

// unquoted returns the number or boolean that a string spells, or else value.
func unquoted(value any) any {
	text, _ := value.(string)
	if text == "true" || text == "false" {
		return text == "true"
	}
	if _, err := strconv.ParseFloat(text, 64); err == nil && json.Valid([]byte(text)) && numbersFit(json.Number(text)) {
		return json.Number(text)
	}
	return value
}
