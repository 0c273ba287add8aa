package transport

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
)

func (r *rig) post(path, body string) *http.Response {
	r.t.Helper()
	request, _ := http.NewRequestWithContext(r.t.Context(), http.MethodPost, r.provider.URL+path, strings.NewReader(body))
	response := r.open(request)
	_, _ = io.Copy(io.Discard, response.Body)
	return response
}

func TestOptionsThatBelieveAStop(t *testing.T) {
	const request = `{"model":"m","max_tokens":100,"messages":[],"tools":[{"type":"function","function":{"name":"weather"}}]}`
	for name, tt := range map[string]struct {
		believing Transport
		reply     fakellm.Reply
		otherwise normalize.Status
	}{
		"at the cap": {Transport{TrustStop: true}, fakellm.Reply{Text: hello.Text, Usage: fakellm.Usage{Input: 3, Output: 100}}, normalize.Incomplete},
		"a leaked call": {
			Transport{IgnoreLeakedCalls: true}, fakellm.Reply{Text: []string{`<tool_call>{"name":"weather","arguments":{}}</tool_call>`}}, normalize.Failed,
		},
	} {
		for want, transport := range map[normalize.Status]Transport{normalize.Completed: tt.believing, tt.otherwise: {}} {
			r := newRig(t, transport, fakellm.Chat.Script(tt.reply, false))
			if result, _ := ResultOf(r.post(fakellm.Chat.Path(false), request)); result.Status != want { //nolint:bodyclose // by the clean-up
				t.Errorf("%s: got %+v, want %s", name, result, want)
			}
		}
	}
}

func TestAnotherFamilyOnInvokePassesUninspected(t *testing.T) {
	const body = `{"inputText":"Hi"}`
	r := newRig(t, Transport{}, fakellm.Script{})
	_, inspected := ResultOf(r.post(fakellm.Invoke.Path(false), body)) //nolint:bodyclose // by the clean-up
	if sent := string(r.provider.Requests()[0].Body); inspected || sent != body {
		t.Errorf("inspected %t, and sent %q", inspected, sent)
	}
}

// resultAfter returns the result of a chat call that offers a tool, and ends in the assistant's prefix.
func resultAfter(t *testing.T, prefix, message string) Result {
	t.Helper()
	body := `{"choices":[{"message":` + message + `,"finish_reason":"stop"}]}`
	request := `{"tools":[{"name":"weather"}],"messages":[{"role":"assistant","content":` + fakellm.Quote(prefix) + `}]}`
	r := newRig(t, Transport{}, fakellm.Script{Status: 200, Parts: [][]byte{[]byte(body)}})
	result, _ := ResultOf(r.post(fakellm.Chat.Path(false), request)) //nolint:bodyclose // by the clean-up
	return result
}

func TestAThoughtThatThePrefixOpensHidesNoAnswer(t *testing.T) {
	for message, want := range map[string]normalize.Status{
		`{"reasoning_content":"hm","content":"4."}`: normalize.Completed,
		`{"content":"4."}`:                          normalize.Completed,
		`{"content":"hm</think>4."}`:                normalize.Completed,
		`{"reasoning_content":"hm","content":"\n"}`: normalize.Failed,
		`{"content":"<think>\nhm"}`:                 normalize.Failed,
	} {
		if got := resultAfter(t, "<think>\n", message); got.Status != want {
			t.Errorf("%s: got %+v, want %s", message, got, want)
		}
	}
}
