package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"github.com/finishline/finishline/bench/internal/child"
)

const (
	kindNginx        = "nginx"
	kindReverseProxy = "reverseproxy"
	kindFinishline   = "finishline"
)

var proxyKinds = []string{kindNginx, kindReverseProxy, kindFinishline}

// A contender is a program to measure: one column of the tables.
type contender struct {
	name, kind, binary string
	args, env          []string // that turn a feature of finishline on
	failures           failures
}

// failures counts calls that broke or brought the wrong bytes.
type failures struct {
	mu    sync.Mutex
	count int
	first error
}

func (f *failures) add(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.count++
	if f.count == 1 {
		f.first = err
	}
}

// A proxy is a running contender.
type proxy struct {
	*contender
	addr    string
	process *child.Process
}

// A rig owns the processes and files of one run.
type rig struct {
	options
	dir        string
	fileLimit  int
	contenders []*contender // nginx first, if it takes part
	direct     *proxy       // the mock itself
	mockTLS    string
	shared     map[bool][]*proxy // by whether the provider is behind TLS
	processes  []*child.Process
}

func (r *rig) certFile() string { return filepath.Join(r.dir, "mock.pem") }

func (r *rig) prepare(ctx context.Context) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("finding this program: %w", err)
	}
	r.dir, err = os.MkdirTemp("", "finishline-bench")
	if err != nil {
		return fmt.Errorf("making a work directory: %w", err)
	}
	r.fileLimit, err = raiseFileLimit(2*capacityStreams + spareFiles)
	if err != nil {
		return err
	}
	if err := r.findContenders(ctx, self); err != nil {
		return err
	}
	addrs, err := child.FreeAddrs(ctx, 2)
	if err != nil {
		return err
	}
	process, err := child.Start(ctx, r.dir, addrs[0], nil, self, "serve-mock", addrs[0], addrs[1], r.certFile())
	if err != nil {
		return err
	}
	r.processes = append(r.processes, process)
	r.direct = &proxy{contender: &contender{name: "direct"}, addr: addrs[0], process: process}
	r.mockTLS, r.shared = addrs[1], map[bool][]*proxy{}
	return nil
}

func (r *rig) findContenders(ctx context.Context, self string) error {
	add := func(name, kind, binary string) {
		if slices.Contains(r.proxies, kind) {
			r.contenders = append(r.contenders, &contender{name: name, kind: kind, binary: binary})
		}
	}
	if nginx, err := exec.LookPath("nginx"); err == nil {
		add("nginx", kindNginx, nginx)
	} else if slices.Contains(r.proxies, kindNginx) {
		fmt.Println("nginx is not on PATH: going on without it.")
	}
	add("ReverseProxy", kindReverseProxy, self)
	for _, binary := range r.binaries {
		add(binary, kindFinishline, binary)
	}
	if len(r.binaries) == 0 && slices.Contains(r.proxies, kindFinishline) {
		binary, err := child.Build(ctx, r.dir)
		if err != nil {
			return err
		}
		add("finishline", kindFinishline, binary)
	}
	if len(r.contenders) == 0 {
		return errors.New("there is no proxy to measure")
	}
	return nil
}

// start runs a new process of c in front of the mock.
func (r *rig) start(ctx context.Context, c *contender, tls bool) (*proxy, error) {
	addrs, err := child.FreeAddrs(ctx, 2)
	if err != nil {
		return nil, err
	}
	upstream := &url.URL{Scheme: "http", Host: r.direct.addr}
	if tls {
		upstream = &url.URL{Scheme: "https", Host: r.mockTLS}
	}
	var args []string
	switch c.kind {
	case kindNginx:
		args, err = nginxArgs(r.dir, addrs[0], upstream, r.certFile())
		if err != nil {
			return nil, err
		}
	case kindReverseProxy:
		args = []string{"serve-reverseproxy", addrs[0], upstream.String()}
	default:
		args = []string{"--listen", addrs[0], "--admin-listen", addrs[1], "--upstream", upstream.String()}
		args = append(args, c.args...)
	}
	process, err := child.Start(ctx, r.dir, addrs[0], append([]string{"SSL_CERT_FILE=" + r.certFile()}, c.env...), append([]string{c.binary}, args...)...)
	if err != nil {
		return nil, err
	}
	r.processes = append(r.processes, process)
	return &proxy{contender: c, addr: addrs[0], process: process}, nil
}

// running returns a proxy for each contender. They are kept from one workload
// to the next, so that finishline's outcome store fills as it does in service.
func (r *rig) running(ctx context.Context, tls bool) ([]*proxy, error) {
	for _, c := range r.contenders[len(r.shared[tls]):] {
		p, err := r.start(ctx, c, tls)
		if err != nil {
			return nil, err
		}
		r.shared[tls] = append(r.shared[tls], p)
	}
	return r.shared[tls], nil
}

// verdict reports failed calls. Only finishline's are an error.
func (r *rig) verdict() error {
	var errs []error
	fmt.Println()
	for _, c := range r.contenders {
		if c.failures.count == 0 {
			fmt.Printf("%s: every body was right.\n", c.name)
			continue
		}
		err := fmt.Errorf("%s: %d calls failed; the first: %w", c.name, c.failures.count, c.failures.first)
		if c.kind == kindFinishline {
			errs = append(errs, err)
		} else {
			fmt.Println(err)
		}
	}
	return errors.Join(errs...)
}

func (r *rig) close() {
	for _, p := range slices.Backward(r.processes) {
		_ = p.Stop()
	}
	_ = os.RemoveAll(r.dir)
}
