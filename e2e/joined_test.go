package e2e

import (
	"bytes"
	"crypto/rand"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// The part up to "instruments" is longer than the last words that a continuation repeats.
const preamble = "I cannot see Paris from where I am, so I shall ask someone who has the instruments to measure it."

// joiners are SDKs that keep the history themselves, and so send a joined response back.
var joiners = []framework{
	{name: "openai, chat", form: fakellm.Chat, open: inNode("frameworks/openai", "chat")},
	{name: "openai, Responses", form: fakellm.Responses, open: inNode("frameworks/openai", "unstored")},
	{name: "agents, chat", form: fakellm.Chat, open: inNode("frameworks/agents", "chat")},
	{name: "agents, Responses", form: fakellm.Responses, open: inNode("frameworks/agents", "unstored")},
	{name: "AI SDK, chat", form: fakellm.Chat, open: inNode("frameworks/vercel", "chat")},
	{name: "AI SDK, Responses", form: fakellm.Responses, open: inNode("frameworks/vercel", "unstored")},
	{name: "AI SDK, Anthropic", form: fakellm.Anthropic, open: inNode("frameworks/vercel", "anthropic")},
	{name: "AI SDK, Gemini", form: fakellm.Gemini, open: inNode("frameworks/vercel", "google")},
	{name: "Anthropic", form: fakellm.Anthropic, open: inNode("frameworks/anthropic", "unthreaded")},
	{name: "genai", form: fakellm.Gemini, open: inNode("frameworks/genai", "chat")},
}

var (
	cutInPreamble  = fault{name: "cut in the text before a call", atCall: true, script: cutting(through(" instruments"), fakellm.FIN)}
	cutInAnswer    = fault{name: "cut in the answer", script: cutting(through(" bright"), fakellm.FIN)}
	cutInCall      = fault{name: "cut in a call", atCall: true, script: cutting(throughHalfCall, fakellm.FIN)}
	cutInReasoning = fault{name: "cut in reasoning", atCall: true, script: cutting(through(" pondering"), fakellm.FIN)}
)

// TestJoinedStreams has three responses in each conversation: a call, an answer, and a reply to the
// user's thanks. So the provider gets the one that was cut back as history, and checks it.
func TestJoinedStreams(t *testing.T) {
	for _, f := range joiners {
		t.Run(f.name, func(t *testing.T) {
			t.Parallel()
			ask := f.open(t)
			for _, c := range []struct {
				name, preamble, hold string
				flaw                 fault
				askedToGoOn          bool
			}{
				{"in text before a call", preamble, "calls", cutInPreamble, true},
				{"in the answer", preamble, "calls", cutInAnswer, true},
				{"in a call after text", preamble, "calls", cutInCall, true},
				{"in a call after reasoning", "", "calls", cutInCall, false},
				{"in held reasoning", preamble, "reasoning", cutInReasoning, false},
				{"in text after held reasoning", preamble, "reasoning", cutInPreamble, true},
			} {
				t.Run(c.name, func(t *testing.T) {
					model := startForecaster(t, manner{form: f.form, preamble: c.preamble})
					proxy := startProxy(t, model.provider, "", "--recover", "--hold", c.hold)
					q := model.turnWith(c.flaw)
					q.FollowUp = thanks
					ask.at(t, proxy.route(), q).want(t, answer{Text: c.preamble + wholeForecast + welcome, Call: wholeCall, Ran: 1})
					model.wantCalls(t, q, 4)
					if model.wasAskedToGoOn(q) != c.askedToGoOn {
						t.Errorf("the model was asked to go on: %t, want %t", !c.askedToGoOn, c.askedToGoOn)
					}
				})
			}
		})
	}
}

func (f *forecaster) wasAskedToGoOn(q question) bool {
	for _, request := range f.received(q) {
		if bytes.Contains(request.Body, []byte(goOnInstruction)) {
			return true
		}
	}
	return false
}

// A stored response must stay what the provider has under its id.
func TestStoredResponsesAreNotJoined(t *testing.T) {
	for _, client := range []string{"openai", "agents", "vercel"} {
		t.Run(client, func(t *testing.T) {
			t.Parallel()
			ask := inNode("frameworks/"+client, "responses")(t)
			model := startForecaster(t, manner{form: fakellm.Responses, preamble: preamble})
			proxy := startProxy(t, model.provider, "", "--recover")
			ask.at(t, proxy.route(), soundTurn()).want(t, answer{Text: preamble + wholeForecast, Call: wholeCall, Ran: 1})
			for _, flaw := range []fault{cutInPreamble, cutInCall} {
				q := model.turnWith(flaw).with(idHeader, rand.Text())
				got := ask.at(t, proxy.route(), q)
				if got.err == nil || got.Ran != 0 || !strings.HasPrefix(preamble, got.Text) {
					t.Errorf("%s: got %+v and error %v", flaw.name, got.answer, got.err)
				}
				model.wantCalls(t, q, 1)
				messages := proxy.wantOutcome(t, q.id(), "failed provider_error").Messages
				if len(messages) != 1 || messages[0].NotRecovered != "stored_state" {
					t.Errorf("%s: the record has %+v, want one message with stored_state", flaw.name, messages)
				}
			}
		})
	}
}

// TestForecasterRefusesSpoiledHistory takes an SDK's last request, and spoils it as a wrong join would.
func TestForecasterRefusesSpoiledHistory(t *testing.T) {
	type spoiler struct{ pattern, replacement, complaint string }
	everywhere := []spoiler{
		{" bright", " bright bright", "not the whole text once"},
		{" instruments", "", "not the whole text once"},
		{`call_[A-Z2-7]{26}`, "call_other", "unknown or repeated"},
	}
	for _, c := range []struct {
		form     *fakellm.Form
		open     opener
		spoilers []spoiler
	}{
		{fakellm.Chat, inNode("frameworks/openai", "chat"), []spoiler{
			{`"tool_call_id":"`, "${0}x", "has no call"},
			{`"signature":"`, "${0}x", "signature does not fit"},
		}},
		{fakellm.Anthropic, inNode("frameworks/anthropic", "unthreaded"), []spoiler{
			{`"signature":"`, "${0}x", "signature does not fit"},
			{" pondering", "", "thinking was changed"},
			{"What is", "How is", "signature does not fit"},
			{`"type":"thinking"`, `"type":"dropped"`, "must begin with thinking"},
		}},
		{fakellm.Responses, inNode("frameworks/openai", "unstored"), []spoiler{
			{`"type":"reasoning"`, `"type":"dropped"`, "without its reasoning item"},
			{`"role":"assistant"`, `"role":""`, "without a following item"},
			{`"encrypted_content":"`, "${0}x", "its own encrypted content"},
			{`"encrypted_content":`, `"dropped":`, "its own encrypted content"},
			{`"type":"message"`, `"type":"item_reference"`, "is not stored"},
			{`"msg_`, "${0}x", "unknown or repeated"},
		}},
		{fakellm.Gemini, inNode("frameworks/genai", "chat"), []spoiler{
			{`"thoughtSignature":"`, "${0}x", "its own thoughtSignature"},
			{`"thoughtSignature":`, `"dropped":`, "its own thoughtSignature"},
		}},
	} {
		t.Run(c.form.Name, func(t *testing.T) {
			t.Parallel()
			model, q := startForecaster(t, manner{form: c.form, preamble: preamble}), soundTurn()
			q.FollowUp = thanks
			must(t, c.open(t).at(t, model.endpoint, q).err)
			requests := model.received(q)
			last := requests[len(requests)-1]
			for _, s := range append(c.spoilers, everywhere...) {
				body := regexp.MustCompile(s.pattern).ReplaceAllString(string(last.Body), s.replacement)
				got := model.send(t, http.MethodPost, last.URI, body, nil)
				if got.status != http.StatusBadRequest || !strings.Contains(got.body, s.complaint) {
					t.Errorf("with %q for %s: got HTTP %d, want 400 and %q: %.300s", s.replacement, s.pattern, got.status, s.complaint, got.body)
				}
			}
		})
	}
}
