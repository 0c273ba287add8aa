package price

import (
	"math"
	"math/big"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
	"unsafe"

	"github.com/finishline/finishline/internal/usage"
)

// inputPrice returns the dollars that a million input tokens cost, or "unpriced".
func inputPrice(r *Rate, at time.Time) string {
	if r == nil {
		return "unpriced"
	}
	return r.Cost(usage.Tokens{Input: million}, at).String()
}

func TestLookupOrder(t *testing.T) {
	table := NewTable([]Entry{
		{Pattern: "gpt*", Input: 1 * Dollar},
		{Pattern: "gpt-4*", Input: 2 * Dollar},
		{Pattern: "gpt-4o", Input: 3 * Dollar},
		{Pattern: "rocket-?", Input: 40 * Dollar},
	}, testCatalog(t))
	for model, want := range map[string]string{
		"gpt-4o": "3", "gpt-4.1": "1", "gpt/a/b": "1", "rocket-1": "40", "rocket-1b": "2", "GPT": "unpriced", "": "unpriced",
		"gpt" + strings.Repeat("x", MaxModelLength): "unpriced",
	} {
		for range 2 { // found, then remembered
			if got := inputPrice(table.Lookup(Provider{}, model), time.Now()); got != want {
				t.Errorf("%.20q costs %s, want %s", model, got, want)
			}
		}
	}
	if (*Table)(nil).Lookup(Provider{}, "gpt") != nil {
		t.Error("a nil table has a price")
	}
}

func TestLookupKeepsABoundedCopy(t *testing.T) {
	table := NewTable([]Entry{{Pattern: "a*"}}, nil)
	buffer := []byte("abc")
	table.Lookup(Provider{}, unsafe.String(&buffer[0], len(buffer)))
	copy(buffer, "xyz")
	for q := range table.cache {
		if q.model != "abc" {
			t.Errorf("the cache holds the caller's buffer: %q", q.model)
		}
	}

	var wg sync.WaitGroup
	for _, prefix := range []string{"a", "b"} {
		wg.Go(func() {
			for i := range 2 * maxCached {
				if priced := table.Lookup(Provider{}, prefix+strconv.Itoa(i)) != nil; priced != (prefix == "a") {
					t.Errorf("%s%d: priced = %v", prefix, i, priced)
				}
			}
		})
	}
	wg.Wait()
	if len(table.cache) > maxCached {
		t.Errorf("%d lookups are remembered", len(table.cache))
	}
}

func TestPricingACallDoesNotAllocate(t *testing.T) {
	table, now := NewTable(nil, testCatalog(t)), time.Now()
	if n := testing.AllocsPerRun(100, func() {
		table.Lookup(acme, "DAILY").Cost(usage.Tokens{Input: 5, Output: 5}, now)
		table.Lookup(acme, "nothing")
	}); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestCostAgreesWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() int64 { return random.Int64() >> random.IntN(64) }
	for range 20_000 {
		e := Entry{Pattern: "m", Input: USD(number()), CachedInput: USD(number()), CacheWrite: USD(number()), Output: USD(number())}
		fresh, cached, written, output := number()/3, number()/3, number()/3, number()
		tokens := usage.Tokens{Input: fresh + cached + written, CachedInput: cached, CacheWrite: written, Output: output, Reasoning: output / 2}

		want := big.NewInt(million / 2)
		for _, part := range [][2]int64{{fresh, int64(e.Input)}, {cached, int64(e.CachedInput)}, {written, int64(e.CacheWrite)}, {output, int64(e.Output)}} {
			want.Add(want, new(big.Int).Mul(big.NewInt(part[0]), big.NewInt(part[1])))
		}
		want.Div(want, big.NewInt(million))
		if !want.IsInt64() {
			want.SetInt64(math.MaxInt64)
		}
		if got := NewTable([]Entry{e}, nil).Lookup(Provider{}, "m").Cost(tokens, time.Time{}); int64(got) != want.Int64() {
			t.Fatalf("%+v at %+v costs %d, want %d", tokens, e, got, want)
		}
	}
}
