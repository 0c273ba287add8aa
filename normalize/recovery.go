package normalize

// Recovery says what may be done so that a turn finishes although an attempt
// failed. The zero value does nothing.
type Recovery struct {
	Attempts  int  // the most requests to providers for one call; 0 is 1
	Hold      Hold // what waits until the response has ended
	Continue  bool // carry on a stream whose text has begun to leave
	LiftCalls bool // turn a leaked call into a real one
}

// MaxAttempts is the most that [Recovery.Attempts] may be.
const MaxAttempts = 5

// FullRecovery returns the recovery that suits most agents.
func FullRecovery() Recovery {
	return Recovery{Attempts: 3, Hold: HoldCalls, Continue: true, LiftCalls: true}
}

// Hold says which part of a stream waits until the response has ended.
type Hold uint8

// The holds.
const (
	HoldNone  Hold = iota
	HoldCalls      // everything from a tool call's first byte
	HoldAll
)

// Attempt is what the rules need to know of one request to a provider.
type Attempt struct {
	Outcome   Outcome
	Status    int  // the provider's HTTP status, or 0
	NeverLeft bool // no byte of the request reached the provider
	Forbidden bool // the provider's error says X-Should-Retry: false
	Answered  bool // the model produced something
	Output    bool // some of that was output
	Refusal   bool // the model refused
	// EmptyAgain says that the request ends in a tool's result, and an earlier attempt had no output.
	EmptyAgain bool

	MayAct     bool // the request can have effects at the provider, such as a tool that it runs
	CallersKey bool // it was sent with the caller's key
	Altered    bool // it was not the caller's own request: it went to a fallback, or carried on an answer
}

// Next says where a call may turn after an attempt.
type Next uint8

// The ways on.
const (
	Nowhere   Next = iota // the attempt is the last
	Anywhere              // the same provider may be asked again
	Elsewhere             // only another provider or model may be asked
)

// AfterAttempt decides whether another attempt may follow this one.
func AfterAttempt(a Attempt) Next {
	cause, known := a.Outcome.Error.Cause()
	declined := a.NeverLeft || a.Status == 429 || a.Status == 503 || a.Status == 529
	switch {
	case !known, cause == Oversized, cause == Overloaded, a.MayAct && !declined:
		return Nowhere
	case cause == KeyUnavailable && a.CallersKey:
		return Nowhere // else anyone with a made-up key could spend a fallback's
	case cause == KeyUnavailable, cause == QuotaSpent:
		return Elsewhere
	case a.RefusedForGood():
		return Elsewhere
	case cause == EmptyOutput && a.EmptyAgain:
		return Nowhere // the model may have nothing to add
	case a.Forbidden, a.Refusal, cause == PromiseOversized, cause == UnrecognizedEnding && a.Output, !a.Outcome.Error.Retryable():
		return Nowhere
	}
	return Anywhere
}

// RefusedForGood reports whether a provider turned down a request that was not the
// caller's own. The caller cannot mend that, so the error must not hide an earlier one.
func (a Attempt) RefusedForGood() bool {
	failure := a.Outcome.Error
	ours := failure != nil && failure.Code == causes[DeadlineExceeded].code
	return a.Altered && failure != nil && !ours && !a.Answered && (a.Forbidden || !failure.Retryable())
}

// Continuable reports whether text that ended in this failure may be carried on. After
// any other, the text is either whole or wrong, and more of it would not help.
func Continuable(f *Failure) bool {
	switch cause, _ := f.Cause(); cause {
	case Cut, Unconfirmed, Torn, Unavailable, Throttled, BrokenCall, MissingToolCall:
		return true
	default:
		return false
	}
}

// Liftable reports whether a choice's leaked call may be made a real one. outcome
// is what [Judge] gives for the choice as it is.
func Liftable(c Choice, outcome Outcome) bool {
	cause, _ := outcome.Error.Cause()
	return c.Leaked && (cause == LeakedCall || cause == MissingToolCall || cause == EmptyOutput || cause == Unconfirmed)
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
func FateOfCalls(outcome Outcome, broken, mayEnd bool) (CallFate, Outcome) {
	if broken && outcome.Status == Incomplete && outcome.StopReason == MaxOutputTokens {
		outcome = CapInsideCall.Outcome()
	} else if broken && outcome.Status != Failed {
		outcome = BrokenCall.Outcome()
	}
	switch cause, _ := outcome.Error.Cause(); {
	case outcome.Status != Failed, cause == Unconfirmed && !broken:
		return SendCalls, outcome
	case cause == CapInsideCall && mayEnd:
		return EndWithoutCalls, outcome
	}
	return RefuseResponse, outcome
}
