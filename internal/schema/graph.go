package schema

import (
	"errors"
	"maps"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// maxChain bounds how many subschemas in a row may apply to one value, through
// $ref, anyOf and the like. With the answer's depth it bounds the stack.
const maxChain = 32

var (
	errChain   = errors.New("schema refers to itself without end, or through too many steps")
	errDynamic = errors.New("schema has dynamic references, whose targets cannot be metered")
)

// node is what is known of one compiled subschema.
type node struct {
	chain int // the longest run of subschemas that apply to one value from here; 0 until known
	// needsExact is set where a wrong match could reject a right answer, as under "not".
	needsExact bool
}

type graph map[*jsonschema.Schema]*node

// findSubschemas finds every subschema that root can reach.
func findSubschemas(root *jsonschema.Schema) (graph, error) {
	g := graph{}
	g.visit(root, false)
	for s := range g {
		if s.DynamicRef != nil || s.RecursiveRef != nil {
			return nil, errDynamic
		}
		if g.chain(s, maxChain) > maxChain {
			return nil, errChain
		}
	}
	return g, nil
}

func (g graph) visit(s *jsonschema.Schema, needsExact bool) {
	if seen := g[s]; seen != nil && (seen.needsExact || !needsExact) {
		return
	}
	g[s] = &node{needsExact: needsExact}
	for _, child := range subschemasIn(s.OneOf, s.Not, s.If, s.Contains) {
		g.visit(child, true)
	}
	for _, child := range slices.Concat(onSameValue(s), onParts(s)) {
		g.visit(child, needsExact)
	}
}

// chain computes node.chain for s, going at most room levels down. It returns
// more than maxChain for a longer chain, and so for a cycle.
func (g graph) chain(s *jsonschema.Schema, room int) int {
	if room == 0 {
		return maxChain + 1
	}
	n := g[s]
	if n.chain == 0 {
		longest := 0
		for _, child := range onSameValue(s) {
			longest = max(longest, g.chain(child, room-1))
			if longest > maxChain {
				break
			}
		}
		n.chain = longest + 1
	}
	return n.chain
}

// onSameValue returns the subschemas that s applies to the value it is given.
func onSameValue(s *jsonschema.Schema) []*jsonschema.Schema {
	children := subschemasIn(s.Ref, s.Not, s.If, s.Then, s.Else, s.AllOf, s.AnyOf, s.OneOf)
	for _, dependency := range s.Dependencies {
		children = append(children, subschemasIn(dependency)...)
	}
	return slices.AppendSeq(children, maps.Values(s.DependentSchemas))
}

// onParts returns the subschemas that s applies to members, keys and items.
func onParts(s *jsonschema.Schema) []*jsonschema.Schema {
	children := subschemasIn(s.PropertyNames, s.AdditionalProperties, s.UnevaluatedProperties,
		s.Items, s.AdditionalItems, s.PrefixItems, s.Items2020, s.UnevaluatedItems, s.Contains)
	children = slices.AppendSeq(children, maps.Values(s.Properties))
	return slices.AppendSeq(children, maps.Values(s.PatternProperties))
}

// subschemasIn returns the subschemas in keywords, each of which may hold one, many
// or none.
func subschemasIn(keywords ...any) []*jsonschema.Schema {
	var found []*jsonschema.Schema
	for _, keyword := range keywords {
		switch keyword := keyword.(type) {
		case *jsonschema.Schema:
			if keyword != nil {
				found = append(found, keyword)
			}
		case []*jsonschema.Schema:
			found = append(found, keyword...)
		}
	}
	return found
}
