package admin

import (
	"hash/maphash"
	"sync/atomic"
)

const (
	unansweredSlots = 1 << 14
	countMask       = 1<<24 - 1
)

var turnSeed = maphash.MakeSeed()

// unansweredCalls counts each turn's calls that no model answered, such as those that got
// 429. A turn's own record leaves them out.
//
// A slot has the high bits of a turn's hash, and then its count. So reading takes no lock,
// and memory is fixed. A turn whose slot is taken by another starts again from zero.
type unansweredCalls [unansweredSlots]atomic.Uint64

func (u *unansweredCalls) slot(k invocationKey) (slot *atomic.Uint64, tag uint64) {
	hash := maphash.Comparable(turnSeed, k)
	return &u[hash%unansweredSlots], hash &^ countMask
}

func (u *unansweredCalls) add(k invocationKey) {
	slot, tag := u.slot(k)
	for {
		old := slot.Load()
		if slot.CompareAndSwap(old, tag|min(countIn(old, tag)+1, countMask)) {
			return
		}
	}
}

func (u *unansweredCalls) of(k invocationKey) int64 {
	slot, tag := u.slot(k)
	return int64(countIn(slot.Load(), tag))
}

func countIn(value, tag uint64) uint64 {
	if value&^countMask != tag {
		return 0
	}
	return value & countMask
}
