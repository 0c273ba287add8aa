package proxy

import (
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/admin"
	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/turn"
)

// inspected is a call, with the parts that connect it to the proxy. It is pooled.
type inspected struct {
	call      call.Call
	source    source
	record    record
	fallbacks fallbacks

	observers call.Observers
	counter   counter
	logger    logger
	listing   admin.Entry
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
	c := inspectedCalls.Get().(*inspected)
	spec := &c.call.Spec
	if !spec.ReadRequest(r.api, rest, r.query, body) && undecoded == nil {
		r.api = nil
		r.pass(named, rest)
		return
	}
	if undecoded == nil && spec.Request.Unreadable && len(body) > 0 {
		undecoded = errNotJSON
	}
	p := r.choose(named, spec.Request.Model)
	if p == nil {
		return
	}
	asked, err := readTerms(r.fields)
	if err != nil {
		r.refuse(fasthttp.StatusBadRequest, "invalid_header", err.Error())
		return
	}
	if undecoded != nil && !p.Observe && r.refusesUndecoded(undecoded, &asked) {
		return
	}
	spec.Apply(p.rules(), call.Caller{
		Began: r.ctx.Time(), UserAgent: view(r.ctx.UserAgent()), ReadTimeout: r.header(readTimeout),
		Inline: asked.inline, NoRecovery: asked.noRecovery || p.Observe,
	})
	if spec.Recovery.Attempts > 1 && p.fallbackLendsKey && r.refusesOrigin() {
		return
	}
	c.connect(r, p, rest, &asked)
	if p.Observe {
		c.observe()
	} else {
		c.call.Run()
	}
	clear(c.observers)
	c.source, c.fallbacks, c.counter = source{}, fallbacks{}, counter{} // they point into the request and its config
	inspectedCalls.Put(c)
}

// connect joins a call, whose request has been read, to the provider and the rest of the proxy.
// It returns before the call runs, so its large values are not on the stack of each open
// stream, which then fits in 8 KB.
func (c *inspected) connect(r *request, p *provider, rest string, asked *terms) {
	spec, settings := &c.call.Spec, r.settings
	spec.Fallbacks, spec.Sink, spec.Record, spec.Observer, spec.Signals = &c.fallbacks, &r.response, &c.record, &c.observers, &r.signals
	spec.Source, spec.Room, spec.ReadsModel = &c.source, &r.room, r.server.tracer != nil

	c.source = source{request: r, provider: p, target: p.Target(rest), keyHeader: spec.Request.KeyHeader}
	c.record.ledger, c.record.request = r.server.ledger, store.Request{
		Owner: r.owner, ID: asked.id, SessionID: asked.session, Limits: asked.limits.Within(settings.Limits),
		Now: spec.Began, Listener: &r.signals,
	}
	c.fallbacks = fallbacks{first: &c.source, rest: rest, spec: spec}
	c.addObservers(r, p)
}

// addObservers chooses who is told of the call. The counter is last, so that whoever
// sees no call in flight also finds the rest up to date.
func (c *inspected) addObservers(r *request, p *provider) {
	spec := &c.call.Spec
	c.logger = logger{request: r, spec: spec, record: &c.record, observed: p.Observe}
	c.counter = counter{settings: r.settings, provider: p, api: r.api}
	c.listing.Reset(&r.server.board, &c.record.request)
	c.observers = append(c.observers[:0], &c.listing, &c.logger)
	if span := r.startTrace(spec); span != nil {
		c.observers = append(c.observers, span)
	}
	if capture := r.startCapture(); capture != nil {
		c.observers, spec.Tap = append(c.observers, capture), capture
	}
	c.observers = append(c.observers, &c.counter)
}

// record is a call's part in the ledger. It is a [call.Record].
type record struct {
	store.Call
	ledger  *store.Ledger
	request store.Request
}

func (c *record) Admit(spec *call.Spec) (turn.Admission, error) {
	r := &spec.Request
	c.request.Priced, c.request.MinOutput = spec.Rate != nil, r.Needs()
	if c.request.ID == "" && c.request.Limits.MaxIterations > 0 {
		c.request.Transcript = r.Iterations()
	}
	return c.ledger.Begin(&c.Call, &c.request)
}
