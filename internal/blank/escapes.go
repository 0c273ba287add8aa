package blank

import (
	"encoding/hex"
	"slices"
	"strings"
)

// maxNesting is how many times over a secret may have been escaped.
const maxNesting = 3

// findEscaped adds the secrets that show once one kind of escape has been undone. It also
// takes in the rest of any escape that has been found in part.
func (b *Blanker) findEscaped(text []byte, read escapeReader, nesting int, found []bool) {
	plain := make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		c, size := read(text[at:])
		plain, at = append(plain, c), at+size
	}
	if len(plain) == len(text) {
		return
	}
	at := 0
	for _, secret := range b.find(plain, nesting) {
		_, size := read(text[at:])
		if secret || slices.Contains(found[at:at+size], true) {
			mark(found[at : at+size])
		}
		at += size
	}
}

// An escapeReader returns the byte that the start of text stands for, and the length of that start.
type escapeReader func(text []byte) (c byte, size int)

// readPercent reads a URL's escapes.
func readPercent(text []byte) (byte, int) {
	var code [1]byte
	if text[0] == '%' && len(text) >= 3 && readHex(code[:], text[1:3]) {
		return code[0], 3
	}
	return text[0], 1
}

// readBackslash reads JSON's escapes. Keys are ASCII, so any other character is read as a space.
func readBackslash(text []byte) (byte, int) {
	var code [2]byte
	switch {
	case text[0] != '\\' || len(text) < 2:
	case strings.IndexByte(`"\/`, text[1]) >= 0:
		return text[1], 2
	case strings.IndexByte("bfnrt", text[1]) >= 0:
		return ' ', 2
	case text[1] != 'u' || len(text) < 6 || !readHex(code[:], text[2:6]):
	case code[0] == 0:
		return code[1], 6
	default:
		return ' ', 6
	}
	return text[0], 1
}

func readHex(dst, digits []byte) bool {
	_, err := hex.Decode(dst, digits)
	return err == nil
}
