package relay

import (
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
)

// Each case is run as a whole body, as a stream whose reason has a chunk of its
// own, and as the second of two choices.
func TestRepairsOfTheWord(t *testing.T) {
	type more = []string
	const inCall = "failed budget_exceeded"
	allDone := testOptions{Vocabulary: normalize.Vocabulary{"all_done": normalize.Stop, "eos": normalize.Other}}
	for name, tt := range map[string]struct {
		options         testOptions
		content, reason string
		members         more
		want            string
		added           more
		outcome, ending string
	}{
		"stop is left":                {testOptions{}, hello, "stop", nil, "stop", nil, completed, "stop"},
		"an unknown word is left":     {testOptions{}, wholeCall, "New_Word", nil, "New_Word", nil, "failed unrecognized_ending", "New_Word"},
		"pause_turn waits":            {testOptions{}, hello, "pause_turn", nil, "pause_turn", nil, waiting, "pause_turn"},
		"a foreign stop":              {testOptions{}, hello, "eos", nil, "stop", more{native("eos")}, completed, "stop<eos+respelled"},
		"another case":                {testOptions{}, hello, "LENGTH", nil, "length", more{native("LENGTH")}, capped, "length<LENGTH+respelled"},
		"a compound filter word":      {testOptions{}, role, "content_filter: X", nil, "content_filter", more{native("content_filter: X")}, "failed content_filter", "content_filter<content_filter: X+respelled"},
		"a configured word":           {allDone, hello, "ALL_DONE", nil, "stop", more{native("ALL_DONE")}, completed, "stop<ALL_DONE+respelled"},
		"a word configured as other":  {allDone, hello, "eos", nil, "eos", nil, "failed unrecognized_ending", "eos"},
		"a word in finishReason":      {testOptions{}, hello, null, more{`"finishReason":"MAX_TOKENS"`}, "length", more{native("MAX_TOKENS")}, capped, "length<MAX_TOKENS+respelled"},
		"other in stopReason":         {testOptions{}, hello, null, more{`"stopReason":"abort"`}, "abort", nil, "failed unrecognized_ending", "abort+respelled"},
		"only a native word":          {testOptions{}, hello, null, more{native("end_turn")}, "stop", nil, completed, "stop<end_turn+respelled"},
		"a known stop_reason":         {testOptions{}, hello, null, more{`"stop_reason":"length"`}, "length", nil, capped, "length+respelled"},
		"stop_reason beside a reason": {testOptions{}, hello, "stop", more{`"stop_reason":"length"`}, "stop", nil, completed, "stop"},

		"stop with a call":          {testOptions{}, wholeCall, "stop", nil, "tool_calls", more{native("stop")}, waiting, "tool_calls<stop+upgraded"},
		"a foreign stop and a call": {testOptions{}, wholeCall, "STOP", nil, "tool_calls", more{native("STOP")}, waiting, "tool_calls<STOP+respelled+upgraded"},
		"the native word is kept":   {testOptions{}, wholeCall, "stop", more{native("STOP")}, "tool_calls", nil, waiting, "tool_calls<STOP+upgraded"},
		"stop with a legacy call":   {testOptions{}, legacyCall, "stop", nil, "function_call", more{native("stop")}, waiting, "function_call<stop+upgraded"},
		"function_call is left":     {testOptions{}, legacyCall, "function_call", nil, "function_call", nil, waiting, "function_call"},
		"length is not upgraded":    {testOptions{}, wholeCall, "length", nil, "length", nil, capped, "length"},
		"tool_calls with no call":   {testOptions{}, hello, "tool_calls", nil, "tool_calls", nil, "failed missing_tool_call", "tool_calls"},

		"a cap shown by usage":       {atCap, halfCall, "tool_calls", nil, "length", more{native("tool_calls")}, inCall, "length<tool_calls+unmasked"},
		"a cap shown by the native":  {testOptions{}, halfCall, "stop", more{native("max_tokens")}, "length", nil, inCall, "length<max_tokens+unmasked"},
		"a whole call at the cap":    {atCap, wholeCall, "tool_calls", nil, "tool_calls", nil, waiting, "tool_calls"},
		"a broken call below a cap":  {testOptions{Cap: 6}, halfCall, "tool_calls", nil, "tool_calls", nil, "failed broken_call", "tool_calls"},
		"text that stops at the cap": {atCap, hello, "stop", nil, "stop", nil, completed, "stop"},

		"the same, with no trust": {testOptions{Cap: 5}, hello, "stop", nil, "length", more{native("stop")}, capped, "length<stop+unmasked"},
		"unless a stop is named":  {testOptions{Cap: 5}, hello, "stop", more{`"stop_reason":"END"`}, "stop", nil, completed, "stop"},
		"a native failure":        {testOptions{}, hello, "stop", more{native("abort")}, "abort", nil, "failed unrecognized_ending", "abort+unmasked"},

		"no reason after text":       {testOptions{}, hello, null, nil, "stop", nil, completed, "stop+inferred"},
		"a blank reason":             {testOptions{}, hello, "", nil, "stop", nil, completed, "stop+inferred"},
		"a stop string is no reason": {testOptions{}, hello, "null", more{`"stop_reason":"END"`}, "stop", nil, completed, "stop+inferred"},
	} {
		wanted := slices.Concat(tt.members, tt.added)
		t.Run(name+", whole", func(t *testing.T) {
			d := newDriver(fakellm.Chat, tt.options)
			answer := d.Whole(http.StatusOK, []byte(body(tt.content, tt.reason, tt.members...)))
			equal(t, "body", string(answer.Body), body(tt.content, tt.want, wanted...))
			d.expect(t, tt.outcome, tt.ending)
		})
		t.Run(name+", second choice", func(t *testing.T) {
			if tt.options.Cap == 5 && !tt.options.TrustStop {
				return // two choices would have to use twice the cap
			}
			d, first := newDriver(fakellm.Chat, tt.options), choiceOf(0, "message", hello, "stop")
			answer := d.Whole(http.StatusOK, []byte(bodyOf(first, choiceOf(1, "message", tt.content, tt.reason, tt.members...))))
			equal(t, "body", string(answer.Body), bodyOf(first, choiceOf(1, "message", tt.content, tt.want, wanted...)))
			d.expect(t, tt.outcome, "stop "+tt.ending)
		})
		if strings.Contains(tt.ending, "inferred") {
			continue // a stream gets a chunk more, which TestInferredInAStream shows
		}
		t.Run(name+", streamed", func(t *testing.T) {
			d := play(fakellm.Chat, tt.options, chunk(tt.content, null), chunk("", tt.reason, tt.members...), usageOnly, done, io.EOF)
			equal(t, "sent", d.sent(), chunk(tt.content, null)+chunk("", tt.want, wanted...)+usageOnly+done)
			d.expect(t, tt.outcome, tt.ending)
		})
	}
}

func TestInferredInAStream(t *testing.T) {
	text, called, broken := chunk(hello, null), chunk(wholeCall, null), chunk(halfCall, null)
	runStreams(t, map[string]streamCase{
		"stop comes before the usage": {in: steps{text, usageOnly, done},
			out: text + chunk("", "stop") + usageOnly + done, outcome: completed, endings: "stop+inferred"},
		"a role is added if none was sent": {options: testOptions{InferMissing: true}, in: steps{chunk(world, null), done},
			out: chunk(world, null) + chunk(role, "stop") + done, outcome: completed, endings: "stop+inferred"},
		"length at the cap": {options: atCap, in: steps{text, usageOnly, done},
			out: text + chunk("", "length") + usageOnly + done, outcome: capped, endings: "length+inferred"},
		"a whole call at the cap": {options: atCap, in: steps{called, usageOnly, done},
			out: called + chunk("", "tool_calls") + usageOnly + done, outcome: waiting, endings: "tool_calls+inferred"},
		"a broken call at the cap": {options: atCap, in: steps{broken, usageOnly, done},
			out: broken + chunk("", "length") + usageOnly + done, outcome: "failed budget_exceeded", endings: "length+inferred"},
		"a broken call below the cap is a cut": {in: steps{broken, done}, out: broken + ownError, outcome: wasCut, endings: "-"},
		"missing_reason fail is a cut": {options: testOptions{FailMissing: true}, in: steps{text, done},
			out: text + ownError, outcome: wasCut, endings: "-"},
		"a held chunk carries it": {in: steps{text, with(chunk("", ""), usedFive), done},
			out: text + with(chunk("", "stop"), usedFive) + done, outcome: completed, endings: "stop+inferred"},
		"[DONE] alone is no evidence":          {in: steps{text, done}, outcome: wasCut, endings: "-"},
		"nor is usage beside the last output":  {in: steps{with(text, usedFive), done}, outcome: wasCut, endings: "-"},
		"nor usage that more output follows":   {in: steps{text, usageOnly, text, text, done}, outcome: wasCut, endings: "-"},
		"nor a call that text follows":         {in: steps{called, text, done}, outcome: wasCut, endings: "-"},
		"one choice in doubt leaves all alone": {in: steps{text, chunkOf(1, wholeCall, null), done}, outcome: wasCut, endings: "- -"},
		"strict makes the doubt an error":      {options: testOptions{Strict: true}, in: steps{text, done}, out: text + ownError, outcome: wasCut, endings: "-"},
		"another choice's reason is evidence": {in: steps{text, chunkOf(1, hello, "stop"), done},
			out: text + chunk("", "stop") + chunkOf(1, hello, "stop") + done, outcome: completed, endings: "stop+inferred stop"},
		"each choice gets its own": {options: testOptions{InferMissing: true}, in: steps{text, chunkOf(1, wholeCall, null), done},
			out:     text + chunkOf(1, wholeCall, null) + chunk("", "stop") + chunkOf(1, "", "tool_calls") + done,
			outcome: waiting, endings: "stop+inferred tool_calls+inferred"},
	})
}

func TestBlankAndMoved(t *testing.T) {
	text, stop, called := chunk(hello, null), chunk("", "stop"), chunk(wholeCall, null)
	second := chunkOf(1, hello, null)
	zeros := `"content":"","function_call":{"name":"","arguments":""}`
	runStreams(t, map[string]streamCase{
		"blank words become null": {in: steps{chunk(hello, ""), chunk(world, "null"), stop, done},
			out: text + chunk(world, null) + stop + done, outcome: completed, endings: "stop+blank"},
		"a reason sent twice": {in: steps{text, stop, with(stop, usedFive), done},
			out: text + with(stop, usedFive) + done, outcome: completed, endings: "stop+moved"},
		"tool_calls beats a later stop": {in: steps{called, chunk("", "tool_calls"), time.Second, stop, done},
			out: called + chunk("", "tool_calls") + done, outcome: waiting, endings: "tool_calls+moved"},
		"the first of length and a filter wins": {in: steps{text, stop, chunk("", "length"), chunk("", "content_filter"), done},
			out: text + chunk("", "length") + done, outcome: capped, endings: "length+moved"},
		"a chunk after the reason takes it": {in: steps{text, chunk("", "stop", native("EOS")), with(chunk("", null), usedFive), done},
			out: text + with(chunk("", "stop", native("EOS")), usedFive) + done, outcome: completed, endings: "stop<EOS+moved"},
		"a reason on every chunk": {in: steps{chunk(hello, "stop"), chunk(world, "stop"), done},
			out: text + chunk(world, "stop") + done, outcome: completed, endings: "stop+moved"},
		"an emptied chunk inside a call is dropped": {in: steps{chunk(halfCall, null), stop, chunk(restOfCall, null), done},
			out:     chunk(halfCall, null) + chunk(restOfCall, null) + chunk("", "tool_calls", native("stop")) + done,
			outcome: waiting, endings: "tool_calls<stop+upgraded+moved"},
		"so is one with only zero values": {in: steps{text, chunk(zeros, "stop"), stop, done},
			out: text + stop + done, outcome: completed, endings: "stop+moved"},
		"a chunk that says more is kept": {in: steps{text, with(stop, `"citations":["x"]`), stop, done},
			out: text + with(chunk("", null), `"citations":["x"]`) + stop + done, outcome: completed, endings: "stop+moved"},
		"a real reason beats a borrowed one": {in: steps{text, chunk("", null, `"stop_reason":"length"`), stop, done},
			outcome: completed, endings: "stop"},
		"two sound choices": {in: steps{text, stop, second, time.Second, chunkOf(1, "", "length"), usageOnly, done},
			outcome: capped, endings: "stop length"},
		"a late call corrects a final stop": {in: steps{text, stop, second, called, chunkOf(1, "", "stop"), done},
			out:     text + stop + second + called + chunk("", "tool_calls", native("stop")) + chunkOf(1, "", "stop") + done,
			outcome: waiting, endings: "tool_calls<stop+upgraded stop"},
		"also when its own reason comes twice": {in: steps{text, stop, second, called, stop, stop, chunkOf(1, world, "stop"), done},
			out:     text + stop + second + called + chunk("", "tool_calls", native("stop")) + chunkOf(1, world, "stop") + done,
			outcome: waiting, endings: "tool_calls<stop+upgraded+moved stop"},
		"choices are reported by index": {in: steps{second, text, chunkOf(1, "", "length"), stop, done},
			outcome: capped, endings: "stop length"},
		"an unterminated end that is edited is completed": {in: steps{text, stop, strings.TrimSpace(chunk("", "eos"))},
			out: text + stop, outcome: completed, endings: "stop+moved"},
		"a reason is repaired before another choice's output": {in: steps{called, stop, second, chunkOf(1, "", "stop"), done},
			out:     called + chunk("", "tool_calls", native("stop")) + second + chunkOf(1, "", "stop") + done,
			outcome: waiting, endings: "tool_calls<stop+upgraded stop"},
		"and is final from then on": {in: steps{text, stop, second, chunk("", "length"), chunkOf(1, "", "stop"), done},
			out: text + stop + second + chunkOf(1, "", "stop") + done, outcome: completed, endings: "stop+moved stop"},
	})
}

func TestFramingSurvivesARepair(t *testing.T) {
	in, out := chunk(wholeCall, null)+chunk("", "stop"), chunk(wholeCall, null)+chunk("", "tool_calls", native("stop"))
	for name, restyle := range map[string]func(string) string{
		"CRLF":                  strings.NewReplacer("\n", "\r\n").Replace,
		"CR":                    strings.NewReplacer("\n", "\r").Replace,
		"no space":              strings.NewReplacer("data: ", "data:").Replace,
		"several lines":         strings.NewReplacer(`"choices"`, "\ndata: \"choices\"").Replace,
		"comments and ids":      strings.NewReplacer("data: ", ": hi\nid: 7\ndata: ").Replace,
		"a byte order mark":     func(s string) string { return "\ufeff" + s },
		"data that is not JSON": func(s string) string { return "data: hi\n\n" + s + "data: bye\n\n" },
		"more after the end":    func(s string) string { return s + done + comment + chunk("", "eos") + "\n: x" },
	} {
		t.Run(name, func(t *testing.T) {
			d := play(fakellm.Chat, testOptions{}, restyle(in), io.EOF)
			equal(t, "sent", d.sent(), restyle(out))
			d.expect(t, waiting, "tool_calls<stop+upgraded")
		})
	}
}

func TestEveryAPIWritesTheUpgradeInItsOwnWord(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		want, outcome := callReply, waiting
		want.Ending = form.ToolWord
		if form.ToolWord == "" {
			outcome = completed // the form has no calls
		}
		plain := strings.NewReplacer(","+native("stop"), "").Replace
		whole, streamed := newDriver(form, testOptions{}), play(form, testOptions{}, form.Stream(callReply).Bytes(), io.EOF)
		equal(t, "body", plain(string(whole.Whole(http.StatusOK, form.Whole(callReply)).Body)), string(form.Whole(want)))
		equal(t, "stream", plain(streamed.sent()), string(form.Stream(want).Bytes()))
		for _, d := range []*driver{whole, streamed} {
			equal(t, "outcome", d.outcome, outcome)
			equal(t, "counted as an upgrade", strings.HasSuffix(d.endings, "+upgraded"), outcome == waiting)
		}
	})
}
