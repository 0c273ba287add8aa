package proxy

import (
	"net/url"
	"strings"
	"time"

	"go.uber.org/zap"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/decode"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/frame"
	"github.com/finishline/finishline/internal/memory"
	"github.com/finishline/finishline/internal/metrics"
	"github.com/finishline/finishline/internal/store"
)

// poll reads along with the answer to a poll of a background response, which passes
// untouched. If that shows the response's end, it settles the call that began it.
type poll struct {
	request  *request
	provider *provider
	api      *dialect.API
	id       string
	pending  *store.Pending // nil until it has been looked for

	encoding string
	framing  frame.Framing // nil if the answer is whole
	unread   []byte
	claim    memory.Claim
	done     bool
}

// newPoll returns the poll that a provider's successful answer belongs to, or nil.
func newPoll(s *source) *poll {
	r := s.request
	api, id := dialect.ForPoll(view(r.ctx.Method()), s.target.Prefix+s.target.Rest)
	id, err := url.PathUnescape(id)
	if api == nil || err != nil {
		return nil
	}
	p := &poll{
		request: r, provider: s.provider, api: api, id: id, claim: r.room.NewClaim(),
		encoding: strings.Clone(s.exchange.Header("Content-Encoding")), framing: frame.For(s.exchange.Header("Content-Type"), false),
	}
	// A stream is looked for only at its end: it may resume one that was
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

// read takes the answer's next bytes, before the caller gets them.
func (p *poll) read(data []byte, last bool) {
	if p.done {
		return
	}
	limit := p.request.settings.MaxBodyBytes
	size := 2 * (len(p.unread) + len(data))
	reserve := func(more int) error { return p.request.reserve(&p.claim, size+more) }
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
	provider, configured := r.settings.providers[p.pending.Provider]
	if !configured {
		provider = p.provider
	}
	result := call.JudgePolled(p.api, *provider.rules(), model, response)
	if !r.server.ledger.SettlePending(r.owner, p.pending, result, time.Now()) {
		return
	}
	provider.metrics.EndPending(&metrics.Call{
		API: p.api.Name, Model: model, Accepted: true, Outcome: result.Outcome, Messages: result.Messages,
		Usage: result.Usage, Cost: result.Cost, Priced: result.Priced,
	})
	fields := []zap.Field{
		zap.String("id", p.pending.Invocation), zap.String("provider", provider.Name), zap.String("model", model),
		zap.String("status", string(result.Outcome.Status)),
	}
	if failure := result.Outcome.Error; failure != nil {
		r.server.log.Warn("background response failed", append(fields, zap.String("error", failure.Code))...)
	} else {
		r.server.log.Debug("background response ended", fields...)
	}
}
