package admin

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/base64"
	"encoding/binary"

	"github.com/finishline/finishline/internal/store"
)

const (
	numberSize = 8
	ownerSize  = len(store.Owner{})
)

var handleEncoding = base64.RawURLEncoding.Strict()

// handles turns a [callRef] into the text that an operator cancels it by, and back. A handle
// holds the whole reference, so it takes no memory and works for as long as the process runs.
// It is encrypted, because a weak key could be guessed from its owner's hash.
type handles struct{ aead cipher.AEAD }

func newHandles() handles {
	key := make([]byte, 16)
	_, _ = rand.Read(key)           // it never fails
	block, _ := aes.NewCipher(key)  // nor does this, with a key of the right size
	aead, _ := cipher.NewGCM(block) // nor this, with AES
	return handles{aead}
}

// nonce is safe to derive from the number, which always goes with the same reference.
func (h handles) nonce(number []byte) []byte {
	nonce := make([]byte, h.aead.NonceSize())
	copy(nonce, number)
	return nonce
}

func (h handles) format(ref callRef) string {
	var named byte
	if ref.named {
		named = 1
	}
	secret := append(append(ref.owner[:], named), ref.id...)
	number := binary.BigEndian.AppendUint64(nil, ref.number)
	return handleEncoding.EncodeToString(h.aead.Seal(number, h.nonce(number), secret, nil))
}

// parse reports false for any text that format did not give.
func (h handles) parse(handle string) (callRef, bool) {
	data, err := handleEncoding.DecodeString(handle)
	if err != nil || len(data) < numberSize {
		return callRef{}, false
	}
	number := data[:numberSize]
	secret, err := h.aead.Open(nil, h.nonce(number), data[numberSize:], nil)
	if err != nil {
		return callRef{}, false
	}
	key := invocationKey{store.Owner(secret[:ownerSize]), string(secret[ownerSize+1:])}
	return callRef{invocationKey: key, number: binary.BigEndian.Uint64(number), named: secret[ownerSize] == 1}, true
}
