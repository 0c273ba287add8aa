package call

import (
	"cmp"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/schema"
	"github.com/finishline/finishline/internal/toolcall"
	"github.com/finishline/finishline/normalize"
)

// checkCalls checks the tool calls of an attempt that has ended well, while they are still held.
// If each is right or can be mended, they are mended. Otherwise all stay as they are, and the
// attempt has a correction. Calls that get no memory for their check pass.
func (a *attempt) checkCalls() {
	const mostFaults = 3
	spec, calls := a.spec, a.reading.Calls()
	if len(calls) == 0 || a.end.Kind != relay.ProviderEnding || a.end.Outcome.Status != normalize.Waiting {
		return
	}
	a.rightCalls = len(calls)
	claim := spec.Room.NewClaim()
	defer claim.Release()
	var tools *request.Tools // which takes a walk of the whole request
	var mends []dialect.Mend
	var corrections []string
	for _, k := range calls {
		if k.InDoubt || spec.Room.reserve(&claim, schema.Footprint(k.Arguments), a.reply) != nil || toolcall.Sound(a.offer, k.Name, k.Arguments) {
			continue
		}
		if tools == nil {
			tools = spec.Request.Tools(spec.readEffects())
		}
		v := toolcall.Check(tools, k.Name, k.Arguments)
		if v.Fault != nil {
			a.rightCalls--
		}
		switch {
		case v.Fault == nil && (v.Name != k.Name || v.Arguments != nil):
			mends = append(mends, dialect.Mend{Call: k, NewName: v.Name, NewArguments: v.Arguments})
		case v.Fault != nil && len(corrections) < mostFaults && !slices.Contains(corrections, v.Correction):
			a.failure, corrections = cmp.Or(a.failure, v.Fault), append(corrections, v.Correction)
		}
	}
	a.correction = strings.Join(corrections, " ")
	if mends != nil && corrections == nil {
		a.reading.MendCalls(mends)
	}
}

// needsAnother reports whether the attempt has failed, or has a wrong tool call.
func (a *attempt) needsAnother() bool {
	return a.end.Outcome.Status == normalize.Failed || a.correction != ""
}

// doesBetter reports whether a correction is to take the place of the answer with the wrong call.
// Unless the caller has stopped it, its calls must be right, and more than that answer's right ones, or some of those are lost.
func (a *attempt) doesBetter(first *attempt) bool {
	outcome := a.end.Outcome
	stopped := a.end.Kind == relay.ProxyEnding || outcome.Status == normalize.Cancelled || outcome.Error.Has(normalize.DeadlineExceeded)
	return stopped || outcome.Status == normalize.Waiting && a.correction == "" && a.rightCalls > first.rightCalls
}

// corrected returns the whole response whose wrong call the answer corrects, or nil. r may be nil.
func (r *retries) corrected(answer *attempt) []byte {
	if r == nil || r.standing == answer || r.standing.correction == "" {
		return nil
	}
	return r.standing.whole
}
