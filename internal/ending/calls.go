package ending

import "github.com/finishline/finishline/normalize"

// Liftable reports whether a choice's leaked call may be made a real one. outcome
// is what [normalize.Judge] gives for the choice as it is.
func Liftable(c normalize.Choice, outcome normalize.Outcome) bool {
	cause, _ := outcome.Error.Cause()
	return c.Leaked && (cause == normalize.LeakedCall || cause == normalize.MissingToolCall || cause == normalize.EmptyOutput || cause == normalize.Unconfirmed)
}

// CallFate says what becomes of a response's calls that were held until its end.
type CallFate uint8

// The fates.
const (
	SendCalls       CallFate = iota
	EndWithoutCalls          // the caller gets the text and the length ending
	RefuseResponse           // the caller gets an error
)

// FateOfCalls decides about the held calls of a response with this outcome. broken
// says that some call's arguments are not whole. mayEnd says that the API can end a
// response validly once its calls are taken out.
func FateOfCalls(outcome normalize.Outcome, broken, mayEnd bool) (CallFate, normalize.Outcome) {
	if broken && outcome.Status == normalize.Incomplete && outcome.StopReason == normalize.MaxOutputTokens {
		outcome = normalize.CapInsideCall.Outcome()
	} else if broken && outcome.Status != normalize.Failed {
		outcome = normalize.BrokenCall.Outcome()
	}
	switch cause, _ := outcome.Error.Cause(); {
	case outcome.Status != normalize.Failed, !broken && (cause == normalize.Unconfirmed || cause == normalize.Repetition || cause == normalize.Disordered):
		return SendCalls, outcome
	case cause == normalize.CapInsideCall && mayEnd:
		return EndWithoutCalls, outcome
	}
	return RefuseResponse, outcome
}
