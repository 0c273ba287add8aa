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
type counts struct {
	// Pointers, because assigning to a map's element also replaces its key, which
	// would keep the caller's strings.
	endings  map[endingLabels]*uint64
	outcomes []outcomeCount           // a few dozen at most, so a search beats hashing five strings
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

type outcomeCount struct {
	outcomeLabels
	count uint64
}

func newCounts() *counts {
	n := &counts{
		endings:     map[endingLabels]*uint64{},
		duration:    histogram{bounds: &durationBounds},
		firstOutput: histogram{bounds: &firstOutputBounds},
	}
	// rate() misses what a series counted before its first scrape. These two
	// come in bursts and are alerted on, so they start at zero.
	n.addOutcome(normalize.Cut.Outcome(), 0)
	n.addOutcome(normalize.EmptyOutput.Outcome(), 0)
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

// addOutcome needs no bound: o's words come from normalize's closed sets.
func (n *counts) addOutcome(o normalize.Outcome, calls uint64) {
	l := outcomeLabels{status: string(o.Status), stopReason: string(o.StopReason)}
	if o.Error != nil {
		l.code, l.failureClass, l.detail = o.Error.Code, o.Error.Details.FailureClass, o.Error.Details.Reason
	}
	for i := range n.outcomes {
		if known := &n.outcomes[i]; known.outcomeLabels == l {
			known.count += calls
			return
		}
	}
	own := strings.Clone
	kept := outcomeLabels{own(l.status), own(l.stopReason), own(l.code), own(l.failureClass), own(l.detail)}
	n.outcomes = append(n.outcomes, outcomeCount{kept, calls})
}

func (n *counts) addTokens(used usage.Tokens) {
	for i, tokens := range [len(tokenTypes)]int64{used.Input, used.CachedInput, used.Output, used.Reasoning} {
		n.tokens[i] += float64(max(tokens, 0))
	}
}
