package proxy

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

const beat = 40 * time.Millisecond

// slowly returns a script of a long answer that takes many heartbeats.
func slowly(form *fakellm.Form, id string) fakellm.Script {
	script := form.Script(fakellm.Reply{ID: id, Text: slices.Repeat([]string{"word "}, 40)}, true)
	script.Pause = beat / 4
	return script
}

func TestHeldOutputShowsAsSignsOfLife(t *testing.T) {
	signs := map[string]string{
		"chat": `"delta":{},"finish_reason":null`, "completions": `"text":"","finish_reason":null`, "responses": "event: keepalive", "anthropic": "event: ping",
		"gemini": "\r\n\r\n\r\n\r\n", "gemini_array": "\r\n\r\n\r\n\r\n", "gemini_interactions": "event: interaction.status_update",
		"cohere": "event: debug", "bedrock": "ping", "ollama": `"response":"","done":false`,
	}
	cases := map[string]sameInBoth{}
	for _, form := range fakellm.Forms {
		script := slowly(form, "a")
		cases[form.Name] = sameInBoth{
			path: form.Path(true), request: string(form.Request("Hi", true)), scripts: scripts(script), outcome: endedWell,
			check: func(t *testing.T, a *answer, _ *rig) {
				beforeText, _, _ := strings.Cut(a.text, "word")
				equal(t, "signs of life in "+beforeText, strings.Count(beforeText, signs[form.Name]) >= 2 && signs[form.Name] != "", true)
				reader := newRig(t, setup{scripts: scripts(fakellm.Script{ContentType: form.StreamType, Parts: [][]byte{[]byte(a.text)}})})
				reader.openForm(form, true, asX).finish().wantBody(200, a.text)
				reader.wantInvocation("x", "status", "completed")
			},
		}.holdingAll().withHeartbeat(beat)
	}
	inBoth(t, cases)
}

func TestALaterAttemptsOpeningIsDropped(t *testing.T) {
	lateCut := func(form *fakellm.Form) []fakellm.Script {
		return scripts(stopsAfter(slowly(form, "first"), 30, fakellm.FIN), form.Script(fakellm.Reply{ID: "second", Text: []string{"Hello"}}, true))
	}
	cases := map[string]sameInBoth{}
	for form, opening := range map[*fakellm.Form]string{
		fakellm.Chat: `"role"`, fakellm.Anthropic: "event: message_start", fakellm.Responses: "event: response.created",
		fakellm.Cohere: "event: message-start", fakellm.Bedrock: "messageStart", fakellm.Interactions: "event: interaction.created",
	} {
		cases[form.Name] = sameInBoth{
			path: form.Path(true), request: string(form.Request("Hi", true)), scripts: lateCut(form), outcome: endedWell, requests: 2,
			check: func(t *testing.T, a *answer, _ *rig) {
				equal(t, "openings and words", [3]int{strings.Count(a.text, opening), strings.Count(a.text, "word"), min(strings.Count(a.text, "Hello"), 1)}, [3]int{1, 0, 1})
			},
		}.holdingAll().withHeartbeat(beat)
	}
	array := lateCut(fakellm.GeminiArray)
	array[0].Parts[0] = []byte(`[{"usageMetadata":{"promptTokenCount":1}}`)
	cases["a JSON array"] = sameInBoth{
		path: fakellm.GeminiArray.Path(true), request: "{}", scripts: array, outcome: endedWell, requests: 2,
		check: func(t *testing.T, a *answer, _ *rig) { equal(t, "JSON: "+a.text, json.Valid([]byte(a.text)), true) },
	}.holdingAll().withHeartbeat(beat)
	cases["a stream that may be whole keeps its own"] = sameInBoth{
		scripts: scripts(chunks("a", role, content("Hi"), "[DONE]"), lateCut(fakellm.Chat)[0], failure(503, "x")), outcome: "failed cut", requests: 3,
		check: func(t *testing.T, a *answer, _ *rig) {
			equal(t, "role and text", a.joined("choices.0.delta.role")+a.joined("choices.0.delta.content"), "assistantHi")
		},
	}.holdingAll().withHeartbeat(beat)
	for store, id := range map[string]string{"true": "second", "false": "first"} {
		cases["the closing id with store "+store] = sameInBoth{
			path: "/v1/responses", request: `{"stream":true,"store":` + store + `}`, scripts: lateCut(fakellm.Responses), outcome: endedWell, requests: 2,
			check: func(t *testing.T, a *answer, _ *rig) { equal(t, "id", a.json("response.id"), id) },
		}.holdingAll().withHeartbeat(beat)
	}
	inBoth(t, cases)
}

func TestASilentProviderGetsNoEventInvented(t *testing.T) {
	script := answers("a", halfCall, strings.NewReplacer(`{\"da`, `ys\":1}`, `"id":"c",`, "", `"name":"weather",`, "").Replace(halfCall))
	script.Pauses = map[int]time.Duration{2: 10 * beat}
	inBoth(t, map[string]sameInBoth{
		"in a held call": sameInBoth{scripts: scripts(script), outcome: "waiting", check: func(t *testing.T, a *answer, _ *rig) {
			events := strings.Count(a.text, `"delta":{},"finish_reason":null`)
			equal(t, "comments, and hardly an event, in "+a.text, strings.Contains(a.text, ": ping") && events <= 2, true)
		}}.recovering().withHeartbeat(beat),
	})
}

func TestAKeepAliveAheadOfTheFirstChunkTakesItsRole(t *testing.T) {
	first := strings.Replace(wholeCall, `{"tool_calls"`, `{"role":"assistant","tool_calls"`, 1)
	script := chunks("a", slices.Concat([]string{first}, slices.Repeat([]string{content("")}, 30), []string{callsTools, "[DONE]"})...)
	script.Pause = beat / 4
	inBoth(t, map[string]sameInBoth{"chat": sameInBoth{scripts: scripts(script), outcome: "waiting", check: func(t *testing.T, a *answer, _ *rig) {
		equal(t, "roles", a.joined("choices.0.delta.role"), "assistant")
		equal(t, "the role is first", strings.Index(a.text, "assistant") < strings.Index(a.text, "weather"), true)
		equal(t, "a chunk has no choice", strings.Contains(a.text, `"choices":[]`), false)
	}}.recovering().withHeartbeat(beat)})
}
