package e2e

import (
	"bytes"
	"slices"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
)

var (
	greeting    = fakellm.Reply{Text: []string{"Hello", " there", ", friend."}}
	weatherCall = fakellm.Reply{Call: &fakellm.Call{Name: "weather", Arguments: []string{`{"city":"Pa`, `ris"}`}}}
)

const (
	wholeGreeting = "Hello there, friend."
	halfGreeting  = "Hello there"
	wholeCall     = `weather{"city":"Paris"}`
)

// provider is a fakellm server and the scripts that it plays.
type provider struct {
	endpoint
	fakellm.Registry
	server *fakellm.Server
}

func startProvider(t *testing.T) *provider {
	t.Helper()
	p := &provider{}
	server, err := fakellm.Start(p.Choose)
	must(t, err)
	t.Cleanup(server.Close)
	p.server, p.endpoint = server, newEndpoint(t, server.URL, nil)
	return p
}

// overTLS serves the same scripts over HTTPS.
func (p *provider) overTLS(t *testing.T) endpoint {
	t.Helper()
	server, err := fakellm.StartTLS(p.Choose)
	must(t, err)
	t.Cleanup(server.Close)
	return newEndpoint(t, server.URL, server.CertPEM)
}

// received returns the requests that got the scripts of q.
func (p *provider) received(q question) []*fakellm.Request {
	return slices.DeleteFunc(slices.Clone(p.server.Requests()), func(r *fakellm.Request) bool {
		return r.Header.Get(fakellm.ScriptHeader) != q.Headers[fakellm.ScriptHeader]
	})
}

func (p *provider) wantCalls(t *testing.T, q question, want int) {
	t.Helper()
	if got := len(p.received(q)); got != want {
		t.Errorf("the provider got %d calls, want %d", got, want)
	}
}

// wantHangUp waits until the proxy has closed the connection of q's first call.
func (p *provider) wantHangUp(t *testing.T, q question) {
	t.Helper()
	wantHungUp(t, p.received(q)[0])
}

func wantHungUp(t *testing.T, call *fakellm.Request) {
	t.Helper()
	select {
	case <-call.HungUp():
	case <-bounded(t).Done():
		t.Error("the connection to the provider stayed open")
	}
}

// halfStream streams halfGreeting, and then ends as told.
func halfStream(form *fakellm.Form, end fakellm.End) fakellm.Script {
	script := form.Script(greeting, true)
	script.Parts, script.End = script.Parts[:frameWith(script, " there")+1], end
	return script
}

func frameWith(script fakellm.Script, text string) int {
	return slices.IndexFunc(script.Parts, func(part []byte) bool {
		if script.ContentType == fakellm.EventStream {
			part = frame.InChunks(frame.For(script.ContentType, false)).Parse(part).Data
		}
		return bytes.Contains(part, []byte(text))
	})
}

func endingIn(word string, reply fakellm.Reply) fakellm.Reply {
	reply.Ending = word
	return reply
}
