package proxy

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	recovering = "recover: {attempts: 3, hold: calls, continue: true, lift_calls: true, check_calls: true, stop_loops: true}\n"
	firstHalf  = "Before you delete the backups, make "
	withTools  = `{"model":"m","stream":true,"max_tokens":500,"messages":[{"role":"user","content":"Hi"}],` +
		`"tools":[{"type":"function","function":{"name":"weather","parameters":{"properties":{"days":{"type":"integer"}}}}}]}`
)

// joined returns the values at a path in each event of a stream, one after another.
func (a *answer) joined(path string) (text string) {
	for line := range strings.Lines(a.text) {
		text += gjson.Get(strings.TrimPrefix(line, "data: "), path).String()
	}
	return text
}

func chunks(id string, choices ...string) fakellm.Script {
	script := fakellm.Script{ContentType: fakellm.SSE}
	for _, choice := range choices {
		data := `{"id":"` + id + `","choices":[{"index":0,` + choice + `}]}`
		if choice == "[DONE]" {
			data = choice
		}
		script.Parts = append(script.Parts, []byte("data: "+data+"\n\n"))
	}
	return script
}

func content(text string) string { return `"delta":{"content":` + fakellm.Quote(text) + `}` }

const (
	role = `"delta":{"role":"assistant"}`
	stop = `"delta":{},"finish_reason":"stop"`
)

func TestContinuationInChat(t *testing.T) {
	type testCase struct {
		first         []string
		later         []fakellm.Script
		text, actions string
		failure       string
	}
	half := []string{role, content(firstHalf)}
	goesOn := chunks("b", role, `"delta":{"reasoning":"hmm"}`, content(firstHalf[:25]), content(firstHalf[25:]+"a copy."), stop, "[DONE]")
	stray := chunks("b", role, content("Sure! Make a copy."), stop, "[DONE]")
	each(t, map[string]testCase{
		"a cut":                       {half, scripts(goesOn), firstHalf + "a copy.", `["continue"]`, ""},
		"a stray attempt":             {half, scripts(stray, goesOn), firstHalf + "a copy.", `["continue","continue"]`, ""},
		"an overload in between":      {half, scripts(failure(529, "x"), goesOn), firstHalf + "a copy.", `["continue","continue"]`, ""},
		"no attempt joins":            {half, scripts(stray), firstHalf, `["continue","continue"]`, "unjoined"},
		"a refused continuation":      {half, scripts(failure(400, "x")), firstHalf, `["continue"]`, "cut"},
		"a model that will not go on": {half, scripts(chunks("b", role, `"delta":{"refusal":"No."}`, stop, "[DONE]"), goesOn), firstHalf, `["continue"]`, "unjoined"},
		"nothing to add":              {half, scripts(chunks("b", content(firstHalf), stop, "[DONE]")), firstHalf, `["continue"]`, ""},
		"half of some markup":         {append(half[:2:2], content(`<tool_call>{"na`)), scripts(goesOn), firstHalf + "a copy.", `["continue"]`, ""},
		"signed reasoning has left":   {[]string{role, `"delta":{"reasoning_details":[{"signature":"s"}]}`, content(firstHalf)}, scripts(goesOn), firstHalf + "a copy.", `["continue"]`, ""},
		"only reasoning has left": {
			[]string{role, `"delta":{"reasoning_content":"so"}`, content("\n")}, scripts(stray), "Sure! Make a copy.", `["retry"]`, "",
		},
	}, func(t *testing.T, c testCase) {
		r := newRig(t, setup{config: recovering, scripts: slices.Concat(scripts(chunks("a", c.first...)), c.later)})
		a := r.post(chatPath, withTools, named)
		equal(t, "text", a.joined("choices.0.delta.content"), c.text)
		equal(t, "roles", a.joined("choices.0.delta.role"), "assistant")
		equal(t, "has the later id or reasoning", strings.Contains(a.text, `"id":"b"`) || strings.Contains(a.text, "hmm"), false)
		if c.failure == "" {
			equal(t, "reasons", a.want(http.StatusOK).joined("choices.0.finish_reason"), "stop")
		} else {
			a.wantCut("provider_error")
		}
		r.wantInvocation("a", "error.details.reason", c.failure, "messages.0.attempts.#.action", c.actions)
	})
}

func TestAContinuationIsBilledAndHasALowerCap(t *testing.T) {
	t.Parallel()
	rest := says(fakellm.Reply{Text: []string{"a copy."}, Usage: fakellm.Usage{Input: 1000, Output: 3}}, true)
	config := recovering + "providers: {p: {base_url: $URL, continuation: prefill}}\n"
	r := newRig(t, setup{config: config, scripts: scripts(chunks("a", role, content(firstHalf)), rest)})
	r.post(chatPath, withTools, named).want(http.StatusOK, "usage.completion_tokens", "3")
	equal(t, "the second request", gjson.GetBytes(r.received(1).Body, "[max_tokens,messages.1.content,continue_final_message]").Raw, `[491,"`+firstHalf+`",true]`)
	r.wantInvocation("a", "usage.output_tokens", "12", "usage.estimated", "true", "usage.model_calls", "1")
}

func TestAnInterruptDuringAContinuationKeepsTheText(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: recovering + "closing_text: Stopped.\n", scripts: scripts(chunks("a", role, content(firstHalf)), silence)})
	a := r.stream(named)
	r.received(1)
	r.steer("a", "interrupt", "")
	a.finish().want(http.StatusOK, "id", "a", "choices.0.finish_reason", "stop")
	equal(t, "text", a.joined("choices.0.delta.content"), firstHalf)
	r.wantInvocation("a", "stop_reason", "interrupted")
}

func TestAnAnthropicAnswerGoesOnInItsOpenBlock(t *testing.T) {
	t.Parallel()
	first := cutAfterFirstHalf(fakellm.Anthropic)
	rest := fakellm.Reply{Text: []string{firstHalf, "a copy."}, Call: toolCall.Call, Ending: "tool_use"}
	r := newRig(t, setup{config: recovering, scripts: scripts(first, fakellm.Anthropic.Script(rest, true))})
	a := r.post("/v1/messages", string(fakellm.Anthropic.Request("Hi", true))).want(http.StatusOK)
	equal(t, "text", a.joined("delta.text"), firstHalf+"a copy.")
	equal(t, "blocks opened", a.joined(`[@this].#(type=="content_block_start").index`), "01")
	equal(t, "blocks closed", a.joined(`[@this].#(type=="content_block_stop").index`), "01")
	equal(t, "arguments", a.joined("delta.partial_json"), `{"city":"Paris"}`)
}

func TestACapOrAFilterEndsAContinuationThatHasNotJoined(t *testing.T) {
	type testCase struct {
		form             *fakellm.Form
		word, text, path string
	}
	each(t, map[string]testCase{
		"chat, a cap":         {fakellm.Chat, "length", "choices.0.delta.content", "choices.0.finish_reason"},
		"chat, a filter":      {fakellm.Chat, "content_filter", "choices.0.delta.content", "choices.0.finish_reason"},
		"Anthropic, a cap":    {fakellm.Anthropic, "max_tokens", "delta.text", "delta.stop_reason"},
		"Anthropic, a filter": {fakellm.Anthropic, "refusal", "delta.text", "delta.stop_reason"},
	}, func(t *testing.T, c testCase) {
		ended := c.form.Script(fakellm.Reply{Text: []string{firstHalf[7:17]}, Ending: c.word}, true)
		r := newRig(t, setup{config: recovering, scripts: scripts(cutAfterFirstHalf(c.form), ended)})
		a := r.post("/p"+c.form.Path(true), string(c.form.Request("Hi", true))).want(http.StatusOK)
		equal(t, "text and reason", [2]string{a.joined(c.text), a.joined(c.path)}, [2]string{firstHalf, c.word})
		r.wantRequests(2)
	})
}

func cutAfterFirstHalf(form *fakellm.Form) fakellm.Script {
	script := form.Script(fakellm.Reply{Text: []string{firstHalf}}, true)
	script.Parts = script.Parts[:1+slices.IndexFunc(script.Parts, func(p []byte) bool { return strings.Contains(string(p), firstHalf) })]
	return script
}

func TestUnjoinedTextDoesNotLeaveBesideAnError(t *testing.T) {
	t.Parallel()
	failed := fakellm.Script{ContentType: fakellm.SSE, Parts: [][]byte{[]byte(
		`data: {"error":{"message":"Gone","code":502},"choices":[{"index":0,` + content("Sure! Another answer.") + `,"finish_reason":"error"}]}` + "\n\n",
	)}}
	r := newRig(t, setup{config: recovering, scripts: scripts(cutAfterFirstHalf(fakellm.Chat), failed)})
	a := r.chat(true).wantText(`"message":"Gone"`)
	equal(t, "text", a.joined("choices.0.delta.content"), firstHalf)
}

func TestAnAnswerUnderAGrammarIsNotCarriedOn(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: recovering, scripts: scripts(cutAfterFirstHalf(fakellm.Chat))})
	r.post(chatPath, strings.Replace(withTools, "{", `{"grammar":"root ::= .*",`, 1)).wantCut("provider_error")
	r.wantRequests(1)
}

func TestAnthropicTextKeepsItsEscapesOnceItHasJoined(t *testing.T) {
	t.Parallel()
	rest := fakellm.Anthropic.Script(fakellm.Reply{Text: []string{firstHalf + "a", "HIGH", "LOW"}}, true)
	for i, part := range rest.Parts {
		rest.Parts[i] = []byte(strings.NewReplacer("HIGH", `\ud83d`, "LOW", `\ude00`).Replace(string(part)))
	}
	r := newRig(t, setup{config: recovering, scripts: scripts(cutAfterFirstHalf(fakellm.Anthropic), rest)})
	r.post("/v1/messages", string(fakellm.Anthropic.Request("Hi", true))).want(http.StatusOK).wantText(`"\ud83d"`, `"\ude00"`)
}

func TestAStreamWithSeveralChoicesIsNotCarriedOn(t *testing.T) {
	both := chunks("a", content(firstHalf), content("Other")+`,"index":1`)
	inBoth(t, map[string]sameInBoth{
		"though the request asked for one": sameInBoth{scripts: scripts(both), outcome: "failed cut", broken: true}.recovering(),
	})
}

func TestAContinuationMayBeginWithTheCallAlsoAfterAFailedOne(t *testing.T) {
	const start = `"delta":{"tool_calls":[{"index":0,"id":"c","function":{"name":"weather","arguments":`
	call := chunks("b", start+`"{}"}}]}`, `"delta":{},"finish_reason":"tool_calls"`, "[DONE]")
	inBoth(t, map[string]sameInBoth{"an overload in between": sameInBoth{
		scripts: scripts(chunks("a", content(firstHalf), start+`"{"}}]}`), failure(529, "x"), call),
		outcome: "waiting", requests: 3, check: reads(firstHalf, "tool_calls"),
	}.recovering()})
}
