package jsonscan

import (
	"strings"
	"testing"
)

func TestAPairThatIsSplitOverTwoStringsStaysACharacter(t *testing.T) {
	first := Value{Raw: `"a\ud83d"`}.AppendText(nil)
	both := string(Value{Raw: `"\ude00 한"`}.AppendText(first))
	for _, c := range [][2]string{
		{JoinHalves(both), "a😀 한"},
		{string(SplitHalves([]byte("a😀 한"))), both},
		{string(AppendQuoted(nil, both)), `"a😀 한"`},
		{string(AppendQuoted(nil, string(first))), `"a\ud83d"`},
		{string(TrimHalves(first)), "a"},
		{string(TrimHalves([]byte(both[len(first):]))), " 한"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

func TestTorn(t *testing.T) {
	for text, want := range map[string]bool{
		`{"a":[NaN,-Infinity,1e3]}`:               false,
		`{"a":` + strings.Repeat("[", 600) + `]}`: false,
		`{"a":"b`:             true,
		`{"a":{"b":"c" "d"}}`: true,
		`{"a":"\u12"}`:        true,
		`{"a":1}{"a":2}`:      true,
	} {
		if Torn([]byte(text)) != want {
			t.Errorf("%.40s: want %t", text, want)
		}
	}
}
