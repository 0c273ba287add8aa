package relay

import (
	"net/http"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// Answer is what the caller gets for a whole response: Problem if that is set,
// or else Body.
type Answer struct {
	Status  int
	Body    []byte // the provider's own slice if nothing changed
	Problem *dialect.Problem
}

// Refusal settles a call that the provider answered with an error or a
// redirect. errorType is the kind of error, where a header gave one.
func (r *Relay) Refusal(status int, errorType string, body []byte) {
	report := dialect.ReadError(status, jsonscan.Of(body))
	if errorType != "" {
		report.Codes = append(report.Codes, errorType)
	}
	r.settle(normalize.Outcome{Status: normalize.Failed, Error: normalize.Classify(report)}, true)
}

// Whole settles a call whose successful response is body, and repairs it.
func (r *Relay) Whole(status int, body []byte) Answer {
	doc, e := jsonscan.Of(body), &r.event
	ours := r.API.ReadBody(&r.response, e, doc)
	r.sawOutput = e.Output
	switch {
	case r.response.Overfull:
		return r.Broken(normalize.Oversized, "it has too many choices")
	case !ours:
		outcome := normalize.Malformed.Outcome()
		if r.settle(outcome, true); r.Strict {
			return r.refuse(outcome, "")
		}
		return Answer{Status: status, Body: body}
	case r.response.Pending:
		r.settle(normalize.Outcome{Status: normalize.Running}, true)
	default:
		outcome, refused := r.judge(!e.Partial)
		if r.settle(outcome, true); refused != nil {
			return r.refuseBody(outcome, refused, doc, body)
		}
	}
	r.track()
	for i := range e.Marks {
		r.aim(&e.Marks[i])
	}
	for i := range r.choices {
		if state := &r.choices[i]; state.last != nil {
			r.write(state.last, state)
		}
	}
	if r.Inline {
		r.edits.Set(doc, dialect.InlineKey, r.owner.Invocation())
	}
	if !r.edits.Empty() {
		body = r.edits.Apply(nil, body)
	}
	return Answer{Status: status, Body: body}
}

// Broken settles a call whose whole response did not arrive, or is too large.
func (r *Relay) Broken(cause normalize.Cause, detail string) Answer {
	r.response.Reset(nil, false)
	r.choices = r.choices[:0]
	r.response.Choice(0)
	outcome := cause.Outcome()
	r.Fail(outcome)
	return r.refuse(outcome, detail)
}

func (r *Relay) refuse(outcome normalize.Outcome, detail string) Answer {
	problem := r.Problem(outcome, detail)
	return Answer{Status: problem.Status, Problem: &problem}
}

// refuseBody turns a response into an error. Where the body is the provider's
// own error, only the status changes.
func (r *Relay) refuseBody(outcome normalize.Outcome, refused *normalize.Ending, doc jsonscan.Value, body []byte) Answer {
	report := r.response.Error
	if report == nil {
		return r.refuse(outcome, describe(refused))
	}
	answer := Answer{Status: http.StatusBadGateway, Body: body}
	if len(r.event.Marks) > 0 && !doc.Member("error").Filled() {
		answer = r.refuse(outcome, report.Message)
	}
	if report.Status != 0 {
		answer.Status = report.Status
	}
	return answer
}
