package jsonscan

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzScan(f *testing.F) {
	for _, seed := range []string{
		` {"a": [1, -2.5e3, true, null, {"b": "c\\"}], "d" : { } } `, `{"a":1,"\u0061":2,"":[[],[0]]}`,
		`"\ud83d\ude00 \ud800\u0041 \udc00 \"\/\b\f\n\r\t é"`, `0`, `01`, `1.`, `[1,]`, `{"a":"\u12`, `{"a\`, `[NaN]`, "\ufeff{}", `{]`, "",
	} {
		f.Add(seed, uint8(1))
	}
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		valid := json.Valid([]byte(text))
		if want := valid && depth(text) <= MaxDepth; whole(text, int(size)+1) != want {
			t.Fatalf("the Validator does not say %t", want)
		}
		// encoding/json replaces bytes that are not UTF-8; a relay keeps them.
		walk(t, text, of(text), valid && utf8.ValidString(text), 0)
	})
}

var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"`)

// depth returns how deep valid JSON nests.
func depth(text string) (deepest int) {
	now := 0
	for _, c := range quoted.ReplaceAllString(text, "") {
		switch c {
		case '[', '{':
			now++
		case ']', '}':
			now--
		}
		deepest = max(deepest, now)
	}
	return deepest
}

// walk reads every value near the top in every way. If the text is valid it also
// compares what it reads with encoding/json.
func walk(t *testing.T, text string, v Value, valid bool, level int) {
	if text[v.At:v.At+len(v.Raw)] != v.Raw {
		t.Fatalf("%+v is not where it says", v)
	}
	if level > 8 {
		return
	}
	_, _, _ = v.Int(), v.Filled(), v.Get("a.0.b")
	decoded, appended, closed := v.Text(), string(v.AppendText([]byte(">"))), v.Closed()
	var items []Value
	for i, item := range v.Items() {
		if i != len(items) {
			t.Fatalf("item %d is numbered %d", len(items), i)
		}
		items = append(items, item)
		walk(t, text, item, valid, level+1)
	}
	first, last := map[string]Value{}, map[string]Value{}
	isObject := v.Each(func(key string, member Value) {
		last[key] = member
		if !first[key].Exists() {
			first[key] = member
		}
		walk(t, text, member, valid, level+1)
	})
	if !valid {
		return
	}
	want := decode[string](v)
	if decoded != want || decode[string](Of(AppendQuoted(nil, appended))) != ">"+want || decode[string](Of(AppendQuoted(nil, want))) != want {
		t.Fatalf("%s reads as %q and %q, want %q", v.Raw, decoded, appended, want)
	}
	if isObject != v.IsObject() || closed != (v.IsObject() || v.IsArray()) {
		t.Fatalf("%s: object %t, closed %t", v.Raw, isObject, closed)
	}
	compareItems(t, v, items)
	compareMembers(t, v, first, last)
}

// decode returns the zero T for a value of another type.
func decode[T any](v Value) (decoded T) {
	_ = json.Unmarshal([]byte(v.Raw), &decoded)
	return decoded
}

func compareItems(t *testing.T, v Value, items []Value) {
	want := decode[[]json.RawMessage](v)
	if len(items) != len(want) {
		t.Fatalf("%s has %d items, want %d", v.Raw, len(items), len(want))
	}
	for i, item := range items {
		if got := v.Get(strconv.Itoa(i)); item.Raw != string(want[i]) || got != item {
			t.Fatalf("%s: item %d is %+v and %+v, want %s", v.Raw, i, item, got, want[i])
		}
	}
}

func compareMembers(t *testing.T, v Value, first, last map[string]Value) {
	want := decode[map[string]json.RawMessage](v)
	if len(last) != len(want) {
		t.Fatalf("%s has %d members, want %d", v.Raw, len(last), len(want))
	}
	for key, raw := range want {
		if got := v.Member(key); got.Raw != string(raw) || got != last[key] {
			t.Fatalf("%s: member %q is %+v and %+v, want %s", v.Raw, key, got, last[key], raw)
		}
		plain := key != "" && strings.Trim(key, "abcdefghijklmnopqrstuvwxyz_0123456789") == ""
		if plain && v.Get(key) != first[key] {
			t.Fatalf("%s: path %q gives %+v, want %+v", v.Raw, key, v.Get(key), first[key])
		}
	}
}
