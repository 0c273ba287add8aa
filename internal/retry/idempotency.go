package retry

import (
	"hash/maphash"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// IdempotencyHeaders are the headers by which a provider knows a request that it has had before.
var IdempotencyHeaders = []string{"Idempotency-Key", "X-Idempotency-Key"}

// IsIdempotencyHeader reports whether a header is one of [IdempotencyHeaders].
func IsIdempotencyHeader(name string) bool {
	return slices.ContainsFunc(IdempotencyHeaders, func(known string) bool { return strings.EqualFold(name, known) })
}

var bodySeed = maphash.MakeSeed()

// Idempotency chooses the idempotency key of each request that one call sends to one target.
// It is needed only if the caller sent a key.
//
// A key is sent again only with the same body, and only while no request with it was accepted.
// A provider refuses a key that comes with another body, and replays the answer to one that it
// accepted, however that answer failed. After an error status or no answer the key stays, as in
// an SDK's own retry, so that work that was done is not done twice.
type Idempotency struct {
	// Fallback says that the target is not the caller's, so that no request has the caller's key.
	Fallback bool

	own  string // "" while the caller's key serves
	sent bool
	body uint64 // the hash of the last one
}

// Next returns the key for a request with this body, or "" for the caller's. lastStatus
// is the target's answer to the request before, or 0.
func (i *Idempotency) Next(body []byte, lastStatus int) string {
	hash := maphash.Bytes(bodySeed, body)
	if i.sent && (hash != i.body || lastStatus/100 == 2) || !i.sent && i.Fallback {
		i.own = uuid.NewString() // the form that some servers demand
	}
	i.sent, i.body = true, hash
	return i.own
}
