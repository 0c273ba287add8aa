package blank

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"hash/crc32"
	"slices"

	"github.com/finishline/finishline/internal/frame"
)

// BlankMessages is [Blanker.Blank] for an AWS event stream, whose messages stay valid.
func (b *Blanker) BlankMessages(body []byte) (found bool) {
	const prelude, checksum = 12, 4
	framing := frame.For(frame.TypeEventStream, false)
	for n := framing.Split(body); n > 0; n = framing.Split(body) {
		message := body[:n-checksum]
		inChunk := b.blankChunk(framing, body[:n])
		if b.Blank(message[prelude:]) || inChunk {
			binary.BigEndian.PutUint32(body[len(message):], crc32.ChecksumIEEE(message))
			found = true
		}
		body = body[n:]
	}
	// What is left is torn or corrupt, so a chunk in it cannot be decoded.
	return len(body) > 0 && newBlanker(withBase64(b.secrets), b.wholeBelow).Blank(body) || found
}

// blankChunk blanks the event that a message of Bedrock's holds as base64, if it does.
func (b *Blanker) blankChunk(framing frame.Framing, message []byte) bool {
	payload, event := framing.Parse(message).Data, frame.InChunks(framing).Parse(message).Data
	if len(event) == len(payload) {
		return false
	}
	encoded := base64.StdEncoding.AppendEncode(nil, event)
	if !b.Blank(event) {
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
