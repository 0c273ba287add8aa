package relay

import (
	"bytes"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
)

// templates are frames with a piece (%[1]s) and fillers (a number, %[2]d, and spaces, %[3]s).
var templates = []struct {
	form        *fakellm.Form
	first, each string
	repeats     bool
}{
	{fakellm.Chat, "", `data: {"id":"a","choices":[{"delta":{"content":%[1]s},"finish_reason":null}],"obfuscation":"x%[2]d"}` + "\n\n", true},
	{fakellm.Chat, "", `data:{"obfuscation":"%[2]d","choices":[{"delta":{"reasoning_content":%[1]s}}]}` + "\r\n\r\n", true},
	{
		fakellm.Chat, `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f"}}]}}]}` + "\n\n",
		`data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":%[1]s}}]}}]}` + "\n\n", true,
	},
	{fakellm.Chat, "", `data: {"choices":[{"delta":{"content":%[1]s}}],"usage":{"prompt_tokens":3,"completion_tokens":%[2]d}}` + "\n\n", true},
	{fakellm.Completions, "", `data: {"choices":[{"text":%[1]s}]}` + "\n\n", true},
	{fakellm.Anthropic, "", "event: content_block_delta\n" + `data: {"type":"content_block_delta","index":0,"delta":{"text":%[1]s}}` + "\n\n", true},
	{fakellm.Anthropic, "", "event: content_block_delta\n" + `data: {"type":"content_block_delta","index":0,"delta":{"text":%[1]s}%[3]s}` + "\n\n", true},
	{
		fakellm.Responses, `data: {"type":"response.output_item.added","item":{"type":"message","id":"m"}}` + "\n\n" +
			`data: {"type":"response.content_part.added","part":{"type":"output_text"}}` + "\n\n",
		`data: {"type":"response.output_text.delta","sequence_number":%[2]d,"delta":%[1]s,"obfuscation":"%[2]d"}` + "\n\n", true,
	},
	{fakellm.Gemini, "", `data: {"candidates": [{"content": {"parts": [{"text": %[1]s}]}}],"usageMetadata": {"candidatesTokenCount": %[2]d}}` + "\r\n\r\n", true},
	{fakellm.Gemini, "", `data: {"usageMetadata":{"thoughtsTokenCount":%[2]d},"candidates":[{"content":{"parts":[{"text":%[1]s,"thought":true}]}}]}` + "\n\n", true},
	{fakellm.Ollama, "", `{"created_at":"%[2]d","message":{"content":%[1]s},"done":false}` + "\n", true},

	// The same frame again would mean something else, or cannot be trusted to match.
	{fakellm.Chat, "", `data: {"choices":[{"delta":{"tool_calls":[{"function":{"name":"f","arguments":%[1]s}}]}}]}` + "\n\n", false},
	{fakellm.Chat, "", `data: {"choices":[{"message":{"content":%[1]s}}]}` + "\n\n", false},
	{fakellm.Chat, "", `data: {"choices":[{"delta":{"content":%[1]s},"finish_reason":""}]}` + "\n\n", false},
	{fakellm.Chat, "", `data: {"choices":[{"delta":{"content":%[1]s},"usage":{"completion_tokens":1}}]}` + "\n\n", false},
	{fakellm.Chat, "", `data: {"choices":[{"delta":{"content":%[1]s}}],"logprob":NaN}` + "\n\n", true},
	{fakellm.Chat, "", "data: {\ndata: " + `"choices":[{"delta":{"content":%[1]s}}]}` + "\n\n", false},
	{fakellm.Chat, "", `data: {"choices":[{"delta":{"content":%[1]s}}]}` + "\r\r", false},
}

// counter counts the frames that its adapter has to read.
type counter struct {
	dialect.Reader
	reads *int
}

func (c counter) Read(e *dialect.Event, f *frame.Frame, doc jsonscan.Value) bool {
	*c.reads++
	return c.Reader.Read(e, f, doc)
}

func TestOnlyPlainRepeatsGoUnread(t *testing.T) {
	const frames = 50
	for _, template := range templates {
		reads := 0
		d := play(template.form, testOptions{}, template.first, func(r *Stream) { r.reader = counter{r.reader, &reads} })
		for i := range frames {
			d.then(fmt.Sprintf(template.each, fmt.Sprintf(`"a\"%d\\"`, i), 7*i, strings.Repeat(" ", (i+1)%16)))
		}
		if want := map[bool]int{true: 1, false: frames}[template.repeats]; reads != want {
			t.Errorf("%q: %d frames were read, want %d", template.each, reads, want)
		}
	}
}

// expectSameWithoutStencils ends the stream in ways that show all that the relay kept of it.
func expectSameWithoutStencils(t *testing.T, form *fakellm.Form, options testOptions, stream []byte) {
	t.Helper()
	for _, end := range []steps{{interrupt, io.EOF}, {"data: [DONE]\n\n", io.EOF}} {
		with := play(form, options, stream).then(end...)
		without := play(form, options, func(r *Stream) { r.stencil.off = true }, stream).then(end...)
		equal(t, "sent", string(with.Out), string(without.Out))
		equal(t, "record", with.record, without.record)
	}
}

func TestStencilsChangeNothing(t *testing.T) {
	pieces := []string{
		`"a"`, `"{"`, `"}"`, `"<tool_"`, `"\"k\":"`, `"1"`, `"\\"`, `"\u00e9"`, `" "`, `""`, `null`, `"\`, "\"a\n\nb\"", "\"\\\n\"",
		`"a"},"finish_reason":"length","x":{"y":"b"`, `"a","content":""`, `"` + string(bytes.Repeat([]byte("long"), 300)) + `"`,
	}
	for _, template := range templates {
		forSeeds(t, 60, func(d dice) {
			stream, most := []byte(template.first), pick(d, 5, len(pieces))
			for i := range d.IntN(12) {
				stream = fmt.Appendf(stream, template.each, pieces[d.IntN(most)], i*d.IntN(20), strings.Repeat(" ", d.IntN(3)))
			}
			if d.oneIn(3) {
				stream = slices.Insert(stream, d.IntN(len(stream)+1), pick[byte](d, '"', '\\', '\n', '0', '}'))
			}
			expectSameWithoutStencils(t, template.form, fuzzedOptions(uint8(d.Uint32())), stream)
			expectSameWithoutStencils(t, template.form, testOptions{}.recovering(uint8(d.Uint32())), stream)
		})
	}
}

func FuzzStencil(f *testing.F) {
	for _, template := range templates {
		stream := []byte(template.first)
		for i, piece := range []string{`"{"`, `"\"a\":1"`, `"}"`} {
			stream = fmt.Appendf(stream, template.each, piece, i, strings.Repeat(" ", i))
		}
		f.Add(uint8(slices.Index(fakellm.Forms, template.form)), uint8(16), stream)
	}
	f.Fuzz(func(t *testing.T, n, bits uint8, stream []byte) {
		expectSameWithoutStencils(t, fuzzedForm(n), fuzzedOptions(bits), stream)
	})
}

func TestAVaryingIDIsReadWhereItMatters(t *testing.T) {
	for _, ids := range [][2]string{{`""`, `"real"`}, {"1", "01"}} {
		var stream []byte
		for _, id := range ids {
			stream = fmt.Appendf(stream, `data: {"id":%s,"choices":[{"delta":{"content":"a"}}]}`+"\n\n", id)
		}
		expectSameWithoutStencils(t, fakellm.Chat, testOptions{}, stream)
	}
}
