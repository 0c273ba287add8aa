package jsonscan

import (
	"encoding/json"
	"strings"
	"testing"
)

// whole writes text to a Validator in pieces of this size.
func whole(text string, size int) bool {
	var v Validator
	for text != "" {
		n := min(size, len(text))
		v.Write([]byte(text[:n]))
		text = text[n:]
	}
	return v.Whole()
}

func TestValidatorAgreesAfterAnyChangeOfOneByte(t *testing.T) {
	const doc = `{"a":[-0.5e+1,10E2,true,false,null,{},[]],"\u00aF\n":"x"} `
	for at := range len(doc) {
		texts := []string{doc[:at], doc[:at] + doc[at+1:]}
		for c := range 256 {
			texts = append(texts, doc[:at]+string([]byte{byte(c)})+doc[at+1:])
		}
		for _, text := range texts {
			if want := json.Valid([]byte(text)); whole(text, 3) != want {
				t.Errorf("%q: valid is %t", text, want)
			}
		}
	}
}

func TestValidatorStopsAtMaxDepth(t *testing.T) {
	deepest := strings.Repeat(`[{"a":`, MaxDepth/2) + "1" + strings.Repeat("}]", MaxDepth/2)
	if !whole(deepest, 7) || whole("["+deepest+"]", 7) {
		t.Error("the limit is not MaxDepth")
	}
}

func TestValidatorEmpty(t *testing.T) {
	var v Validator
	v.Write(nil)
	if !v.Empty() || v.Whole() {
		t.Error("nothing is not empty, or is whole")
	}
	v.Write([]byte("{"))
	if v.Empty() {
		t.Error("a brace is empty")
	}
}
