package store

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/finishline/finishline/internal/turn"
)

const (
	generatedPrefix = "inv_"
	slotsPerChunk   = 256
)

// generatedID is a call's number, encrypted under a key that only this process
// has. So it leads straight to the call's slot, yet cannot be guessed.
type generatedID [aes.BlockSize]byte

func (g *generatedID) appendText(dst []byte) []byte {
	return hex.AppendEncode(append(dst, generatedPrefix...), g[:])
}

func (g *generatedID) String() string {
	var text [len(generatedPrefix) + 2*len(g)]byte
	return string(g.appendText(text[:0]))
}

// parseGenerated reads an id of the shape that any replica generates.
func parseGenerated(id string) (g generatedID, ok bool) {
	digits, ok := strings.CutPrefix(id, generatedPrefix)
	if !ok || len(digits) != 2*len(g) || digits != strings.ToLower(digits) {
		return g, false
	}
	_, err := hex.Decode(g[:], []byte(digits))
	return g, err == nil
}

// A slot holds no pointer, so the garbage collector never looks inside the ring.
type slot struct {
	call   turn.CallID
	owner  Owner
	kept   turn.Instant
	packed [packedSize]byte
}

type spilled struct {
	owner Owner
	inv   *turn.Invocation
}

// anonymous keeps the finished calls that sent no id. Nearly every call is one,
// so the usual record costs no allocation and no hashing: calls are numbered,
// and each is packed into the slot of a ring that its number gives.
type anonymous struct {
	cipher cipher.Block
	size   uint64
	ttl    time.Duration
	first  uint64 // random, so that replicas' calls have distinct numbers
	last   atomic.Uint64

	mu     sync.Mutex
	chunks []*[slotsPerChunk]slot     // grown as calls come
	spill  *lru[turn.CallID, spilled] // records that are too large, or came too late, for their slot
}

func newAnonymous(size int, ttl time.Duration) *anonymous {
	var seed [24]byte
	_, _ = rand.Read(seed[:])            // it never fails
	block, _ := aes.NewCipher(seed[:16]) // nor does this, with a key of the right size
	a := &anonymous{
		cipher: block, size: uint64(size), ttl: ttl, first: binary.BigEndian.Uint64(seed[16:])>>1 + 1,
		spill: newLRU[turn.CallID, spilled](size, ttl),
	}
	a.last.Store(a.first - 1)
	return a
}

// next numbers a call and writes its id to g.
func (a *anonymous) next(g *generatedID) turn.CallID {
	n := a.last.Add(1)
	*g = generatedID{}
	binary.BigEndian.PutUint64(g[:], n)
	a.cipher.Encrypt(g[:], g[:])
	return turn.CallID(n)
}

// callOf returns the call for which this process generated id, or zero.
func (a *anonymous) callOf(id string) turn.CallID {
	g, ok := parseGenerated(id)
	if !ok {
		return 0
	}
	a.cipher.Decrypt(g[:], g[:])
	if binary.BigEndian.Uint64(g[8:]) != 0 {
		return 0
	}
	return turn.CallID(binary.BigEndian.Uint64(g[:]))
}

// slot needs the lock.
func (a *anonymous) slot(call turn.CallID) *slot {
	i := (uint64(call) - a.first) % a.size
	for i/slotsPerChunk >= uint64(len(a.chunks)) {
		a.chunks = append(a.chunks, new([slotsPerChunk]slot))
	}
	return &a.chunks[i/slotsPerChunk][i%slotsPerChunk]
}

func (a *anonymous) keep(owner Owner, call turn.CallID, inv *turn.Invocation, now time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	// After a long call the ring has come most of the way round, and the record
	// would be overwritten before its caller could read it.
	if a.last.Load()-uint64(call) <= a.size/2 {
		s := a.slot(call)
		if s.call = 0; pack(&s.packed, inv) {
			s.call, s.owner, s.kept = call, owner, turn.At(now)
			return
		}
	}
	a.spill.put(call, spilled{owner, inv.Clone()}, weigh(inv), now)
}

// find returns a copy of the finished call whose generated id is k, or nil.
func (a *anonymous) find(k key, now time.Time) (inv *turn.Invocation, call turn.CallID) {
	if call = a.callOf(k.id); call == 0 {
		return nil, 0
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.slot(call); s.call == call && s.owner == k.owner && now.Sub(s.kept.Time()) < a.ttl {
		inv = unpack(s.packed[:])
	} else if s, found := a.spill.get(call, now); found && s.owner == k.owner {
		inv = s.inv.Clone()
	} else {
		return nil, 0
	}
	inv.ID = k.id
	return inv, call
}

// forget drops a record that the backend has taken over.
func (a *anonymous) forget(call turn.CallID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.slot(call); s.call == call {
		s.call = 0
	}
	a.spill.remove(call)
}
