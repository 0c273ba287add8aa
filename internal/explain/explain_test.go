package explain

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
)

var hello = fakellm.Reply{Text: []string{"Hello", " there"}}

var forms = append(slices.Clone(fakellm.Forms), fakellm.Invoke)

func mustExplain(t *testing.T, saved, api string) *Explanation {
	t.Helper()
	x, err := Response(strings.NewReader(saved), api, nil)
	if err != nil {
		t.Fatalf("%v\n%q", err, saved)
	}
	return x
}

// savings returns a body in the ways in which people save one.
func savings(t *testing.T, contentType, body string) map[string]string {
	head := "HTTP/2 200 \r\ncontent-type: " + contentType + "\r\ncontent-encoding: gzip\r\n\r\n"
	all := map[string]string{
		"curl -N":                   body,
		"curl -i":                   head + body,
		"curl -i, no content type":  "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n" + body,
		"curl -iL through a tunnel": "HTTP/1.1 200 Connection established\r\n\r\nHTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 307 Moved\r\nLocation: /b\r\n\r\n" + head + body,
	}
	if contentType == fakellm.EventStream {
		return all // no editor saves binary
	}
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(head + body)
	if err != nil {
		t.Fatal(err)
	}
	all["BOM and CRLF"] = "\ufeff" + strings.ReplaceAll(strings.ReplaceAll(body, "\r", ""), "\n", "\r\n")
	all["pasted"] = "\n" + strings.TrimSpace(strings.ReplaceAll(head+body, "\r", ""))
	all["PowerShell"] = utf16
	return all
}

func TestEveryAPIIsRecognisedHoweverItWasSaved(t *testing.T) {
	for _, form := range forms {
		for _, stream := range []bool{false, true} {
			for way, saved := range savings(t, form.ContentType(stream), string(bytes.Join(form.Script(hello, stream).Parts, nil))) {
				t.Run(fmt.Sprint(form.Name, " stream=", stream, " ", way), func(t *testing.T) {
					x := mustExplain(t, saved, "")
					if x.api.Name != form.API || x.caller.Streamed != stream || x.changed || x.result.Outcome.StopReason != normalize.EndTurn {
						t.Errorf("got\n%s", x.Text())
					}
				})
			}
		}
	}
}

func TestACutIsFoundInEveryAPI(t *testing.T) {
	for _, form := range forms {
		stream, whole := form.Stream(hello), form.Whole(hello)
		for _, saved := range [][]byte{bytes.Join(stream.Frames[:stream.Ending], nil), stream.Frames[0], whole[:len(whole)-2]} {
			x := mustExplain(t, string(saved), form.API)
			if reason := gjson.GetBytes(x.JSON(), "error.details.reason").Str; reason != "cut" {
				t.Errorf("%s: %q gave\n%s", form.Name, saved, x.Text())
			}
		}
	}
}

func TestACutThatWasSavedThroughTheProxyIsACut(t *testing.T) {
	for _, form := range forms {
		stream, whole := form.Stream(hello), form.Whole(hello)
		for _, direct := range [][]byte{bytes.Join(stream.Frames[:stream.Ending], nil), whole[:len(whole)-2]} {
			proxied := mustExplain(t, string(direct), form.API).caller
			head := fmt.Sprintf("HTTP/1.1 %d\r\n\r\n", proxied.Status)
			for _, saved := range []string{string(proxied.Body), head + string(proxied.Body)} {
				x := mustExplain(t, saved, "")
				if gjson.GetBytes(x.JSON(), "error.details.reason").Str != "cut" || !strings.Contains(x.Text(), "through the proxy") {
					t.Errorf("%s: %q gave\n%s", form.Name, saved, x.Text())
				}
			}
		}
	}
}

func TestOnlyKnownOutcomesAreTakenFromTheFile(t *testing.T) {
	for invocation, want := range map[string]string{
		`{"status":"cancelled","error":null}`:                        "Outcome    cancelled\n",
		`{"status":"failed","error":{"code":"x","message":"other"}}`: "upstream_unavailable",
		`{"status":"running"}`:                                       "upstream_unavailable",
	} {
		if got := mustExplain(t, `data: {"error":{"message":"m","finishline":`+invocation+"}}\n\n", "").Text(); !strings.Contains(got, want) {
			t.Errorf("%s: got\n%s", invocation, got)
		}
	}
}

func TestText(t *testing.T) {
	call := &fakellm.Call{Name: "f", Arguments: []string{"{}"}}
	for name, test := range map[string]struct{ saved, want string }{
		"a repair": {string(fakellm.Chat.Stream(fakellm.Reply{Call: call, Ending: "end_turn"}).Bytes()), `
Response   chat, streamed
Ending     tool_calls (the provider said "end_turn")
  repair   respelled: the provider's word becomes the name of its class
  repair   upgraded: it said stop, but there is a tool call to run
Outcome    waiting
Tokens     12 in, 1 out
The proxy  would repair the ending, and pass the rest as it is
`},
		"truncation": {string(fakellm.Anthropic.Whole(fakellm.Reply{Text: hello.Text, Ending: "max_tokens"})), `
Response   anthropic, whole
Ending     length (the provider said "max_tokens")
  remedy   raise the output token limit, or shorten the prompt if the context window ran out
Outcome    incomplete, max_output_tokens
Tokens     12 in, 2 out
The proxy  would pass it byte for byte
`},
	} {
		if got := mustExplain(t, test.saved, "").Text(); got != test.want[1:] {
			t.Errorf("%s: got\n%s\nwant%s", name, got, test.want)
		}
	}
}

func TestFailuresSayWhatTheCallerWouldGet(t *testing.T) {
	const quota = `{"error":{"message":"Pay up","code":"insufficient_quota"}}`
	for saved, wants := range map[string][]string{
		"HTTP/1.1 429 Too Many\r\n\r\n" + quota: {"HTTP 429", "upstream_rejected", "would not help", "byte for byte"},
		"HTTP/1.1 503 Busy\r\n\r\n<html>":       {"upstream_unavailable", "may help", "byte for byte"},
		"HTTP/1.1 500 Oops":                     {"upstream_unavailable"},
		quota:                                   {"upstream_rejected", "status was not saved"},
		"HTTP/1.1 200 OK\r\n\r\n" + quota:       {"upstream_rejected", "would answer HTTP 502"},
		"[" + quota + "]":                       {"upstream_rejected", "status was not saved"},
		`{"message":"Input is too long for requested model."}`: {"context_window_exceeded"},
		`{"choices":[{"message":{},"finish_reason":"stop"}]}`:  {"empty_output", "stop sequences"},

		`data: {"choices":[{"delta":{"content":"Hi"}}]}`:               {"Ending     none", "cut", "error event"},
		`{"choices":[{"message":{},"finish_reason":"\u001b[2Jgone"}]}`: {`"\x1b[2Jgone", which has no class`, "HTTP 502"},
	} {
		got := mustExplain(t, saved, "").Text()
		if slices.ContainsFunc(wants, func(want string) bool { return !strings.Contains(got, want) }) {
			t.Errorf("%q: got\n%s\nwant %q", saved, got, wants)
		}
	}
}

func TestJSONIsTheInvocation(t *testing.T) {
	got := mustExplain(t, string(fakellm.Chat.Whole(fakellm.Reply{Text: hello.Text, Ending: "eos"})), "").JSON()
	const want = `["completed","end_turn",2,[{"provider":null,"model":"fake-model","finish_reason":"stop","native_finish_reason":"eos",` +
		`"repairs":["respelled"],"phase":"final_answer","remedy":null,"request_id":null,"response_id":"fake-1"}]]`
	if gjson.GetBytes(got, "[status,stop_reason,usage.output_tokens,messages]").Raw != want {
		t.Errorf("got %s", got)
	}
}

func TestWhatCannotBeExplainedIsRefusedWithItsCause(t *testing.T) {
	for _, test := range []struct{ saved, api, want string }{
		{" \n", "", "empty"},
		{`{"hello":1}`, "", "add --api"},
		{"* Trying 127.0.0.1\n< HTTP/1.1 200 OK\n{}", "chat", "neither JSON nor a stream"},
		{"\x1f\x8b\x08", "", "--compressed"},
		{"HTTP/1.1 200 OK\r\nServer: x\r\n\r\n", "", "body is empty"},
		{`{"choices":[]}200`, "chat", "other text follows"},
		{"{}", "openai", `no API is named "openai"; --api takes chat, completions`},
		{"HTTP/1.1 200 OK\nServer: x\n{}", "", "blank line"},
	} {
		if _, err := Response(strings.NewReader(test.saved), test.api, nil); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %q", test.saved, err, test.want)
		}
	}
}

func TestALeakedCallIsFoundWithItsRequest(t *testing.T) {
	const request = `{"messages":[],"tools":[{"type":"function","function":{"name":"weather"}}]}`
	saved := fakellm.Chat.Whole(fakellm.Reply{Text: []string{`<tool_call>{"name":"weather","arguments":{}}</tool_call>`}})
	x, err := Response(bytes.NewReader(saved), "", strings.NewReader(request))
	if err != nil {
		t.Fatal(err)
	}
	if text := x.Text(); !strings.Contains(text, "failed, provider_error, invalid_response, leaked_call") {
		t.Errorf("got:\n%s", text)
	}
}

func TestEveryRepairHasAMeaning(t *testing.T) {
	for name := range (^normalize.Repairs(0)).Names() {
		if repairMeanings[name] == "" {
			t.Errorf("%s has none", name)
		}
	}
}

func FuzzResponse(f *testing.F) {
	for _, form := range forms {
		f.Add(form.Whole(hello))
		f.Add(append([]byte("HTTP/1.1 200 OK\r\nContent-Type: "+form.StreamType+"\r\n\r\n"), form.Stream(hello).Bytes()...))
	}
	f.Fuzz(func(t *testing.T, saved []byte) {
		x, err := Response(bytes.NewReader(saved), "", nil)
		if err == nil && (gjson.GetBytes(x.JSON(), "status").Str == "" || strings.ContainsRune(x.Text(), '\x1b')) {
			t.Errorf("no status, or a raw escape, in %s\n%q", x.JSON(), x.Text())
		}
	})
}

func TestWhatOnlyRecoveryLooksForIsNamed(t *testing.T) {
	const request = `{"tools":[{"type":"function","function":{"name":"f","parameters":{"required":["a"]}}}]}`
	calling := func(name, arguments string) string {
		return `"tool_calls":[{"id":"c","function":{"name":"` + name + `","arguments":` + fakellm.Quote(arguments) + `}}]`
	}
	for message, want := range map[string]string{
		calling("f", `{"a":1}`): "",
		calling("g", `{"a":1}`): "unknown_tool",
		calling("f", `{}`):      "invalid_arguments",
		`"content":"` + strings.Repeat("And so on. ", 400) + `"`: "repetition",
	} {
		body := `{"choices":[{"message":{` + message + `},"finish_reason":"stop"}]}`
		x, err := Response(strings.NewReader(body), "chat", strings.NewReader(request))
		if err != nil {
			t.Fatal(err)
		}
		if text := x.Text(); strings.Contains(text, "would find "+want) != (want != "") || x.result.Outcome.Error != nil {
			t.Errorf("want %q, got\n%s", want, text)
		}
	}
}
