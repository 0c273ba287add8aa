package proxy

import (
	"errors"
	"slices"
	"sync"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/config"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/forward"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/observe"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/turn"
)

// inspected is a call, with the parts that connect it to the proxy. It is pooled.
type inspected struct {
	call      call.Call
	source    forward.Source
	fallbacks forward.Fallbacks
	record    record
	observers observe.Observers
}

var inspectedCalls = sync.Pool{New: func() any { return new(inspected) }}

var errNotJSON = errors.New("it is not one JSON object in UTF-8")

// inspect serves a call of an API. named is the provider that the path
// names, or nil, and rest is the path after its name.
func (r *inbound) inspect(named *forward.Provider, rest string) error {
	undecoded, err := r.Body.Decode(r.settings.MaxBodyBytes)
	if err == nil {
		err = r.Admit()
	}
	if err != nil {
		return err
	}
	c := inspectedCalls.Get().(*inspected)
	spec := &c.call.Spec
	if !spec.ReadRequest(r.api, rest, r.Query, r.Body.Decoded.Plain) && undecoded == nil {
		r.api = nil
		return r.pass(named, rest)
	}
	if undecoded == nil && spec.Request.Unreadable && len(spec.Body) > 0 {
		undecoded = errNotJSON
	}
	p, err := r.choose(named, spec.Request.Model)
	if err == nil {
		err = c.connect(r, p, rest, undecoded)
	}
	switch {
	case err != nil:
		return err
	case p.Observe:
		c.runObserved()
	default:
		c.call.Run()
	}
	c.observers.Detach()
	c.source, c.fallbacks = forward.Source{}, forward.Fallbacks{} // they point into the request and its config
	inspectedCalls.Put(c)
	return nil
}

// connect joins a call, whose request has been read, to the provider and the rest of the proxy.
// It returns before the call runs, so its large values are not on the stack of each open
// stream, which then fits in 8 KB.
func (c *inspected) connect(r *inbound, p *forward.Provider, rest string, undecoded error) error {
	spec, settings := &c.call.Spec, r.settings
	asked, err := r.readTerms()
	if err != nil {
		return refuse(fasthttp.StatusBadRequest, "invalid_header", err.Error())
	}
	limits := asked.limits.Within(settings.Limits)
	if undecoded != nil && !p.Observe && r.hasLimit(limits, asked.id) {
		return refuseUndecoded(undecoded)
	}
	r.noteUnenforced(&asked, &spec.Request, p.Name)
	spec.Apply(p.Rules(), call.Caller{
		Began: r.Ctx.Time(), UserAgent: http1.View(r.Ctx.UserAgent()), ReadTimeout: r.Fields.List(http1.ReadTimeout),
		Inline: asked.inline, NoRecovery: asked.noRecovery || p.Observe,
	})
	lendsKey := func(f config.Fallback) bool { return settings.providers.Named[f.Provider].LendsKey }
	if spec.Recovery.Attempts > 1 && r.fromAnyWebPage() && slices.ContainsFunc(p.Fallbacks, lendsKey) {
		return errWebPage
	}
	spec.Source, spec.Fallbacks, spec.Sink, spec.Record, spec.Signals, spec.Room = &c.source, &c.fallbacks, &r.Response, &c.record, &r.Signals, &r.Room
	c.source = forward.Source{Request: &r.Request, Provider: p, Target: p.Target(rest), IsCall: true, KeyHeader: spec.Request.KeyHeader}
	c.fallbacks = forward.Fallbacks{First: &c.source, Rest: rest, Spec: spec}
	c.record.ledger, c.record.request = r.server.ledger, store.Request{
		Owner: r.owner, ID: asked.id, SessionID: asked.session, Limits: limits, Now: spec.Began, Listener: &r.Signals,
	}
	subject := observe.Subject{Spec: spec, Asked: &c.record.request, Fields: r.Fields, Observed: p.Observe}
	c.source.Spans = c.observers.Attach(r.server.out, subject, settings.metrics[p.Name], settings.captures)
	return nil
}

// hasLimit reports whether a call or its invocation has a limit that depends on the call's body.
func (r *inbound) hasLimit(limits turn.Limits, id string) bool {
	limits.Deadline = 0
	return limits.Any() || r.server.ledger.Limited(r.owner, id)
}

// refuseUndecoded refuses a call that has a limit, and a body that could not be decoded.
// The provider might read the body, and the limit would not hold.
func refuseUndecoded(cause error) error {
	message := "a limit applies, and the request's body cannot be decoded: " + cause.Error()
	if errors.Is(cause, decode.ErrUnknown) {
		return refuse(fasthttp.StatusUnsupportedMediaType, "invalid_encoding", message)
	}
	return refuse(fasthttp.StatusBadRequest, "invalid_encoding", message)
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
