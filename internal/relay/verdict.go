package relay

import (
	"slices"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/normalize"
)

// verdict is what the caller is to get for a response that the provider has ended.
type verdict struct {
	kind    EndKind
	outcome normalize.Outcome
	detail  string
	refused refusal
}

// refusal says what made a verdict an error.
type refusal uint8

const (
	notRefused refusal = iota
	forTheResponse
	forAnEnding
	forItsCalls
)

// decide judges the response as a whole, then each choice, and then the calls that are held.
func (j *judge) decide(whole ending.Response, closed bool) verdict {
	in := j.context(closed)
	outcome, refuse := ending.JudgeResponse(whole, in)
	if refuse {
		return verdict{ProxyError, outcome, "", forTheResponse}
	}
	if outcome.Status == "" {
		var badEnding string
		outcome, badEnding = j.endChoices(in)
		if badEnding != "" {
			return verdict{ProxyError, outcome, badEnding, forAnEnding}
		}
	}
	if !j.holdsCalls() || j.response.Pending {
		return verdict{kind: ProviderEnding, outcome: outcome}
	}
	return j.decideCalls(outcome)
}

func (j *judge) decideCalls(outcome normalize.Outcome) verdict {
	broken := slices.ContainsFunc(j.response.Choices, func(c *dialect.Choice) bool { return c.Facts().AnyBroken })
	fate, outcome := ending.FateOfCalls(outcome, broken, j.options.API.DropCalls != nil && j.onlyChoice() != nil)
	switch {
	case fate == ending.SendCalls:
		return verdict{kind: ProviderEnding, outcome: outcome}
	case fate == ending.EndWithoutCalls:
		return verdict{kind: EndingWithoutCalls, outcome: outcome}
	case j.response.Error != nil:
		return verdict{ProxyError, outcome, j.response.Error.Message, forItsCalls}
	}
	return verdict{ProxyError, outcome, "its tool calls were withheld", forItsCalls}
}
