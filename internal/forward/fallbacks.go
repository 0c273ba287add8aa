package forward

import (
	"cmp"
	"strings"
	"sync"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/retry"
)

// Fallbacks are the [call.Fallbacks] of the provider that the caller chose.
type Fallbacks struct {
	First *Source
	Rest  string     // the path after the provider's name
	Spec  *call.Spec // a copy of its model would keep all the request's bytes in memory
}

func (f *Fallbacks) Targets() (targets []*call.Target) {
	first, chosen := f.First, f.First.Provider
	private := sync.OnceValue(func() *privacy { return newPrivacy(first.Request) })
	for _, fallback := range chosen.Fallbacks {
		p, rest, model := chosen.all.Named[fallback.Provider], f.Rest, cmp.Or(fallback.Model, f.Spec.Request.Model)
		if p == chosen && model == f.Spec.Request.Model {
			continue // the call's own target
		}
		if fallback.Model != "" {
			rest = request.PathWithModel(rest, fallback.Model)
		}
		from := &Source{
			Request: first.Request, Provider: p, Target: p.Target(rest), IsCall: true, KeyHeader: first.KeyHeader, Spans: first.Spans,
			idempotency: retry.Idempotency{Fallback: true},
		}
		if p != chosen {
			from.privacy = private()
		}
		targets = append(targets, &call.Target{
			Provider: p.Rules(), Model: strings.Clone(call.Clip(model)), NewModel: fallback.Model, Rate: p.Rate(model),
			Source: from, CallersKey: p == chosen && !p.LendsKey,
		})
	}
	return targets
}
