package relay

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

const (
	toolOnOffer = `{"messages":[{"role":"user","content":"Hi"}],"tools":[{"type":"function","function":{"name":"f"}}]}`
	sentence    = "Before you delete the backups, make "
)

var (
	holdingCalls = testOptions{Hold: normalize.HoldCalls, Retries: true}
	holdingAll   = testOptions{Hold: normalize.HoldAll, Retries: true}
	lifting      = testOptions{Hold: normalize.HoldCalls, Lift: true, Request: toolOnOffer}
	leakReply    = fakellm.Reply{Text: []string{"Let ", "me see.", "<tool_", `call>{"name":"f",`, `"arguments":{"n":1}}`, "</tool_call>"}}
)

func says(text string) string { return chunk(`"content":`+fakellm.Quote(text), null) }

// joined returns the values at a path in each event that was sent, one after another.
func (d *driver) joined(path string) (text string) {
	for line := range strings.Lines(string(d.Out)) {
		text += gjson.Get(strings.TrimPrefix(line, "data: "), path).String()
	}
	return text
}

func (d *driver) text() string { return d.joined("choices.0.delta.content") }

func TestHold(t *testing.T) {
	opening, text, half, rest := chunk(role, null), chunk(world, null), chunk(halfCall, null), chunk(restOfCall, null)
	for name, tt := range map[string]struct {
		options testOptions
		in      steps
		out     string
	}{
		"the opening waits for output":   {holdingCalls, steps{opening, comment}, ""},
		"and leaves with it":             {holdingCalls, steps{opening, comment, text}, opening + comment + text},
		"a call waits":                   {holdingCalls, steps{text, half, rest}, text},
		"with all that follows it":       {holdingCalls, steps{text, half, rest, text, text}, text},
		"until the end":                  {holdingCalls, steps{half, rest, text, text, chunk("", "tool_calls"), done}, half + rest + text + text + chunk("", "tool_calls") + done},
		"all waits":                      {holdingAll, steps{opening, text, text, time.Minute}, ""},
		"a retry drops what was waiting": {holdingAll, steps{opening, says("a"), says("b"), again{}, text, chunk("", "stop"), done}, text + chunk("", "stop") + done},
	} {
		equal(t, name, play(fakellm.Chat, tt.options, tt.in...).sent(), tt.out)
	}
}

func TestNoPartOfAHeldCallLeavesWithAnotherEnding(t *testing.T) {
	for name, tt := range map[string]struct {
		end           steps
		outcome, text string
	}{
		"a cut":           {steps{errReset}, wasCut, "Hi"},
		"an error":        {steps{overload}, "failed upstream_unavailable", "Hi"},
		"a broken call":   {steps{chunk("", "tool_calls"), done}, "failed broken_call", "Hi"},
		"a cap":           {steps{chunk("", "length"), usageOnly, done}, "failed budget_exceeded", "Hi there, you"},
		"an interruption": {steps{interrupt}, "completed interrupted", "Hi there, you"},
	} {
		d := play(fakellm.Chat, holdingCalls, says("Hi"), chunk(halfCall, null), says(" there"), says(", "), says("you")).then(tt.end...).then(io.EOF)
		equal(t, name, [2]string{d.outcome, d.text()}, [2]string{tt.outcome, tt.text})
		equal(t, name+": the call", d.joined("choices.0.delta.tool_calls"), "")
	}
}

func TestAKeepAliveGivesTheRoleOnce(t *testing.T) {
	options := holdingAll
	options.Heartbeat = time.Second
	d := play(fakellm.Chat, options, chunk(hello, null), says("!"), 2*time.Second)
	equal(t, "while it is held", d.joined("choices.0.delta.role")+d.text(), "assistant")
	d.then(chunk("", "stop"), done)
	equal(t, "in the end", d.joined("choices.0.delta.role")+d.text(), "assistantHello!")
}

func TestWhatIsHeldIsBounded(t *testing.T) {
	options := holdingAll
	options.MaxEvent = 4 << 10
	equal(t, "outcome", play(fakellm.Chat, options, strings.Repeat(says("word"), 100)).outcome, "failed oversized")
}

func TestASoundStreamIsUnchangedByEveryStage(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		forSeeds(t, 100, func(d dice) {
			reply := d.reply(form)
			reply.Text = append(reply.Text, "a", "b", pick(d, "<", "<tool_call>", "[", "c"), "d", "e")
			stream := d.restyle(form, form.Stream(reply).Bytes())
			relay := play(form, testOptions{}.recovering(uint8(d.Uint32())))
			for _, piece := range d.oddPieces(stream) {
				relay.lend(piece)
			}
			equal(t, "sent", string(relay.then(io.EOF).Out), string(stream))
			equal(t, "bytes left in the queue", relay.stream.outbox.queue.size, 0)
		})
	})
}

func TestMarkupIsLiftedWhereverItIsSplit(t *testing.T) {
	for _, markup := range []string{`<tool_call>{"name":"f","arguments":{"n":1}}</tool_call>`, `[TOOL_CALLS]f[ARGS]{"n":1}`} {
		forSeeds(t, 100, func(d dice) {
			relay := play(fakellm.Chat, lifting, says("Let "), says("me "))
			for rest := "see." + markup; rest != ""; {
				n := min(1+d.IntN(9), len(rest))
				relay.then(says(rest[:n]), pick(d, 0, 2*maxOutputWait))
				rest = rest[n:]
			}
			relay.then(chunk("", "stop"), done).expect(t, waiting, "tool_calls<stop+lifted")
			equal(t, "text", relay.text(), "Let me see.")
			equal(t, "call", relay.joined("choices.0.delta.tool_calls.0.function"), `{"name":"f","arguments":"{\"n\":1}"}`)
		})
	}
}

func TestTextBeforeMarkupDoesNotWaitForIt(t *testing.T) {
	d := play(fakellm.Chat, lifting, says("See <tool_"), 2*maxOutputWait)
	equal(t, "at first", d.text(), "See ")
	equal(t, "once it is no markup", d.then(says("box>")).text(), "See <tool_box>")
}

func TestMarkupIsLiftedInAWholeBody(t *testing.T) {
	d := newDriver(fakellm.Chat, lifting)
	got := gjson.GetBytes(d.Whole(http.StatusOK, fakellm.Chat.Whole(leakReply)).Body, "choices.0.[message.content,message.tool_calls.0.function.name,finish_reason]")
	equal(t, "message", got.Raw, `["Let me see.","f","tool_calls"]`)
}

func TestALaterAttemptJoinsTheText(t *testing.T) {
	for form, path := range map[*fakellm.Form]string{fakellm.Chat: "choices.0.delta.content", fakellm.Anthropic: "delta.text"} {
		first := form.Stream(fakellm.Reply{Text: []string{sentence, "lost"}}).Bytes()
		first = first[:strings.Index(string(first), "lost")]
		goesOn := form.Stream(fakellm.Reply{ID: "later", Text: []string{sentence[:9], sentence[9:] + "a copy."}}).Bytes()
		d := play(form, holdingCalls, first, again{}, goesOn, io.EOF)
		equal(t, "joined", [2]string{d.outcome, d.joined(path)}, [2]string{completed, sentence + "a copy."})
		equal(t, "has the later id", strings.Contains(d.sent(), "later"), false)

		d = play(form, holdingCalls, first, again{}, form.Stream(fakellm.Reply{Text: []string{"Sure! Make a copy."}}).Bytes(), io.EOF)
		equal(t, "not joined", [2]string{d.outcome, d.joined(path)}, [2]string{"failed unjoined", sentence})
	}
}

func TestWhatAJoinDropsIsBilledAndShowsLife(t *testing.T) {
	options := holdingCalls
	options.Stall = time.Minute
	thinks := chunk(`"reasoning":"`+strings.Repeat("hmm ", 100)+`"`, null)
	d := play(fakellm.Chat, options, says(sentence), again{}, thinks, 40*time.Second, thinks, 40*time.Second)
	equal(t, "phase", d.Phase, Open)
	equal(t, "output tokens", d.then(errReset).usage.Output, usage.Estimate(800))
}

func TestTheBoundCountsBytesAndTheFootprintCountsFrames(t *testing.T) {
	options, pairs := holdingAll, strings.Repeat(strings.Repeat(chunkOf(0, world, null), 2)+strings.Repeat(chunkOf(1, world, null), 2), 200)
	options.MaxEvent = len(pairs)
	d := play(fakellm.Chat, options, pairs)
	equal(t, "phase", d.Phase, Open)
	equal(t, "frames are counted", d.stream.Footprint() >= 3*len(pairs)+400*frameOverhead, true)
	end := chunkOf(0, "", "stop") + chunkOf(1, "", "stop")
	d.options.MaxEvent *= 2
	equal(t, "sent", d.then(end, io.EOF).sent(), pairs+end)
}

func TestWithheldUsageStaysBehindAHeldCall(t *testing.T) {
	d := play(fakellm.Chat, holdingCalls, with(chunk(hello, "stop"), usedFive), 2*maxOutputWait, chunk(wholeCall, null), usageOnly)
	equal(t, "usage that has left", d.joined("usage.completion_tokens"), "")
}

func TestReasoningWaitsForTheFirstOutput(t *testing.T) {
	options, details := testOptions{Hold: normalize.HoldReasoning, Retries: true}, chunk(`"reasoning_details":[{"text":"so"}]`, null)
	plain, text := chunk(thought, null), says("Hi")
	for name, tt := range map[string]struct {
		in  steps
		out string
	}{
		"plain reasoning does not":      {steps{plain, plain}, plain + plain},
		"details do, with what follows": {steps{details, plain, details}, ""},
		"until text":                    {steps{details, plain, text}, details + plain + text},
		"and no longer":                 {steps{text, details}, text + details},
		"a held call releases nothing":  {steps{details, chunk(wholeCall, null)}, ""},
	} {
		equal(t, name, play(fakellm.Chat, options, tt.in...).sent(), tt.out)
	}
}

func TestThinkingThatWasHeldIsRecalledWhole(t *testing.T) {
	stream := fakellm.Anthropic.Stream(fakellm.Reply{ID: "a", Thought: []string{"Let ", `"me" `, "think", "."}, Text: []string{"Hi"}})
	for _, hold := range []normalize.Hold{normalize.HoldCalls, normalize.HoldReasoning} {
		d := play(fakellm.Anthropic, testOptions{Hold: hold, Retries: true}, head(stream, stream.Ending))
		equal(t, "blocks", fmt.Sprint(d.output.Reasoning()), `[{"type":"thinking","thinking":"Let \"me\" think.","signature":"sig-a"}]`)
	}
}
