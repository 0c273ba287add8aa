// Command bench measures what finishline costs beside nginx, which reads
// nothing, and Go's httputil.ReverseProxy, which repairs nothing. It needs Linux and valkey-server.
//
//	go run ./bench                                    # everything
//	go run ./bench -run paced,short -proxies nginx,finishline
//	go run ./bench -run whole -binary ./old -binary ./new
//	go run ./bench -run short -profile 30s            # steady load for perf record
//
// docs/performance.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

type options struct {
	run, proxies      []string
	binaries          []string
	conns             int
	duration, profile time.Duration
}

func (o options) wants(name string) bool { return len(o.run) == 0 || slices.Contains(o.run, name) }

func main() {
	var err error
	if len(os.Args) > 1 && roles[os.Args[1]] != nil {
		err = roles[os.Args[1]](os.Args[2:])
	} else {
		err = run()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// roles are the servers that the benchmark starts by running itself again.
var roles = map[string]func(args []string) error{"serve-mock": serveMock, "serve-reverseproxy": serveReverseProxy}

func parseOptions() (options, error) {
	o := options{proxies: proxyKinds}
	names := []string{"cpu", "features", "store", "in-process", "latency", "memory", "capacity", "linearity"}
	for _, w := range cpuWorkloads {
		names = append(names, w.name)
	}
	listFlag(&o.run, "run", "tables or single CPU workloads", names)
	listFlag(&o.proxies, "proxies", "proxies", proxyKinds)
	flag.Func("binary", "a finishline `binary` to measure instead of building one; repeat it to compare several", func(path string) error {
		o.binaries = append(o.binaries, path)
		return nil
	})
	flag.IntVar(&o.conns, "conns", 32, "connections under load")
	flag.DurationVar(&o.duration, "duration", 2*time.Second, "time under load for each proxy in each workload")
	flag.DurationVar(&o.profile, "profile", 0, "print the last proxy's pid and keep it alone under the first workload for this long")
	flag.Parse()
	if flag.NArg() > 0 {
		return o, fmt.Errorf("unexpected argument %q", flag.Arg(0))
	}
	if o.conns < 1 || o.duration <= 0 {
		return o, errors.New("-conns and -duration must be positive")
	}
	return o, nil
}

func listFlag(list *[]string, name, what string, known []string) {
	flag.Func(name, "comma-separated "+what+" (default all): "+strings.Join(known, ", "), func(value string) error {
		*list = strings.Split(value, ",")
		for _, item := range *list {
			if !slices.Contains(known, item) {
				return fmt.Errorf("unknown name %q", item)
			}
		}
		return nil
	})
}

func run() error {
	o, err := parseOptions()
	if err != nil {
		return err
	}
	if _, err := cpuTime(os.Getpid()); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	runtime.GOMAXPROCS(1)
	r := &rig{options: o}
	defer r.close()
	if err := r.prepare(ctx); err != nil {
		return err
	}
	if o.profile > 0 {
		return r.steadyLoad(ctx)
	}
	fmt.Printf("%s, %d CPUs, %s, %d connections\n", cpuModel(), runtime.NumCPU(), runtime.Version(), o.conns)
	for _, section := range []func(context.Context) error{r.cpuTable, r.featureTable, r.storeTable, r.inProcessTable, r.latencyTable, r.memoryTable, r.linearityTable} {
		if err := section(ctx); err != nil {
			return err
		}
	}
	return r.verdict()
}
