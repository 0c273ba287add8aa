package jsonscan

// MaxDepth is the deepest nesting that a [Validator] accepts.
const MaxDepth = 512

// Validator checks JSON that arrives in pieces, in constant memory. The zero
// value is ready to use.
type Validator struct {
	objects [MaxDepth / 64]uint64 // a bit per open bracket, set for an object
	literal string                // what is left of true, false or null
	depth   uint16
	state   state
	hex     uint8 // digits left in a \u escape
	inKey   bool
	lenient bool // see [Torn]
	tooDeep bool
}

type state uint8

const (
	wantValue state = iota
	wantValueOrClose
	wantKey
	wantKeyOrClose
	wantColon
	afterValue
	inString
	inEscape
	inHex
	inLiteral
	afterMinus
	afterZero
	inInteger
	afterPoint
	inFraction
	afterE
	afterExponentSign
	inExponent
	invalid
)

// Empty reports whether nothing but white space has been written.
func (v *Validator) Empty() bool { return v.depth == 0 && v.state == wantValue }

// Torn reports whether text is sure not to parse. The NaN and Infinity that Python's
// servers write and its clients read are no fault, and nor is depth.
func Torn(text []byte) bool {
	v := Validator{lenient: true}
	v.Write(text)
	return !v.Whole() && !v.tooDeep
}

// plain has the bytes that stand for themselves in a string.
var plain = func() (set [256]bool) {
	for c := range set {
		set[c] = c >= ' ' && c != '"' && c != '\\'
	}
	return set
}()

// Whole reports whether the bytes so far are exactly one JSON value.
func (v *Validator) Whole() bool {
	return v.depth == 0 && (v.state == afterValue || v.state.endsNumber())
}

// Write adds the next piece.
func (v *Validator) Write(piece []byte) {
	for i := 0; i < len(piece); i++ {
		if v.state == inString {
			for i < len(piece) && plain[piece[i]] {
				i++
			}
			if i == len(piece) {
				return
			}
		}
		switch c := piece[i]; {
		case v.state == inString && c == '"' && v.inKey && i+1 < len(piece) && piece[i+1] == ':': // the commonest two steps, as one
			v.state = wantValue
			i++
		case v.state <= afterValue:
			v.state = v.between(c)
		case v.state <= inLiteral:
			v.state = v.within(c)
		case v.state == invalid:
			return
		default:
			v.state = v.number(c)
		}
	}
}

// between takes a byte that stands between tokens or starts one.
func (v *Validator) between(c byte) state {
	s := v.state
	switch {
	case isSpace(c):
		return s
	case s == wantColon && c == ':':
		return wantValue
	case (s == wantKey || s == wantKeyOrClose) && c == '"':
		v.inKey = true
		return inString
	case s == wantValue, s == wantValueOrClose && c != ']':
		return v.begin(c)
	case v.depth == 0 || s == wantKey || s == wantColon:
		return invalid
	}
	object := v.objects[(v.depth-1)/64]&(1<<((v.depth-1)%64)) != 0
	switch {
	case c == ',' && s == afterValue && object:
		return wantKey
	case c == ',' && s == afterValue:
		return wantValue
	case c == '}' && object, c == ']' && !object:
		v.depth--
		return afterValue
	}
	return invalid
}

func (v *Validator) begin(c byte) state {
	switch c {
	case '{', '[':
		if v.depth == MaxDepth {
			v.tooDeep = true
			return invalid
		}
		word, bit := &v.objects[v.depth/64], uint64(1)<<(v.depth%64)
		v.depth++
		if c == '{' {
			*word |= bit
			return wantKeyOrClose
		}
		*word &^= bit
		return wantValueOrClose
	case '"':
		v.inKey = false
		return inString
	case '-':
		return afterMinus
	case 't':
		v.literal = "true"[1:]
	case 'f':
		v.literal = "false"[1:]
	case 'n':
		v.literal = "null"[1:]
	default:
		return v.beginNumber(c)
	}
	return inLiteral
}

// beginNumber takes the first byte of a number, after any minus.
func (v *Validator) beginNumber(c byte) state {
	switch {
	case c == '0':
		return afterZero
	case c-'0' < 10:
		return inInteger
	case c == 'N' && v.lenient:
		v.literal = "NaN"[1:]
	case c == 'I' && v.lenient:
		v.literal = "Infinity"[1:]
	default:
		return invalid
	}
	return inLiteral
}

// within takes a byte inside a string or a literal.
func (v *Validator) within(c byte) state {
	switch s := v.state; {
	case s == inString && c == '\\':
		return inEscape
	case s == inString && c == '"' && v.inKey:
		return wantColon
	case s == inString && c == '"':
		return afterValue
	case s == inEscape && c == 'u':
		v.hex = 4
		return inHex
	case s == inEscape && (c == '"' || c == '\\' || c == '/' || c == 'b' || c == 'f' || c == 'n' || c == 'r' || c == 't'):
		return inString
	case s == inHex && (c-'0' < 10 || (c|0x20)-'a' < 6):
		v.hex--
		if v.hex == 0 {
			return inString
		}
		return inHex
	case s == inLiteral && c == v.literal[0]:
		v.literal = v.literal[1:]
		if v.literal == "" {
			return afterValue
		}
		return inLiteral
	}
	return invalid
}

func (v *Validator) number(c byte) state {
	digit := c-'0' < 10
	switch s := v.state; {
	case s == afterMinus:
		return v.beginNumber(c)
	case digit && s == inInteger:
		return inInteger
	case digit && (s == afterPoint || s == inFraction):
		return inFraction
	case digit && s >= afterE:
		return inExponent
	case c == '.' && (s == afterZero || s == inInteger):
		return afterPoint
	case c|0x20 == 'e' && s.endsNumber() && s != inExponent:
		return afterE
	case (c == '+' || c == '-') && s == afterE:
		return afterExponentSign
	case s.endsNumber():
		v.state = afterValue
		return v.between(c)
	}
	return invalid
}

func (s state) endsNumber() bool {
	return s == afterZero || s == inInteger || s == inFraction || s == inExponent
}
