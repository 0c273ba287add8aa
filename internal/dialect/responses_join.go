package dialect

import (
	"strconv"

	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonfmt"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

func (*responsesWriter) Continuable() bool { return false }

func (s *responsesWriter) Joiner(j Joining) Joiner {
	if s.envelope == "" {
		return nil
	}
	joiner := &responsesJoiner{sequence: s.sequence}
	if j.Unstored { // else the id must lead to the response that the provider has stored
		joiner.id = jsonscan.Value{Raw: string(jsonfmt.Sprintf(`{%s"":0}`, s.envelope))}.Member("id").Raw
	}
	return joiner
}

// responsesJoiner makes a later attempt's events follow the opening that the caller has.
type responsesJoiner struct {
	sequence int64  // of the next event
	id       string // as JSON, the id to give the response; "" leaves the attempt's own
}

func (j *responsesJoiner) Join(f *frame.Frame, doc jsonscan.Value) Joined {
	switch doc.Member("type").Text() {
	case "response.created", "response.in_progress", "response.queued":
		return Joined{Silent: true}
	}
	var edits splice.Edits
	edits.Replace(doc, doc.Member(SequenceKey), strconv.FormatInt(j.sequence, 10))
	j.sequence++
	if j.id != "" {
		response := doc.Member("response")
		edits.Replace(response, response.Member("id"), j.id)
	}
	return Joined{Data: edits.Apply(nil, f.Data)}
}

func (*responsesJoiner) End() Joined { return Joined{} }
