package memory

import (
	"math"
	"runtime/debug"
	"testing"
)

func TestOrdinaryPartsAreRefusedLast(t *testing.T) {
	var o Overhead
	o.SetLimit(8 * mib)
	for _, step := range []struct{ size, upTo int }{{Free, 6 * mib}, {maxOrdinary, 7 * mib}} {
		for fits := true; fits; {
			fits = (&Part{Overhead: &o}).Try(step.size)
		}
		if o.Used() != step.upTo || o.Full() {
			t.Errorf("parts of %d took it to %d, want %d", step.size, o.Used(), step.upTo)
		}
	}
	p := Part{Overhead: &o}
	p.Set(2 * mib)
	if !o.Full() || !p.Try(mib) || o.Full() {
		t.Errorf("a part could not pass the limit and shrink: %d bytes are used", o.Used())
	}
}

func TestTheOverheadGetsWhatTheBudgetLeaves(t *testing.T) {
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(math.MaxInt64))
	var o Overhead
	o.SetLimit(OverheadLimit(DefaultLimit()))
	if !(&Part{Overhead: &o}).Try(1<<30) || o.HalfFull() {
		t.Error("there is a limit with no GOMEMLIMIT")
	}
	debug.SetMemoryLimit(400 * mib)
	for budget, want := range map[int]int{64 * mib: 336 * mib, DefaultLimit(): 240 * mib, 1 << 30: 200 * mib} {
		if got := OverheadLimit(budget); got != want {
			t.Errorf("beside %d: got %d, want %d", budget, got, want)
		}
	}
}
