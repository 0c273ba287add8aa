package normalize

import (
	"encoding/json"
	"slices"
)

// Failure is a classified error. It never holds text from a provider.
type Failure struct {
	Code    string  `json:"code"`
	Message string  `json:"message"`
	Details Details `json:"details"`

	causePlusOne Cause // zero for a failure that was made elsewhere
}

// Details refine a failure's code. Each is left out when it is not known.
type Details struct {
	FailureClass          string `json:"provider_failure_class,omitempty"`
	Reason                string `json:"reason,omitempty"`
	InputTokens           int64  `json:"input_tokens,omitempty"`
	ContextWindowTokens   int64  `json:"context_window_tokens,omitempty"`
	RequestedOutputTokens int64  `json:"requested_output_tokens,omitempty"`
}

// Cause is one of the ways in which a call fails.
type Cause uint8

// The causes. [Cause.Failure] gives each one's code, details and message.
const (
	Internal Cause = iota
	CapInsideCall
	CostUnavailable
	DeadlineExceeded
	Filtered
	UnrecognizedEnding
	EmptyOutput
	MissingToolCall
	BrokenCall
	Malformed
	Oversized
	Cut
	Unavailable
	Throttled
	Rejected
	QuotaSpent
	ContextOverflow
	KeyUnavailable
	MediaRejected
	MCPFailed
	PromiseMissing
	PromiseInvalid
	PromiseOversized
	LeakedCall
	Unjoined
	Overloaded
	Unconfirmed // a stream has [DONE], but no reason and no other evidence of its end
	Torn        // an event of a stream does not parse
	Disordered  // the events of a stream are out of order, so that clients lose output
	Repetition
	UnknownTool // this and the next fail only an attempt, never a call
	InvalidArguments
)

const (
	providerError = "provider_error"
	unsatisfied   = "structured_output_unsatisfied"

	classInvalid     = "invalid_response"
	classRejected    = "upstream_rejected"
	classUnavailable = "upstream_unavailable"
)

var causes = [...]struct{ code, class, reason, message string }{
	Internal:           {"internal", "", "", "the proxy failed"},
	CapInsideCall:      {"budget_exceeded", "", "", "the output token limit was reached inside a tool call"},
	CostUnavailable:    {"budget_exceeded", "", "estimated_cost_unavailable", "a cost limit is set, but the model has no price"},
	DeadlineExceeded:   {"deadline_exceeded", "", "", "the deadline passed during a model call"},
	Filtered:           {providerError, classRejected, "content_filter", "the provider's content filter stopped the turn"},
	UnrecognizedEnding: {providerError, "unknown", "unrecognized_ending", "the provider ended the turn for a reason that is not known"},
	EmptyOutput:        {providerError, classInvalid, "empty_output", "the provider ended the turn with no output"},
	MissingToolCall:    {providerError, classInvalid, "missing_tool_call", "the provider announced a tool call but sent none"},
	BrokenCall:         {providerError, classInvalid, "broken_call", "a tool call's arguments are not whole JSON"},
	Malformed:          {providerError, classInvalid, "malformed", "the answer is not a response of this API"},
	Oversized:          {providerError, classInvalid, "oversized", "the response is larger than max_body_bytes"},
	Cut:                {providerError, classUnavailable, "cut", "the response stopped before its end"},
	Unavailable:        {providerError, classUnavailable, "", "the provider is unreachable, overloaded or failing"},
	Throttled:          {providerError, "throttled", "", "the provider's rate limit was reached"},
	Rejected:           {providerError, classRejected, "", "the provider rejected the request"},
	QuotaSpent:         {providerError, classRejected, "", "the quota or credit at the provider is spent"},
	ContextOverflow:    {"context_window_exceeded", "", "", "the request does not fit the model's context window"},
	KeyUnavailable:     {"provider_key_unavailable", "", "", "the provider's key is missing or was refused"},
	MediaRejected:      {"input_media_rejected", "", "", "the provider refused an image or file in the request"},
	MCPFailed:          {"mcp_discovery_failed", "", "", "the provider could not list an MCP server's tools"},
	PromiseMissing:     {unsatisfied, "", "missing", "JSON was asked for, but the answer has no text or is a refusal"},
	PromiseInvalid:     {unsatisfied, "", "invalid", "the answer is not the JSON that was asked for"},
	PromiseOversized:   {unsatisfied, "", "oversized", "the JSON answer is larger than 1 MiB"},
	LeakedCall:         {providerError, classInvalid, "leaked_call", "the model wrote a tool call as text, and the provider did not make a call of it"},
	Unjoined:           {providerError, classInvalid, "unjoined", "the answer was cut, and the next attempt did not go on from where it stopped"},
	Overloaded:         {"overloaded", "", "", "the proxy has no memory to spare under max_buffered_bytes"},
	Unconfirmed:        {providerError, classUnavailable, "cut", "the stream closed with no finish reason, and may have been cut"},
	Torn:               {providerError, classInvalid, "malformed", "an event of the stream is not valid JSON"},
	Disordered:         {providerError, classInvalid, "malformed", "the events of the stream are out of order"},
	Repetition:         {providerError, classInvalid, "repetition", "the model's output is repeating itself"},
	UnknownTool:        {providerError, classInvalid, "unknown_tool", "a tool call names no tool that was offered"},
	InvalidArguments:   {providerError, classInvalid, "invalid_arguments", "a tool call's arguments do not fit the tool's schema"},
}

// Failure returns a new failure of this cause.
func (c Cause) Failure() *Failure {
	row := causes[c]
	return &Failure{Code: row.code, Message: row.message, Details: Details{FailureClass: row.class, Reason: row.reason}, causePlusOne: c + 1}
}

// Outcome returns the [Failed] outcome of this cause.
func (c Cause) Outcome() Outcome {
	return Outcome{Status: Failed, Error: c.Failure()}
}

// Error returns the code and the message, so that a failure can be used as an error.
func (f *Failure) Error() string { return f.Code + ": " + f.Message }

// Cause returns the cause that made the failure. It reports false for nil, and for
// a failure that was made elsewhere.
func (f *Failure) Cause() (Cause, bool) {
	if f == nil || f.causePlusOne == 0 {
		return 0, false
	}
	return f.causePlusOne - 1, true
}

// UnmarshalJSON reads a failure, and finds its cause by its code and details. Where
// several causes share those, it takes the one with the same message, or else the first.
func (f *Failure) UnmarshalJSON(data []byte) error {
	type fields Failure
	*f = Failure{}
	err := json.Unmarshal(data, (*fields)(f))
	for cause, row := range causes {
		same := row.code == f.Code && row.class == f.Details.FailureClass && row.reason == f.Details.Reason
		if same && (f.causePlusOne == 0 || row.message == f.Message) {
			f.causePlusOne = Cause(cause) + 1
		}
	}
	return err
}

// Has reports whether the failure has one of these causes. A nil failure has none.
func (f *Failure) Has(causes ...Cause) bool {
	cause, known := f.Cause()
	return known && slices.Contains(causes, cause)
}

// Retryable reports whether the same request, sent again, may succeed. A nil
// failure needs no retry.
func (f *Failure) Retryable() bool {
	if f == nil {
		return false
	}
	switch f.Code {
	case providerError:
		return f.Details.FailureClass != classRejected && f.Details.Reason != causes[Oversized].reason
	case unsatisfied, causes[MCPFailed].code, causes[Internal].code, causes[Overloaded].code:
		return true
	default:
		return false
	}
}
