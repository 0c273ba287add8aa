package markup

import "testing"

func TestMarkupOccursUnderAnyEscapes(t *testing.T) {
	for text, want := range map[string]bool{
		`a < b, and x[3] > 2 in <b>bold</b>`: false,
		`{"name":"Ada","age":36}`:            false,
		`\u003cdiv\u003e`:                    false,
		"```\n<tool_call>":                   true,
		`\u003ctool_call\u003e`:              true,
		`\\u003Ctool_call\\u003E`:            true,
		`<\uff5cDSML\uff5ctool_calls>`:       true,
		`{\u0022name\u0022:\t\u0022rm\u0022\n,\u0022arguments\u0022:{}}`: true,
		`see [TOOL_CALLS]`:                         true,
		`{\n \"name\": \"rm\", \"arguments\": {}}`: true,
	} {
		if Occurs(text) != want {
			t.Errorf("%s: want %t", text, want)
		}
	}
}
