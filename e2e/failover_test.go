package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/finishline/finishline/internal/fakellm"
)

// valkeyNode is the port of a valkey-server on loopback.
type valkeyNode string

func portOf(address string) string { return address[strings.LastIndex(address, ":")+1:] }

func startValkeyNode(t *testing.T, args ...string) valkeyNode {
	t.Helper()
	addresses := freeAddresses(t, 2)
	args = append([]string{
		"--bind", "127.0.0.1", "--port", portOf(addresses[0]), "--cluster-port", portOf(addresses[1]),
		"--save", "", "--dir", t.TempDir(), "--repl-diskless-sync-delay", "0",
	}, args...)
	start(t, command(t.Context(), "valkey-server", args...)).awaitListener(t, addresses[0])
	return valkeyNode(portOf(addresses[0]))
}

func (n valkeyNode) address() string { return "127.0.0.1:" + string(n) }

func (n valkeyNode) cli(t *testing.T, args ...string) string {
	t.Helper()
	out, err := command(bounded(t), "valkey-cli", append([]string{"-e", "-h", "127.0.0.1", "-p", string(n)}, args...)...).CombinedOutput()
	if err != nil {
		t.Fatalf("valkey-cli %v: %v\n%s", args, err, out)
	}
	return string(out)
}

func (n valkeyNode) awaitText(t *testing.T, text string, args ...string) {
	t.Helper()
	eventually(t, "Valkey says "+text, func() bool { return strings.Contains(n.cli(t, args...), text) })
}

// forward returns an address whose new connections go to the target, as a managed store's does.
func forward(t *testing.T, target *atomic.Pointer[valkeyNode]) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	carry := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		to.Close()
	}
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("tcp", target.Load().address())
			if err != nil {
				near.Close()
				continue
			}
			go carry(near, far)
			go carry(far, near)
		}
	}()
	return listener.Addr().String()
}

// fleetAt starts two proxies on a store that is already running. Each call of dollarCalls costs $1.
func fleetAt(t *testing.T, address string) *fleet {
	f := &fleet{provider: startProvider(t)}
	settings := fmt.Sprintf("store: {url: \"redis://%s\"}\nprices: {fake-model: {input: 1000, output: 1000}}", address)
	f.a, f.b = startProxy(t, f.provider, settings), startProxy(t, f.provider, settings)
	return f
}

// dollarCalls is a turn whose session has a budget for three calls.
func (f *fleet) dollarCalls() question {
	reply := greeting
	reply.Usage = fakellm.Usage{Input: 900, Output: 100}
	q := f.provider.question(false, fakellm.Chat.Script(reply, false))
	return q.with("Finishline-Session-Id", q.id()).with("Finishline-Session-Budget-Usd", "3")
}

// spendTheRest continues a turn of dollarCalls that has had one call.
func (f *fleet) spendTheRest(t *testing.T, q question) {
	t.Helper()
	chat.at(t, f.b.route(), q).want(t, greeted)
	chat.at(t, f.a.route(), q).want(t, greeted)
	chat.at(t, f.b.route(), q).want(t, answer{Ending: "length"})
	f.provider.wantCalls(t, q, 3)
	if inv := f.a.wantOutcome(t, q.id(), "incomplete session_budget"); inv.Usage.ModelCalls != 3 || inv.Session.Cost != "3" {
		t.Errorf("the turn is %+v, want three calls for $3", inv)
	}
}

func TestAFailoverBehindOneAddress(t *testing.T) {
	primary := startValkeyNode(t)
	standby := startValkeyNode(t, "--replicaof", "127.0.0.1", string(primary))
	primary.awaitText(t, "state=online", "INFO", "replication")
	var target atomic.Pointer[valkeyNode]
	target.Store(&primary)
	f := fleetAt(t, forward(t, &target))
	q, held := f.dollarCalls(), f.stalling()
	chat.at(t, f.a.route(), q).want(t, greeted)
	wait := chat.untilHalfway(t, f.a.route(), held)

	primary.cli(t, "FAILOVER")
	standby.awaitText(t, "role:master", "INFO", "replication")
	chat.at(t, f.a.route(), q).wantRefused(t, http.StatusServiceUnavailable, "store")
	target.Store(&standby)
	standby.awaitText(t, "finishline:signals\n2", "PUBSUB", "NUMSUB", "finishline:signals")

	f.b.signal(t, held.id(), "interrupt")
	wait().want(t, answer{Text: halfGreeting, Ending: "stop"})
	f.spendTheRest(t, q)
	f.cancelAcross(t, f.b, f.a)
}

func TestAClusterOfThreeNodes(t *testing.T) {
	var nodes []valkeyNode
	create := []string{"--cluster-yes", "--cluster", "create"}
	for range 3 {
		node := startValkeyNode(t, "--cluster-enabled", "yes")
		nodes, create = append(nodes, node), append(create, node.address())
	}
	nodes[0].cli(t, create...)
	for _, node := range nodes {
		node.awaitText(t, "cluster_state:ok", "CLUSTER", "INFO")
	}
	f := fleetAt(t, nodes[0].address())
	for range 4 { // each has its own ids, and so its own nodes
		q := f.dollarCalls()
		chat.at(t, f.a.route(), q).want(t, greeted)
		f.spendTheRest(t, q)
		f.interruptAcross(t, f.a, f.b)
		f.cancelAcross(t, f.b, f.a)
	}
}
