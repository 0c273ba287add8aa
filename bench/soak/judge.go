package main

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/fakellm"
)

// errorSigns together match an error event of every API, and no sound frame.
var errorSigns = [][]byte{[]byte(`"error":{`), []byte(`"error":"`), []byte("event: error"), []byte(":exception-type")}

func hasErrorEvent(body []byte) bool {
	return slices.ContainsFunc(errorSigns, func(sign []byte) bool { return bytes.Contains(body, sign) })
}

// judge returns the rule that a caller's result breaks, if any. attempts is what the providers did, and is not empty.
func judge(p *plan, attempts []*attempt, r result) violation {
	last := attempts[len(attempts)-1]
	status, id := r.header.Get("Finishline-Status"), r.header.Get(idHeader)
	switch {
	case hasForeignTag(r.body, p.number):
		return violation{foreignByte, "a caller got another call's text"}
	case hasForeignRequestID(p, r.header):
		return violation{foreignByte, "a caller got another call's header"}
	case errors.Is(r.err, os.ErrDeadlineExceeded):
		return other("a call never ended")
	case r.status != 0 && (id == "" || p.turn != "" && id != p.turn && p.provider != observed):
		return other("a response has the wrong invocation id")
	case !p.stream && r.status != 0 && p.provider != observed && !slices.Contains(p.statusesAfter(last.kind), status):
		return wrongStatus(status, p.statusesAfter(last.kind), "the status header is wrong")
	}
	if r.status == http.StatusOK && mayHaveHeartbeats(p, attempts) {
		r.body = undoHeartbeats(p, last, r)
	}
	switch {
	case last.kind.is(leaveEarly, leaveMidway, leaveRacing, leaveWaiting):
		return judgeStart(p, last, r)
	case last.kind.is(interrupt, interruptRace):
		return judgeInterrupt(p, last, r)
	case last.kind == leakedCall:
		return judgeLifted(p, r)
	case last.continued && last.kind.answers():
		return judgeJoined(p, r)
	case r.status == http.StatusOK && mayHaveOpenedEarlier(p, attempts):
		return judgeReopened(p, attempts, r)
	case last.kind.complete(), last.kind.is(rejection, overload):
		return judgeRelayed(p, last, r)
	case p.provider == observed:
		return judgeObservedCut(p, last, r)
	}
	return judgeCut(p, attempts, r)
}

func hasForeignRequestID(p *plan, header http.Header) bool {
	id := header.Get("X-Request-Id")
	return id != "" && !strings.HasPrefix(id, fmt.Sprintf("req-%d-", p.number))
}

// wrongStatus counts a failure with a good status as a cut that passed for a success.
func wrongStatus(got string, want []string, rule string) violation {
	good := func(status string) bool { return status == completed || status == waiting || status == incomplete }
	if good(got) && !slices.ContainsFunc(want, good) {
		return violation{cutAsSuccess, rule}
	}
	return other(rule)
}

// answerText returns what a caller reads of the whole answer.
func answerText(p *plan) string {
	if p.stream && p.reply.Call == nil {
		return strings.Join(p.reply.Text, "")
	}
	frames, _ := render(p, p.reply)
	return said(p, bytes.Join(frames, nil))
}

// judgeStart is for a caller that left, and for one that may have only a start of the response.
func judgeStart(p *plan, last *attempt, r result) violation {
	if r.err != nil || !bytes.HasPrefix(bytes.Join(last.frames, nil), r.body) {
		return compareText(said(p, r.body), "", answerText(p)).or("the start of a response changed")
	}
	return violation{}
}

// nativeStop is what the repair of a chat stream's ending adds.
var nativeStop = []byte(`,"native_finish_reason":"stop"`)

// judgeRelayed is for a response that must arrive as its last attempt sent it, but for a repair.
func judgeRelayed(p *plan, last *attempt, r result) violation {
	if last.kind == wrongEnding && p.form == fakellm.Chat && p.provider != observed {
		r.body = bytes.Replace(r.body, nativeStop, nil, 1)
	}
	want := bytes.Join(last.frames, nil)
	switch {
	case r.status != max(last.script.Status, http.StatusOK):
		return other("the provider's status changed")
	case !r.clean:
		return other("a sound response was cut")
	case !bytes.Equal(r.body, want):
		return compareText(said(p, r.body), said(p, want), said(p, want)).or("a response is not the expected bytes")
	}
	return violation{}
}

func judgeLifted(p *plan, r result) violation {
	if !endedWell(r) || bytes.Contains(r.body, []byte("tool_call>")) || !bytes.Contains(r.body, []byte(`"finish_reason":"tool_calls"`)) {
		return other("a leaked call was not lifted")
	}
	// White space before the markup may go with it.
	unspaced := func(text string) string { return strings.Join(strings.Fields(text), "") }
	want := unspaced(answerText(p))
	return compareText(unspaced(said(p, r.body)), want, want)
}

func endedWell(r result) bool { return r.status == http.StatusOK && r.clean && !hasErrorEvent(r.body) }

func judgeCut(p *plan, attempts []*attempt, r result) violation {
	switch {
	case r.status == 0:
		return other("a failed call got no response")
	case r.status >= http.StatusBadRequest:
		return violation{}
	case r.clean || !p.stream:
		return violation{cutAsSuccess, "a cut response ended cleanly"}
	}
	last, least := attempts[len(attempts)-1], ""
	if p.provider == plain {
		least = said(p, last.wholeFrames())
	}
	if v := compareText(said(p, r.body), least, answerText(p)); v.found() {
		return v
	}
	relayed, rest := afterFrames(last.frames, r.body)
	// An API's error event may repeat the text so far, so only what comes before it counts.
	before, _, _ := bytes.Cut(rest, []byte("error"))
	switch {
	case relayed > last.ending, last.continued && hasEnding(p, before):
		return violation{cutAsSuccess, "a cut stream has an ending"}
	case !last.continued && bytes.Contains(before, []byte(tagPrefix)):
		return other("half an event was forwarded")
	}
	return violation{}
}

// judgeObservedCut is for a cut that must reach the caller just as the provider made it.
func judgeObservedCut(p *plan, last *attempt, r result) violation {
	reset := last.script.End == fakellm.Reset
	switch {
	case reset && r.status == http.StatusBadGateway:
		return violation{} // the head was lost
	case r.clean && last.script.End != fakellm.Clean:
		return violation{cutAsSuccess, "an observed response that broke off ended cleanly"}
	case !r.clean && last.script.End == fakellm.Clean:
		return other("an observed response that ended cleanly broke off")
	case !reset && len(r.body) < last.sent:
		return violation{textLost, "an observed response lost bytes"}
	}
	r.err = nil
	return judgeStart(p, last, r)
}

func judgeInterrupt(p *plan, last *attempt, r result) violation {
	if !endedWell(r) {
		return other("an interrupted stream did not end cleanly")
	}
	relayed, rest := afterFrames(last.frames, r.body)
	if relayed <= last.ending && !bytes.Contains(rest, []byte(`"`+p.form.StopWord+`"`)) {
		return other("an interrupted stream has no stop ending")
	}
	return compareText(said(p, r.body), p.reply.Text[0], answerText(p))
}

// afterFrames counts the frames with which body starts, and returns what follows
// them. Line ends between frames are ignored.
func afterFrames(frames [][]byte, body []byte) (int, []byte) {
	for i, frame := range frames {
		rest, ok := bytes.CutPrefix(bytes.TrimLeft(body, "\r\n"), bytes.Trim(frame, "\r\n"))
		if !ok {
			return i, body
		}
		body = rest
	}
	return len(frames), body
}
