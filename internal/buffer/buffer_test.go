package buffer

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestGetReturnsAnEmptyBufferWithRoom(t *testing.T) {
	for _, size := range []int{-2, 0, 1, 4 << 10, 4<<10 + 1, 64 << 10, 4 << 20, 4<<20 + 1} {
		for range 2 { // new, then perhaps used
			b := Get(size)
			if len(b.B) != 0 || cap(b.B) < size {
				t.Errorf("Get(%d) has length %d and room for %d", size, len(b.B), cap(b.B))
			}
			b.B = append(b.B, "used"...)
			Put(b)
		}
	}
}

func TestAReplacedSliceIsLentOnlyForWhatItHolds(t *testing.T) {
	Put(nil)
	for _, room := range []int{0, 100, 8<<10 - 1, 8<<20 + 1} {
		Put(&Buffer{B: make([]byte, 0, room)})
		for _, size := range []int{4 << 10, 8 << 10, 4 << 20} {
			if got := cap(Get(size).B); got < size || got >= 2*size {
				t.Errorf("after a Put of %d, Get(%d) has room for %d", room, size, got)
			}
		}
	}
}

func TestGrowKeepsABufferThatHasRoom(t *testing.T) {
	b := Append(nil, []byte("kept"))
	if Grow(b, cap(b.B)-len(b.B)) != b {
		t.Error("it was replaced")
	}
	n := cap(b.B)
	b = Grow(b, n)
	if string(b.B) != "kept" || cap(b.B)-len(b.B) < n {
		t.Errorf("got %q with room for %d more, want %d", b.B, cap(b.B)-len(b.B), n)
	}
}

func TestBuffersNeverShareBytes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var held [3]*Buffer
		var want [3][]byte
		for step, size := range rapid.SliceOfN(rapid.IntRange(0, 20<<10), 1, 20).Draw(t, "sizes") {
			i, p := rapid.IntRange(0, 2).Draw(t, "buffer"), bytes.Repeat([]byte{byte(step)}, size)
			if rapid.Bool().Draw(t, "give back") {
				Put(held[i])
				held[i], want[i] = nil, nil
			}
			held[i], want[i] = Append(held[i], p), append(want[i], p...)
		}
		for i, b := range held {
			if b != nil && !bytes.Equal(b.B, want[i]) {
				t.Fatalf("buffer %d has changed", i)
			}
			Put(b)
		}
	})
}

func TestInTestsABufferIsOverwrittenWhenItIsGivenBack(t *testing.T) {
	b := Append(nil, []byte("private"))
	all := b.B[:cap(b.B)]
	Put(b)
	if bytes.Count(all, []byte{Overwritten}) != len(all) {
		t.Errorf("it still begins with %q", all[:10])
	}
	defer func() {
		if recover() == nil {
			t.Error("it could be given back twice")
		}
	}()
	Put(b)
}
