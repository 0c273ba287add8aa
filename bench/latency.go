package main

import (
	"context"
	"fmt"
	"slices"
	"time"
)

func (r *rig) latencyTable(ctx context.Context) error {
	if !r.wants("latency") {
		return nil
	}
	proxies, err := r.running(ctx, false)
	if err != nil {
		return err
	}
	loads, err := takeTurns(ctx, latencyWorkload, append(slices.Clone(proxies), r.direct), r.conns, r.duration)
	if err != nil {
		return err
	}
	t := r.newTable("Latency added to a direct call", "Direct call")
	rows := func(title string, of func(*load) []time.Duration) {
		for _, p := range []int{50, 99} {
			direct := percentile(of(loads[len(proxies)]), p)
			cells := []string{fmt.Sprintf("%s, p%d", title, p)}
			for _, l := range loads[:len(proxies)] {
				cells = append(cells, fmt.Sprintf("%+6d µs", (percentile(of(l), p)-direct).Microseconds()))
			}
			t.row(append(cells, fmt.Sprintf("%6d µs", direct.Microseconds()))...)
		}
	}
	rows("To the first event", func(l *load) []time.Duration { return l.times.first })
	rows("Between events", func(l *load) []time.Duration { return l.times.between })
	rows("An event, from provider to caller", func(l *load) []time.Duration { return l.times.transit })
	return nil
}
