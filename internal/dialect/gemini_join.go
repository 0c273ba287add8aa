package dialect

import (
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// Continuable holds anywhere, since only a call's signature is checked, and that comes with the call.
func (*geminiWriter) Continuable() bool { return true }

func (s *geminiWriter) Joiner(j Joining) Joiner { return &geminiJoiner{j, s.id} }

// geminiJoiner gives a later attempt's chunks the stream's id. In a continuation it also
// takes out the thoughts, and the text that the caller has.
type geminiJoiner struct {
	Joining
	id raw
}

func (j *geminiJoiner) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	var edits splice.Edits
	if j.id != "" {
		edits.Replace(doc, doc.Member("responseId"), string(j.id))
	}
	c := newChunk(j.Joining)
	if _, failed := readGemini(&c.r, &c.e, doc); j.Seam != nil {
		candidate := doc.Get("candidates.0")
		fresh, whole := c.join(j.Seam, &joined, false)
		parts := newParts(candidate.Get("content.parts"), fresh, whole)
		joined.Failed = joined.Failed && !failed // the error says more
		joined.Silent = len(parts) == 0 && !c.e.GivesReason() && !failed && candidate.Exists() && !candidate.Member("groundingMetadata").Filled()
		if len(parts) == 0 { // Google's SDK drops a turn from its history if a chunk has no parts
			parts = []raw{`{"text":""}`}
		}
		if !j.Seam.IsFresh() { // they point into the attempt's own text
			edits.Remove(candidate.Member("groundingMetadata"), "groundingSupports")
		}
		edits.Set(candidate, "content", []byte(jsonfmt.Sprintf(`{"parts":%s,"role":"model"}`, jsonfmt.Array(parts))))
	}
	joined.Data = edits.Apply(nil, f.Data)
	return joined
}

// newParts returns a chunk's parts without its thoughts. Unless its text is whole, fresh takes the place of that.
func newParts(parts jsonscan.Value, fresh []byte, whole bool) (kept []raw) {
	if !whole && len(fresh) > 0 {
		kept = append(kept, jsonfmt.Sprintf(`{"text":%s}`, string(fresh)))
	}
	for _, part := range parts.Items() {
		if part.Member("functionCall").IsObject() || !part.Member("thought").True() && (whole || !part.Member("text").Exists()) {
			kept = append(kept, raw(part.Raw))
		}
	}
	return kept
}

func (*geminiJoiner) End() Joined { return Joined{} }
