package jsonscan

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unsafe"
)

// The functions here find where a value ends without recursion, so that no
// depth of nesting costs stack. Each returns -1 if the text ends first.

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t')
}

func skipSpace(s string, i int) int {
	for i < len(s) && isSpace(s[i]) {
		i++
	}
	return i
}

func skipValue(s string, i int) int {
	if i >= len(s) {
		return -1
	}
	switch s[i] {
	case '"':
		return skipString(s, i)
	case '{', '[':
		return skipNested(s, i)
	}
	for i < len(s) && s[i] != ',' && s[i] != '}' && s[i] != ']' && !isSpace(s[i]) {
		i++
	}
	return i
}

// scanKey returns the key that opens at s[i] and where it ends, which is
// len(s) for one that never does.
func scanKey(s string, i int) (key string, end int) {
	for end = i + 1; end < len(s) && s[end] != '\\'; end++ {
		if s[end] == '"' {
			return s[i+1 : end], end + 1
		}
	}
	end = skipString(s, i)
	if end < 0 {
		return "", len(s)
	}
	return Value{Raw: s[i:end]}.Text(), end
}

func skipString(s string, i int) int {
	// Most strings are names and short values, for which a call to IndexByte costs more than its search.
	const short = 24
	for end := i + short; i < end && i+9 <= len(s); i += 8 {
		word := binary.LittleEndian.Uint64(unsafe.Slice(unsafe.StringData(s[i+1:]), 8))
		if found := bytesEqual(word, '"') | bytesEqual(word, '\\'); found != 0 {
			i += bits.TrailingZeros64(found) / 8
			if s[i+1] == '"' {
				return i + 2
			}
			break
		}
	}
	for {
		found := strings.IndexByte(s[i+1:], '"')
		if found < 0 {
			return -1
		}
		i += 1 + found
		slashes := 0
		for s[i-1-slashes] == '\\' {
			slashes++
		}
		if slashes%2 == 0 {
			return i + 1
		}
		i += skipEscapedQuotes(s[i-1:])
	}
}

// bytesEqual returns a word whose lowest set bit, if it has one, is in the first byte of word that is c.
func bytesEqual(word uint64, c byte) uint64 {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	word ^= ones * uint64(c)
	return (word - ones) &^ word & highs
}

// structural has the bytes that open or close a string, an object or an array.
var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true}

func skipNested(s string, i int) int {
	end, _ := skipNestedToLast(s, i)
	return end
}

// skipNestedToLast also returns where the last object or array directly inside
// the value starts, or 0.
func skipNestedToLast(s string, i int) (end, last int) {
	for depth := 0; i < len(s); {
		if !structural[s[i]] {
			i++
			continue
		}
		switch s[i] {
		case '"':
			i = skipString(s, i)
			if i < 0 {
				return -1, 0
			}
			continue
		case '{', '[':
			if depth == 1 {
				last = i
			}
			depth++
		case '}', ']':
			depth--
			if depth == 0 {
				return i + 1, last
			}
		}
		i++
	}
	return -1, 0
}
