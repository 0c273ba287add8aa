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

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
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

// A slot holds an invocation whose only call is over, and had at most one choice.
// It leaves out the fields that only a running, paused or longer invocation needs.
type slot struct {
	call                 turn.CallID
	owner                Owner
	kept, created, ended turn.Instant
	outcome              normalize.Outcome
	limits               turn.Limits
	sessionID            string
	cost, sessionSpent   price.USD
	usage                usage.Tokens
	message              turn.Message
	seal                 turn.Seal
	priced, hasMessage   bool
	modelCalls, latest   uint8
}

func newSlot(owner Owner, call turn.CallID, inv *turn.Invocation, now time.Time) slot {
	s := slot{
		call: call, owner: owner, kept: turn.At(now), created: inv.Created, ended: inv.Ended, outcome: inv.Outcome,
		limits: inv.Limits, sessionID: inv.SessionID, cost: inv.Cost, sessionSpent: inv.SessionSpent, usage: inv.Usage,
		seal: inv.Seal, priced: inv.Priced, modelCalls: uint8(inv.ModelCalls), latest: uint8(inv.Latest),
	}
	if len(inv.Messages) > 0 {
		s.message, s.hasMessage = inv.Messages[0], true
	}
	return s
}

func (s *slot) invocation() *turn.Invocation {
	inv := &turn.Invocation{
		Outcome: s.outcome, Limits: s.limits, Seal: s.seal, SessionID: s.sessionID, SessionSpent: s.sessionSpent,
		Tally: turn.Tally{Usage: s.usage, ModelCalls: int64(s.modelCalls), Cost: s.cost, Priced: s.priced},
		Times: turn.Times{Created: s.created, Ended: s.ended}, History: turn.History{Latest: int(s.latest)},
	}
	if s.hasMessage {
		inv.Messages = []turn.Message{s.message}
	}
	return inv
}

type overflowRecord struct {
	owner Owner
	inv   *turn.Invocation
}

// anonymous keeps the finished calls that sent no id. Nearly every call is one,
// so the usual record costs no allocation and no hashing: calls are numbered,
// and each is kept in the slot of a ring that its number gives.
type anonymous struct {
	cipher cipher.Block
	size   uint64
	ttl    time.Duration
	first  uint64 // random, so that replicas' calls have distinct numbers
	last   atomic.Uint64

	mu       sync.Mutex
	chunks   []*[slotsPerChunk]slot            // grown as calls come
	overflow *lru[turn.CallID, overflowRecord] // records with several choices or a pending response, and those of very long calls
}

func newAnonymous(size int, ttl time.Duration) *anonymous {
	var seed [24]byte
	_, _ = rand.Read(seed[:])            // it never fails
	block, _ := aes.NewCipher(seed[:16]) // nor does this, with a key of the right size
	a := &anonymous{
		cipher: block, size: uint64(size), ttl: ttl, first: binary.BigEndian.Uint64(seed[16:])>>1 + 1,
		overflow: newLRU[turn.CallID, overflowRecord](size, ttl),
	}
	a.overflow.favors = func(r overflowRecord) bool { return len(r.inv.Unsettled) > 0 }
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

// slot returns the call's place in the ring. It needs the lock.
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
	tooLate := a.last.Load()-uint64(call) > a.size/2
	if !tooLate && len(inv.Messages) <= 1 && len(inv.Unsettled) == 0 {
		*a.slot(call) = newSlot(owner, call, inv, now)
		return
	}
	a.overflow.put(call, overflowRecord{owner, inv.Clone()}, weightOf(inv), now)
}

// find returns a copy of the finished call whose generated id is k, or nil.
func (a *anonymous) find(k key, now time.Time) (inv *turn.Invocation, call turn.CallID) {
	call = a.callOf(k.ID)
	if call == 0 {
		return nil, 0
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.slot(call); s.call == call && s.owner == k.Owner && now.Sub(s.kept.Time()) < a.ttl {
		inv = s.invocation()
	} else if s, found := a.overflow.get(call, now); found && s.owner == k.Owner {
		inv = s.inv.Clone()
	} else {
		return nil, 0
	}
	inv.ID = k.ID
	return inv, call
}

// forget drops a record that the backend now holds.
func (a *anonymous) forget(call turn.CallID) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.slot(call); s.call == call {
		s.call = 0
	}
	a.overflow.remove(call)
}
