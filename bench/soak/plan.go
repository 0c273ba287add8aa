package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/finishline/finishline/internal/fakellm"
)

// Statuses of an invocation.
const (
	completed  = "completed"
	waiting    = "waiting"
	incomplete = "incomplete"
	failed     = "failed"
	cancelled  = "cancelled"
)

// A plan is one call: what the caller asks, and what happens at each attempt.
type plan struct {
	number   int
	provider string
	steps    []kind // one for each request that providers may get
	form     *fakellm.Form
	stream   bool
	framing  framing // if the stream is of server-sent events
	replica  int
	turn     string // the invocation's id, if the caller chooses one
	key      string
	large    bool

	parallel  int // the turn's max_parallel_calls, or 0
	firstSlot int // see [inputTokens]

	request []byte
	reply   fakellm.Reply // the answer that the caller is to get
	status  string        // that this answer leads to

	seed   uint64
	random *rand.Rand // the caller's; each attempt has its own
}

// A scenario is a sort of call, with its share in thousandths.
type scenario struct {
	share    int
	provider string
	steps    func(*rand.Rand) []kind
}

// Providers that retry get enough sound calls to stay under the limit on repeats, except
// for [down]. Silence is rare because it takes a whole time-out.
var scenarios = []scenario{
	{60, plain, one(sound)}, {25, plain, one(wrongEnding)}, {20, plain, one(lateClose)}, {20, plain, one(rejection, overload)},
	{15, plain, one(dropped)}, {120, plain, one(cut)}, {5, plain, one(silence)},
	{20, plain, one(leaveEarly)}, {20, plain, one(leaveMidway)}, {30, plain, one(leaveRacing)},
	{25, plain, one(interrupt)}, {20, plain, one(interruptRace)}, {15, plain, one(cancel)},

	{40, observed, one(sound, sound, wrongEnding, cut, cut, overload)},

	{115, asking, one(sound)}, {15, asking, one(wrongEnding)}, {35, asking, one(leaveMidway, interrupt, cancel)},
	{12, asking, one(leakedCall)}, {12, asking, one(rejection, lateCut)}, {5, asking, one(leaveWaiting)},
	{10, asking, soundAfter(overload, dropped, earlyCut, emptyTurn)}, {14, asking, carriedOn(cut, unjoined, unjoined)},

	{80, prefilling, one(sound)}, {20, prefilling, one(leaveMidway, interrupt, cancel)}, {12, prefilling, carriedOn(cut)},
	{90, holding, one(sound, sound, sound, wrongEnding)}, {12, holding, soundAfter(cut, lateCut, emptyTurn, silence)},
	{40, primary, one(sound)}, {15, primary, soundAfter(overload, dropped, earlyCut, emptyTurn)},
	{50, shifting, one(sound)}, {6, shifting, soundAfter(overload, earlyCut)},
	{22, down, func(r *rand.Rand) []kind {
		return []kind{overload, pick(r, overload, dropped), pick(r, overload, earlyCut)}
	}},
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

// one gives a single attempt, of one of these kinds.
func one(kinds ...kind) func(*rand.Rand) []kind {
	return func(r *rand.Rand) []kind { return []kind{pick(r, kinds...)} }
}

// soundAfter gives one failure or two, and then a sound attempt.
func soundAfter(failures ...kind) func(*rand.Rand) []kind {
	return func(r *rand.Rand) []kind {
		if r.IntN(4) == 0 {
			return []kind{pick(r, failures...), pick(r, failures...), sound}
		}
		return []kind{pick(r, failures...), sound}
	}
}

// carriedOn gives a cut in the text, perhaps a continuation that fails, and a sound one.
func carriedOn(failures ...kind) func(*rand.Rand) []kind {
	return func(r *rand.Rand) []kind {
		if r.IntN(2) == 0 {
			return []kind{lateCut, pick(r, failures...), sound}
		}
		return []kind{lateCut, sound}
	}
}

func pickScenario(r *rand.Rand) scenario {
	roll := r.IntN(1000)
	for _, s := range scenarios {
		roll -= s.share
		if roll < 0 {
			return s
		}
	}
	return scenarios[0]
}

// Large calls come in crowds, so that they compete for one replica's memory.
const (
	crowdEvery = 5000
	crowdStart = 710
	crowdSize  = 4
)

// newPlan returns a call that has its turn to itself.
func newPlan(seed uint64, number int) *plan {
	p := blankPlan(seed, number)
	s := pickScenario(p.random)
	p.provider, p.steps, p.replica = s.provider, s.steps(p.random), p.random.IntN(replicaCount)
	if p.random.IntN(2) == 0 || p.steps[0].controlled() {
		p.turn = fmt.Sprintf("turn-%d", number)
	}
	if place := number%crowdEvery - crowdStart; place >= 0 && place < crowdSize {
		p.large, p.turn, p.replica = true, "", number/crowdEvery%replicaCount
		p.provider, p.steps = holding, pick(p.random, []kind{sound}, []kind{cut, sound})
	}
	p.compose()
	return p
}

func blankPlan(seed uint64, number int) *plan {
	// The key is shared by some calls, as a real caller's is.
	return &plan{number: number, seed: seed, random: randomFor(seed, number, 0), key: fmt.Sprintf("Bearer %s.key.%d", tagPrefix, number%7)}
}

// randomFor returns one of a call's sources of chance.
func randomFor(seed uint64, number, source int) *rand.Rand {
	const spread = 0x9e3779b97f4a7c15 // so that neighbouring seeds differ in many bits
	return rand.New(rand.NewPCG(seed*spread+uint64(source), uint64(number)*spread))
}

// compose chooses an API that suits the steps, and makes up the request and the answer.
func (p *plan) compose() {
	first := p.steps[0]
	p.form = pick(p.random, fakellm.Forms...)
	for !p.suits(p.form) {
		p.form = pick(p.random, fakellm.Forms...)
	}
	p.stream = p.random.IntN(4) > 0 || p.parallel > 0 || first.controlled() || first.is(lateClose, leaveMidway) || first == lateCut && p.provider != holding
	if p.form.StreamType == fakellm.SSE {
		p.framing = pickFraming(randomFor(p.seed, p.number, -2))
	}
	p.request = p.form.Request(p.piece(0)+p.padding(), p.stream)
	if p.large {
		p.request = p.form.Request(p.piece(0)+filler(largeSize+p.random.IntN(largeSize/4)), p.stream)
	}
	if first == leakedCall {
		p.request = append([]byte(`{"tools":[`+noteTool+`],`), p.request[1:]...)
	}
	if p.continues() && p.form == fakellm.Responses {
		p.request = append([]byte(`{"store":false,`), p.request[1:]...)
	}
	p.composeReply()
}

func (p *plan) suits(form *fakellm.Form) bool {
	switch first := p.steps[0]; {
	case first == leakedCall:
		return form == fakellm.Chat
	case first == wrongEnding:
		return form.ToolWord != "" && form.ToolWord != form.StopWord
	case first == lateCut && (p.provider == asking || p.provider == prefilling):
		_, goesOn := joinables[form.API]
		return p.continues() == goesOn || form == fakellm.Responses // which goes on only if it is not stored
	}
	return true
}

// continues reports whether the answer is to be carried on after a cut.
func (p *plan) continues() bool {
	return p.steps[0] == lateCut && len(p.steps) > 1 && p.provider != holding
}

const noteTool = `{"type":"function","function":{"name":"note","parameters":{"type":"object","properties":{"text":{"type":"string"}}}}}`

func (p *plan) composeReply() {
	for i := range 2 + p.random.IntN(6) {
		p.reply.Text = append(p.reply.Text, p.piece(i)+p.padding())
	}
	if p.large {
		p.reply.Text[1] += filler(p.random.IntN(largeSize / 2))
	}
	p.reply.Ending, p.status = p.form.StopWord, completed
	switch first, roll := p.steps[0], p.random.IntN(10); {
	case first.controlled():
	case first.is(wrongEnding, leakedCall) || roll < 2 && p.form.ToolWord != "":
		p.reply.Call = &fakellm.Call{Name: "note", Arguments: []string{`{"text":"`, p.piece(100), p.piece(101), `"}`}}
		p.reply.Ending, p.status = p.form.ToolWord, waiting
	case roll == 2:
		p.reply.Ending, p.status = p.form.LengthWord, incomplete
	}
}

// padding sometimes makes a request or an event larger than a read buffer. Calls that must not
// wait for memory get none, and nor does text that is to be joined, as the padding repeats itself.
func (p *plan) padding() string {
	if p.random.IntN(600) > 0 || p.provider == observed || p.parallel > 0 || p.continues() {
		return ""
	}
	return filler(p.random.IntN(56000))
}

// filler returns about n bytes of text that JSON has to escape. It counts, so that it is no loop.
func filler(n int) string {
	var text []byte
	for len(text) < n {
		text = fmt.Appendf(text, "é \"%d\"\n", len(text))
	}
	return string(text)
}

func (p *plan) piece(i int) string { return tag(p.number, i) }

func (p *plan) String() string {
	return fmt.Sprintf("call %d (replica %d, provider %s, %s, stream %t, framing %#v, turn %q, steps %q)",
		p.number, p.replica, p.provider, p.form.Name, p.stream, p.framing, p.turn, p.steps)
}

// statusesAfter returns the statuses that the call may have, if its last attempt was of this kind.
// There are two where the caller races with the proxy.
func (p *plan) statusesAfter(last kind) []string {
	switch {
	case last.answers(), last.is(interrupt, interruptRace):
		return []string{p.status}
	case last.is(leaveEarly, leaveMidway, cancel):
		return []string{cancelled}
	case last == leaveRacing:
		return []string{p.status, cancelled}
	case last == leaveWaiting:
		return []string{cancelled, failed} // there is no wait if the retry is withheld
	}
	return []string{failed}
}
