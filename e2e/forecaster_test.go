package e2e

import (
	"bytes"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	// The first half is longer than the last words that a continuation repeats.
	halfForecast  = "I have looked up the weather in Paris, and it will be dry and bright"
	wholeForecast = halfForecast + " until the evening, when clouds come in from the west."

	toolResult   = "sunny"
	wholeThought = "This needs some pondering before I reply."
	thanks       = "Thank you."
	welcome      = "You are welcome."
)

// forecaster is a scripted model that reads each request, and reasons before each reply.
// It calls the weather tool, gives wholeForecast once it has the result, and goes on from a
// cut if asked to. It refuses a request whose history is not what it gave.
type forecaster struct {
	*provider
	manner
	ledger *ledger
	faults sync.Map // the fault of a turn, by fakellm.ScriptHeader
	met    sync.Map // the turns that have met theirs
}

// manner is how a forecaster replies.
type manner struct {
	form     *fakellm.Form
	preamble string // what it says before its call
	unsigned bool   // in chat, its reasoning has no signature
}

// fault spoils the response at one step of a turn.
type fault struct {
	name    string
	atCall  bool // the step is the call, and not the answer
	lasting bool // it happens each time, and not once
	script  func(*fakellm.Form, fakellm.Reply) fakellm.Script
}

func startForecaster(t *testing.T, m manner) *forecaster {
	t.Helper()
	f := &forecaster{manner: m, ledger: &ledger{manner: m, replies: map[string]issuedReply{}}}
	server, err := fakellm.Start(f.respond)
	must(t, err)
	t.Cleanup(server.Close)
	f.provider = &provider{server: server, endpoint: newEndpoint(t, server.URL, nil)}
	return f
}

// soundTurn returns a question with no header of finishline's, as from a user who has set only the base URL.
func soundTurn() question {
	return question{
		Key: apiKey, Model: fakellm.Model, Prompt: prompt, Stream: true,
		Headers: map[string]string{fakellm.ScriptHeader: rand.Text()},
	}
}

func (f *forecaster) turnWith(flaw fault) question {
	q := soundTurn()
	f.faults.Store(q.Headers[fakellm.ScriptHeader], flaw)
	return q
}

func (f *forecaster) spoiled(q question) bool {
	_, met := f.met.Load(q.Headers[fakellm.ScriptHeader])
	return met
}

func (f *forecaster) respond(r *fakellm.Request) fakellm.Script {
	past, err := f.ledger.admit(r.Body)
	if err != nil {
		body := `{"type":"error","error":{"type":"invalid_request_error","code":"invalid","message":` + fakellm.Quote(err.Error()) + `}}`
		return fakellm.Script{Status: http.StatusBadRequest, ContentType: fakellm.JSON, Parts: [][]byte{[]byte(body)}}
	}
	reply := f.reply(past.entries)
	flaw, due := f.faultFor(r.Header.Get(fakellm.ScriptHeader), reply)
	f.ledger.record(past, reply, !due)
	if due {
		return flaw.script(f.form, reply)
	}
	return f.form.Script(reply, true)
}

func (f *forecaster) faultFor(turn string, reply fakellm.Reply) (flaw fault, due bool) {
	stored, _ := f.faults.Load(turn)
	flaw, ok := stored.(fault)
	if !ok || flaw.atCall != (reply.Call != nil) {
		return flaw, false
	}
	_, again := f.met.Swap(turn, true)
	return flaw, flaw.lasting || !again
}

func (f *forecaster) reply(past history) fakellm.Reply {
	id := rand.Text() // LangGraph merges messages that share one
	reply := fakellm.Reply{ID: id, ItemID: id, Thought: inWords(wholeThought), Unsigned: f.unsigned}
	past, said, lastWords := past.beforeCut()
	text := textAfter(past, f.preamble)
	if text != "" {
		reply.Text = inWords(lastWords + strings.TrimPrefix(text, said))
	}
	if !past.hasWeather() {
		call := *weatherCall.Call
		call.ID = "call_" + id
		reply.Call, reply.Ending = &call, f.form.ToolWord
	}
	return reply
}

// textAfter returns all that the model says at this point of a conversation.
func textAfter(past history, preamble string) string {
	switch {
	case slices.Contains(past, entry{kind: userEntry, text: thanks}):
		return welcome
	case past.hasWeather():
		return wholeForecast
	default:
		return preamble
	}
}

// inWords splits text before each space, as tokenizers do.
func inWords(text string) []string {
	return strings.Split(strings.ReplaceAll(text, " ", "\x00 "), "\x00")
}

// commonFaults are those that a second request would mend.
func commonFaults(end fakellm.End) []fault {
	return append(cuts(end), fault{name: "empty stop", script: emptyStop})
}

// cutting stops a stream early, and ends its HTTP body as told.
func cutting(keep func(fakellm.Script) [][]byte, end fakellm.End) func(*fakellm.Form, fakellm.Reply) fakellm.Script {
	return func(form *fakellm.Form, reply fakellm.Reply) fakellm.Script {
		script := form.Script(reply, true)
		script.Parts, script.End = keep(script), end
		return script
	}
}

// cuts all come after the reasoning.
func cuts(end fakellm.End) []fault {
	return []fault{
		{name: "cut before output", atCall: true, script: cutting(beforeCall, end)},
		{name: "cut in text", script: cutting(through(" bright"), end)},
		{name: "cut in a call", atCall: true, script: cutting(throughHalfCall, end)},
	}
}

func beforeCall(script fakellm.Script) [][]byte {
	return script.Parts[:frameWith(script, weatherCall.Call.Name)]
}

func through(word string) func(fakellm.Script) [][]byte {
	return func(script fakellm.Script) [][]byte { return script.Parts[:frameWith(script, word)+1] }
}

// throughHalfCall cuts inside the frame if that holds the whole call, as in Gemini.
func throughHalfCall(script fakellm.Script) [][]byte {
	at := frameWith(script, "city")
	half, _, _ := bytes.Cut(script.Parts[at], []byte(`ris"`))
	return append(slices.Clone(script.Parts[:at]), half)
}

func emptyStop(form *fakellm.Form, reply fakellm.Reply) fakellm.Script {
	reply.Text, reply.Call, reply.Ending = nil, nil, ""
	return form.Script(reply, true)
}

// cappedCallFault reaches the cap after the first piece of the arguments, at every request.
var cappedCallFault = fault{name: "cap in a call", atCall: true, lasting: true, script: capInArguments}

func capInArguments(form *fakellm.Form, reply fakellm.Reply) fakellm.Script {
	reply.Ending, reply.Call.Arguments = form.LengthWord, reply.Call.Arguments[:1]
	unfinished := strings.NewReplacer(
		// Responses marks the item.
		`"status":"completed"`, `"status":"incomplete"`,
		// Gemini's args are always whole, so a piece of a call has a form of its own.
		`"args":{"city":"Pa`, `"partialArgs":[{"jsonPath":"$.city","stringValue":"Pa","willContinue":true}],"willContinue":true`,
	)
	script := form.Script(reply, true)
	for i, part := range script.Parts {
		script.Parts[i] = []byte(unfinished.Replace(string(part)))
	}
	return script
}
