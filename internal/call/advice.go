package call

import (
	"strings"
	"time"

	"github.com/finishline/finishline/internal/retry"
)

// advice is what a response's headers say about the attempt. It is read at once, since
// they are gone when the response has begun.
type advice struct {
	requestID string
	wait      time.Duration // before the provider is asked again
	forbids   bool          // it is not to be asked again
}

// requestIDHeaders are where providers name a request for their own support.
var requestIDHeaders = [...]string{"X-Request-Id", "Request-Id", "X-Amzn-Requestid", "Apim-Request-Id", "X-Goog-Request-Id", "X-Generation-Id"}

// readAdvice takes no account of the status, since a 200 may hold an error.
func readAdvice(x Exchange) (a advice) {
	for i := 0; i < len(requestIDHeaders) && a.requestID == ""; i++ {
		a.requestID = strings.Clone(Clip(x.Header(requestIDHeaders[i])))
	}
	a.wait, a.forbids = retry.After(x.Header, time.Now()), strings.EqualFold(x.Header(HeaderShouldRetry), "false")
	return a
}
