package main

import (
	"bytes"
	"encoding/json"
	"math"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/finishline/finishline/internal/explain"
	"github.com/finishline/finishline/internal/fakellm"
)

func TestRequestsAreChatJSONOfTheStatedSize(t *testing.T) {
	for _, size := range []int{kb, 100 * kb} {
		for seed := range variants {
			request := newWriter(seed).conversation(size, "m", false)
			if !json.Valid(request) || math.Abs(float64(len(request)-size)) > 64 {
				t.Errorf("asked for %d bytes, got %d: %.300s", size, len(request), request)
			}
			if bytes.Index(request, []byte(`"model"`)) < len(request)-100 {
				t.Error("model does not follow the messages")
			}
		}
	}
}

func TestAnAgentsExchangeIsLikeARealOne(t *testing.T) {
	for _, w := range agentWorkloads() {
		for variant, e := range w.exchanges() {
			x, err := explain.Response(bytes.NewReader(e.sound), w.form.API, bytes.NewReader(e.request))
			if size := len(e.request); err != nil || size < 30*kb || size > 85*kb {
				t.Fatalf("%s/%d: a request of %d bytes, and %v", w.name, variant, size, err)
			}
			if text := x.Text(); gjson.GetBytes(x.JSON(), "status").Str != "waiting" || strings.Contains(text, "--recover") {
				t.Errorf("%s/%d has no sound call:\n%s", w.name, variant, text)
			}
			if repeats := bytes.Contains(e.sound, []byte(toolSchema)); repeats != (w.form == fakellm.Responses) {
				t.Errorf("%s/%d: repeats its tools: %t", w.name, variant, repeats)
			}
		}
	}
}

func TestEventsAreAbout250Bytes(t *testing.T) {
	e := workload{events: 200}.exchange(0)
	if mean := len(e.sound) / len(e.frames); mean < 240 || mean > 260 {
		t.Errorf("the mean event has %d bytes", mean)
	}
}

func startMock(t *testing.T) *caller {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() { _ = newMock().serve(listener) }()
	c := &caller{addr: listener.Addr().String()}
	t.Cleanup(func() {
		c.close()
		_ = listener.Close()
	})
	return c
}

func TestMockAndCallerAgreeOnEveryWorkload(t *testing.T) {
	c := startMock(t)
	for _, w := range allWorkloads() {
		if w.held || w.events*int(w.pace) > int(100*time.Millisecond) || strings.HasSuffix(w.name, "-10") {
			continue // slow, and built like the others
		}
		var times *timings
		if w.timed {
			times = new(timings)
		}
		if err := c.do(t.Context(), newCall(w, w.exchange(1), c.addr, false), times); err != nil {
			t.Errorf("%s: %v", w.name, err)
		}
		if w.timed && (len(times.first) != 1 || len(times.transit) != w.events) {
			t.Errorf("%s: recorded %+v", w.name, times)
		}
	}
}

func TestWrongBytesFailTheCall(t *testing.T) {
	c, w := startMock(t), cpuWorkloads[0]
	for want, spoil := range map[string]func(*call){
		"the request changed": func(c *call) { c.wire[len(c.wire)-2]++ },
		"differs at byte 7":   func(c *call) { c.want[7]++ },
		"not repaired":        func(c *call) { c.repaired = true },
	} {
		call := newCall(w, w.exchange(0), c.addr, false)
		spoil(call)
		if err := c.do(t.Context(), call, nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStatistics(t *testing.T) {
	base := []sample{{10 * time.Microsecond, 10}, {20 * time.Microsecond, 20}}
	value, stdErr := ratio([]sample{{10 * time.Microsecond, 10}, {30 * time.Microsecond, 10}}, base)
	if value != 2 || stdErr != 1 {
		t.Errorf("ratio %v ±%v, want 2 ±1", value, stdErr)
	}
	values := []time.Duration{40, 10, 30, 20}
	if p50, p99 := percentile(values, 50), percentile(values, 99); p50 != 20 || p99 != 40 {
		t.Errorf("p50 %d, p99 %d", p50, p99)
	}
}
