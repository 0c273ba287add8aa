package seam

import (
	"slices"
	"strings"
	"testing"
)

const (
	sentText = "Before you delete the backups, make "
	noJoin   = "(does not join)"
)

// through writes text to a seam in pieces of this size, and returns what may leave.
func through(s *Seam, text string, size int, atCall bool) string {
	var left []byte
	for piece := range slices.Chunk([]byte(text), size) {
		fresh, _ := s.Write(piece)
		left = append(left, fresh...)
	}
	fresh, join := s.End(atCall)
	if join != Found {
		return string(left) + noJoin
	}
	return string(append(left, fresh...))
}

func TestSeams(t *testing.T) {
	ask := func(sent string, callFirst bool) func() *Seam {
		return func() *Seam { return Ask([]byte(sent), callFirst) }
	}
	prefill := func(prefix string, trimmed int) func() *Seam {
		return func() *Seam { return Prefill([]byte(prefix+sentText), []byte(sentText), trimmed) }
	}
	const long, song = "This is the one rule. " + sentText, "Here is the song that you asked me to write:\nRow the boat to shore\n"
	asked := string(LastWords([]byte(long)))
	for name, c := range map[string]struct {
		seam       func() *Seam
		text, want string
		atCall     bool
	}{
		"the words that were asked for":          {ask(long, false), asked + "a copy.", "a copy.", false},
		"more than those":                        {ask(long, false), long + "a copy.", "a copy.", false},
		"one byte fewer":                         {ask(long, false), asked[1:] + "a copy.", noJoin, false},
		"a refrain that begins as the text ends": {ask(song, false), "Row the boat to shore\nAnd back", noJoin, false},
		"all of it again":                        {ask(sentText, false), sentText + "a copy.", "a copy.", false},
		"all of a short text":                    {ask("Hi", false), "Hi there", " there", false},
		"an end of a short text":                 {ask("Hi there", false), "there you are", noJoin, false},
		"nothing added":                          {ask(sentText, false), sentText, "", false},
		"no text":                                {ask(sentText, false), "", noJoin, false},
		"white space first":                      {ask(sentText, false), "\n\n " + sentText + "a copy.", "a copy.", false},
		"white space, and nothing added":         {ask(sentText, false), "\n" + sentText, "", false},
		"white space alone":                      {ask(sentText, false), "\n\n", noJoin, false},
		"a greeting":                             {ask(sentText, false), "Sure! " + sentText, noJoin, false},
		"a start that goes another way":          {ask(sentText, false), "Before you delete the files, stop.", noJoin, false},
		"several that fit":                       {ask(strings.Repeat("ha ", 600), false), strings.Repeat("ha ", 500) + "end", noJoin, false},
		"a call, where one had begun":            {ask(sentText, true), "\n", "", true},
		"a call, where none had":                 {ask(sentText, false), "", noJoin, true},
		"other words before that call":           {ask(sentText, true), "Calling it now.", noJoin, true},
		"a prefill that goes on":                 {prefill("", 0), "a copy.", "a copy.", false},
		"one that is echoed":                     {prefill("", 0), sentText + "a copy.", noJoin, false},
		"one echoed with its prefix":             {prefill("Note: ", 0), "Note: " + sentText + "a copy.", noJoin, false},
		"one that starts alike":                  {prefill("", 0), "Before you go", "Before you go", false},
		"one that starts again":                  {prefill("", 0), "Before you delete anything, ask.", noJoin, false},
		"one that stops inside its echo":         {prefill("", 0), sentText[:20], noJoin, false},
		"one echoed after white space":           {prefill("", 0), "\n" + sentText, noJoin, false},
		"a short text that repeats":              {func() *Seam { return Prefill([]byte("1"), []byte("1"), 0) }, "1.5 mg", noJoin, false},
		"only reasoning":                         {func() *Seam { s := prefill("", 0)(); s.Reasoned(); return s }, "\n", noJoin, false},
		"reasoning and a call":                   {func() *Seam { s := prefill("", 0)(); s.Reasoned(); return s }, "", "", true},
		"one that gives some of that space":      {func() *Seam { return Prefill([]byte("a\n\n"), []byte("a\n\n"), 2) }, "\nb", "b", false},
		"one that adds nothing":                  {prefill("", 0), "", "", false},
		"one given less white space":             {prefill("", 1), " a copy.", "a copy.", false},
	} {
		for size := 1; size <= len(c.text)+1; size++ {
			if got := through(c.seam(), c.text, size, c.atCall); got != c.want {
				t.Errorf("%s, in pieces of %d: got %q, want %q", name, size, got, c.want)
				break
			}
		}
	}
}

func TestMessageSoFar(t *testing.T) {
	for _, c := range []struct{ prefix, sent, want string }{
		{"", sentText, sentText},
		{"[", "[1,2],[3,4],[5,6],[7,", "[[1,2],[3,4],[5,6],[7,"},
		{sentText, "a copy of each of them", sentText + "a copy of each of them"},
		{sentText, sentText + "a", sentText + "a"},
		{sentText, sentText[:20], sentText},
	} {
		if got := string(MessageSoFar([]byte(c.prefix), []byte(c.sent))); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestLastWordsJoin(t *testing.T) {
	for _, sent := range []string{"Hi", sentText, strings.Repeat("雪が降る。", 3) + "寒い日です。外は白い。", "Table:\n" + strings.Repeat("| 0 | 0 |\n", 30), strings.Repeat("word ", 500) + "end"} {
		words := string(LastWords([]byte(sent)))
		if got := through(Ask([]byte(sent), false), words+"!", 7, false); got != "!" || strings.ToValidUTF8(words, "") != words {
			t.Errorf("%.40q: the last words are %q, and give %q", sent, words, got)
		}
	}
}

// An asked seam agrees with a plain search, however its text is split.
func FuzzAskSeam(f *testing.F) {
	f.Add(sentText, sentText+"a copy.", uint8(3))
	f.Add(strings.Repeat("ab", 20), strings.Repeat("ab", 9)+"c", uint8(0))
	f.Add("x"+strings.Repeat("a", 16), strings.Repeat("a", 17), uint8(1))
	f.Fuzz(func(t *testing.T, sent, text string, size uint8) {
		if sent == "" {
			t.Skip()
		}
		search := func(text string) (rests []string) {
			for n := max(len(LastWords([]byte(sent))), 1); n <= min(len(sent), len(text)); n++ {
				if strings.HasSuffix(sent, text[:n]) {
					rests = append(rests, text[n:])
				}
			}
			return rests
		}
		want, rests := noJoin, search(text)
		if rests == nil {
			rests = search(strings.TrimLeft(text, spaces))
		}
		if len(rests) == 1 {
			want = rests[0]
		}
		if got := through(Ask([]byte(sent), false), text, int(size)+1, false); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
