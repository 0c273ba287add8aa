package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// CheckAnswers has fits check each JSON answer that the request asked for. It belongs
// between the reading of a response and its End.
func (a *Attempt) CheckAnswers(fits func(json []byte) bool) {
	if a.stream.end != nil {
		return
	}
	a.track()
	for _, c := range a.response.Choices {
		if mayBeAnswer(c, c.Facts()) && a.delivery(c) == normalize.Delivered {
			a.stateOf(c).misfit = !a.anyReading(c, func(text []byte) bool { return isJSON(text) && fits(text) })
		}
	}
}

// delivery says what became of the JSON that was asked for in a choice's text.
func (j *judge) delivery(c *dialect.Choice) normalize.Delivery {
	switch text, refused := c.Answer(); {
	case text.Overflow:
		return normalize.JSONOversized
	case refused || len(text.Bytes) == 0 && j.options.Promise.Prefix == "":
		return normalize.JSONMissing
	case j.stateOf(c).misfit || !j.anyReading(c, isJSON):
		return normalize.JSONInvalid
	}
	return normalize.Delivered
}

// anyReading reports whether a choice's text fits, alone or after the request's start
// of the answer. Some servers repeat that start, and others leave it out.
func (j *judge) anyReading(c *dialect.Choice, fits func([]byte) bool) bool {
	text, _ := c.Answer()
	answer, prefix := text.Whole(), j.options.Promise.Prefix
	return fits(answer) || prefix != "" && fits(append([]byte(prefix), answer...))
}

func isJSON(text []byte) bool {
	var syntax jsonscan.Validator
	syntax.Write(text)
	return syntax.Whole()
}
