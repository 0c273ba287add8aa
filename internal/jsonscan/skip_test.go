package jsonscan

import (
	"math/rand/v2"
	"testing"
)

// plainStringEnd is skipString, a byte at a time.
func plainStringEnd(s string) int {
	for i := 1; i < len(s); i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return -1
}

func TestAStringEndsAtItsFirstUnescapedQuote(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{`\"`, `\"`, `\"`, `\\`, `\\\"`, `\n`, "a", "é", "some plain text", `"`}
	for range 20_000 {
		s := `"`
		for range random.IntN(40) {
			s += pieces[random.IntN(len(pieces)-random.IntN(2))]
		}
		s = s[:len(s)-random.IntN(min(len(s), 20))] // what lies past its end must not be read
		if got, want := skipString(s, 0), plainStringEnd(s); got != want {
			t.Fatalf("%s ends at %d, want %d", s, got, want)
		}
	}
}
