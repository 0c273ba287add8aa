package proxy

import (
	"cmp"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/normalize"
	"github.com/finishline/finishline/transport"
)

// sameInBoth is a call that must go the same way through the proxy and through the transport.
type sameInBoth struct {
	config    string
	transport transport.Transport

	path, request string // by default, a chat stream with tools
	agent         string
	scripts       []fakellm.Script

	lost     string // why it was not recovered, if that is to be checked
	outcome  string // the status, and the stop reason or the error's most exact word
	requests int    // by default, 1
	broken   bool   // the response is broken off
	check    func(t *testing.T, a *answer, r *rig)
}

func (c sameInBoth) recovering() sameInBoth {
	c.config, c.transport.Recover = recovering+c.config, transport.Recover()
	return c
}

func (c sameInBoth) prefilling() sameInBoth {
	c.config, c.transport.Prefill = "providers: {p: {base_url: $URL, preset: vllm}}\n", true
	return c.recovering()
}

func (c sameInBoth) holdingAll() sameInBoth {
	c.config += "recover: {attempts: 3, hold: all}\n"
	c.transport.Recover = normalize.Recovery{Attempts: 3, Hold: normalize.HoldAll}
	return c
}

func (c sameInBoth) withHeartbeat(every time.Duration) sameInBoth {
	c.config, c.transport.Timeouts.Heartbeat = c.config+"timeouts: {heartbeat: "+every.String()+"}\n", every
	return c
}

func inBoth(t *testing.T, cases map[string]sameInBoth) {
	each(t, cases, func(t *testing.T, c sameInBoth) {
		t.Run("proxy", func(t *testing.T) { c.run(t, false) })
		t.Run("transport", func(t *testing.T) { c.run(t, true) })
	})
}

func (c sameInBoth) run(t *testing.T, inProcess bool) {
	r := newRig(t, setup{config: c.config, scripts: c.scripts})
	r.base += "/p"
	results := make(chan transport.Result, 1)
	if inProcess {
		own := c.transport
		own.Base, own.OnResult = r.client.Transport, func(_ *http.Request, result transport.Result) { results <- result }
		t.Cleanup(r.client.Transport.(*http.Transport).CloseIdleConnections)
		r.base, r.client.Transport = r.url, &own
	}
	a := r.post(cmp.Or(c.path, chatPath), cmp.Or(c.request, withTools), "User-Agent: "+c.agent)
	var outcome, lost string
	if inProcess {
		result := await(t, "the result", results)
		outcome, lost = wordsOf(result.Outcome), result.NotRecovered
	} else {
		record := gjson.Parse(r.get(controlPrefix + a.Header.Get(headerInvocation)).text)
		outcome = record.Get("status").Str + " " + cmp.Or(record.Get("stop_reason").Str, record.Get("error.details.reason").Str, record.Get("error.code").Str)
		lost = record.Get("messages.0.not_recovered").Str
	}
	if c.lost != "" || !strings.HasPrefix(c.outcome, "failed") {
		equal(t, "not_recovered", lost, c.lost)
	}
	equal(t, "outcome", strings.TrimSpace(outcome), c.outcome)
	equal(t, "the body's end", a.err, map[bool]error{true: io.ErrUnexpectedEOF}[c.broken])
	r.wantRequests(cmp.Or(c.requests, 1))
	if c.check != nil {
		c.check(t, a, r)
	}
}

func wordsOf(o normalize.Outcome) string {
	if o.Error != nil {
		return string(o.Status) + " " + cmp.Or(o.Error.Details.Reason, o.Error.Code)
	}
	return string(o.Status) + " " + string(o.StopReason)
}

const endedWell = "completed end_turn"

// passes checks that the caller gets a script's bytes.
func passes(script fakellm.Script) func(*testing.T, *answer, *rig) {
	return func(t *testing.T, a *answer, _ *rig) { equal(t, "body", a.text, bodyOf(script)) }
}

// reads checks the text and the reasons of a chat stream.
func reads(text, reasons string) func(*testing.T, *answer, *rig) {
	return func(t *testing.T, a *answer, _ *rig) {
		equal(t, "text", a.joined("choices.0.delta.content"), text)
		equal(t, "reasons", a.joined("choices.0.finish_reason"), reasons)
	}
}

// events returns a stream of the given data, each under its type as its name.
func events(data ...string) fakellm.Script {
	script := fakellm.Script{ContentType: fakellm.SSE}
	for _, text := range data {
		script.Parts = append(script.Parts, []byte("event: "+gjson.Get(text, "type").Str+"\ndata: "+text+"\n\n"))
	}
	return script
}
