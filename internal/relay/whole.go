package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

const tooManyChoices = "it has too many choices"

// ReadError ends an attempt that the provider answered with an error or a
// redirect. errorType is the kind of error, where a header gave one.
func (a *Attempt) ReadError(status int, errorType string, body []byte) *End {
	report := dialect.ReadError(status, jsonscan.Of(body))
	if errorType != "" {
		report.Codes = append(report.Codes, errorType)
	}
	end := a.finish(ProviderError, normalize.Outcome{Status: normalize.Failed, Error: a.classify(report)}, report.Message)
	end.Status, end.RetryAfter = status, report.RetryAfter
	return end
}

// ReadWhole ends an attempt whose successful response is body.
func (a *Attempt) ReadWhole(body []byte) *End {
	doc := jsonscan.Of(body)
	a.readNames(a.options.API.Names.ID, a.options.API.Names.Model, body)
	ours := a.options.API.ReadBody(&a.response, &a.event, doc)
	if a.response.TooManyChoices {
		return a.Lost(normalize.Oversized, tooManyChoices)
	}
	if a.options.Lift {
		a.liftInBody(body)
	}
	a.sawOutput = a.event.Output
	in := a.context(a.event.Kind != dialect.UnfinishedBody)
	outcome, refuse := ending.JudgeResponse(ending.Response{WrongAPI: !ours, Pending: a.response.Pending, Finished: true}, in)
	refusal := ""
	if outcome.Status == "" {
		outcome, refusal = a.judge(in)
	}
	report := a.response.Error
	switch {
	case !refuse && refusal == "":
		return a.acceptWhole(outcome)
	case refuse || report == nil:
		return a.finish(ProxyError, outcome, refusal)
	}
	// Where the body is the provider's own error, only the status changes.
	kind := ProviderError
	if len(a.event.Marks) > 0 && !doc.Member("error").Filled() || a.holdsCalls() {
		kind = ProxyError
	}
	end := a.finish(kind, outcome, report.Message)
	end.Status = report.Status
	return end
}

// acceptWhole ends an attempt whose body is fit to be sent, unless its calls are not.
func (a *Attempt) acceptWhole(outcome normalize.Outcome) *End {
	switch fate, outcome := a.fateOfCalls(outcome); fate {
	case ending.RefuseResponse:
		return a.refuseCalls(outcome)
	case ending.EndWithoutCalls:
		return a.finish(EndingWithoutCalls, outcome, "")
	default:
		return a.finish(ProviderEnding, outcome, "")
	}
}

// Lost ends an attempt whose whole response did not arrive, or is too large.
func (a *Attempt) Lost(cause normalize.Cause, detail string) *End {
	a.response.Reset(nil, dialect.Expected{})
	a.trackAtLeastOne()
	return a.Fail(cause.Outcome(), detail)
}

// Repair returns the body of a [ProviderEnding] or an [EndingWithoutCalls] with its
// endings written in, and the invocation if that is not nil. If nothing changes it returns body itself.
func (a *Attempt) Repair(body, invocation []byte) []byte {
	if cause, _ := a.end.Outcome.Error.Cause(); cause == normalize.Malformed {
		return body
	}
	edits := &a.edits
	if a.lifted != nil {
		body = a.lifted
	}
	if marks := a.event.Marks; a.end.Kind == EndingWithoutCalls {
		a.options.API.DropCalls(edits, marks[len(marks)-1].Holder)
	} else {
		applyFixes(edits, &a.event)
	}
	place := placementFor(a.options.API)
	a.pickCarriers(place, a.event.Marks)
	for i := range a.choices {
		if state := &a.choices[i]; state.carrier != nil {
			place.write(edits, state)
		}
	}
	if invocation != nil {
		edits.Set(jsonscan.Of(body), dialect.InlineKey, invocation)
	}
	if edits.Empty() {
		return body
	}
	return edits.Apply(nil, body)
}
