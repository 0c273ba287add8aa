package e2e

import (
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// The released commits. The first knows only version 1 of the stored record.
const firstRelease, lastRelease = "6fe17bd", "0063707"

func buildRelease(t *testing.T, commit string) string {
	t.Helper()
	dir := t.TempDir()
	archive, program := filepath.Join(dir, "source.tar"), filepath.Join(dir, "finishline.exe")
	for _, step := range [][]string{
		{"git", "-C", "..", "archive", "-o", archive, commit},
		{"tar", "-x", "-f", archive, "-C", dir},
		{"go", "build", "-C", dir, "-buildvcs=false", "-o", program, "."},
	} {
		if out, err := exec.CommandContext(t.Context(), step[0], step[1:]...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %v\n%s", step, err, out)
		}
	}
	return program
}

// fleetWithRelease returns a fleet, and a function that adds a replica of a released commit to it.
func fleetWithRelease(t *testing.T, commit string) (*fleet, func(*testing.T) *proxy) {
	t.Helper()
	const prices = "prices: {fake-model: {input: 0, output: 10000}}\n"
	program, f := buildRelease(t, commit), startFleet(t, prices)
	settings := fmt.Sprintf("%s%sstore: {url: \"redis://%s\"}", onlyProvider("fake", f.provider.url), prices, f.valkeyAddress)
	return f, func(t *testing.T) *proxy { return launchProxy(t, program, settings, "http", nil) }
}

func TestRecordsOfTheFirstReleaseOpen(t *testing.T) {
	f, launch := fleetWithRelease(t, firstRelease)
	old := launch(t)
	waiting := f.provider.question(false, fakellm.Chat.Script(weatherCall, false), fakellm.Chat.Script(greeting, false))
	waiting = waiting.with("Finishline-Session-Id", waiting.id())
	chat.at(t, old.route(), waiting).want(t, answer{Call: wholeCall, Ending: "tool_calls"})
	running := f.stalling()
	chat.untilHalfway(t, old.route(), running)
	old.kill()

	f.a.wantOutcome(t, waiting.id(), "waiting")
	chat.at(t, f.a.route(), waiting).want(t, greeted)
	if inv := f.a.wantOutcome(t, waiting.id(), "completed end_turn"); inv.Usage.ModelCalls != 2 || len(inv.Messages) != 2 || inv.Session.Cost != "0.05" {
		t.Errorf("the record is %+v", inv)
	}
	chat.onceFree(t, f.a, running).want(t, greeted)
}

func TestTheLastReleaseSharesAValkey(t *testing.T) {
	f, launch := fleetWithRelease(t, lastRelease)
	old, current := launch(t), f.a

	for name, pair := range map[string][2]*proxy{"old then new": {old, current}, "new then old": {current, old}} {
		first, second := pair[0], pair[1]
		t.Run(name, func(t *testing.T) {
			t.Run("a turn goes on", func(t *testing.T) { f.carryOn(t, first, second) })
			t.Run("interrupt", func(t *testing.T) { f.interruptAcross(t, first, second) })
			t.Run("cancel", func(t *testing.T) { f.cancelAcross(t, first, second) })
			t.Run("parallel calls", func(t *testing.T) { f.shareParallelCalls(t, first, second) })
		})
	}
	t.Run("a limit of one call", func(t *testing.T) {
		q := f.sound()
		chat.at(t, current.route(), q.with(parallelHeader, "1")).want(t, greeted)
		chat.at(t, old.route(), q).want(t, greeted)
	})
	t.Run("each frees the other's lease", func(t *testing.T) {
		lostOld, lostCurrent := launch(t), f.b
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

// shareParallelCalls has a call of one turn on each replica, and interrupts both.
func (f *fleet) shareParallelCalls(t *testing.T, first, second *proxy) {
	t.Helper()
	q := f.provider.question(true, halfStream(fakellm.Chat, fakellm.Hang))
	waits := []func() result{chat.untilHalfway(t, first.route(), q.with(parallelHeader, "3")), chat.untilHalfway(t, second.route(), q)}
	first.signal(t, q.id(), "interrupt")
	for _, wait := range waits {
		wait().want(t, answer{Text: halfGreeting, Ending: "stop"})
	}
	second.wantOutcome(t, q.id(), "completed interrupted")
}
