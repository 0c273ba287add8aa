package e2e

import (
	"net/http"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// sdk is one way of calling one API.
type sdk struct {
	name string
	form *fakellm.Form
	open opener

	needsTLS   bool // it sends its key only over HTTPS
	noticesCut bool // it raises at a cut even without the proxy
}

var sdks = []sdk{
	{name: "go-openai-chat", form: fakellm.Chat, open: inGo(askChat)},
	{name: "go-openai-completions", form: fakellm.Completions, open: inGo(askCompletions)},
	{name: "go-openai-responses", form: fakellm.Responses, open: inGo(askResponses)},
	{name: "go-anthropic", form: fakellm.Anthropic, open: inGo(askAnthropic)},
	{name: "go-gemini", form: fakellm.Gemini, open: inGo(askGemini)},
	{name: "go-gemini-interactions", form: fakellm.Interactions, open: inGo(askInteractions), noticesCut: true},
	{name: "go-bedrock", form: fakellm.Bedrock, open: inGo(askBedrock), needsTLS: true},
	{name: "go-bedrock-invoke", form: fakellm.Invoke, open: inGo(askInvoke), needsTLS: true},
	{name: "python-openai-raw", form: fakellm.Chat, open: inPython("raw")},
	{name: "python-openai-stream", form: fakellm.Chat, open: inPython("helper")},
	{name: "python-openai-responses", form: fakellm.Responses, open: inPython("responses")},
	{name: "node-openai-raw", form: fakellm.Chat, open: inNode("openai", "raw")},
	{name: "node-openai-stream", form: fakellm.Chat, open: inNode("openai", "helper"), noticesCut: true},
	{name: "node-openai-responses", form: fakellm.Responses, open: inNode("openai", "responses")},
	{name: "node-vercel", form: fakellm.Chat, open: inNode("vercel", "chat")},
	{name: "node-cohere", form: fakellm.Cohere, open: inNode("cohere", "chat")},
	{name: "node-ollama", form: fakellm.Ollama, open: inNode("ollama", "chat"), noticesCut: true},
}

// trial is an SDK with a provider, and a proxy in front of that.
type trial struct {
	sdk
	ask      asker
	provider *provider
	proxy    *proxy
	direct   endpoint
}

func newTrial(t *testing.T, s sdk) *trial {
	// Heartbeats are frequent, so that every SDK meets some while a stream waits.
	return newTrialWith(t, s, "timeouts: {heartbeat: 100ms}")
}

func newTrialWith(t *testing.T, s sdk, settings string) *trial {
	tr := &trial{sdk: s, ask: s.open(t), provider: startProvider(t)}
	if s.needsTLS {
		tr.proxy, tr.direct = startTLSProxy(t, tr.provider, settings), tr.provider.overTLS(t)
	} else {
		tr.proxy, tr.direct = startProxy(t, tr.provider, settings), tr.provider.endpoint
	}
	return tr
}

func TestSDKs(t *testing.T) {
	for _, s := range sdks {
		t.Run(s.name, func(t *testing.T) {
			tr := newTrial(t, s)
			t.Run("sound", func(t *testing.T) { wholeAndStreamed(t, tr.sound) })
			if s.form.ToolWord != "" {
				t.Run("upgrade", func(t *testing.T) { wholeAndStreamed(t, tr.upgrade) })
			}
			t.Run("cut", tr.cut)
			t.Run("errors", func(t *testing.T) { wholeAndStreamed(t, tr.ownErrors) })
			t.Run("interrupt", tr.interrupt)
			t.Run("interrupt before output", tr.interruptBeforeOutput)
			t.Run("cancel", tr.cancel)
			t.Run("deadline", tr.deadline)
			t.Run("limit", func(t *testing.T) { wholeAndStreamed(t, tr.limit) })
		})
	}
}

func (tr *trial) question(reply fakellm.Reply, stream bool) question {
	return tr.provider.question(stream, tr.form.Script(reply, stream))
}

func (tr *trial) stalling() question {
	return tr.provider.question(true, halfStream(tr.form, fakellm.Hang))
}

func (tr *trial) proxied(t *testing.T, q question) result { return tr.ask.at(t, tr.proxy.route(), q) }

func (tr *trial) sound(t *testing.T, stream bool) {
	q, want := tr.question(greeting, stream), answer{Text: wholeGreeting, Ending: tr.form.StopWord}
	tr.ask.at(t, tr.direct, q).want(t, want)
	tr.proxied(t, q).want(t, want)
	tr.proxy.wantOutcome(t, q.id(), "completed end_turn")
	tr.proxied(t, q.withoutID().with("Finishline-Outcome", "inline")).want(t, want)
}

func (tr *trial) upgrade(t *testing.T, stream bool) {
	q := tr.question(weatherCall, stream)
	tr.ask.at(t, tr.direct, q).want(t, answer{Call: wholeCall, Ending: tr.form.StopWord})
	tr.proxied(t, q).want(t, answer{Call: wholeCall, Ending: tr.form.ToolWord})
	tr.proxy.wantOutcome(t, q.id(), "waiting")
}

func (tr *trial) cut(t *testing.T) {
	q := tr.provider.question(true, halfStream(tr.form, fakellm.Clean))
	if direct := tr.ask.at(t, tr.direct, q); (direct.err != nil) != tr.noticesCut || direct.Text != halfGreeting {
		t.Errorf("without the proxy: got %+v and error %v", direct.answer, direct.err)
	}
	got := tr.proxied(t, q)
	got.wantRaised(t, "stopped before its end")
	if got.Text != halfGreeting {
		t.Errorf("the text before the cut is %q, want %q", got.Text, halfGreeting)
	}
	tr.proxy.wantOutcome(t, q.id(), "failed provider_error")
}

func (tr *trial) ownErrors(t *testing.T, stream bool) {
	q := tr.question(greeting, stream)
	tr.proxied(t, q.with("Finishline-Deadline", "soon")).wantRefused(t, http.StatusBadRequest, "finishline-deadline")
	tr.proxied(t, q.with("Finishline-Max-Estimated-Cost-Usd", "1")).wantRefused(t, http.StatusPaymentRequired, "no price")
	tr.provider.wantCalls(t, q, 0)

	q = tr.provider.question(stream, fakellm.Script{End: fakellm.Drop})
	tr.proxied(t, q).wantRefused(t, http.StatusBadGateway, "provider")
	tr.proxy.wantOutcome(t, q.id(), "failed provider_error")
}

func (tr *trial) interrupt(t *testing.T) {
	q := tr.stalling()
	wait := tr.ask.untilHalfway(t, tr.proxy.route(), q)
	tr.proxy.signal(t, q.id(), "interrupt")
	wait().want(t, answer{Text: halfGreeting, Ending: tr.form.StopWord})
	tr.proxy.wantOutcome(t, q.id(), "completed interrupted")
	tr.provider.wantHangUp(t, q)

	for _, q.Stream = range []bool{false, true} {
		tr.proxied(t, q).want(t, answer{Ending: tr.form.StopWord})
	}
	tr.provider.wantCalls(t, q, 1)
}

func (tr *trial) interruptBeforeOutput(t *testing.T) {
	q := tr.provider.question(true, fakellm.Script{ContentType: tr.form.StreamType, End: fakellm.Hang})
	wait := tr.ask.inBackground(t, tr.proxy.route(), q)
	eventually(t, "the provider is called", func() bool { return len(tr.provider.received(q)) > 0 })
	tr.proxy.signal(t, q.id(), "interrupt")
	wait().want(t, answer{Ending: tr.form.StopWord})
	tr.proxy.wantOutcome(t, q.id(), "completed interrupted")
}

func (tr *trial) cancel(t *testing.T) {
	q := tr.stalling()
	wait := tr.ask.untilHalfway(t, tr.proxy.route(), q)
	tr.proxy.signal(t, q.id(), "cancel")
	wait().wantRaised(t, "cancelled")
	tr.proxy.wantOutcome(t, q.id(), "cancelled")
	tr.provider.wantHangUp(t, q)
	tr.proxied(t, q).wantRefused(t, http.StatusBadRequest, "cancelled")
}

func (tr *trial) deadline(t *testing.T) {
	q := tr.stalling().with("Finishline-Deadline", "1s")
	tr.proxied(t, q).want(t, answer{Text: halfGreeting, Ending: tr.form.LengthWord})
	tr.proxy.wantOutcome(t, q.id(), "incomplete deadline")
}

func (tr *trial) limit(t *testing.T, stream bool) {
	q := tr.question(greeting, stream).with("Finishline-Max-Iterations", "1")
	tr.proxied(t, q).want(t, answer{Text: wholeGreeting, Ending: tr.form.StopWord})
	tr.proxied(t, q).want(t, answer{Ending: tr.form.LengthWord})
	tr.proxy.wantOutcome(t, q.id(), "incomplete max_iterations")
	tr.provider.wantCalls(t, q, 1)
}
