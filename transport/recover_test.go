package transport

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

func TestRecover(t *testing.T) {
	cut := fakellm.Chat.Script(hello, true)
	cut.Parts, cut.End = cut.Parts[:2], fakellm.FIN
	rest := fakellm.Chat.Script(fakellm.Reply{Text: []string{" there"}}, true)
	r := newRig(t, Transport{Recover: Recover(), Prefill: true}, fakellm.Script{Status: http.StatusServiceUnavailable}, cut, rest)
	response := r.open(r.request(t.Context(), fakellm.Chat, true)) //nolint:bodyclose // by the clean-up
	body, err := io.ReadAll(response.Body)
	if err != nil || strings.Count(string(body), "Hello") != 1 || strings.Count(string(body), " there") != 1 {
		t.Errorf("got %v and %s", err, body)
	}
	result := <-r.results
	if result.Error != nil || len(result.Recovered) != 2 || result.Recovered[1].Details.Reason != "cut" || response.Header.Get("Finishline-Attempts") != "2" {
		t.Errorf("got %+v and %v", result, response.Header)
	}
}

func TestRecoverCanBeOffForACall(t *testing.T) {
	r := newRig(t, Transport{Recover: Recover()}, fakellm.Script{Status: http.StatusServiceUnavailable})
	request := r.request(t.Context(), fakellm.Chat, false)
	request.Header.Set("Finishline-Recover", "off")
	r.open(request) //nolint:bodyclose // by the clean-up
	if n := len(r.provider.Requests()); n != 1 {
		t.Errorf("%d requests", n)
	}
}
