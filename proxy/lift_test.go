package proxy

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	lifting = "recover: {lift_calls: true}\n"
	leaked  = "<tool_call>\n<function=weather>\n<parameter=days>\n3\n</parameter>\n</function>\n</tool_call>"
)

func inPieces(text string, size int) (reply fakellm.Reply) {
	for piece := range slices.Chunk([]byte(text), size) {
		reply.Text = append(reply.Text, string(piece))
	}
	return reply
}

func TestALeakedCallIsLiftedHoweverItIsSplit(t *testing.T) {
	t.Parallel()
	const text = "If a < b [or not], I look.\n"
	var list []fakellm.Script
	for size := 1; size <= len(text+leaked); size++ {
		list = append(list, says(inPieces(text+leaked, size), true))
	}
	r := newRig(t, setup{config: lifting, scripts: list})
	for range list {
		a := r.post(chatPath, withTools, headerOutcome+": inline").want(http.StatusOK, "finishline.status", "waiting", "finishline.messages.0.repairs", `["lifted"]`)
		got := [...]string{a.joined("choices.0.delta.content"), a.joined("choices.0.delta.tool_calls.0.function"), a.joined("choices.0.finish_reason")}
		equal(t, "text, call and reason", got, [...]string{text, `{"name":"weather","arguments":"{\"days\":3}"}`, "tool_calls"})
	}
}

func TestOtherShapesOfALeakedCall(t *testing.T) {
	each(t, map[string]fakellm.Script{
		"in one chunk with its reason": chunks("a", `"delta":{"role":"assistant","content":`+fakellm.Quote(leaked)+`},"finish_reason":"stop"`, "[DONE]"),
		"with no reason":               chunks("a", role, content(leaked), "[DONE]"),
		"with no [DONE]":               chunks("a", role, content(leaked), stop),
		"announced as a call":          chunks("a", role, content(leaked), `"delta":{},"finish_reason":"tool_calls"`, "[DONE]"),
		"in the reasoning":             chunks("a", role, `"delta":{"reasoning":`+fakellm.Quote(leaked)+`}`, stop, "[DONE]"),
		"with an escaped bracket":      chunks("a", role, content("A"), content("B"), `"delta":{"content":"\u003c"}`, content(leaked[1:]), stop, "[DONE]"),
	}, func(t *testing.T, script fakellm.Script) {
		a := newRig(t, setup{config: recovering, scripts: scripts(script)}).post(chatPath, withTools).want(http.StatusOK).wantHeaders(headerAttempts)
		got := [...]string{strings.Trim(a.joined("choices.0.delta.content"), "AB"), a.joined("choices.0.delta.tool_calls.#.function.name"), a.joined("choices.0.finish_reason")}
		equal(t, "text, call and reason", got, [...]string{"", `["weather"]`, "tool_calls"})
		equal(t, "ids", strings.Trim(a.joined("id"), "a"), "")
	})
}

func TestALeakedCallInAWholeResponse(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: lifting, scripts: scripts(says(inPieces("Looking.\n"+leaked, 9), false))})
	r.post(chatPath, strings.Replace(withTools, "true", "false", 1)).wantHeaders(headerStatus+": waiting").want(http.StatusOK,
		"choices.0.message.content", "Looking.\n", "choices.0.message.tool_calls.0.function.arguments", `{"days":3}`, "choices.0.finish_reason", "tool_calls")
}

func TestWhatIsNotLiftedIsUnchanged(t *testing.T) {
	each(t, map[string]fakellm.Reply{
		"text follows":     inPieces(leaked+" is how it looks", 5),
		"another tool":     inPieces(strings.Replace(leaked, "weather", "rm", 1), 5),
		"it is not whole":  inPieces(leaked[:60], 5),
		"it ends at a cap": {Text: []string{leaked}, Ending: "length"},
	}, func(t *testing.T, reply fakellm.Reply) {
		script := says(reply, true)
		newRig(t, setup{config: lifting, scripts: scripts(script)}).post(chatPath, withTools).wantBody(http.StatusOK, bodyOf(script))
	})
}

func TestTextBeforeMarkupDoesNotWaitForIt(t *testing.T) {
	each(t, map[string]string{"lifted": leaked[6:], "ruled out": "s are sharp"}, func(t *testing.T, rest string) {
		script, open := gated(chunks("a", role, content("Looking."+leaked[:6]), content(rest), stop, "[DONE]"), 2)
		r := newRig(t, setup{config: lifting, scripts: scripts(script)})
		a := r.send(r.request(http.MethodPost, chatPath, strings.NewReader(withTools))).until("Looking.")
		equal(t, "markup left", strings.Contains(a.text, "<"), false)
		open()
		equal(t, "text", a.finish().joined("choices.0.delta.content"), strings.TrimSuffix("Looking."+leaked[:6]+rest, leaked))
	})
}
