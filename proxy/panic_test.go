package proxy

import (
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/fakellm"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/request"
)

// The fragile API is chat, at a path of its own, with a bug that a word sets off.
const (
	fragilePath = "/v1/fragile"
	trigger     = "secret trigger"
)

func init() {
	api := *dialect.Chat
	api.Adapter = fragile{api.Adapter}
	api.ReadRequest = func(r *request.Request, path, query string, body jsonscan.Value) {
		trip(body)
		request.ReadChat(r, path, query, body)
	}
	dialect.APIs = append(dialect.APIs, &api)
}

func trip(doc jsonscan.Value) {
	if strings.Contains(doc.Raw, trigger) {
		panic(doc.Raw)
	}
}

type fragile struct{ dialect.Adapter }

func (fragile) Claims(path string) bool { return path == fragilePath }

func (f fragile) ReadBody(r *dialect.Response, e *dialect.Event, body jsonscan.Value) bool {
	trip(body)
	return f.Adapter.ReadBody(r, e, body)
}

func (f fragile) NewReader(r *dialect.Response) dialect.Reader {
	return fragileReader{f.Adapter.NewReader(r)}
}

type fragileReader struct{ dialect.Reader }

func (s fragileReader) Read(e *dialect.Event, f *frame.Frame, doc jsonscan.Value) bool {
	trip(doc)
	return s.Reader.Read(e, f, doc)
}

func TestAPanicEndsOneCallAsInternal(t *testing.T) {
	t.Parallel()
	bad := fakellm.Reply{Text: []string{trigger}}
	bystander, open := gated(says(hello, true), 2)
	r := newRig(t, setup{scripts: scripts(bystander, says(bad, false), stopsAfter(says(bad, true), 2, fakellm.Hang), says(hello, false))})
	other := r.stream().until("Hello")

	r.post(fragilePath, string(fakellm.Chat.Request(trigger, false))).want(500, "error.code", "internal")
	r.post(fragilePath, question(false), asX).want(500, "error.code", "internal", "error.finishline.status", "failed")
	r.post(fragilePath, question(true), asX).wantCut("internal")
	await(t, "the provider's connection to close", r.received(2).HungUp())
	r.get(controlPrefix+"x").want(200, "status", "failed", "error.code", "internal")

	open()
	other.finish().wantBody(200, bodyOf(bystander))
	r.post(fragilePath, question(false), asX).want(200)
	r.getAdmin("/metrics").wantText(`finishline_calls_in_flight{provider="p"} 0`)
	equal(t, "panics logged", len(r.logLines("panic")), 3)
	equal(t, "the log holds content", strings.Contains(r.logged.String(), trigger), false)
}
