package tracing

import (
	"fmt"
	"mime"
	"net/http"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v7"
	"google.golang.org/protobuf/encoding/protowire"
)

// maxAnswer is how much is read of a collector's response.
const maxAnswer = 64 << 10

// rejectedError is how many spans a collector turned down, of a batch that it took.
type rejectedError uint64

func (e rejectedError) Error() string {
	return fmt.Sprintf("the collector rejected %d spans", uint64(e))
}

// judge returns the error for a collector's response, marked for [backoff.Retry] as OTLP
// says. The body's own message is left out, since it may echo a key.
func judge(response *http.Response, body []byte) error {
	if response.StatusCode/100 == 2 {
		mediaType, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type"))
		if rejected := rejectedSpans(body); rejected > 0 && mediaType == typeProtobuf {
			return backoff.Permanent(rejectedError(rejected))
		}
		return nil
	}
	err := fmt.Errorf("the collector answered %d", response.StatusCode)
	switch response.StatusCode {
	case http.StatusTooManyRequests, http.StatusBadGateway, http.StatusServiceUnavailable, http.StatusGatewayTimeout:
		if wait := retryAfter(response.Header.Get("Retry-After")); wait > 0 {
			return backoff.RetryAfter(wait, err)
		}
		return err
	}
	return backoff.Permanent(err)
}

// retryAfter returns the wait that the header asks for, or none if it is not valid.
func retryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	return 0
}

// rejectedSpans reads partial_success.rejected_spans from an ExportTraceServiceResponse.
func rejectedSpans(response []byte) uint64 {
	partial, _ := protowire.ConsumeBytes(fieldOne(response, protowire.BytesType))
	rejected, _ := protowire.ConsumeVarint(fieldOne(partial, protowire.VarintType))
	return rejected
}

// fieldOne returns a protobuf message from the value of its field number 1 on, or nil.
func fieldOne(message []byte, want protowire.Type) []byte {
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return nil
		}
		if number == 1 && kind == want {
			_, _, tagSize := protowire.ConsumeTag(message)
			return message[tagSize:]
		}
		message = message[size:]
	}
}
