package e2e

import (
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"
)

const closingText = "The turn was stopped."

// counting returns a way to e that counts requests.
func counting(t *testing.T, e endpoint) (endpoint, *atomic.Int32) {
	t.Helper()
	target, err := url.Parse(e.url)
	must(t, err)
	var requests atomic.Int32
	relay := &httputil.ReverseProxy{Transport: e.transport, Rewrite: func(r *httputil.ProxyRequest) { r.SetURL(target) }}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		// Otherwise the response's head closes the request's body, which the transport may still be reading.
		_ = http.NewResponseController(w).EnableFullDuplex()
		relay.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return newEndpoint(t, server.URL, nil), &requests
}

// stoppedTurn runs a turn that the proxy is to end after its first call, and checks that
// the framework then makes just one more request.
func (tr *frameworkTrial) stoppedTurn(t *testing.T, p *proxy, q question, outcome string) result {
	t.Helper()
	e, requests := counting(t, p.route())
	got := tr.ask.at(t, e, q)
	if requests.Load() != 2 {
		t.Errorf("the framework made %d requests, want 2", requests.Load())
	}
	tr.model.wantCalls(t, q, 1)
	p.wantOutcome(t, q.id(), outcome)
	return got
}

var closedTurn = answer{Text: closingText, Call: wholeCall, Ran: 1}

func (tr *frameworkTrial) interruptDuringTool(t *testing.T) {
	p := startProxy(t, tr.model.provider, "closing_text: "+closingText)
	q := soundTurn().with(idHeader, rand.Text())
	q.PostInTool = p.url + "/v1/invocations/" + q.id() + "/interrupt"
	tr.stoppedTurn(t, p, q, "completed interrupted").want(t, closedTurn)
}

func (tr *frameworkTrial) spentLimit(t *testing.T) {
	p := startProxy(t, tr.model.provider, "limits: {max_iterations: 1}\nclosing_text: "+closingText)
	tr.stoppedTurn(t, p, soundTurn().with(idHeader, rand.Text()), "incomplete max_iterations").want(t, closedTurn)
}
