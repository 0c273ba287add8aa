package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"syscall"
	"time"
)

const (
	// restLimit is longer than idle workers and provider connections are kept.
	restLimit = 45 * time.Second
	// spareGoroutines covers those started on first use, and those serving the scrape.
	spareGoroutines = 3
	// spareHeap covers pools and tables that keep their largest size.
	spareHeap = 2 << 20
)

var (
	seriesPattern = regexp.MustCompile(`(?m)^(\w+)(\{.*\})? (\S+)$`)
	statusPattern = regexp.MustCompile(`[{,]status="(\w*)"`)
)

// vitals are what the soak reads from /metrics.
type vitals struct {
	goroutines, descriptors, inFlight int
	heap, resident, collections       int
	outcomes                          map[string]int // by status
}

func parseVitals(page []byte) (vitals, error) {
	v := vitals{outcomes: map[string]int{}}
	sums := map[string]*int{
		"go_goroutines": &v.goroutines, "process_open_fds": &v.descriptors, "finishline_calls_in_flight": &v.inFlight,
		"go_memstats_heap_alloc_bytes": &v.heap, "process_resident_memory_bytes": &v.resident, "go_gc_duration_seconds_count": &v.collections,
	}
	for _, series := range seriesPattern.FindAllSubmatch(page, -1) {
		name := string(series[1])
		value, err := strconv.ParseFloat(string(series[3]), 64)
		if err != nil {
			return v, fmt.Errorf("reading %s: %w", name, err)
		}
		if sum := sums[name]; sum != nil {
			*sum += int(value)
		} else if status := statusPattern.FindSubmatch(series[2]); name == "finishline_outcomes_total" && status != nil {
			v.outcomes[string(status[1])] += int(value)
		}
	}
	if v.goroutines == 0 || v.descriptors == 0 || v.heap == 0 {
		return v, errors.New("/metrics lacks the go_ or process_ series")
	}
	return v, nil
}

// scrapeUntil reads the vitals, with a pause between readings, until done accepts
// them or restLimit has passed. It returns the last ones either way.
func (s *soak) scrapeUntil(ctx context.Context, pause time.Duration, done func(vitals) bool) (vitals, error) {
	for deadline := time.Now().Add(restLimit); ; time.Sleep(pause) {
		page, err := fetch(ctx, s.client, http.MethodGet, "http://"+s.adminAddr+"/metrics", "")
		if err != nil {
			return vitals{}, err
		}
		v, err := parseVitals(page)
		if err != nil || done(v) || time.Now().After(deadline) {
			return v, err
		}
	}
}

// rest closes idle connections on both sides and waits for the vitals to satisfy done.
func (s *soak) rest(ctx context.Context, done func(vitals) bool) (vitals, error) {
	s.client.CloseIdleConnections()
	if _, err := s.scrapeUntil(ctx, 50*time.Millisecond, func(v vitals) bool { return v.inFlight == 0 }); err != nil {
		return vitals{}, err
	}
	if err := s.proxy.Signal(syscall.SIGHUP); err != nil { // a reload drops idle provider connections
		return vitals{}, fmt.Errorf("reloading: %w", err)
	}
	return s.scrapeUntil(ctx, 200*time.Millisecond, done)
}

// liveHeap returns the heap in use just after a collection. The proxy cannot be
// asked to collect, but the garbage of repeated scrapes makes it do so. It takes
// two collections to empty a sync.Pool.
func (s *soak) liveHeap(ctx context.Context) (int, error) {
	const collections = 4
	first, least := -1, 0
	last, err := s.scrapeUntil(ctx, 0, func(v vitals) bool {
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

// checkRest compares the proxy at rest with its state at the start, and its heap with warmHeap.
func (s *soak) checkRest(ctx context.Context, start vitals, warmHeap int) error {
	back := func(v vitals) bool {
		return v.inFlight == 0 && v.goroutines <= start.goroutines+spareGoroutines && v.descriptors <= start.descriptors
	}
	end, err := s.rest(ctx, back)
	if err != nil {
		return err
	}
	heap, err := s.liveHeap(ctx)
	if err != nil {
		return err
	}
	s.tally.checkOutcomes(end.outcomes)
	counts := fmt.Sprintf("goroutines %d to %d, descriptors %d to %d, calls in flight %d",
		start.goroutines, end.goroutines, start.descriptors, end.descriptors, end.inFlight)
	memory := fmt.Sprintf("live heap %d KB after the warm-up, %d KB at the end", warmHeap>>10, heap>>10)
	fmt.Printf("%s\n%s; resident %d MB\n", counts, memory, end.resident>>20)
	if !back(end) {
		s.tally.violation("the proxy did not come to rest", counts)
	}
	if heap > warmHeap+spareHeap {
		s.tally.violation("the heap grew", memory)
	}
	return nil
}
