package relay

import (
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
)

// Empty returns a valid response that has an ending and no output, whole or
// streamed as the request asked.
func Empty(api *dialect.API, request *dialect.Request, closing dialect.Closing) (contentType string, body []byte) {
	if !request.Stream {
		return frame.TypeJSON, api.EmptyBody(closing)
	}
	closing.WithUsage = request.AsksUsage
	contentType = api.TypeOf(request)
	framing := frame.For(contentType, request.Array)
	for i, f := range api.NewStream(new(dialect.Response)).Close(closing) {
		body = framing.Append(body, f, i == 0)
	}
	return contentType, body
}
