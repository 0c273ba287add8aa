package e2e

import (
	"crypto/sha256"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// firstRelease is a commit that knows only version 1 of the stored record.
const firstRelease = "6fe17bd"

func buildFirstRelease(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	archive, program := filepath.Join(dir, "source.tar"), filepath.Join(dir, "finishline.exe")
	for _, step := range [][]string{
		{"git", "-C", "..", "archive", "-o", archive, firstRelease},
		{"tar", "-x", "-f", archive, "-C", dir},
		{"go", "build", "-C", dir, "-buildvcs=false", "-o", program, "."},
	} {
		if out, err := exec.CommandContext(t.Context(), step[0], step[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", step, err, out)
		}
	}
	return program
}

func TestTheFirstReleaseSharesAValkey(t *testing.T) {
	const prices = "prices: {fake-model: {input: 0, output: 10000}}\n"
	program, f := buildFirstRelease(t), startFleet(t, prices)
	settings := fmt.Sprintf("%s%sstore: {url: \"redis://%s\"}", onlyProvider("fake", f.provider.url), prices, f.valkeyAddress)
	old, current := launchProxy(t, program, settings, "http", nil), f.a

	for name, pair := range map[string][2]*proxy{"old then new": {old, current}, "new then old": {current, old}} {
		first, second := pair[0], pair[1]
		t.Run(name, func(t *testing.T) {
			t.Run("a turn goes on", func(t *testing.T) { f.carryOn(t, first, second) })
			t.Run("interrupt", func(t *testing.T) { f.interruptAcross(t, first, second) })
			t.Run("cancel", func(t *testing.T) { f.cancelAcross(t, first, second) })
		})
	}
	t.Run("a limit of one call", func(t *testing.T) {
		q := f.sound()
		chat.at(t, current.route(), q.with(parallelHeader, "1")).want(t, greeted)
		chat.at(t, old.route(), q).want(t, greeted)
	})
	t.Run("parallel calls", func(t *testing.T) { f.leavesParallelCallsAlone(t, old) })
	t.Run("each frees the other's lease", func(t *testing.T) {
		lostOld, lostCurrent := launchProxy(t, program, settings, "http", nil), f.b
		onOld, onCurrent := f.stalling(), f.stalling()
		chat.untilHalfway(t, lostOld.route(), onOld)
		chat.untilHalfway(t, lostCurrent.route(), onCurrent)
		lostOld.kill()
		lostCurrent.kill()
		chat.onceFree(t, current, onOld).want(t, greeted)
		chat.onceFree(t, old, onCurrent).want(t, greeted)
	})
}

// carryOn passes a turn back and forth: it is begun, paused, resumed and finished.
func (f *fleet) carryOn(t *testing.T, first, second *proxy) {
	t.Helper()
	q := f.provider.question(false, fakellm.Chat.Script(weatherCall, false), fakellm.Chat.Script(greeting, false))
	q = q.with("Finishline-Session-Id", q.id())
	limited := q.with("Finishline-Max-Iterations", "1").with("Finishline-On-Budget-Exhausted", "pause")
	chat.at(t, first.route(), limited).want(t, answer{Call: wholeCall, Ending: "tool_calls"})
	second.wantOutcome(t, q.id(), "waiting")
	chat.at(t, second.route(), q).wantRefused(t, http.StatusPaymentRequired, "paused")
	if inv, status := first.controlWith(t, http.MethodPost, q.id()+"/resume", `{"limits":{"max_iterations":2}}`); inv.Status != "queued" {
		t.Errorf("the resume answered %d, %q", status, inv.Status)
	}
	chat.at(t, second.route(), q).want(t, greeted)
	if inv := first.wantOutcome(t, q.id(), "completed end_turn"); inv.Usage.ModelCalls != 2 || len(inv.Messages) != 2 || inv.Session.Cost != "0.05" {
		t.Errorf("the record is %+v", inv)
	}
	chat.at(t, first.route(), q).wantRefused(t, http.StatusPaymentRequired, "paused")
}

// leavesParallelCallsAlone checks that old refuses all use of a record of version 2, and does not change it.
func (f *fleet) leavesParallelCallsAlone(t *testing.T, old *proxy) {
	t.Helper()
	q := f.provider.question(true, halfStream(fakellm.Chat, fakellm.Hang))
	waits := []func() result{chat.untilHalfway(t, f.a.route(), q.with(parallelHeader, "3")), chat.untilHalfway(t, f.b.route(), q)}
	before := f.storedRecord(t, q.id())
	if !strings.Contains(before, `{"version":2,`) {
		t.Fatalf("the record is %s", before)
	}

	chat.at(t, old.route(), q).wantRefused(t, http.StatusServiceUnavailable, "store")
	for path, method := range map[string]string{"": http.MethodGet, "/interrupt": http.MethodPost, "/cancel": http.MethodPost, "/resume": http.MethodPost} {
		if _, status := old.control(t, method, q.id()+path); status != http.StatusServiceUnavailable {
			t.Errorf("%s %s answered %d", method, path, status)
		}
	}
	chat.at(t, old.route(), f.sound()).want(t, greeted)
	if after := f.storedRecord(t, q.id()); after != before {
		t.Errorf("the record was\n%s\nand is now\n%s", before, after)
	}

	f.a.signal(t, q.id(), "interrupt")
	for _, wait := range waits {
		wait().want(t, answer{Text: halfGreeting, Ending: "stop"})
	}
	f.b.wantOutcome(t, q.id(), "completed interrupted")
}

// storedRecord returns an invocation's revision, record and calls in flight, as Valkey has them.
func (f *fleet) storedRecord(t *testing.T, id string) string {
	t.Helper()
	host, port, err := net.SplitHostPort(f.valkeyAddress)
	must(t, err)
	key := fmt.Sprintf("finishline:invocation:%.16x:%s", sha256.Sum256([]byte(apiKey)), id)
	out, err := command(t.Context(), "valkey-cli", "-h", host, "-p", port, "--raw", "HMGET", key, "revision", "record", "calls").Output()
	must(t, err)
	return string(out)
}
