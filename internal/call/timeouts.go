package call

import (
	"strconv"
	"time"

	"github.com/finishline/finishline/internal/relay"
)

// Timeouts are a call's waits. A zero Stall or FirstOutput is off.
type Timeouts struct {
	Connect, FirstByte, FirstOutput, Idle, Settle, Stall time.Duration
	Heartbeat                                            relay.Pace
	// IdleSet says that the user chose Idle, so that a caller's own time-out does not replace it.
	IdleSet bool
}

// DefaultTimeouts are the waits that apply where none are set. Heartbeats in a provider's
// silence would defeat the caller's own stall timer, so they come only just before
// Node's fetch gives up, at five minutes.
var DefaultTimeouts = Timeouts{
	Connect: 10 * time.Second, FirstByte: 30 * time.Minute, Idle: 10 * time.Minute, Settle: 10 * time.Second,
	Heartbeat: relay.Pace{Held: 15 * time.Second, Silent: 4 * time.Minute},
}

// SetHeartbeat sets the heartbeat that the user chose, which also holds in a provider's silence. Zero is off.
func (t *Timeouts) SetHeartbeat(every time.Duration) {
	t.Heartbeat = relay.Pace{Held: every, Silent: every}
}

// HeaderReadTimeout is where the SDKs of OpenAI, Anthropic and others say how many
// seconds they wait for the next byte.
const HeaderReadTimeout = "X-Stainless-Read-Timeout"

// forCaller returns the time-outs of a call that has this [HeaderReadTimeout].
// Heartbeats keep a caller's own time-out from ever firing, so one below the SDKs'
// default becomes Idle, unless the user has set that.
func (t *Timeouts) forCaller(readTimeout string) *Timeouts {
	const sdkDefault, asSent = 600, "600"
	if t.IdleSet || readTimeout == "" || readTimeout == asSent {
		return t
	}
	seconds, err := strconv.ParseFloat(readTimeout, 64)
	if err == nil && seconds > 0 && seconds < sdkDefault {
		own := *t
		own.Idle = max(time.Duration(seconds*float64(time.Second)), time.Millisecond)
		return &own
	}
	return t
}
