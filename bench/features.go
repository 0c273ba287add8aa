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
	"sync/atomic"
)

// featureWorkloads are those in which a feature that is on, with nothing failing, is measured.
var featureWorkloads = []string{"whole-1k", "quoted", "paced", "burst", "tools", "offered", "offered-packed", "tools-packed"}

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
	if err := r.compareVariants(ctx, plain.binary, variants); err != nil {
		return err
	}
	if exported.Load() == 0 {
		return errors.New("no span reached the collector")
	}
	return nil
}

func (r *rig) compareVariants(ctx context.Context, binary string, variants []*contender) error {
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
	for _, w := range cpuWorkloads {
		if slices.Contains(featureWorkloads, w.name) {
			loads, err := takeTurns(ctx, w, proxies, r.conns, r.duration)
			if err != nil {
				return err
			}
			cells, _ := costCells(w, loads)
			t.row(cells...)
		}
	}
	for _, c := range variants {
		if c.failures.count > 0 {
			return fmt.Errorf("%s: %d calls failed; the first: %w", c.name, c.failures.count, c.failures.first)
		}
	}
	return nil
}
