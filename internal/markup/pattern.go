package markup

const whiteSpace = " \t\r\n"

// pattern is a part of a parsing expression grammar: a choice takes its first part that matches,
// a repeat takes all that it can, and neither is revised once it has matched.
type pattern struct {
	kind        kind
	role        role       // what the matched text is captured as
	parts       []*pattern // of a sequence, a choice or a repeat
	spellings   []string   // of a literal, or of the tag that ends raw text
	nested      []string   // in raw text, tags that take the next closing tag for themselves
	set         *byteSet   // the bytes of a span
	least, most int        // the length of a span
}

type kind uint8

const (
	kindSequence kind = iota
	kindChoice
	kindRepeat
	kindLiteral
	kindSpan
	kindRawText
)

// role says what a stretch of markup means.
type role uint8

const (
	roleNone  role = iota
	roleWhole      // markup after which the text may end; only optional patterns may follow it
	roleCall       // one call, which has the captures since the last call
	roleName       // the tool's name

	// Arguments as one value. Its pieces are joined in order.
	roleJSON    // a piece that is JSON as it stands
	roleString  // a piece that becomes a JSON string
	roleEncoded // a JSON string that holds the arguments

	// Arguments as keys, each followed by one of the values.
	roleKey
	roleTypedValue   // typed by the tool's schema
	roleQwenValue    // the same, between the newlines that Qwen3-Coder's template adds
	roleMiniMaxValue // the same as roleTypedValue, with more words for null
	roleStringValue
	roleJSONValue
)

var (
	spaces = setOf(whiteSpace)
	space  = span(spaces, 0, maxKept)
)

// literal matches one of the spellings, of which none may be a prefix of another.
func literal(spellings ...string) *pattern {
	return &pattern{kind: kindLiteral, spellings: spellings}
}

// span matches as many bytes of set as it can, within the bounds.
func span(set *byteSet, least, most int) *pattern {
	return &pattern{kind: kindSpan, set: set, least: least, most: most}
}

// joined matches the parts with nothing between them.
func joined(parts ...*pattern) *pattern {
	return &pattern{kind: kindSequence, parts: parts}
}

// spaced matches the parts with any white space between them.
func spaced(parts ...*pattern) *pattern {
	all := []*pattern{parts[0]}
	for _, part := range parts[1:] {
		all = append(all, space, part)
	}
	return joined(all...)
}

func oneOf(parts ...*pattern) *pattern {
	return &pattern{kind: kindChoice, parts: parts}
}

func optional(parts ...*pattern) *pattern {
	return oneOf(spaced(parts...), joined())
}

// repeat matches part, which must not be empty, any number of times.
func repeat(part *pattern) *pattern {
	return &pattern{kind: kindRepeat, parts: []*pattern{part}}
}

// many matches the parts any number of times, with any white space before each.
func many(parts ...*pattern) *pattern {
	return repeat(joined(space, spaced(parts...)))
}

// some matches part once or more.
func some(part *pattern) *pattern {
	return joined(part, many(part))
}

// list matches item once or more, with separator between.
func list(item *pattern, separator string) *pattern {
	return joined(item, many(literal(separator), item))
}

// capture matches as spaced does, and records the text with its role.
func capture(r role, parts ...*pattern) *pattern {
	p := spaced(parts...)
	p.role = r
	return p
}

// rawText captures text with no escapes, and matches the closing tag after it. Each nested tag
// in the text pairs with a closing tag of its own. All these tags must begin with the same byte.
func rawText(r role, closing *pattern, nested ...string) *pattern {
	return joined(&pattern{kind: kindRawText, role: r, spellings: closing.spellings, nested: nested}, closing)
}

type byteSet [256]bool

func setOf(members string) *byteSet {
	var set byteSet
	for i := range len(members) {
		set[members[i]] = true
	}
	return &set
}

// allBut returns the set of all bytes but the control characters and those excluded.
func allBut(excluded string) *byteSet {
	set := setOf(excluded)
	for b := range set {
		set[b] = !set[b] && b >= ' '
	}
	return set
}

// index returns the position of the first byte of text that is in the set, or len(text).
func (s *byteSet) index(text []byte) int {
	for i, b := range text {
		if s[b] {
			return i
		}
	}
	return len(text)
}
