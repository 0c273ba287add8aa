package relay

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
)

const (
	offersF = `{"tools":[{"type":"function","name":"f","function":{"name":"f","parameters":{"properties":{"n":{"type":"integer"}}}}}]}`
	leak    = `<tool_call>{"name":"f","arguments":{"n":1}}</tool_call>`
)

// bothWays relays a reply whole and streamed, and gives check each result and what was sent.
func bothWays(form *fakellm.Form, o testOptions, reply fakellm.Reply, check func(d *driver, in, out []byte)) {
	d := newDriver(form, o)
	check(d, form.Whole(reply), d.Whole(http.StatusOK, form.Whole(reply)).Body)
	d = play(form, o, form.Stream(reply).Bytes(), io.EOF)
	check(d, form.Stream(reply).Bytes(), d.Out)
}

func TestAHiddenCapInEveryAPI(t *testing.T) {
	written := map[string]string{"chat": `"length"`, "completions": `"length"`, "anthropic": `"max_tokens"`, "responses": `"max_output_tokens"`}
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		bothWays(form, testOptions{Cap: 2}, textReply, func(d *driver, in, out []byte) {
			equal(t, "outcome", d.outcome, capped)
			if word := written[form.API]; word != "" {
				equal(t, "has "+word, bytes.Contains(out, []byte(word)), true)
				equal(t, "says completed", bytes.Contains(out, []byte("response.completed")), false)
			} else {
				equal(t, "sent", string(out), string(in))
			}
		})
	})
}

func TestALeakedCallFailsAndPassesUnchanged(t *testing.T) {
	for _, form := range []*fakellm.Form{fakellm.Chat, fakellm.Responses, fakellm.Anthropic, fakellm.Ollama} {
		for _, tt := range []struct{ request, text, want string }{
			{offersF, "Let me see.\n" + leak, "failed leaked_call"},
			{offersF, leak + " is how it looks.", completed},
			{offersF, "```\n" + leak, completed},
			{strings.ReplaceAll(offersF, `"f"`, `"g"`), leak, completed},
			{with(offersF, `"tool_choice":"none"`), leak, completed},
		} {
			bothWays(form, testOptions{Request: tt.request}, fakellm.Reply{Text: strings.Split(tt.text, "")}, func(d *driver, in, out []byte) {
				equal(t, form.Name+": "+tt.text, d.outcome, tt.want)
				equal(t, "sent", string(out), string(in))
			})
		}
	}
	inReasoning := chunk(`"reasoning_content":`+fakellm.Quote(leak), null)
	runStreams(t, map[string]streamCase{
		"in reasoning alone":  {options: testOptions{Request: offersF}, in: steps{inReasoning, chunk("", "stop"), done}, outcome: "failed leaked_call", endings: "stop"},
		"a draft, then words": {options: testOptions{Request: offersF}, in: steps{inReasoning, chunk(hello, "stop"), done}, outcome: completed, endings: "stop"},
	})
}

func TestBlankTextIsAnEmptyTurnExceptInCompletions(t *testing.T) {
	eachForm(t, func(t *testing.T, form *fakellm.Form) {
		for _, text := range [][]string{{"\n", " "}, {"<th", "ink>so"}} {
			bothWays(form, testOptions{}, fakellm.Reply{Text: text}, func(d *driver, in, out []byte) {
				equal(t, "empty", d.outcome == "failed empty_output", form != fakellm.Completions)
				equal(t, "sent", string(out), string(in))
			})
		}
	})
}

// assemble joins a chat stream's calls by index, as SDKs do, and lists them as "id name arguments".
func assemble(stream []byte) string {
	var calls [][3]string
	for line := range strings.Lines(string(stream)) {
		for _, entry := range gjson.Get(strings.TrimPrefix(line, "data:"), "choices.0.delta.tool_calls").Array() {
			i := int(entry.Get("index").Int())
			for len(calls) <= i {
				calls = append(calls, [3]string{})
			}
			for part, path := range []string{"id", "function.name"} {
				if value := entry.Get(path).Str; value != "" {
					calls[i][part] = value
				}
			}
			calls[i][2] += entry.Get("function.arguments").Str
		}
	}
	return regexp.MustCompile(`\b\w{9}\b`).ReplaceAllString(fmt.Sprint(calls), "made")
}

func TestIllShapedCallsAreReshaped(t *testing.T) {
	entry := func(members, name, arguments string) string {
		return chunk(fmt.Sprintf(`"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]`, members, name, arguments), null)
	}
	const a, b = `"id":"a",`, `"id":"b",`
	const zero, one = `"index":0,`, `"index":1,`
	for name, tt := range map[string]struct {
		in   steps
		want string
	}{
		"no index":           {steps{entry(a, "f", "{"), entry("", "", "}"), entry(b, "g", "{}")}, "[[a f {}] [b g {}]]"},
		"one index":          {steps{entry(zero+a, "f", "{}"), entry(zero+b, "f", "{}")}, "[[a f {}] [b f {}]]"},
		"counted from one":   {steps{entry(one+a, "f", "{"), entry(one, "", "}")}, "[[a f {}]]"},
		"no id":              {steps{entry(zero, "f", "{}"), entry(zero, "g", "{}")}, "[[made f {}] [made g {}]]"},
		"one id":             {steps{entry(zero+a, "f", "{}"), entry(one+a, "g", "{}")}, "[[a f {}] [made g {}]]"},
		"a new id each time": {steps{entry(zero+a, "f", "{"), entry(zero+b, "f", "}")}, "[[a f {}]]"},
		"an object":          {steps{chunk(`"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":{"n":1}}}]`, null)}, `[[a f {"n":1}]]`},
	} {
		d := play(fakellm.Chat, testOptions{}, tt.in...).then(chunk("", "tool_calls"), done, io.EOF)
		equal(t, name, assemble(d.Out), tt.want)
		d.expect(t, waiting, "tool_calls+reshaped")
	}
	runStreams(t, map[string]streamCase{"a name that is repeated is one call": {
		in:      steps{entry(zero+a, "f", "{"), entry(zero+a, "f", "}"), chunk("", "tool_calls"), done},
		outcome: waiting, endings: "tool_calls",
	}})
}

// entries spells a chunk of tool_calls from each entry's first members, name and arguments.
// Arguments are JSON.
func entries(parts ...string) string {
	var list []string
	for entry := range slices.Chunk(parts, 3) {
		list = append(list, fmt.Sprintf(`{%s"function":{"name":%q,"arguments":%s}}`, entry[0], entry[1], entry[2]))
	}
	return chunk(`"tool_calls":[`+strings.Join(list, ",")+`]`, null)
}

func TestSeveralEntriesWithNoIndexMakeNoExtraCall(t *testing.T) {
	const a, b, c = `"id":"a",`, `"id":"b",`, `"id":"c",`
	const none, whole, left, right = `""`, `"{}"`, `"{"`, `"}"`
	for name, tt := range map[string]struct {
		in   steps
		want string
	}{
		"a name, then arguments": {steps{entries(a, "f", none, "", "", whole)}, "[[a f {}]]"},
		"one id twice":           {steps{entries(a, "f", left, a, "f", right)}, "[[a f {}]]"},
		"joined by id":           {steps{entries(a, "f", none), entries(b, "g", none), entries(b, "", whole, a, "", whole)}, "[[a f {}] [b g {}]]"},
		"joined by position":     {steps{entries(a, "f", none, b, "g", none), entries("", "", whole, "", "", whole)}, "[[a f {}] [b g {}]]"},
		"both of the last call":  {steps{entries(a, "f", whole, b, "g", none), entries("", "", left, "", "", right)}, "[[a f {}] [b g {}]]"},
		"a third call":           {steps{entries(a, "f", none, b, "g", none), entries(c, "h", left, "", "", right)}, "[[a f ] [b g ] [c h {}]]"},
		"whole, with no ids":     {steps{entries("", "f", whole, "", "f", whole)}, "[[made f {}] [made f {}]]"},
		"beside a server's tool": {steps{entries(a, "f", whole, b+`"type":"web_search",`, "", none, c, "h", whole)}, "[[a f {}] [b  ] [c h {}]]"},
	} {
		d := play(fakellm.Chat, testOptions{}, tt.in...).then(chunk("", "tool_calls"), done, io.EOF)
		equal(t, name, assemble(d.Out), tt.want)
		d.expect(t, waiting, "tool_calls+reshaped")
	}
}

func TestTheNextOutputCanChangeARepair(t *testing.T) {
	const first, a, b = `"index":0,`, `"index":0,"id":"a",`, `"index":0,"id":"b",`
	const second, none, object, city = `"index":1,"id":"b",`, `""`, `{}`, `"{\"c\":1}"`
	for name, tt := range map[string]struct {
		in            steps
		want, outcome string
	}{
		"{}, then a string":       {steps{entries(a, "f", object), time.Minute, entries(first, "", none), entries(first, "", city)}, `[[a f {"c":1}]]`, waiting},
		"a string, then {}":       {steps{entries(a, "f", city), entries(first, "", object)}, `[[a f {"c":1}]]`, waiting},
		"{} alone":                {steps{entries(a, "f", object), entries(first, "", object), entries(second, "g", object)}, "[[a f {}] [b g {}]]", waiting},
		"a string after {} left":  {steps{entries(a, "f", object), entries(second, "g", city), entries(first, "", city)}, `[[a f {}{"c":1}] [b g {"c":1}]]`, "failed broken_call"},
		"a late id":               {steps{entries(first, "f", none), time.Minute, entries(a, "", city)}, `[[a f {"c":1}]]`, waiting},
		"an id after one left":    {steps{entries(first, "f", none), entries(first, "", city), entries(a, "", none)}, `[[made f {"c":1}]]`, waiting},
		"an id ahead of its name": {steps{entries(a, "f", city), entries(b, "", none), entries(first, "g", city)}, `[[a f {"c":1}] [b g {"c":1}]]`, waiting},
		"a placeholder from one":  {steps{entries(`"index":1,`, "", none), entries(second, "g", city)}, `[[b g {"c":1}]]`, waiting},
	} {
		d := play(fakellm.Chat, testOptions{}, tt.in...).then(chunk("", "tool_calls"), done, io.EOF)
		equal(t, name, assemble(d.Out), tt.want)
		d.expect(t, tt.outcome, "tool_calls+reshaped")
	}
	runStreams(t, map[string]streamCase{"placeholders in order pass": {
		in:      steps{entries(first, "", none, `"index":1,`, "", none), entries(a, "f", city, second, "g", city), chunk("", "tool_calls"), done},
		outcome: waiting, endings: "tool_calls",
	}})
}

func TestUsageAfterEachChoiceIsSummedUnlessItIsARunningTotal(t *testing.T) {
	for _, tt := range []struct {
		first, second int
		more          string
		want          int64
	}{{6, 14, "", 14}, {6, 14, `,"timings":{}`, 20}, {14, 6, "", 20}, {6, 6, "", 12}} {
		used := func(n int) string {
			return fmt.Sprintf(`data: {"choices":[],"usage":{"completion_tokens":%d}%s}`+"\n\n", n, tt.more)
		}
		d := play(fakellm.Chat, testOptions{}, chunk(hello, "stop"), used(tt.first), chunkOf(1, hello, "stop"), used(tt.second), done)
		equal(t, fmt.Sprint(tt), d.usage.Output, tt.want)
	}
}

func TestAClosingEventIsAddedFilledOrRenamed(t *testing.T) {
	sound := fakellm.Anthropic.Stream(textReply)
	d := play(fakellm.Anthropic, testOptions{}, bytes.Join(sound.Frames[:len(sound.Frames)-1], nil), io.EOF)
	equal(t, "with message_stop added", string(d.Out), string(sound.Bytes()))
	d.expect(t, completed, "stop<end_turn+closed")

	sound = fakellm.Responses.Stream(textReply)
	before, last := string(bytes.Join(sound.Frames[:sound.Ending], nil)), string(sound.Frames[sound.Ending])
	_, data, _ := strings.Cut(last, "data: ")
	output := gjson.Get(data, "response.output").Raw
	for _, wrong := range []string{strings.Replace(last, output, "[]", 1), strings.ReplaceAll(last, "response.completed", "response.incomplete")} {
		d = play(fakellm.Responses, testOptions{}, before, wrong, io.EOF)
		equal(t, "mended", string(d.Out), before+last)
		d.expect(t, completed, "stop<completed+closed")
	}
}

func TestAFilledOutputHasEachItemOnceAndInOrder(t *testing.T) {
	call := func(id, arguments string) string {
		return fmt.Sprintf(`{"id":%q,"type":"function_call","call_id":%[1]q,"name":"f","arguments":%q}`, id, arguments)
	}
	done := func(index, item string) string {
		return `data: {"type":"response.output_item.done",` + index + `"item":` + item + "}\n\n"
	}
	const first, second = `"output_index":0,`, `"output_index":1,`
	const closing = `data: {"type":"response.completed","response":{"status":"completed","output":[]}}` + "\n\n"
	a, b := call("a", `{"x":1}`), call("b", `{"x":2}`)
	for name, stream := range map[string]string{
		"out of order":   done(second, b) + done(first, a),
		"finished twice": done(first, call("a", "{}")) + done(second, b) + done(first, a),
		"with no index":  done("", a) + done("", b),
	} {
		out := string(play(fakellm.Responses, testOptions{}, stream, closing, io.EOF).Out)
		equal(t, name, out, stream+strings.Replace(closing, "[]", "["+a+","+b+"]", 1))
	}
}
