package proxy

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
)

// headRoom is left free before a request's body, so that the head for the
// provider can be put there and both leave in one write.
const headRoom = 2 << 10

// requestBody reads a request's body, at the caller's pace but within the proxy's patience.
type requestBody struct {
	ctx      *fasthttp.RequestCtx
	socket   *sock.Caller
	waits    *waits
	patience time.Duration // what is left of it
	request  *request

	kept     *buffer.Buffer // headRoom, then what has been buffered
	decoded  decode.Request // of a call
	claims   struct{ kept, decoded memory.Claim }
	overhead memory.Part // for kept, while that is too small to claim
	taken    int
	ended    bool
}

// length returns the length that the request declares, or [chunked].
func (b *requestBody) length() int { return b.ctx.Request.Header.ContentLength() }

// read reads the next part. Its end is no error: it sets b.ended.
func (b *requestBody) read(p []byte) (n int, err error) {
	source := b.ctx.RequestBodyStream()
	switch {
	case source == nil || b.ended:
		err = io.EOF
	case b.taken <= 1: // the usual request is buffered whole, and needs no clock
		n, err = source.Read(p)
	default:
		began := time.Now()
		_ = b.socket.SetReadDeadline(began.Add(b.patience))
		n, err = source.Read(p)
		b.patience = min(b.patience-time.Since(began)+time.Duration(n)*time.Second/minUploadRate, b.waits.patience)
	}
	b.taken += n
	switch {
	case !errors.Is(err, io.EOF):
		return n, err
	case b.taken < b.length():
		return n, io.ErrUnexpectedEOF
	}
	b.ended = true
	return n, nil
}

func (b *requestBody) buffered() bool { return b.kept != nil && b.ended }

// buffer reads the body until it ends or is longer than limit. A body that has
// been read whole is returned again.
func (b *requestBody) buffer(limit int) ([]byte, error) {
	if b.buffered() {
		return b.kept.B[headRoom:], nil
	}
	room, length := &b.request.room, min(max(b.length(), 0), limit)
	b.claims.kept, b.claims.decoded = room.NewRequestClaim(length), room.NewRequestClaim(0)
	declared := headRoom + length + 1
	if err := b.grow(headRoom+1, declared); err != nil {
		return nil, err
	}
	b.kept.B = b.kept.B[:headRoom]
	for !b.ended && b.taken <= limit {
		if len(b.kept.B) == cap(b.kept.B) {
			if err := b.grow(1, declared); err != nil {
				return nil, err
			}
		}
		have := b.kept.B
		n, err := b.read(have[len(have):cap(have)])
		if err != nil {
			return nil, err
		}
		b.kept.B = have[:len(have)+n]
	}
	if b.length() == chunked && cap(b.kept.B) > memory.Free { // it has doubled, and may be kept for long
		b.kept = buffer.Trim(b.kept)
		b.count()
	}
	return b.kept.B[headRoom:], nil
}

// grow makes room for n more bytes on the way to a declared size, and may wait for it.
func (b *requestBody) grow(n, declared int) error {
	if declared > memory.Free { // room for all that has arrived saves copying it in steps
		n = min(n+b.socket.Arrived(), declared-len(b.held()))
	}
	needs := buffer.Needs(b.kept, n, declared)
	if cap(b.held()) < memory.Free && !b.overhead.Try(overheadOf(min(needs, memory.Free))) {
		return errCrowded
	}
	if err := b.request.reserve(&b.claims.kept, needs); err != nil {
		return err
	}
	b.kept = buffer.GrowToward(b.kept, n, declared)
	b.count()
	return nil
}

func (b *requestBody) held() []byte {
	if b.kept == nil {
		return nil
	}
	return b.kept.B
}

// count brings what is counted down to the buffer's size, once the one before it has been given back.
func (b *requestBody) count() {
	b.claims.kept.Try(cap(b.kept.B))
	b.overhead.Set(overheadOf(cap(b.kept.B)))
}

// decodeLimit returns the limit for decoding the body, whose memory is given back with the body's.
func (b *requestBody) decodeLimit(encodings string, size int) decode.Limit {
	if encodings == "" { // the usual request is spared an allocation
		return decode.Limit{Size: size}
	}
	return decode.Limit{Size: size, Reserve: func(n int) error { return b.request.reserve(&b.claims.decoded, n) }}
}

type tooLargeError struct {
	limit     int
	limitName string
}

func (e *tooLargeError) Error() string {
	return fmt.Sprintf("the request is larger than %s (%d bytes)", e.limitName, e.limit)
}

// whole reads all of the body. limitName says what sets the limit.
func (b *requestBody) whole(limit int, limitName string) ([]byte, error) {
	if b.length() <= limit {
		if body, err := b.buffer(limit); len(body) <= limit {
			return body, err
		}
	}
	b.drop()
	return nil, &tooLargeError{limit, limitName}
}

// after returns head and body as one slice, if body is the buffered one and head
// fits before it. Otherwise it returns nil.
func (b *requestBody) after(head, body []byte) []byte {
	if b.kept == nil || len(body) == 0 || len(b.kept.B) == headRoom || &body[0] != &b.kept.B[headRoom] || len(head) > headRoom {
		return nil
	}
	both := b.kept.B[headRoom-len(head):]
	copy(both, head)
	return both
}

func (b *requestBody) drop() {
	buffer.Put(b.kept)
	b.kept, b.decoded = nil, decode.Request{}
	b.claims.kept.Release()
	b.claims.decoded.Release()
	b.overhead.Set(0)
}

// pending reports whether more of the request is to come than fasthttp discards by itself.
func (b *requestBody) pending() bool {
	const small = 4 << 10
	return !b.ended && (b.length() == chunked || b.length()-b.taken > small)
}

// discard reads the rest of a request that has its answer, for a while. A caller
// reads no answer until it has sent everything, and a closed connection would fail that send.
func (b *requestBody) discard() {
	wait := b.waits.discard
	if b.request.crowded { // its connection is in the way of others
		wait /= 10
	}
	_ = b.socket.SetReadDeadline(time.Now().Add(wait))
	_, _ = io.Copy(io.Discard, b.ctx.RequestBodyStream())
}
