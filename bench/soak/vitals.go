package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

const (
	// restLimit is longer than idle workers and provider connections are kept.
	restLimit = 45 * time.Second
	// spareGoroutines covers those started on first use, and those serving the scrape.
	spareGoroutines = 3
	// spareDescriptors covers a connection to Valkey that was not yet open at the start.
	spareDescriptors = 1
	// spareHeap covers pools and tables that keep their largest size.
	spareHeap = 2 << 20
	// recordSize is the most that a record in memory takes, with its share of the metrics.
	recordSize = 2 << 10
)

// vitals are what the soak reads from /metrics.
type vitals struct {
	goroutines, descriptors, inFlight, buffered    int
	heap, collections, reloadSucceeded, recoveries int
	outcomes                                       map[string]int // by status
}

func parseVitals(page []byte) (vitals, error) {
	v := vitals{outcomes: map[string]int{}}
	sums := map[string]*int{
		"go_goroutines": &v.goroutines, "process_open_fds": &v.descriptors,
		"go_memstats_heap_alloc_bytes": &v.heap, "go_gc_duration_seconds_count": &v.collections,
		"finishline_calls_in_flight": &v.inFlight, "finishline_buffered_bytes": &v.buffered,
		"finishline_config_last_reload_successful": &v.reloadSucceeded, "finishline_recoveries_total": &v.recoveries,
	}
	text := string(page)
	for line := range strings.Lines(text) {
		name := line[:max(strings.IndexAny(line, "{ "), 0)]
		if sums[name] == nil && name != "finishline_outcomes_total" {
			continue
		}
		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
		if err != nil {
			return v, fmt.Errorf("reading %s: %w", name, err)
		}
		if sum := sums[name]; sum != nil {
			*sum += int(value)
			continue
		}
		_, status, _ := strings.Cut(line, `,status="`)
		status, _, _ = strings.Cut(status, `"`)
		v.outcomes[status] += int(value)
	}
	if v.goroutines == 0 || v.descriptors == 0 || v.heap == 0 || !strings.Contains(text, "\nfinishline_buffered_bytes ") {
		return v, errors.New("/metrics lacks a series that the soak needs")
	}
	return v, nil
}

func (r *replica) scrape(ctx context.Context) (vitals, error) {
	page, err := fetch(ctx, r.client, http.MethodGet, "http://"+r.adminAddr+"/metrics", "")
	if err != nil {
		return vitals{}, err
	}
	return parseVitals(page)
}

// scrapeUntil reads the vitals, with a pause between readings, until done accepts
// them or restLimit has passed. It returns the last ones either way.
func (r *replica) scrapeUntil(ctx context.Context, pause time.Duration, done func(vitals) bool) (vitals, error) {
	for deadline := time.Now().Add(restLimit); ; time.Sleep(pause) {
		v, err := r.scrape(ctx)
		if err != nil || done(v) || time.Now().After(deadline) {
			return v, err
		}
	}
}

// liveHeap returns the heap in use just after a collection. The proxy cannot be
// asked to collect, but the garbage of repeated scrapes makes it do so. It takes
// two collections to empty a sync.Pool.
func (r *replica) liveHeap(ctx context.Context) (int, error) {
	const collections = 4
	first, least := -1, 0
	last, err := r.scrapeUntil(ctx, 0, func(v vitals) bool {
		if first < 0 {
			first, least = v.collections, v.heap
		}
		least = min(least, v.heap)
		return v.collections >= first+collections
	})
	if err == nil && last.collections < first+collections {
		err = errors.New("the proxy's heap was not collected, so its live size is unknown")
	}
	return least, err
}

// rest closes a replica's idle connections on both sides, and waits for its vitals to
// satisfy done. It returns them, and the live heap.
func (s *soak) rest(ctx context.Context, r *replica, done func(vitals) bool) (v vitals, heap int, err error) {
	if err := s.reload(ctx, r, moved); err != nil { // which closes the connections to the old port
		return v, 0, err
	}
	r.client.CloseIdleConnections()
	v, err = r.scrapeUntil(ctx, 200*time.Millisecond, done)
	if err != nil {
		return v, 0, err
	}
	heap, err = r.liveHeap(ctx)
	return v, heap, err
}

// health is a replica's state at rest: before the first call, after the warm-up and at the end.
type health struct {
	start, end        vitals
	warmHeap, endHeap int
	unfilled          int // places for records that the warm-up left empty; none in a long run
	peak              int // resident bytes
}

// closed reports whether a replica holds nothing more for its calls.
func (h *health) closed(v vitals) bool {
	return v.inFlight == 0 && v.buffered == 0 && v.descriptors <= h.start.descriptors+spareDescriptors
}

// idle reports whether its workers have gone too.
func (h *health) idle(v vitals) bool {
	return h.closed(v) && v.goroutines <= h.start.goroutines+spareGoroutines
}

func (h *health) check(name string, tally *tally) {
	if !h.idle(h.end) {
		tally.add(other("a proxy did not come to rest"), fmt.Sprintf("%s: %+v, and at the start %+v", name, h.end, h.start))
	}
	if h.endHeap > h.warmHeap+spareHeap+h.unfilled*recordSize {
		tally.add(other("a heap grew"), fmt.Sprintf("%s: from %d KB to %d KB", name, h.warmHeap>>10, h.endHeap>>10))
	}
}
