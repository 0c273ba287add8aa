package main

import (
	"math"
	"slices"
	"time"
)

// cost returns the CPU time for one unit of work, in microseconds.
func cost(samples ...sample) float64 {
	var total sample
	for _, s := range samples {
		total.cpu += s.cpu
		total.units += s.units
	}
	return float64(total.cpu) / float64(time.Microsecond) / float64(total.units)
}

// ratio returns the cost of samples divided by that of base, and the standard error of
// that ratio between rounds. Both have one sample a round, and at least two.
func ratio(samples, base []sample) (value, stdErr float64) {
	value = cost(samples...) / cost(base...)
	var squares float64
	for i := range samples {
		deviation := cost(samples[i])/cost(base[i]) - value
		squares += deviation * deviation
	}
	n := float64(len(samples))
	return value, math.Sqrt(squares / (n - 1) / n)
}

// percentile returns the nearest-rank percentile p of values, which it sorts.
func percentile(values []time.Duration, p int) time.Duration {
	slices.Sort(values)
	return values[(len(values)*p+99)/100-1]
}
