package dialect

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/loop"
	"github.com/finishline/finishline/internal/markup"
	"github.com/finishline/finishline/internal/request"
)

// Expected is what the request tells of how to read a response's text.
type Expected struct {
	KeepText  bool           // keep each choice's text, so that promised JSON can be checked
	Offer     *request.Offer // the tools whose calls may leak as text; nil if that is not looked for
	ListText  bool           // fill in [Event.Texts]
	Earlier   []byte         // the text that the response carries on
	Loops     bool           // look for output that repeats itself
	KeepCalls bool           // fill in [Response.Calls]
	Seed      uint64         // for the ids of calls that have none
}

// prose follows a choice's text and reasoning for what shows that they are no answer.
type prose struct {
	opening         ending.Opening
	text, reasoning markup.Scanner
}

// watchText follows a piece of the answer. It decodes nothing once there is
// nothing more to learn.
func (r *Response) watchText(c *Choice, piece jsonscan.Value) {
	scan, loops := r.expected.Offer.Any(), watchesLoops(r, c)
	if c.prose.opening.Decided() && !scan && !loops {
		return
	}
	if !scan && !loops && c.prose.opening.OnlySpace() {
		start := strings.TrimLeft(piece.Raw[1:], " ")
		if first, size := utf8.DecodeRuneInString(start); !unicode.IsSpace(first) && !strings.ContainsRune(`<\"`, first) {
			c.prose.opening.Write([]byte(start[:size])) // it decides, however long the piece is
			return
		}
	}
	text := r.decode(piece)
	c.prose.opening.Write(text)
	if scan {
		c.prose.text.Write(text)
	}
	if loops {
		watchLoop(r, c, &c.loops.text, text, loop.InProse)
	}
}

// watchReasoning follows a piece of the reasoning, which matters only until there is an answer.
func (r *Response) watchReasoning(c *Choice, piece jsonscan.Value) {
	if r.expected.Offer.Any() && piece.IsString() && !c.Substantial() {
		c.prose.reasoning.Write(r.decode(piece))
	}
}

// decode returns a string's text, which is valid until the next call.
func (r *Response) decode(v jsonscan.Value) []byte {
	const maxKept = 4 << 10
	text := v.AppendText(r.scratch[:0])
	if cap(text) <= maxKept {
		r.scratch = text
	}
	return text
}

// Kept returns how many bytes of text the response keeps.
func (r *Response) Kept() (n int) {
	if !r.expected.KeepText && !r.expected.Offer.Any() && !r.expected.Loops && r.Calls.size == 0 {
		return 0
	}
	n = 2 * r.Calls.size
	for _, c := range r.Choices {
		n += cap(c.text.Bytes) + c.prose.text.Waiting() + c.prose.reasoning.Waiting() + c.loops.size()
	}
	return n
}

// restartText forgets the text so far, which was commentary before the answer.
func (c *Choice) restartText() { c.text, c.prose.text = Text{}, markup.Scanner{} }

// Substantial reports whether the choice has output other than blank text.
func (c *Choice) Substantial() bool { return c.NonText || c.HasText && !c.prose.opening.Blank() }

// Waiting returns how many bytes at the end of the choice's text may prove to be a leaked call.
func (c *Choice) Waiting() int { return c.prose.text.Waiting() }

// ReasoningMayLeak reports whether the choice has no output, and its reasoning may end in a leaked call.
func (c *Choice) ReasoningMayLeak() bool { return !c.Substantial() && c.prose.reasoning.Waiting() > 0 }

// Leaked returns the calls whose markup ends the choice's text, and the size of that
// markup. If there is no output they are those that end its reasoning, and have no size.
func (r *Response) Leaked(c *Choice) (calls []markup.Call, size int) {
	offer := r.expected.Offer
	if !offer.Any() || c.refused {
		return nil, 0
	}
	calls, size = c.prose.text.Calls(offer.Find, !r.expected.KeepText)
	if calls == nil && !c.Substantial() {
		calls, _ = c.prose.reasoning.Calls(offer.Find, false)
	}
	if calls != nil && offer.MayBeQuoting() {
		return nil, 0
	}
	return calls, size
}
