package normalize

// Response is what a provider's response showed as a whole, apart from its choices.
type Response struct {
	WrongAPI bool // it has data, and none of it is of the API that was called
	Pending  bool // the provider says that it has not ended yet
	Finished bool // it is a whole body, or each of its choices has a reason
}

// JudgeResponse gives the outcome of a response that its choices do not decide.
// For any other it returns the zero Outcome: use [Judge] on each choice. If refuse
// is true, the caller must get an error in place of the response.
func JudgeResponse(r Response, in Context) (outcome Outcome, refuse bool) {
	switch {
	case r.WrongAPI:
		return Malformed.Outcome(), in.Strict
	case r.Pending && in.Closed:
		return Outcome{Status: Running}, false
	case !r.Finished && !in.Closed:
		return CutShort(in), true
	}
	return Outcome{}, false
}

// CutShort gives the outcome of a response that stopped before its end. An error
// that the provider reported on the way is the better explanation.
func CutShort(in Context) Outcome {
	switch {
	case in.Error != nil:
		return Outcome{Status: Failed, Error: in.Error}
	case in.Torn:
		return Torn.Outcome()
	}
	return Cut.Outcome()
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
