// Package blank overwrites secrets with asterisks. A text keeps its length, JSON stays JSON,
// and an AWS event stream keeps valid checksums.
package blank

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"slices"
)

const (
	// runSize is the shortest run of a long secret that is blanked. Looking for runs also finds
	// what is left of a secret at a cut.
	runSize = 12
	// wordSize is the length below which a secret is blanked only as a whole word. Callers of
	// servers that need no key send ones such as "x".
	wordSize = 8
	// Of a text, only sampleSize bytes in each stride are looked at first. Every run holds one such sample.
	sampleSize = 4
	stride     = runSize - sampleSize + 1
)

// Blanker finds and blanks a set of secrets. It is safe for concurrent use.
type Blanker struct {
	secrets    []string
	wholeBelow int      // a secret shorter than this is found only whole
	whole      [][]byte // those secrets
	runs       map[[runSize]byte]bool
	samples    [1 << 16 / 64]uint64 // a bit for the hash of each sample in the runs
}

// New returns a blanker of the secrets, and of any 12 bytes in a row of one.
func New(secrets []string) *Blanker { return newBlanker(secrets, runSize) }

func newBlanker(secrets []string, wholeBelow int) *Blanker {
	b := &Blanker{secrets: slices.Compact(slices.Sorted(slices.Values(secrets))), wholeBelow: wholeBelow, runs: map[[runSize]byte]bool{}}
	for _, secret := range b.secrets {
		if len(secret) >= wholeBelow {
			b.addRuns([]byte(secret))
		} else if secret != "" {
			b.whole = append(b.whole, []byte(secret))
		}
	}
	return b
}

func (b *Blanker) addRuns(secret []byte) {
	for i := 0; i+runSize <= len(secret); i++ {
		b.runs[[runSize]byte(secret[i:])] = true
	}
	for i := 0; i+sampleSize <= len(secret); i++ {
		hash := hashSample(secret[i:])
		b.samples[hash/64] |= 1 << (hash % 64)
	}
}

func hashSample(text []byte) uint32 { return binary.LittleEndian.Uint32(text) * 0x9E3779B1 >> 16 }

// Blank blanks the secrets in text, also where they are escaped, and reports whether there were any.
func (b *Blanker) Blank(text []byte) (found bool) {
	for i, secret := range b.find(text, maxNesting) {
		if secret {
			text[i], found = '*', true
		}
	}
	return found
}

// find reports, for each byte of text, whether the byte is part of a secret. The secret may have
// been escaped up to nesting times.
func (b *Blanker) find(text []byte, nesting int) []bool {
	found := make([]bool, len(text))
	b.eachPlain(text, func(from, to int) { mark(found[from:to]) })
	if nesting > 0 {
		b.findEscaped(text, readPercent, nesting-1, found)
		b.findEscaped(text, readBackslash, nesting-1, found)
	}
	return found
}

func mark(found []bool) {
	for i := range found {
		found[i] = true
	}
}

// eachPlain visits the places where text has a secret, or a run of one, with no escape.
func (b *Blanker) eachPlain(text []byte, visit func(from, to int)) {
	if len(b.runs) > 0 {
		b.eachRun(text, visit)
	}
	for _, secret := range b.whole {
		eachWhole(text, secret, visit)
	}
}

func (b *Blanker) eachRun(text []byte, visit func(from, to int)) {
	for at := b.nextSample(text, stride-1); at >= 0; at = b.nextSample(text, at+stride) {
		for from := at - (stride - 1); from <= at && from+runSize <= len(text); from++ {
			if b.runs[[runSize]byte(text[from:])] {
				visit(from, from+runSize)
			}
		}
	}
}

// nextSample returns the place of the first sample, from a place on, that may be part of a run, or -1.
func (b *Blanker) nextSample(text []byte, at int) int {
	for ; at+sampleSize <= len(text); at += stride {
		if hash := hashSample(text[at : at+sampleSize]); b.samples[hash/64]>>(hash%64)&1 != 0 {
			return at
		}
	}
	return -1
}

func eachWhole(text, secret []byte, visit func(from, to int)) {
	for from := 0; ; from++ {
		at := bytes.Index(text[from:], secret)
		if at < 0 {
			return
		}
		from += at
		to := from + len(secret)
		if (len(secret) >= wordSize || !inWord(text, from-1) && !inWord(text, to)) && !isSyntax(text[:from], secret, text[to:]) {
			visit(from, to)
		}
	}
}

func inWord(text []byte, at int) bool { return at >= 0 && at < len(text) && isWordByte(text[at]) }

func isWordByte(c byte) bool { return c == '_' || isDigit(c) || isLetter(c) }
func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isLetter(c byte) bool   { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// isSyntax reports whether a short secret, such as "error", "null" or "401", only happens to
// be the name of a JSON member, or a value with no quotes.
func isSyntax(before, secret, after []byte) bool {
	switch {
	case len(secret) >= runSize:
		return false
	case endsIn(before, `"`):
		return bytes.HasPrefix(after, []byte(`":`)) && endsIn(before[:len(before)-1], "{", ",")
	}
	return endsIn(before, `":`, "[", ",") && bytes.IndexAny(after[:min(len(after), 1)], ",]}\r\n") == 0 && json.Valid(secret)
}

// endsIn reports whether text ends in one of the endings, but for white space.
func endsIn(text []byte, endings ...string) bool {
	text = bytes.TrimRight(text, " \t\r\n")
	return slices.ContainsFunc(endings, func(ending string) bool { return bytes.HasSuffix(text, []byte(ending)) })
}
