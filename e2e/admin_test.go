package e2e

import (
	"cmp"
	"context"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// watchedProxy is a proxy whose admin address is known, with its provider.
type watchedProxy struct {
	*proxy
	provider *provider
	adminURL string
}

// startWatched starts a proxy that has seen one cut call, which its provider named req_77.
func startWatched(t *testing.T, settings string) watchedProxy {
	provider, address := startProvider(t), freeAddresses(t, 1)[0]
	p := watchedProxy{startProxy(t, provider, settings, "--admin-listen", address), provider, "http://" + address}
	cut := halfStream(fakellm.Chat, fakellm.FIN)
	cut.Header = http.Header{"X-Request-Id": {"req_77"}}
	q := provider.question(true, cut)
	q.Model = "<script>x</script>"
	asker(askChat).at(t, p.route(), q).wantRaised(t, "stopped before its end")
	return p
}

// loop makes calls that each end in a tool call, and returns the question to go on with.
func (p watchedProxy) loop(t *testing.T, id string, calls int) question {
	q := p.provider.question(false, fakellm.Chat.Script(weatherCall, false)).with(idHeader, id).with("Finishline-Session-Id", "nightly")
	for range calls {
		must(t, asker(askChat).at(t, p.route(), q).err)
	}
	return q
}

func TestAdminPageInChromium(t *testing.T) {
	const password = "admin-key"
	browser, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	must(t, err)
	t.Setenv("ADMIN_KEYS", password)
	p := startWatched(t, "admin_keys_env: ADMIN_KEYS")
	loops := []question{p.loop(t, "loop", 3), p.loop(t, "other-loop", 2)}
	story := p.provider.question(true, halfStream(fakellm.Chat, fakellm.Hang)).with(idHeader, "story")
	wait := asker(askChat).untilHalfway(t, p.route(), story)

	ctx, cancel := context.WithTimeout(t.Context(), 3*patience) // it waits for many refreshes
	defer cancel()
	if out, err := command(ctx, "node", "clients/browser.js", browser, p.adminURL+"/", password).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	wait().wantRaised(t, "cancelled")
	p.provider.wantHangUp(t, story)
	for _, q := range loops {
		asker(askChat).at(t, p.route(), q).wantRefused(t, http.StatusBadRequest, "cancelled")
	}
}

func TestExamplesInTheAdminManual(t *testing.T) {
	p := startWatched(t, "")
	runaway := p.loop(t, "report-7", 40)
	// The page's console blocks are transcripts, which need files of the reader's own.
	examples := slices.DeleteFunc(readExamples(t, "troubleshooting.md"), func(e example) bool { return e.language == "console" })
	if len(examples) != 2 {
		t.Fatalf("the page has %d examples, want 2", len(examples))
	}
	for _, e := range examples {
		out, err := e.command(t, strings.ReplaceAll(e.code, "http://127.0.0.1:8788", p.adminURL)).CombinedOutput()
		if err != nil || string(out) != e.output {
			t.Errorf("%s: it printed\n%s\nwith error %v, but the page shows\n%s", e.heading, out, err, e.output)
		}
	}
	asker(askChat).at(t, p.route(), runaway).wantRefused(t, http.StatusBadRequest, "cancelled")
}
