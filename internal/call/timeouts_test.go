package call

import (
	"testing"
	"time"
)

func TestACallersReadTimeoutBecomesIdle(t *testing.T) {
	usual := DefaultTimeouts
	for header, want := range map[string]time.Duration{
		"1.0": time.Second, "30": 30 * time.Second, "0.25": 250 * time.Millisecond, "599.5": 599500 * time.Millisecond, "1e-30": time.Millisecond,
		"": usual.Idle, "600": usual.Idle, "600.0": usual.Idle, "3600": usual.Idle, "None": usual.Idle, "0": usual.Idle,
		"-1": usual.Idle, "NaN": usual.Idle, "inf": usual.Idle, "1e999": usual.Idle, "5s": usual.Idle,
	} {
		expected := usual
		expected.Idle = want
		if got := usual.forCaller(header); *got != expected || usual != DefaultTimeouts {
			t.Errorf("%q: got %+v, want an Idle of %v", header, got, want)
		}
	}
	chosen := Timeouts{Idle: time.Hour, IdleSet: true}
	if got := chosen.forCaller("1"); got.Idle != time.Hour {
		t.Errorf("a chosen Idle became %v", got.Idle)
	}
	if n := testing.AllocsPerRun(10, func() { usual.forCaller(""); usual.forCaller("600"); usual.forCaller("600.0") }); n != 0 {
		t.Errorf("the usual headers cost %v allocations", n)
	}
}
