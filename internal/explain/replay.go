package explain

import (
	"bytes"
	"cmp"
	"net/http"
	"time"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/normalize"
)

// replayRecord is the record of a replay.
type replayRecord struct {
	call.Alone
	caller  call.Received
	failure *normalize.Failure // of the attempt, which a wrong tool call has though its call has none
}

func (r *replayRecord) Ended(s *call.Summary) { r.failure = s.Answer.Failure }

// replay finds what the proxy makes of the saved response by default, and what else recovery would see in it.
func (x *Explanation) replay(s *saved) {
	r, observed := x.run(s, false), x.run(s, true)
	if observed.failure.Has(normalize.Repetition) && s.captured != nil && s.captured.Failure.Has(normalize.Repetition) {
		r = observed
	} else if observed.failure.Has(normalize.Repetition, normalize.UnknownTool, normalize.InvalidArguments) {
		x.hidden = observed.failure
	}
	x.result, x.caller, x.changed = r.Invocation, r.caller, !bytes.Equal(r.caller.Body, s.body)
	if x.refused {
		x.caller.Status = cmp.Or(s.status, http.StatusOK)
	}
}

// run runs a call whose provider answers with the saved response.
func (x *Explanation) run(s *saved, observed bool) *replayRecord {
	delimited, end := s.bodyEnd()
	record, provider := &replayRecord{Alone: call.Alone{ID: "inv_explained"}}, &call.Replay{
		Head: call.ProviderHead{Status: s.status, Length: len(s.body), Delimited: delimited}, ContentType: s.contentType(), Fields: s.header, Body: s.body, End: end,
	}
	if !x.refused {
		provider.Head.Status = cmp.Or(s.status, http.StatusOK)
	}
	api := cmp.Or(x.api, dialect.Chat)
	if api.Name == dialect.Invoke.Name && s.contentType() == dialect.Invoke.StreamType {
		api = dialect.Invoke
	}
	rules := call.Provider{Settings: call.Settings{Timeouts: call.DefaultTimeouts, MaxBodyBytes: maxFile}}
	if s.captured != nil {
		rules.Name, rules.Preset = s.captured.Provider, s.captured.Preset
	}
	c := call.Call{Spec: call.Spec{API: api, Sink: &record.caller, Record: record, Observer: record, Signals: new(call.Signals), Observed: observed}}
	if x.request != nil {
		c.ReadRequest(api, "", "", x.request)
	}
	// Some APIs ask for a stream in the path, which is not saved. The response shows it.
	c.Source, c.Request.Stream, c.Request.Array, c.Request.Model = provider, s.framing() != nil, s.isArray(), cmp.Or(x.model, c.Request.Model)
	c.Apply(&rules, call.Caller{Began: time.Now()})
	c.Run()
	return record
}
