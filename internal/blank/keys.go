package blank

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// Keys are the secrets that the proxy lends to one provider, and keeps from its callers.
//
// An error loses every key and every run of one, as a capture does. Anything else loses only
// a whole key that is distinctive: a model may well write "ollama", or the prefix that all
// of a provider's keys share. Keys is safe for concurrent use.
type Keys struct {
	inErrors, elsewhere *Blanker

	spelling [256]bool // the bytes that can be part of a key, escaped or not
	inKey    [256]bool
	shortest int
	reach    int // the most bytes that an escaped key is taken to have
}

// NewKeys returns nil if there is no secret.
func NewKeys(secrets []string) *Keys {
	secrets = slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return secret == "" })
	if len(secrets) == 0 {
		return nil
	}
	k := &Keys{inErrors: New(secrets), shortest: runSize}
	var distinctive []string
	for _, secret := range secrets {
		if isDistinctive(secret) {
			distinctive = append(distinctive, secret)
		}
		for _, c := range []byte(secret) {
			k.inKey[c] = true
		}
		k.shortest, k.reach = min(k.shortest, len(secret)), max(k.reach, len(`\\u0000`)*len(secret))
	}
	k.elsewhere = newBlanker(distinctive, math.MaxInt)
	for c := range k.spelling {
		k.spelling[c] = k.inKey[c] || isWordByte(byte(c)) || c == '%' || c == '\\'
	}
	return k
}

// isDistinctive reports whether a text can hardly hold a key by chance. That rules out
// a short key, one made of words, and one such as sk-xxxxxxxxxxxxxxxx.
func isDistinctive(key string) bool {
	const shortest, fewestKinds, longestWord = 16, 8, 15
	kinds := slices.Compact(slices.Sorted(slices.Values([]byte(key))))
	words := strings.FieldsFunc(key, func(c rune) bool { return !isLetter(byte(c)) })
	wordy := !slices.ContainsFunc(kinds, isDigit) && !slices.ContainsFunc(words, func(word string) bool { return len(word) > longestWord })
	return len(key) >= shortest && len(kinds) >= fewestKinds && !wordy
}

func (k *Keys) blankerFor(isError bool) *Blanker {
	if isError {
		return k.inErrors
	}
	return k.elsewhere
}

// Blank blanks the keys in a text that is whole, such as a header's value.
func (k *Keys) Blank(text []byte, isError bool) {
	if k.suspects(text) {
		k.blankerFor(isError).Blank(text)
	}
}

// suspects reports whether text has anything that an error would lose. It is the only
// step that most text takes, and seldom allocates.
func (k *Keys) suspects(text []byte) (found bool) {
	if len(text) < k.shortest {
		return false
	}
	k.inErrors.eachPlain(text, func(int, int) { found = true })
	return found || k.suspectsEscaped(text, '\\', readBackslash) || k.suspectsEscaped(text, '%', readPercent)
}

// suspectsEscaped searches the words that have an escape of one kind.
func (k *Keys) suspectsEscaped(text []byte, escape byte, read escapeReader) bool {
	for at := 0; ; at++ {
		next := bytes.IndexByte(text[at:], escape)
		if next < 0 {
			return false
		}
		at += next
		c, size := read(text[at:])
		if !k.mayHide(text[at+size:], c, size) {
			continue
		}
		from := at - k.lastWord(text[:at], at)
		at += size - 1
		for at+1 < len(text) && k.spelling[text[at+1]] {
			at++
		}
		if word := text[from : at+1]; len(word) >= k.shortest && slices.Contains(k.inErrors.find(word, maxNesting), true) {
			return true
		}
	}
}

// mayHide reports whether an escape of size bytes, which stands for c, could keep a plain search
// from finding a key. The usual ones, such as \n, \" and \u003c, cannot.
func (k *Keys) mayHide(after []byte, c byte, size int) bool {
	switch {
	case size == 1:
		return false
	case k.inKey[c], size > 2 && k.spelling[c]:
		return true
	}
	// In \nkey, a short key does not look like a whole word.
	return slices.ContainsFunc(k.inErrors.whole, func(key []byte) bool { return bytes.HasPrefix(after, key) })
}

// lastWord returns how many bytes at the end of text, up to limit, may be part of a key.
func (k *Keys) lastWord(text []byte, limit int) (n int) {
	for n < min(limit, len(text)) && k.spelling[text[len(text)-1-n]] {
		n++
	}
	return n
}
