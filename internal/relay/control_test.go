package relay

import (
	"bytes"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
)

const (
	interrupted = "completed interrupted"
	expired     = "incomplete deadline"
	tooLate     = "failed deadline_exceeded"
)

const (
	interrupt = ending.Interrupt
	expire    = ending.Deadline
	halt      = ending.Shutdown
	cancel    = ending.Cancel
)

func TestControls(t *testing.T) {
	text, stop, half, second := chunk(hello, null), chunk("", "stop"), chunk(halfCall, null), chunkOf(1, hello, null)
	ownStop, noChoice := with(stop, inlined)+done, `data: {`+envelope+`,"choices":[]}`+"\n\n"
	estimated := `data: {` + envelope + `,"choices":[],"usage":{"prompt_tokens":10,"completion_tokens":2,"total_tokens":12}}` + "\n\n"
	runStreams(t, map[string]streamCase{
		"an interrupt ends the text": {in: steps{text, text[:30], interrupt}, out: text + ownStop, outcome: interrupted, endings: "stop"},
		"with usage, if that was asked for": {options: testOptions{AsksUsage: true, RequestSize: 40}, in: steps{text, interrupt},
			out: text + with(stop, inlined) + estimated + done, outcome: interrupted, endings: "stop"},
		"with the id of a chunk that had no choice": {in: steps{noChoice, interrupt},
			out: noChoice + with(chunk(role, "stop"), inlined) + done, outcome: interrupted, endings: "stop"},
		"it lets a call finish": {in: steps{half, interrupt, chunk(restOfCall, "tool_calls"), done}, outcome: waiting, endings: "tool_calls"},
		"it leaves a finished stream its reason": {in: steps{text, chunk("", "length"), interrupt},
			out: text + chunk("", "length") + done, outcome: capped, endings: "length"},
		"and a finished choice": {in: steps{text, second, chunkOf(1, "", "length"), interrupt},
			out: text + second + chunkOf(1, "", "length") + ownStop, outcome: interrupted, endings: "stop length"},
		"also one whose output has left without it": {in: steps{text, chunkOf(1, hello, "length"), time.Second, interrupt},
			out: text + second + chunkOf(1, "", "length") + ownStop, outcome: interrupted, endings: "stop length+moved"},
		"it distrusts a reason on every chunk": {in: steps{chunk(hello, "stop"), chunk(hello, "stop"), interrupt},
			out: text + text + ownStop, outcome: interrupted, endings: "stop+moved"},

		"a deadline ends the text": {in: steps{text, expire}, out: text + with(chunk("", "length"), inlined) + done, outcome: expired, endings: "length"},
		"it fails a call":          {in: steps{text, half, expire}, out: text + half + ownError, outcome: tooLate, endings: "-"},
		"and mere reasoning":       {in: steps{chunk(thought, null), expire}, out: chunk(thought, null) + ownError, outcome: tooLate, endings: "-"},
		"but no finished stream": {in: steps{chunk(wholeCall, "tool_calls"), expire},
			out: chunk(wholeCall, "tool_calls") + done, outcome: waiting, endings: "tool_calls"},

		"a halt is a cut":            {in: steps{text, halt}, out: text + ownError, outcome: wasCut, endings: "-"},
		"unless the stream finished": {in: steps{text, stop, halt}, out: text + stop + done, outcome: completed, endings: "stop"},
		"a cancel drops the reason":  {in: steps{text, stop, cancel}, out: text + ownError, outcome: "cancelled", endings: "-"},
		"and is too late at [DONE]":  {in: steps{text, stop, done, cancel}, outcome: completed, endings: "stop"},
	})
}

func TestAnEarlyEndIsValidAfterEveryFrameOfEveryAPI(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		stream := form.Stream(textReply)
		for n := range stream.Ending + 1 {
			d := play(form, testOptions{}, head(stream, n), interrupt)
			d.expect(t, interrupted, "stop")
			equal(t, "keeps the text so far", bytes.HasPrefix(d.Out, head(stream, n)), true)
			equal(t, "invocations", bytes.Count(d.Out, []byte(inlined)), 1)
			expectSound(t, form, d.Out, completed)

			d = play(form, testOptions{}, head(stream, n), expire)
			if !bytes.Contains(head(stream, n), []byte("Hello")) {
				d.expect(t, tooLate, "-")
				continue
			}
			d.expect(t, expired, "length")
			expectSound(t, form, d.Out, capped)
		}
	})
}

func TestNoAPIEndsACallEarly(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		stream := form.Stream(callReply)
		begun := slices.IndexFunc(stream.Frames, func(f []byte) bool { return bytes.Contains(f, []byte(`"name":"f"`)) })
		equal(t, "the sample has a call", begun >= 0, form.ToolWord != "")
		for n := begun + 1; begun >= 0 && n <= stream.Ending; n++ {
			d := play(form, testOptions{}, head(stream, n), interrupt)
			equal(t, "phase after an interrupt", d.Phase, Open)
			d.then(expire).expect(t, tooLate, "-")
		}
	})
}

func TestAnEarlyEndOfResponsesRepeatsTheText(t *testing.T) {
	const textEvents = 6 // up to the second delta
	d := play(fakellm.Responses, testOptions{}, head(fakellm.Responses.Stream(textReply), textEvents), interrupt)
	var names []string
	var last jsonscan.Value
	for i, f := range framesOf(t, fakellm.Responses, d.Out) {
		names, last = append(names, strings.TrimPrefix(string(f.Name), "response.")), jsonscan.Of(f.Data)
		equal(t, "sequence number", last.Get("sequence_number").Int(), int64(i))
	}
	equal(t, "added events", strings.Join(names[textEvents:], " "), "output_text.done content_part.done output_item.done completed")
	equal(t, "id", last.Get("response.id").Text(), "fake-1")
	equal(t, "text", last.Get("response.output.0.content.0.text").Text(), strings.Join(textReply.Text, ""))
}

func TestEmptyHasTheIntendedEndingInEveryAPI(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		api := dialect.Named(form.API)
		for outcome, length := range map[string]bool{completed: false, capped: true} {
			closing := dialect.Closing{Length: length, ID: "own", Model: `a "model"`, Invocation: []byte(invocation)}

			contentType, whole := api.Empty(&request.Request{}, closing)
			equal(t, "type of a body", contentType, frame.TypeJSON)
			equal(t, "its invocation", jsonscan.Of(whole).Member("finishline").Raw, invocation)
			d := newDriver(form, testOptions{StopSequences: true, Strict: true})
			equal(t, "relayed again", string(d.Whole(http.StatusOK, whole).Body), string(whole))
			equal(t, "its outcome", d.outcome, outcome)
			equal(t, "it has output", d.HasOutput(), false)

			contentType, stream := api.Empty(&request.Request{Stream: true, Array: form == fakellm.GeminiArray, AsksUsage: true}, closing)
			equal(t, "type of a stream", contentType, form.StreamType)
			equal(t, "its invocations", bytes.Count(stream, []byte(inlined)), 1)
			equal(t, "it has output", play(form, testOptions{}, stream, io.EOF).HasOutput(), false)
			expectSound(t, form, stream, outcome)
		}
	})
}
