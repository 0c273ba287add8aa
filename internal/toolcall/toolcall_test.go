package toolcall

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
)

const offered = `{"type":"function","function":{"name":"read","parameters":{"type":"object","required":["path"],"properties":{
	"path":{"type":"string"},"lines":{"type":"array","items":{"$ref":"#/$defs/n"}},"all":{"type":"boolean"},
	"note":{"type":"string","nullable":true},"sizes":{"additionalProperties":{"type":"integer"}},
	"either":{"anyOf":[{"type":"string"},{"type":"integer"}]},"range":{"type":"object","properties":{"to":{"type":"number"}}}},
	"$defs":{"n":{"type":"integer"}}}}},
	{"type":"function","function":{"name":"now","parameters":{"type":"object"}}},
	{"type":"function","function":{"name":"odd","parameters":{"type":7}}}`

func offering(list string) (r request.Request, body jsonscan.Value) {
	body = jsonscan.Of([]byte(`{"tools":[` + list + `]}`))
	request.ReadChat(&r, "", "", body)
	return r, body
}

func toolsOf(list string) *request.Tools {
	r, body := offering(list)
	return r.Tools(new(r.ReadEffects(body)))
}

func TestOnlyACallThatNeedsNoMendIsSound(t *testing.T) {
	r, _ := offering(offered)
	var offer request.Offer
	offer.Read(&r, true)
	for _, c := range []struct {
		name, arguments string
		want            bool
	}{
		{"read", `{"path":"a","note":null}`, true},
		{"odd", `{"a":1}`, true},
		{"odd", `"{\"a\":1}"`, false},
		{"read", `{"path":"a","all":"true"}`, false},
		{"read", `{}`, false},
		{" now", `{}`, false},
	} {
		if got := Sound(&offer, c.name, []byte(c.arguments)); got != c.want {
			t.Errorf("%q with %s: got %t", c.name, c.arguments, got)
		}
	}
}

func TestACallWithOneReadingIsMended(t *testing.T) {
	for _, c := range []struct{ name, arguments, want string }{
		{"read", `{"path":"7","either":"7"}`, "read "},
		{"now", "", "now "},
		{"read", `{"path":"a","note":null}`, "read "},
		{"read", `{"path":"a","sizes":{"b":"1"}}`, `read {"path":"a","sizes":{"b":1}}`},
		{"now", " null", "now "},
		{"odd", `{"a":1}`, "odd "},
		{" now\n", "{}", "now "},
		{"now<|channel|>commentary", "{}", "now "},
		{"read", `"{\"path\":\"a\"}"`, `read {"path":"a"}`},
		{"read", `{"path":"1","lines":"[1, \"2\"]","either":"3"}`, `read {"path":"1","lines":[1,2],"either":"3"}`},
		{"read", `{"path":"a","all":"true","range":{"to":"1.50"}}`, `read {"path":"a","all":true,"range":{"to":1.50}}`},
	} {
		v := Check(toolsOf(offered), c.name, []byte(c.arguments))
		if got := v.Name + " " + string(v.Arguments); got != c.want || v.Fault != nil {
			t.Errorf("%q with %s: got %s and %+v, want %s", c.name, c.arguments, got, v.Fault, c.want)
		}
	}
}

func TestAnyOtherWrongCallIsCorrected(t *testing.T) {
	for _, c := range []struct{ name, arguments, fault, says string }{
		{"Read", "{}", "unknown_tool", "read, now, odd"},
		{"functions.read", "{}", "unknown_tool", `"functions.read"`},
		{"re ad", "{}", "unknown_tool", "read"},
		{"read", "", "invalid_arguments", "path"},
		{"read", `{"path":7}`, "invalid_arguments", "/path"},
		{"read", `{"path":"a","lines":"[1,"}`, "invalid_arguments", "/lines"},
		{"read", `{"path":"a","all":"yes"}`, "invalid_arguments", "/all"},
		{"read", `{"lines":"[1]"}`, "invalid_arguments", "path"},
	} {
		v := Check(toolsOf(offered), c.name, []byte(c.arguments))
		if v.Fault == nil || v.Fault.Details.Reason != c.fault || !strings.Contains(v.Correction, c.says) || v.Arguments != nil {
			t.Errorf("%q with %s: got %+v", c.name, c.arguments, v)
		}
	}
}

func TestANameIsNotJudgedWhereToolsMayComeFromElsewhere(t *testing.T) {
	for _, list := range []string{"", offered + `,{"type":"tool_search"}`, `{"type":"namespace","name":"n","tools":[` + offered + `]}`} {
		if v := Check(toolsOf(list), "other ", nil); v.Fault != nil || v.Name != "other " {
			t.Errorf("with %.40s: got %+v", list, v)
		}
	}
}

func FuzzAMendedCallNeedsNoMoreMending(f *testing.F) {
	f.Add("read ", `{"path":"1","lines":"[\"2\"]"}`)
	f.Add("now<|x", `"{}"`)
	tools := toolsOf(offered)
	f.Fuzz(func(t *testing.T, name, arguments string) {
		if !json.Valid([]byte(arguments)) {
			return
		}
		v := Check(tools, name, []byte(arguments))
		if strings.Contains(v.Correction, "\n") {
			t.Errorf("the correction has several lines: %q", v.Correction)
		}
		if v.Arguments == nil {
			return
		}
		if again := Check(tools, v.Name, v.Arguments); again.Fault != nil || again.Arguments != nil || again.Name != v.Name {
			t.Errorf("%s is then %+v", v.Arguments, again)
		}
	})
}
