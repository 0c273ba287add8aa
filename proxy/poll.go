package proxy

import (
	"cmp"
	"net/url"
	"strings"
	"time"

	"github.com/valyala/fasthttp"
	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/forward"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/store"
)

// poll reads along with the answer to a poll of a background response, which passes
// untouched. If the answer shows the response's end, the poll settles the call that began the response.
type poll struct {
	request  *inbound
	provider *forward.Provider
	api      *dialect.API
	id       string
	pending  *store.Pending // nil until it has been looked for

	encoding string
	framing  frame.Framing // nil if the answer is whole
	unread   []byte
	claim    memory.Claim
	done     bool
}

// newPoll returns the poll that a provider's answer belongs to, or nil.
func (r *inbound) newPoll(s *forward.Source, x *forward.Exchange, status int) *poll {
	api, id := dialect.ForPoll(http1.View(r.Ctx.Method()), s.Target.Prefix+s.Target.Rest)
	id, err := url.PathUnescape(id)
	if api == nil || err != nil || status != fasthttp.StatusOK {
		return nil
	}
	p := &poll{
		request: r, provider: s.Provider, api: api, id: id, claim: r.Room.NewClaim(),
		encoding: strings.Clone(x.Header("Content-Encoding")), framing: frame.For(x.Header("Content-Type"), false),
	}
	// A stream is looked for only at its end: it may resume a stream that was
	// dropped so lately that its call has yet to settle.
	if p.framing == nil && !p.find() {
		return nil
	}
	return p
}

func (p *poll) find() bool {
	if p.pending == nil {
		p.pending = p.request.server.ledger.FindPending(p.request.owner, p.id)
	}
	return p.pending != nil
}

// read takes the answer's next bytes, before the caller gets them. p may be nil.
func (p *poll) read(data []byte, last bool) {
	if p == nil || p.done {
		return
	}
	limit := p.request.settings.MaxBodyBytes
	size := 2 * (len(p.unread) + len(data))
	reserve := func(more int) error { return p.request.Reserve(&p.claim, size+more) }
	if reserve(0) != nil {
		p.release() // a later poll can settle the call
		return
	}
	p.unread = append(p.unread, data...)
	if last {
		p.unread, _ = decode.Whole(p.encoding, p.unread, decode.Limit{Size: limit, Reserve: reserve}) // what is cut short shows no end
	}
	if p.framing != nil && (p.encoding == "" || last) {
		p.readFrames(last)
	} else if last {
		p.look(p.unread)
	}
	if p.done || len(p.unread) > limit {
		p.release()
	}
}

// release ends the reading. p may be nil.
func (p *poll) release() {
	if p != nil {
		p.unread, p.done = nil, true
		p.claim.Release()
	}
}

func (p *poll) readFrames(last bool) {
	for len(p.unread) > 0 {
		n := p.framing.Split(p.unread)
		if n <= 0 {
			break
		}
		p.look(p.framing.Parse(p.unread[:n]).Data)
		p.unread = p.unread[n:]
	}
	if last && len(p.unread) > 0 {
		f, _, _ := p.framing.Rest(p.unread)
		p.look(f.Data)
	}
}

// look settles the call if a body or an event shows the response's end.
func (p *poll) look(data []byte) {
	response, ended := dialect.EndedIn(data)
	if !ended || p.done {
		return
	}
	p.done = true
	if p.find() {
		p.settle(response)
	}
}

func (p *poll) settle(response []byte) {
	r, model := p.request, p.pending.Model
	// A poll of /v1 names no model, so it may have come by another provider's name.
	provider := cmp.Or(r.settings.providers.Named[p.pending.Provider], p.provider)
	result := call.JudgePolled(p.api, *provider.Rules(), model, response)
	if !r.server.ledger.SettlePending(r.owner, p.pending, result, time.Now()) {
		return
	}
	r.settings.metrics[provider.Name].EndPending(&metrics.Call{
		API: p.api.Name, Model: model, Accepted: true, Outcome: result.Outcome, Messages: result.Messages,
		Usage: result.Usage, Cost: result.Cost, Priced: result.Priced,
	})
	fields := []zap.Field{
		zap.String("id", p.pending.Invocation), zap.String("provider", provider.Name), zap.String("model", model),
		zap.String("status", string(result.Outcome.Status)),
	}
	if failure := result.Outcome.Error; failure != nil {
		r.server.out.Log.Warn("background response failed", append(fields, zap.String("error", failure.Code))...)
	} else {
		r.server.out.Log.Debug("background response ended", fields...)
	}
}
