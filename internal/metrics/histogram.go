package metrics

import "time"

const buckets = 14

// Upper bounds, in seconds. A call lasts from a refusal's few milliseconds to
// the half hour of a deep reasoning run. First output mostly comes within two
// seconds, unless the model reasons first.
var (
	durationBounds    = [buckets]float64{0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300, 600, 1800}
	firstOutputBounds = [buckets]float64{0.05, 0.1, 0.25, 0.5, 0.75, 1, 1.5, 2.5, 5, 10, 20, 45, 120, 300}
)

type histogram struct {
	bounds *[buckets]float64
	within [buckets]uint64 // above the bound before, and up to this one
	count  uint64
	sum    float64
}

func (h *histogram) observe(d time.Duration) {
	seconds := max(d, 0).Seconds()
	h.count++
	h.sum += seconds
	for i, bound := range h.bounds {
		if seconds <= bound {
			h.within[i]++
			return
		}
	}
}

// cumulative returns how many observations are at most each bound.
func (h *histogram) cumulative() map[float64]uint64 {
	atMost := make(map[float64]uint64, buckets)
	var total uint64
	for i, bound := range h.bounds {
		total += h.within[i]
		atMost[bound] = total
	}
	return atMost
}
