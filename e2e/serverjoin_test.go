package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
)

// A speech is a model that counts for long enough to be killed, and what else its answer has.
type speech struct {
	name                          string
	words                         []string
	reasoning, arguments, outcome string
}

var (
	counted   = numberedWords(240)
	onlyText  = speech{name: "text", words: counted, outcome: completed.outcome}
	agentTurn = speech{
		name: "reasoning and a call", words: slices.Concat([]string{"<think>", "Hmm", " well", "</think>"}, counted, toolCaller.words),
		reasoning: "Hmm well", arguments: `{"city":"Paris"}`, outcome: waiting.outcome,
	}
)

func (s speech) model() model     { return model{words: s.words, repeats: true} }
func (s speech) slowModel() model { return model{words: s.words, repeats: true, slow: true} }

const (
	// wordsBeforeCrash is more than a continuation is asked to repeat.
	wordsBeforeCrash = 20
	// joinCap leaves room wherever the crash falls. A continuation's cap is lowered by an
	// estimate of the text sent, which for these words is 1.4 times the true count.
	joinCap = 400
	// goOnQuestion is part of the request to repeat the last words and go on.
	goOnQuestion = "Begin your reply with its last words"
)

// A joinCase is one way to carry on an answer in one API.
type joinCase struct {
	api          api
	continuation string // the provider's setting
	// asks says, for each request that the second server gets, whether it has the question.
	asks []bool
}

func TestAnAnswerGoesOnAtASecondServer(t *testing.T) {
	asked, prefilled := []bool{true}, []bool{false}
	for _, test := range []struct {
		kind  serverKind
		cases []joinCase
	}{
		{llamaServer, []joinCase{
			{chatAPI, "ask", asked}, {messagesAPI, "ask", asked}, {responsesAPI, "ask", asked},
			{chatAPI, "prefill", prefilled}, {messagesAPI, "prefill", prefilled},
		}},
		{ollama, []joinCase{
			{chatAPI, "ask", asked}, {messagesAPI, "ask", asked}, {responsesAPI, "ask", asked}, {ollamaChatAPI, "ask", asked},
			// The template closes the last turn, so the model starts again, and is then asked.
			{chatAPI, "prefill", []bool{false, true}},
		}},
	} {
		for _, s := range []speech{onlyText, agentTurn} {
			t.Run(test.kind.preset+"/"+s.name, func(t *testing.T) {
				t.Parallel()
				second := test.kind.start(t, s.model())
				for _, c := range test.cases {
					t.Run(c.api.name+"/"+c.continuation, func(t *testing.T) { c.run(t, s, test.kind, second) })
				}
			})
		}
	}
}

func (c joinCase) run(t *testing.T, s speech, kind serverKind, second *modelServer) {
	first, recorder := kind.start(t, s.slowModel()), startRecorder(t, second.endpoint)
	// Attempts go round the providers, so the dead one takes every other.
	p := kind.startPair(t, first.url, recorder.url, c.continuation, 2*len(c.asks))
	finish := s.askUntilCrash(t, p, c.api, first.crash)
	for _, asks := range c.asks {
		sent := recorder.next(t)
		if sent.Status != http.StatusOK || strings.Contains(sent.Request, goOnQuestion) != asks {
			t.Fatalf("want a request that is accepted, with the question: %t\n%s\ngot %d:\n%s", asks, sent.Request, sent.Status, sent.Body)
		}
		if asks && strings.Contains(sent.Body, counted[0]) {
			t.Errorf("the model did not begin at the words that it was asked for:\n%s", sent.Request)
		}
	}
	s.wantJoined(t, p, c.api, finish(), "second")
}

// Ollama never finishes a message that a call follows, so the joined stream must.
func TestACallFollowsTheJoinedTextInResponses(t *testing.T) {
	s := agentTurn
	s.words, s.reasoning = slices.Concat(counted, toolCaller.words), ""
	for _, kind := range []serverKind{llamaServer, ollama} {
		t.Run(kind.preset, func(t *testing.T) {
			joinCase{responsesAPI, "ask", []bool{true}}.run(t, s, kind, kind.start(t, s.model()))
		})
	}
}

// Ollama outlives its runner, and starts another for the next request.
func TestAnAnswerGoesOnAtOllamasNextRunner(t *testing.T) {
	t.Parallel()
	server := startOllama(t, onlyText.slowModel())
	p := startProxyWith(t, fmt.Sprintf("providers: {first: {preset: ollama, base_url: %q}}", server.url+"/v1"), "--recover")
	for _, a := range []api{chatAPI, messagesAPI, responsesAPI, ollamaChatAPI} {
		t.Run(a.name, func(t *testing.T) {
			finish := onlyText.askUntilCrash(t, p, a, server.crashRunner)
			onlyText.wantJoined(t, p, a, finish(), "first")
		})
	}
}

func TestASecondServerThatSaysSomethingElseDoesNotJoin(t *testing.T) {
	for _, test := range []struct {
		kind serverKind
		api  api
	}{{llamaServer, responsesAPI}, {ollama, ollamaChatAPI}} {
		t.Run(test.kind.preset+"/"+test.api.name, func(t *testing.T) {
			first, second := test.kind.start(t, onlyText.slowModel()), test.kind.start(t, speech{words: storyteller.words}.model())
			p := test.kind.startPair(t, first.url, second.url, "ask", 2)
			got := onlyText.askUntilCrash(t, p, test.api, first.crash)()
			inv := p.wantOutcome(t, got.header.Get(idHeader), "failed provider_error")
			if inv.Error.Details.Reason != "unjoined" {
				t.Errorf("the reason is %q, want unjoined", inv.Error.Details.Reason)
			}
			if got.err == nil || !strings.Contains(got.body, `"error"`) || strings.Contains(got.body, storyteller.words[0]) {
				t.Errorf("want an error and none of the other text, got %v after:\n%s", got.err, got.body)
			}
		})
	}
}

// startPair starts a proxy with recovery, whose provider "first" falls back on "second".
func (k serverKind) startPair(t *testing.T, firstURL, secondURL, continuation string, attempts int) *proxy {
	t.Helper()
	providers := fmt.Sprintf(`providers:
  first: {preset: %[1]s, continuation: %[2]s, base_url: %[3]q, fallbacks: [{provider: second, model: %[5]s}], recover: {attempts: %[6]d}}
  second: {preset: %[1]s, continuation: %[2]s, base_url: %[4]q}
`, k.preset, continuation, firstURL+"/v1", secondURL+"/v1", modelName, attempts)
	return startProxyWith(t, providers, "--recover")
}

// askUntilCrash asks the provider "first", and calls crash in mid-answer.
func (s speech) askUntilCrash(t *testing.T, p *proxy, a api, crash func(*testing.T)) (finish func() reply) {
	t.Helper()
	finish = p.postUntil(t, counted[wordsBeforeCrash], "/first"+a.path, s.request(a, nil), nil)
	crash(t)
	return finish
}

func (s speech) request(a api, more object) string {
	if s.arguments == "" {
		return a.request("Count", true, a.cap(joinCap), more)
	}
	return a.request("Count", true, a.cap(joinCap), a.tools, more)
}

// wantJoined checks a joined stream, and that the provider which finished it takes it as history.
func (s speech) wantJoined(t *testing.T, p *proxy, a api, got reply, provider string) {
	t.Helper()
	history := s.wantWhole(t, a, got)
	inv := p.wantOutcome(t, got.header.Get(idHeader), s.outcome)
	if len(inv.Messages) != 1 {
		t.Fatalf("the record is %+v, want one message", inv)
	}
	message := inv.Messages[0]
	retried := slices.ContainsFunc(message.Attempts, func(a attempt) bool { return a.Action != "continue" })
	if message.Provider != provider || len(message.Attempts) == 0 || retried {
		t.Errorf("the message is %+v, want it carried on by %s", message, provider)
	}

	turns := append([]any{object{"role": "user", "content": "Count"}}, history...)
	if s.arguments == "" {
		turns = append(turns, object{"role": "user", "content": "Again"})
	}
	next := p.send(t, http.MethodPost, "/"+provider+a.path, s.request(a, object{a.turns: turns}), nil)
	if next.status != http.StatusOK || next.err != nil {
		t.Fatalf("with the answer as history, got %d and %v:\n%s", next.status, next.err, next.body)
	}
	p.wantOutcome(t, next.header.Get(idHeader), s.outcome)
}

// wantWhole returns the turns that a client would add to its history.
func (s speech) wantWhole(t *testing.T, a api, r reply) (history []any) {
	t.Helper()
	if r.status != http.StatusOK || r.err != nil {
		t.Fatalf("got %d and %v:\n%s", r.status, r.err, r.body)
	}
	got := a.read(newEventReader(t, r.body))
	// Servers differ in the space that they keep after reasoning, and in arguments.
	text, arguments := strings.TrimPrefix(got.text, " "), strings.ReplaceAll(got.arguments, " ", "")
	if got.reasoning != s.reasoning || text != strings.Join(counted, "")[1:] || arguments != s.arguments {
		t.Errorf("got the reasoning %q, the text %q and the arguments %q", got.reasoning, got.text, got.arguments)
	}
	return got.history
}
