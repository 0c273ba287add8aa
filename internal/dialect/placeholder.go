package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// hasContent reports whether a value holds anything but zero values. Snowflake, like
// other servers that marshal a struct, sends every optional object filled with them.
func hasContent(v jsonscan.Value) bool {
	const placeholderDepth = 4 // no struct of theirs is deeper
	return hasContentWithin(v, placeholderDepth)
}

func hasContentWithin(v jsonscan.Value, depth int) (found bool) {
	switch {
	case !v.Filled():
		return false
	case v.IsNumber():
		return strings.Trim(v.Raw, "0.") != ""
	case depth == 0 || !v.IsObject() && !v.IsArray():
		return true
	}
	v.Each(func(_ string, member jsonscan.Value) { found = found || hasContentWithin(member, depth-1) })
	for _, item := range v.Items() {
		found = found || hasContentWithin(item, depth-1)
	}
	return found
}
