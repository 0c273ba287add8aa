package http1

import (
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/finishline/finishline/internal/buffer"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/sock"
)

const (
	// HeadRoom is left free before a request's body, so that the head for the
	// provider can be put there and both leave in one write.
	HeadRoom = 2 << 10
	// MinUploadRate is the bytes a second that a body must average beyond the server's patience.
	MinUploadRate = 4 << 10
)

// Why a body cannot be read, unless there is no room for it.
var (
	ErrTooLarge = errors.New("the request is larger")
	ErrTooSlow  = errors.New("the request's body came too slowly")
	ErrBroken   = errors.New("the request's body is cut short or badly chunked")
)

// Body reads a request's body, at the caller's pace but within the server's patience.
type Body struct {
	Length  int            // as declared; it may be [Chunked] or [NoLength]
	Decoded decode.Request // after [Body.Decode]

	request     *Request
	patience    time.Duration  // what is left of it
	kept        *buffer.Buffer // HeadRoom, then what has been buffered
	claims      struct{ kept, decoded memory.Claim }
	overhead    memory.Part // for kept, while kept is too small to claim
	decodedCost int         // the overhead of a decoded copy
	taken       int
	ended       bool
}

func (b *Body) begin(r *Request) {
	b.request, b.patience, b.overhead.Overhead = r, r.server.Waits.Patience, &r.server.Overhead
	b.Length = r.Ctx.Request.Header.ContentLength()
	b.ended = r.Ctx.RequestBodyStream() == nil || b.Length == 0
}

// read reads the next part. The body's end is no error: it sets b.ended.
func (b *Body) read(p []byte) (n int, err error) {
	r := b.request
	if b.taken <= 1 { // the usual request is buffered whole, and needs no clock
		n, err = r.Ctx.RequestBodyStream().Read(p)
	} else {
		began := time.Now()
		_ = r.conn.Socket.SetReadDeadline(began.Add(b.patience))
		n, err = r.Ctx.RequestBodyStream().Read(p)
		b.patience = min(b.patience-time.Since(began)+time.Duration(n)*time.Second/MinUploadRate, r.server.Waits.Patience)
	}
	b.taken, b.ended = b.taken+n, err != nil
	if err == nil || errors.Is(err, io.EOF) && b.taken >= b.Length {
		return n, nil
	}
	r.Ctx.SetConnectionClose()
	if sock.IsTimeout(err) || r.conn.Socket.Overdue() { // fasthttp hides a time-out inside chunk framing
		return 0, ErrTooSlow
	}
	return 0, ErrBroken
}

// Buffered returns what has been buffered of the body.
func (b *Body) Buffered() []byte {
	if b.kept == nil {
		return nil
	}
	return b.kept.B[HeadRoom:]
}

// Buffer reads the body until it ends or is longer than limit. A second call reads nothing.
func (b *Body) Buffer(limit int) error {
	if b.kept != nil {
		return nil
	}
	room, length := &b.request.Room, min(max(b.Length, 0), limit)
	b.claims.kept, b.claims.decoded = room.NewRequestClaim(length), room.NewRequestClaim(0)
	declared := HeadRoom + length + 1
	if err := b.grow(nil, HeadRoom+1, declared); err != nil {
		return err
	}
	b.kept.B = b.kept.B[:HeadRoom]
	for !b.ended && b.taken <= limit {
		if len(b.kept.B) == cap(b.kept.B) {
			if err := b.grow(b.kept.B, 1, declared); err != nil {
				return err
			}
		}
		have := b.kept.B
		n, err := b.read(have[len(have):cap(have)])
		if err != nil {
			return err
		}
		b.kept.B = have[:len(have)+n]
	}
	if b.Length == Chunked && cap(b.kept.B) > memory.Free { // it has doubled, and may be kept for long
		b.keep(buffer.Trim(b.kept))
	}
	return nil
}

// grow makes room for n more bytes than it has, on the way to a declared size. It may wait for memory.
func (b *Body) grow(has []byte, n, declared int) error {
	if declared > memory.Free { // room for all that has arrived saves copying it in steps
		n = min(n+b.request.conn.Socket.Arrived(), declared-len(has))
	}
	needs := buffer.Needs(b.kept, n, declared)
	if cap(has) < memory.Free && !b.overhead.Try(overheadOf(min(needs, memory.Free))) {
		return ErrCrowded
	}
	if err := b.request.Reserve(&b.claims.kept, needs); err != nil {
		return err
	}
	b.keep(buffer.GrowToward(b.kept, n, declared))
	return nil
}

// keep takes the buffer that replaces the last, and brings what is counted down to its size.
func (b *Body) keep(kept *buffer.Buffer) {
	b.kept = kept
	b.claims.kept.Try(cap(kept.B))
	b.overhead.Set(overheadOf(cap(kept.B)))
}

// overheadOf returns what a buffer of this size adds to the overhead. A large buffer is claimed instead.
func overheadOf(size int) int {
	if size <= includedBody || size > memory.Free {
		return 0
	}
	return size
}

// BufferAll buffers the whole body. limitName says what sets the limit.
func (b *Body) BufferAll(limit int, limitName string) error {
	if b.Length <= limit {
		if err := b.Buffer(limit); err != nil || b.taken <= limit {
			return err
		}
	}
	return fmt.Errorf("%w than %s (%d bytes)", ErrTooLarge, limitName, limit)
}

// DecodeLimit returns the limit for decoding the body, whose memory is given back with the body's.
func (b *Body) DecodeLimit(size int) decode.Limit {
	return decode.Limit{Size: size, Reserve: func(n int) error { return b.request.Reserve(&b.claims.decoded, n) }}
}

// Decode buffers a call's body, and decodes it. undecoded says why the body cannot
// be understood, though it can be sent on; err says why it can be neither.
func (b *Body) Decode(limit int) (undecoded, err error) {
	if err := b.BufferAll(limit, "max_body_bytes"); err != nil {
		return nil, err
	}
	sent, encodings := b.Buffered(), b.request.Fields.List(ContentEncoding)
	if encodings == "" { // the usual request is spared the allocation of a limit
		b.Decoded, _ = decode.NewRequest("", sent, decode.Limit{})
		return nil, nil
	}
	b.Decoded, undecoded = decode.NewRequest(encodings, sent, b.DecodeLimit(limit))
	switch {
	case IsNoRoom(undecoded):
		return nil, undecoded
	case errors.Is(undecoded, decode.ErrTooLarge):
		return nil, fmt.Errorf("%w than max_body_bytes allows once it is decoded (%d bytes)", ErrTooLarge, limit)
	case undecoded != nil && jsonscan.Of(sent).IsObject() && jsonscan.Of(sent).Closed():
		undecoded = nil // only the label is wrong, as in "Content-Encoding: utf-8"
	}
	if !b.claims.decoded.Has(0) {
		b.claims.decoded.Try(len(b.Decoded.Plain)) // the decoder's copy is gone
	}
	b.decodedCost = overheadOf(len(b.Decoded.Plain))
	return undecoded, nil
}

// After returns head and body as one slice, if body is the buffered body and head
// fits before it. Otherwise it returns nil.
func (b *Body) After(head, body []byte) []byte {
	if kept := b.Buffered(); len(kept) == 0 || len(body) == 0 || &body[0] != &kept[0] || len(head) > HeadRoom {
		return nil
	}
	both := b.kept.B[HeadRoom-len(head):]
	copy(both, head)
	return both
}

// Upload writes head and gives it back, and then writes the body: what is buffered, and the rest
// as it comes. The error is the caller's; if w fails, the provider's answer shows why.
func (b *Body) Upload(w io.Writer, head *buffer.Buffer) error {
	in := buffer.Get(sock.ReadSize)
	defer buffer.Put(in)
	for piece := b.Buffered(); writePiece(w, head, piece, b.Length == Chunked, b.ended) == nil && !b.ended; head = nil {
		b.Drop()
		n, err := b.read(in.B[:sock.ReadSize])
		if err != nil {
			return err
		}
		piece = in.B[:n]
	}
	b.Drop()
	b.request.overhead.Set(CallCost)
	b.request.Watch()
	return nil
}

// Drop gives back what has been buffered and decoded.
func (b *Body) Drop() {
	buffer.Put(b.kept)
	b.kept, b.Decoded = nil, decode.Request{}
	b.claims.kept.Release()
	b.claims.decoded.Release()
	b.overhead.Set(0)
}

// pending reports whether more of the request is to come than fasthttp discards by itself.
func (b *Body) pending() bool {
	const small = 4 << 10
	return !b.ended && (b.Length == Chunked || b.Length-b.taken > small)
}

// discard reads the rest of a request that has its answer, for a while. A caller
// reads no answer until it has sent everything, and a closed connection would fail its send.
func (b *Body) discard(wait time.Duration) {
	_ = b.request.conn.Socket.SetReadDeadline(time.Now().Add(wait))
	_, _ = io.Copy(io.Discard, b.request.Ctx.RequestBodyStream())
}
