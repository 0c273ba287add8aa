package relay

import (
	"slices"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// End is how an attempt ended. It is valid until its [Attempt] is reset.
type End struct {
	Outcome   normalize.Outcome
	Endings   []Ending // one for each choice, by index
	Usage     usage.Tokens
	ByModel   []usage.Share // the parts of Usage that name a model
	Tier      string        // the service tier, if the provider named one
	Answered  bool          // the model produced something
	Output    bool          // some of that was output
	Refusal   bool          // the model refused
	BrokeOff  bool          // some reason says that the provider could not finish
	CallBegun bool          // a call had begun, or the reason announced one
	Early     bool          // the response stopped short, so any usage in it is not final
	// PendingID is the provider's id for a response that it has not ended.
	PendingID string

	Kind   EndKind
	Detail string // more about the cause, for the proxy's own error
	Status int    // the HTTP status that an error in a whole body names, or 0
	// RetryAfter is the wait that the provider's error asks for in its body, or 0.
	RetryAfter time.Duration
}

// Ending is how one choice ended.
type Ending struct {
	normalize.Ending
	Window bool // the context window may be what ran out
}

// EndKind says what the caller is to get.
type EndKind uint8

// The kinds of end.
const (
	ProviderEnding EndKind = iota // the provider's own ending, repaired
	ProviderError                 // the provider's own error
	ProxyEnding                   // an ending that the proxy makes, after a signal
	ProxyError                    // an error that the proxy makes
	// EndingWithoutCalls is the text and the length ending of a response whose cap fell inside a held call.
	EndingWithoutCalls
)

// finish builds the End of a response that the provider brought to its own end,
// so that any usage it reported is final.
func (a *Attempt) finish(kind EndKind, outcome normalize.Outcome, detail string) *End {
	r, end := &a.response, &a.end
	*end = End{Kind: kind, Outcome: outcome, Detail: detail, Usage: r.Usage, Tier: r.Tier, PendingID: r.PendingID, Endings: end.Endings[:0]}
	end.Answered = a.sawOutput || r.Size > 0 || r.HasUsage || r.Pending
	end.Output, end.ByModel, end.Refusal = a.sawOutput, r.ByModel, a.stream.refusedToJoin
	if r.Error != nil {
		end.RetryAfter = r.Error.RetryAfter
	}
	a.track()
	for _, c := range a.inOrder() {
		state := a.stateOf(c)
		one := Ending{state.end, state.window && state.end.Reason.Class() == normalize.Length}
		one.Repairs |= state.repairs
		if c.Reshaped {
			one.Repairs |= normalize.Reshaped
		}
		if one.Repairs&normalize.Lifted != 0 {
			one.Repairs &^= normalize.Upgraded // the provider's stop was true of its text
		}
		_, refused := c.Answer()
		end.Refusal, end.BrokeOff = end.Refusal || refused, end.BrokeOff || one.Reason.BrokeOff()
		end.CallBegun = end.CallBegun || c.CallBegun || c.Reason.Class() == normalize.ToolCalls
		end.Endings = append(end.Endings, one)
		end.Answered = end.Answered || one.Native != "" && r.Error == nil
	}
	if !r.HasUsage && a.options.Estimate {
		a.guessUsage()
	}
	return end
}

// finishEarly is [Attempt.finish] for a response that stopped short.
func (a *Attempt) finishEarly(kind EndKind, outcome normalize.Outcome, detail string) *End {
	end := a.finish(kind, outcome, detail)
	end.Early = true
	a.guessUsage()
	return end
}

// Fail ends an attempt with an error of the proxy's own. The reasons that the
// caller will never see are left out.
func (a *Attempt) Fail(outcome normalize.Outcome, detail string) *End {
	return a.failAs(ProxyError, outcome, detail)
}

func (a *Attempt) failAs(kind EndKind, outcome normalize.Outcome, detail string) *End {
	for i := range a.choices {
		if c := &a.choices[i]; !c.sent {
			c.end = normalize.Ending{}
		}
	}
	return a.finishEarly(kind, outcome, detail)
}

// Billed returns the usage of an attempt that has ended, with an estimate of any that
// the provider did not report.
func (a *Attempt) Billed() usage.Tokens {
	if a.end.Answered && (a.end.Early || !a.response.HasUsage) {
		return a.estimate()
	}
	return a.end.Usage
}

func (a *Attempt) guessUsage() {
	if a.end.Answered && !a.response.Pending {
		a.end.Usage = a.estimate()
	}
}

// estimate fills in the usage that the provider did not get to report.
func (a *Attempt) estimate() usage.Tokens {
	t := a.response.Usage
	if t.Input == 0 {
		t.Input, t.Estimated = usage.Estimate(a.options.RequestSize), true
	}
	output := usage.Estimate(a.response.Size)
	if slices.ContainsFunc(a.response.Choices, func(c *dialect.Choice) bool { return c.AtCap() }) {
		output = max(output, a.options.Cap) // the provider has counted, and hidden reasoning with it
	}
	if output > t.Output {
		t.Output, t.Estimated = output, true
	}
	return t
}
