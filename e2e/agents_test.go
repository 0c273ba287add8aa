package e2e

import (
	"bytes"
	"net/http"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// agents are tool loops over chat completions.
var agents = []struct {
	name string
	open opener
	// ignoresStop is set for a loop that runs a call even if it ends in "stop".
	ignoresStop bool
}{
	{name: "go-openai", open: inGo(runChatAgent)},
	{name: "python-openai-raw", open: inPython("raw_agent")},
	{name: "python-openai-stream", open: inPython("helper_agent")},
	{name: "node-openai-raw", open: inNode("openai", "rawAgent")},
	{name: "node-openai-stream", open: inNode("openai", "helperAgent")},
	{name: "node-vercel", open: inNode("vercel", "agent"), ignoresStop: true},
}

func TestAgentsRunAToolThatTheyWouldSkip(t *testing.T) {
	provider := startProvider(t)
	proxy := startProxy(t, provider, "")
	finished := answer{Text: wholeGreeting, Ending: "stop", Call: wholeCall, Ran: 1}
	for _, agent := range agents {
		t.Run(agent.name, func(t *testing.T) {
			ask := agent.open(t)
			wholeAndStreamed(t, func(t *testing.T, stream bool) {
				for _, word := range []string{"stop", "end_turn", "tool_use"} {
					turn := func() question {
						return provider.question(stream, fakellm.Chat.Script(endingIn(word, weatherCall), stream), fakellm.Chat.Script(greeting, stream))
					}
					direct := answer{Ending: word}
					if word == "stop" && agent.ignoresStop {
						direct = finished
					}
					ask.at(t, provider.endpoint, turn()).want(t, direct)

					q := turn()
					ask.at(t, proxy.route(), q).want(t, finished)
					proxy.wantOutcome(t, q.id(), "completed end_turn")
					if calls := provider.received(q); len(calls) != 2 || !bytes.Contains(calls[1].Body, []byte("sunny")) {
						t.Errorf("after %q, the tool's result did not reach the provider", word)
					}
				}
			})
		})
	}
}

func TestAgentsNeverRunAHalfWrittenCall(t *testing.T) {
	provider := startProvider(t)
	proxy := startProxy(t, provider, "")
	script := fakellm.Chat.Script(weatherCall, true)
	script.Parts = script.Parts[:frameWith(script, "city")+1]
	stalled := script
	stalled.End = fakellm.Hang
	for _, agent := range agents {
		t.Run(agent.name, func(t *testing.T) {
			ask := agent.open(t)
			for cause, q := range map[string]question{
				"stopped before its end": provider.question(true, script),
				"deadline passed":        provider.question(true, stalled).with("Finishline-Deadline", "500ms"),
			} {
				got := ask.at(t, proxy.route(), q)
				got.wantRaised(t, cause)
				if got.Ran != 0 {
					t.Errorf("it ran %s", got.Call)
				}
				provider.wantCalls(t, q, 1)
			}
		})
	}
}

func TestConfigAloneStopsRunTools(t *testing.T) {
	const sdkLimit = 10 // runTools gives up by itself after this many calls
	provider := startProvider(t)
	proxy := startProxy(t, provider, "limits: {max_iterations: 3}")
	runTools := inNode("openai", "runTools")(t)
	wholeAndStreamed(t, func(t *testing.T, stream bool) {
		runaway := func() question {
			return provider.question(stream, fakellm.Chat.Script(endingIn("tool_calls", weatherCall), stream)).withoutID()
		}
		runTools.at(t, provider.endpoint, runaway()).want(t, answer{Ending: "tool_calls", Call: wholeCall, Ran: sdkLimit})

		q := runaway()
		got := runTools.at(t, proxy.route(), q)
		provider.wantCalls(t, q, 3)
		if got.Ran != 3 {
			t.Errorf("the tool ran %d times, want 3", got.Ran)
		}
		// The SDK raises at any length ending, a provider's too.
		const complaint = "the length limit was reached"
		got.wantRaised(t, complaint)
		capped := provider.question(stream, fakellm.Chat.Script(endingIn("length", greeting), stream))
		runTools.at(t, provider.endpoint, capped).wantRaised(t, complaint)
	})
}

func TestInterruptLetsABegunCallFinish(t *testing.T) {
	provider := startProvider(t)
	proxy := startProxy(t, provider, "")
	script := fakellm.Chat.Script(weatherCall, true)
	gate := make(chan struct{})
	script.Gates = map[int]<-chan struct{}{frameWith(script, "city") + 1: gate}
	q := provider.question(true, script)
	q.URL, q.transport = proxy.route().url, proxy.transport

	stream := openaiClient(q).Chat.Completions.NewStreaming(bounded(t), chatParams(q, chatOpening(q)))
	defer stream.Close()
	var arguments, ending string
	for stream.Next() {
		for _, choice := range stream.Current().Choices {
			ending += choice.FinishReason
			for _, call := range choice.Delta.ToolCalls {
				arguments += call.Function.Arguments
				if arguments == weatherCall.Call.Arguments[0] {
					proxy.signal(t, q.id(), "interrupt")
					close(gate)
				}
			}
		}
	}
	result{answer{Call: "weather" + arguments, Ending: ending}, stream.Err()}.want(t, answer{Call: wholeCall, Ending: "tool_calls"})
	proxy.wantOutcome(t, q.id(), "completed interrupted")
}

func TestPausedTurnRaises(t *testing.T) {
	provider := startProvider(t)
	proxy := startProxy(t, provider, "limits: {max_iterations: 2, on_budget_exhausted: pause}")
	for _, agent := range agents {
		t.Run(agent.name, func(t *testing.T) {
			q := provider.question(true, fakellm.Chat.Script(weatherCall, true))
			agent.open(t).at(t, proxy.route(), q).wantRefused(t, http.StatusPaymentRequired, "paused")
			proxy.wantOutcome(t, q.id(), "paused max_iterations")
			provider.wantCalls(t, q, 2)
		})
	}
}
