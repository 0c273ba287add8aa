package main

import (
	"bytes"
	"errors"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"

	"github.com/finishline/finishline/internal/fakellm"
)

var (
	tagPattern = regexp.MustCompile(tagPrefix + `(?:<|\\u003c)(\d+)(?:>|\\u003e)`)
	// errorSigns together match an error event of every API, and no sound frame.
	errorSigns = [][]byte{[]byte(`"error":{`), []byte(`"error":"`), []byte("event: error"), []byte(":exception-type")}
)

func hasErrorEvent(body []byte) bool {
	return slices.ContainsFunc(errorSigns, func(sign []byte) bool { return bytes.Contains(body, sign) })
}

// judge returns the rule that a result breaks, or "".
func judge(p *plan, r result) string {
	for _, tag := range tagPattern.FindAllSubmatch(r.body, -1) {
		if string(tag[1]) != strconv.Itoa(p.number) {
			return "a caller got another call's bytes"
		}
	}
	if errors.Is(r.err, os.ErrDeadlineExceeded) {
		return "a call never ended"
	}
	if id := r.header.Get(idHeader); r.status != 0 && (id == "" || p.named && id != p.id()) {
		return "a response has the wrong invocation id"
	}
	switch p.fault {
	case leaveEarly, leaveMidway, leaveRacing:
		if r.err != nil || !bytes.HasPrefix(bytes.Join(p.frames, nil), r.body) {
			return "the start of a sound response changed"
		}
		return ""
	case dropped, cut, silence, cancel:
		return judgeCut(p, r)
	case interrupt, interruptRace:
		return judgeInterrupt(p, r)
	default:
		return judgeSound(p, r)
	}
}

func judgeSound(p *plan, r result) string {
	if p.fault == wrongEnding && p.form == fakellm.Chat {
		r.body = bytes.Replace(r.body, []byte(`,"native_finish_reason":"stop"`), nil, 1)
	}
	switch {
	case r.status != max(p.script.Status, http.StatusOK):
		return "the provider's status changed"
	case !r.clean:
		return "a sound response was cut"
	case !bytes.Equal(r.body, bytes.Join(p.frames, nil)):
		return "a response is not the expected bytes"
	}
	return ""
}

func judgeCut(p *plan, r result) string {
	switch {
	case r.status == 0:
		return "a failed call got no response"
	case r.status >= http.StatusBadRequest:
		return ""
	case r.clean || !p.stream:
		return "a cut was reported as a success"
	}
	relayed, rest := afterFrames(p.frames, r.body)
	if relayed > p.ending {
		return "a cut stream has an ending"
	}
	// An API's error event may repeat the text so far, so only what comes before it counts.
	if before, _, _ := bytes.Cut(rest, []byte("error")); bytes.Contains(before, []byte(tagPrefix)) {
		return "half an event was forwarded"
	}
	return ""
}

func judgeInterrupt(p *plan, r result) string {
	relayed, rest := afterFrames(p.frames, r.body)
	switch {
	case r.status != http.StatusOK || !r.clean || hasErrorEvent(r.body):
		return "an interrupted stream did not end cleanly"
	case relayed <= p.ending && !bytes.Contains(rest, []byte(`"`+p.form.StopWord+`"`)):
		return "an interrupted stream has no stop ending"
	}
	return ""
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
