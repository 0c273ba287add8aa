package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/frame"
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
	end := a.finish(ProviderError, normalize.Outcome{Status: normalize.Failed, Error: a.classify(report)}, report.Message)
	end.Status, end.RetryAfter = status, report.RetryAfter
	return end
}

// whole is the state of a response that is not a stream.
type whole struct {
	ours   bool           // it is of the API
	lifted []byte         // the body, if its leaked calls have been made real
	editor dialect.Joiner // nil unless its calls are mended
	edits  splice.Edits   // empty between uses
}

// ReadWhole reads a successful response. [Attempt.EndWhole] must follow.
func (a *Attempt) ReadWhole(body []byte) {
	a.readNames(a.options.API.Names.ID, a.options.API.Names.Model, body)
	a.whole.ours = a.options.API.ReadBody(&a.response, &a.event, jsonscan.Of(body))
	if a.options.Lift && !a.response.TooManyChoices {
		a.liftInBody(body)
	}
}

// liftInBody reads a whole response again with its leaked calls made real, if it has any.
func (a *Attempt) liftInBody(body []byte) {
	var edits splice.Edits
	var lifted []int
	a.track()
	in, api := a.context(true), a.options.API
	for _, c := range a.response.Choices {
		if a.liftable(c, in) {
			lifted = append(lifted, c.Position)
		}
	}
	switch {
	case lifted == nil:
		return
	case api.Lifting != nil:
		body = edited(api.Lifting(&a.response, nil, len(a.event.TextOf(a.response.Choices[0]))), body)
	default:
		for i := range a.event.Marks {
			if m := &a.event.Marks[i]; a.liftable(m.Choice, in) {
				a.response.LiftInBody(&edits, &a.event, m)
			}
		}
	}
	id, model := a.id, a.model
	a.Reset(new(a.options))
	a.id, a.model = id, model
	a.whole.lifted = edits.Apply(nil, body)
	a.options.API.ReadBody(&a.response, &a.event, jsonscan.Of(a.whole.lifted))
	a.track()
	for _, position := range lifted {
		a.choices[position].repairs |= normalize.Lifted
	}
}

// EndWhole ends an attempt that has read body.
func (a *Attempt) EndWhole(body []byte) *End {
	if a.response.TooManyChoices {
		return a.Lost(normalize.Oversized, tooManyChoices)
	}
	a.sawOutput = a.event.Output
	v := a.decide(ending.Response{WrongAPI: !a.whole.ours, Pending: a.response.Pending, Finished: true}, a.event.Kind != dialect.UnfinishedBody)
	report := a.response.Error
	if v.refused != forAnEnding || report == nil {
		return a.finish(v.kind, v.outcome, v.detail)
	}
	// Where the body is the provider's own error, only the status changes.
	kind := ProviderError
	if len(a.event.Marks) > 0 && !jsonscan.Of(body).Member("error").Filled() || a.holdsCalls() {
		kind = ProxyError
	}
	end := a.finish(kind, v.outcome, report.Message)
	end.Status = report.Status
	return end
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
	edits := &a.whole.edits
	if a.whole.lifted != nil {
		body = a.whole.lifted
	}
	if marks := a.event.Marks; a.end.Kind == EndingWithoutCalls {
		a.options.API.DropCalls(edits, marks[len(marks)-1].Holder)
	} else {
		applyFixes(edits, &a.event)
	}
	a.pickCarriers(a.event.Marks)
	for i := range a.choices {
		if state := &a.choices[i]; state.carrier != nil {
			writeEnding(a.options.API, edits, state)
		}
	}
	if invocation != nil {
		edits.Set(jsonscan.Of(body), dialect.InlineKey, invocation)
	}
	if !edits.Empty() {
		body = edits.Apply(nil, body)
	}
	return edited(a.whole.editor, body)
}

// edited returns what an editor, which may be nil, makes of a body.
func edited(editor dialect.Joiner, body []byte) []byte {
	if editor == nil {
		return body
	}
	return editor.Join(&frame.Frame{Data: body}, jsonscan.Of(body)).Data
}
