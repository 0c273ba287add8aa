// Command soak sends tagged calls over every API through the finishline binary
// while providers and callers misbehave, and exits with status 1 if the proxy
// breaks one of the rules below. It needs Linux.
//
//	go run ./bench/soak                       # 100,000 calls
//	go run ./bench/soak -calls 3000 -race     # the short form
//
// # Method
//
// The seed and a call's number decide everything about it but its timing: the
// API, whole or streamed, the reply, how request and response are split and
// stalled, and one fault or none. The provider may fail, drop the connection,
// cut the response at any byte by FIN, reset or an early clean end, or fall
// silent. The caller may hang up by FIN or reset, interrupt or cancel, either
// while the provider waits or in a race with the response. The proxy gets
// SIGHUP twice a second throughout. Each piece of text names its call.
//
// The soak fails unless all of this holds:
//
//   - The provider gets each request once, unchanged, with its caller's key.
//   - No caller gets a byte of another call's text, or half an event.
//   - A sound response arrives byte for byte, and a tool call ending in stop is
//     repaired and otherwise unchanged.
//   - A cut reaches the caller as an error status, an error event or a broken
//     connection, and never as a clean end.
//   - When the caller leaves, the provider's connection is closed.
//   - Each invocation has the status that its fault calls for, and
//     finishline_outcomes_total adds up to the calls, status by status.
//   - At rest afterwards, goroutines and descriptors are back where they were
//     before the first call, and the live heap where it was after a warm-up that
//     fills the (small) outcome store.
//   - The log has no prompt, answer, key, panic or data race, and SIGTERM ends
//     the proxy with status 0.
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
