package main

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

// A fault is what goes wrong in one call.
type fault string

const (
	none          fault = "sound"
	wrongEnding   fault = "tool call ends in stop"
	lateClose     fault = "provider closes after the end"
	errorStatus   fault = "provider answers an error"
	dropped       fault = "provider drops before headers"
	cut           fault = "provider cuts"
	silence       fault = "provider falls silent"
	leaveEarly    fault = "caller leaves before headers"
	leaveMidway   fault = "caller leaves midway"
	leaveRacing   fault = "caller leaves in a race"
	interrupt     fault = "interrupt"
	interruptRace fault = "interrupt in a race"
	cancel        fault = "cancel"
)

// odds gives each fault's share in thousandths. Silence is rare because it
// takes the whole idle time-out.
var odds = []struct {
	fault fault
	share int
}{
	{none, 457}, {wrongEnding, 50}, {lateClose, 30}, {errorStatus, 30}, {dropped, 20}, {cut, 170}, {silence, 3},
	{leaveEarly, 30}, {leaveMidway, 50}, {leaveRacing, 50}, {interrupt, 50}, {interruptRace, 30}, {cancel, 30},
}

// Statuses of an invocation.
const (
	completed  = "completed"
	waiting    = "waiting"
	incomplete = "incomplete"
	failed     = "failed"
	cancelled  = "cancelled"
)

// tagPrefix starts every piece of a prompt or an answer, and every key.
const tagPrefix = "soaktag"

// A plan is one call and what should come of it.
type plan struct {
	number int
	fault  fault
	form   *fakellm.Form
	stream bool
	named  bool // the caller chooses the invocation's id

	request []byte
	script  fakellm.Script
	frames  [][]byte // of the sound response; one for a whole body
	ending  int      // the frame that has the ending
	sent    int      // bytes of the response that the provider sends

	status   string // the status that the invocation must have
	orStatus string // another status that is allowed, when the fault races with the response

	random *rand.Rand
}

func newPlan(seed uint64, number int) *plan {
	random := rand.New(rand.NewPCG(seed, uint64(number)))
	p := &plan{number: number, random: random, fault: pickFault(random.IntN(1000))}
	p.form = fakellm.Forms[random.IntN(len(fakellm.Forms))]
	p.stream = random.IntN(4) > 0 || p.controlled() || p.fault == lateClose || p.fault == leaveMidway
	p.named = random.IntN(2) == 0 || p.controlled()
	if p.fault == wrongEnding && (p.form.ToolWord == "" || p.form.ToolWord == p.form.StopWord) {
		p.fault = none // this API has nothing to upgrade to
	}
	p.request = p.form.Request(p.piece(0)+p.padding(), p.stream)
	reply := p.reply()
	p.frames, p.ending = [][]byte{p.form.Whole(reply)}, 0
	if p.stream {
		stream := p.form.Stream(reply)
		p.frames, p.ending = stream.Frames, stream.Ending
	}
	if p.fault == wrongEnding {
		reply.Ending = p.form.StopWord
	}
	p.script = p.form.Script(reply, p.stream)
	p.script.Sized = !p.stream && random.IntN(2) == 0
	p.applyFault()
	return p
}

func pickFault(roll int) fault {
	for _, o := range odds {
		roll -= o.share
		if roll < 0 {
			return o.fault
		}
	}
	return none
}

func (p *plan) String() string {
	return fmt.Sprintf("call %d (%s, stream %t, named %t, %s, %d bytes sent, end %d)",
		p.number, p.form.Name, p.stream, p.named, p.fault, p.sent, p.script.End)
}

func (p *plan) controlled() bool {
	return p.fault == interrupt || p.fault == interruptRace || p.fault == cancel
}

func (p *plan) id() string { return fmt.Sprintf("call-%d", p.number) }

// key is shared by some calls, as a real caller's is.
func (p *plan) key() string { return fmt.Sprintf("Bearer %s-key-%d", tagPrefix, p.number%7) }

func (p *plan) piece(i int) string { return fmt.Sprintf("%s<%d>%d ", tagPrefix, p.number, i) }

// padding sometimes makes a request or an event larger than a read buffer.
func (p *plan) padding() string {
	if p.random.IntN(100) > 0 {
		return ""
	}
	return strings.Repeat("é \"x\"\n", p.random.IntN(8000))
}

// reply makes up the model's answer and sets the status that it leads to.
func (p *plan) reply() fakellm.Reply {
	reply := fakellm.Reply{ID: p.id()}
	for i := range 2 + p.random.IntN(12) {
		reply.Text = append(reply.Text, p.piece(i)+p.padding())
	}
	roll := p.random.IntN(10)
	switch {
	case p.controlled():
		p.status = completed
	case p.fault == wrongEnding || roll < 2 && p.form.ToolWord != "":
		reply.Call = &fakellm.Call{Name: "note", Arguments: []string{`{"text":"`, p.piece(100), p.piece(101), `"}`}}
		reply.Ending, p.status = p.form.ToolWord, waiting
	case roll == 2:
		reply.Ending, p.status = p.form.LengthWord, incomplete
	default:
		p.status = completed
	}
	return reply
}

func (p *plan) applyFault() {
	s := &p.script
	body := fakellm.Stream{Frames: s.Parts}.Bytes()
	switch p.fault {
	case none, wrongEnding:
	case lateClose:
		s.End = fakellm.FIN
	case errorStatus:
		body = fmt.Appendf(nil, `{"error":{"message":%q}}`, p.piece(0))
		s.Status = []int{http.StatusBadRequest, http.StatusTooManyRequests, http.StatusServiceUnavailable}[p.random.IntN(3)]
		s.ContentType, p.frames, p.status = fakellm.JSON, [][]byte{body}, failed
	case dropped:
		body, s.End, p.status = nil, fakellm.Drop, failed
	case cut:
		body, p.status = body[:p.cutPoint()], failed
		s.End = []fakellm.End{fakellm.FIN, fakellm.Reset, fakellm.Clean}[p.random.IntN(3)]
		if s.End == fakellm.Clean && len(body) < len(p.frames[0]) {
			s.End = fakellm.FIN // a clean end with no whole event is malformed, not cut
		}
	case silence:
		body, s.End, p.status = body[:p.cutPoint()], fakellm.Hang, failed
	case leaveEarly:
		body, s.Delay, p.status = nil, time.Hour, cancelled
	case leaveMidway, cancel:
		body, s.End, p.status = body[:p.pausePoint()], fakellm.Hang, cancelled
	case interrupt:
		body, s.End = body[:p.pausePoint()], fakellm.Hang
	case leaveRacing:
		p.orStatus = cancelled
	case interruptRace:
		s.Pause = time.Duration(p.random.IntN(1000)) * time.Microsecond
	}
	p.sent = len(body)
	s.Parts, s.Pauses = p.split(body), map[int]time.Duration{}
	for p.random.IntN(4) == 0 {
		s.Pauses[p.random.IntN(len(s.Parts)+1)] = p.stall()
	}
}

// offset returns where frame i starts.
func (p *plan) offset(i int) int { return len(fakellm.Stream{Frames: p.frames[:i]}.Bytes()) }

// cutPoint returns any offset at which the ending is not yet whole. The margin
// covers a frame's terminator, without which the last event still counts.
func (p *plan) cutPoint() int { return p.random.IntN(p.offset(p.ending+1) - len("\r\n\r\n")) }

// firstText returns the offset just past the first frame that has text.
func (p *plan) firstText() int {
	i := slices.IndexFunc(p.frames, func(frame []byte) bool { return strings.Contains(string(frame), tagPrefix) })
	return p.offset(i + 1)
}

// pausePoint returns an offset after some text and before the ending's frame.
func (p *plan) pausePoint() int {
	return p.firstText() + p.random.IntN(p.offset(p.ending)-p.firstText()+1)
}

// split cuts data at random into a few parts or many.
func (p *plan) split(data []byte) [][]byte {
	longest := 1 + 2*len(data)/[]int{1, 2, 8, 40}[p.random.IntN(4)]
	var parts [][]byte
	for len(data) > 0 {
		n := min(1+p.random.IntN(longest), len(data))
		parts, data = append(parts, data[:n]), data[n:]
	}
	return parts
}

// stall returns a short wait, or now and then one longer than the proxy holds output.
func (p *plan) stall() time.Duration {
	if p.random.IntN(50) == 0 {
		return 150 * time.Millisecond
	}
	return time.Duration(p.random.IntN(10000)) * time.Microsecond
}
