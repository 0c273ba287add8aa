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

	lines := r.logLines(unenforcedLine)
	equal(t, "lines", len(lines), 1)
	equal(t, "provider", lines[0].Get("provider").Str, "p")
	for _, private := range []string{"secret", "conv_", "m-0"} {
		equal(t, "the log has "+private, strings.Contains(r.logged.String(), private), false)
	}
	r.getAdmin("/metrics").wantText(`finishline_unenforced_limits_total{provider="p"} 9` + "\n")
}
