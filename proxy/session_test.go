package proxy

import (
	"strings"
	"testing"
)

func TestAnAgentsOwnHeaderNamesItsSession(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{config: priced + "limits: {session_budget_usd: 1}", scripts: scripts(says(costly, false))})
	for i, header := range []string{"Session-Id: a", "x-session-id: b/é c", "X-Claude-Code-Session-Id: " + strings.Repeat("c", 500)} {
		r.chat(false, header).wantHeaders(headerStatus + ": waiting")
		r.chat(false, header).wantHeaders("Finishline-Stop-Reason: session_budget")
		name, value, _ := strings.Cut(header, ": ")
		equal(t, "at the provider", r.received(i).Header.Get(name), value)
	}
	r.chat(false, "X-Session-Id: new", "Session-Id: a").wantHeaders("Finishline-Stop-Reason: session_budget")
	r.chat(false, "Session-Id: a", headerSession+": ours").wantHeaders(headerStatus + ": waiting")
}

func TestAnAgentsOwnHeaderMeansNothingWithNoBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{})
	r.chat(false, "Session-Id: a", "Finishline-Outcome: inline").want(200, "finishline.status", "completed", "finishline.session.id", "")
}

func TestALimitThatCannotHoldIsReported(t *testing.T) {
	const loop = `{"model":"fake-model","messages":[{"role":"user"},{"role":"assistant"},{"role":"tool"}]}`
	for limit, c := range map[string]struct{ cure, count string }{
		"max_output_tokens: 9000":   {headerInvocation, "2"},
		"max_estimated_cost_usd: 9": {headerInvocation, "2"},
		"deadline: 9m":              {headerInvocation, "2"},
		"session_budget_usd: 9":     {headerSession, "2"},
		"max_iterations: 9":         {headerInvocation, "0"},
	} {
		r := newRig(t, setup{config: priced + "limits: {" + limit + "}"})
		r.chat(false).want(200)
		r.post(chatPath, loop, c.cure+": a").want(200)
		r.post(chatPath, loop).want(200)
		r.post(chatPath, loop).want(200)
		r.getAdmin("/metrics").wantText(`finishline_unenforced_limits_total{provider="p"} ` + c.count + "\n")
		equal(t, "warnings for "+limit, strings.Count(r.logged.String(), "send "+c.cure) == 1, c.count != "0")
	}
}
