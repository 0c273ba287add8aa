package proxy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/finishline/finishline/internal/call"
	"github.com/finishline/finishline/internal/http1"
	"github.com/finishline/finishline/internal/turn"
)

// The request headers that speak to the proxy itself.
const (
	headerInvocation = call.HeaderInvocation
	headerSession    = "Finishline-Session-Id"
	headerOutcome    = "Finishline-Outcome"
	headerRecover    = "Finishline-Recover"
)

const idRule = "must be 1 to 128 of A-Z a-z 0-9 . _ : -"

// terms are what a request's Finishline-* headers ask for.
type terms struct {
	id, session string
	inline      bool
	noRecovery  bool
	limits      turn.Limits
}

func (r *inbound) readTerms() (t terms, err error) {
	for i := range r.Fields {
		if f := &r.Fields[i]; f.Kind == http1.ProxyHeader {
			if err := t.read(f); err != nil {
				return t, fmt.Errorf("header %.100s: %w", f.Name, err)
			}
		}
	}
	t.session = r.sessionOf(t.session)
	switch {
	case t.limits.OnExhausted == turn.OnExhaustedPause && t.id == "":
		err = errors.New("header Finishline-On-Budget-Exhausted: pause needs a " + headerInvocation + " to resume by")
	case t.limits.SessionBudget != 0 && t.session == "":
		err = errors.New("header Finishline-Session-Budget-Usd: needs a " + headerSession)
	}
	return t, err
}

func (t *terms) read(f *http1.Field) (err error) {
	switch {
	case strings.EqualFold(f.Name, headerInvocation):
		return readID(&t.id, f.Value)
	case strings.EqualFold(f.Name, headerSession):
		return readID(&t.session, f.Value)
	case strings.EqualFold(f.Name, headerOutcome):
		t.inline = strings.EqualFold(f.Value, "inline")
		if !t.inline {
			return errors.New("must be inline")
		}
	case strings.EqualFold(f.Name, headerRecover):
		t.noRecovery = strings.EqualFold(f.Value, "off")
		if !t.noRecovery {
			return errors.New("must be off")
		}
	case resemblesKnown(f.Name):
		err = t.limits.Set(strings.ReplaceAll(strings.ToLower(f.Name[len(http1.ProxyPrefix):]), "-", "_"), f.Value)
		if errors.Is(err, turn.ErrUnknownLimit) {
			err = errors.New("is not one of " + strings.Join(requestHeaders, ", ") + ", " + headerRecover)
		}
	}
	return err
}

var requestHeaders = []string{
	headerInvocation, headerSession, headerOutcome, "Finishline-Max-Iterations", "Finishline-Max-Output-Tokens",
	"Finishline-Max-Estimated-Cost-Usd", "Finishline-Session-Budget-Usd", "Finishline-Deadline", "Finishline-On-Budget-Exhausted",
	"Finishline-Max-Parallel-Calls",
}

// resemblesKnown reports whether a header starts like one of requestHeaders. Any
// other is only dropped, but to ignore a misspelt limit would leave an agent unguarded.
func resemblesKnown(name string) bool {
	const start = len(http1.ProxyPrefix + "Max")
	return len(name) >= start && slices.ContainsFunc(requestHeaders, func(known string) bool { return strings.EqualFold(name[:start], known[:start]) })
}

// isLimitHeader reports whether a header names a limit, or misspells a limit.
func isLimitHeader(f http1.Field) bool {
	return resemblesKnown(f.Name) && !strings.EqualFold(f.Name, headerInvocation) &&
		!strings.EqualFold(f.Name, headerSession) && !strings.EqualFold(f.Name, headerOutcome)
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
