package dialect

import (
	"strings"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
)

// Mend makes a closing event agree with its stream. SDKs take the final response
// from this event alone, and agents go by its name.
func (s *responsesWriter) Mend(edits *splice.Edits, event jsonscan.Value, capped bool) (name string) {
	response, kind := event.Member("response"), event.Member("type")
	failed := hasContent(response.Member("error"))
	if !response.Member("output").Filled() && len(s.done) > 0 && !s.lost && !failed {
		edits.Set(response, "output", []byte(spell("[%s]", list(s.done))))
	}
	status := response.Member("status").Text()
	if capped {
		status = "incomplete"
	}
	named := strings.TrimPrefix(kind.Text(), "response.")
	switch {
	case named == status, named == "done": // the second is OpenRouter's name for any ending
		return ""
	case status == "incomplete", status == "failed", status == "cancelled" && named == "completed",
		status == "completed" && !failed && !hasContent(response.Member("incomplete_details")):
		edits.SetText(event, "type", "response."+status)
		return "response." + status
	}
	return ""
}

func writeResponsesCap(edits *splice.Edits, response jsonscan.Value) {
	edits.SetText(response, "status", "incomplete")
	edits.Set(response, "incomplete_details", []byte(`{"reason":"max_output_tokens"}`))
}
