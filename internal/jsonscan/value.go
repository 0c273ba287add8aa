// Package jsonscan reads JSON without copying it, and keeps each value's
// position so that it can be edited in place.
//
// gjson finds paths, decodes escapes and quotes text. The rest is ours, for
// these reasons:
//
//   - gjson reads a cut document as if it were whole, and misreads the NaN that
//     some servers send. [Value.Closed], [Value.Each] and [Value.Items] do neither.
//   - gjson finds the first of two members with one name. SDKs and providers
//     take the last, as [Value.Member] does.
//   - gjson allocates for each string with an escape that it walks past or
//     decodes, and relaying an ordinary event must allocate nothing. For 1 KB of
//     text it takes about 6 µs, where [Value.AppendText] takes 1.2 µs.
//   - gjson.Valid needs the whole text, and recurses: six million open brackets
//     overflow the stack. [Validator] takes pieces, in constant memory.
package jsonscan

import (
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"

	"github.com/tidwall/gjson"
)

// Value is one JSON value in a document. The zero Value is an absent one. A
// Value, and any string taken from it, is valid only while the document's bytes
// are unchanged: clone what must live longer.
type Value struct {
	Raw string
	At  int // where Raw starts in the document
}

// Of returns the document in data, without a byte order mark or the white
// space around it. It does not check that data is JSON.
func Of(data []byte) Value {
	text := unsafe.String(unsafe.SliceData(data), len(data))
	start := skipSpace(text, len(text)-len(strings.TrimPrefix(text, "\ufeff")))
	end := len(text)
	for end > start && isSpace(text[end-1]) {
		end--
	}
	return Value{text[start:end], start}
}

// Exact is like [Of], but trims nothing.
func Exact(data []byte) Value { return Value{Raw: unsafe.String(unsafe.SliceData(data), len(data))} }

// Exists reports whether the value is present, even as null.
func (v Value) Exists() bool { return v.Raw != "" }

// IsObject reports whether the value starts as an object.
func (v Value) IsObject() bool { return v.Raw != "" && v.Raw[0] == '{' }

// IsArray reports whether the value starts as an array.
func (v Value) IsArray() bool { return v.Raw != "" && v.Raw[0] == '[' }

// IsString reports whether the value is a string.
func (v Value) IsString() bool { return len(v.Raw) >= 2 && v.Raw[0] == '"' }

// IsNumber reports whether the value is a number.
func (v Value) IsNumber() bool {
	return v.Raw != "" && (v.Raw[0] == '-' || v.Raw[0]-'0' < 10)
}

// True reports whether the value is true.
func (v Value) True() bool { return v.Raw == "true" }

// Filled reports whether the value has content: it is not absent, null,
// false, or an empty string, array or object.
func (v Value) Filled() bool {
	if v.IsObject() || v.IsArray() {
		return skipSpace(v.Raw, 1) < len(v.Raw)-1
	}
	return v.Raw != "" && v.Raw != "null" && v.Raw != `""` && v.Raw != "false"
}

// Closed reports whether the value is an object or array whose brackets close
// at its last byte. It checks nothing else, so NaN and Infinity pass.
func (v Value) Closed() bool {
	return (v.IsObject() || v.IsArray()) && skipNested(v.Raw, 0) == len(v.Raw)
}

// First returns the value with which the text begins, or the zero Value if that does not end.
func (v Value) First() Value { return Value{v.Raw[:max(skipValue(v.Raw, 0), 0)], v.At} }

// Get returns the value at a plain gjson path, or the zero Value. Of two members
// with one name it finds the first, and it allocates to find a string that has
// escapes; [Value.Member] does neither.
func (v Value) Get(path string) Value {
	if !v.IsObject() && !v.IsArray() {
		return Value{}
	}
	found := gjson.Get(v.Raw, path)
	if found.Raw == "" {
		return Value{}
	}
	return Value{found.Raw, v.At + found.Index}
}

// Member returns an object's member without decoding it. Of two with one name
// it returns the last, as JSON decoders do.
func (v Value) Member(name string) (found Value) {
	v.Each(func(key string, member Value) {
		if key == name {
			found = member
		}
	})
	return found
}

// Int returns a number's whole part, or the nearest that an int64 holds. It
// returns 0 for any other value.
func (v Value) Int() int64 {
	if !v.IsNumber() {
		return 0
	}
	if n, err := strconv.Atoi(v.Raw); err == nil {
		return int64(n)
	}
	f, _ := strconv.ParseFloat(v.Raw, 64) // 0 if malformed, infinite if out of range
	switch {
	case f >= math.MaxInt64:
		return math.MaxInt64
	case f <= math.MinInt64:
		return math.MinInt64
	}
	return int64(f)
}

// Count returns a number of tokens, kept within a range in which sums cannot overflow.
func (v Value) Count() int64 { return min(max(v.Int(), 0), 1<<40) }

// Text returns a string's decoded text, or "" for any other value.
func (v Value) Text() string {
	switch {
	case v.IsString() && !strings.Contains(v.Raw, `\`): // the usual case; gjson takes five times as long
		return v.Raw[1 : len(v.Raw)-1]
	case v.IsString() && gjson.Valid(v.Raw):
		return gjson.Parse(v.Raw).Str
	}
	return string(v.AppendText(nil)) // gjson would drop the text after a bad escape
}

// AppendText appends a string's decoded text to dst. Half of a surrogate pair stays a half,
// since the other may be in a stream's next event: see [JoinHalves].
func (v Value) AppendText(dst []byte) []byte {
	if !v.IsString() {
		return dst
	}
	for rest := v.Raw[1 : len(v.Raw)-1]; ; {
		at := strings.IndexByte(rest, '\\')
		switch at {
		case -1:
			return append(dst, rest...)
		case len(rest) - 1:
			return append(dst, rest[:at]...)
		}
		r, after := unescape(rest[at+1:])
		dst, rest = appendRune(append(dst, rest[:at]...), r), after
	}
}

// unescape decodes what follows a backslash.
func unescape(s string) (r rune, rest string) {
	if at := strings.IndexByte("bfnrt", s[0]); at >= 0 {
		return rune("\b\f\n\r\t"[at]), s[1:]
	}
	if s[0] != 'u' || len(s) < 5 {
		return rune(s[0]), s[1:]
	}
	r, rest = hexRune(s[1:5]), s[5:]
	if utf16.IsSurrogate(r) && len(rest) >= 6 && rest[:2] == `\u` {
		if pair := utf16.DecodeRune(r, hexRune(rest[2:6])); pair != utf8.RuneError {
			return pair, rest[6:]
		}
	}
	return r, rest
}

func hexRune(digits string) rune {
	n, err := strconv.ParseUint(digits, 16, 16)
	if err != nil {
		return utf8.RuneError
	}
	return rune(n)
}

// Each calls visit for each member of an object, in order, and reports whether
// the value was an object from its first byte to its last.
func (v Value) Each(visit func(key string, member Value)) bool { return v.EachWithLast(nil, visit) }

// EachWithLast is like [Value.Each]. Before it visits an array, it sets *last to the
// last object or array in that one, which saves a second walk over a long array.
func (v Value) EachWithLast(last *Value, visit func(key string, member Value)) bool {
	if !v.IsObject() {
		return false
	}
	s := v.Raw
	i := skipSpace(s, 1)
	if i < len(s) && s[i] == '}' {
		return i == len(s)-1
	}
	for i < len(s) && s[i] == '"' {
		key, next := scanKey(s, i)
		colon := skipSpace(s, next)
		if colon >= len(s) || s[colon] != ':' {
			return false
		}
		start := skipSpace(s, colon+1)
		var end int
		if last != nil && start < len(s) && s[start] == '[' {
			end, *last = v.skipArray(start)
		} else {
			end = skipValue(s, start)
		}
		if end <= start {
			return false
		}
		visit(key, Value{s[start:end], v.At + start})
		i = skipSpace(s, end)
		if i >= len(s) || s[i] != ',' {
			return i == len(s)-1 && s[i] == '}'
		}
		i = skipSpace(s, i+1)
	}
	return false
}

// skipArray returns the end of the array at v.Raw[start], and its last element if
// that is an object or array.
func (v Value) skipArray(start int) (end int, last Value) {
	end, at := skipNestedToLast(v.Raw, start)
	if at > 0 {
		last = Value{strings.TrimRight(v.Raw[at:end-1], " \t\r\n"), v.At + at}
	}
	return end, last
}

// Items yields the position and value of each element of an array.
func (v Value) Items() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		if !v.IsArray() {
			return
		}
		for n, i := 0, 0; ; n++ {
			start := skipSpace(v.Raw, i+1)
			end := skipValue(v.Raw, start)
			if end <= start || !yield(n, Value{v.Raw[start:end], v.At + start}) {
				return
			}
			i = skipSpace(v.Raw, end)
			if i >= len(v.Raw) || v.Raw[i] != ',' {
				return
			}
		}
	}
}

// AppendQuoted appends text to dst as a JSON string. Half of a surrogate pair becomes an escape.
func AppendQuoted(dst []byte, text string) []byte {
	if indexHalf(text) >= 0 {
		return appendQuotedHalves(dst, JoinHalves(text))
	}
	return gjson.AppendJSONString(dst, text)
}

// In returns the same value in a copy of its document.
func (v Value) In(document []byte) Value {
	if v.Raw != "" {
		v.Raw = unsafe.String(&document[v.At], len(v.Raw))
	}
	return v
}
