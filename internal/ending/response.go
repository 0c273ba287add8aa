// Package ending holds the rules about endings that only the relay needs: signals, held
// calls, several reasons for one choice, and a response as a whole. Like package
// normalize, on which it builds, it does no I/O and knows no wire format.
package ending

import "github.com/finishline/finishline/normalize"

// Response is what a provider's response showed as a whole, apart from its choices.
type Response struct {
	WrongAPI bool // it has data, and none of it is of the API that was called
	Pending  bool // the provider says that it has not ended yet
	Finished bool // it is a whole body, or each of its choices has a reason
}

// JudgeResponse gives the outcome of a response that its choices do not decide.
// For any other it returns the zero Outcome: use [normalize.Judge] on each choice. If refuse
// is true, the caller must get an error in place of the response.
func JudgeResponse(r Response, in normalize.Context) (outcome normalize.Outcome, refuse bool) {
	switch {
	case r.WrongAPI:
		return normalize.Malformed.Outcome(), in.Strict
	case r.Pending && in.Closed:
		return normalize.Outcome{Status: normalize.Running}, false
	case !r.Finished && !in.Closed:
		return normalize.CutShort(in), true
	}
	return normalize.Outcome{}, false
}

// ClosingName says what the closing event of a Responses stream must be called, where
// its name and its response's status disagree. Both are given as statuses, such as
// "completed". It returns "" if the name stands. troubled says that the response has an
// error or incomplete_details, beside which a status of completed is not believed.
func ClosingName(name, status string, troubled bool) string {
	switch {
	case name == status, name == "done": // the second is OpenRouter's name for any ending
		return ""
	case status == "incomplete", status == "failed", status == "cancelled" && name == "completed", status == "completed" && !troubled:
		return status
	}
	return ""
}

// ObeyedCap returns the cap to judge by when a request has caps under several names,
// since servers differ in which they obey: one that the output fills, or else in.Cap.
func ObeyedCap(in *normalize.Context, caps []int64) int64 {
	obeyed := in.Cap
	for _, limit := range caps {
		if limit > 0 && limit*int64(in.Choices) == in.OutputTokens {
			obeyed = limit
		}
	}
	return obeyed
}
