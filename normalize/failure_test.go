package normalize

import (
	"encoding/json"
	"errors"
	"fmt"
	"testing"
)

func TestAFailureKnowsItsCauseEvenAfterJSON(t *testing.T) {
	for cause := range Cause(len(causes)) {
		var read *Failure
		data, _ := json.Marshal(cause.Failure())
		err := json.Unmarshal(data, &read)
		if got, known := read.Cause(); err != nil || !known || got != cause {
			t.Errorf("%s: got cause %d, %t, %v; want %d", data, got, known, err, cause)
		}
	}
}

func TestAFailureIsAnErrorAndMayBeNil(t *testing.T) {
	wrapped := fmt.Errorf("the call: %w", QuotaSpent.Failure())
	if failure, ok := errors.AsType[*Failure](wrapped); !ok || failure.Retryable() {
		t.Errorf("%v is not found as a failure that no retry mends", wrapped)
	}
	var none *Failure
	if _, known := none.Cause(); known || none.Retryable() {
		t.Error("no failure has a cause, or can be retried")
	}
}

func TestResolveParsesAWordThatHasNoReason(t *testing.T) {
	if end := Resolve(Choice{Word: "length", Output: true}, Context{Closed: true}); end.Word != "length" || end.Repairs != 0 {
		t.Errorf("got %+v, want length with no repair", end)
	}
}
