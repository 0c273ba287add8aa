// Package buffer lends byte buffers, so that a call holds one only while it has
// bytes to keep there and an idle stream holds none.
package buffer

import "sync"

const maxPooled = 4 << 20

// sizes are those of the pools. They double from 4 to 64 KiB. Larger buffers are counted
// against a bound, so from there each is at most an eighth above the last.
var sizes = func() []int {
	sizes := []int{4 << 10, 8 << 10, 16 << 10, 32 << 10, 64 << 10}
	for base := 64 << 10; base < maxPooled; base *= 2 {
		for eighths := 9; eighths <= 16; eighths++ {
			sizes = append(sizes, base/8*eighths)
		}
	}
	return sizes
}()

var pools = make([]sync.Pool, len(sizes))

// Buffer is a borrowed slice. B may be replaced by a longer one.
type Buffer struct {
	B        []byte
	returned bool // only kept up in tests
}

// poolFor returns the first pool whose buffers hold size bytes, which is at most maxPooled.
func poolFor(size int) int {
	pool := 0
	for sizes[pool] < size {
		pool++
	}
	return pool
}

// capFor returns the capacity of a buffer for size bytes. One that is too large for the pools
// has a little to spare, so that a few more bytes do not double it.
func capFor(size int) int {
	const spare = 128 << 10
	if size <= maxPooled {
		return sizes[poolFor(size)]
	}
	return size + spare
}

// Get returns an empty buffer with room for size bytes.
func Get(size int) *Buffer {
	if size > maxPooled {
		return &Buffer{B: make([]byte, 0, capFor(size))}
	}
	pool := poolFor(size)
	if b, ok := pools[pool].Get().(*Buffer); ok {
		b.returned = false
		return b
	}
	return &Buffer{B: make([]byte, 0, sizes[pool])}
}

// Put gives a buffer back. Nothing may use its bytes afterwards. It may be nil.
func Put(b *Buffer) {
	if b == nil {
		return
	}
	if Checked {
		b.checkReturn()
	}
	size := cap(b.B)
	if size < sizes[0] || size > maxPooled {
		return
	}
	pool := poolFor(size)
	if sizes[pool] > size { // its slice was replaced
		pool--
	}
	b.B = b.B[:0]
	pools[pool].Put(b)
}

// onTrust is the most room that is made for bytes that have only been declared.
const onTrust = 64 << 10

// grownSize returns the size of a buffer for old and n more bytes. On the way to a declared
// length, that is the least of its half, its quarter and so on that will do.
func grownSize(old []byte, n, declared int) int {
	needed := len(old) + n
	if declared < needed {
		return max(needed, 2*cap(old))
	}
	size := declared
	for size > onTrust && size/2 >= needed {
		size = (size + 1) / 2
	}
	return size
}

// Needs returns the memory that b, which may be nil, takes while [GrowToward] makes room for n more bytes.
func Needs(b *Buffer, n, declared int) int {
	var old []byte
	if b != nil {
		old = b.B
	}
	if cap(old)-len(old) >= n {
		return cap(old)
	}
	return cap(old) + capFor(grownSize(old, n, declared))
}

// Grow returns a buffer with b's bytes and room for n more. It may give b back.
func Grow(b *Buffer, n int) *Buffer { return GrowToward(b, n, 0) }

// GrowToward is [Grow] for a body whose sender has declared its length. The buffer ends up
// at that size, but is never much more than twice what has arrived.
func GrowToward(b *Buffer, n, declared int) *Buffer {
	if b == nil {
		return Get(grownSize(nil, n, declared))
	}
	if cap(b.B)-len(b.B) >= n {
		return b
	}
	return b.moveTo(grownSize(b.B, n, declared))
}

// Trim returns a buffer with b's bytes and little room to spare. It may give b back.
func Trim(b *Buffer) *Buffer {
	if cap(b.B) <= capFor(len(b.B)) {
		return b
	}
	return b.moveTo(len(b.B))
}

func (b *Buffer) moveTo(size int) *Buffer {
	moved := Get(size)
	moved.B = append(moved.B, b.B...)
	Put(b)
	return moved
}

// Append adds p to b, which may be nil, as [Grow] does.
func Append(b *Buffer, p []byte) *Buffer {
	b = Grow(b, len(p))
	b.B = append(b.B, p...)
	return b
}
