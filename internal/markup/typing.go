package markup

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/param"
)

// encodeAs returns the JSON for a value that was written with no sign of its type.
func encodeAs(p *param.Place, text string, nullWords ...string) string {
	bare := strings.Trim(text, whiteSpace)
	spells := func(word string) bool { return strings.EqualFold(bare, word) }
	switch {
	case slices.Contains(p.Words, text):
		return quoted(text)
	case slices.ContainsFunc(nullWords, spells):
		bare = "null"
	case spells("true"):
		bare = "true"
	case spells("false"):
		bare = "false"
	}
	// Quotation marks are always part of the text.
	if kind := param.TypeOf(gjson.Parse(bare)); json.Valid([]byte(bare)) && kind != "string" && (len(p.Types) == 0 || p.Names(kind)) {
		return bare
	}
	return quoted(text)
}

// trimOneNewline removes the newline that a template puts at each end of a value. A carriage
// return at the end goes too only if the template is seen to use them.
func trimOneNewline(text string) string {
	if rest, found := strings.CutPrefix(text, "\r\n"); found {
		return strings.TrimSuffix(rest, "\r\n")
	}
	return strings.TrimSuffix(strings.TrimPrefix(text, "\n"), "\n")
}
