// Package explain runs a saved response through the relay, and says how it ended
// and what the proxy would have done with it.
package explain

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/normalize"
)

// Explanation is what the relay made of a response.
type Explanation struct {
	api      *dialect.API // nil for an HTTP error that could be of any
	model    string
	status   int // the provider's, or 0 if it was not saved
	streamed bool
	refused  bool // it is an error in place of a response
	result   turn.Result

	changed bool // the caller would get other bytes
	aborted bool // the caller's stream would end in an error
	answer  int  // the status that the caller would get
}

// Response explains the response in source. apiName may be empty if the content
// shows the API.
func Response(source io.Reader, apiName string) (*Explanation, error) {
	named := dialect.Named(apiName)
	if named == nil && apiName != "" {
		return nil, fmt.Errorf("no API is named %q; --api takes %s", apiName, APINames())
	}
	s, err := read(source)
	if err != nil {
		return nil, err
	}
	x := &Explanation{status: s.status, answer: cmp.Or(s.status, http.StatusOK)}
	r := new(relay.Relay)
	if s.hasErrorStatus() || s.isBareError() {
		x.api, x.refused = named, true
		r.Reset(&relay.Options{API: dialect.Chat}, (*owner)(x))
		r.Refusal(s.status, s.header.Get(dialect.ErrorTypeHeader), s.body)
		return x, nil
	}
	recognised, model := s.recognise()
	if x.api, x.model = cmp.Or(named, recognised), model; x.api == nil {
		return nil, fmt.Errorf("its content does not show which API it is of; add --api with one of %s", APINames())
	}
	r.Reset(&relay.Options{API: x.api, MaxEvent: maxFile}, (*owner)(x))
	if framing := s.framing(); framing != nil {
		x.relayStream(r, framing, s.body)
	} else {
		x.relayWhole(r, s.body)
	}
	return x, nil
}

// APINames lists the names of the APIs.
func APINames() string {
	var names []string
	for _, api := range dialect.APIs {
		names = append(names, api.Name)
	}
	return strings.Join(names, ", ")
}

func (x *Explanation) relayStream(r *relay.Relay, framing frame.Framing, body []byte) {
	r.Start(framing, 0)
	r.Feed(body, 0)
	r.End(nil)
	x.streamed, x.aborted, x.changed = true, r.Phase == relay.Aborted, !bytes.Equal(r.Out, body)
}

func (x *Explanation) relayWhole(r *relay.Relay, body []byte) {
	var answer relay.Answer
	if doc := jsonscan.Of(body); doc.IsObject() && !doc.Closed() {
		answer = r.Broken(normalize.Cut, "")
	} else {
		answer = r.Whole(x.answer, body)
	}
	x.answer, x.changed = answer.Status, !bytes.Equal(answer.Body, body)
}

// JSON returns the invocation, as the proxy would record it.
func (x *Explanation) JSON() []byte {
	now := time.Now()
	return turn.Single("inv_explained", now, now, x.result).AppendJSON(nil)
}

// owner is an Explanation as the relay sees it.
type owner Explanation

func (o *owner) Settle(report *relay.Report) {
	o.result = turn.Result{Outcome: report.Outcome, Usage: report.Usage, Answered: report.Answered}
	for _, end := range report.Endings {
		o.result.Messages = append(o.result.Messages, turn.Message{Model: o.model, Reason: end.Reason, Native: end.Native, Repairs: end.Repairs})
	}
}

func (o *owner) Invocation() []byte { return (*Explanation)(o).JSON() }

// Identify has nothing to do: a saved response is never ended early.
func (*owner) Identify(*dialect.Closing) {}
