package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/splice"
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
	end := a.finish(ProviderError, normalize.Outcome{Status: normalize.Failed, Error: a.classify(report)}, "")
	end.Status = status
	return end
}

// ReadWhole ends an attempt whose successful response is body.
func (a *Attempt) ReadWhole(body []byte) *End {
	doc := jsonscan.Of(body)
	ours := a.options.API.ReadBody(&a.response, &a.event, doc)
	a.sawOutput = a.event.Output
	if a.response.TooManyChoices {
		return a.Lost(normalize.Oversized, tooManyChoices)
	}
	in := a.context(a.event.Kind != dialect.UnfinishedBody)
	outcome, refuse := normalize.JudgeResponse(normalize.Response{WrongAPI: !ours, Pending: a.response.Pending, Finished: true}, in)
	refusal := ""
	if outcome.Status == "" {
		outcome, refusal = a.judge(in)
	}
	report := a.response.Error
	switch {
	case !refuse && refusal == "":
		return a.finish(ProviderEnding, outcome, "")
	case refuse || report == nil:
		return a.finish(ProxyError, outcome, refusal)
	}
	// Where the body is the provider's own error, only the status changes.
	kind := ProviderError
	if len(a.event.Marks) > 0 && !doc.Member("error").Filled() {
		kind = ProxyError
	}
	end := a.finish(kind, outcome, report.Message)
	end.Status = report.Status
	return end
}

// Lost ends an attempt whose whole response did not arrive, or is too large.
func (a *Attempt) Lost(cause normalize.Cause, detail string) *End {
	a.response.Reset(nil, dialect.Expected{})
	a.trackAtLeastOne()
	return a.Fail(cause.Outcome(), detail)
}

// Repair returns the body of a [ProviderEnding] with its endings written in, and
// the invocation if that is not nil. If nothing changes it returns body itself.
func (a *Attempt) Repair(body, invocation []byte) []byte {
	if cause, _ := a.end.Outcome.Error.Cause(); cause == normalize.Malformed {
		return body
	}
	var edits splice.Edits
	applyFixes(&edits, &a.event)
	place := placementFor(a.options.API)
	a.pickCarriers(place, a.event.Marks)
	for i := range a.choices {
		if state := &a.choices[i]; state.carrier != nil {
			place.write(&edits, state)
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
