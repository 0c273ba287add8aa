package relay

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/usage"
)

// forSeeds checks a property with fixed seeds, and stops at the first that fails.
func forSeeds(t *testing.T, seeds uint64, property func(dice)) {
	t.Helper()
	for seed := range seeds {
		property(dice{rand.New(rand.NewPCG(seed, 0))})
		if t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
}

// dice makes samples.
type dice struct{ *rand.Rand }

func pick[T any](d dice, from ...T) T { return from[d.IntN(len(from))] }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d dice) options() testOptions {
	// Without trust, a call that is inferred at the cap would read as length the second time.
	return testOptions{Cap: pick[int64](d, 0, 5), TrustStop: true, InferMissing: true, Strict: d.oneIn(8), FailMissing: d.oneIn(8)}
}

func (d dice) word() string {
	return pick(d, "stop", "stop", "tool_calls", "length", "eos", "STOP", "MAX_TOKENS", "tool_use", "SAFETY", "abort", "", "null", null)
}

func (d dice) members() []string {
	return pick(d, nil, nil, nil, nil, []string{native("max_tokens")}, []string{native("end_turn")}, []string{`"finishReason":"STOP"`})
}

func (d dice) reply(form *fakellm.Form) (reply fakellm.Reply) {
	for range 1 + d.IntN(3) {
		reply.Text = append(reply.Text, pick(d, "Hi", "é\n\n", `"finish_reason":"eos"}]`, "data: [DONE]", `\`))
	}
	reply.Ending = pick(d, form.StopWord, form.LengthWord, "Odd_Word")
	if form.ToolWord != "" && d.oneIn(2) {
		reply.Call, reply.Ending = callReply.Call, pick(d, form.ToolWord, form.LengthWord)
	}
	return reply
}

// faultyChat returns the events of a chat stream with any mix of faults.
func (d dice) faultyChat(choices int) (events []string) {
	for range 1 + d.IntN(7) {
		index := d.IntN(choices)
		output := pick(d, hello, hello, thought, wholeCall, halfCall, restOfCall, legacyCall, "")
		ending := chunkOf(index, pick(d, "", "", output), d.word(), d.members()...)
		events = append(events, pick(d, chunkOf(index, output, null), chunkOf(index, output, pick(d, null, "")),
			ending, ending, with(ending, usedFive), pick(d, usageOnly, comment, "data: hi\n\n")))
	}
	return append(events, pick(d, done, done, usageOnly+done, usageOnly+done, "", overload))
}

// faulty returns a stream that may have any word, and lost or doubled frames.
func (d dice) faulty(form *fakellm.Form) []byte {
	if form == fakellm.Chat {
		return d.restyle(form, []byte(strings.Join(d.faultyChat(1+d.IntN(3)), "")))
	}
	reply := d.reply(form)
	reply.Ending = pick(d, reply.Ending, form.StopWord, "eos", "null")
	frames := form.Stream(reply).Frames
	if at := 1 + d.IntN(len(frames)-1); d.oneIn(3) {
		frames = slices.Delete(frames, at, at+1)
	} else if d.oneIn(2) {
		frames = slices.Insert(frames, at, frames[at])
	}
	return d.restyle(form, bytes.Join(frames, nil))
}

// restyle writes server-sent events in another of their accepted ways.
func (d dice) restyle(form *fakellm.Form, stream []byte) []byte {
	if form.StreamType != fakellm.SSE {
		return stream
	}
	text := strings.ReplaceAll(string(stream), "\r\n", "\n")
	text = strings.ReplaceAll(text, "data: {", pick(d, "data: {", "data:{", ": hi\ndata: {", "data: {\ndata: "))
	return []byte(pick(d, "", "", "\ufeff", comment) + strings.ReplaceAll(text, "\n", pick(d, "\n", "\r\n", "\r")))
}

// expectSameWhenSplit relays a stream in one piece and in pieces of the given sizes.
func expectSameWhenSplit(t *testing.T, form *fakellm.Form, options testOptions, stream []byte, end error, size func() int) {
	t.Helper()
	whole, split := play(form, options, stream, end), play(form, options)
	for len(stream) > 0 {
		piece := bytes.Clone(stream[:min(size(), len(stream))])
		stream = stream[len(piece):]
		split.then(piece)
		clear(piece) // the relay must have kept no part of it
	}
	equal(t, "sent", string(split.then(end).Out), string(whole.Out))
	equal(t, "record", split.record, whole.record)
	equal(t, "phase", split.Phase, whole.Phase)
	equal(t, "ended", whole.Phase >= Done, true)
}

func TestSplittingAStreamChangesNothing(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		forSeeds(t, 200, func(d dice) {
			stream, options, most := d.faulty(form), d.options(), pick(d, 1, 7, 300)
			options.Inline = d.oneIn(3)
			if d.oneIn(2) {
				options = options.recovering(uint8(d.Uint32()))
			}
			if d.oneIn(4) {
				stream = stream[:d.IntN(len(stream)+1)]
			}
			expectSameWhenSplit(t, form, options, stream, pick(d, io.EOF, errReset), func() int { return 1 + d.IntN(most) })
		})
	})
}

func TestRepairingAStreamTwiceEqualsRepairingItOnce(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		seeds := uint64(150)
		if form == fakellm.Chat {
			seeds = 3000 // it has the most ways to go wrong
		}
		forSeeds(t, seeds, func(d dice) {
			stream, options := d.faulty(form), d.options()
			once := play(form, options, stream, io.EOF)
			twice := play(form, options, once.Out, io.EOF)
			// A choice that goes on after its reason is final gets no second one, so
			// only a [DONE] can show that the repaired stream is finished.
			wentOn := slices.ContainsFunc(once.choices, func(c choice) bool { return c.outputAfterSent })
			switch {
			case once.Phase == Aborted:
				equal(t, "still fails: "+string(stream), strings.HasPrefix(twice.outcome, "failed"), true)
			case !wentOn || bytes.Contains(stream, []byte(frame.Done)):
				equal(t, "sent for "+string(stream), string(twice.Out), string(once.Out))
				equal(t, "outcome for "+string(stream), twice.outcome, once.outcome)
			}
		})
	})
}

func TestRepairingABodyTwiceEqualsRepairingItOnce(t *testing.T) {
	forSeeds(t, 1000, func(d dice) {
		var choices []string
		for index := range 1 + d.IntN(3) {
			choices = append(choices, choiceOf(index, "message", pick(d, hello, wholeCall, halfCall, legacyCall), d.word(), d.members()...))
		}
		options := d.options()
		once, twice := newDriver(fakellm.Chat, options), newDriver(fakellm.Chat, options)
		if repaired := once.Whole(http.StatusOK, []byte(bodyOf(choices...))).Body; repaired != nil {
			equal(t, "body", string(twice.Whole(http.StatusOK, repaired).Body), string(repaired))
			equal(t, "outcome", twice.outcome, once.outcome)
			equal(t, "repaired again: "+twice.endings, strings.Contains(twice.endings, "+"), false)
		}
	})
}

// What a client relies on: all the output, and then exactly one reason, last.
func TestARepairedChoiceKeepsItsOutputAndEndsOnce(t *testing.T) {
	read := func(stream []byte) (output string, reasons []string) {
		for _, f := range framesOf(t, fakellm.Chat, stream) {
			for _, choice := range jsonscan.Of(f.Data).Member("choices").Items() {
				if delta := choice.Member("delta"); delta.Filled() && delta.Raw != "{"+role+"}" {
					output += delta.Raw
				}
				reasons = append(reasons, choice.Member("finish_reason").Raw)
			}
		}
		return output, reasons
	}
	forSeeds(t, 2000, func(d dice) {
		events, relay := d.faultyChat(1), play(fakellm.Chat, d.options())
		for _, event := range events {
			relay.then(event, pick(d, 0, 0, 200*instant))
		}
		if all := strings.Join(events, ""); strings.Contains(all, wholeCall) && strings.Count(all, `"name":"f"`) > 1 {
			return // a call that is sent again whole is dropped
		}
		want, _ := read([]byte(strings.Join(events, "")))
		got, reasons := read(relay.then(io.EOF).Out)
		equal(t, "output", got, want)
		for i, reason := range reasons {
			equal(t, "a reason is in "+relay.sent(), reason != "null", relay.Phase == Done && i == len(reasons)-1)
		}
	})
}

func TestASoundResponseIsUnchanged(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		forSeeds(t, 100, func(d dice) {
			reply := d.reply(form)
			reply.Usage = fakellm.Usage{Input: 1 + d.IntN(99), Output: 1 + d.IntN(99)}
			whole, stream := form.Whole(reply), d.restyle(form, form.Stream(reply).Bytes())
			asWhole, streamed := newDriver(form, testOptions{}), play(form, testOptions{}, stream, io.EOF)
			equal(t, "body", string(asWhole.Whole(http.StatusOK, whole).Body), string(whole))
			equal(t, "stream", string(streamed.Out), string(stream))
			equal(t, "phase", streamed.Phase, Done)
			equal(t, "usage", streamed.usage, usage.Tokens{Input: int64(reply.Usage.Input), Output: int64(reply.Usage.Output)})
			equal(t, "record of the stream and the body", streamed.record, asWhole.record)
		})
	})
}

func TestAStreamCutAtAnyByte(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		stream := form.Stream(callReply)
		all, ending := stream.Bytes(), head(stream, stream.Ending+1)
		if form.StreamType != frame.TypeEventStream {
			ending = bytes.TrimSpace(ending) // it counts without its terminator
		}
		sound := play(form, testOptions{}, all, io.EOF).outcome
		for n := 0; n < len(all) && !t.Failed(); n++ {
			outcome, phase := sound, Done
			if n < len(ending) {
				outcome, phase = wasCut, Aborted
			}
			d := play(form, testOptions{}, all[:n], []error{io.EOF, errReset}[n%2])
			equal(t, "outcome of "+string(all[:n]), d.outcome, outcome)
			equal(t, "phase", d.Phase, phase)
			if phase == Aborted {
				expectWellFormed(t, form, d.Out)
			}
		}
	})
}

func TestAnOrdinaryEventAllocatesNothing(t *testing.T) {
	const marker = "again"
	replies := map[string]fakellm.Reply{
		"text":      {Text: []string{"first", marker + " \"é\"\n"}},
		"arguments": {Call: &fakellm.Call{Name: "f", Arguments: []string{`{"n":["`, marker + `","`, `"]}`}}},
	}
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		for name, reply := range replies {
			if reply.Call != nil && form.ToolWord == "" {
				continue
			}
			stream := form.Stream(reply)
			at := slices.IndexFunc(stream.Frames, func(f []byte) bool { return bytes.Contains(f, []byte(marker)) })
			for way, stencilOff := range map[string]bool{"matched": false, "parsed": true} {
				d := play(form, testOptions{}, func(s *Stream) { s.stencil.off = stencilOff }, head(stream, at+1))
				equal(t, name+", "+way, testing.AllocsPerRun(200, func() {
					d.Out = d.Out[:0]
					d.stream.Feed(stream.Frames[at], 0)
					d.flush()
				}), 0)
				equal(t, "sent", string(d.Out), string(stream.Frames[at]))
			}
		}
	})
}

func TestAResetRelayKeepsNothingOfTheLastCall(t *testing.T) {
	used := newDriver(fakellm.Chat, testOptions{})
	forSeeds(t, 300, func(d dice) {
		form := pick(d, fakellm.Chat, pick(d, fakellm.Forms...))
		stream, options := d.faulty(form), d.options()
		options.Promise = request.Promise{Asked: d.oneIn(3)}
		fresh := play(form, options, stream, io.EOF)
		used.reset(form, options)
		used.start(form)
		equal(t, "sent", string(used.then(stream, io.EOF).Out), string(fresh.Out))
		equal(t, "record", used.record, fresh.record)
	})
}
