package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/finishline/finishline/bench/internal/child"
)

// featureWorkloads are those in which a feature that is on, with nothing failing, is measured.
var featureWorkloads = []string{
	"whole", "short", "chat-whole", "chat-stream", "responses-whole", "responses-stream", "anthropic-whole", "anthropic-stream", "gemini-whole", "gemini-stream",
}

// featureTable compares the last finishline with itself, with recovery and with tracing on.
func (r *rig) featureTable(ctx context.Context) error {
	plain := r.contenders[len(r.contenders)-1]
	if !r.wants("features") || plain.kind != kindFinishline {
		return nil
	}
	var exported atomic.Int64
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		n, _ := io.Copy(io.Discard, request.Body)
		exported.Add(n)
	}))
	defer collector.Close()
	config := filepath.Join(r.dir, "tracing.yaml")
	if err := os.WriteFile(config, []byte("tracing: true\n"), 0o600); err != nil {
		return err
	}
	traced, endpoint := []string{"--config", config}, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL
	variants := []*contender{
		{name: "default"},
		{name: "--recover", args: []string{"--recover"}},
		{name: "tracing", args: traced, env: []string{endpoint}},
		{name: "tracing 1%", args: traced, env: []string{endpoint, "OTEL_TRACES_SAMPLER=traceidratio", "OTEL_TRACES_SAMPLER_ARG=0.01"}},
	}
	workloads := slices.DeleteFunc(slices.Clone(cpuWorkloads), func(w workload) bool { return !slices.Contains(featureWorkloads, w.name) })
	if err := r.compareVariants(ctx, plain.binary, variants, workloads); err != nil {
		return err
	}
	if exported.Load() == 0 {
		return errors.New("no span reached the collector")
	}
	return nil
}

func (r *rig) compareVariants(ctx context.Context, binary string, variants []*contender, workloads []workload) error {
	t := &table{title: "CPU with a feature on, and its ratio to the default config", columns: []string{""}}
	var proxies []*proxy
	for _, c := range variants {
		c.kind, c.binary = kindFinishline, binary
		p, err := r.start(ctx, c, false)
		if err != nil {
			return err
		}
		proxies, t.columns = append(proxies, p), append(t.columns, c.name)
	}
	for _, w := range workloads {
		loads, err := takeTurns(ctx, w, proxies, r.conns, r.duration)
		if err != nil {
			return err
		}
		t.row(costCells(w, loads)...)
	}
	for _, c := range variants {
		if c.failures.count > 0 {
			return fmt.Errorf("%s: %d calls failed; the first: %w", c.name, c.failures.count, c.failures.first)
		}
	}
	return nil
}

// storeTable compares the calls of a turn in memory and in Valkey, whose own CPU is left out.
func (r *rig) storeTable(ctx context.Context) error {
	plain := r.contenders[len(r.contenders)-1]
	if !r.wants("store") || plain.kind != kindFinishline {
		return nil
	}
	addrs, err := child.FreeAddrs(ctx, 1)
	if err != nil {
		return err
	}
	host, port, _ := strings.Cut(addrs[0], ":")
	valkey, err := child.Start(ctx, r.dir, addrs[0], nil, "valkey-server", "--bind", host, "--port", port, "--save", "")
	if err != nil {
		return err
	}
	r.processes = append(r.processes, valkey)
	config := filepath.Join(r.dir, "valkey.yaml")
	if err := os.WriteFile(config, []byte("store: {url: 'redis://"+addrs[0]+"'}\n"), 0o600); err != nil {
		return err
	}
	return r.compareVariants(ctx, plain.binary, []*contender{{name: "memory"}, {name: "Valkey", args: []string{"--config", config}}}, turnWorkloads)
}
