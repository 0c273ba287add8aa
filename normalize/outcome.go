package normalize

import "strings"

// Status says where an invocation, one turn of an agent, stands.
type Status string

// The live statuses, then the terminal ones.
const (
	Queued  Status = "queued"
	Running Status = "running"
	Waiting Status = "waiting"
	Paused  Status = "paused"

	Completed  Status = "completed"
	Incomplete Status = "incomplete"
	Failed     Status = "failed"
	Cancelled  Status = "cancelled"
)

// Terminal reports whether the invocation has ended.
func (s Status) Terminal() bool {
	return s == Completed || s == Incomplete || s == Failed || s == Cancelled
}

// StopReason says why an invocation is completed, incomplete or paused.
type StopReason string

// The first two go with [Completed], the rest with [Incomplete] or [Paused].
const (
	EndTurn     StopReason = "end_turn"
	Interrupted StopReason = "interrupted"

	MaxOutputTokens  StopReason = "max_output_tokens"
	MaxIterations    StopReason = "max_iterations"
	MaxEstimatedCost StopReason = "max_estimated_cost"
	SessionBudget    StopReason = "session_budget"
	Deadline         StopReason = "deadline"
	ProviderLimit    StopReason = "provider_limit"
)

// Outcome is what an application should conclude from a call.
type Outcome struct {
	Status     Status
	StopReason StopReason
	Error      *Failure // set only with [Failed]
}

// Delivery says what became of JSON that a request asked for.
type Delivery uint8

// Delivered is also the value when no JSON was asked for.
const (
	Delivered Delivery = iota
	JSONMissing
	JSONInvalid
	JSONOversized
)

var undelivered = [...]Cause{JSONMissing: PromiseMissing, JSONInvalid: PromiseInvalid, JSONOversized: PromiseOversized}

// Judge gives the outcome of one choice, whose ending came from [Resolve].
// If refuse is true, the caller must get an error in place of the response.
func Judge(c Choice, end Ending, in Context) (outcome Outcome, refuse bool) {
	outcome = outcomeOf(c, end, in)
	if outcome.Status != Failed {
		return outcome, false
	}
	if _, truncated := end.Reason.Truncated(); truncated {
		return outcome, false
	}
	cause, _ := outcome.Error.Cause()
	switch class := end.Reason.class; {
	case in.Strict, in.CallOwed && !c.Call && (cause == MissingToolCall || cause == Unconfirmed):
		return outcome, true
	case cause == Unconfirmed, cause == Torn, cause == Disordered:
		return outcome, false
	case in.Error != nil, class == Other:
		return outcome, !c.Output
	default:
		return outcome, class == None
	}
}

func outcomeOf(c Choice, end Ending, in Context) Outcome {
	switch class := end.Reason.class; {
	case in.Error != nil:
		return Outcome{Status: Failed, Error: in.Error}
	case in.Torn:
		return Torn.Outcome()
	case c.Looped:
		return Repetition.Outcome()
	case in.Disordered:
		return Disordered.Outcome()
	case class == Length && c.Resumable:
		return Outcome{Status: Waiting}
	case class == Length && (c.LastBroken || c.LastBare):
		return CapInsideCall.Outcome()
	case class == Length:
		return Outcome{Status: Incomplete, StopReason: MaxOutputTokens}
	case class == ContentFilter:
		return Filtered.Outcome()
	case class == Other:
		return outcomeOfWord(c, end.Reason.word)
	case class == None && infer(&c, &in).class != None:
		return Unconfirmed.Outcome()
	case class == None && (c.Output || !in.Closed):
		return Cut.Outcome()
	case class == Stop:
		return outcomeOfStop(c, in)
	case !c.Output && !in.CallOwed:
		return EmptyOutput.Outcome()
	case !c.Call:
		return MissingToolCall.Outcome()
	case c.AnyBroken:
		return BrokenCall.Outcome()
	}
	return Outcome{Status: Waiting}
}

// outcomeOfStop judges a stop, beside which there is no call.
func outcomeOfStop(c Choice, in Context) Outcome {
	switch {
	case c.Leaked:
		return LeakedCall.Outcome()
	case in.CallOwed, in.CallForced && !c.NonText:
		return MissingToolCall.Outcome()
	case c.Promise != Delivered:
		return undelivered[c.Promise].Outcome()
	case c.Output && !c.BlankText, in.StopSequences, in.Prefixed:
		return Outcome{Status: Completed, StopReason: EndTurn}
	}
	return EmptyOutput.Outcome()
}

// outcomeOfWord judges an ending whose word has no class.
func outcomeOfWord(c Choice, word string) Outcome {
	word = strings.ToLower(word)
	switch {
	case word == "pause_turn", word == "compaction", word == "server_timeout":
		return Outcome{Status: Waiting} // the client is to send the turn back, so that the provider can go on
	case word == "schema_enforcement_failed":
		return PromiseInvalid.Outcome()
	case word == "language" && !c.Output: // Gemini does not answer in the prompt's language
		return Rejected.Outcome()
	case c.Incomplete:
		return Outcome{Status: Incomplete, StopReason: ProviderLimit}
	}
	return UnrecognizedEnding.Outcome()
}

// Worse returns the outcome that decides for two choices of one response:
// failed, then incomplete, waiting and completed. Of equals it returns a.
func Worse(a, b Outcome) Outcome {
	if severity(b.Status) > severity(a.Status) {
		return b
	}
	return a
}

func severity(s Status) int {
	switch s {
	case Failed:
		return 4
	case Incomplete:
		return 3
	case Waiting:
		return 2
	case Completed:
		return 1
	default:
		return 0
	}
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
