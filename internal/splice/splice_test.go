package splice

import (
	"bytes"
	"encoding/json"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/jsonscan"
)

func TestEdits(t *testing.T) {
	type value = jsonscan.Value
	setAB := func(e *Edits, v value) {
		e.Set(v, "a", []byte("1"))
		e.SetText(v, "b", "x\"\n")
	}
	twice := func(e *Edits, v value) {
		e.Set(v, "a", []byte("1"))
		e.Set(v, "z", []byte("2"))
		e.Set(v, "a", []byte("3"))
	}
	for _, tt := range []struct {
		name, doc string
		edit      func(*Edits, value)
		want      string
	}{
		{"existing members", "\ufeff{ \"b\" : null ,\n\"a\":[ 0 ] }\n", setAB, "\ufeff{ \"b\" : \"x\\\"\\n\" ,\n\"a\":1 }\n"},
		{"new members", "{\"c\":1.0e0\n}", setAB, `{"c":1.0e0,"a":1,"b":"x\"\n"` + "\n}"},
		{"empty object", `{ }`, setAB, `{"a":1,"b":"x\"\n" }`},
		{"the last member and a new one", `{"a":0}`, setAB, `{"a":1,"b":"x\"\n"}`},
		{"repeated and escaped keys", `{"a":0,"\u0061":0,"b":0}`, setAB, `{"a":0,"\u0061":1,"b":"x\"\n"}`},
		{"not an object", `[{}]`, setAB, `[{}]`},
		{"half an object", `{"a":0`, setAB, `{"a":0`},
		{"a member set twice", `{"a":0}`, twice, `{"a":1,"z":2}`},
		{"a member added twice", `{}`, twice, `{"a":1,"z":2}`},
		{"out of order", `[{},{"a":0}, 7]`, func(e *Edits, v value) {
			e.Set(v.Get("1"), "b", []byte("1"))
			e.Set(v.Get("0"), "b", []byte("2"))
		}, `[{"b":2},{"a":0,"b":1}, 7]`},
		{"inside a replaced value", `{"o":{"a":0}}`, func(e *Edits, v value) {
			setAB(e, v.Get("o"))
			e.Replace(v, v.Get("o"), "null")
		}, `{"o":null}`},
		{"an absent value", `{"a":0}`, func(e *Edits, v value) { e.Replace(v, v.Get("b"), "1") }, `{"a":0}`},
		{"inside and beside", `{"o":{"a":0},"c":1}`, func(e *Edits, v value) {
			e.Remove(v, "c", "d")
			setAB(e, v.Get("o"))
		}, `{"o":{"a":1,"b":"x\"\n"}}`},
		{"reset", `{}`, func(e *Edits, v value) {
			setAB(e, v)
			e.Reset()
		}, `{}`},
	} {
		t.Run(tt.name, func(t *testing.T) {
			var e Edits
			doc := []byte(tt.doc)
			tt.edit(&e, jsonscan.Of(doc))
			if e.Empty() != (tt.want == tt.doc) {
				t.Errorf("Empty = %t", e.Empty())
			}
			if got := string(e.Apply([]byte(">"), doc)); got != ">"+tt.want || string(doc) != tt.doc || !e.Empty() {
				t.Errorf("got %s, want %s; the document is now %s", got[1:], tt.want, doc)
			}
		})
	}
}

func TestSetPath(t *testing.T) {
	for _, tt := range [][3]string{
		{` { "a" : 9 }` + "\n", "a", ` { "a" : 1 }` + "\n"},
		{` { "x" : 9 }` + "\n", "a", ` { "x" : 9,"a":1 }` + "\n"},
		{`{"a":8,"a":9}`, "a", `{"a":8,"a":1}`},
		{`{}`, "a.b.c", `{"a":{"b":{"c":1}}}`},
		{`{"a":null}`, "a.b", `{"a":{"b":1}}`},
		{`{"a":{"x": 9}}`, "a.b", `{"a":{"x": 9,"b":1}}`},
		{`{"a":{"b":{"c":9}}}`, "a.b.c", `{"a":{"b":{"c":1}}}`},
		{"{\n \"a\": {\n  \"x\": 9\n }\n}\n", "a.b", "{\n \"a\": {\n  \"x\": 9,\"b\":1\n }\n}\n"},
		{`{"a":{},"a":{ }}`, "a.b", `{"a":{},"a":{"b":1 }}`},
		{`{"a":[]}`, "a.b", `{"a":[]}`},
		{`{"a":"text"}`, "a.b", `{"a":"text"}`},
		{`{"a":{}`, "b", `{"a":{}`},
		{`[]`, "a", `[]`},
		{`not JSON`, "a", `not JSON`},
		{``, "a", ``},
	} {
		doc := []byte(tt[0])
		if got := SetPath(doc, tt[1], "1"); string(got) != tt[2] || string(doc) != tt[0] {
			t.Errorf("%s at %s: got %s, want %s", tt[0], tt[1], got, tt[2])
		}
	}
}

func decodeObject(doc []byte) (members map[string]json.RawMessage) {
	if json.Unmarshal(doc, &members) != nil {
		return nil
	}
	return members
}

var plainKey = regexp.MustCompile(`^[A-Za-z_]+$`)

func FuzzSet(f *testing.F) {
	f.Add([]byte(` {"a" : [1, {"b":2}], "c":"}" } `), "a", "c", "x")
	f.Add([]byte(`{ }`), "a", "b", "\n")
	f.Add([]byte(`{"a":1,"\u0061":{}}`), "a", "a", "")
	f.Add([]byte(`{"a":{"b":}`), "a", "b", "é")
	f.Fuzz(func(t *testing.T, doc []byte, key, other, text string) {
		if !plainKey.MatchString(key) || !plainKey.MatchString(other) {
			return
		}
		object := jsonscan.Of(doc)
		var e Edits
		e.SetText(object, key, text)
		one := e.Apply(nil, doc)
		e.SetText(object, key, text)
		e.Set(object, other, []byte("[]"))
		both := e.Apply(nil, doc)
		nested := SetPath(doc, "a.b", "1")

		want := decodeObject(bytes.ToValidUTF8(doc, []byte{0})) // nil if that changed anything
		if want == nil {
			if json.Valid(doc) && !object.IsObject() && (!bytes.Equal(both, doc) || !bytes.Equal(nested, doc)) {
				t.Fatalf("%s became %s and %s", doc, both, nested)
			}
			return
		}
		if !json.Valid(nested) {
			t.Fatalf("%s became %s", doc, nested)
		}
		value := jsonscan.AppendQuoted(nil, text)
		onlyTheMemberChanged(t, string(doc), string(one), key, string(want[key]), string(value))
		want[other] = []byte("[]")
		want[key] = value
		if got := decodeObject(both); !reflect.DeepEqual(got, want) {
			t.Fatalf("%s became %s", doc, both)
		}
	})
}

// onlyTheMemberChanged undoes an edit, which must give back every byte.
func onlyTheMemberChanged(t *testing.T, doc, edited, key, old, value string) {
	member := jsonscan.Of([]byte(edited)).Member(key)
	before, after := edited[:member.At], edited[member.At+len(member.Raw):]
	if old == "" {
		before = strings.TrimSuffix(strings.TrimSuffix(before, string(jsonscan.AppendQuoted(nil, key))+":"), ",")
	}
	if member.Raw != value || before+old+after != doc {
		t.Fatalf("%s became %s", doc, edited)
	}
}
