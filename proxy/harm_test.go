package proxy

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
	"github.com/finishline/finishline/transport"
)

const (
	wholeAnswer = firstHalf + "a copy."
	halfCall    = `"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"weather","arguments":"{\"da"}}]}`
	wholeCall   = `"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"weather","arguments":"{}"}}]}`
	callsTools  = `"delta":{},"finish_reason":"tool_calls"`
	leak        = `<tool_call>{"name":"weather","arguments":{}}</tool_call>`
)

var (
	cutInText = chunks("a", role, content(firstHalf))
	finishes  = answers("b", content(wholeAnswer))
)

// answers returns a chat stream that has these choices between a role and a stop.
func answers(id string, choices ...string) fakellm.Script {
	return chunks(id, slices.Concat([]string{role}, choices, []string{stop, "[DONE]"})...)
}

// withMember returns the usual request with one more member, or with other messages.
func withMember(member string) string { return withTools[:len(withTools)-1] + "," + member + "}" }

func TestAStreamWithNoReason(t *testing.T) {
	half, all := chunks("a", role, content(firstHalf), "[DONE]"), chunks("a", role, content(wholeAnswer), "[DONE]")
	stray := answers("b", content("Sure! Make a copy."))
	inBoth(t, map[string]sameInBoth{
		"passes as a cut": {scripts: scripts(half), outcome: "failed cut", check: passes(half)},
		"is a stop with infer": {
			config: "providers: {p: {base_url: $URL, missing_reason: infer}}\n", transport: transport.Transport{InferMissing: true},
			scripts: scripts(half), outcome: endedWell, check: reads(firstHalf, "stop"),
		},
		"is carried on":            sameInBoth{scripts: scripts(half, finishes), outcome: endedWell, requests: 2, check: reads(wholeAnswer, "stop")}.recovering(),
		"is whole if none is due":  sameInBoth{scripts: scripts(all), outcome: endedWell, requests: 2, check: reads(wholeAnswer, "stop")}.recovering(),
		"stands if none joins":     sameInBoth{scripts: scripts(half, stray), outcome: "failed cut", requests: 3, check: passes(half)}.recovering(),
		"stands through an outage": sameInBoth{scripts: scripts(half, failure(503, "x")), outcome: "failed cut", requests: 3, check: passes(half)}.holdingAll(),
		"does not stand once more has left": sameInBoth{
			scripts: scripts(half, chunks("b", content(firstHalf+"a")), stray), outcome: "failed unjoined", requests: 3, broken: true,
		}.recovering(),
		"proves nothing after a real cut": sameInBoth{scripts: scripts(cutInText, half), outcome: "failed empty_output", requests: 3, broken: true}.recovering(),
		"is an error while a call is owed": sameInBoth{
			scripts: scripts(chunks("a", role, content(firstHalf), halfCall), all, failure(503, "x")), outcome: "failed provider_error", requests: 3, broken: true,
		}.recovering(),
		"gives way to a filter": sameInBoth{
			scripts: scripts(half, chunks("b", `"delta":{},"finish_reason":"content_filter"`, "[DONE]")), outcome: "failed content_filter", requests: 2,
		}.recovering(),
		"has its leaked call lifted": sameInBoth{scripts: scripts(chunks("a", role, content(leak), "[DONE]")), outcome: "waiting", check: reads("", "tool_calls")}.recovering(),
	})
}

func TestTheLogNamesTheSettingForAProviderThatGivesNoReason(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(chunks("a", role, content(firstHalf), "[DONE]"))})
	r.chat(true)
	equal(t, "names it", strings.Contains(r.logLines("call failed")[0].Get("hint").Str, "missing_reason: infer"), true)
}

func TestATornEvent(t *testing.T) {
	cases := map[string]sameInBoth{}
	for name, torn := range map[string]string{"cut short": `"delta":{"content":"su`, "a hole": `"delta":{"content":"a" "b"}`, "an escape": `"delta":{"content":"\u12"}`} {
		script := answers("a", content(firstHalf[:9]), content(firstHalf[9:]), torn, content("a copy."))
		maps.Copy(cases, map[string]sameInBoth{
			name + " passes":        {scripts: scripts(script), outcome: "failed malformed", check: passes(script)},
			name + " is carried on": sameInBoth{scripts: scripts(script, finishes), outcome: endedWell, requests: 2, check: reads(wholeAnswer, "stop")}.recovering(),
			name + " is cut under strict": {
				config: "providers: {p: {base_url: $URL, strict: true}}\n", transport: transport.Transport{Strict: true},
				scripts: scripts(script), outcome: "failed malformed", broken: true, check: reads(firstHalf, ""),
			},
		})
	}
	inBoth(t, cases)
}

func TestACutHasTheShapeThatItsCallerRetries(t *testing.T) {
	gemini := fakellm.Gemini.Script(hello, true)
	gemini = stopsAfter(gemini, 1, fakellm.FIN)
	inBoth(t, map[string]sameInBoth{
		"an SDK":    {scripts: scripts(cutInText), outcome: "failed cut", broken: true, check: func(_ *testing.T, a *answer, _ *rig) { a.wantCut("provider_error") }},
		"Qwen Code": {agent: "QwenCode/0.24.4 (linux; x64)", scripts: scripts(stopsAfter(cutInText, 2, fakellm.FIN)), outcome: "failed cut", check: passes(cutInText)},
		"Gemini CLI": {
			agent: "GeminiCLI-tui/0.72.0", path: fakellm.Gemini.Path(true), request: `{"contents":[]}`, scripts: scripts(gemini), outcome: "failed cut",
			check: func(t *testing.T, a *answer, _ *rig) {
				equal(t, "the bare error's code", gjson.Get(strings.TrimPrefix(a.text, bodyOf(gemini)), "@valid.error.code").Int(), 502)
			},
		},
	})
}

func TestWhenAttemptsRunOut(t *testing.T) {
	const afterTool = `"messages":[{"role":"user","content":"Hi"},{"role":"tool","content":"sent"},{"role":"system","content":"Be brief."}]`
	wait := jsonBody(`{"error":{"code":429,"details":[{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"31s"}]}}`)
	wait.Status = http.StatusTooManyRequests
	inBoth(t, map[string]sameInBoth{
		"the caller may still retry": sameInBoth{
			scripts: scripts(failure(503, "x")), outcome: "failed provider_error", requests: 3,
			check: func(t *testing.T, a *answer, _ *rig) { equal(t, "advice", a.Header.Get(headerShouldRetry), "") },
		}.recovering(),
		"an empty turn has them all":       sameInBoth{scripts: scripts(answers("a")), outcome: "failed empty_output", requests: 3}.recovering(),
		"but only two after a tool result": sameInBoth{request: withMember(afterTool), scripts: scripts(answers("a")), outcome: "failed empty_output", requests: 2}.recovering(),
		"a long wait in the body is heard": sameInBoth{scripts: scripts(wait), outcome: "failed provider_error"}.recovering(),
		"an unreadable body has one":       sameInBoth{request: `{"tools":[{"type":"mcp"}],}`, scripts: scripts(failure(500, "x")), outcome: "failed provider_error"}.recovering(),
	})
}

func TestMarkupThatIsNoLeak(t *testing.T) {
	shown := func(role, text string) string {
		return withMember(`"messages":[{"role":"` + role + `","content":` + fakellm.Quote(text) + `},{"role":"user","content":"Go"}]`)
	}
	const bare = `{"name":"weather","arguments":{}}`
	cases := map[string]sameInBoth{}
	for name, c := range map[string]struct {
		request string
		said    []string
	}{
		"from a tool result":      {shown("tool", "notes\n"+leak), []string{content(leak)}},
		"bare JSON from a tool":   {shown("tool", bare), []string{content(bare)}},
		"from a user":             {shown("user", "[TOOL_CALLS]"), []string{content(leak)}},
		"in a block quote":        {"", []string{content("It says:\n> " + leak)}},
		"quoted in a list":        {"", []string{content("1. > " + leak)}},
		"on a quote's next line":  {"", []string{content("> It says\n" + leak)}},
		"indented":                {"", []string{content("Like so:\n\n  "), content("  " + leak)}},
		"beside a refusal":        {"", []string{content(leak), `"delta":{"refusal":"No."}`}},
		"only others are allowed": {withMember(`"tool_choice":{"type":"allowed_tools","allowed_tools":{"tools":[{"function":{"name":"rm"}}]}}`), []string{content(leak)}},
	} {
		script := answers("a", c.said...)
		cases[name] = sameInBoth{request: c.request, scripts: scripts(script), outcome: endedWell, check: passes(script)}
		cases[name+", recovering"] = cases[name].recovering()
	}
	forced := answers("a", content(leak))
	cases["another tool is forced"] = sameInBoth{
		request: withMember(`"tool_choice":{"type":"function","function":{"name":"rm"}}`), scripts: scripts(forced), outcome: "failed missing_tool_call", check: passes(forced),
	}
	for _, role := range []string{"system", "assistant"} {
		cases["but markup from the "+role+" is no quotation"] = sameInBoth{request: shown(role, leak), scripts: scripts(answers("a", content(leak))), outcome: "waiting"}.recovering()
	}
	inBoth(t, cases)
}

func TestAJoinLosesNothing(t *testing.T) {
	asked := func(n int, path, want string) func(*testing.T, *answer, *rig) {
		return func(t *testing.T, _ *answer, r *rig) {
			equal(t, path, gjson.GetBytes(r.received(n).Body, path).Raw, want)
		}
	}
	const seal = `"delta":{"reasoning_details":[{"type":"reasoning.text","text":"hmm"},{"type":"reasoning.encrypted","data":"SEALED"}]}`
	const high, low = `"delta":{"content":"Smile \ud83d"}`, `"delta":{"content":"\ude00"}`
	inBoth(t, map[string]sameInBoth{
		"a short overlap": sameInBoth{
			scripts: scripts(cutInText, answers("b", content(wholeAnswer[10:]))), outcome: "failed unjoined", requests: 3, broken: true,
		}.recovering(),
		"a doubtful prefill is asked again": sameInBoth{
			scripts: scripts(chunks("a", role, content("1")), answers("b", content("1.5 mg")), answers("c", content("11.5 mg"))),
			outcome: endedWell, requests: 3, check: reads("11.5 mg", "stop"),
		}.prefilling(),
		"a prefill that gives only reasoning": sameInBoth{
			scripts: scripts(cutInText, answers("b", `"delta":{"reasoning":"a copy."}`), finishes),
			outcome: endedWell, requests: 3, check: asked(2, "messages.2.role", `"user"`),
		}.prefilling(),
		"a server that trims its prefill": sameInBoth{
			scripts: scripts(cutInText, answers("b", content(" a copy."))), outcome: endedWell, requests: 2, check: reads(wholeAnswer, "stop"),
		}.prefilling(),
		"a call that had begun is owed": sameInBoth{
			scripts: scripts(chunks("a", role, content(firstHalf), halfCall), finishes, answers("c", content(wholeAnswer))),
			outcome: "failed missing_tool_call", requests: 3, broken: true, check: reads(wholeAnswer, ""),
		}.recovering(),
		"and one that was announced": sameInBoth{
			scripts: scripts(chunks("a", role, content(firstHalf), callsTools, "[DONE]"), answers("b", content(firstHalf)), answers("c", wholeCall)),
			outcome: "waiting", requests: 3, check: reads(firstHalf, "tool_calls"),
		}.recovering(),
		"a signature comes with its call": sameInBoth{
			scripts: scripts(cutInText, answers("b", seal, content(wholeAnswer), wholeCall)), outcome: "waiting", requests: 2,
			check: func(t *testing.T, a *answer, _ *rig) {
				equal(t, "details", a.joined("choices.0.delta.reasoning_details"), `[{"type":"reasoning.encrypted","data":"SEALED"}]`)
			},
		}.recovering(),
		"a mapped word ends it": sameInBoth{
			config: "providers: {p: {base_url: $URL, reasons: {blocked: content_filter}}}\n", transport: transport.Transport{Reasons: map[string]normalize.Class{"blocked": normalize.ContentFilter}},
			scripts: scripts(cutInText, chunks("b", `"delta":{},"finish_reason":"blocked"`, "[DONE]")), outcome: "failed content_filter", requests: 2,
		}.recovering(),
		"a split character is repeated whole": sameInBoth{
			scripts: scripts(chunks("a", role, high, low), answers("b", content("Smile 😀!"))), outcome: endedWell, requests: 2, check: asked(1, "messages.1.content", `"Smile 😀"`),
		}.recovering(),
		"a cut inside a character": sameInBoth{
			scripts: scripts(chunks("a", role, high), answers("b", content("Smile 😀!"))), outcome: endedWell, requests: 2,
			check: func(_ *testing.T, a *answer, _ *rig) { a.wantText(`\ud83d"`, `"\ude00!"`) },
		}.prefilling(),
		"a split character is lifted whole": sameInBoth{
			scripts: scripts(answers("a", `"delta":{"content":"<tool_call>weather<arg_key>a</arg_key><arg_value>\ud83d"}`, low, content("</arg_value></tool_call>"))),
			outcome: "waiting", check: func(_ *testing.T, a *answer, _ *rig) { a.wantText(`{\"a\":\"😀\"}`) },
		}.recovering(),
		"a least output falls with the cap": sameInBoth{
			request: withMember(`"min_tokens":495`), scripts: scripts(cutInText, finishes), outcome: endedWell, requests: 2, check: asked(1, "[max_tokens,min_tokens]", "[491,486]"),
		}.recovering(),
		"a cap under llama.cpp's name": sameInBoth{
			request: `{"stream":true,"n_predict":100,"messages":[{"role":"user","content":"Hi"}]}`, scripts: scripts(cutInText, finishes),
			outcome: endedWell, requests: 2, check: asked(1, "[n_predict,messages.#]", "[91,3]"),
		}.recovering(),
	})
}

func TestAnthropicsOwnResumptionAndFallbackPass(t *testing.T) {
	const request = `{"stream":true,"resumption":{"type":"enabled"},"messages":[{"role":"user","content":"Hi"}]}`
	after := func(rest ...string) fakellm.Script {
		return events(slices.Concat([]string{
			`{"type":"message_start","message":{"id":"m"}}`,
			`{"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"t","name":"f","input":{}}}`,
			`{"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"a"}}`,
			`{"type":"content_block_stop","index":0,"incomplete":true}`,
		}, rest, []string{`{"type":"message_stop"}`})...)
	}
	paused := after(`{"type":"message_delta","delta":{"stop_reason":"max_tokens","stop_details":{"resumption":{"token":"T"}}}}`)
	moved := after(`{"type":"content_block_start","index":1,"content_block":{"type":"fallback"}}`, `{"type":"content_block_stop","index":1}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`)
	inBoth(t, map[string]sameInBoth{
		"a token":                sameInBoth{path: "/v1/messages", request: request, scripts: scripts(paused), outcome: "waiting", check: passes(paused)}.recovering(),
		"a fallback":             {path: "/v1/messages", request: request, scripts: scripts(moved), outcome: endedWell, check: passes(moved)},
		"a fallback, recovering": sameInBoth{path: "/v1/messages", request: request, scripts: scripts(moved), outcome: endedWell, check: passes(moved)}.recovering(),
		"a cut is not continued": sameInBoth{path: "/v1/messages", request: request, scripts: scripts(cutAfterFirstHalf(fakellm.Anthropic)), outcome: "failed cut", broken: true}.recovering(),
	})
}

func TestSmallFaultsOfAnEnding(t *testing.T) {
	late := fakellm.Script{ContentType: fakellm.SSE, Pauses: map[int]time.Duration{1: 400 * time.Millisecond}, Parts: [][]byte{
		[]byte(`data: {"id":"a","choices":[{"index":0,` + content("Hi") + `,"finish_reason":"stop"}],"usage":{"completion_tokens":7}}` + "\n\n"), []byte("data: [DONE]\n\n"),
	}}
	inBoth(t, map[string]sameInBoth{
		"blank arguments": {scripts: scripts(answers("a", strings.Replace(wholeCall, "{}", " ", 1))), outcome: "waiting"},
		"usage stands once, and last": {scripts: scripts(late), outcome: endedWell, check: func(t *testing.T, a *answer, _ *rig) {
			equal(t, "reasons and usage", a.joined("[choices.0.finish_reason,usage.completion_tokens]"), `[null][]["stop",7][][][]`)
		}},
		"Perplexity's agent": {path: "/v1/agent", scripts: scripts(cutAfterFirstHalf(fakellm.Responses)), outcome: "failed cut", broken: true},
	})
}

func TestACutIsEstimatedInEveryAPI(t *testing.T) {
	inEachForm(t, func(t *testing.T, form *fakellm.Form) {
		reply := fakellm.Reply{Text: []string{strings.Repeat("word ", 400), "end"}}
		r := newRig(t, setup{scripts: scripts(stopsAfter(form.Script(reply, true), form.Stream(reply).Ending, fakellm.FIN))})
		r.openForm(form, true, asX).finish()
		usage := gjson.Get(r.get(controlPrefix+"x").text, "usage")
		equal(t, "estimated "+usage.Raw, usage.Get("estimated").Bool() && usage.Get("output_tokens").Int() >= 500, true)
	})
}

func TestEachOfAnthropicsIterationsHasItsOwnPrice(t *testing.T) {
	t.Parallel()
	body := jsonBody(`{"type":"message","content":[{"type":"text","text":"Hi"}],"stop_reason":"end_turn","usage":{"output_tokens":10,"iterations":[` +
		`{"type":"message","output_tokens":10},{"type":"advisor_message","model":"dear","output_tokens":100},{"model":"unpriced","output_tokens":5}]}}`)
	r := newRig(t, setup{config: "prices: {m: {input: 0, output: 1000}, dear: {input: 0, output: 20000}}\n", scripts: scripts(body)})
	r.post("/v1/messages", `{"model":"m"}`, asX).want(http.StatusOK)
	r.wantInvocation("x", "usage.estimated_cost_usd", "2.015", "usage.output_tokens", "115")
}
