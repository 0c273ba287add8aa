package normalize

// Recovery says what may be done so that a turn finishes although an attempt
// failed. The zero value does nothing.
type Recovery struct {
	Attempts   int  // the most requests to providers for one call; 0 is 1
	Hold       Hold // what waits until the response has ended
	Continue   bool // carry on a stream whose text has begun to leave
	LiftCalls  bool // turn a leaked call into a real one
	CheckCalls bool // check tool calls against the offered tools, and mend or correct them; they are held
	StopLoops  bool // end an attempt whose output repeats itself exactly
}

// MaxAttempts is the most that [Recovery.Attempts] may be.
const MaxAttempts = 5

// FullRecovery returns the recovery that suits most agents.
func FullRecovery() Recovery {
	return Recovery{Attempts: 3, Hold: HoldCalls, Continue: true, LiftCalls: true, CheckCalls: true, StopLoops: true}
}

// Hold says which part of a stream waits until the response has ended.
type Hold uint8

// The holds.
const (
	HoldNone      Hold = iota
	HoldCalls          // everything from a tool call's first byte
	HoldReasoning      // also reasoning that would prevent a retry, until the first output
	HoldAll
)
