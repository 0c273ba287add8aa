package cores

import (
	"slices"
	"testing"
)

func TestAllProcessorsAreUsedAtOnceAndGivenUpSlowly(t *testing.T) {
	quiet := slices.Repeat([]float64{0.1}, calmIntervals-1)
	for name, c := range map[string]struct {
		shares []float64
		all    bool
	}{
		"half busy":               {[]float64{0.5, 0.5}, false},
		"one busy interval":       {[]float64{0.1, 0.7}, true},
		"a short calm":            {slices.Concat([]float64{1}, quiet), true},
		"a calm that was broken":  {slices.Concat([]float64{1}, quiet, []float64{0.4}, quiet), true},
		"a calm that lasts":       {slices.Concat([]float64{1}, quiet, []float64{0.1}), false},
		"busy again after a calm": {slices.Concat([]float64{1}, quiet, quiet, []float64{0.9}), true},
	} {
		var got choice
		for _, share := range c.shares {
			got.note(share)
		}
		if got.all != c.all {
			t.Errorf("%s: all is %t", name, got.all)
		}
	}
}
