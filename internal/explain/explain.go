// Package explain runs a saved response through a call, and says how it ended
// and what the proxy would have done with it.
package explain

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/capture"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// Explanation is what the proxy made of a response.
type Explanation struct {
	api     *dialect.API // nil for an HTTP error that could be of any
	model   string
	request []byte // nil if it was not given
	status  int    // the provider's, or 0 if it was not saved
	refused bool   // it is an error in place of a response
	result  turn.Invocation
	caller  call.Received
	changed bool // the caller would get other bytes
	proxied bool // its error is the proxy's own, and the outcome is the one recorded there

	hidden *normalize.Failure // a loop or a wrong tool call, which only recovery and observe mode look for

	captured *capture.Facts     // nil unless the proxy saved it
	replayed *normalize.Outcome // what the replay of a capture found, if that is not the recorded outcome
}

// Response explains the response in source. apiName may be empty if the content
// shows the API. request is the body of the request that was answered. If it is
// nil, the rules that need it do not apply.
func Response(source io.Reader, apiName string, request io.Reader) (*Explanation, error) {
	named := dialect.Named(apiName)
	if named == nil && apiName != "" {
		return nil, fmt.Errorf("no API is named %q; --api takes %s", apiName, APINames())
	}
	s, err := read(source)
	if err != nil {
		return nil, err
	}
	body, err := readRequest(request)
	if err != nil {
		return nil, err
	}
	x := &Explanation{status: s.status, api: named, request: body, refused: s.hasErrorStatus() || s.isBareError()}
	if s.captured != nil {
		if err := x.explainCapture(&s); err != nil {
			return nil, err
		}
		return x, nil
	}
	if !x.refused {
		recognised, model := s.recognise()
		x.api, x.model = cmp.Or(named, recognised), model
		if x.api == nil {
			return nil, fmt.Errorf("its content does not show which API it is of; add --api with one of %s", APINames())
		}
	}
	x.replay(&s)
	if outcome, found := s.recordedOutcome(); found && x.result.Outcome.Error != nil {
		x.result.Outcome, x.proxied = outcome, true
	}
	return x, nil
}

// APINames lists the names of the APIs.
func APINames() string {
	var names []string
	for _, api := range dialect.APIs {
		names = append(names, api.Name)
	}
	return strings.Join(slices.Compact(names), ", ")
}

// JSON returns the invocation, as the proxy would record it.
func (x *Explanation) JSON() []byte { return x.result.AppendJSON(nil) }
