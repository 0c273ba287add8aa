package store

import (
	"encoding/json"
	"flag"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/turn"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // the command line is parsed later, and wins
	_ = flag.Set("rapid.nofailfile", "true")
	// valkey-go's delayed look at a cluster sleeps on after Close, and then ends by itself.
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("github.com/valkey-io/valkey-go.(*call).DelayDo.func1"))
}

const callCost = 3 * price.Dollar / 100

var (
	alice = OwnerOf([]byte("sk-alice"))
	bob   = OwnerOf([]byte("sk-bob"))

	endTurn     = normalize.Outcome{Status: normalize.Completed, StopReason: normalize.EndTurn}
	interrupted = normalize.Outcome{Status: normalize.Completed, StopReason: normalize.Interrupted}
	waiting     = normalize.Outcome{Status: normalize.Waiting}
	cancelled   = normalize.Outcome{Status: normalize.Cancelled}
)

func answer(outcome normalize.Outcome) *turn.Result {
	return &turn.Result{
		Outcome: outcome, Usage: usage.Tokens{Input: 10, Output: 20}, Cost: callCost, Priced: true, Answered: true,
		Messages: []turn.Message{{Provider: "openai", Model: "gpt-4o-mini-2024-07-18", Reason: normalize.Parse("stop"), Native: "stop"}},
	}
}

// clock is the time of day, plus what a test has skipped.
type clock struct{ skipped atomic.Int64 }

func (c *clock) now() time.Time       { return time.Now().Add(time.Duration(c.skipped.Load())) }
func (c *clock) skip(d time.Duration) { c.skipped.Add(int64(d)) }

func openLedger(t testing.TB, o Options, p timing, now func() time.Time) *Ledger {
	t.Helper()
	l, err := open(o, p, now)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(l.Close)
	return l
}

// witness keeps what a ledger logs and counts.
type witness struct {
	logs    *observer.ObservedLogs
	dropped map[string]*atomic.Int64
}

func watch(o *Options) *witness {
	core, logs := observer.New(zap.InfoLevel)
	w := &witness{logs: logs, dropped: map[string]*atomic.Int64{}}
	o.Log = zap.New(core)
	o.Dropped = func(kind string) func(int) {
		count := new(atomic.Int64)
		w.dropped[kind] = count
		return func(n int) { count.Add(int64(n)) }
	}
	return w
}

// lines counts those that hold some text, in their message or a field.
func (w *witness) lines(text string) int {
	return w.logs.Filter(func(e observer.LoggedEntry) bool {
		return strings.Contains(fmt.Sprint(e.Message, e.ContextMap()), text)
	}).Len()
}

// testCall is a call that counts its signals.
type testCall struct {
	Call
	interrupts, cancels atomic.Int32
}

func (c *testCall) Interrupt()   { c.interrupts.Add(1) }
func (c *testCall) Cancel()      { c.cancels.Add(1) }
func (c *testCall) text() string { return string(c.AppendID(nil)) }

func (c *testCall) end(outcome normalize.Outcome) normalize.Outcome {
	return c.Settle(answer(outcome), c.ledger.now())
}

// try begins a priced call of alice's.
func try(l *Ledger, r Request) (*testCall, turn.Admission, error) {
	c := new(testCall)
	r.Owner, r.Priced, r.Now, r.Listener = alice, true, l.now(), c
	admission, err := l.Begin(&c.Call, &r)
	return c, admission, err
}

func begin(t *testing.T, l *Ledger, r Request, want turn.Verdict) *testCall {
	t.Helper()
	c, admission, err := try(l, r)
	if err != nil || admission.Verdict != want {
		t.Fatalf("verdict %d, error %v; want verdict %d: %s", admission.Verdict, err, want, c.AppendJSON(nil))
	}
	return c
}

// shown is an invocation as a caller reads it.
type shown struct {
	ID         string
	Status     string
	StopReason string `json:"stop_reason"`
	Error      *normalize.Failure
	EndedAt    string `json:"ended_at"`
	Usage      struct {
		Output int64     `json:"output_tokens"`
		Calls  int64     `json:"model_calls"`
		Cost   price.USD `json:"estimated_cost_usd"`
	}
	Session struct {
		Cost price.USD `json:"estimated_cost_usd"`
	}
	Messages []struct{ Phase, Model string }
}

// show puts an error in the place of the status.
func show(data []byte, err error) (s shown) {
	if err == nil {
		err = json.Unmarshal(data, &s)
	}
	if err != nil {
		s.Status = err.Error()
	}
	return s
}

func (s shown) state() string {
	if s.Error != nil {
		return s.Status + " " + s.Error.Code
	}
	return strings.TrimSpace(s.Status + " " + s.StopReason)
}

func get(l *Ledger, id string) shown { return show(l.Get(alice, id)) }

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %v, want %v", what, got, want)
	}
}

// eventually polls, because expiry and background writes announce nothing.
func eventually[T comparable](t *testing.T, what string, got func() T, want T) {
	t.Helper()
	for began := time.Now(); time.Since(began) < 20*time.Second; time.Sleep(2 * time.Millisecond) {
		if got() == want {
			return
		}
	}
	equal(t, what, got(), want)
}

func becomes(t *testing.T, l *Ledger, id, state string) {
	t.Helper()
	eventually(t, id, func() string { return get(l, id).state() }, state)
}
