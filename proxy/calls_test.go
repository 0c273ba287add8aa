package proxy

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

const daysSchema = `{"type":"object","properties":{"days":{"type":"integer"}},"required":["days"]}`

// offers has the members with which each API that checks calls offers the tool "weather".
var offers = map[*fakellm.Form]string{
	fakellm.Chat:      `"tools":[{"type":"function","function":{"name":"weather","parameters":` + daysSchema + `}}]`,
	fakellm.Ollama:    `"tools":[{"type":"function","function":{"name":"weather","parameters":` + daysSchema + `}}]`,
	fakellm.Responses: `"store":false,"tools":[{"type":"function","name":"weather","parameters":` + daysSchema + `}]`,
	fakellm.Anthropic: `"tools":[{"name":"weather","input_schema":` + daysSchema + `}]`,
}

// offering is a call in one API, whole or streamed.
type offering struct {
	form   *fakellm.Form
	stream bool
}

func (o offering) request(members ...string) string {
	body := string(o.form.Request("Hi", o.stream))
	if offer := offers[o.form]; offer != "" {
		members = append(members, offer)
	}
	return strings.Join(append([]string{body[:len(body)-1]}, members...), ",") + "}"
}

func (o offering) calls(reply fakellm.Reply, name string, arguments ...string) fakellm.Script {
	reply.Call, reply.Ending, reply.Usage = &fakellm.Call{Name: name, Arguments: arguments}, o.form.ToolWord, fakellm.Usage{Input: 9, Output: 9}
	return o.form.Script(reply, o.stream)
}

// inEach runs the cases in each of the APIs, whole and streamed.
func inEach(t *testing.T, forms []*fakellm.Form, casesOf func(o offering) map[string]sameInBoth) {
	all := map[string]sameInBoth{}
	for _, form := range forms {
		for _, o := range []offering{{form, false}, {form, true}} {
			for name, c := range casesOf(o) {
				if c.request == "" {
					c.request = o.request()
				}
				c.path = form.Path(o.stream)
				all[fmt.Sprint(form.Name, " stream=", o.stream, " ", name)] = c
			}
		}
	}
	inBoth(t, all)
}

var checkedForms = []*fakellm.Form{fakellm.Chat, fakellm.Responses, fakellm.Anthropic, fakellm.Ollama}

func TestCallsAreMendedOrCorrected(t *testing.T) {
	inEach(t, checkedForms, func(o offering) map[string]sameInBoth {
		var bare fakellm.Reply
		right, unknown, invalid := o.calls(bare, "weather", `{"days":3}`), o.calls(bare, "forecast", `{"days":3}`), o.calls(bare, "weather", `{"days":"few"}`)
		corrected := func(told string) func(*testing.T, *answer, *rig) {
			return func(t *testing.T, a *answer, r *rig) {
				equal(t, "has the wrong call", strings.Contains(a.text, "forecast") || strings.Contains(a.text, "few"), false)
				equal(t, "has the right one", strings.Contains(strings.ReplaceAll(a.text, `\`, ""), `{"days":3}`), true)
				equal(t, "the model is told", strings.Contains(string(r.received(1).Body), told), true)
			}
		}
		return map[string]sameInBoth{
			"right":          sameInBoth{scripts: scripts(right), outcome: "waiting", check: passes(right)}.recovering(),
			"by default":     {scripts: scripts(unknown), outcome: "waiting", check: passes(unknown)},
			"a stray token":  sameInBoth{scripts: scripts(o.calls(bare, "weather<|channel|>x", `{"days":3}`)), outcome: "waiting", check: passes(right)}.recovering(),
			"in a string":    sameInBoth{scripts: scripts(o.calls(bare, "weather", `{"days":"3"}`)), outcome: "waiting", check: passes(right)}.recovering(),
			"unknown":        sameInBoth{scripts: scripts(unknown, right), outcome: "waiting", requests: 2, check: corrected("The tools are: weather")}.recovering(),
			"invalid":        sameInBoth{scripts: scripts(invalid, right), outcome: "waiting", requests: 2, check: corrected("/days")}.recovering(),
			"never better":   sameInBoth{scripts: scripts(unknown, invalid), outcome: "waiting", requests: 3, check: passes(unknown)}.recovering(),
			"then an outage": sameInBoth{scripts: scripts(unknown, failure(503, "x")), outcome: "waiting", requests: 3, check: passes(unknown)}.recovering(),
			"then only text": sameInBoth{scripts: scripts(unknown, invalid, o.form.Script(hello, o.stream)), outcome: "waiting", requests: 3, check: passes(unknown)}.recovering(),
		}
	})
}

func TestACorrectionAfterTextRepeatsNothing(t *testing.T) {
	inEach(t, checkedForms, func(o offering) map[string]sameInBoth {
		if !o.stream {
			return nil
		}
		first := o.calls(fakellm.Reply{ID: "one", Thought: []string{"Hm."}, Text: []string{"Let me look."}}, "forecast", `{}`)
		second := o.calls(fakellm.Reply{ID: "two", ItemID: "2", Thought: []string{"Oh."}}, "weather", `{"days":`, `3}`)
		return map[string]sameInBoth{"": sameInBoth{scripts: scripts(first, second), outcome: "waiting", requests: 2, check: func(t *testing.T, a *answer, r *rig) {
			equal(t, "has the calls", fmt.Sprint(strings.Contains(a.text, "forecast"), strings.Contains(a.text, "weather")), "false true")
			equal(t, "the next request has the text", strings.Contains(string(r.received(1).Body), "Let me look."), true)
			if o.form == fakellm.Anthropic {
				equal(t, "signatures", a.joined("delta.signature"), "sig-one")
				equal(t, "text", a.joined("delta.text"), "Let me look.")
			}
		}}.recovering()}
	})
}

func TestAForcedCallThatNeverCame(t *testing.T) {
	inEach(t, checkedForms[:3], func(o offering) map[string]sameInBoth {
		forced, text := o.request(`"tool_choice":"required"`), o.form.Script(hello, o.stream)
		if o.form == fakellm.Anthropic {
			forced = o.request(`"tool_choice":{"type":"any"}`)
		}
		right := o.calls(fakellm.Reply{}, "weather", `{"days":3}`)
		return map[string]sameInBoth{
			"passes":                   {request: forced, scripts: scripts(text), outcome: "failed missing_tool_call", check: passes(text)},
			"stands if it never comes": sameInBoth{request: forced, scripts: scripts(text), outcome: "failed missing_tool_call", requests: 3, check: passes(text)}.recovering(),
			"stands through an outage": sameInBoth{
				request: forced, scripts: scripts(text, failure(503, "x")), outcome: "failed missing_tool_call", requests: 3, check: passes(text),
			}.recovering(),
			"follows the text": sameInBoth{request: forced, scripts: scripts(text, right), outcome: "waiting", requests: 2}.recovering(),
			"is asked for":     sameInBoth{request: forced, scripts: scripts(text, right), outcome: "waiting", requests: 2}.holdingAll(),
		}
	})
}

func TestLeakedCallsAreLiftedInEachAPI(t *testing.T) {
	const mark = "]<]minimax[>["
	inEach(t, checkedForms[:3], func(o offering) map[string]sameInBoth {
		cases := map[string]sameInBoth{}
		for name, markup := range map[string]string{
			"no wrapper":     "<function=weather>\n<parameter=days>\n3\n</parameter>\n</function>",
			"half a wrapper": `<invoke name="weather"><parameter name="days">3</parameter></invoke></function_calls>`,
			"MiniMax M3":     mark + "<tool_call>\n" + mark + `<invoke name="weather">` + mark + "<days>3" + mark + "</days>" + mark + "</invoke>\n" + mark + "</tool_call>",
		} {
			script := o.form.Script(fakellm.Reply{Text: []string{"See [1] ", markup[:5], markup[5:]}}, o.stream)
			cases[name] = sameInBoth{scripts: scripts(script), outcome: "failed leaked_call", check: passes(script)}
			cases[name+", recovering"] = sameInBoth{scripts: scripts(script), outcome: "waiting", check: func(t *testing.T, a *answer, _ *rig) {
				text := strings.ReplaceAll(a.text, `\`, "")
				if !strings.Contains(text, "See [1]") || !strings.Contains(text, `{"days":3}`) || strings.Contains(text, "</") {
					t.Errorf("got %s", a.text)
				}
			}}.recovering()
		}
		return cases
	})
}

func TestALoopIsStoppedInEveryAPI(t *testing.T) {
	loop := slices.Repeat([]string{"and ", "so ", "on, "}, 1500)
	inEach(t, fakellm.Forms, func(o offering) map[string]sameInBoth {
		looping, sound := o.form.Script(fakellm.Reply{Text: loop}, o.stream), o.form.Script(hello, o.stream)
		cases := map[string]sameInBoth{
			"not by default": {scripts: scripts(looping), outcome: endedWell, check: passes(looping)},
			"a short one":    sameInBoth{scripts: scripts(o.form.Script(fakellm.Reply{Text: loop[:1100]}, o.stream)), outcome: endedWell}.recovering(),
			"in text":        sameInBoth{scripts: scripts(looping, sound), outcome: endedWell, requests: 2, check: passes(sound)}.recovering(),
		}
		if o.stream {
			cases["in text"] = sameInBoth{scripts: scripts(looping), outcome: "failed repetition", lost: "committed", broken: true, check: func(t *testing.T, a *answer, _ *rig) {
				equal(t, "is stopped early", len(a.text) < len(bodyOf(looping))/3, true)
			}}.recovering()
		}
		if offers[o.form] != "" {
			endless := o.calls(fakellm.Reply{}, "weather", slices.Concat([]string{`{"days":3,"a":"`}, loop, loop, []string{`"}`})...)
			cases["in arguments"] = sameInBoth{scripts: scripts(endless, sound), outcome: endedWell, requests: 2}.recovering()
		}
		if offers[o.form] != "" && !o.stream {
			withCall := o.calls(fakellm.Reply{Text: loop}, "weather", `{"days":3}`)
			cases["stands with its call"] = sameInBoth{scripts: scripts(withCall, failure(500, "x")), outcome: "failed repetition", requests: 3, check: passes(withCall)}.recovering()
		}
		if o.stream && (o.form == fakellm.Chat || o.form == fakellm.Gemini || o.form == fakellm.Ollama) {
			thinking := o.form.Script(fakellm.Reply{Thought: loop, Text: []string{"Done."}, Unsigned: true}, true)
			cases["in reasoning"] = sameInBoth{scripts: scripts(thinking, sound), outcome: endedWell, requests: 2}.recovering()
		}
		return cases
	})
}

func TestObserveModeCountsWrongCallsAndLoops(t *testing.T) {
	t.Parallel()
	o := offering{fakellm.Chat, true}
	all := scripts(o.calls(fakellm.Reply{}, "forecast", "{}"), o.calls(fakellm.Reply{}, "weather", "{}"), o.calls(fakellm.Reply{}, "weather ", `{"days":1}`),
		o.form.Script(fakellm.Reply{Text: slices.Repeat([]string{"again "}, 2000)}, true))
	r := newRig(t, setup{config: "providers: {p: {base_url: $URL, observe: true}}\n", scripts: all})
	for _, script := range all {
		equal(t, "body", r.post(chatPath, o.request()).text, bodyOf(script))
	}
	equal(t, "detail", r.logLines("call failed")[0].Get("detail").Str, "repetition")
	r.getAdmin("/metrics").wantText(`fault="unknown_tool",model="fake-model",provider="p"} 1`, `fault="invalid_arguments",model="fake-model",provider="p"} 1`, `repair="mended"} 1`)
}

func TestEventsArePutInOrder(t *testing.T) {
	const start, end = `{"type":"message_start","message":{"id":"m","content":[]}}`, `{"type":"message_stop"}`
	const reason = `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`
	text := func(i int) []string {
		return []string{
			fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":{"type":"text","text":""}}`, i),
			fmt.Sprintf(`{"type":"content_block_delta","index":%d,"delta":{"type":"text_delta","text":"a"}}`, i),
			fmt.Sprintf(`{"type":"content_block_stop","index":%d}`, i),
		}
	}
	message := func(blocks ...[]string) fakellm.Script {
		return events(slices.Concat([]string{start}, slices.Concat(blocks...), []string{reason, end})...)
	}
	cases := map[string]sameInBoth{}
	for name, script := range map[string]fakellm.Script{
		"a second start":  message(text(0), []string{start}, text(1)),
		"left open":       message(text(0)[:2], text(1)[:2]),
		"a late stop":     message(text(0)[:2], text(1)[:2], text(0)[2:], text(1)[2:]),
		"a skipped index": message(text(1), text(5)),
		"an index again":  message(text(0), text(0)),
	} {
		cases[name] = sameInBoth{scripts: scripts(script), outcome: endedWell, check: passes(message(text(0), text(1)))}
	}
	stray := message(text(0), text(1)[1:2])
	cases["text in no block"] = sameInBoth{scripts: scripts(stray), outcome: "failed malformed", check: passes(stray)}
	cases["a message that begins anew"] = sameInBoth{scripts: scripts(message(text(0)[:2], []string{start}, text(0))), outcome: "failed malformed"}
	call := []string{`{"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"t","name":"weather","input":{"days":1}}}`, text(1)[2]}
	cases["a call that comes anew"] = sameInBoth{scripts: scripts(message(text(0), call, []string{start}, call)), outcome: "failed malformed"}
	cases["a call beside late text"] = sameInBoth{scripts: scripts(message(text(0)[:2], call, text(0)[1:])), outcome: "failed malformed", check: func(t *testing.T, a *answer, _ *rig) {
		equal(t, "text and call", a.joined("delta.text")+a.joined("content_block.id"), "aat")
	}}.recovering()
	for name, c := range cases {
		c.path, c.request = "/v1/messages", offering{fakellm.Anthropic, true}.request()
		cases[name] = c
	}

	o := offering{fakellm.Responses, true}
	without := func(script fakellm.Script, kinds ...string) fakellm.Script {
		script.Parts = slices.DeleteFunc(slices.Clone(script.Parts), func(part []byte) bool {
			return slices.ContainsFunc(kinds, func(kind string) bool { return strings.HasPrefix(string(part), "event: response."+kind) })
		})
		return script
	}
	typesOf := func(stream string) (types []string) {
		for line := range strings.Lines(stream) {
			if data, found := strings.CutPrefix(line, "data: "); found {
				types = append(types, gjson.Get(data, "type").Str)
			}
		}
		return types
	}
	said, called := o.form.Script(hello, true), o.calls(fakellm.Reply{}, "weather", `{"days":3}`)
	for name, c := range map[string]struct {
		sent, want fakellm.Script
		outcome    string
	}{
		"text with no item":      {without(said, "output_item.added", "content_part.added"), said, endedWell},
		"a part with no item":    {without(said, "output_item.added"), said, endedWell},
		"text with no part":      {without(said, "content_part.added"), said, endedWell},
		"a call only at the end": {without(called, "output_item", "function_call"), called, "waiting"},
	} {
		cases[name] = sameInBoth{path: o.form.Path(true), request: o.request(), scripts: scripts(c.sent), outcome: c.outcome, check: func(t *testing.T, a *answer, _ *rig) {
			equal(t, "events", fmt.Sprint(typesOf(a.text)), fmt.Sprint(typesOf(bodyOf(c.want))))
		}}
	}
	inBoth(t, cases)
}

func TestACorrectionLosesNoCall(t *testing.T) {
	calling := func(names ...string) fakellm.Script {
		var choices []string
		for i, name := range names {
			choices = append(choices, fmt.Sprintf(`"delta":{"tool_calls":[{"index":%d,"id":"c%[1]d","function":{"name":%q,"arguments":"{}"}}]}`, i, name), content("\n"))
		}
		return chunks("a", slices.Concat([]string{role, content("Wait.")}, choices, []string{callsTools, "[DONE]"})...)
	}
	bare := func(script fakellm.Script) fakellm.Script {
		script.Parts = slices.Delete(script.Parts, 1, 2)
		return script
	}
	first := calling("weather", "forecast")
	inBoth(t, map[string]sameInBoth{
		"fewer come back": sameInBoth{scripts: scripts(first, bare(calling("weather"))), outcome: "waiting", requests: 2, check: passes(first)}.recovering(),
		"all come back": sameInBoth{scripts: scripts(first, bare(calling("weather", "weather"))), outcome: "waiting", requests: 2, check: func(t *testing.T, a *answer, _ *rig) {
			equal(t, "names", a.joined("choices.0.delta.tool_calls.0.function.name"), "weatherweather")
		}}.recovering(),
	})
}

func TestALiftLeavesNoBlankBlock(t *testing.T) {
	inEach(t, []*fakellm.Form{fakellm.Anthropic}, func(o offering) map[string]sameInBoth {
		script := o.form.Script(fakellm.Reply{Text: []string{"\n", "\n" + strings.Replace(leak, "{}", `{"days":1}`, 1)}}, o.stream)
		return map[string]sameInBoth{"": sameInBoth{scripts: scripts(script), outcome: "waiting", check: func(t *testing.T, a *answer, _ *rig) {
			equal(t, "has text: "+a.text, strings.Contains(a.text, `"text"`), false)
		}}.recovering()}
	})
}
