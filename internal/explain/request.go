package explain

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/finishline/finishline/internal/jsonscan"
)

// ErrRequest marks an error that is about the request, not the response.
var ErrRequest = errors.New("not the body of a request")

// readRequest returns the JSON object in source, or nil if source is nil.
func readRequest(source io.Reader) ([]byte, error) {
	if source == nil {
		return nil, nil
	}
	body, err := readText(source)
	if err == nil {
		err = json.Unmarshal(body, new(json.RawMessage))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("line %d: not JSON: %w", 1+bytes.Count(body[:syntax.Offset], []byte("\n")), err)
	}
	if err == nil && !jsonscan.Of(body).IsObject() {
		err = errors.New("it must be a JSON object")
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrRequest, err)
	}
	return body, nil
}
