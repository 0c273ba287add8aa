package price

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

// A matcher tests a lower-case name, or a URL.
type matcher func(string) bool

func never(string) bool { return false }

// A clause is a rule of the genai-prices format. One of its fields is set.
type clause struct {
	Equals     *string  `json:"equals"`
	StartsWith *string  `json:"starts_with"`
	EndsWith   *string  `json:"ends_with"`
	Contains   *string  `json:"contains"`
	Regex      *string  `json:"regex"`
	Or         []clause `json:"or"`
	And        []clause `json:"and"`
}

var errUnknownClause = errors.New("a match rule is of no known kind")

// compile always returns a matcher. A rule that cannot be used matches
// nothing and is reported in the error; the rules beside it still work.
func (c *clause) compile() (matcher, error) {
	switch {
	case c == nil:
		return never, nil
	case c.Equals != nil:
		return textMatcher(*c.Equals, func(a, b string) bool { return a == b }), nil
	case c.StartsWith != nil:
		return textMatcher(*c.StartsWith, strings.HasPrefix), nil
	case c.EndsWith != nil:
		return textMatcher(*c.EndsWith, strings.HasSuffix), nil
	case c.Contains != nil:
		return textMatcher(*c.Contains, strings.Contains), nil
	case c.Regex != nil:
		return compileRegex(*c.Regex)
	case c.Or != nil:
		parts, err := compileAll(c.Or)
		return func(s string) bool {
			return slices.ContainsFunc(parts, func(m matcher) bool { return m(s) })
		}, err
	case c.And != nil:
		parts, err := compileAll(c.And)
		return func(s string) bool {
			return !slices.ContainsFunc(parts, func(m matcher) bool { return !m(s) })
		}, err
	}
	return never, errUnknownClause
}

func textMatcher(text string, test func(s, text string) bool) matcher {
	text = strings.ToLower(text)
	return func(s string) bool { return test(s, text) }
}

// maxBacktracking bounds one match, since callers choose model names.
const maxBacktracking = time.Second

// compileRegex prefers Go's engine, which takes linear time. The format also
// allows look-arounds, and those need one that backtracks.
func compileRegex(expr string) (matcher, error) {
	if re, err := regexp.Compile(expr); err == nil {
		return re.MatchString, nil
	}
	re, err := regexp2.Compile(expr, regexp2.RE2)
	if err != nil {
		return never, fmt.Errorf("a match rule is left out: %w", err)
	}
	re.MatchTimeout = maxBacktracking
	return func(s string) bool {
		matches, _ := re.MatchString(s) // a time-out is no match
		return matches
	}, nil
}

func compileAll(clauses []clause) (parts []matcher, first error) {
	for i := range clauses {
		m, err := clauses[i].compile()
		parts, first = append(parts, m), cmp.Or(first, err)
	}
	return parts, first
}
