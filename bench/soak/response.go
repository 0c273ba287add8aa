package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/seam"
)

// Each attempt of a turn has a slot, and reports the input tokens that stand for it. So the
// record's sum shows how often each was counted. The proxy's estimates stay below the first slot.
const (
	estimateBits = 22
	slotBits     = 2
	lastSlot     = 8
)

func inputTokens(slot int) int { return 1 << (estimateBits + slotBits*slot) }

func timesCounted(sum, slot int) int { return sum / inputTokens(slot) % (1 << slotBits) }

// A response is what a provider does at one attempt.
type response struct {
	kind      kind
	requestID string
	slot      int
	script    fakellm.Script

	frames [][]byte // what the caller is to get if nothing is cut; one for a whole body
	ending int      // the frame that has the ending
	sent   int      // bytes of the response that the provider sends

	random *rand.Rand
}

// respond returns the response to a plan's nth attempt. If the request is to carry the answer
// on, soFar is the text that it brings. In a parallel turn, the stream pauses until gate is closed.
func (p *plan) respond(n int, soFar string, gate <-chan struct{}) *response {
	r := &response{kind: p.steps[n], requestID: fmt.Sprintf("req-%d-%d", p.number, n), slot: p.firstSlot + n, random: randomFor(p.seed, p.number, 1+n)}
	if r.kind == unjoined && soFar == "" {
		r.kind = earlyCut // the text was lost with a reset, so there is nothing to join
	}
	reply := p.reply
	reply.ID, reply.Usage = fmt.Sprintf("%s%d-%d", responseIDPrefix, p.number, n), fakellm.Usage{Input: inputTokens(r.slot), Output: 9}
	switch {
	case r.kind == emptyTurn:
		reply.Text, reply.Call, reply.Ending = nil, nil, p.form.StopWord
	case r.kind == leakedCall:
		reply.Text, reply.Call, reply.Ending = slices.Concat(reply.Text, r.leak(reply.Call)), nil, p.form.StopWord
	case r.kind == unjoined:
		reply.Text = []string{p.piece(900), p.piece(901)}
	case soFar != "":
		reply.Text = r.carryOn(p, soFar)
	}
	r.frames, r.ending = render(p, reply)
	body := bytes.Join(r.frames, nil)
	if r.kind == wrongEnding {
		reply.Ending = p.form.StopWord
		unrepaired, _ := render(p, reply)
		body = bytes.Join(unrepaired, nil)
		if p.provider == observed {
			r.frames = unrepaired
		}
	}
	r.script = fakellm.Script{
		ContentType: p.form.ContentType(p.stream), Header: http.Header{"X-Request-Id": {r.requestID}}, Sized: !p.stream && r.random.IntN(2) == 0,
	}
	r.schedule(p, r.spoil(p, body), gate)
	return r
}

const responseIDPrefix = "soakresponse-"

func render(p *plan, reply fakellm.Reply) (frames [][]byte, ending int) {
	if !p.stream {
		return [][]byte{p.form.Whole(reply)}, 0
	}
	stream := p.form.Stream(reply)
	for _, frame := range stream.Frames {
		frames = append(frames, p.framing.rewrite(frame))
	}
	return frames, stream.Ending
}

// leak returns a call as markup in the text, in pieces of any size.
func (r *response) leak(call *fakellm.Call) (pieces []string) {
	markup := fmt.Appendf(nil, "<tool_call>\n{\"name\":%q,\"arguments\":%s}\n</tool_call>", call.Name, strings.Join(call.Arguments, ""))
	for piece := range slices.Chunk(markup, 5+r.random.IntN(len(markup))) {
		pieces = append(pieces, string(piece))
	}
	return pieces
}

// carryOn returns the rest of the text, after the last words if the provider is asked to repeat those.
func (r *response) carryOn(p *plan, soFar string) []string {
	rest := slices.Clone(p.reply.Text[min(len(soFar)/len(p.piece(0)), len(p.reply.Text)):])
	repeat := ""
	if p.asks() {
		repeat = soFar[r.random.IntN(len(soFar)-len(seam.LastWords([]byte(soFar)))+1):]
	}
	switch {
	case repeat == "":
		return rest
	case len(rest) == 0:
		return []string{repeat}
	}
	at := 1 + r.random.IntN(len(repeat))
	rest[0] = repeat[at:] + rest[0]
	return append([]string{repeat[:at]}, rest...)
}

// spoil applies the fault to the script, and returns what is left of the body.
func (r *response) spoil(p *plan, body []byte) []byte {
	s := &r.script
	switch r.kind {
	case lateClose:
		s.End = fakellm.FIN
	case rejection, overload, leaveWaiting:
		body = fmt.Appendf(nil, `{"error":{"message":%q}}`, p.piece(0))
		s.Status, s.ContentType, r.frames = pick(r.random, http.StatusTooManyRequests, http.StatusServiceUnavailable), fakellm.JSON, [][]byte{body}
		if r.kind == rejection {
			s.Status = http.StatusBadRequest
		}
		if r.kind == leaveWaiting {
			s.Header.Set("Retry-After", "10")
		}
	case dropped:
		body, s.End = nil, fakellm.Drop
	case cut, earlyCut, lateCut:
		body, s.End = body[:r.cutPoint(p)], pick(r.random, fakellm.FIN, fakellm.Reset, fakellm.Clean)
		// A clean end with no whole event is malformed, not cut, and a reset may lose the text before it.
		if s.End == fakellm.Clean && len(body) < len(r.frames[0]) || s.End == fakellm.Reset && r.kind == lateCut && !p.continues() {
			s.End = fakellm.FIN
		}
	case silence:
		body, s.End = body[:r.cutPoint(p)], fakellm.Hang
	case leaveEarly:
		body, s.Delay = nil, time.Hour
	case leaveMidway, interrupt, cancel:
		body, s.End = body[:r.between(r.afterFirstText(), r.offset(r.ending))], fakellm.Hang
	case interruptRace:
		s.Pause = time.Duration(r.random.IntN(1000)) * time.Microsecond
	default:
	}
	return body
}

// schedule decides how the body is split and stalled.
func (r *response) schedule(p *plan, body []byte, gate <-chan struct{}) {
	s := &r.script
	r.sent = len(body)
	if p.parallel > 0 && r.kind.is(sound, lateCut) {
		at := r.afterFirstText()
		s.Parts = split(r.random, body[:at])
		s.Gates, body = map[int]<-chan struct{}{len(s.Parts): gate}, body[at:]
	}
	s.Parts, s.Pauses = append(s.Parts, split(r.random, body)...), map[int]time.Duration{}
	for r.random.IntN(4) == 0 {
		s.Pauses[r.random.IntN(len(s.Parts)+1)] = stall(r.random)
	}
	// Some calls last: while the rest of a crowd arrives, or into a reload or an outage.
	if p.large || r.kind == sound && r.random.IntN(12) == 0 {
		s.Delay = time.Second
	}
}

// offset returns where frame i starts.
func (r *response) offset(i int) (n int) {
	for _, frame := range r.frames[:i] {
		n += len(frame)
	}
	return n
}

func (r *response) between(low, high int) int { return low + r.random.IntN(high-low+1) }

// afterFirstText returns the offset just past the first frame that has text.
func (r *response) afterFirstText() int {
	return r.offset(1 + slices.IndexFunc(r.frames, func(frame []byte) bool { return bytes.Contains(frame, []byte(tagPrefix)) }))
}

// cutPoint returns an offset at which the ending is not yet whole.
func (r *response) cutPoint(p *plan) int {
	const margin = len("\r\n\r\n") + 1 // an event counts even without its terminator
	last := r.offset(r.ending+1) - margin
	switch {
	case p.stream && r.kind == earlyCut:
		return r.between(0, r.afterFirstText()-margin)
	case p.stream && r.kind == lateCut:
		return r.between(r.afterFirstText(), last)
	}
	return r.between(0, last)
}

// wholeFrames returns the frames that the proxy is sure to get of a response that is cut.
func (r *response) wholeFrames() []byte {
	n := 0
	for n < len(r.frames) && r.offset(n+1) <= r.sent {
		n++
	}
	if !r.kind.is(cut, lateCut) || r.script.End == fakellm.Reset {
		n = 0
	}
	return bytes.Join(r.frames[:n], nil)
}

// split cuts data at random into one part, a few or many.
func split(random *rand.Rand, data []byte) (parts [][]byte) {
	pieces := pick(random, 1, 1, 1, 1, 1, 2, 2, 4)
	if random.IntN(50) == 0 {
		pieces = 40
	}
	for longest := 1 + 2*len(data)/pieces; len(data) > 0; {
		n := len(data)
		if pieces > 1 {
			n = min(1+random.IntN(longest), n)
		}
		parts, data = append(parts, data[:n]), data[n:]
	}
	return parts
}

// stall returns a short wait, or now and then one longer than the proxy holds output.
func stall(random *rand.Rand) time.Duration {
	if random.IntN(50) == 0 {
		return 150 * time.Millisecond
	}
	return time.Duration(random.IntN(10000)) * time.Microsecond
}
