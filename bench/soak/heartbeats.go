package main

import (
	"bytes"
	"encoding/binary"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

// heartbeatIn returns timeouts.heartbeat in a generation of the config. It is shorter than many of a
// provider's stalls. Two generations in three have none, so that nothing there may be added to a stream.
func heartbeatIn(generation int) time.Duration {
	if generation%3 != 0 {
		return 0
	}
	return 5 * time.Millisecond
}

// mayHaveHeartbeats reports whether the proxy may add heartbeats to a call's response.
func mayHaveHeartbeats(p *plan, attempts []*attempt) bool {
	return p.stream && p.provider != observed && heartbeatIn(attempts[0].generation) > 0
}

// textHeartbeat matches a heartbeat in the framings that have lines. Gemini's is only a blank line.
var textHeartbeat = regexp.MustCompile(`: ping\n` +
	`|event: (ping|keepalive|debug|interaction\.status_update)\ndata: \{.*\}\n\n` +
	`|data: \{.*"choices":\[\{"index":0,("delta":\{\}|"text":""),"finish_reason":null\}\]\}\n\n` +
	`|\{.*"content":""\},"response":"","done":false\}\n`)

var (
	// afterComment matches Gemini's heartbeat between a comment and the event that a frame holds with it.
	afterComment = regexp.MustCompile(`(: wait\r?\n\r?\n)(\r\n\r\n)+`)
	// earlyRole matches a heartbeat that comes before a chat stream's opening, and takes its role.
	earlyRole = regexp.MustCompile(`data: \{"id":.*"delta":\{"role":"assistant","content":""\},"finish_reason":null\}\]\}\n\n`)
)

// withRoleInOpening undoes a heartbeat that has taken the role.
func withRoleInOpening(body []byte) []byte {
	const without, with = `"delta":{"content":""}`, `"delta":{"role":"assistant","content":""}`
	at := earlyRole.FindIndex(body)
	if at == nil {
		return body
	}
	return slices.Concat(body[:at[0]], bytes.Replace(body[at[1]:], []byte(without), []byte(with), 1))
}

// withoutHeartbeats returns a stream less its heartbeats.
func withoutHeartbeats(form *fakellm.Form, body []byte) (kept []byte) {
	if form.StreamType != fakellm.EventStream {
		return afterComment.ReplaceAll(textHeartbeat.ReplaceAll(withRoleInOpening(body), nil), []byte("$1"))
	}
	for len(body) >= 4 {
		message := body[:min(max(int(binary.BigEndian.Uint32(body)), 4), len(body))]
		if !bytes.Contains(message, []byte(":event-type\x07\x00\x04ping")) {
			kept = append(kept, message...)
		}
		body = body[len(message):]
	}
	return append(kept, body...)
}

// undoHeartbeats returns the body that a caller would have had with no heartbeats, for the usual rules
// to judge. A heartbeat first completes a half-sent terminator, so the line ends between frames may differ too.
func undoHeartbeats(p *plan, last *attempt, r result) []byte {
	body := withoutHeartbeats(p.form, r.body)
	if last.kind == wrongEnding {
		body = bytes.Replace(body, nativeStop, nil, 1)
	}
	n, rest := afterFrames(last.frames, body)
	rest = bytes.TrimLeft(rest, "\r\n")
	unread := bytes.Join(last.frames[n:], nil)
	lead := len(unread) - len(bytes.TrimLeft(unread, "\r\n")) // the frames of Gemini's array begin with a line end
	startsFrame := bytes.HasPrefix(unread[lead:], rest)
	if startsFrame && len(rest) > 0 {
		rest = unread[:lead+len(rest)]
	}
	if last.kind.is(leaveMidway, leaveRacing) && r.left() && !startsFrame && !bytes.Contains(rest, []byte(tagPrefix)) {
		rest = nil // it may be half a heartbeat
	}
	restored := slices.Concat(bytes.Join(last.frames[:n], nil), rest)
	if said(p, restored) != said(p, r.body) {
		return r.body
	}
	return restored
}

// mayHaveOpenedEarlier reports whether a heartbeat may have sent the head and the opening of an attempt that then failed.
func mayHaveOpenedEarlier(p *plan, attempts []*attempt) bool {
	streamed := func(a *attempt) bool { return a.script.Status == 0 && a.kind != dropped }
	return mayHaveHeartbeats(p, attempts) && slices.ContainsFunc(attempts[:len(attempts)-1], streamed)
}

// judgeReopened is for a stream whose opening may be an earlier attempt's. The rest must be the last attempt's.
func judgeReopened(p *plan, attempts []*attempt, r result) violation {
	last := attempts[len(attempts)-1]
	want := bytes.Join(last.frames, nil)
	switch {
	case !last.kind.complete():
		return judgeCut(p, attempts, r)
	case !r.clean:
		return other("a sound response was cut")
	case countEvents(p.form, r.body) != countEvents(p.form, want):
		return compareText(said(p, r.body), said(p, want), said(p, want)).or("a retried stream has events added or missing")
	}
	return compareText(said(p, r.body), said(p, want), said(p, want))
}

// countEvents leaves out two events that a second opening may add or lose: chat's first chunk
// without its role, and the second half of a Responses opening.
func countEvents(form *fakellm.Form, body []byte) int {
	return len(slices.DeleteFunc(events(form, body), func(event string) bool {
		return strings.Contains(event, `"delta":{"content":""}`) || strings.Contains(event, `"response.in_progress"`)
	}))
}
