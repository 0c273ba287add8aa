package markup

import "testing"

func TestValuesAreTypedByTheSchema(t *testing.T) {
	const text, integer = `{"type":"string"}`, `{"type":"integer"}`
	for _, c := range []struct{ schema, value, want string }{
		{text, "12", `"12"`},
		{text, "True", `"True"`},
		{text, `{"a":1}`, `"{\"a\":1}"`},
		{text, `"a"`, `"\"a\""`},
		{text, "\n <a> & b\n", `"\n <a> & b\n"`},
		{text, "", `""`},
		{text, "NULL", `"NULL"`},
		{`{"type":["string","null"]}`, "NULL", `null`},
		{`{"type":"string","nullable":true}`, "null", `null`},
		{text, "none", `"none"`},
		{integer, " 12 ", `12`},
		{integer, "12345678901234567890123", `12345678901234567890123`},
		{integer, "3.0", `3.0`},
		{integer, "3.5", `"3.5"`},
		{integer, "007", `"007"`},
		{`{"type":"number"}`, "1.50e+3", `1.50e+3`},
		{`{"type":"number"}`, "-0.10", `-0.10`},
		{`{"type":"number"}`, "NaN", `"NaN"`},
		{`{"type":"BOOLEAN"}`, "False", `false`},
		{`{"type":"boolean"}`, "1", `"1"`},
		{`{"type":"array"}`, `[1, "a"]`, `[1, "a"]`},
		{`{"type":"array"}`, `{}`, `"{}"`},
		{`{"type":"object"}`, `{"a":1}`, `{"a":1}`},
		{`{"type":"object"}`, `{"a":`, `"{\"a\":"`},
		{`{"type":["string","integer"]}`, "12", `12`},
		{`{"type":["string","null"]}`, "12", `"12"`},
		{`{"anyOf":[` + text + `,{"type":"null"}]}`, "12", `"12"`},
		{`{"oneOf":[` + text + `,{"anyOf":[` + integer + `]}]}`, "12", `12`},
		{`{"enum":["1","2"]}`, "3", `"3"`},
		{`{"enum":[1,"2"]}`, "1", `1`},
		{`{"enum":[1,"2"]}`, "2", `"2"`},
		{`{"const":"null"}`, "null", `"null"`},
		{`{"allOf":[{"$ref":"#/$defs/zip.code"}]}`, "12", `"12"`},
		{`{"$ref":"#/$defs/loop"}`, "12", `"12"`},
		{`{}`, "12", `12`},
		{`{}`, "[1]", `[1]`},
		{`{}`, "12 apples", `"12 apples"`},
	} {
		schema := `{"properties":{"city":` + c.schema + `},"$defs":{"zip.code":` + text +
			`,"loop":{"anyOf":[{"$ref":"#/$defs/loop"},{"$ref":"#/$defs/loop"},` + text + `]}}}`
		calls, _ := scan(qwenCity(c.value)).Calls(func(string) (string, bool) { return schema, true }, false)
		if want := city(c.want); len(calls) != 1 || calls[0] != want[0] {
			t.Errorf("%q as %s: got %v, want %v", c.value, c.schema, calls, want)
		}
	}
}

func TestValuesWithNoSchema(t *testing.T) {
	expect(t, "", "<tool_call><function=now><parameter=a.b>1</parameter><parameter=c>x</parameter></function></tool_call>",
		[]Call{{"now", `{"a.b":1,"c":"x"}`}})
}
