package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
)

// says reports whether a value holds anything but zero values. Snowflake, like
// other servers that marshal a struct, sends every optional object filled with them.
func says(v jsonscan.Value) bool {
	const placeholderDepth = 4 // no struct of theirs is deeper
	return saysWithin(v, placeholderDepth)
}

func saysWithin(v jsonscan.Value, depth int) (found bool) {
	switch {
	case !v.Filled():
		return false
	case v.IsNumber():
		return strings.Trim(v.Raw, "0.") != ""
	case depth == 0 || !v.IsObject() && !v.IsArray():
		return true
	}
	v.Each(func(_ string, member jsonscan.Value) { found = found || saysWithin(member, depth-1) })
	for _, item := range v.Items() {
		found = found || saysWithin(item, depth-1)
	}
	return found
}
