package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"github.com/finishline/finishline/internal/fakellm"
)

var vocabulary = strings.Fields(`the a of to and in that it is for with when this should we not but because
	function request returns error value test file change config server client retry timeout cache index
	query handler user order invoice report summary before after first every missing slow empty update
	explain check rename migrate deploy naïve café — 日本語 "quoted" don't (see above) 42 3.14 v2`)

// A writer makes up text that costs a JSON scanner what real chat does: prose
// and code, with quotes, backslashes, newlines and some non-ASCII.
type writer struct{ *rand.Rand }

func newWriter(seed int) writer { return writer{rand.New(rand.NewPCG(uint64(seed), 0))} }

func (w writer) word() string { return vocabulary[w.IntN(len(vocabulary))] }

// token returns a piece of text such as one stream event carries.
func (w writer) token() string {
	if w.IntN(10) == 0 {
		return []string{",", ".", ".\n\n", ":\n", " `"}[w.IntN(5)]
	}
	return " " + w.word()
}

// passage returns about size bytes, a third of them code.
func (w writer) passage(size int) string {
	var text strings.Builder
	for text.Len() < size {
		if w.IntN(50) > 0 {
			text.WriteString(w.token())
			continue
		}
		fmt.Fprintf(&text, "\n```go\nif err := load(ctx, ids[%d]); err != nil {\n\treturn fmt.Errorf(\"%s %s: %%w\\n\", err)\n}\n```\n",
			w.IntN(100), w.word(), w.word())
	}
	return strings.ToValidUTF8(text.String()[:size], "")
}

func (w writer) identifier(prefix string, length int) string {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
	id := []byte(prefix)
	for range length {
		id = append(id, alphabet[w.IntN(len(alphabet))])
	}
	return string(id)
}

// toolResult returns about size bytes of what an agent's tool gives: lines of 80 bytes
// or so, each with a pair of quotes.
func (w writer) toolResult(size int) string {
	var text strings.Builder
	for text.Len() < size {
		line := fmt.Sprintf(`%4d  log.Info("%s")  //`, w.IntN(1000), w.identifier("", 4+w.IntN(16)))
		for len(line) < 72 {
			line += " " + w.identifier("", 2+w.IntN(6))
		}
		text.WriteString(line + "\n")
	}
	return text.String()
}

// conversation returns a request of about size bytes that both chat and
// Anthropic accept. As the Python SDKs do, it puts model after the messages.
func (w writer) conversation(size int, model string, stream bool) []byte {
	const envelope = 60 // a message's JSON around its text, and room for escapes
	body := []byte(`{"messages":[`)
	tail := fmt.Sprintf(`],"model":%q,"max_tokens":16384,"temperature":0.2,"stream":%t}`, model, stream)
	for left := size - len(body) - len(tail); left > 0; left = size - len(body) - len(tail) {
		if turn := min(left/3, 200+w.IntN(2000)); left > 10*envelope {
			body = fmt.Appendf(body, `{"role":"user","content":%s},{"role":"assistant","content":%s},`,
				fakellm.Quote(w.passage(turn/2)), fakellm.Quote(w.passage(turn)))
			continue
		}
		body = fmt.Appendf(body, `{"role":"user","content":%s}`, fakellm.Quote(w.passage(max(left-envelope, 20))))
		break
	}
	return append(body, tail...)
}
