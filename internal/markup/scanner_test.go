package markup

import (
	"slices"
	"strings"
	"testing"
	"unsafe"
)

// Each of these is released whole, and hides no markup that follows it.
var released = []string{
	"a < b", "a <b> and [a link](x)", "<< ", "[TOOL] ", "<｜ ", "<|im_end|>", "~~gone~~", "it`s",
	"The <tool_call> tag is f", "<tool_call>, then", "<tool_call></tool_call>", "<tool_call>\n<function=a b",
	"<tool_call>{the call}", `<tool_call>{"name":"weather","arguments":{the`, `<tool_call>{"name":"weather","extra"`,
	`<tool_call>{"name":"weather","arguments":{"city":"Os` + "\n", `<tool_call>{"name":"weather","arguments":[1`,
	"<tool_call><function=weather><parameter=city>Oslo</parameter> and", "[TOOL_CALLS] is a token",
	"<|channel|>final", "<|channel|>analysis<|message|>", "<|channel|>commentary to=browser.search",
	"<|start|>user", "<|python_tag|>print(1)", "<|tool_call>call:weather{city:Oslo", "[weather(city='Oslo')].",
	`{"city"`, `{"name":"Ann Lee`, `{"name":"weather"}`, `{"name":"weather","age"`, `{"name":"now","arguments":{},`,
	`{"name":"now","arguments":"`, "So: " + bare, bare + " is it.", "[" + bare + "].", "today", "see to=functions.now",
	"`" + `<tool_call>now</tool_call>`, "``a`<tool_call>", "Use ``` for code.", "```a``` b",
	"```\n" + hermes + "\n```", "~~~xml\n" + hermes + "\n~~~~ ", "```\r\na\r\n```\r", "> ```\n> a\n> ```", "10. ```\n    a\n    ```",
	"<tool_call>\n```json\n" + bare + "\n```",
}

func TestOtherTextIsReleased(t *testing.T) {
	for _, text := range released {
		expect(t, text, "", nil)
		expect(t, text+"\n", hermes, []Call{oslo})
	}
}

func TestMarkupRightAfterAFalseStart(t *testing.T) {
	mistral := `[TOOL_CALLS]weather[ARGS]{"city":"Oslo"}`
	for _, start := range []string{"<", "[", "{", "<tool_", "<tool_call>", "<tool_call>\n", "<tool_call>a", "[TOOL_CALLS]", "<|start|>", "`a` ", bare} {
		expect(t, start, hermes, []Call{oslo})
		expect(t, start, mistral, []Call{oslo})
	}
}

func TestAnOpenFenceHidesMarkup(t *testing.T) {
	for _, fence := range []string{
		"```\n", "Like so:\n```xml\n", "~~~\n", "  ```\n", "Like so: ```xml \n", "- ```\n", "> ~~~\n", "``` a b\n",
		"````\n```\n", "```\n~~~\n", "```\n``` a\n", "```\na ```\n", "```\n    ```\n", "```\n> ```\n", "```\n```\n```\n",
		"<tool_call>\n```\n", hermes + "\n```\n", strings.Split(deepSeekV3, "{")[0] + "and so on\n",
	} {
		expect(t, fence+hermes, "", nil)
	}
}

func TestUnfinishedMarkupWaits(t *testing.T) {
	for _, text := range []string{hermes, strings.TrimSuffix(qwen, "\n</tool_call>"), deepSeekV3, deepSeekV32, bare} {
		var s Scanner
		for i := range len(text) - 1 {
			s.Write([]byte{text[i]})
			if calls, size := s.Calls(offered, true); calls != nil || size != 0 || s.Waiting() != i+1 {
				t.Fatalf("%q: calls %v of size %d, %d waiting", text[:i+1], calls, size, s.Waiting())
			}
		}
	}
}

func TestUnsoundCallsAreNoCalls(t *testing.T) {
	for _, text := range []string{
		strings.Replace(hermes, "weather", "rm", 1),
		hermes + strings.Replace(hermes, "weather", "rm", 1),
		strings.Replace(hermes, "weather", "rm", 1) + hermes,
		hermes + "\n" + hermes[:30],
		bare + ";",
		`<tool_call>{"arguments":{}}</tool_call>`,
		`<tool_call>{"name":"now","name":"weather"}</tool_call>`,
		`<tool_call>{"name":"now","arguments":{},"parameters":{}}</tool_call>`,
		`<tool_call>{"name":"now","arguments":{"a":1.2.3}}</tool_call>`,
		`<tool_call>{"name":"now","arguments":"[1]"}</tool_call>`,
		`<tool_call>{"name":"now","arguments":"\uZZZZ"}</tool_call>`,
		strings.Replace(qwen, "</parameter>", "", 1),
		strings.Replace(deepSeekV32, ">3<", ">three<", 1),
	} {
		expect(t, "", text, nil)
	}
}

func TestFormsThatCountOnlyAtTheStart(t *testing.T) {
	expect(t, " \n", bare+"\n", []Call{oslo})
	expect(t, "", bare+` ; {"name":"now","arguments":{}}`, []Call{oslo, now})
	expect(t, " ", `to=functions.now<|channel|>commentary json<|message|>{}`, []Call{now})
	if calls, size := scan(bare).Calls(offered, false); calls != nil || size != 0 {
		t.Errorf("bare JSON was not asked for, yet gave %v of size %d", calls, size)
	}
	if calls, _ := scan("<|python_tag|>"+bare).Calls(offered, false); !slices.Equal(calls, []Call{oslo}) {
		t.Errorf("JSON after a marker gave %v", calls)
	}
}

func TestTheMostThatIsKept(t *testing.T) {
	value := strings.Repeat("a", maxKept-len(qwenCity("")))
	if _, size := scan("So: ", qwenCity(value)).Calls(offered, true); size != maxKept {
		t.Errorf("markup at the limit has size %d", size)
	}
	s := scan(qwenCity(value + "a"))
	if calls, _ := s.Calls(offered, true); calls != nil || s.Waiting() != 0 {
		t.Errorf("past the limit: %d calls, %d waiting", len(calls), s.Waiting())
	}
	s.Write([]byte(hermes))
	if calls, _ := s.Calls(offered, true); !slices.Equal(calls, []Call{oslo}) {
		t.Errorf("markup after that gave %v", calls)
	}
}

// A scanner that read such texts again and again would not finish.
func TestLongRepeats(t *testing.T) {
	for _, c := range []struct{ start, unit string }{
		{"", "<tool_call>"}, {"", "[TOOL_CALLS]"}, {"", "<"}, {"<tool_call>", "     "}, {"", "<tool_call><function=a><parameter=b>"},
		{`<tool_call>{"arguments":{"a":`, "["}, {`<tool_call>{"arguments":{"a":"`, "<tool_call>"},
		{"", "[TOOL_CALLS]["}, {"<|tool_call>call:a{", "k:{"},
	} {
		text := []byte(c.start + strings.Repeat(c.unit, 100_000))
		var atOnce, byByte Scanner
		atOnce.Write(text)
		for i := range text {
			byByte.Write(text[i : i+1])
		}
		if calls, _ := atOnce.Calls(offered, true); calls != nil || atOnce.Waiting() != byByte.Waiting() || atOnce.Waiting() > maxKept {
			t.Errorf("%q: %d calls; %d waiting, or %d byte by byte", c.unit, len(calls), atOnce.Waiting(), byByte.Waiting())
		}
	}
}

func TestProseNeedsNoMemory(t *testing.T) {
	prose := []byte("the <b>first</b> [link](x), `code`, <tool> and {braces}\n```\n<tool_call>\n```\n")
	allocations := testing.AllocsPerRun(10, func() {
		var s Scanner
		s.Write(prose)
		s.Calls(offered, true)
	})
	if size := unsafe.Sizeof(Scanner{}); allocations != 0 || size > 64 {
		t.Errorf("%v allocations, and a scanner takes %d bytes", allocations, size)
	}
}

// The scanner relies on these properties of the table.
func TestOpenersNeedNoSecondLook(t *testing.T) {
	nodes := slices.Clone(openers.children)
	for i := 0; i < len(nodes); i++ {
		node := nodes[i]
		if node.whole && len(node.children) > 0 {
			t.Errorf("the opener %q begins another", node.prefix)
		}
		if rest := []byte(strings.TrimSuffix(node.prefix[1:], "]")); node.prefix[0] != ']' && notable.index(rest) < len(rest) {
			t.Errorf("%q has a notable byte past its first", node.prefix)
		}
		nodes = append(nodes, node.children...)
	}
}
