package call

import (
	"strings"
	"time"

	"github.com/finishline/finishline/internal/retry"
)

// advice is what a response's headers say about another attempt. It is read at once, since
// they are gone when the response has begun.
type advice struct {
	wait    time.Duration // before the provider is asked again
	forbids bool          // it is not to be asked again
}

// readAdvice takes no account of the status, since a 200 may hold an error.
func readAdvice(x Exchange) advice {
	return advice{retry.After(x.Header, time.Now()), strings.EqualFold(x.Header(HeaderShouldRetry), "false")}
}

// requestIDHeaders are where providers name a request for their own support.
var requestIDHeaders = [...]string{"X-Request-Id", "Request-Id", "X-Amzn-Requestid", "Apim-Request-Id", "X-Goog-Request-Id", "X-Generation-Id"}

// readRequestID returns a copy of the header that names the request, if there is one.
func readRequestID(x Exchange) Field {
	for _, name := range requestIDHeaders {
		if id := x.Header(name); id != "" {
			return Field{name, strings.Clone(Clip(id))}
		}
	}
	return Field{}
}
