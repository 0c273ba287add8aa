package e2e

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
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

	toolResult = "sunny"
)

// forecaster is a scripted model that reads each request. It calls the weather
// tool, gives wholeForecast once it has the result, and goes on from a cut if asked to.
type forecaster struct {
	*provider
	form   *fakellm.Form
	faults sync.Map // the fault of a turn, by fakellm.ScriptHeader
	met    sync.Map // the turns that have met theirs
}

// fault spoils the response at one step of a turn.
type fault struct {
	name    string
	atCall  bool // the step is the call, and not the answer
	lasting bool // it happens each time, and not once
	script  func(*fakellm.Form, fakellm.Reply) fakellm.Script
}

func startForecaster(t *testing.T, form *fakellm.Form) *forecaster {
	t.Helper()
	f := &forecaster{form: form}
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
	reply, name := f.reply(r.Body), r.Header.Get(fakellm.ScriptHeader)
	stored, _ := f.faults.Load(name)
	flaw, ok := stored.(fault)
	if !ok || flaw.atCall != (reply.Call != nil) {
		return f.form.Script(reply, true)
	}
	if _, again := f.met.Swap(name, true); again && !flaw.lasting {
		return f.form.Script(reply, true)
	}
	return flaw.script(f.form, reply)
}

func (f *forecaster) reply(request []byte) fakellm.Reply {
	id := rand.Text() // LangGraph merges messages that share one
	if !bytes.Contains(request, []byte(toolResult)) {
		call := *weatherCall.Call
		call.ID = "call_" + id
		return fakellm.Reply{ID: id, Call: &call, Ending: f.form.ToolWord}
	}
	said, lastWords := askedToGoOn(request)
	return fakellm.Reply{ID: id, Text: inWords(lastWords + strings.TrimPrefix(wholeForecast, said))}
}

// askedToGoOn reads a continuation request: what the model has said, and the words
// that it is to repeat. Both are empty for any other request.
func askedToGoOn(body []byte) (said, lastWords string) {
	var request struct {
		Messages []struct{ Content any }
	}
	if json.Unmarshal(body, &request) != nil || len(request.Messages) < 2 {
		return "", ""
	}
	last := request.Messages[len(request.Messages)-2:]
	said, _ = last[0].Content.(string)
	instruction, _ := last[1].Content.(string)
	if !strings.Contains(instruction, "Begin your reply with its last words") {
		return "", ""
	}
	_, lastWords, _ = strings.Cut(instruction, "\n\n")
	return said, lastWords
}

// inWords splits text before each space, as tokenizers do.
func inWords(text string) []string {
	return strings.Split(strings.ReplaceAll(text, " ", "\x00 "), "\x00")
}

// commonFaults are those that a second request would mend.
func commonFaults(end fakellm.End) []fault {
	return append(cuts(end), fault{name: "empty stop", script: emptyStop})
}

// cuts stop a stream early, and end its HTTP body as told.
func cuts(end fakellm.End) []fault {
	cutting := func(keep func(fakellm.Script) [][]byte) func(*fakellm.Form, fakellm.Reply) fakellm.Script {
		return func(form *fakellm.Form, reply fakellm.Reply) fakellm.Script {
			script := form.Script(reply, true)
			script.Parts, script.End = keep(script), end
			return script
		}
	}
	return []fault{
		{name: "cut before output", atCall: true, script: cutting(beforeCall)},
		{name: "cut in text", script: cutting(throughHalfForecast)},
		{name: "cut in a call", atCall: true, script: cutting(throughHalfCall)},
	}
}

func beforeCall(script fakellm.Script) [][]byte {
	return script.Parts[:frameWith(script, weatherCall.Call.Name)]
}

func throughHalfForecast(script fakellm.Script) [][]byte {
	return script.Parts[:frameWith(script, " bright")+1]
}

// throughHalfCall cuts inside the frame if that holds the whole call, as in Gemini.
func throughHalfCall(script fakellm.Script) [][]byte {
	at := frameWith(script, "city")
	half, _, _ := bytes.Cut(script.Parts[at], []byte(`ris"`))
	return append(slices.Clone(script.Parts[:at]), half)
}

func emptyStop(form *fakellm.Form, reply fakellm.Reply) fakellm.Script {
	return form.Script(fakellm.Reply{ID: reply.ID}, true)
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
