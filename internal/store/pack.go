package store

import (
	"encoding/binary"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// packedSize makes a slot 192 bytes. It leaves about 90 for the names of the
// provider, the model, the native reason and the session.
const packedSize = 160

// causeOf lets a failure be packed as one number.
var causeOf = func() map[normalize.Failure]normalize.Cause {
	causes := map[normalize.Failure]normalize.Cause{}
	for cause := normalize.Internal; cause <= normalize.PromiseOversized; cause++ {
		causes[*cause.Failure()] = cause
	}
	return causes
}()

// pack writes an invocation whose only call is over, less its id, and reports
// whether it fits. The form never leaves the process, so it has no version.
func pack(packed *[packedSize]byte, inv *turn.Invocation) (fits bool) {
	failure := int64(0)
	if inv.Outcome.Error != nil {
		cause, known := causeOf[*inv.Outcome.Error]
		if !known {
			return false
		}
		failure = int64(cause) + 1
	}
	dst := binary.LittleEndian.AppendUint64(packed[:0], uint64(inv.Created))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(inv.Ended))
	used, limits := &inv.Usage, &inv.Limits
	for _, n := range &[...]int64{
		failure, int64(inv.Seal), inv.ModelCalls, int64(inv.Cost), bit(inv.Priced), int64(inv.SessionSpent),
		used.Input, used.CachedInput, used.CacheWrite, used.Output, used.Reasoning, bit(used.Estimated),
		limits.MaxIterations, limits.MaxOutputTokens, int64(limits.MaxCost), int64(limits.SessionBudget),
		int64(limits.Deadline), int64(limits.OnExhausted), int64(inv.Latest), int64(len(inv.Messages)),
	} {
		dst = binary.AppendUvarint(dst, uint64(n))
	}
	dst = packText(dst, string(inv.Outcome.Status))
	dst = packText(dst, string(inv.Outcome.StopReason))
	dst = packText(dst, inv.SessionID)
	for i := 0; i < len(inv.Messages) && len(dst) <= packedSize; i++ {
		m := &inv.Messages[i]
		dst = append(dst, byte(m.Reason.Class()), byte(m.Repairs))
		dst = packText(packText(packText(packText(dst, otherWord(m.Reason)), m.Provider), m.Model), m.Native)
	}
	return len(dst) <= packedSize
}

func packText(dst []byte, s string) []byte {
	return append(binary.AppendUvarint(dst, uint64(len(s))), s...)
}

// otherWord returns the part of a reason that its class does not imply.
func otherWord(r normalize.Reason) string {
	if r.Class() == normalize.Other {
		return r.String()
	}
	return ""
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}

// unpack reads what pack wrote.
func unpack(packed []byte) *turn.Invocation {
	r, inv := unpacker(packed), new(turn.Invocation)
	inv.Created, inv.Ended = r.instant(), r.instant()
	if failure := r.number(); failure > 0 {
		inv.Outcome.Error = normalize.Cause(failure - 1).Failure()
	}
	inv.Seal, inv.ModelCalls = turn.Seal(r.number()), r.number()
	inv.Cost, inv.Priced, inv.SessionSpent = price.USD(r.number()), r.number() == 1, price.USD(r.number())
	used, limits := &inv.Usage, &inv.Limits
	used.Input, used.CachedInput, used.CacheWrite = r.number(), r.number(), r.number()
	used.Output, used.Reasoning, used.Estimated = r.number(), r.number(), r.number() == 1
	limits.MaxIterations, limits.MaxOutputTokens = r.number(), r.number()
	limits.MaxCost, limits.SessionBudget = price.USD(r.number()), price.USD(r.number())
	limits.Deadline, limits.OnExhausted = time.Duration(r.number()), turn.OnExhausted(r.number())
	inv.Latest, inv.Messages = int(r.number()), make([]turn.Message, r.number())
	inv.Outcome.Status, inv.Outcome.StopReason = normalize.Status(r.text()), normalize.StopReason(r.text())
	inv.SessionID = r.text()
	for i := range inv.Messages {
		m, head := &inv.Messages[i], r.take(2)
		m.Reason, m.Repairs = normalize.Classed(normalize.Class(head[0]), r.text()), normalize.Repairs(head[1])
		m.Provider, m.Model, m.Native = r.text(), r.text(), r.text()
	}
	return inv
}

type unpacker []byte

func (r *unpacker) take(n int) []byte {
	taken := (*r)[:n]
	*r = (*r)[n:]
	return taken
}

func (r *unpacker) instant() turn.Instant {
	return turn.Instant(binary.LittleEndian.Uint64(r.take(8)))
}

func (r *unpacker) number() int64 {
	n, size := binary.Uvarint(*r)
	r.take(size)
	return int64(n)
}

func (r *unpacker) text() string {
	return string(r.take(int(r.number())))
}
