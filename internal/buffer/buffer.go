// Package buffer lends byte buffers, so that a call holds one only while it has
// bytes to keep there and an idle stream holds none.
package buffer

import (
	"math/bits"
	"sync"
)

// Pooled sizes are the powers of two from 4 KiB to 4 MiB.
const (
	minShift = 12
	maxShift = 22
)

var pools [maxShift - minShift + 1]sync.Pool

// Buffer is a borrowed slice. B may be replaced by a longer one.
type Buffer struct{ B []byte }

// Get returns an empty buffer with room for size bytes.
func Get(size int) *Buffer {
	shift := max(bits.Len(uint(max(size, 1)-1)), minShift)
	if shift > maxShift {
		return &Buffer{B: make([]byte, 0, size)}
	}
	if b, ok := pools[shift-minShift].Get().(*Buffer); ok {
		return b
	}
	return &Buffer{B: make([]byte, 0, 1<<shift)}
}

// Put gives a buffer back. Nothing may use its bytes afterwards. It may be nil.
func Put(b *Buffer) {
	if b == nil {
		return
	}
	if shift := bits.Len(uint(cap(b.B))) - 1; shift >= minShift && shift <= maxShift {
		b.B = b.B[:0]
		pools[shift-minShift].Put(b)
	}
}

// Grow returns a buffer with b's bytes and room for n more. It may give b back.
func Grow(b *Buffer, n int) *Buffer {
	if b == nil {
		return Get(n)
	}
	if cap(b.B)-len(b.B) >= n {
		return b
	}
	larger := Get(max(len(b.B)+n, 2*len(b.B)))
	larger.B = append(larger.B, b.B...)
	Put(b)
	return larger
}

// Append adds p to b, which may be nil, as [Grow] does.
func Append(b *Buffer, p []byte) *Buffer {
	b = Grow(b, len(p))
	b.B = append(b.B, p...)
	return b
}
