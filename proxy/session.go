package proxy

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/turn"
)

// agentSessionHeaders name a session in Codex, opencode and Claude Code.
var agentSessionHeaders = [...]string{"Session-Id", "X-Session-Id", "X-Claude-Code-Session-Id"}

// sessionOf returns the call's session, or "". named is the one in the proxy's own header.
func (r *inbound) sessionOf(named string) string {
	if command := r.server.options.Command; command != nil {
		return command.Session
	}
	if named != "" || r.settings.Limits.SessionBudget == 0 {
		return named
	}
	for _, name := range agentSessionHeaders {
		for _, f := range r.Fields {
			switch {
			case f.Value == "" || !strings.EqualFold(f.Name, name):
			case turn.ValidID(f.Value):
				return strings.Clone(f.Value)
			default: // the header is not ours, so no value of it is refused
				return fmt.Sprintf("sha256:%.16x", sha256.Sum256([]byte(f.Value)))
			}
		}
	}
	return ""
}

// noteUnenforced reports a call of a tool loop that a configured limit cannot add to the loop's other calls.
func (r *inbound) noteUnenforced(asked *terms, call *request.Request, provider string) {
	limits, out := &r.settings.Limits, r.server.out
	ofTurn, ofSession := limits.MaxOutputTokens > 0 || limits.MaxCost > 0 || limits.Deadline > 0, limits.SessionBudget > 0 && asked.session == ""
	if asked.id != "" || !ofTurn && !ofSession || !call.EndsInToolResult() {
		return
	}
	r.settings.metrics[provider].Unenforced()
	if ofSession {
		r.settings.warnedOfSession.Do(func() {
			out.Warn("limits.session_budget_usd cannot hold for a tool loop with no session: send " + headerSession + ", or start the agent with finishline run")
		})
		return
	}
	r.settings.warnedOfTurn.Do(func() {
		out.Warn("a limit on tokens, cost or time holds for each call of a tool loop, not for the loop: send " + headerInvocation +
			", or set limits.session_budget_usd or limits.max_iterations")
	})
}
