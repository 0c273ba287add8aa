package proxy

import (
	"cmp"
	"strings"
	"sync"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/retry"
)

// fallbacks implements [call.Fallbacks] with the fallbacks configured for the
// provider that the caller chose.
type fallbacks struct {
	first *source
	rest  string           // the path after the provider's name
	asked *dialect.Request // a copy of its model would keep all the request's bytes in memory
}

func (f *fallbacks) Targets() (targets []*call.Target) {
	r, first := f.first.request, f.first.provider
	private := sync.OnceValue(func() *privacy { return newPrivacy(r) })
	for _, fallback := range first.Fallbacks {
		p, rest, model := r.settings.providers[fallback.Provider], f.rest, cmp.Or(fallback.Model, f.asked.Model)
		if p == first && model == f.asked.Model {
			continue // that is the call's own target
		}
		if fallback.Model != "" {
			rest = dialect.PathWithModel(rest, fallback.Model)
		}
		from := &source{request: r, provider: p, target: p.Target(rest), keyHeader: f.first.keyHeader, idempotency: retry.Idempotency{Fallback: true}}
		if p != first {
			from.privacy = private()
		}
		targets = append(targets, &call.Target{
			Provider: &p.rules, Model: strings.Clone(call.Clip(model)), NewModel: fallback.Model, Rate: r.settings.Prices.Lookup(p.pricing, model),
			Source: from, CallersKey: p == first && p.KeyEnv == "",
		})
	}
	return targets
}
