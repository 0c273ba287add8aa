package schema

import (
	"encoding/json"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// A check may take baseSteps, and stepsPerByte for each byte of the answer. A
// step is about the work of trying one subschema on one value.
const (
	baseSteps    = 200_000
	stepsPerByte = 4
)

// What other work costs, in steps.
const (
	bytesPerStep   = 128 // reading a string
	lookupsPerStep = 16  // comparing short strings, or finding them in a map
	numberSteps    = 3   // parsing a number for exact arithmetic
)

// meter stops a check that takes too long. The library can be neither cancelled
// nor limited, and a few hundred bytes of schema can keep it busy for years.
type meter struct {
	left int64
}

func (m *meter) spend(steps int64) {
	m.left -= steps
	if m.left < 0 {
		giveUp()
	}
}

// attach makes every subschema report to m. The hook is the subschema's format,
// which the library calls before it descends. That also replaces the formats
// that older drafts would assert.
func (m *meter) attach(nodes graph) {
	tracksEvaluated := false
	for s := range nodes {
		tracksEvaluated = tracksEvaluated || s.UnevaluatedProperties != nil || s.UnevaluatedItems != nil
	}
	for s, n := range nodes {
		charge := costOf(s, tracksEvaluated)
		s.Format = &jsonschema.Format{Validate: func(v any) error {
			m.spend(charge.steps(v))
			return nil
		}}
		if s.Enum != nil || s.Const != nil {
			// These two would run before the hook, and could fail without being metered.
			s.AllOf = append([]*jsonschema.Schema{{Enum: s.Enum, Const: s.Const}}, s.AllOf...)
			s.Enum, s.Const = nil, nil
		}
		if p, ok := s.Pattern.(*pattern); ok && !n.needsExact {
			s.Pattern = lenient{p}
		}
	}
}

// cost is what one subschema costs. It covers starting each child, because a
// child that is a boolean or is of the wrong type never reaches its own hook.
type cost struct {
	fixed   int64
	perPart int64 // for each member or item
	unique  bool  // items are compared with each other
}

func costOf(s *jsonschema.Schema, tracksEvaluated bool) cost {
	branches := int64(len(onSameValue(s)))
	c := cost{fixed: 1 + branches, perPart: 1 + int64(len(s.PatternProperties)), unique: s.UniqueItems}
	if tracksEvaluated {
		c.perPart += branches // each copies the set of parts not yet evaluated
	}
	lookups := nameLookups(s.Required)
	for _, names := range s.DependentRequired {
		lookups += 1 + nameLookups(names)
	}
	for _, dependency := range s.Dependencies {
		names, _ := dependency.([]string)
		lookups += 1 + nameLookups(names)
	}
	if s.Enum != nil {
		lookups += comparisons(s.Enum.Values)
	}
	if s.Const != nil {
		lookups += comparisons(*s.Const)
	}
	c.fixed += lookups / lookupsPerStep
	return c
}

func (c cost) steps(v any) int64 {
	steps := c.fixed
	switch v := v.(type) {
	case string:
		steps += int64(len(v)) / bytesPerStep
	case json.Number:
		steps += numberSteps
	case map[string]any:
		for key := range v {
			steps += c.perPart + int64(len(key))/bytesPerStep
		}
	case []any:
		steps += c.perPart * int64(len(v))
		if c.unique {
			steps += comparisons(v) / lookupsPerStep
		}
	}
	return steps
}

func nameLookups(names []string) (lookups int64) {
	for _, name := range names {
		lookups += comparisons(name)
	}
	return lookups
}

// comparisons estimates, in lookups, the work of comparing v with another value.
func comparisons(v any) int64 {
	lookups := int64(1)
	switch v := v.(type) {
	case string:
		lookups += int64(len(v)) / bytesPerStep
	case json.Number:
		lookups += numberSteps * lookupsPerStep
	case []any:
		for _, item := range v {
			lookups += comparisons(item)
		}
	case map[string]any:
		for key, member := range v {
			lookups += comparisons(key) + comparisons(member)
		}
	}
	return lookups
}
