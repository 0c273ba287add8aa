package proxy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/store"
	"github.com/finishline/finishline/internal/turn"
)

const idRule = "must be 1 to 128 of A-Z a-z 0-9 . _ : -"

// readTerms reads the Finishline-* request headers, and returns the limits that they set.
func (c *call) readTerms() (limits turn.Limits, err error) {
	for _, f := range c.fields {
		if f.kind != own {
			continue
		}
		switch {
		case strings.EqualFold(f.name, headerInvocation):
			err = readID(&c.asked.id, f.value)
		case strings.EqualFold(f.name, headerSession):
			err = readID(&c.asked.session, f.value)
		case strings.EqualFold(f.name, headerOutcome):
			if c.asked.inline = strings.EqualFold(f.value, "inline"); !c.asked.inline {
				err = errors.New("must be inline")
			}
		case resemblesOwn(f.name):
			err = limits.Set(strings.ReplaceAll(strings.ToLower(f.name[len(ownPrefix):]), "-", "_"), f.value)
			if errors.Is(err, turn.ErrUnknownLimit) {
				err = errors.New("is not one of " + strings.Join(requestHeaders, ", "))
			}
		}
		if err != nil {
			return limits, fmt.Errorf("header %.100s: %w", f.name, err)
		}
	}
	switch {
	case limits.OnExhausted == turn.OnExhaustedPause && c.asked.id == "":
		err = errors.New("header Finishline-On-Budget-Exhausted: pause needs a " + headerInvocation + " to resume by")
	case limits.SessionBudget != 0 && c.asked.session == "":
		err = errors.New("header Finishline-Session-Budget-Usd: needs a " + headerSession)
	}
	return limits, err
}

var requestHeaders = []string{
	headerInvocation, headerSession, headerOutcome, "Finishline-Max-Iterations", "Finishline-Max-Output-Tokens",
	"Finishline-Max-Estimated-Cost-Usd", "Finishline-Session-Budget-Usd", "Finishline-Deadline", "Finishline-On-Budget-Exhausted",
}

// resemblesOwn reports whether a header starts like one of requestHeaders. Any
// other is only dropped, but to ignore a misspelt limit would leave an agent unguarded.
func resemblesOwn(name string) bool {
	const start = len(ownPrefix + "Max")
	return len(name) >= start && slices.ContainsFunc(requestHeaders, func(own string) bool { return strings.EqualFold(name[:start], own[:start]) })
}

func readID(id *string, value string) error {
	if !turn.ValidID(value) {
		return errors.New(idRule)
	}
	if *id != "" && *id != value {
		return errors.New("is sent twice, with different values")
	}
	*id = strings.Clone(value)
	return nil
}

// admit asks the ledger whether the call may reach the provider. If so it
// returns the body to send; if not it answers the caller.
func (c *call) admit(body []byte) ([]byte, bool) {
	limits := c.settings.Limits
	if c.asked.own {
		asked, err := c.readTerms()
		if err != nil {
			c.refuse(fasthttp.StatusBadRequest, "invalid_header", err.Error())
			return nil, false
		}
		limits = asked.Within(limits)
	}
	if model := clip(c.request.Model); model != c.model {
		c.model = strings.Clone(model)
	}
	c.rate = c.settings.Prices.Lookup(c.provider.pricing, c.request.Model)
	c.admission = store.Request{
		Owner: c.owner, ID: c.asked.id, SessionID: c.asked.session, Limits: limits,
		Priced: c.rate != nil, MinOutput: c.request.Needs(), Now: c.began, Listener: &c.signals,
	}
	if c.asked.id == "" && limits.MaxIterations > 0 {
		c.admission.Transcript = c.request.Iterations()
	}
	admission, err := c.server.ledger.Begin(&c.record, &c.admission)
	if err != nil {
		c.refuse(fasthttp.StatusServiceUnavailable, codeStoreDown, err.Error())
		return nil, false
	}
	if admission.Verdict != turn.Proceed {
		c.decline(admission.Verdict)
		return nil, false
	}
	c.provider.metrics.Begin()
	c.resetRelay(len(body), admission.NeedsUsage)
	if c.admitted = true; !admission.Deadline.IsZero() {
		c.deadline = admission.Deadline.Sub(c.began) + c.began.Sub(epoch)
	}
	return c.prepare(body, admission.OutputLeft, admission.NeedsUsage), true
}

// decline answers a call that may not reach the provider.
func (c *call) decline(verdict turn.Verdict) {
	if verdict == turn.Busy {
		c.replyRefusal(dialect.Problem{
			Status: fasthttp.StatusConflict, Code: "invocation_busy", Message: "another call of this invocation is running", Invocation: c.Invocation(),
		})
		c.addID()
		return
	}
	outcome := c.record.Outcome()
	c.provider.metrics.Begin()
	c.result = turn.Result{Messages: c.result.Messages[:0]}
	c.count(outcome, clock())
	c.relay.Reset(&relay.Options{API: c.api}, c)
	switch verdict {
	case turn.EndStop, turn.EndLength:
		c.replyEmpty(verdict == turn.EndLength)
	case turn.Pause:
		c.replyProblem(dialect.Problem{
			Status: fasthttp.StatusPaymentRequired, Code: "paused", Invocation: c.Invocation(),
			Message: fmt.Sprintf("the invocation is paused at its %s limit; resume it with a higher one", outcome.StopReason),
		})
		c.addOutcome(false)
	case turn.Unpriced:
		c.replyOutcome(fasthttp.StatusPaymentRequired, "add it to prices or prices_file")
	default:
		c.replyOutcome(fasthttp.StatusBadRequest, "")
	}
}
