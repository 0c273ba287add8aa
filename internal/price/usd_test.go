package price

import (
	"encoding/json"
	"errors"
	"math"
	"strings"
	"testing"
)

func TestParseUSD(t *testing.T) {
	for text, want := range map[string]string{
		"0": "0", "0e200": "0", "2.50": "2.5", ".5": "0.5", "1e-3": "0.001", "100": "100",
		"0.30000000000000004":  "0.3",
		"1.0000000005":         "1.000000001",
		"1e-200":               "0.000000001",
		"0.0000000001":         "0.000000001",
		"9223372036.854775807": "9223372036.854775807",
	} {
		if got, err := ParseUSD(text); err != nil || got.String() != want {
			t.Errorf("ParseUSD(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for text, want := range map[string]error{
		"": errNotAmount, ".": errNotAmount, "$1": errNotAmount, "1,5": errNotAmount, "NaN": errNotAmount,
		"1e999999999": errNotAmount, "Inf": errNotAmount, ".+5": errNotAmount, strings.Repeat("0", 65): errNotAmount,
		"-1": errNegative, "9223372036.854775808": errTooLarge, "1e200": errTooLarge,
	} {
		if got, err := ParseUSD(text); !errors.Is(err, want) {
			t.Errorf("ParseUSD(%q) = %v, %v; want %v", text, got, err, want)
		}
	}
}

func TestAddSaturates(t *testing.T) {
	for _, c := range [][3]USD{{1, 2, 3}, {MaxUSD, 1, MaxUSD}, {MaxUSD, MaxUSD, MaxUSD}, {5, -7, -2}, {math.MinInt64, -1, math.MinInt64}} {
		if got := c[0].Add(c[1]); got != c[2] {
			t.Errorf("%v + %v = %v, want %v", c[0], c[1], got, c[2])
		}
	}
}

func TestJSON(t *testing.T) {
	amounts := []USD{1, 2, 3}
	if err := json.Unmarshal([]byte(`[0.1, 2e-9, null]`), &amounts); err != nil {
		t.Fatal(err)
	}
	got, err := json.Marshal(amounts)
	if want := `[0.1,0.000000002,0.000000003]`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
	if err := json.Unmarshal([]byte(`["1"]`), &amounts); err == nil {
		t.Error("a string was read as an amount")
	}
	if got := (Dollar / 4).Float(); got != 0.25 {
		t.Errorf("Float = %v", got)
	}
}

func FuzzParseUSD(f *testing.F) {
	for _, seed := range []string{"0", "2.5", "1e-9", "9223372036.854775807", "-0"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		amount, err := ParseUSD(text)
		if err != nil {
			return
		}
		if again, err := ParseUSD(amount.String()); amount < 0 || err != nil || again != amount {
			t.Fatalf("%q gave %v, which reads back as %v, %v", text, amount, again, err)
		}
	})
}
