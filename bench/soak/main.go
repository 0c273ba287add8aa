// Command soak sends tagged calls over every API through the finishline binary
// while providers and callers misbehave, and exits with status 1 if the proxy
// breaks a rule. docs/soak.md has the method and the rules. It needs Linux.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"syscall"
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
	flag.IntVar(&o.callers, "callers", 64, "calls open at once")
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
	case o.calls < 1 || o.callers < 1:
		return errors.New("-calls and -callers must be positive")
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
	s := &soak{options: o, tally: newTally()}
	return s.run(ctx, dir)
}
