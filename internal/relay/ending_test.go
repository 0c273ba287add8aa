package relay

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/fakellm"
)

func TestCuts(t *testing.T) {
	text, stop, second := chunk(hello, null), chunk("", "stop"), chunkOf(1, hello, null)
	small := testOptions{MaxEvent: len(text)}
	runStreams(t, map[string]streamCase{
		"nothing at all":    {out: ownError, outcome: wasCut, endings: "-"},
		"a clean end":       {in: steps{text, usageOnly}, out: text + usageOnly + ownError, outcome: wasCut, endings: "-"},
		"a reset":           {in: steps{text, errReset}, out: text + ownError, outcome: wasCut, endings: "-"},
		"half an event":     {in: steps{text, stop[:len(stop)-3]}, out: text + ownError, outcome: wasCut, endings: "-"},
		"an unterminated":   {in: steps{strings.TrimSpace(text)}, out: text + ownError, outcome: wasCut, endings: "-"},
		"a reopened choice": {in: steps{text, stop, chunk(halfCall, null)}, out: text + chunk(halfCall, null) + ownError, outcome: wasCut, endings: "-+moved"},
		"one choice of two": {in: steps{text, second, stop}, out: text + second + ownError, outcome: wasCut, endings: "- -"},
		"a sent reason":     {in: steps{text, stop, second}, out: text + stop + second + ownError, outcome: wasCut, endings: "stop -"},
		"a large event":     {options: small, in: steps{text, " " + text}, out: text + ownError, outcome: "failed oversized", endings: "-"},
		"an endless event":  {options: small, in: steps{text, strings.Repeat("x", len(text)+1)}, out: text + ownError, outcome: "failed oversized", endings: "-"},

		"a missing [DONE] is none":           {in: steps{text, stop}, outcome: completed, endings: "stop"},
		"nor is a reset after the reason":    {in: steps{text, stop, usageOnly[:50], errReset}, out: text + stop, outcome: completed, endings: "stop"},
		"nor half an event after the [DONE]": {in: steps{text, stop, done, usageOnly[:50], errReset}, out: text + stop + done, outcome: completed, endings: "stop"},
	})
}

func TestACutIsAnErrorInEveryAPI(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		stream := form.Stream(textReply)
		for n := range stream.Ending + 1 {
			d := play(form, testOptions{}, head(stream, n), stream.Frames[n][:9], errReset)
			equal(t, "phase", d.Phase, Aborted)
			d.expect(t, wasCut, "-")
			equal(t, "keeps what came before", bytes.HasPrefix(d.Out, head(stream, n)), true)
			equal(t, "has the invocation", bytes.Count(d.Out, []byte(inlined)), 1)
			expectWellFormed(t, form, d.Out)
			// A second proxy would know the event as the provider's own error.
			equal(t, "read back", play(form, testOptions{}, d.Out, io.EOF).outcome, "failed upstream_unavailable")
		}
	})
}

func TestACorruptFrameIsACut(t *testing.T) {
	stream := fakellm.Bedrock.Stream(textReply)
	stream.Frames[1][len(stream.Frames[1])-6] ^= 1
	d := play(fakellm.Bedrock, testOptions{}, stream.Bytes(), io.EOF)
	d.expect(t, wasCut, "-")
	expectWellFormed(t, fakellm.Bedrock, d.Out)
}

func TestTooManyChoices(t *testing.T) {
	d := play(fakellm.Chat, testOptions{})
	for index := range dialect.MaxChoices + 1 {
		d.then(chunkOf(index, hello, null))
	}
	equal(t, "phase", d.Phase, Aborted)
	equal(t, "outcome", d.outcome, "failed oversized")
}

func TestAProvidersErrorInAStream(t *testing.T) {
	const unavailable = "failed upstream_unavailable"
	text, stop := chunk(hello, null), chunk("", "stop")
	const named, flat = "event: error\ndata: busy\n\n", `data: {"message":"slow down","type":"too_many_requests_error","code":429}` + "\n\n"
	const remark = `data: {"message":"keepalive"}` + "\n\n"
	const field = `error: {"error":{"code":400,"type":"exceed_context_size_error"}}` + "\n\n"
	runStreams(t, map[string]streamCase{
		"stands in for the proxy's": {in: steps{text, overload, done}, out: text + overload, aborted: true, outcome: unavailable, endings: "-"},
		"drops a held reason":       {in: steps{text, stop, overload}, out: text + overload, aborted: true, outcome: unavailable, endings: "-"},
		"keeps held output":         {in: steps{chunk(hello, "stop"), overload}, out: text + overload, aborted: true, outcome: unavailable, endings: "-"},
		"is terminated":             {in: steps{strings.TrimSpace(overload)}, out: overload, aborted: true, outcome: unavailable, endings: "-"},
		"gets ours after a name":    {in: steps{text, named}, out: text + named + ownError, outcome: unavailable, endings: "-"},
		"after a flat one":          {in: steps{text, flat, done}, out: text + flat + ownError, outcome: "failed throttled", endings: "-"},
		"after an error field":      {in: steps{text, field, done}, out: text + field + ownError, outcome: "failed context_window_exceeded", endings: "-"},
		"decides in a choice":       {in: steps{text, chunk("", "error", `"error":{"code":429}`), done}, outcome: "failed throttled", endings: "error"},
		"explains a later cut": {in: steps{text, chunk("", null, `"error":{"code":429}`)},
			out: text + chunk("", null, `"error":{"code":429}`) + ownError, outcome: "failed throttled", endings: "-"},

		"a flat one drops a held reason": {in: steps{text, stop, flat, done}, out: text + flat + ownError, outcome: "failed throttled", endings: "-"},
		"a last remark stops inference":  {in: steps{text, remark, usageOnly, done}, out: text + remark + usageOnly + ownError, outcome: wasCut, endings: "-"},

		"a remark on the way is none":    {in: steps{text, remark, stop, done}, outcome: completed, endings: "stop"},
		"nor is one before a [DONE]":     {in: steps{text, stop, `data: {"type":"warning","code":"old","message":"m"}` + "\n\n", done}, outcome: completed, endings: "stop"},
		"null is none":                   {in: steps{with(text, `"error":null`), stop}, outcome: completed, endings: "stop"},
		"zero values are none":           {in: steps{with(text, `"error":{"code":0,"message":""}`), stop}, outcome: completed, endings: "stop"},
		"a remark after the end is none": {in: steps{text, stop, `data: {"message":"bye"}` + "\n\n"}, outcome: completed, endings: "stop"},
	})
}

func TestAResponsesErrorWaitsForItsFailedEvent(t *testing.T) {
	const fault = "event: error\n" + `data: {"type":"error","code":"rate_limit_exceeded"}` + "\n\n"
	closing := func(status string) string {
		return fmt.Sprintf(`data: {"type":"response.%s","response":{"status":%[1]q}}`+"\n\n", status)
	}
	for name, tt := range map[string]struct {
		next any
		sent string
	}{
		"which follows it":        {closing("failed"), fault + closing("failed")},
		"but not for a completed": {closing("completed"), fault},
		"nor for long":            {2 * time.Second, fault},
		"nor past the end":        {io.EOF, fault},
	} {
		t.Run(name, func(t *testing.T) {
			d := play(fakellm.Responses, testOptions{}, fault, comment, tt.next)
			equal(t, "sent", d.sent(), tt.sent)
			equal(t, "phase", d.Phase, Aborted)
			d.expect(t, "failed throttled", "-")
		})
	}
}

func TestEmptyAndFailedStreams(t *testing.T) {
	const empty, unknown = "failed empty_output", "failed unrecognized_ending"
	opening, text, strict := chunk(role+","+thought, null), chunk(hello, null), testOptions{Strict: true}
	const alien = `data: {"type":"message_start"}` + "\n\n"
	runStreams(t, map[string]streamCase{
		"an empty length passes":       {options: strict, in: steps{opening, chunk("", "length"), done}, outcome: capped, endings: "length"},
		"an empty filter passes":       {options: strict, in: steps{chunk("", "content_filter"), done}, outcome: "failed content_filter", endings: "content_filter"},
		"an empty stop passes":         {in: steps{opening, chunk("", "stop"), done}, outcome: empty, endings: "stop"},
		"and suits stop sequences":     {options: testOptions{StopSequences: true}, in: steps{chunk("", "stop"), done}, outcome: completed, endings: "stop"},
		"an empty other is an error":   {in: steps{opening, chunk("", "abort"), done}, out: opening + ownError, outcome: unknown, endings: "abort"},
		"so is no reason":              {in: steps{opening, done}, out: opening + ownError, outcome: empty, endings: "-"},
		"and a lone [DONE]":            {in: steps{done}, out: ownError, outcome: empty, endings: "-"},
		"another API's stream passes":  {in: steps{alien, "data: hi"}, outcome: "failed malformed"},
		"strict refuses that":          {options: strict, in: steps{alien}, out: alien + ownError, outcome: "failed malformed", endings: "-"},
		"strict refuses an empty stop": {options: strict, in: steps{opening, chunk("", "stop"), done}, out: opening + ownError, outcome: empty, endings: "stop"},
		"strict refuses other":         {options: strict, in: steps{chunk(hello, "abort"), done}, out: text + ownError, outcome: unknown, endings: "abort"},
	})
}

func TestAnEmptyOtherIsAnErrorThatNamesItInEveryAPI(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		d := play(form, testOptions{}, form.Stream(fakellm.Reply{Ending: "Odd_Word"}).Bytes(), io.EOF)
		if form == fakellm.Responses { // there the word comes with the status incomplete
			d.expect(t, "incomplete provider_limit", "Odd_Word")
			return
		}
		d.expect(t, "failed unrecognized_ending", "Odd_Word")
		equal(t, "phase", d.Phase, Aborted)
		equal(t, "named in the error", bytes.Contains(d.Out, []byte(`\"Odd_Word\"`)), true)
		equal(t, "sent as a reason", bytes.Contains(d.Out, []byte(`:"Odd_Word"`)), false)
		expectWellFormed(t, form, d.Out)
	})
}

func TestAnArrayKeepsItsBracketWhenItsFirstReasonIsDropped(t *testing.T) {
	d := play(fakellm.GeminiArray, testOptions{}, `[{"candidates":[{"finishReason":"OTHER"}]},{"usageMetadata":{}}]`)
	equal(t, "phase", d.Phase, Aborted)
	expectWellFormed(t, fakellm.GeminiArray, d.Out)
}

func TestGeminiGoesOnAfterAStop(t *testing.T) {
	event := func(text, reason string) string {
		return fmt.Sprintf(`data: {"candidates":[{"content":{"parts":[{"text":%q}]},"finishReason":%q}]}`+"\n\n", text, reason)
	}
	in := event("a", "STOP") + event("b", "")
	play(fakellm.Gemini, testOptions{}, in, io.EOF).expect(t, wasCut, "-")
	d := play(fakellm.Gemini, testOptions{}, in, event("c", "MAX_TOKENS"), io.EOF)
	equal(t, "sent", d.sent(), in+event("c", "MAX_TOKENS"))
	d.expect(t, capped, "length<MAX_TOKENS")
}

func TestInlineInAStream(t *testing.T) {
	text, stop, inline := chunk(hello, null), chunk("", "stop"), testOptions{Inline: true}
	second := chunkOf(1, hello, "stop")
	runStreams(t, map[string]streamCase{
		"on the reason's chunk": {options: inline, in: steps{text, stop, usageOnly, done},
			out: text + with(stop, inlined) + usageOnly + done, outcome: completed, endings: "stop"},
		"on an added chunk": {options: inline, in: steps{text, usageOnly, done},
			out: text + with(stop, inlined) + usageOnly + done, outcome: completed, endings: "stop+inferred"},
		"on the last reason only": {options: inline, in: steps{text, second, stop, done},
			out: text + second + with(stop, inlined) + done, outcome: completed, endings: "stop stop"},
		"not in another API's stream": {options: inline, in: steps{"data: {}\n\n"}, outcome: "failed malformed"},
	})
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		stream := form.Stream(textReply)
		d := play(form, inline, stream.Bytes(), io.EOF)
		equal(t, "invocations", bytes.Count(d.Out, []byte(inlined)), 1)
		equal(t, "on the ending", bytes.Contains(framesOf(t, form, d.Out)[stream.Ending].Data, []byte(inlined)), true)
		expectSound(t, form, d.Out, completed)
	})
}

func TestOllamaMustSayThatItIsDone(t *testing.T) {
	d := newDriver(fakellm.Ollama, testOptions{})
	equal(t, "status", d.Whole(200, []byte(`{"message":{"content":"hal"},"done":false}`)).Status, 502)
	d.expect(t, wasCut, "-")
	d = play(fakellm.Ollama, testOptions{}, `{"error":"boom","done":false}`+"\n", fakellm.Ollama.Stream(textReply).Bytes(), io.EOF)
	d.expect(t, "failed upstream_unavailable", "-")
}

func TestAnUnterminatedLastEvent(t *testing.T) {
	text, stop := chunk(hello, null), chunk("", "stop")
	open := strings.TrimSuffix(stop, "\n")
	runStreams(t, map[string]streamCase{
		"ends a stream that stays open":        {in: steps{text, open, settleTime}, out: text + stop + done, outcome: completed, endings: "stop"},
		"may be completed late":                {in: steps{strings.TrimSuffix(text, "\n"), settleTime, "\n", text, stop}, outcome: completed, endings: "stop"},
		"is not guessed at if it is half":      {in: steps{text, open[:len(open)-3], idle}, out: text + ownError, outcome: wasCut, endings: "-"},
		"is completed if it closes the stream": {in: steps{text, stop, "data: [DONE]", settleTime}, out: text + stop + done, outcome: completed, endings: "stop"},
		"is completed before an error":         {in: steps{strings.TrimSpace(text), settleTime, "\n"}, out: text + ownError, outcome: wasCut, endings: "-"},
		"passes if it is not JSON":             {in: steps{text, stop, "data: bye"}, outcome: completed, endings: "stop"},
		"passes if it has no data":             {in: steps{text, stop, "id: 5\n"}, outcome: completed, endings: "stop"},
	})
}

func TestALengthWithNoUsageIsEstimatedAtTheCap(t *testing.T) {
	for reason, want := range map[string]int64{"length": 30, "stop": 2, "model_length": 2} {
		d := play(fakellm.Chat, testOptions{Estimate: true, Cap: 30}, chunk(hello, reason), io.EOF)
		equal(t, reason, d.usage.Output, want)
	}
}
