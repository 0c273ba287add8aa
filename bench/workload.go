package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	kb   = 1024
	pace = 2 * time.Millisecond
	// variants is the number of different exchanges in a workload, so that the
	// processor's caches and branch predictor cannot fit a single one.
	variants = 8
	// heldAfter is the number of events that a held stream delivers before it waits.
	heldAfter = 4
)

// A workload describes one kind of call. Zero sizes mean the usual ones.
type workload struct {
	name, title string
	target      float64 // the most that finishline may cost beside ReverseProxy; 0 for none

	requestSize int
	events      int // output events for each choice; 0 for a whole response
	textSize    int // of one event or the whole response
	choices     int
	pace        time.Duration
	packed      bool // all events leave the mock in one write, not one each
	perCall     bool // count calls although the response is streamed

	form      *fakellm.Form // nil is chat
	toolCall  bool          // the output is a tool call
	agent     bool          // the request is an agent's, of 30 to 80 KB, and the reply reasons, speaks and calls a tool
	offers    int           // how many tools an agent's request offers, if not 20
	turnCalls int           // how many calls share an invocation id; 0 sends none
	logprobs  bool          // each event differs from the last in more than its token
	faulty    bool          // the tool call ends in stop, which finishline must repair
	tls       bool
	timed     bool // each event carries the time it was sent
	held      bool // the mock stops after heldAfter events until it is released
}

// The targets, as ratios to ReverseProxy.
const wholeTarget, streamTarget = 0.70, 0.85

var cpuWorkloads = slices.Concat([]workload{
	{name: "whole", title: "Whole call, 1 KB request", target: wholeTarget},
	{name: "short", title: "Stream of 10 events, 1 KB request", target: streamTarget, events: 10, pace: pace, perCall: true},
}, agentWorkloads(), []workload{
	{name: "paced", title: "One event of a long stream", events: 200, pace: pace},
	{name: "packed", title: "One event of 200 in one write", events: 200, packed: true},
	{name: "logprobs", title: "One event with logprobs", logprobs: true, events: 200, pace: pace},
	{name: "repair", title: "Whole call, repaired", toolCall: true, faulty: true},
	{name: "tls", title: "Whole call, TLS provider", tls: true},
})

func agentWorkloads() (all []workload) {
	for _, form := range []*fakellm.Form{fakellm.Chat, fakellm.Responses, fakellm.Anthropic, fakellm.Gemini} {
		all = append(all,
			workload{name: form.API + "-whole", title: "Agent's whole call", target: wholeTarget, form: form, agent: true},
			workload{name: form.API + "-stream", title: "Agent's stream", target: streamTarget, form: form, agent: true, events: 90, pace: pace, perCall: true})
	}
	return all
}

// turnWorkloads are measured in each store.
var turnWorkloads = []workload{
	{name: "turn-5", title: "Whole call, in a turn of 5", turnCalls: 5},
	{name: "turn-200", title: "Whole call, in a turn of 200", turnCalls: 200},
}

// latencyWorkload has short streams, to give many first events.
var latencyWorkload = workload{name: "latency", events: 16, pace: pace, timed: true}

var (
	heldSmall = workload{name: "held-1k", events: 2 * heldAfter, held: true}
	heldLarge = workload{name: "held-100k", events: 2 * heldAfter, held: true, requestSize: 100 * kb}
	heldTLS   = workload{name: "held-tls", events: 2 * heldAfter, held: true, tls: true}
)

// A scaling pairs a workload with one that is ten times its size in one respect.
type scaling struct {
	title        string
	base, scaled workload
}

// sizes returns both workloads, counted by the call and packed so that their
// cost does not depend on how events happen to share reads.
func (s scaling) sizes() [2]workload {
	s.base.perCall, s.base.packed = true, true
	s.scaled.perCall, s.scaled.packed = true, true
	return [2]workload{s.base, s.scaled}
}

var tenfold = []scaling{
	{"Request, 100 KB to 1 MB", workload{name: "request-1", requestSize: 100 * kb}, workload{name: "request-10", requestSize: 1000 * kb}},
	{"Whole response, 20 KB to 200 KB", workload{name: "response-1", textSize: 20 * kb}, workload{name: "response-10", textSize: 200 * kb}},
	{"Event, 10 KB to 100 KB", workload{name: "event-1", events: 10, textSize: 10 * kb}, workload{name: "event-10", events: 10, textSize: 100 * kb}},
	{"Stream, 200 to 2,000 events", workload{name: "length-1", events: 200}, workload{name: "length-10", events: 2000}},
	{"Tools, 13 to 128", workload{name: "offers-1", events: 20, agent: true, offers: 13, requestSize: kb}, workload{name: "offers-10", events: 20, agent: true, offers: 128, requestSize: kb}},
	{"Choices, 12 to 120", workload{name: "choices-1", events: 10, choices: 12}, workload{name: "choices-10", events: 10, choices: 120}},
}

func allWorkloads() []workload {
	all := slices.Concat(cpuWorkloads, turnWorkloads, []workload{latencyWorkload, heldSmall, heldLarge, heldTLS})
	for _, pair := range tenfold {
		sizes := pair.sizes()
		all = append(all, sizes[:]...)
	}
	return all
}

// An exchange is one request and its response. The mock and the load generator
// each build the same ones from a workload.
type exchange struct {
	id      string // names it to the mock
	path    string
	request []byte
	frames  [][]byte // the events, or the whole body
	sound   []byte   // the body with the right ending, even if frames has a wrong one
}

func (w workload) exchanges() []exchange {
	all := make([]exchange, variants)
	for i := range all {
		all[i] = w.exchange(i)
	}
	return all
}

func (w workload) exchange(variant int) exchange {
	text, form := newWriter(variant), cmp.Or(w.form, fakellm.Chat)
	reply := fakellm.Reply{ID: text.identifier("id-", 29), Model: "gpt-4o", Text: w.pieces(text), Unsigned: true}
	request, echo := text.conversation(cmp.Or(w.requestSize, kb), reply.Model, w.events > 0), ""
	arguments := reply.Text
	switch third := len(reply.Text) / 3; {
	case w.agent:
		request, echo = text.agentRequest(form, cmp.Or(w.requestSize, (30+7*variant)*kb), cmp.Or(w.offers, 20), w.events > 0)
		if third > 0 {
			reply.Thought, reply.Text, arguments = reply.Text[:third], reply.Text[third:2*third], reply.Text[2*third:]
		}
	case w.toolCall:
		reply.Text = nil
	}
	if w.agent || w.toolCall {
		reply.Call, reply.Ending = &fakellm.Call{ID: text.identifier("call_", 24), Name: "write_file", Arguments: asArguments(arguments)}, form.ToolWord
	}
	reply.Usage = fakellm.Usage{Input: len(request) / 4, Output: cmp.Or(w.events, 150)}
	frames := withEcho(w.render(form, reply), echo)
	sound := bytes.Join(frames, nil)
	if w.faulty {
		reply.Ending = form.StopWord
		frames = w.render(form, reply)
	}
	path := strings.Replace(form.Path(w.events > 0), "/v1beta/", "/v1/", 1) // which leads to the default provider
	return exchange{id: fmt.Sprintf("%s/%d", w.name, variant), path: path, request: request, frames: frames, sound: sound}
}

func (w workload) pieces(text writer) []string {
	if w.events == 0 {
		return []string{text.passage(cmp.Or(w.textSize, 600))}
	}
	pieces := make([]string, w.events)
	for i := range pieces {
		switch {
		case w.timed:
			pieces[i] = blankStamp
		case w.textSize > 0:
			pieces[i] = text.passage(w.textSize)
		default:
			pieces[i] = text.token()
		}
	}
	return pieces
}

// asArguments turns pieces of text into pieces of a JSON object that holds the text.
func asArguments(pieces []string) []string {
	arguments := []string{`{"path":"notes.md","content":"`}
	for _, piece := range pieces {
		quoted := fakellm.Quote(piece)
		arguments = append(arguments, quoted[1:len(quoted)-1])
	}
	return append(arguments, `"}`)
}

func (w workload) render(form *fakellm.Form, reply fakellm.Reply) [][]byte {
	stream := fakellm.Stream{Frames: [][]byte{form.Whole(reply)}}
	if w.events > 0 {
		stream = form.Stream(reply)
	}
	var frames [][]byte
	for i, frame := range stream.Frames {
		frame = bytes.Replace(frame, []byte(`"choices":`), []byte(`"system_fingerprint":"fp_7c1d20b94e","choices":`), 1)
		frame = bytes.Replace(frame, []byte(`"candidatesTokenCount":0,`), fmt.Appendf(nil, `"candidatesTokenCount":%d,`, i+1), 1)
		if form == fakellm.Anthropic { // whose events have random padding
			frame = bytes.Replace(frame, []byte("}\n\n"), []byte(strings.Repeat(" ", i*7%16)+"}\n\n"), 1)
		}
		if w.logprobs {
			frame = bytes.Replace(frame, []byte(`"logprobs":null`), fmt.Appendf(nil, `"logprobs":{"content":[{"logprob":-0.%d}]}`, 7919*i), 1)
		}
		frames = append(frames, frame)
		for choice := 1; choice < w.choices && i <= stream.Ending; choice++ {
			frames = append(frames, bytes.Replace(frame, []byte(`"index":0`), fmt.Appendf(nil, `"index":%d`, choice), 1))
		}
	}
	return frames
}

// units returns what one exchange counts for: its events, or one call.
func (w workload) units(e exchange) int {
	if w.perCall {
		return 1
	}
	return len(e.frames)
}
