package price

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/usage"
)

var acme = Provider{Name: "acme"}

func testCatalog(t testing.TB) *Catalog {
	t.Helper()
	data, err := os.ReadFile("testdata/catalog.json")
	if err != nil {
		t.Fatal(err)
	}
	c, err := ParseCatalog(data)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func TestMatchRules(t *testing.T) {
	table := NewTable(nil, testCatalog(t))
	for model, want := range map[string]string{
		"rocket-1": "1", "ROCKET-1": "1", "models/rocket-1": "1", "rocket-1-mini": "2", "x:free": "0",
		"big-v2": "3", "big": "unpriced", "v2": "unpriced",
		"anvil": "4", "anvil-2": "unpriced", "novel": "unpriced", "lunar": "unpriced",
		"resold": "7", "distant": "unpriced",
		" rocket-1 ": "1", //nolint:gocritic // the spaces are what is tested
		"sled-2":     "10", "sled-ttsx": "10", "sled-tts": "unpriced", "sled-tts-2": "unpriced", "jet-skates": "11", "skates": "unpriced",
		"magnet-20240806": "12", "magnet-20240229:0": "12", "magnet-20240806-mini": "12", "magnet-20240101": "13",
		"magnet-20240230": "unpriced", "magnet-202408061": "unpriced",
	} {
		if got := inputPrice(table.Lookup(acme, model), time.Now()); got != want {
			t.Errorf("%s costs %s, want %s", model, got, want)
		}
	}
}

func TestWhosePricesApply(t *testing.T) {
	table := NewTable(nil, testCatalog(t))
	for p, want := range map[Provider]string{
		{Name: "acme", BaseURL: "https://origin.test/v1"}:         "8",
		{Name: "x", BaseURL: "http://gw/?to=https://origin.test"}: "1",
		{Name: "acme", Preset: "origin"}:                          "8",
		{Name: "Origin", Preset: "vllm"}:                          "8",
		{Name: "acme-eu", Preset: "vllm"}:                         "1",
		{Name: "far"}:                                             "1",
		{Name: "local", Preset: "ollama"}:                         "unpriced",
	} {
		if got := inputPrice(table.Lookup(p, "rocket-1"), time.Now()); got != want {
			t.Errorf("%+v charges %s, want %s", p, got, want)
		}
	}
}

func TestCost(t *testing.T) {
	table := NewTable(nil, testCatalog(t))
	for _, c := range []struct {
		model  string
		tokens usage.Tokens
		want   string
	}{
		{"parts", usage.Tokens{}, "0.012"},
		// 700*3 + 200*0.3 + 100*3.75 + 60*15 + 40*5 millionths, and the request
		{"parts", usage.Tokens{Input: 1000, CachedInput: 200, CacheWrite: 100, Output: 100, Reasoning: 40}, "0.015635"},
		{"parts", usage.Tokens{Input: 10, CachedInput: 50, CacheWrite: 50, Output: -5, Reasoning: 7}, "0.012003"},
		{"tiers", usage.Tokens{Input: 1000, Output: 10}, "0.0011"},
		{"tiers", usage.Tokens{Input: 1001, CachedInput: 1000, Output: 10, Reasoning: 5}, "0.002202"},
		{"tiers", usage.Tokens{Input: 3000, CacheWrite: 1}, "0.012"},
	} {
		if got := table.Lookup(acme, c.model).Cost(c.tokens, time.Now()); got.String() != c.want {
			t.Errorf("%s, %+v: %s, want %s", c.model, c.tokens, got, c.want)
		}
	}
}

func TestPricesByTime(t *testing.T) {
	table := NewTable(nil, testCatalog(t))
	for _, c := range [][3]string{
		{"dated", "2024-01-01T00:00:00Z", "1"},
		{"dated", "2026-03-13T00:30:00+01:00", "1"},
		{"dated", "2026-03-13T00:00:00Z", "2"},
		{"daily", "2026-01-01T08:59:59Z", "1"},
		{"daily", "2026-01-01T04:00:00-05:00", "2"},
		{"daily", "2026-01-01T12:00:00Z", "1"},
		{"daily", "2026-01-01T22:00:00Z", "3"},
		{"daily", "2026-01-01T01:59:59Z", "3"},
		{"daily", "2026-01-01T02:00:00Z", "1"},
	} {
		at, err := time.Parse(time.RFC3339, c[1])
		if err != nil {
			t.Fatal(err)
		}
		if got := inputPrice(table.Lookup(acme, c[0]), at); got != c[2] {
			t.Errorf("%s at %s: %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestServiceTiers(t *testing.T) {
	table := NewTable([]Entry{{Pattern: "own", Input: Dollar, CachedInput: Dollar}}, testCatalog(t))
	tokens := usage.Tokens{Input: 2e6, CachedInput: 1e6, Output: 1e6}
	for _, c := range [][5]string{ // provider, model, tier, day, cost
		{"acme", "served", "", "2026-03-13", "14"},
		{"acme", "served", "default", "2026-03-13", "14"},
		{"acme", "served", "unheard-of", "2026-03-13", "14"},
		{"acme", "served", "batch", "2026-03-13", "14"},
		{"acme", "served", "tidal", "2026-03-13", "14"},
		{"acme", "served", "flex", "2026-03-13", "12"},
		{"acme", "served", "priority", "2026-03-12", "28"},
		{"acme", "served", "priority", "2026-03-13", "30"},
		{"origin", "resold", "flex", "2026-03-13", "7"},
		{"acme", "resold", "flex", "2026-03-13", "14"},
		{"acme", "own", "flex", "2026-03-13", "2"},
	} {
		at, err := time.Parse(time.DateOnly, c[3])
		if err != nil {
			t.Fatal(err)
		}
		if got := table.Lookup(Provider{Name: c[0]}, c[1]).Tier(c[2]).Cost(tokens, at); got.String() != c[4] {
			t.Errorf("%q: got %s", c, got)
		}
	}
	if rate := table.Lookup(acme, "distant").Tier("flex"); rate != nil {
		t.Error("a tier of an unpriced model has a price")
	}
	rate := table.Lookup(acme, "served")
	if n := testing.AllocsPerRun(100, func() { rate.Tier("priority").Cost(tokens, time.Now()) }); n != 0 {
		t.Errorf("%v allocations", n)
	}
}

func TestUnusableRulesAreWarnings(t *testing.T) {
	var models []string
	for _, warning := range testCatalog(t).Warnings {
		model, _, _ := strings.Cut(warning, ":")
		models = append(models, model)
	}
	if got, want := strings.Join(models, " "), "acme/either acme/served acme/novel acme/lunar"; got != want {
		t.Errorf("warned of %q, want %q", got, want)
	}
}

func TestBadCatalogs(t *testing.T) {
	priced := func(prices string) string {
		return `[{"id":"a","models":[{"id":"m","match":{"equals":"m"},"prices":` + prices + `}]}]`
	}
	for _, c := range [][2]string{
		{"", "line 1: not JSON"},
		{"[\n{\n,}]", "line 3: not JSON"},
		{`{"gpt-4o":{}}`, "line 1: unexpected object: not in the genai-prices format"},
		{`[]`, "not in the genai-prices format"},
		{`[{"id":"a"}]`, "not in the genai-prices format"},
		{`[{"id":"a","models":[{"id":"m"}]}]`, "a/m: has no match rule"},
		{priced(`null`), "a/m: has no prices"},
		{priced(`[]`), "a/m: has no prices"},
		{priced(`{"input_mtok":-1}`), "a/m: prices: -1: an amount cannot be negative"},
		{priced(`{"input_mtok":{"tiers":[]}}`), "has no base"},
		{priced(`[{"constraint":{"start_date":"soon"}}]`), `start_date "soon"`},
		{priced(`[{"constraint":{"start_time":"01:00:00Z"}}]`), `end_time ""`},
		{priced(`{},"price_variants":[{"when":{"service_tier":"flex"},"prices":{"input_mtok":-1}}]`), "a/m: price_variants: prices: -1"},
	} {
		if _, err := ParseCatalog([]byte(c[0])); err == nil || !strings.Contains(err.Error(), c[1]) {
			t.Errorf("%s: got %v, want %q", c[0], err, c[1])
		}
	}
}

func FuzzParseCatalog(f *testing.F) {
	seed, err := os.ReadFile("testdata/catalog.json")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(seed, "tiers", int64(1500))
	f.Fuzz(func(t *testing.T, data []byte, model string, tokens int64) {
		c, err := ParseCatalog(data)
		if err != nil {
			return
		}
		if rate := NewTable(nil, c).Lookup(acme, model); rate != nil {
			if cost := rate.Tier("flex").Cost(usage.Tokens{Input: tokens, Output: tokens}, time.Now()); cost < 0 {
				t.Fatalf("cost %v", cost)
			}
		}
	})
}
