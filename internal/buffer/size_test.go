package buffer

import (
	"testing"

	"pgregory.net/rapid"
)

func TestALargeBufferHasLittleToSpare(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		size := rapid.IntRange(onTrust, 2*maxPooled).Draw(t, "size")
		doubled := Get(2 * size)
		doubled.B = doubled.B[:size]
		for _, b := range []*Buffer{Get(size), Trim(doubled)} {
			if cap(b.B) < size || cap(b.B) > size+size/8 {
				t.Fatalf("it has room for %d", cap(b.B))
			}
			Put(b)
		}
	})
}

func TestABufferGrowsAsADeclaredBodyArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		declared := rapid.IntRange(1, 2*maxPooled).Draw(t, "declared")
		var b *Buffer
		for arrived := 0; arrived < declared; {
			n := min(rapid.IntRange(1, 1<<20).Draw(t, "n")+arrived/4, declared-arrived)
			arrived += n
			needs := Needs(b, n, declared)
			b = GrowToward(b, n, declared)
			b.B = b.B[:arrived]
			if cap(b.B) > min(needs, capFor(declared), capFor(max(2*arrived, onTrust))) {
				t.Fatalf("room for %d after %d bytes; %d was needed", cap(b.B), arrived, needs)
			}
		}
		Put(b)
	})
}
