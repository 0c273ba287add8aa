package main

import (
	"bytes"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

// A record is what the soak reads of an invocation.
type record struct {
	status, stopReason string
	inputTokens        int
	estimated          bool
	followed           int      // entries under attempts
	requestIDs         []string // of those, and of the messages
}

func parseRecord(body []byte) record {
	doc := gjson.ParseBytes(body)
	r := record{
		status: doc.Get("status").Str, stopReason: doc.Get("stop_reason").Str,
		inputTokens: int(doc.Get("usage.input_tokens").Int()), estimated: doc.Get("usage.estimated").Bool(),
	}
	for _, message := range doc.Get("messages").Array() {
		followed := message.Get("attempts").Array()
		r.followed += len(followed)
		for _, entry := range append(followed, message) {
			if id := entry.Get("request_id").Str; id != "" {
				r.requestIDs = append(r.requestIDs, id)
			}
		}
	}
	return r
}

// A servedCall is a call that reached a provider, and has ended.
type servedCall struct {
	*plan
	attempts []*attempt
	result
}

func (c servedCall) last() *attempt { return c.attempts[len(c.attempts)-1] }

// An expectation is what a turn's record must show.
type expectation struct {
	calls    []servedCall
	stop     kind
	mayLapse bool // a call got 503, and may have held a place in the turn until that was undone or its lease ended
}

func (e expectation) statuses() (all []string) {
	for _, c := range e.calls {
		all = append(all, c.statusesAfter(c.last().kind)...)
	}
	switch {
	case e.stop == cancel:
		return []string{cancelled}
	case e.stop != "":
		return []string{completed}
	case e.mayLapse:
		return append(all, waiting, failed)
	}
	return all
}

// judgeRecord returns the rule that a turn's record breaks, if any.
func judgeRecord(e expectation, r record) violation {
	switch want := e.statuses(); {
	case !slices.Contains(want, r.status):
		return wrongStatus(r.status, want, "a record has the wrong status")
	case e.stop == interrupt && r.stopReason != "interrupted":
		return other("an interrupted turn has another stop reason")
	}
	followed, tokens, ids := 0, r.inputTokens, slices.Clone(r.requestIDs)
	for _, c := range e.calls {
		followed += len(c.attempts) - 1
		for _, a := range c.attempts {
			at, times := slices.Index(ids, a.requestID), timesCounted(r.inputTokens, a.slot)
			switch {
			case at < 0 && c.mustList(a):
				return violation{missingAttempt, "an attempt's request id is not in the record"}
			case times == 0 && a.kind.complete():
				return violation{missingAttempt, "an attempt's usage is not in the record"}
			case times == 0 && c.mustEstimate(a) && !r.estimated:
				return violation{missingAttempt, "an attempt with output was neither counted nor estimated"}
			case at >= 0:
				ids = slices.Delete(ids, at, at+1)
			}
			tokens -= min(times, 1) * inputTokens(a.slot)
		}
	}
	switch {
	case r.followed < followed:
		return violation{missingAttempt, "a failed attempt is not in the record"}
	case r.followed > followed, len(ids) > 0, tokens >= inputTokens(0):
		return violation{missingAttempt, "the record has an attempt twice, or one of another turn"}
	}
	return violation{}
}

// mustList reports whether the proxy is sure to have had an attempt's request id, and cause to keep it.
func (c servedCall) mustList(a *attempt) bool {
	if a != c.last() {
		return a.kind != dropped && a.script.End != fakellm.Reset
	}
	sawOutput := len(c.attempts) == 1 && c.stream && a.script.Status == 0 && bytes.Contains(c.body, []byte(tagPrefix))
	return a.kind.complete() || sawOutput
}

// mustEstimate reports whether an attempt was followed by another after the proxy had read some of its output.
func (c servedCall) mustEstimate(a *attempt) bool {
	return a != c.last() && c.stream && (a.kind == unjoined || said(c.plan, a.wholeFrames()) != "")
}
