package metrics

import (
	"math/bits"
	"strings"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

var tokenTypes = [...]string{"input", "cached_input", "output", "reasoning"}

// counts holds the numbers of one provider and model, under the provider's lock.
//
// The maps hold pointers because assigning to a map's element also replaces its
// key, which would keep the caller's strings.
type counts struct {
	endings  map[endingLabels]*uint64
	outcomes map[outcomeLabels]*uint64
	repairs  [8]uint64                // by bit of normalize.Repairs
	tokens   [len(tokenTypes)]float64 // not integers, which a provider's absurd usage could wrap
	cost     price.USD
	priced   bool

	duration, firstOutput histogram
}

type endingLabels struct {
	api, native string
	class       normalize.Class
}

type outcomeLabels struct {
	status, stopReason, code, failureClass, detail string
}

func newCounts() *counts {
	n := &counts{
		endings:     map[endingLabels]*uint64{},
		outcomes:    map[outcomeLabels]*uint64{},
		duration:    histogram{bounds: &durationBounds},
		firstOutput: histogram{bounds: &firstOutputBounds},
	}
	// rate() misses what a series counted before its first scrape. These two
	// come in bursts and are alerted on, so they start at zero.
	n.outcome(normalize.Cut.Outcome())
	n.outcome(normalize.EmptyOutput.Outcome())
	return n
}

// addEnding keeps native, which must come from a [labelSet].
func (n *counts) addEnding(api string, class normalize.Class, native string) {
	count := n.endings[endingLabels{api, native, class}]
	if count == nil {
		count = new(uint64)
		n.endings[endingLabels{strings.Clone(api), native, class}] = count
	}
	*count++
}

func (n *counts) addRepairs(repairs normalize.Repairs) {
	for rest := uint8(repairs); rest != 0; rest &= rest - 1 {
		n.repairs[bits.TrailingZeros8(rest)]++
	}
}

// outcome returns the counter of o. Its words come from normalize's closed sets.
func (n *counts) outcome(o normalize.Outcome) *uint64 {
	l := outcomeLabels{status: string(o.Status), stopReason: string(o.StopReason)}
	if o.Error != nil {
		l.code, l.failureClass, l.detail = o.Error.Code, o.Error.Details.FailureClass, o.Error.Details.Reason
	}
	count := n.outcomes[l]
	if count == nil {
		count = new(uint64)
		own := strings.Clone
		n.outcomes[outcomeLabels{own(l.status), own(l.stopReason), own(l.code), own(l.failureClass), own(l.detail)}] = count
	}
	return count
}

func (n *counts) addTokens(used usage.Tokens) {
	for i, tokens := range [len(tokenTypes)]int64{used.Input, used.CachedInput, used.Output, used.Reasoning} {
		n.tokens[i] += float64(max(tokens, 0))
	}
}
