package e2e

import (
	"errors"
	"fmt"
	"math/big"
	"net"
	"net/http"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

var (
	chat    = asker(askChat)
	greeted = answer{Text: wholeGreeting, Ending: "stop"}
)

// fleet is two proxies that share a Valkey and a provider.
type fleet struct {
	provider      *provider
	a, b          *proxy
	valkey        *process
	valkeyAddress string
}

func startFleet(t *testing.T, settings string) *fleet {
	t.Helper()
	f := &fleet{provider: startProvider(t), valkeyAddress: freeAddresses(t, 1)[0]}
	f.startValkey(t)
	settings = fmt.Sprintf("store: {url: \"redis://%s\"}\n%s", f.valkeyAddress, settings)
	f.a, f.b = startProxy(t, f.provider, settings), startProxy(t, f.provider, settings)
	return f
}

func (f *fleet) startValkey(t *testing.T) {
	t.Helper()
	host, port, err := net.SplitHostPort(f.valkeyAddress)
	must(t, err)
	f.valkey = start(t, command(t.Context(), "valkey-server", "--bind", host, "--port", port, "--save", "", "--dir", t.TempDir()))
	f.valkey.awaitListener(t, f.valkeyAddress)
}

// stalling is a question whose first answer stops halfway. Later ones are sound.
func (f *fleet) stalling() question {
	return f.provider.question(true, halfStream(fakellm.Chat, fakellm.Hang), fakellm.Chat.Script(greeting, true))
}

func (f *fleet) sound() question {
	return f.provider.question(false, fakellm.Chat.Script(greeting, false))
}

// interruptAcross streams from one replica and interrupts through the other.
func (f *fleet) interruptAcross(t *testing.T, holder, other *proxy) {
	t.Helper()
	q := f.stalling()
	wait := chat.untilHalfway(t, holder.route(), q)
	other.wantOutcome(t, q.id(), "running")
	chat.at(t, other.route(), q).wantRefused(t, http.StatusConflict, "another call")
	other.signal(t, q.id(), "interrupt")
	wait().want(t, answer{Text: halfGreeting, Ending: "stop"})
	f.provider.wantHangUp(t, q)
	other.wantOutcome(t, q.id(), "completed interrupted")
	chat.at(t, other.route(), q).want(t, answer{Ending: "stop"})
	f.provider.wantCalls(t, q, 1)
}

// cancelAcross streams from one replica and cancels through the other.
func (f *fleet) cancelAcross(t *testing.T, holder, other *proxy) {
	t.Helper()
	q := f.stalling()
	wait := chat.untilHalfway(t, holder.route(), q)
	other.signal(t, q.id(), "cancel")
	wait().wantRaised(t, "cancelled")
	f.provider.wantHangUp(t, q)
	holder.wantOutcome(t, q.id(), "cancelled")
}

// onceFree asks until the answer is not that the invocation is busy.
func (ask asker) onceFree(t *testing.T, p *proxy, q question) (r result) {
	t.Helper()
	eventually(t, "the invocation is no longer busy", func() bool {
		r = ask.at(t, p.route(), q)
		refusal, refused := errors.AsType[*apiError](r.err)
		return !refused || refusal.Status != http.StatusConflict
	})
	return r
}

func TestInterruptReachesTheOtherReplica(t *testing.T) {
	f := startFleet(t, "")
	f.interruptAcross(t, f.a, f.b)
	f.interruptAcross(t, f.b, f.a)
}

func TestCancelReachesTheOtherReplica(t *testing.T) {
	f := startFleet(t, "")
	f.cancelAcross(t, f.a, f.b)
}

func TestSessionSpendIsExactAcrossReplicas(t *testing.T) {
	const calls, session = 100, "Finishline-Session-Id"
	f := startFleet(t, "prices: {fake-model: {input: 0.15, output: 0.6}}")
	replicas := []*proxy{f.a, f.b}

	// The provider holds every answer until all are in flight, so they settle together.
	gate := make(chan struct{})
	var waits []func() result
	var nanodollars int64
	for i := range calls {
		reply, stream := greeting, i%4 < 2
		reply.Usage = fakellm.Usage{Input: 1001 + 7*i, Output: 33 + i}
		nanodollars += int64(150*reply.Usage.Input + 600*reply.Usage.Output)
		script := fakellm.Chat.Script(reply, stream)
		script.Gates = map[int]<-chan struct{}{0: gate}
		q := f.provider.question(stream, script).with(session, "shared")
		if i%5 == 0 {
			q = q.withoutID()
		}
		waits = append(waits, chat.inBackground(t, replicas[i%2].route(), q))
	}
	_, err := f.provider.server.Await(bounded(t), calls-1)
	must(t, err)
	close(gate)
	for _, wait := range waits {
		wait().want(t, greeted)
	}

	spent := big.NewRat(nanodollars, 1e9)
	for _, replica := range replicas {
		q := f.sound().with(session, "shared").with("Finishline-Session-Budget-Usd", spent.FloatString(9))
		chat.at(t, replica.route(), q).want(t, answer{Ending: "length"})
		f.provider.wantCalls(t, q, 0)
		cost := replica.wantOutcome(t, q.id(), "incomplete session_budget").Session.Cost
		if got, ok := new(big.Rat).SetString(cost.String()); !ok || got.Cmp(spent) != 0 {
			t.Errorf("the session spent %s, want %s", cost, spent.FloatString(9))
		}
	}
}

func TestKilledReplicaFreesItsInvocations(t *testing.T) {
	f := startFleet(t, "")
	watched, retried := f.stalling(), f.stalling()
	waits := []func() result{chat.untilHalfway(t, f.a.route(), watched), chat.untilHalfway(t, f.a.route(), retried)}
	f.b.wantOutcome(t, watched.id(), "running")
	f.a.kill()
	for _, wait := range waits {
		wait().wantRaised(t, "")
	}

	// Nothing but the retry itself touches this one.
	chat.onceFree(t, f.b, retried).want(t, greeted)
	f.b.wantOutcome(t, retried.id(), "completed end_turn")

	eventually(t, "the invocation is no longer running", func() bool {
		inv, _ := f.b.control(t, http.MethodGet, watched.id())
		return inv.Status != "running"
	})
	f.b.wantOutcome(t, watched.id(), "failed internal")
}

func TestValkeyRestart(t *testing.T) {
	f := startFleet(t, "")
	script, gate := fakellm.Chat.Script(greeting, true), make(chan struct{})
	script.Gates = map[int]<-chan struct{}{frameWith(script, "friend"): gate}
	open := chat.untilHalfway(t, f.a.route(), f.provider.question(true, script))

	f.valkey.kill()
	for _, replica := range []*proxy{f.a, f.b} {
		q := f.sound()
		chat.at(t, replica.route(), q).wantRefused(t, http.StatusServiceUnavailable, "store")
		chat.at(t, replica.route(), q.withoutID().with("Finishline-Session-Id", "s")).wantRefused(t, http.StatusServiceUnavailable, "store")
		f.provider.wantCalls(t, q, 0)
		chat.at(t, replica.route(), q.withoutID()).want(t, greeted)
	}
	close(gate)
	open().want(t, greeted)

	f.startValkey(t)
	for _, replica := range []*proxy{f.a, f.b} {
		eventually(t, "calls with an id work again", func() bool { return chat.at(t, replica.route(), f.sound()).err == nil })
	}
	f.interruptAcross(t, f.a, f.b)
	f.interruptAcross(t, f.b, f.a)
}
