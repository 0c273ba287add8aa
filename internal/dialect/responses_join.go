package dialect

import (
	"slices"
	"strconv"
	"strings"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// Continuable rules out a reasoning item that was cut, which has no encrypted content to send
// back, and a stream whose closing event could not repeat all of the output.
func (s *responsesWriter) Continuable() bool {
	open := 0
	if s.inMessage() {
		open = 1
	}
	textHasItem := open == 1 || len(s.text.Bytes) == 0
	if s.reasoning.canFinish() {
		open++
	}
	return s.envelope != "" && !s.lost && !s.text.Overflow && s.opened == len(s.done)+open && textHasItem
}

func (s *responsesWriter) Joiner(j Joining) Joiner {
	if s.envelope == "" {
		return nil
	}
	joiner := &responsesJoiner{sent: *s}
	// The writer is told of the joiner's frames when they leave, and must not share what either adds to.
	joiner.sent.done, joiner.sent.parts, joiner.sent.text.Bytes = slices.Clip(s.done), slices.Clip(s.parts), slices.Clip(s.text.Bytes)
	if j.Unstored { // else the id must lead to the response that the provider has stored
		joiner.id = jsonscan.Value{Raw: string(jsonfmt.Sprintf(`{%s"":0}`, s.envelope))}.Member("id").Raw
	}
	if j.Seam != nil {
		joiner.items = newItemJoiner(j, &joiner.sent)
	}
	return Then(newItemOrder(j.Response), joiner)
}

// responsesJoiner makes a later attempt's events follow those that the caller has.
type responsesJoiner struct {
	sent  responsesWriter // where the caller's stream stands, with what has been joined so far
	id    string          // as JSON, the id to give the response; "" leaves the attempt's own
	items *itemJoiner     // nil unless the attempt is a continuation
}

func (j *responsesJoiner) Join(f *frame.Frame, doc jsonscan.Value) (joined Joined) {
	kind := doc.Member("type").Text()
	if kind == "response.created" || kind == "response.in_progress" || kind == "response.queued" {
		return Joined{Silent: true}
	}
	var edits splice.Edits
	if j.items != nil {
		first := j.sent.finishReasoning()
		joined = j.items.join(&edits, strings.TrimPrefix(kind, "response."), doc)
		joined.Before = append(first, joined.Before...)
	}
	if joined.Silent || joined.Skip {
		return joined
	}
	edits.Replace(doc, doc.Member(SequenceKey), strconv.FormatInt(j.sent.sequence, 10))
	j.sent.sequence++
	if response := doc.Member("response"); j.id != "" {
		edits.Replace(response, response.Member("id"), j.id)
	}
	joined.Data = edits.Apply(nil, f.Data)
	return joined
}

func (*responsesJoiner) End() Joined { return Joined{} }
