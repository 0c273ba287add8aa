package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

func (r *rig) chosenWorkloads() []workload {
	return slices.DeleteFunc(slices.Clone(cpuWorkloads), func(w workload) bool { return !r.wants("cpu") && !r.wants(w.name) })
}

func (r *rig) cpuTable(ctx context.Context) error {
	t := r.newTable("CPU for one call or event, and its ratio to the first column", "Beside ReverseProxy")
	for _, w := range r.chosenWorkloads() {
		proxies, err := r.running(ctx, w.tls)
		if err != nil {
			return err
		}
		loads, err := takeTurns(ctx, w, proxies, r.conns, r.duration)
		if err != nil {
			return err
		}
		t.row(append(costCells(w, loads), besideReverseProxy(w, loads))...)
	}
	return nil
}

// costCells returns a row with each load's cost and its ratio to the first.
func costCells(w workload, loads []*load) []string {
	cells := []string{w.title + " (" + w.name + ")"}
	for i, l := range loads {
		cell := fmt.Sprintf("%6.2f µs", cost(l.rounds...))
		if i > 0 {
			value, stdErr := ratio(l.rounds, loads[0].rounds)
			cell += fmt.Sprintf("  %.2fx ±%.2f", value, stdErr)
		}
		cells = append(cells, cell)
	}
	return cells
}

// besideReverseProxy compares the last finishline with ReverseProxy, if both take part.
func besideReverseProxy(w workload, loads []*load) string {
	peer, last := slices.IndexFunc(loads, func(l *load) bool { return l.proxy.kind == kindReverseProxy }), loads[len(loads)-1]
	if peer < 0 || last.proxy.kind != kindFinishline {
		return ""
	}
	value, _ := ratio(last.rounds, loads[peer].rounds)
	return fmt.Sprintf("%.2fx %s", value, compareToLimit(value, w.target, "x"))
}

func (r *rig) linearityTable(ctx context.Context) error {
	if !r.wants("linearity") {
		return nil
	}
	proxies, err := r.running(ctx, false)
	if err != nil {
		return err
	}
	t := r.newTable("Growth of CPU for one call at ten times the size")
	for _, pair := range tenfold {
		var sizes [2][]*load
		for i, w := range pair.sizes() {
			sizes[i], err = takeTurns(ctx, w, proxies, r.conns, r.duration/4)
			if err != nil {
				return err
			}
		}
		cells := []string{pair.title}
		for i := range proxies {
			base, scaled := cost(sizes[0][i].rounds...), cost(sizes[1][i].rounds...)
			cells = append(cells, fmt.Sprintf("%4.1fx  %.0f to %.0f µs", scaled/base, base, scaled))
		}
		t.row(cells...)
	}
	return nil
}

// steadyLoad keeps one proxy busy, for a profiler to attach to.
func (r *rig) steadyLoad(ctx context.Context) error {
	workloads := r.chosenWorkloads()
	if len(workloads) == 0 {
		return errors.New("-profile needs a CPU workload in -run")
	}
	w := workloads[0]
	r.contenders = r.contenders[len(r.contenders)-1:]
	p, err := r.start(ctx, r.contenders[0], w.tls)
	if err != nil {
		return err
	}
	l := newLoad(w, w.exchanges(), p, r.conns)
	defer l.close()
	fmt.Printf("pid %d\n%s is under %s for %s; try: perf record -g -p %[1]d\n", p.process.Pid, p.name, w.name, r.profile)
	if err := l.slice(ctx, r.profile); err != nil {
		return err
	}
	fmt.Printf("%s: %.2f µs\n", w.title, cost(l.rounds...))
	return r.verdict()
}
