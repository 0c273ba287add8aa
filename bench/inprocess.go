package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"time"

	"github.com/finishline/finishline/internal/explain"
	"github.com/finishline/finishline/transport"
)

// A task does its work once.
type task func() error

// inProcessTable measures what runs with no proxy: transport beside a bare net/http client, and explain.
func (r *rig) inProcessTable(ctx context.Context) error {
	if !r.wants("in-process") {
		return nil
	}
	t := &table{title: "CPU of one call in this process", columns: []string{"", "net/http", "transport", "explain"}}
	base := new(http.Transport)
	defer base.CloseIdleConnections()
	for _, w := range allWorkloads() {
		if !slices.Contains([]string{"whole", "chat-whole", "length-1", "length-10"}, w.name) {
			continue
		}
		e := w.exchange(0)
		costs, err := timeInTurns(r.duration, r.fetch(ctx, base, e), r.fetch(ctx, &transport.Transport{Base: base}, e), func() error {
			_, err := explain.Response(bytes.NewReader(e.sound), "", bytes.NewReader(e.request))
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		t.row(fmt.Sprintf("Request of %.0f KB, response of %.0f KB", float64(len(e.request))/kb, float64(len(e.sound))/kb),
			fmt.Sprintf("%.0f µs", costs[0]), fmt.Sprintf("%.2fx", costs[1]/costs[0]), fmt.Sprintf("%.2fx", costs[2]/costs[0]))
	}
	return nil
}

// fetch returns a task that makes a call to the mock, and checks its body.
func (r *rig) fetch(ctx context.Context, through http.RoundTripper, e exchange) task {
	var body bytes.Buffer
	return func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+r.direct.addr+e.path, bytes.NewReader(e.request))
		if err != nil {
			return err
		}
		request.Header.Set(exchangeHeader, e.id)
		response, err := through.RoundTrip(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body.Reset()
		_, err = io.Copy(&body, response.Body)
		if err == nil && !bytes.Equal(body.Bytes(), e.sound) {
			err = fmt.Errorf("the body differs: %.200q", body.Bytes())
		}
		return err
	}
}

// timeInTurns returns the CPU of each task in microseconds.
func timeInTurns(duration time.Duration, tasks ...task) ([]float64, error) {
	const rounds = 5
	samples := make([][]sample, len(tasks))
	for turn := range rounds * len(tasks) {
		i, done := turn%len(tasks), 0
		before, _ := cpuTime(os.Getpid()) // it has been read at the start
		for end := time.Now().Add(duration / (2 * rounds)); done == 0 || time.Now().Before(end); done++ {
			if err := tasks[i](); err != nil {
				return nil, err
			}
		}
		after, _ := cpuTime(os.Getpid())
		samples[i] = append(samples[i], sample{after - before, done})
	}
	costs := make([]float64, len(tasks))
	for i := range costs {
		costs[i] = cost(samples[i]...)
	}
	return costs, nil
}
