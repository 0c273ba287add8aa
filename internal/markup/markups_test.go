package markup

import (
	"slices"
	"strings"
	"testing"
)

const (
	weatherSchema = `{"type":"object","properties":{"city":{"type":"string"},"days":{"type":"integer"}}}`
	hermes        = "<tool_call>\n{\"name\": \"weather\", \"arguments\": {\"city\":\"Oslo\"}}\n</tool_call>"
	bare          = `{"name": "weather", "parameters": {"city":"Oslo"}}`
	qwen          = "<tool_call>\n<function=weather>\n<parameter=city>\n1984\n</parameter>\n<parameter=days>\n3\n</parameter>\n</function>\n</tool_call>"
	deepSeekV3    = "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>weather\n```json\n{\"city\":\"Oslo\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"
	deepSeekV32   = `<｜DSML｜function_calls>
<｜DSML｜invoke name="weather">
<｜DSML｜parameter name="city" string="true">1984</｜DSML｜parameter>
<｜DSML｜parameter name="days" string="false">3</｜DSML｜parameter>
</｜DSML｜invoke>
<｜DSML｜invoke name="now">
</｜DSML｜invoke>
</｜DSML｜function_calls>`
)

var (
	oslo  = Call{"weather", `{"city":"Oslo"}`}
	typed = Call{"weather", `{"city":"1984","days":3}`}
	now   = Call{"now", `{}`}
)

func offered(name string) (string, bool) {
	if name == "weather" {
		return weatherSchema, true
	}
	return "", name == "now" || name == "function" || name == "fs.read-file"
}

func city(value string) []Call { return []Call{{"weather", `{"city":` + value + `}`}} }

var samples = map[string]struct {
	text string
	want []Call
}{
	"Hermes":                     {hermes, []Call{oslo}},
	"Hermes, twice":              {hermes + "\n" + `<tool_call>{"name":"now"}</tool_call>`, []Call{oslo, now}},
	"Hermes, other order":        {`<tool_call>{"arguments":{"city":"Oslo"},"id":"a","type":"function","name":"weather"}</tool_call>`, []Call{oslo}},
	"Hermes, encoded arguments":  {`<tool_call>{"name":"weather","arguments":" {\"city\":\"Oslo\"}"}</tool_call>`, []Call{oslo}},
	"Hermes, null arguments":     {`<tool_call>{"name":"now","arguments":null}</tool_call>`, []Call{now}},
	"Hermes, dotted name":        {`<tool_call>{"name":"fs.read-file","arguments":{}}</tool_call>`, []Call{{"fs.read-file", "{}"}}},
	"Hermes, tags in a string":   {`<tool_call>{"name":"weather","arguments":{"city":"</tool_call>\"}<tool_call>"}}</tool_call>`, city(`"</tool_call>\"}<tool_call>"`)},
	"Qwen3-Coder":                {qwen, []Call{typed}},
	"Qwen3-Coder, CRLF":          {strings.ReplaceAll(qwen, "\n", "\r\n"), []Call{typed}},
	"Qwen3-Coder, two functions": {"<tool_call><function=now></function><function=now></function></tool_call>", []Call{now, now}},
	"Qwen3-Coder, code":          {qwenCity("```go\na <b> & c\n"), city(`"` + "```" + `go\na <b> & c\n"`)},
	"Qwen3-Coder, opener":        {qwenCity("<tool_call> or </function></tool_call>"), city(`"<tool_call> or </function></tool_call>"`)},
	"Qwen3-Coder, call in value": {qwenCity(qwen), city(quoted(qwen))},
	"Qwen3-Coder, key twice":     {"<tool_call><function=weather><parameter=city>Rome</parameter><parameter=city>Oslo</parameter></function></tool_call>", []Call{oslo}},
	"GLM":                        {"<tool_call>weather\n<arg_key>city</arg_key>\n<arg_value>1984</arg_value>\n<arg_key>days</arg_key><arg_value>3</arg_value>\n</tool_call><tool_call>now</tool_call>", []Call{typed, now}},
	"Kimi K2":                    {`<|tool_calls_section_begin|><|tool_call_begin|>functions.weather:0<|tool_call_argument_begin|>{"city":"Oslo"}<|tool_call_end|> <|tool_call_begin|> now:12 <|tool_call_argument_begin|> {} <|tool_call_end|><|tool_calls_section_end|>`, []Call{oslo, now}},
	"DeepSeek V3":                {deepSeekV3, []Call{oslo}},
	"DeepSeek V3, ASCII":         {strings.NewReplacer("｜", "|", "▁", "_").Replace(deepSeekV3), []Call{oslo}},
	"DeepSeek V3.1":              {`<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>weather<｜tool▁sep｜>{"city":"Oslo"}<｜tool▁call▁end｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`, []Call{oslo, {"function", "{}"}}},
	"DeepSeek V3.2":              {deepSeekV32, []Call{typed, now}},
	"DeepSeek V4":                {strings.ReplaceAll(deepSeekV32, "function_calls", "tool_calls"), []Call{typed, now}},
	"DeepSeek V4.1":              {strings.NewReplacer("function_calls", "calls", "｜DSML｜", "｜DSML｜ ").Replace(deepSeekV32), []Call{typed, now}},
	"DSML, ASCII bars":           {strings.ReplaceAll(deepSeekV32, "｜", "|"), []Call{typed, now}},
	"DSML, doubled bars":         {strings.ReplaceAll(deepSeekV32, "｜", "｜｜"), []Call{typed, now}},
	"DSML, doubled ASCII bars":   {strings.ReplaceAll(deepSeekV32, "｜", "||"), []Call{typed, now}},
	"DSML, no string attribute":  {strings.NewReplacer(` string="true"`, "", ` string="false"`, "").Replace(deepSeekV32), []Call{typed, now}},
	"DSML, null as a string":     {strings.ReplaceAll(deepSeekV32, "1984", "null"), []Call{{"weather", `{"city":"null","days":3}`}, now}},
	"MiniMax":                    {"<minimax:tool_call>\n<invoke name=\"weather\">\n<parameter name=\"city\">1984</parameter>\n<parameter name=\"days\">3</parameter>\n</invoke>\n<invoke name=\"now\"></invoke>\n</minimax:tool_call>", []Call{typed, now}},
	"MiniMax, None":              {`<minimax:tool_call><invoke name="weather"><parameter name="city">None</parameter></invoke></minimax:tool_call>`, city(`"None"`)},
	"Mistral":                    {`[TOOL_CALLS]weather[ARGS]{"city":"Oslo"}[TOOL_CALLS]now[CALL_ID]a1B2c3D4e[ARGS]{}`, []Call{oslo, now}},
	"Mistral, array":             {`[TOOL_CALLS] [{"name": "weather", "arguments": {"city":"Oslo"}, "id": "a1B2c3D4e"}, {"name": "now", "arguments": {}}]`, []Call{oslo, now}},
	"Llama 3":                    {"<|python_tag|>" + bare + `; {"name":"now","arguments":{}}`, []Call{oslo, now}},
	"Llama 3, end token":         {"<|python_tag|>" + bare + "<|eom_id|>", []Call{oslo}},
	"Gemma 4":                    {`<|tool_call>call:weather{city:<|"|>1984<|"|>,days:3}<tool_call|><|tool_call>call:now{}<tool_call|>`, []Call{typed, now}},
	"Gemma 4, nested":            {`<|tool_call>call:now{a: [1.50, {b:true, <|"|>c d<|"|>:null}, []], e:<|"|>"x",}<|"|>}<tool_call|>`, []Call{{"now", `{"a":[1.50,{"b":true,"c d":null},[]],"e":"\"x\",}"}`}}},
	"harmony":                    {`<|channel|>commentary to=functions.weather <|constrain|>json<|message|>{"city":"Oslo"}<|call|>`, []Call{oslo}},
	"harmony, no last token":     {`<|channel|>analysis to=functions.weather<|message|>{"city":"Oslo"}`, []Call{oslo}},
	"harmony, recipient first":   {`<|start|>assistant to=functions.weather<|channel|>commentary json<|message|>{"city":"Oslo"}<|call|><|start|>assistant<|channel|>commentary to=functions.now<|message|>{}`, []Call{oslo, now}},
	"different markups in a row": {hermes + qwen + "\n" + deepSeekV3, []Call{oslo, typed, oslo}},
}

func qwenCity(value string) string {
	return "<tool_call>\n<function=weather>\n<parameter=city>\n" + value + "\n</parameter>\n</function>\n</tool_call>"
}

// scan writes the pieces through one buffer, which it overwrites after each.
func scan(pieces ...string) *Scanner {
	var s Scanner
	var buffer []byte
	for _, piece := range pieces {
		buffer = append(buffer[:0], piece...)
		s.Write(buffer)
		clear(buffer)
	}
	return &s
}

// expect checks that prose+markup, split at each byte, has the calls, and that just markup waits.
func expect(t *testing.T, prose, markup string, want []Call) {
	t.Helper()
	text, wantSize := prose+markup, len(markup)
	if want == nil {
		wantSize = 0
	}
	for i := range len(text) + 1 {
		s := scan(text[:i], text[i:])
		calls, size := s.Calls(offered, true)
		if !slices.Equal(calls, want) || size != wantSize || s.Waiting() != len(markup) {
			t.Fatalf("%q split at %d: calls %v of size %d, %d waiting; want %v of size %d, %d waiting",
				text, i, calls, size, s.Waiting(), want, wantSize, len(markup))
		}
	}
}

func TestEachMarkup(t *testing.T) {
	for name, sample := range samples {
		t.Run(name, func(t *testing.T) {
			expect(t, "", sample.text, sample.want)
			expect(t, "Looking.\n\n", sample.text+" \r\n", sample.want)
			expect(t, sample.text+"\nOr rather: ", sample.text, sample.want)
			expect(t, sample.text+"\nSo it looks.", "", nil)
			expect(t, "````\n"+sample.text, "", nil)
		})
	}
}
