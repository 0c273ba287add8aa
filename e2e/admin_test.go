package e2e

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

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

const adminPassword = "admin-key"

// browse runs one scenario of clients/browser.js on the admin page.
func (p watchedProxy) browse(t *testing.T, scenario string, more ...string) {
	t.Helper()
	browser, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), 3*patience) // it waits for many refreshes
	defer cancel()
	script := command(ctx, "node", "clients/browser.js", scenario, browser, p.adminURL+"/", adminPassword, strconv.Itoa(p.cmd.Process.Pid))
	script.Args = append(script.Args, more...)
	if out, err := script.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// offerTool makes a call that offers the tool "weather", at one of the proxy's providers.
func (p watchedProxy) offerTool(t *testing.T, provider string, q question) reply {
	const body = `{"model":"m","messages":[{"role":"user","content":"Hi"}],"tools":[{"type":"function","function":{"name":"weather"}}]}`
	return p.send(t, http.MethodPost, "/"+provider+"/v1/chat/completions", body, q.Headers)
}

func errorScript(status int) fakellm.Script {
	return fakellm.Script{Status: status, ContentType: "application/json", Parts: [][]byte{[]byte(`{"error":{"message":"no"}}`)}}
}

func TestAdminPageCancels(t *testing.T) {
	t.Setenv("ADMIN_KEYS", adminPassword)
	p := startWatched(t, "admin_keys_env: ADMIN_KEYS")
	throttled := p.provider.question(false, errorScript(http.StatusTooManyRequests)).with(idHeader, "throttled")
	for range 4 {
		p.offerTool(t, "fake", throttled)
	}
	loops, spared := []question{p.loop(t, "loop", 3), p.loop(t, "other-loop", 2), throttled}, p.loop(t, "spared", 2)
	story := p.provider.question(true, halfStream(fakellm.Chat, fakellm.Hang)).with(idHeader, "story")
	wait := asker(askChat).untilHalfway(t, p.route(), story)

	p.browse(t, "cancels")
	wait().wantRaised(t, "cancelled")
	p.provider.wantHangUp(t, story)
	for _, q := range loops {
		asker(askChat).at(t, p.route(), q).wantRefused(t, http.StatusBadRequest, "cancelled")
	}
	must(t, asker(askChat).at(t, p.route(), spared).err)
}

func TestAdminPageCancelsAnEndedCallWithNoID(t *testing.T) {
	p := startWatched(t, "")
	gate := make(chan struct{})
	opener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { close(gate) }))
	defer opener.Close()
	gated := fakellm.Chat.Script(greeting, true)
	gated.Gates = map[int]<-chan struct{}{frameWith(gated, " there") + 1: gate}
	q := p.provider.question(true, gated, fakellm.Chat.Script(greeting, true)).withoutID()
	wait := asker(askChat).untilHalfway(t, p.route(), q)

	p.browse(t, "endedWithNoID", opener.URL)
	must(t, wait().err)
	must(t, asker(askChat).at(t, p.route(), q).err)
}

func TestAdminPageUnderTraffic(t *testing.T) {
	p := startWatched(t, "")
	fail := func(n int) {
		script := errorScript(http.StatusServiceUnavailable)
		script.Header = http.Header{"X-Request-Id": {fmt.Sprint("req_n", n)}}
		p.offerTool(t, "fake", p.provider.question(false, script))
	}
	for n := range 60 { // so that req_77 is beyond the rows that the page draws
		fail(n)
	}
	var traffic sync.WaitGroup
	t.Cleanup(traffic.Wait)
	traffic.Go(func() {
		for n := 60; t.Context().Err() == nil; n++ {
			fail(n)
			time.Sleep(500 * time.Millisecond)
		}
	})
	p.browse(t, "traffic")
}

func TestAdminPageCards(t *testing.T) {
	const longName = "eastern-second-inference-cluster-for-nightly-batch-jobs"
	provider, address := startProvider(t), freeAddresses(t, 1)[0]
	settings := fmt.Sprintf(`providers:
  down: {base_url: %[1]q, recover: {attempts: 2}, fallbacks: [{provider: spare}]}
  spare: {base_url: %[1]q}
  mending: {base_url: %[1]q, recover: {attempts: 2, lift_calls: true, check_calls: true}}
  varied: {base_url: %[1]q}
  %[2]s: {base_url: %[1]q, observe: true}
  lately: {base_url: %[1]q}
`, provider.url, longName)
	p := watchedProxy{startProxyWith(t, settings, "--admin-listen", address), provider, "http://" + address}
	whole := func(reply fakellm.Reply) fakellm.Script { return fakellm.Chat.Script(reply, false) }
	repeat := func(times int, name string, first fakellm.Script, rest ...fakellm.Script) {
		for range times {
			must(t, p.offerTool(t, name, provider.question(false, first, rest...).withoutID()).err)
		}
	}
	repeat(3007, "lately", whole(greeting))
	repeat(30, "lately", errorScript(503))
	repeat(7, "down", errorScript(503), whole(greeting))
	repeat(1, longName, whole(greeting))
	for i, script := range []fakellm.Script{
		errorScript(400), errorScript(401), errorScript(429), errorScript(503), whole(fakellm.Reply{}),
		whole(endingIn("content_filter", greeting)), whole(endingIn("odd", greeting)), whole(endingIn("tool_calls", greeting)),
		whole(fakellm.Reply{Call: &fakellm.Call{Name: "weather", Arguments: []string{`{"ci`}}}),
	} {
		repeat(i+1, "varied", script)
	}
	repeat(1, "mending", whole(fakellm.Reply{Text: []string{`<tool_call>{"name":"weather","arguments":{}}</tool_call>`}}))
	repeat(1, "mending", whole(fakellm.Reply{Call: &fakellm.Call{Name: "forecast", Arguments: []string{"{}"}}}), whole(weatherCall))
	p.browse(t, "cards")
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
