package jsonscan

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// A provider may split a character's surrogate pair over two events, and JavaScript's
// clients put it together again. So decoded text keeps each half, in the three bytes
// that UTF-8 would give it if it were a character.
const (
	halfSize  = 3
	halfStart = 0xED
	firstLow  = 0xDC00
)

func appendRune(dst []byte, r rune) []byte {
	if !utf16.IsSurrogate(r) {
		return utf8.AppendRune(dst, r)
	}
	return append(dst, halfStart, 0x80|byte(r>>6)&0x3F, 0x80|byte(r)&0x3F)
}

// halfAt returns the half with which text begins, or 0.
func halfAt(text string) rune {
	if len(text) < halfSize || text[0] != halfStart || text[1]&0xE0 != 0xA0 || text[2]&0xC0 != 0x80 {
		return 0
	}
	return 0xD000 | rune(text[1]&0x3F)<<6 | rune(text[2]&0x3F)
}

// indexHalf returns the position of the first half in text, or -1.
func indexHalf(text string) int {
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], halfStart)
		if next < 0 {
			return -1
		}
		at += next
		if halfAt(text[at:]) != 0 {
			return at
		}
	}
}

// JoinHalves returns decoded text with each pair of halves as its character.
func JoinHalves(text string) string {
	var joined []byte
	for at := indexHalf(text); at >= 0; at = indexHalf(text) {
		r, size := halfAt(text[at:]), halfSize
		if pair := utf16.DecodeRune(r, halfAt(text[at+halfSize:])); pair != utf8.RuneError {
			r, size = pair, 2*halfSize
		}
		joined, text = appendRune(append(joined, text[:at]...), r), text[at+size:]
	}
	if joined == nil {
		return text
	}
	return string(joined) + text
}

// SplitHalves returns decoded text with each character that has a surrogate pair as its two
// halves. Texts in that form are equal however their events were divided.
func SplitHalves(text []byte) []byte {
	const firstOfFour = 0xF0
	if !slices.ContainsFunc(text, func(c byte) bool { return c >= firstOfFour }) {
		return text
	}
	var split []byte
	for len(text) > 0 {
		r, size := utf8.DecodeRune(text)
		if high, low := utf16.EncodeRune(r); high != utf8.RuneError {
			split = appendRune(appendRune(split, high), low)
		} else {
			split = append(split, text[:size]...)
		}
		text = text[size:]
	}
	return split
}

// TrimHalves returns decoded text without a second half at its start or a first half at its end.
func TrimHalves(text []byte) []byte {
	if halfAt(Exact(text).Raw) >= firstLow {
		text = text[halfSize:]
	}
	last := max(len(text)-halfSize, 0)
	if half := halfAt(Exact(text[last:]).Raw); half != 0 && half < firstLow {
		text = text[:last]
	}
	return text
}

func appendQuotedHalves(dst []byte, text string) []byte {
	inner := func(part string) []byte {
		quoted := gjson.AppendJSONString(nil, part)
		return quoted[1 : len(quoted)-1]
	}
	dst = append(dst, '"')
	for at := indexHalf(text); at >= 0; at = indexHalf(text) {
		dst, text = fmt.Appendf(dst, `%s\u%x`, inner(text[:at]), halfAt(text[at:])), text[at+halfSize:]
	}
	return append(append(dst, inner(text)...), '"')
}
