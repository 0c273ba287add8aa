package jsonscan

import (
	"math"
	"runtime/debug"
	"strings"
	"testing"
)

func of(text string) Value { return Of([]byte(text)) }

func TestOfSkipsWhatSurroundsTheDocument(t *testing.T) {
	if got, want := of("\ufeff \r\n{ }\t\n"), (Value{"{ }", 6}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	if Of(nil).Exists() || of(" \n").Exists() {
		t.Error("white space exists")
	}
}

func TestKinds(t *testing.T) {
	for raw, want := range map[string]string{
		``: "", `null`: "", `false`: "", `true`: "true filled", `0`: "number filled", `-1.5`: "number filled",
		`""`: "string", `" "`: "string filled", `{ }`: "object closed", `[]`: "array closed",
		`[NaN]`: "array filled closed", `{"a":"}"}`: "object filled closed",
		`{"a":"}`: "object filled", `{"a":{}`: "object filled", `[1][2]`: "array filled",
	} {
		v := of(raw)
		for name, got := range map[string]bool{
			"true": v.True(), "number": v.IsNumber(), "string": v.IsString(), "object": v.IsObject(),
			"array": v.IsArray(), "filled": v.Filled(), "closed": v.Closed(),
		} {
			if got != strings.Contains(want, name) {
				t.Errorf("%s: %s is %t", raw, name, got)
			}
		}
	}
}

func TestInt(t *testing.T) {
	for raw, want := range map[string]int64{
		`7`: 7, `-12`: -12, `4096.9`: 4096, `1e3`: 1000, `9007199254740993`: 9007199254740993,
		`18446744073709551617`: math.MaxInt64, `1e999`: math.MaxInt64, `-1e30`: math.MinInt64,
		`"7"`: 0, `true`: 0, `-`: 0, `-NaN`: 0, ``: 0,
	} {
		if got := of(raw).Int(); got != want {
			t.Errorf("%s = %d, want %d", raw, got, want)
		}
	}
}

func TestTextKeepsWhatFollowsAFault(t *testing.T) {
	for raw, want := range map[string]string{`"stop\q!"`: "stopq!", "\"a\\n\tb\"": "a\n\tb"} {
		if got := of(raw).Text(); got != want {
			t.Errorf("%s = %q, want %q", raw, got, want)
		}
	}
}

func TestWhatIsAbsentIsTheZeroValue(t *testing.T) {
	inner := of(`{"a":{"b":"{\"c\":1}"}}`).Member("a")
	for i, v := range []Value{inner.Get("x"), inner.Get("b.c"), inner.Member("x"), inner.Member("b").Get("c")} {
		if v != (Value{}) {
			t.Errorf("%d: got %+v", i, v)
		}
	}
}

func TestEachReportsABrokenObject(t *testing.T) {
	for _, raw := range []string{`[]`, `{`, `{"a`, `{"a\`, `{"a"}`, `{"a":}`, `{"a":1`, `{"a":1,}`, `{"a":1 "b":2}`, `{"a":[}`, `{}x`, `{"a":1}}`} {
		if of(raw).Each(func(string, Value) {}) {
			t.Errorf("%s is an object", raw)
		}
	}
}

func TestInOutlivesTheOriginal(t *testing.T) {
	const text = `{"a":[1,"two"]}`
	original := []byte(text)
	moved := Of(original).Get("a.1").In([]byte(text))
	clear(original)
	if want := (Value{`"two"`, 8}); moved != want {
		t.Errorf("got %+v, want %+v", moved, want)
	}
}

func TestNestingCostsNoStack(t *testing.T) {
	// Recursion would pass this limit, which ends the test binary.
	defer debug.SetMaxStack(debug.SetMaxStack(1 << 20))
	open := strings.Repeat("[", 8<<20)
	for _, deep := range []string{open, open + strings.Repeat("]", len(open))} {
		closed := len(deep) > len(open)
		doc := of(`{"a":` + deep + `,"b":1}`)
		if doc.Closed() != closed || doc.Member("b").Exists() != closed || doc.Get("b").Exists() != closed {
			t.Errorf("closed %t: the nesting was misread", closed)
		}
		items := 0
		for range of(deep).Items() {
			items++
		}
		if (items == 1) != closed || whole(deep, len(deep)) {
			t.Errorf("closed %t: %d items, or taken as valid", closed, items)
		}
	}
}

func TestReadingAChunkDoesNotAllocate(t *testing.T) {
	chunk := []byte(`{"id":"a\"b","choices":[{"index":12,"delta":{"content":"say \"\u00e9\"\n"},"finish_reason":"stop"}]}`)
	var text []byte
	sound := false
	allocations := testing.AllocsPerRun(10, func() {
		var v Validator
		v.Write(chunk)
		doc := Of(chunk)
		for _, choice := range doc.Member("choices").Items() {
			text = choice.Member("delta").Member("content").AppendText(text[:0])
			sound = v.Whole() && doc.Closed() && choice.Get("index").Int() == 12 && choice.Member("finish_reason").Text() == "stop"
		}
	})
	if allocations != 0 || !sound || string(text) != "say \"é\"\n" {
		t.Errorf("%v allocations, sound %t, text %q", allocations, sound, text)
	}
}
