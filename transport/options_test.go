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
