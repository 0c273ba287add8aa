package dialect

import (
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

func (ollamaWriter) Continuable() bool { return true }

func (ollamaWriter) Joiner(j Joining) Joiner {
	if j.Seam == nil {
		return nil // its lines name no response
	}
	return ollamaJoiner{j}
}

// ollamaJoiner takes out of a continuation its thinking, and the text that the caller has.
type ollamaJoiner struct{ Joining }

func (j ollamaJoiner) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	c := newChunk(j.Joining)
	if !readOllama(&c.r, &c.e, doc) {
		return joined
	}
	last := c.e.Kind.Ends()
	fresh, whole := c.join(j.Seam, &joined, last)
	var edits splice.Edits
	if message := doc.Member("message"); message.IsObject() {
		edits.Remove(message, "thinking")
		if !whole {
			edits.SetText(message, "content", string(fresh))
			edits.Remove(doc, "logprobs") // they describe tokens that are no longer there
		}
	} else if len(fresh) > 0 {
		edits.Set(doc, "message", []byte(jsonfmt.Sprintf(`{"role":"assistant","content":%s}`, string(fresh))))
	}
	joined.Data, joined.Failed = edits.Apply(nil, f.Data), joined.Failed && !hasFault(doc)
	joined.Silent = len(fresh) == 0 && !last && c.e.Content&(CallPart|OtherOutput) == 0 && !hasFault(doc)
	return joined
}

func (ollamaJoiner) End() Joined { return Joined{} }
