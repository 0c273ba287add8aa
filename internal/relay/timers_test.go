package relay

import (
	"io"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
)

const instant = time.Millisecond

func TestOnlyTheTailWaits(t *testing.T) {
	text, stop := chunk(hello, null), chunk("", "stop")
	for name, tt := range map[string]struct {
		in   steps
		sent string
	}{
		"output leaves at once":            {steps{text}, text},
		"output with usage leaves at once": {steps{with(text, usedFive)}, with(text, usedFive)},
		"an opening role with usage":       {steps{with(chunk(role, null), usedFive)}, with(chunk(role, null), usedFive)},
		"a comment leaves at once":         {steps{text, comment}, text + comment},
		"half an event waits":              {steps{text, text[:40], time.Minute}, text},
		"a reason and what follows wait":   {steps{text, stop, comment, usageOnly, time.Second}, text},
		"usage waits":                      {steps{text, usageOnly, time.Second}, text},
		"until more output":                {steps{text, usageOnly, comment, text}, text + usageOnly + comment + text},
		"or more reasoning":                {steps{text, stop, chunk(thought, null)}, text + chunk(thought, null)},
		"or the end":                       {steps{text, stop, done}, text + stop + done},
		"output with a reason waits":       {steps{chunk(hello, "stop"), 90 * instant}, ""},
		"but for 100 ms at most":           {steps{chunk(hello, "stop"), 50 * instant, usageOnly, 50 * instant}, text},
	} {
		t.Run(name, func(t *testing.T) { equal(t, "sent", play(fakellm.Chat, testOptions{}, tt.in...).sent(), tt.sent) })
	}
}

func TestOutputThatWaitedWithItsReason(t *testing.T) {
	runStreams(t, map[string]streamCase{
		"is unchanged if the end comes in time": {in: steps{chunk(hello, "stop"), 90 * instant, done}, outcome: completed, endings: "stop"},
		"has its reason moved if not": {in: steps{chunk(hello, "stop"), usageOnly, 100 * instant, done},
			out: chunk(hello, null) + chunk("", "stop") + usageOnly + done, outcome: completed, endings: "stop+moved"},
		"is finished all the same": {in: steps{chunk(hello, "eos"), time.Second, errReset},
			out: chunk(hello, null) + chunk("", "stop", native("eos")), outcome: completed, endings: "stop<eos+respelled+moved"},
	})
}

func TestANativeReasonLeavesWithItsOutput(t *testing.T) {
	const event = `data: {"candidates":[{"content":{"parts":[{"text":"Hi"}]},"finishReason":"STOP"}]}` + "\n\n"
	d := play(fakellm.Gemini, testOptions{}, event, 100*instant)
	equal(t, "sent", d.sent(), event)
	equal(t, "sent at the end", d.then(io.EOF).sent(), event)
	d.expect(t, completed, "stop<STOP")
}

func TestTheTailIsBounded(t *testing.T) {
	large := ": " + strings.Repeat("x", maxTail/4) + "\n\n"
	d := play(fakellm.Chat, testOptions{}, chunk(hello, null), chunk("", "stop"), strings.Repeat(large, 5))
	want := chunk(hello, null) + strings.Repeat(large, 5)
	equal(t, "bytes sent", len(d.Out), len(want))
	equal(t, "the end", string(d.then(done).Out[len(want):]), chunk("", "stop")+done)
}

func TestSilence(t *testing.T) {
	text, stop := chunk(hello, null), chunk("", "stop")
	for name, tt := range map[string]struct {
		in      steps
		after   time.Duration
		sent    string
		phase   phase
		outcome string
	}{
		"settle closes a finished stream":  {steps{text, stop}, settleTime, text + stop + done, Done, completed},
		"usage does not restart settle":    {steps{text, stop, time.Second, usageOnly}, settleTime - time.Second, text + stop + usageOnly + done, Done, completed},
		"nor does a comment":               {steps{text, stop, time.Second, comment}, settleTime - time.Second, text + stop + comment + done, Done, completed},
		"half an event is left out":        {steps{text, stop, usageOnly[:30]}, settleTime, text + stop + done, Done, completed},
		"settle ends a wait after the end": {steps{text, stop, done}, settleTime, text + stop + done, Done, completed},
		"output after a reason earns idle": {steps{text, stop, text, stop}, idle, text + text + stop + done, Done, completed},
		"idle cuts an open stream":         {steps{text}, idle, text + ownError, Aborted, wasCut},
		"a comment restarts idle":          {steps{text, time.Minute, comment}, idle, text + comment + ownError, Aborted, wasCut},
		"one open choice needs idle":       {steps{text, chunkOf(1, hello, null), stop}, idle, text + chunkOf(1, hello, null) + ownError, Aborted, wasCut},
	} {
		t.Run(name, func(t *testing.T) {
			d := play(fakellm.Chat, testOptions{}, tt.in...).then(tt.after - instant)
			equal(t, "ended early", d.Phase >= Done, false)
			equal(t, "phase", d.then(instant).Phase, tt.phase)
			equal(t, "sent", d.sent(), tt.sent)
			equal(t, "outcome", d.outcome, tt.outcome)
		})
	}
}

func TestSettleEndsEveryAPIValidly(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		stream := form.Stream(textReply)
		d := play(form, testOptions{}, head(stream, stream.Ending+1), settleTime)
		equal(t, "phase", d.Phase, Done)
		equal(t, "outcome", d.outcome, completed)
		expectSound(t, form, d.Out, completed)
	})
}

func TestHeartbeat(t *testing.T) {
	const ping, beat = ": ping\n", 3 * time.Second
	text := chunk(hello, null)
	for name, tt := range map[string]struct {
		in   steps
		sent string
	}{
		"after each silence":               {steps{text, 2 * beat}, text + ping + ping},
		"not while events flow":            {steps{text, beat - instant, text, beat - instant}, text + text},
		"never inside an event":            {steps{text[:20], beat, text[20:]}, ping + text},
		"while the tail waits":             {steps{text, time.Second, chunk("", "stop"), beat - time.Second}, text + ping},
		"not after the end":                {steps{chunk(hello, "stop"), done, beat}, chunk(hello, "stop") + done},
		"a late byte order mark is cut":    {steps{beat, "\ufeff" + text}, ping + text},
		"also one that waited in the tail": {steps{"\ufeff" + usageOnly, beat, text}, ping + usageOnly + text},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, "sent", play(fakellm.Chat, testOptions{Heartbeat: beat}, tt.in...).sent(), tt.sent)
		})
	}
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		want := map[string]string{"chat": ping, "completions": ping, "responses": ping, "anthropic": ping}[form.API]
		equal(t, "sent", play(form, testOptions{Heartbeat: beat}, beat).sent(), want)
	})
}

func TestOnlyOutputAndReasoningPutOffAStall(t *testing.T) {
	const stall = 10 * time.Second
	for event, putsOff := range map[string]bool{chunk(world, null): true, chunk(thought, null): true, chunk("", null): false, comment: false} {
		d := play(fakellm.Chat, testOptions{Stall: stall}, chunk(hello, null), stall-time.Second, event, time.Second)
		equal(t, "goes on after "+event, d.Phase == Open, putsOff)
		d.then(stall).expect(t, wasCut, "-")
	}
}

func TestEveryKindOfDeltaPutsOffAStall(t *testing.T) {
	const stall = 10 * time.Second
	for form, events := range map[*fakellm.Form][]string{
		fakellm.Chat: {`{"choices":[{"delta":{"role":"assistant","plan":{"type":"t","step":"$"}}}]}`},
		fakellm.Responses: {
			`{"type":"response.custom_tool_call_input.delta","delta":"$"}`,
			`{"type":"response.code_interpreter_call_code.delta","delta":"$"}`,
			`{"type":"response.mcp_call_arguments.delta","delta":"$"}`,
			`{"type":"response.image_generation_call.partial_image","partial_image_b64":"$"}`,
			`{"type":"response.output_item.done","item":{"type":"reasoning","id":"r","encrypted_content":"$"}}`,
			`{"type":"response.plan.delta","delta":{"step":"$"}}`,
		},
		fakellm.Anthropic: {
			`{"type":"content_block_delta","delta":{"type":"compaction_delta","content":"$"}}`,
			`{"type":"content_block_delta","delta":{"type":"signature_delta","signature":"$"}}`,
		},
		fakellm.Gemini:       {`{"candidates":[{"content":{"role":"model","parts":[{"thought":true,"inlineData":{"data":"$"}}]}}]}`},
		fakellm.Interactions: {`{"event_type":"step.delta","delta":{"type":"plan","step":"$"}}`},
		fakellm.Cohere:       {`{"type":"citation-start","delta":{"message":{"citations":{"text":"$"}}}}`},
		fakellm.Ollama:       {`{"message":{"role":"assistant","plan":"$"},"done":false}`},
	} {
		for _, event := range events {
			for _, piece := range []string{"x", ""} {
				wire := strings.Replace(event, "$", piece, 1) + "\n"
				if form != fakellm.Ollama {
					wire = "data: " + wire + "\n"
				}
				d := play(form, testOptions{Stall: stall}, stall-time.Second, wire, stall-time.Second)
				equal(t, "goes on after "+wire, d.Phase == Open, piece != "")
			}
		}
	}
}

func TestWithNoHeartbeatSetASilenceIsPassedOnForMinutes(t *testing.T) {
	d := play(fakellm.Chat, testOptions{})
	d.output.Pace = Pace{Held: 15 * time.Second, Silent: 4 * time.Minute}
	text := chunk(hello, null)
	equal(t, "before four minutes", d.then(text, 239*time.Second).sent(), text)
	equal(t, "after them", d.then(2*time.Second).sent(), text+ping)
}

func TestCommentsThatWaitInTheTailStillShowLife(t *testing.T) {
	d := play(fakellm.Chat, testOptions{})
	d.output.Pace = Pace{Held: 15 * time.Second, Silent: 4 * time.Minute}
	text := chunk(hello, null)
	equal(t, "sent", d.then(text, usageOnly, 10*time.Second, comment, 10*time.Second).sent(), text+ping)
}

func TestUsageThatWaitedForAReasonIsNotLostAtAnError(t *testing.T) {
	d := play(fakellm.Chat, testOptions{}, with(chunk(hello, "stop"), usedFive), time.Second, overload)
	equal(t, "usage in "+d.sent(), strings.Count(d.sent(), usedFive), 1)
}

// A call that waits for memory sends heartbeats, though the stream's own timers stand still.
func TestAHeartbeatBeforeTheHeldOpeningHasItsID(t *testing.T) {
	d := play(fakellm.Chat, testOptions{Retries: true}, head(fakellm.Chat.Stream(fakellm.Reply{ID: "its-id", Text: []string{"a"}}), 1))
	equal(t, "sent before", d.sent(), "")
	d.output.Ping()
	d.flush()
	equal(t, "id in "+d.sent(), strings.HasPrefix(d.sent(), `data: {"id":"its-id",`), true)
}
