package explain

import (
	"bytes"
	"encoding/json"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/normalize"
)

// recordedOutcome returns the outcome that the proxy wrote into an error of its
// own, in a response that was saved through it. A replay would take that error
// for the provider's.
func (s *saved) recordedOutcome() (outcome normalize.Outcome, found bool) {
	if !bytes.Contains(s.body, []byte(dialect.InlineKey)) {
		return outcome, false
	}
	for _, data := range s.payloads() {
		doc := jsonscan.Of(data)
		for _, invocation := range [...]jsonscan.Value{doc.Member(dialect.InlineKey), doc.Member("error").Member(dialect.InlineKey)} {
			if outcome, found := errorOutcome(invocation); found {
				return outcome, true
			}
		}
	}
	return outcome, false
}

// errorOutcome reads an invocation that was cancelled, or failed for a known cause.
// It takes no text from the file.
func errorOutcome(invocation jsonscan.Value) (outcome normalize.Outcome, found bool) {
	var recorded struct {
		Status normalize.Status   `json:"status"`
		Error  *normalize.Failure `json:"error"`
	}
	if json.Unmarshal([]byte(invocation.Raw), &recorded) != nil {
		return outcome, false
	}
	if outcome, known := knownFailure(recorded.Error); known {
		return outcome, true
	}
	return normalize.Outcome{Status: normalize.Cancelled}, recorded.Status == normalize.Cancelled
}

// knownFailure returns the outcome of a failure that was read from a file, if its cause is known.
func knownFailure(read *normalize.Failure) (outcome normalize.Outcome, known bool) {
	cause, known := read.Cause()
	if !known {
		return outcome, false
	}
	outcome = cause.Outcome()
	details := read.Details
	details.FailureClass, details.Reason = outcome.Error.Details.FailureClass, outcome.Error.Details.Reason
	outcome.Error.Details = details
	return outcome, true
}
