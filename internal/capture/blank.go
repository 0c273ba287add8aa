package capture

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/frame"
)

const (
	// runSize is the shortest run of a long secret that is blanked. Looking for runs also finds
	// what is left of a secret at a cut.
	runSize = 12
	// wordSize is the length below which a secret is blanked only as a whole word. Callers of
	// servers that need no key send ones such as "x".
	wordSize = 8
	// maxNesting is how many times over a secret may have been escaped.
	maxNesting = 3
)

// blanker overwrites secrets with asterisks. A text keeps its length, and JSON stays JSON.
type blanker struct {
	secrets []string
	runs    map[[runSize]byte]bool
	short   [][]byte // the secrets that are shorter than a run
}

func newBlanker(secrets []string) *blanker {
	b := &blanker{secrets: slices.Compact(slices.Sorted(slices.Values(secrets))), runs: map[[runSize]byte]bool{}}
	for _, text := range b.secrets {
		secret := []byte(text)
		for i := 0; i+runSize <= len(secret); i++ {
			b.runs[[runSize]byte(secret[i:])] = true
		}
		if len(secret) > 0 && len(secret) < runSize {
			b.short = append(b.short, secret)
		}
	}
	return b
}

// blank blanks the secrets in text, and reports whether there were any.
func (b *blanker) blank(text []byte) (found bool) {
	for i, secret := range b.find(text, maxNesting) {
		if secret {
			text[i], found = '*', true
		}
	}
	return found
}

// blankFields blanks the names and values of header lines, and leaves what parts them.
func (b *blanker) blankFields(lines []byte) {
	for line := range bytes.Lines(lines) {
		name, value, _ := bytes.Cut(bytes.TrimSuffix(line, []byte("\r\n")), []byte(": "))
		b.blank(name)
		b.blank(value)
	}
}

// find reports, for each byte of text, whether it is part of a secret. The secret may have
// been escaped up to nesting times.
func (b *blanker) find(text []byte, nesting int) []bool {
	found := make([]bool, len(text))
	for i := 0; len(b.runs) > 0 && i+runSize <= len(text); i++ {
		if b.runs[[runSize]byte(text[i:])] {
			mark(found[i : i+runSize])
		}
	}
	for _, secret := range b.short {
		findShort(text, secret, found)
	}
	if nesting > 0 {
		b.findEscaped(text, readPercent, nesting-1, found)
		b.findEscaped(text, readBackslash, nesting-1, found)
	}
	return found
}

func findShort(text, secret []byte, found []bool) {
	for from := 0; ; from++ {
		at := bytes.Index(text[from:], secret)
		if at < 0 {
			return
		}
		from += at
		if end := from + len(secret); len(secret) >= wordSize || !inWord(text, from-1) && !inWord(text, end) {
			mark(found[from:end])
		}
	}
}

func inWord(text []byte, at int) bool {
	if at < 0 || at >= len(text) {
		return false
	}
	c := text[at]
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z'
}

func mark(found []bool) {
	for i := range found {
		found[i] = true
	}
}

// findEscaped adds the secrets that show once one kind of escape has been undone. It also
// takes in the rest of any escape that has been found in part.
func (b *blanker) findEscaped(text []byte, read escapeReader, nesting int, found []bool) {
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

// blankMessages is [blanker.blank] for an AWS event stream, whose messages stay valid.
func (b *blanker) blankMessages(body []byte) (found bool) {
	const prelude, checksum = 12, 4
	framing := frame.For(frame.TypeEventStream, false)
	for n := framing.Split(body); n > 0; n = framing.Split(body) {
		message := body[:n-checksum]
		inChunk := b.blankChunk(framing, body[:n])
		if b.blank(message[prelude:]) || inChunk {
			binary.BigEndian.PutUint32(body[len(message):], crc32.ChecksumIEEE(message))
			found = true
		}
		body = body[n:]
	}
	// What is left is torn or corrupt, so a chunk in it cannot be decoded.
	return len(body) > 0 && newBlanker(withBase64(b.secrets)).blank(body) || found
}

// blankChunk blanks the event that a message of Bedrock's holds as base64, if it does.
func (b *blanker) blankChunk(framing frame.Framing, message []byte) bool {
	payload, event := framing.Parse(message).Data, frame.InChunks(framing).Parse(message).Data
	if len(event) == len(payload) {
		return false
	}
	encoded := base64.StdEncoding.AppendEncode(nil, event)
	if !b.blank(event) {
		return false
	}
	if at := bytes.Index(payload, encoded); at >= 0 {
		base64.StdEncoding.Encode(payload[at:], event)
		return true
	}
	// The base64 has escapes in it, so it is written anew, with white space for the rest.
	n := copy(payload, `{"bytes":"`+base64.StdEncoding.EncodeToString(event)+`"}`)
	copy(payload[n:], bytes.Repeat([]byte{' '}, len(payload)-n))
	return true
}

// withBase64 returns the secrets, and the three ways in which each can show in base64.
func withBase64(secrets []string) []string {
	all := slices.Clone(secrets)
	for _, secret := range secrets {
		for skip := range min(3, len(secret)) {
			groups := (len(secret) - skip) / 3
			all = append(all, base64.StdEncoding.EncodeToString([]byte(secret[skip:][:3*groups])))
		}
	}
	return all
}
