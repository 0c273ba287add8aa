package proxy

import (
	"cmp"
	"strings"
	"sync"

	apirequest "github.com/finishline/finishline/internal/request"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/retry"
)

// fallbacks implements [call.Fallbacks] with the fallbacks configured for the
// provider that the caller chose.
type fallbacks struct {
	first *source
	rest  string     // the path after the provider's name
	spec  *call.Spec // a copy of its model would keep all the request's bytes in memory
}

func (f *fallbacks) Targets() (targets []*call.Target) {
	r, first := f.first.request, f.first.provider
	private := sync.OnceValue(func() *privacy { return newPrivacy(r) })
	for _, fallback := range first.Fallbacks {
		p, rest, model := r.settings.providers[fallback.Provider], f.rest, cmp.Or(fallback.Model, f.spec.Request.Model)
		if p == first && model == f.spec.Request.Model {
			continue // that is the call's own target
		}
		if fallback.Model != "" {
			rest = apirequest.PathWithModel(rest, fallback.Model)
		}
		from := &source{request: r, provider: p, target: p.Target(rest), keyHeader: f.first.keyHeader, idempotency: retry.Idempotency{Fallback: true}}
		if p != first {
			from.privacy = private()
		}
		targets = append(targets, &call.Target{
			Provider: p.rules(), Model: strings.Clone(call.Clip(model)), NewModel: fallback.Model, Rate: p.Rate(model),
			Source: from, CallersKey: p == first && p.KeyEnv == "",
		})
	}
	return targets
}
