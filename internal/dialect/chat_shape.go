package dialect

import (
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/finishline/finishline/internal/jsonscan"
)

// reshape adds the fixes that a fragment of call k needs. SDKs join a stream's
// fragments by an index that counts from 0, and agents answer a call by its id.
func (r *Response) reshape(e *Event, c *Choice, k *call, f *fragment) {
	fix := func(object jsonscan.Value, key string, value []byte) {
		e.Fixes, c.Reshaped = append(e.Fixes, Fix{object, key, value}), true
	}
	if f.arguments.IsObject() || f.arguments.IsArray() {
		fix(f.function, "arguments", jsonscan.AppendQuoted(nil, f.arguments.Raw))
	}
	if k.legacy {
		return
	}
	if !f.whole && (!f.index.Exists() || f.index.Int() != int64(k.index)) {
		fix(f.entry, "index", strconv.AppendInt(nil, int64(k.index), 10))
	}
	switch id := f.idHash(); {
	case k.hasID && f.id.Filled() && (id != k.id || !k.keepsID):
		fix(f.entry, "id", []byte("null"))
	case k.hasID:
	case id != 0 && !slices.ContainsFunc(c.calls, func(other call) bool { return other.keepsID && other.id == id }):
		k.id, k.hasID, k.keepsID = id, true, true
	case id != 0, k.named:
		k.hasID = true
		fix(f.entry, "id", jsonscan.AppendQuoted(nil, r.madeID(c, k.index)))
	}
}

// madeID returns an id for a choice's call. Nine letters and digits are all that
// Mistral takes back, and every other provider takes them too.
func (r *Response) madeID(c *Choice, index int) string {
	const alphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"
	random := rand.New(rand.NewPCG(r.expected.Seed, uint64(c.Position)<<32|uint64(index)))
	var id [9]byte
	for i := range id {
		id[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(id[:])
}
