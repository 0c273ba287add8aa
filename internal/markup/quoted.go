package markup

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/finishline/finishline/internal/jsonscan"
)

var bareCallStart = regexp.MustCompile(`\{\s*"name"\s*:\s*"[\w./-]+"\s*,\s*"(arguments|parameters)"\s*:`)

// Occurs reports whether call markup of any kind begins anywhere in a text, which may be
// JSON inside JSON. A model that has read such a text may only be quoting it.
func Occurs(text string) bool {
	const deepest = 4
	for range deepest {
		if tagOccurs(text) || strings.Contains(text, `"name"`) && bareCallStart.MatchString(text) {
			return true
		}
		if !strings.Contains(text, `\`) {
			break
		}
		text = string(jsonscan.Value{Raw: `"` + text + `"`}.AppendText(nil))
	}
	return false
}

// MayOccur reports whether the strings of a JSON text are worth the search of [Occurs].
// It takes about as long as a copy of the text.
func MayOccur(json string) bool { return tagOccurs(json) || bareCallMayOccur(json) }

func bareCallMayOccur(json string) bool {
	for rest := json; rest != ""; {
		_, rest, _ = strings.Cut(rest, "{")
		if !beginsWithEscapedKey(rest, "name") {
			continue
		}
		_, rest, _ = strings.Cut(rest, ",")
		if beginsWithEscapedKey(rest, "arguments") || beginsWithEscapedKey(rest, "parameters") {
			return true
		}
	}
	return false
}

// beginsWithEscapedKey reports whether the rest of a JSON string begins with key in
// quotes, after any white space. The string may itself be inside others.
func beginsWithEscapedKey(rest, key string) bool {
	rest = strings.TrimLeft(rest, ` \fnrt`)
	rest = strings.TrimPrefix(strings.TrimPrefix(rest, `"`), "u0022")
	rest, found := strings.CutPrefix(rest, key)
	return found && strings.HasPrefix(rest, `\`)
}

// tagOccurs is [Occurs] for every markup but bare JSON.
func tagOccurs(text string) bool {
	for _, first := range [...]byte{'<', '['} {
		for rest := text; ; {
			at := strings.IndexByte(rest, first)
			if at < 0 {
				break
			}
			if opensMarkup(rest[at:]) {
				return true
			}
			rest = rest[at+1:]
		}
	}
	// Go's and .NET's encoders write "<" as \u003c. Its rarest byte is looked for.
	const before = `\u00`
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], '3')
		if next < 0 {
			return false
		}
		at += next
		if strings.HasSuffix(text[:at], before) && opensMarkup(text[at-len(before):]) {
			return true
		}
	}
}

// opensMarkup reports whether text begins with a whole opener, once its \u escapes are undone.
func opensMarkup(text string) bool {
	var room [utf8.UTFMax]byte
	for node := openers; text != ""; {
		next := append(room[:0], text[0])
		escape := strings.TrimLeft(text, `\`)
		if len(escape) < len(text) && len(escape) >= len("u0000") && escape[0] == 'u' {
			code, _ := strconv.ParseUint(escape[1:5], 16, 16)
			next, text = utf8.AppendRune(room[:0], rune(code)), escape[5:]
		} else {
			text = text[1:]
		}
		for _, b := range next {
			node = node.child(b)
			if node == nil || node.whole {
				return node != nil
			}
		}
	}
	return false
}
