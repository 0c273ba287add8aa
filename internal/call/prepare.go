package call

import (
	"cmp"
	"math/rand/v2"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// prepare makes the attempt's request, and says how its response is to be read. The request
// fits the terms on which the call was admitted, and carries on an answer if resume is not nil.
func (a *attempt) prepare(terms turn.Admission, resume *request.Continuation) {
	spec, p := a.spec, a.target.Provider
	r, body, left := spec.Request, spec.Body, terms.OutputLeft // r is a copy, as its cap may change
	if resume != nil && len(resume.Sent) > 0 && r.Cap > 0 {
		rest := max(r.Cap-usage.Estimate(int64(len(resume.Sent))), r.Needs(), 1)
		left = min(rest, cmp.Or(left, rest))
	}
	options, prefix := a.options(&r), r.Prefix()
	options.Estimate, options.OtherCaps = terms.NeedsUsage || a.reply.attempts > 0, r.Caps(left)
	options.Prefixed = !ending.IsBlank(prefix)
	a.claim = spec.Room.NewClaim()
	if r.Promise.Asked {
		a.noRoom = a.keepPromise(&options, r.Promise, prefix)
	}
	if a.noRoom == nil && (left > 0 || terms.NeedsUsage && p.AskUsage || a.target.NewModel != "" || resume != nil) {
		a.noRoom = a.reserve(len(body))
	}
	if a.noRoom != nil {
		a.reading.Reset(&options)
		return
	}
	if left > 0 { // first, since it knows its members by their places in the caller's body
		body = r.LimitOutput(body, left, p.CapField)
	}
	if terms.NeedsUsage && p.AskUsage {
		body, options.DropUsage = r.AskUsage(body)
	}
	if a.target.NewModel != "" {
		body = r.WithModel(body, a.target.NewModel)
	}
	if resume != nil {
		prefills := p.PrefillMessages
		if spec.API == dialect.Chat {
			prefills = p.PrefillChat
		}
		resume.Prefill, resume.TrimSpace = resume.Prefill && prefills, p.TrimsPrefill
		options.Foreign = resume.Foreign
		options.CallOwed, options.AfterBareDone = resume.CallOwed, resume.AfterBareDone
		body, options.Seam = r.Continue(body, prefix, *resume)
		options.Tentative = resume.Tentative
		if resume.Afresh {
			options.Seam = nil
		}
		options.Earlier, options.Prefixed = resume.Sent, options.Prefixed || !ending.IsBlank(resume.Sent)
	}
	options.Cap, options.RequestSize = r.Cap, int64(len(spec.Body)+len(options.Earlier))
	a.request = body
	a.reading.Reset(&options)
}

// options returns the options that the config and the caller's own request decide.
func (a *attempt) options(r *request.Request) relay.Options {
	spec, p, waits := a.spec, a.target.Provider, a.target.Timeouts
	options := relay.Options{
		API: spec.API, Rules: p.Rules, CutTorn: p.Strict || spec.mayRetry(), ReadsModel: spec.ReadsModel,
		StopSequences: r.StopSequences, Completes: r.Completes, WireUsage: r.CarriesUsage(), Seed: rand.Uint64(),
		MaxEvent: spec.Provider.MaxBodyBytes, Idle: waits.Idle, Settle: waits.Settle, Stall: waits.Stall, FirstOutput: waits.FirstOutput,
	}
	if !p.IgnoreLeaks {
		options.Offer = a.offer
	}
	options.CallForced, options.Loops, options.KeepCalls = r.ForcesCall(), spec.Recovery.StopLoops || spec.Observed, spec.checksCalls() && r.HasTools()
	if spec.Recovery != (normalize.Recovery{}) {
		options.Hold, options.Continues, options.Lift = spec.Recovery.Hold, spec.mayContinue(), spec.lifts() && options.Offer.Any()
		if options.KeepCalls {
			options.Hold = max(options.Hold, normalize.HoldCalls)
		}
		options.Unstored = a.reply.attempts > 0 && !spec.isStored()
	}
	return options
}
