// Command soak sends tagged calls over every API through three finishline replicas while
// providers, callers, the config and the store misbehave. It exits with status 1 if the proxy
// breaks a rule. docs/soak.md has the method and the rules. It needs Linux and valkey-server.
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
