package proxy

import (
	"strings"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/turn"
)

// inspected is a call, with the parts that connect it to the proxy. It is pooled.
type inspected struct {
	call     call.Call
	source   source
	record   record
	observer observer
}

var inspectedCalls = sync.Pool{New: func() any { return new(inspected) }}

// inspect serves a call of one of the APIs. named is the provider that the path
// names, or nil, and rest is the path after its name.
func (r *request) inspect(named *provider, rest string) {
	body, undecoded, err := r.readCall()
	if err != nil {
		r.refuseBody(err)
		return
	}
	if declines := r.api.Declines; declines != nil && undecoded == nil && declines(rest, jsonscan.Of(body)) {
		r.api = nil
		r.pass(named, rest)
		return
	}
	c := inspectedCalls.Get().(*inspected)
	spec, path := &c.call.Spec, rest
	if strings.Contains(path, "%3") {
		path = colons.Replace(path)
	}
	r.api.ReadRequest(&spec.Request, path, r.query, jsonscan.Of(body))
	p := r.choose(named, spec.Request.Model)
	if p == nil {
		return
	}
	asked, err := readTerms(r.fields)
	if err != nil {
		r.refuse(fasthttp.StatusBadRequest, "invalid_header", err.Error())
		return
	}
	if undecoded != nil && r.refusesUndecoded(undecoded, &asked) {
		return
	}
	model, began := r.conn.keepModel(spec.Request.Model), r.ctx.Time()
	c.source = source{request: r, provider: p, target: p.Target(rest), keyHeader: spec.Request.KeyHeader}
	c.record.ledger, c.record.request = r.server.ledger, store.Request{
		Owner: r.owner, ID: asked.id, SessionID: asked.session, Limits: asked.limits.Within(r.settings.Limits),
		Now: began, Listener: &r.signals,
	}
	c.observer = observer{log: r.server.log, provider: p, api: r.api, model: model, record: &c.record}
	*spec = call.Spec{
		API: r.api, Request: spec.Request, Body: body, Model: model, Began: began,
		Provider: &p.rules, Rate: r.settings.Prices.Lookup(p.pricing, spec.Request.Model),
		Timeouts: r.settings.Timeouts.ForCaller(r.header(readTimeout)),
		MaxBody:  r.settings.MaxBodyBytes, Inline: r.settings.InlineOutcome || asked.inline,
		Source: &c.source, Sink: &r.response, Record: &c.record, Observer: &c.observer, Signals: &r.signals,
	}
	c.call.Run()
	inspectedCalls.Put(c)
}

// record is a call's part in the ledger. It is a [call.Record].
type record struct {
	store.Call
	ledger  *store.Ledger
	request store.Request
}

func (c *record) Admit(r *dialect.Request, priced bool) (turn.Admission, error) {
	c.request.Priced, c.request.MinOutput = priced, r.Needs()
	if c.request.ID == "" && c.request.Limits.MaxIterations > 0 {
		c.request.Transcript = r.Iterations()
	}
	return c.ledger.Begin(&c.Call, &c.request)
}
