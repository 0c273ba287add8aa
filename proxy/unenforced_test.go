package proxy

import (
	"fmt"
	"strings"
	"testing"
)

const unenforcedLine = "a limit does not apply to a route that is not inspected"

func TestALimitOnARouteThatIsNotInspectedIsReported(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(plain(200, "ok"))})
	for i := range 3 {
		r.post("/p/v1/responses/compact?key=secret", "{}", "Finishline-Max-Output-Tokens: 5").wantBody(200, "ok")
		r.post(fmt.Sprintf("/p/v1/conversations/conv_%d/restart", i), "{}", "finishline-deadline: 5s").wantBody(200, "ok")
		r.post(fmt.Sprintf("/p/v1beta/models/m-%d:embedContent", i), "{}", "Finishline-Session-Budget-Usd: 1").wantBody(200, "ok")
	}
	r.post("/p/v1/files", "{}", asX, inSession, "Finishline-Outcome: inline").want(200)
	r.get("/p/v1/models", "Finishline-Deadline: 5s").want(200)
	r.chat(false, "Finishline-Deadline: 5s")

	var routes []string
	for _, line := range r.logLines(unenforcedLine) {
		routes = append(routes, line.Get("provider").Str+" "+line.Get("route").Str)
	}
	equal(t, "routes", strings.Join(routes, ", "), "p /v1/responses/compact, p /v1/conversations/*/restart, p /v1beta/models/*:embedContent")
	r.getAdmin("/metrics").wantText(`finishline_unenforced_limits_total{provider="p"} 9` + "\n")
}

func TestTheRoutesThatAreReportedAreBounded(t *testing.T) {
	t.Parallel()
	r := newRig(t, setup{scripts: scripts(plain(200, "ok"))})
	for i := range maxLoggedRoutes + 20 {
		r.post(fmt.Sprintf("/p/%c%c", 'a'+i/26, 'a'+i%26), "{}", "Finishline-Deadline: 5s").want(200)
	}
	lines := r.logLines(unenforcedLine)
	equal(t, "lines", len(lines), maxLoggedRoutes)
	equal(t, "the last line says so", lines[len(lines)-1].Get("last_logged").Bool(), true)
	equal(t, "a long path", routeOf(strings.Repeat("/"+strings.Repeat("x", 500), 30)), strings.Repeat("/*", 11))
}
