package loop

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"testing"
)

// naive returns the length of the shortest start of text that ends in a loop, or 0.
func naive(text []byte, least int) (shortest int) {
	for unit := 1; unit <= MaxUnit; unit++ {
		length := unit
		for i := unit; i < len(text) && (shortest == 0 || i < shortest); i++ {
			length++
			if text[i] != text[i-unit] {
				length = unit
			}
			if length >= max(least, Repeats*unit) {
				shortest = i + 1
			}
		}
	}
	return shortest
}

// sample has runs of all lengths near the bounds, and runs inside the units of others.
func sample(r *rand.Rand) (text []byte) {
	noise := func(n int) []byte {
		p := make([]byte, n)
		for i := range p {
			p[i] = "ab"[r.IntN(2)]
		}
		return p
	}
	for range 1 + r.IntN(3) {
		size := []int{1 + r.IntN(4), 1 + r.IntN(600), 500 + r.IntN(30), MaxUnit - 2 + r.IntN(4)}[r.IntN(4)]
		unit := noise(size)
		if r.IntN(3) == 0 {
			unit = append(bytes.Repeat([]byte("a"), size-1), 'b')
		}
		length := max([]int{InProse, InArguments}[r.IntN(2)], Repeats*size) - []int{0, 1, 12, 900}[r.IntN(4)]
		text = append(append(text, noise(r.IntN(1500))...), bytes.Repeat(unit, length/size+1)[:length]...)
	}
	return append(text, noise(r.IntN(50))...)
}

func agree(t *testing.T, text []byte, least int, size func() int) (found bool) {
	t.Helper()
	want := naive(text, least)
	var d Detector
	for at := 0; at < len(text); {
		next := min(at+size(), len(text))
		if at < want && want <= next { // the byte before the loop is whole, and then that byte
			next = max(want-1, at+1)
		}
		found, at = d.Write(text[at:next], least), next
		if found != (want > 0 && at >= want) || d.Size() > 8<<10 {
			t.Fatalf("after %d bytes found is %t, and it keeps %d; the first loop ends at %d", at, found, d.Size(), want)
		}
	}
	return found
}

func TestItAgreesWithANaiveSearch(t *testing.T) {
	loops, seeds := 0, 120
	for seed := range seeds {
		r := rand.New(rand.NewPCG(uint64(seed), 1))
		most := []int{3, 200, 20_000}[seed%3]
		if agree(t, sample(r), []int{InProse, InArguments}[r.IntN(2)], func() int { return 1 + r.IntN(most) }) {
			loops++
		}
	}
	if loops < seeds/5 || loops > seeds*4/5 {
		t.Errorf("%d of %d samples have a loop, which tests little", loops, seeds)
	}
}

func TestATableIsNoLoop(t *testing.T) {
	var d Detector
	for i := range 20_000 {
		if d.Write(fmt.Appendf(nil, "| %d | ok | ok | ok |\n", i), InProse) {
			t.Fatalf("a loop at row %d", i)
		}
	}
}

func FuzzDetector(f *testing.F) {
	f.Add([]byte("Hello. "), []byte("again "), uint16(4096), uint8(5))
	f.Fuzz(func(t *testing.T, start, unit []byte, length uint16, size uint8) {
		if len(unit) > 0 {
			agree(t, append(start, bytes.Repeat(unit, int(length%20_000)/len(unit))...), InProse, func() int { return 1 + int(size) })
		}
	})
}
