package config

import (
	"time"

	"github.com/finishline/finishline/internal/call"
)

// timeoutKeys are the time-outs that a provider can have of its own.
func (r fieldReader) timeoutKeys(t *call.Timeouts) keys {
	readIdle := func(f field) {
		r.duration(&t.Idle, time.Millisecond)(f)
		t.IdleSet = true
	}
	readHeartbeat := func(f field) {
		r.duration(&t.Heartbeat.Held, 0)(f)
		t.SetHeartbeat(t.Heartbeat.Held)
	}
	return keys{
		"connect":      r.duration(&t.Connect, time.Millisecond),
		"first_byte":   r.duration(&t.FirstByte, time.Millisecond),
		"first_output": r.duration(&t.FirstOutput, 0),
		"idle":         readIdle,
		"stall":        r.duration(&t.Stall, 0),
		"settle":       r.duration(&t.Settle, time.Millisecond),
		"heartbeat":    readHeartbeat,
	}
}

func (r *reader) topTimeoutKeys() keys {
	known := r.timeoutKeys(&r.config.Timeouts.Timeouts)
	known["shutdown"] = r.duration(&r.config.Timeouts.Shutdown, 0)
	return known
}

func (r *providerReader) readTimeouts(f field, t *call.Timeouts) {
	known := r.timeoutKeys(t)
	known["shutdown"] = func(f field) { r.fail(f, "is for the whole proxy; set it under the top level's timeouts") }
	r.section(f, known)
}
