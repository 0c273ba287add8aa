// Command soak sends tagged calls over every API through three finishline replicas while
// providers, callers, the config and the store misbehave. It exits with status 1 if the proxy
// breaks a rule. It needs Linux and valkey-server. docs/performance.md has the results.
//
//	go run ./bench/soak                     # 100,000 calls
//	go run ./bench/soak -race -calls 3000   # the short form, which CI runs
//
// # Method
//
// The seed and a call's number decide all but the call's timing. The first fifth of a run is a
// warm-up, with no outage. Three marks make the judging exact:
//
//   - Each piece of text names its call and its place in the answer.
//   - Each attempt has its own request id, and reports its own power of four as input tokens. So
//     a record's sum shows which attempts were counted, and how often.
//   - Each base URL names the version of the config, so a provider sees which version sent a request.
//
// # Rules
//
//   - A failed call never ends cleanly, has an ending, or has a good status in its header or
//     record. An observed call passes as the provider ended it, and its record must say failed.
//   - No response or request has another call's text or request id, or another provider's key.
//   - No piece of text is doubled, lost or out of place, and none comes from an attempt that did
//     not join. A stream that is cut or stopped has a start of the text.
//   - No request goes out past recover.attempts, after an attempt that had to be the last, within
//     250 ms of the attempt before, over the limit on repeats, or for a refused call. A retry is
//     withheld only at that limit. A call's first continuation does not count toward it.
//   - A record has each attempt's request id and usage once, and the status that its faults call
//     for. It is right as soon as its caller has read the end, or within 20 s if the caller left or
//     the store was out. finishline_outcomes_total adds up, status by status.
//   - A sound response and its request pass byte for byte. A repair, a lift, a fallback or a
//     continuation changes only what it must.
//   - No caller gets half an event. A continued response has one opening, one id and one ending.
//   - A call that got 503 from a stalled store does not get 409 when it is sent again.
//   - When a caller leaves, the provider's connection is closed.
//   - A call runs under one config, which was neither refused nor already replaced.
//   - At the end nothing is in flight or buffered, and goroutines, descriptors and the live heap
//     are back near their levels at rest.
//   - No log has a prompt, answer, key, panic, data race or lost write, and each proxy exits with 0.
//   - Every planned kind of fault, recovery, reload and outage has happened.
//
// Two things are reported and tolerated. A busy machine can make Valkey miss its time-out, which
// gives a 503 or a late record outside an outage; more than one in 100 calls fails the run. And
// the memory stores are kept small, so a record may be evicted before it is read. A call that
// sends no id and leaves before the head has no record to read, and is checked only in the metrics.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"
)

const (
	minCalls   = 3000
	maxCalls   = 100_000_000
	minCallers = 64
)

type options struct {
	calls, callers int
	seed           uint64
	race           bool
	binary         string
}

func main() {
	var o options
	flag.IntVar(&o.calls, "calls", 100000, "number of calls, of which the first fifth are the warm-up")
	flag.IntVar(&o.callers, "callers", 384, "turns open at once")
	flag.Uint64Var(&o.seed, "seed", 1, "decides the calls and their faults")
	flag.BoolVar(&o.race, "race", false, "build the proxy with the race detector")
	flag.StringVar(&o.binary, "binary", "", "a finishline `binary` to use instead of building one")
	flag.Parse()
	if err := run(o); err != nil {
		fmt.Fprintln(os.Stderr, "soak:", err)
		os.Exit(1)
	}
}

func run(o options) error {
	switch {
	case runtime.GOOS != "linux":
		return errors.New("the proxy's process metrics and SIGHUP need Linux")
	case flag.NArg() > 0:
		return fmt.Errorf("unexpected argument %q", flag.Arg(0))
	case o.calls < minCalls || o.calls > maxCalls:
		return fmt.Errorf("-calls must be from %d, which meet every kind of fault, to %d", minCalls, maxCalls)
	case o.callers < minCallers:
		return fmt.Errorf("-callers must be at least %d, so that some are free during an outage", minCallers)
	case o.race && o.binary != "":
		return errors.New("-race builds the proxy, so it cannot go with -binary")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "finishline-soak")
	if err != nil {
		return fmt.Errorf("making a work directory: %w", err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	debug.SetGCPercent(400) // the soak keeps little, and shares the cores with the proxies
	return newSoak(o, newTally(os.Stdout)).run(ctx, dir)
}
