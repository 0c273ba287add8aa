package schema

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
)

// MaxBytes is the size of the largest schema that is checked.
const MaxBytes = 512 << 10

// The library's compile time grows with the square of the number of subschemas,
// and it keeps each one's full address.
const (
	maxSchemaDepth  = 128
	maxSubschemas   = 6000    // objects and booleans; OpenAI allows 5,000 properties
	maxAddressBytes = 1 << 20 // their JSON pointers, together
)

// The library does exact arithmetic, in which 1e999999 has a million digits.
const (
	maxNumberBytes = 100
	maxExponent    = 400 // past every float64
)

var errTooLarge = errors.New("schema is too large or too deep")

// schemaSize measures a decoded schema.
type schemaSize struct {
	values, subschemas, addressBytes int
}

// add counts v, whose JSON pointer is address bytes long, and reports whether the
// schema is still within the limits.
func (e *schemaSize) add(v any, depth, address int) bool {
	e.values++
	if depth > maxSchemaDepth {
		return false
	}
	switch v := v.(type) {
	case bool:
		return e.addSubschema(address)
	case []any:
		for _, item := range v {
			if !e.add(item, depth+1, address+len("/0")) {
				return false
			}
		}
	case map[string]any:
		for _, key := range [...]string{"$id", "id"} { // the base of every reference below
			id, _ := v[key].(string)
			address += len(id)
		}
		for key, member := range v {
			if !e.add(member, depth+1, address+len("/")+len(key)) {
				return false
			}
		}
		return e.addSubschema(address)
	}
	return true
}

func (e *schemaSize) addSubschema(address int) bool {
	e.subschemas++
	e.addressBytes += address
	return e.subschemas <= maxSubschemas && e.addressBytes <= maxAddressBytes
}

// numbersFit reports whether every number in v is cheap to compute with.
func numbersFit(v any) bool {
	switch v := v.(type) {
	case json.Number:
		exponent := 0
		if at := strings.IndexAny(string(v), "eE"); at >= 0 {
			exponent, _ = strconv.Atoi(string(v[at+1:])) // saturates when out of range
		}
		return len(v) <= maxNumberBytes && -maxExponent <= exponent && exponent <= maxExponent
	case []any:
		return !slices.ContainsFunc(v, func(item any) bool { return !numbersFit(item) })
	case map[string]any:
		for _, member := range v {
			if !numbersFit(member) {
				return false
			}
		}
	}
	return true
}
