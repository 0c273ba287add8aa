package proxy

import (
	"net/http"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/store"
)

const (
	inBackground = `{"model":"fake-model","input":"Hi","background":true}`
	pollPath     = "/v1/responses/fake-1"
)

// answered costs one dollar.
var answered = fakellm.Reply{Text: hello.Text, Usage: costly.Usage}

func jsonBody(body string) fakellm.Script {
	return fakellm.Script{ContentType: fakellm.JSON, Parts: [][]byte{[]byte(body)}, Sized: true}
}

func gzipped(script fakellm.Script) fakellm.Script {
	script.Header, script.Parts = http.Header{"Content-Encoding": {"gzip"}}, fakellm.Compress("gzip", script.Parts...)
	return script
}

func notEnded(status string) fakellm.Script {
	return jsonBody(`{"id":"fake-1","object":"response","status":"` + status + `","output":[],"usage":null}`)
}

func (r *rig) wantSettledOnce(id string) {
	r.t.Helper()
	r.get(controlPrefix+id).want(200, "status", "completed", "stop_reason", "end_turn", "usage.output_tokens", "100", "usage.input_tokens", "12",
		"usage.model_calls", "1", "usage.estimated_cost_usd", "1", "session.estimated_cost_usd", "1", "messages.#.finish_reason", `["stop"]`)
}

func TestTheFirstPollThatShowsTheEndSettlesTheCall(t *testing.T) {
	whole, stream := fakellm.Responses.Script(answered, false), fakellm.Responses.Script(answered, true)
	resumed, split := stream, stream
	resumed.Parts, split.Parts = stream.Parts[len(stream.Parts)-1:], nil
	for _, b := range []byte(bodyOf(stream)) {
		split.Parts = append(split.Parts, []byte{b})
	}
	ends := map[string]fakellm.Script{
		"whole": whole, "stream": stream, "only the last event": resumed, "byte by byte": split,
		"compressed": gzipped(whole), "compressed stream": gzipped(stream),
	}
	each(t, ends, func(t *testing.T, end fakellm.Script) {
		r := newRig(t, setup{config: priced, scripts: scripts(notEnded("queued"), notEnded("in_progress"), plain(500, "no"), end)})
		id := r.post("/v1/responses", inBackground, inSession).want(200).Header.Get(headerInvocation)
		r.get(pollPath).want(200)
		r.get(pollPath).want(500)
		r.get(pollPath, "Authorization: Bearer another").want(200)
		r.get(controlPrefix+id).want(200, "status", "running", "usage.output_tokens", "0")
		for range 2 {
			r.get(pollPath).wantBody(200, bodyOf(end))
			r.wantSettledOnce(id)
		}
		if metrics := r.getAdmin("/metrics").text; !strings.Contains(metrics, `finishline_estimated_cost_usd_total{model="fake-model",provider="p"} 1`+"\n") {
			t.Errorf("the cost is not counted once in\n%s", metrics)
		}
	})
}

func TestAPolledResponseIsJudgedAsAnyOther(t *testing.T) {
	edited := func(reply fakellm.Reply, members string) fakellm.Script {
		return jsonBody("{" + members + string(fakellm.Responses.Whole(reply)[1:]))
	}
	type ending struct {
		script      fakellm.Script
		path, value string
	}
	each(t, map[string]ending{
		"a call":           {edited(toolCall, ""), "status", "waiting"},
		"the cap":          {edited(fakellm.Reply{Text: hello.Text, Ending: "max_output_tokens"}, ""), "stop_reason", "max_output_tokens"},
		"a hidden cap":     {edited(answered, `"max_output_tokens":100,`), "stop_reason", "max_output_tokens"},
		"a failure":        {edited(fakellm.Reply{Ending: "failed"}, ""), "error.code", "provider_error"},
		"a broken promise": {edited(hello, `"text":{"format":{"type":"json_object"}},`), "error.code", "structured_output_unsatisfied"},
	}, func(t *testing.T, e ending) {
		r := newRig(t, setup{scripts: scripts(notEnded("queued"), e.script)})
		r.post("/v1/responses", inBackground, asX).want(200)
		r.get(pollPath).wantBody(200, bodyOf(e.script))
		r.get(controlPrefix+"x").want(200, e.path, e.value)
	})
}

func TestABackgroundResponseCountsTowardItsLimit(t *testing.T) {
	r := newRig(t, setup{config: priced, scripts: scripts(notEnded("queued"), fakellm.Responses.Script(costly, false))})
	r.post("/v1/responses", inBackground, asX, "Finishline-Max-Estimated-Cost-Usd: 0.5").want(200)
	r.post(pollPath+"/cancel", "").want(200)
	r.post("/v1/responses", inBackground, asX).want(200, "finishline.stop_reason", "max_estimated_cost")
	r.wantRequests(2)
}

func TestAPollSettlesABackgroundStreamThatWasDropped(t *testing.T) {
	stream := fakellm.Responses.Script(answered, true)
	stream.Parts[0] = []byte(strings.Replace(string(stream.Parts[0]), `"object"`, `"background":true,"object"`, 1))
	for status, end := range map[string]fakellm.End{"failed": fakellm.FIN, "cancelled": fakellm.Hang} {
		r := newRig(t, setup{config: priced, scripts: scripts(stopsAfter(stream, len(stream.Parts)-3, end), stream)})
		body := strings.NewReader(`{"model":"fake-model","stream":true}`)
		first := r.send(r.request(http.MethodPost, "/v1/responses", body, asX, inSession)).until("there")
		if end == fakellm.Hang {
			check(first.Body.Close())
		}
		r.wantInvocation("x", "status", status, "usage.estimated", "true")
		eventually(func() bool { return r.ledger.FindPending(store.OwnerOf(nil), "fake-1") != nil })
		r.get(pollPath+"?stream=true").wantBody(200, bodyOf(stream))
		r.wantSettledOnce("x")
	}

	r := newRig(t, setup{config: priced, scripts: scripts(stream)})
	r.post("/v1/responses", `{"model":"fake-model","stream":true}`, asX, inSession).want(200)
	r.get(pollPath + "?stream=true").want(200)
	r.wantSettledOnce("x")
}

func TestAPollSettlesABackgroundInteraction(t *testing.T) {
	r := newRig(t, setup{config: priced, scripts: scripts(jsonBody(`{"id":"fake-1","status":"in_progress"}`), fakellm.Interactions.Script(answered, false))})
	r.post("/p/v1beta/interactions", inBackground, asX, inSession).want(200)
	r.get("/p/v1beta/interactions/fake-1").want(200)
	r.wantSettledOnce("x")
}
