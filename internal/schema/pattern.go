package schema

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

const (
	maxPatternBytes = 4 << 10
	maxPatternsSize = 50_000 // instructions, over all of a schema's patterns
	matchesPerStep  = 32     // one instruction tried on one byte
)

// patterns compiles the regular expressions of one schema.
type patterns struct {
	meter    *meter
	bySource map[string]*pattern
	size     int
}

// compile never fails. Schemas are written for ECMAScript, and one lookahead
// that Go cannot run is no reason to leave the rest of a schema unchecked.
func (ps *patterns) compile(source string) (jsonschema.Regexp, error) {
	if p := ps.bySource[source]; p != nil {
		return p, nil
	}
	p := &pattern{source: source, meter: ps.meter, spaces: strings.Contains(strings.ToLower(source), `\s`)}
	ps.bySource[source] = p
	// In ECMAScript [^] is any character; Go reads on to the next bracket.
	if len(source) > maxPatternBytes || ps.size > maxPatternsSize || strings.Contains(source, "[^]") {
		return p, nil
	}
	if tree, err := syntax.Parse(source, syntax.Perl); err == nil {
		p.size = instructions(tree)
		ps.size += p.size
		if ps.size <= maxPatternsSize {
			p.compiled, _ = regexp.Compile(source) // stays nil on an error
		}
	}
	return p, nil
}

// instructions estimates the size of tree's program without building it.
func instructions(tree *syntax.Regexp) int {
	size := 1 + len(tree.Rune)/32
	if tree.Op == syntax.OpLiteral {
		size = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		size += instructions(sub)
	}
	if tree.Op == syntax.OpRepeat {
		size *= max(tree.Min, tree.Max, 1)
	}
	return size
}

// pattern is a regular expression that ends the check when Go cannot tell whether it matches.
type pattern struct {
	source   string
	compiled *regexp.Regexp // nil if Go cannot run it
	size     int
	spaces   bool // it uses \s or \S, which in Go know only ASCII
	meter    *meter
}

func (p *pattern) String() string { return p.source }

func (p *pattern) MatchString(text string) bool {
	matched, known := p.match(text)
	if !known {
		giveUp()
	}
	return matched
}

func (p *pattern) match(text string) (matched, known bool) {
	if p.compiled == nil {
		return false, false
	}
	p.meter.spend(int64(len(text)) * int64(p.size) / matchesPerStep)
	if p.spaces && strings.ContainsFunc(text, spaceOnlyInECMAScript) {
		return false, false
	}
	return p.compiled.MatchString(text), true
}

func spaceOnlyInECMAScript(r rune) bool {
	return r == '\v' || r == '\ufeff' || r > unicode.MaxASCII && unicode.IsSpace(r)
}

// lenient is a pattern that matches when Go cannot tell, so that the check goes
// on. It is used only where a match can never make an answer fail.
type lenient struct{ *pattern }

func (l lenient) MatchString(text string) bool {
	matched, known := l.match(text)
	return matched || !known
}
