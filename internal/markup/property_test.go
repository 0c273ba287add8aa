package markup

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// form writes a markup. In wrapper and call, "¶" stands for any white space.
type form struct {
	wrapper, separator string
	call               string // a format that takes the name and the arguments
	arguments          func(map[string]any) string
}

var forms = []form{
	{"%s", "¶", `<tool_call>¶{¶"name"¶:¶"%s"¶,¶"arguments":¶%s¶}¶</tool_call>`, asJSON},
	{"%s", "¶", "<tool_call>¶<function=%s>¶%s¶</function>¶</tool_call>", pairs("<parameter=%s>\n%s\n</parameter>¶")},
	{"%s", "¶", "<tool_call>%s¶%s</tool_call>", pairs("<arg_key>%s</arg_key>¶<arg_value>%s</arg_value>¶")},
	{"<|tool_calls_section_begin|>¶%s¶<|tool_calls_section_end|>", "¶", "<|tool_call_begin|>¶functions.%s:7¶<|tool_call_argument_begin|>¶%s¶<|tool_call_end|>", asJSON},
	{"<｜tool▁calls▁begin｜>¶%s¶<｜tool▁calls▁end｜>", "¶", "<｜tool▁call▁begin｜>function<｜tool▁sep｜>%s¶```json¶%s¶```¶<｜tool▁call▁end｜>", asJSON},
	{"<｜tool▁calls▁begin｜>¶%s¶<｜tool▁calls▁end｜>", "¶", "<｜tool▁call▁begin｜>%s<｜tool▁sep｜>¶%s¶<｜tool▁call▁end｜>", asJSON},
	{"<｜DSML｜tool_calls>¶%s¶</｜DSML｜tool_calls>", "¶", `<｜DSML｜invoke name="%s">¶%s</｜DSML｜invoke>`, asDSML},
	{"<minimax:tool_call>¶%s¶</minimax:tool_call>", "¶", `<invoke name="%s">¶%s</invoke>`, pairs("<parameter name=\"%s\">%s</parameter>¶")},
	{"%s", "¶", "[TOOL_CALLS]¶%s¶[ARGS]¶%s", asJSON},
	{"[TOOL_CALLS]¶[¶%s¶]", "¶,¶", `{"name":"%s",¶"arguments":%s}`, asJSON},
	{"<|python_tag|>¶%s", "¶;¶", `{"name":"%s",¶"parameters":%s}`, asJSON},
	{"%s", "¶", "<|tool_call>¶call:%s%s¶<tool_call|>", func(v map[string]any) string { return asGemma(v) }},
	{"%s", "<|call|>¶<|start|>assistant", "<|channel|>commentary to=functions.%s¶<|constrain|>json<|message|>¶%s", asJSON},
}

func encoded(value any) string {
	text, _ := json.Marshal(value)
	return strings.NewReplacer(`\u003c`, "<", `\u003e`, ">").Replace(string(text))
}

func asJSON(arguments map[string]any) string { return encoded(arguments) }

func pairs(format string) func(map[string]any) string {
	return func(arguments map[string]any) (out string) {
		for _, key := range slices.Sorted(maps.Keys(arguments)) {
			text, isText := arguments[key].(string)
			if !isText {
				text = encoded(arguments[key])
			}
			out += fmt.Sprintf(format, key, text)
		}
		return out
	}
}

func asDSML(arguments map[string]any) (out string) {
	for _, key := range slices.Sorted(maps.Keys(arguments)) {
		text, isText := arguments[key].(string)
		if !isText {
			text = encoded(arguments[key])
		}
		out += fmt.Sprintf(`<｜DSML｜parameter name="%s" string="%t">%s</｜DSML｜parameter>¶`, key, isText, text)
	}
	return out
}

func asGemma(value any) string {
	var items []string
	switch value := value.(type) {
	case string:
		return `<|"|>` + value + `<|"|>`
	case []any:
		for _, item := range value {
			items = append(items, asGemma(item))
		}
		return "[¶" + strings.Join(items, "¶,¶") + "¶]"
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			items = append(items, key+"¶:¶"+asGemma(value[key]))
		}
		return "{¶" + strings.Join(items, "¶,¶") + "¶}"
	}
	return encoded(value)
}

func pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

const randomSchema = `{"properties":{"s":{"type":"string"},"n":{"type":"number"},"b":{"type":"boolean"},"a":{"type":"array"},"o":{"type":"object"}}}`

func randomArguments(r *rand.Rand, depth int) map[string]any {
	var text string
	for range r.IntN(5) {
		text += pick(r, "a", "12", "true", " ", "\n", "\t", `"`, `\`, "é😀", "<", "}", "```", "\n```\n", "<tool_call>", "</tool_call>", "[TOOL_CALLS]", "<|call|>")
	}
	all := map[string]any{"s": text, "n": float64(r.IntN(2000)-1000) / 8, "b": r.IntN(2) == 0, "a": []any{text, nil, []any{}}}
	if depth > 0 {
		all["o"] = randomArguments(r, depth-1)
	}
	for range r.IntN(8) {
		delete(all, pick(r, "s", "n", "b", "a", "o"))
	}
	return all
}

func TestRenderedCallsComeBack(t *testing.T) {
	for seed := range uint64(3000) {
		r := rand.New(rand.NewPCG(seed, 0))
		f := pick(r, forms...)
		var names, rendered []string
		var want []map[string]any
		for i := range 1 + r.IntN(3) {
			names, want = append(names, pick(r, "a", "function", "get_time-2")), append(want, randomArguments(r, 2))
			rendered = append(rendered, fmt.Sprintf(f.call, names[i], f.arguments(want[i])))
		}
		var markup string
		for part := range strings.SplitSeq(fmt.Sprintf(f.wrapper, strings.Join(rendered, f.separator)), "¶") {
			markup += part + pick(r, "", "", " ", "\n", "\r\n\t")
		}
		var s Scanner
		prose := pick(r, released...) + "\n"
		for text := []byte(prose + markup); len(text) > 0; {
			size := min(len(text), 1+r.IntN(pick(r, 3, 300)))
			s.Write(text[:size])
			text = text[size:]
		}
		calls, size := s.Calls(func(string) (string, bool) { return randomSchema, true }, false)
		if len(calls) != len(want) || size != len(markup) {
			t.Fatalf("seed %d: %q gave %v of size %d", seed, prose+markup, calls, size)
		}
		for i, c := range calls {
			var got map[string]any
			if err := json.Unmarshal([]byte(c.Arguments), &got); err != nil || c.Name != names[i] || !reflect.DeepEqual(got, want[i]) {
				t.Fatalf("seed %d: %q gave %v, want %s %v", seed, markup, c, names[i], want[i])
			}
		}
	}
}

func FuzzScanner(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.text, uint8(0))
	}
	for _, text := range released {
		f.Add(text+"\n"+qwen, uint8(6))
	}
	anyTool := func(string) (string, bool) { return weatherSchema, true }
	f.Fuzz(func(t *testing.T, text string, step uint8) {
		var split Scanner
		written, left := 0, 0
		for piece := range slices.Chunk([]byte(text), int(step)+1) {
			split.Write(piece)
			written += len(piece)
			if written-split.Waiting() < left {
				t.Fatalf("at %d, %d bytes wait, though %d had left", written, split.Waiting(), left)
			}
			left = written - split.Waiting()
		}
		if left < len(text) && spaces[text[left]] {
			t.Fatalf("white space waits at %d", left)
		}
		atOnce := scan(text)
		calls, size := atOnce.Calls(anyTool, true)
		splitCalls, splitSize := split.Calls(anyTool, true)
		if !slices.Equal(calls, splitCalls) || size != splitSize || atOnce.Waiting() != split.Waiting() {
			t.Fatalf("at once: %v, %d, %d waiting; split: %v, %d, %d waiting", calls, size, atOnce.Waiting(), splitCalls, splitSize, split.Waiting())
		}
		if size > atOnce.Waiting() || (size == 0) != (calls == nil) {
			t.Fatalf("%d calls of size %d, %d waiting", len(calls), size, atOnce.Waiting())
		}
		if alone, _ := scan(text[len(text)-size:]).Calls(anyTool, true); !slices.Equal(alone, calls) {
			t.Fatalf("the markup alone gives %v, not %v", alone, calls)
		}
		for _, c := range calls {
			if c.Name == "" || !json.Valid([]byte(c.Arguments)) || c.Arguments[0] != '{' {
				t.Fatalf("unsound call %v", c)
			}
		}
	})
}
