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
type Buffer struct {
	B        []byte
	returned bool // only kept up in tests
}

func shiftFor(size int) int { return max(bits.Len(uint(max(size, 1)-1)), minShift) }

// capFor returns the capacity of a buffer for size bytes. One that is too large for the pools
// has a little to spare, so that a few more bytes do not double it.
func capFor(size int) int {
	const spare = 128 << 10
	if shift := shiftFor(size); shift <= maxShift {
		return 1 << shift
	}
	return size + spare
}

// Get returns an empty buffer with room for size bytes.
func Get(size int) *Buffer {
	shift := shiftFor(size)
	if shift > maxShift {
		return &Buffer{B: make([]byte, 0, capFor(size))}
	}
	if b, ok := pools[shift-minShift].Get().(*Buffer); ok {
		b.returned = false
		return b
	}
	return &Buffer{B: make([]byte, 0, 1<<shift)}
}

// Put gives a buffer back. Nothing may use its bytes afterwards. It may be nil.
func Put(b *Buffer) {
	if b == nil {
		return
	}
	if Checked {
		b.checkReturn()
	}
	if shift := bits.Len(uint(cap(b.B))) - 1; shift >= minShift && cap(b.B) <= 1<<maxShift {
		b.B = b.B[:0]
		pools[shift-minShift].Put(b)
	}
}

func grownSize(old []byte, n int) int { return max(len(old)+n, 2*cap(old)) }

// Needs returns the memory that b, which may be nil, takes while [Grow] makes room for n more bytes.
func Needs(b *Buffer, n int) int {
	var old []byte
	if b != nil {
		old = b.B
	}
	if cap(old)-len(old) >= n {
		return cap(old)
	}
	return cap(old) + capFor(grownSize(old, n))
}

// Grow returns a buffer with b's bytes and room for n more. It may give b back.
func Grow(b *Buffer, n int) *Buffer {
	if b == nil {
		return Get(n)
	}
	if cap(b.B)-len(b.B) >= n {
		return b
	}
	larger := Get(grownSize(b.B, n))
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
