package proxy

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
)

const (
	unstored      = `{"model":"m","stream":true,"store":false,"input":"Hi"}`
	afterATool    = `{"model":"m","stream":true,"messages":[{"role":"user","content":[{"type":"tool_result"}]}]}`
	wholeSentence = firstHalf + "a copy."
)

// reasons returns a reply that thinks, and then says the text.
func reasons(id string, text ...string) fakellm.Reply {
	return fakellm.Reply{ID: id, Thought: []string{"Let me ", "think."}, Text: text}
}

func withCall(form *fakellm.Form, reply fakellm.Reply) fakellm.Script {
	reply.Call, reply.Ending = toolCall.Call, form.ToolWord
	return form.Script(reply, true)
}

// cutAfter ends a stream after its first frame that has this text.
func cutAfter(text string, script fakellm.Script) fakellm.Script {
	script.Parts = script.Parts[:1+slices.IndexFunc(script.Parts, func(p []byte) bool { return strings.Contains(string(p), text) })]
	return script
}

func (c sameInBoth) holdingReasoning() sameInBoth {
	c.config += "recover: {attempts: 3, hold: reasoning}\n"
	c.transport.Recover = normalize.Recovery{Attempts: 3, Hold: normalize.HoldReasoning}
	return c
}

// in makes the call one of this API, with the API's sample request unless it has its own.
func (c sameInBoth) in(form *fakellm.Form) sameInBoth {
	c.path = form.Path(true)
	if c.request == "" {
		c.request = string(form.Request("Hi", true))
	}
	return c
}

// has checks values of the stream's events, joined, and of the second request. Each path is followed by its value.
func has(inStream, inRequest []string) func(*testing.T, *answer, *rig) {
	return func(t *testing.T, a *answer, r *rig) {
		for pair := range slices.Chunk(inStream, 2) {
			equal(t, pair[0], a.joined(pair[0]), pair[1])
		}
		for pair := range slices.Chunk(inRequest, 2) {
			equal(t, "the second request's "+pair[0], gjson.GetBytes(r.received(1).Body, pair[0]).String(), pair[1])
		}
	}
}

func TestAnAnswerGoesOnAfterReasoning(t *testing.T) {
	const closing = `[@this].#(type=="response.completed").response.`
	cases := map[string]sameInBoth{}
	for form, check := range map[*fakellm.Form]func(*testing.T, *answer, *rig){
		fakellm.Anthropic: has([]string{"delta.text", wholeSentence, "delta.signature", "sig-a", "content_block.type", "thinkingtexttool_use"},
			[]string{"messages.1.content", `[{"type":"thinking","thinking":"Let me think.","signature":"sig-a"},{"type":"text","text":"` + firstHalf + `"}]`, "messages.2.role", "user"}),
		fakellm.Responses: has([]string{closing + "id", "a", closing + "output.#.id", `["rs_a","msg_1","rs_b","fc_1"]`, closing + "output.1.content.0.text", wholeSentence},
			[]string{"input.#.role", `["user","assistant","user"]`, "input.1", `{"type":"message","role":"assistant","content":"` + firstHalf + `"}`}),
		fakellm.Gemini: has([]string{"candidates.0.content.parts.0.text", "Let me think." + wholeSentence, "candidates.0.finishReason", "STOP", `[@this].#(responseId=="b")`, ""},
			[]string{"contents.#.role", `["user","model","user"]`, "contents.1.parts.0.text", firstHalf}),
		fakellm.Ollama: has([]string{"message.content", wholeSentence, "message.thinking", "Let me think.", "message.tool_calls.0.function.name", toolCall.Call.Name},
			[]string{"messages.#.role", `["user","assistant","user"]`}),
	} {
		c := sameInBoth{
			scripts: scripts(cutAfter(firstHalf, form.Script(reasons("a", firstHalf), true)), withCall(form, reasons("b", firstHalf[:9], firstHalf[9:]+"a copy."))),
			outcome: "waiting", requests: 2, check: check,
		}
		if form == fakellm.Responses {
			c.request = unstored
		}
		cases[form.Name] = c.in(form).recovering()
	}
	inBoth(t, cases)
}

func TestACutAroundSignedReasoning(t *testing.T) {
	form := fakellm.Anthropic
	first, second := withCall(form, reasons("a")), withCall(form, reasons("b"))
	empty := form.Script(reasons("a"), true)
	inBoth(t, map[string]sameInBoth{
		"in the call that follows it": sameInBoth{
			scripts: scripts(cutAfter("input_json_delta", first), second), outcome: "waiting", requests: 2,
			check: has([]string{"delta.signature", "sig-a", "content_block.type", "thinkingtool_use"}, []string{"messages.#", "1"}),
		}.in(form).recovering(),
		"inside it": sameInBoth{scripts: scripts(cutAfter("think.", first)), outcome: "failed cut", lost: "committed", broken: true}.in(form).recovering(),
		"inside it, while it is held": sameInBoth{
			scripts: scripts(cutAfter("think.", first), second), outcome: "waiting", requests: 2, check: passes(second),
		}.in(form).holdingReasoning(),
		"an empty turn":                sameInBoth{scripts: scripts(empty), outcome: "failed empty_output", lost: "committed", broken: true}.in(form).recovering(),
		"an empty turn after a tool":   sameInBoth{request: afterATool, scripts: scripts(empty), outcome: "failed empty_output", check: passes(empty)}.in(form).recovering(),
		"an empty turn, with no retry": sameInBoth{scripts: scripts(empty), outcome: "failed empty_output", check: passes(empty)}.in(form),
	})
}

func TestReasoningThatIsNeverSignedStopsNothing(t *testing.T) {
	cases := map[string]sameInBoth{}
	for _, form := range []*fakellm.Form{fakellm.Gemini, fakellm.GeminiArray, fakellm.Ollama} {
		good := form.Script(reasons("a", "Hello"), true)
		cases[form.Name] = sameInBoth{scripts: scripts(cutAfter("think.", good), good), outcome: endedWell, requests: 2, check: func(t *testing.T, a *answer, _ *rig) {
			equal(t, "answers", strings.Count(a.text, "Hello"), 1)
			equal(t, "is one JSON array", gjson.Valid(a.text), form == fakellm.GeminiArray)
		}}.in(form).recovering()
	}
	for name, thought := range map[string]string{
		"OpenRouter": `"delta":{"reasoning_details":[{"type":"reasoning.text","text":"so","format":"unknown"}]}`,
		"Mistral":    `"delta":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"so"}]}]}`,
	} {
		cases[name] = sameInBoth{
			scripts: scripts(chunks("a", role, thought), chunks("b", role, content("Hello"), stop, "[DONE]")), outcome: endedWell, requests: 2,
		}.recovering()
	}
	inBoth(t, cases)
}

func TestOnlyAResponseThatIsNotStoredIsPiecedTogether(t *testing.T) {
	form := fakellm.Responses
	both := scripts(cutAfterFirstHalf(form), form.Script(fakellm.Reply{Text: []string{wholeSentence}}, true))
	local := func(c sameInBoth) sameInBoth {
		c.config, c.transport.StoresNothing = "providers: {p: {base_url: $URL, preset: llama.cpp}}\n", true
		return c.in(form).recovering()
	}
	inBoth(t, map[string]sameInBoth{
		"by default":     sameInBoth{scripts: both, outcome: "failed cut", lost: "stored_state", broken: true}.in(form).recovering(),
		"a local server": local(sameInBoth{scripts: both, outcome: endedWell, requests: 2}),
		"one that has stored an earlier response": local(sameInBoth{
			request: `{"stream":true,"input":"Hi","previous_response_id":"r"}`, scripts: both, outcome: "failed cut", lost: "stored_state", broken: true,
		}),
	})
}

func TestAToolThatOnlyReads(t *testing.T) {
	const offers = `{"stream":true,"store":false,"input":"Hi","tools":[{"type":"web_search"}]}`
	form := fakellm.Responses
	goesOn := form.Script(fakellm.Reply{Text: []string{wholeSentence}}, true)
	searched := cutAfterFirstHalf(form)
	searched.Parts = slices.Insert(searched.Parts, 2, events(`{"type":"response.output_item.added","item":{"type":"web_search_call"}}`).Parts...)
	inBoth(t, map[string]sameInBoth{
		"is offered":   sameInBoth{request: offers, scripts: scripts(cutAfterFirstHalf(form), goesOn), outcome: endedWell, requests: 2}.in(form).recovering(),
		"has been run": sameInBoth{request: offers, scripts: scripts(searched), outcome: "failed cut", lost: "committed", broken: true}.in(form).recovering(),
	})
}

func TestAFailureWordIsACut(t *testing.T) {
	endsIn := func(word string) fakellm.Script {
		return chunks("a", role, content(firstHalf), `"delta":{},"finish_reason":"`+word+`"`, "[DONE]")
	}
	goesOn := chunks("b", content(wholeSentence), stop, "[DONE]")
	inBoth(t, map[string]sameInBoth{
		"network_error": sameInBoth{scripts: scripts(endsIn("network_error"), goesOn), outcome: endedWell, requests: 2, check: reads(wholeSentence, "stop")}.recovering(),
		"repetition": sameInBoth{
			scripts: scripts(endsIn("repetition")), outcome: "failed unrecognized_ending", lost: "not_retryable", check: reads(firstHalf, "repetition"),
		}.recovering(),
	})
}

func TestFirstOutput(t *testing.T) {
	good := chunks("b", role, content("Hello"), stop, "[DONE]")
	comments := chunks("a", role)
	comments.Parts, comments.Pause = append(comments.Parts, slices.Repeat([][]byte{[]byte(": busy\n\n")}, 500)...), 20*time.Millisecond
	slow := chunks("a", content("Hel"), content("lo"), stop)
	slow.Pause = 400 * time.Millisecond
	limited := func(c sameInBoth) sameInBoth {
		c.config, c.transport.Timeouts.FirstOutput = "providers: {p: {base_url: $URL, timeouts: {first_output: 300ms}}}\n", 300*time.Millisecond
		c.outcome, c.check = endedWell, reads("Hello", "stop")
		return c.recovering()
	}
	inBoth(t, map[string]sameInBoth{
		"only comments":            limited(sameInBoth{scripts: scripts(comments, good), requests: 2}),
		"no head":                  limited(sameInBoth{scripts: scripts(silence, good), requests: 2}),
		"a pause after the output": limited(sameInBoth{scripts: scripts(slow)}),
	})
}

func TestAFallbackGetsAndGivesNoSignedReasoning(t *testing.T) {
	const config = recovering + "providers: {p: {base_url: $URL, fallbacks: [q]}, q: {base_url: $URL}}\n"
	each(t, map[string]*fakellm.Form{"Anthropic": fakellm.Anthropic, "Responses": fakellm.Responses}, func(t *testing.T, form *fakellm.Form) {
		r := newRig(t, setup{config: config, scripts: scripts(cutAfter(firstHalf, form.Script(reasons("a", firstHalf), true)), withCall(form, reasons("b", wholeSentence)))})
		a := r.post("/p"+form.Path(true), strings.Replace(string(form.Request("Hi", true)), "{", `{"store":false,`, 1), named).want(http.StatusOK)
		equal(t, "the fallback gets a signature", strings.Contains(string(r.received(1).Body), "sig-"), false)
		equal(t, "the caller gets the fallback's", strings.Contains(a.text, "sig-b"), false)
		r.wantInvocation("a", "status", "waiting", "messages.0.provider", "q")
	})
}

func TestTooLongAPromptIsNotHiddenByAFallbacksFailure(t *testing.T) {
	const config = "recover: {attempts: 2}\nproviders: {p: {base_url: $URL, fallbacks: [q]}, q: {base_url: $URL}}\n"
	tooLong := failure(http.StatusBadRequest, "context_length_exceeded")
	r := newRig(t, setup{config: config, scripts: scripts(tooLong, failure(http.StatusServiceUnavailable, "busy"))})
	r.post("/p"+chatPath, withTools, named).wantBody(http.StatusBadRequest, bodyOf(tooLong))
	r.wantInvocation("a", "error.code", "context_window_exceeded", "messages.0.not_recovered", "attempts_spent")
}

func TestAnEarlierStreamThatStandsIsEndedFromWhatItSent(t *testing.T) {
	const config = "recover: {attempts: 2}\nproviders: {p: {base_url: $URL, fallbacks: [q]}, q: {base_url: $URL}}\n"
	const item = `{"type":"reasoning","id":"r"}`
	first := events(`{"type":"response.created","response":{"id":"a"}}`, `{"type":"response.output_item.done","item":`+item+`}`,
		`{"type":"response.completed","response":{"id":"a","status":"completed","output":[]}}`)
	r := newRig(t, setup{config: config, scripts: scripts(first, events(`{"type":"error","error":{"type":"invalid_request_error","message":"no"}}`))})
	a := r.post("/p/v1/responses", unstored).want(http.StatusOK)
	equal(t, "the closing event's output", a.joined("response.output"), "["+item+"]")
}

func TestAJoinThatWouldBeInvalidAsHistory(t *testing.T) {
	anthropic, responses := fakellm.Anthropic, fakellm.Responses
	inCall := func(form *fakellm.Form) fakellm.Script {
		return cutAfter("Par", withCall(form, reasons("a", firstHalf)))
	}
	spaceThenCall := func(form *fakellm.Form) fakellm.Script { return withCall(form, reasons("b", firstHalf, "\n\n")) }
	thenThinks := cutAfter("content_block_stop", anthropic.Script(fakellm.Reply{Text: []string{firstHalf}}, true))
	thenThinks.Parts = append(thenThinks.Parts, events(`{"type":"content_block_start","index":1,"content_block":{"type":"redacted_thinking","data":"x"}}`,
		`{"type":"content_block_stop","index":1}`).Parts...)
	shortDeltas := responses.Script(fakellm.Reply{Text: []string{firstHalf, "lost"}}, true)
	shortDeltas.Parts = slices.DeleteFunc(shortDeltas.Parts, func(p []byte) bool { return strings.Contains(string(p), `"delta":"lost"`) })
	halfAThought := `"delta":{"reasoning_details":[{"text":"so","format":"anthropic-claude-v1"}]}`
	inBoth(t, map[string]sameInBoth{
		"a block of white space": sameInBoth{
			scripts: scripts(inCall(anthropic), spaceThenCall(anthropic)), outcome: "waiting", requests: 2,
			check: has([]string{"content_block.type", "thinkingtexttool_use"}, nil),
		}.in(anthropic).recovering(),
		"a message of white space": sameInBoth{
			request: unstored, scripts: scripts(inCall(responses), spaceThenCall(responses)), outcome: "waiting", requests: 2,
			check: has([]string{`[@this].#(type=="response.completed").response.output.#.type`, `["reasoning","message","reasoning","function_call"]`}, nil),
		}.in(responses).recovering(),
		"thinking at the end": sameInBoth{
			scripts: scripts(thenThinks, anthropic.Script(reasons("b", firstHalf), true)), outcome: "failed unjoined", requests: 3, broken: true,
		}.in(anthropic).recovering(),
		"text that is only in the closing events": sameInBoth{
			request: unstored, scripts: scripts(cutAfterFirstHalf(responses), shortDeltas), outcome: "failed unjoined", requests: 3, broken: true,
		}.in(responses).recovering(),
		"half a thought after text": sameInBoth{
			scripts: scripts(chunks("a", content(firstHalf), halfAThought)), outcome: "failed cut", lost: "committed", broken: true,
		}.recovering(),
		"a stored response that is cut in its reasoning": sameInBoth{
			scripts: scripts(cutAfter("think.", responses.Script(reasons("a"), true))), outcome: "failed cut", lost: "committed", broken: true,
		}.in(responses).recovering(),
	})
}
