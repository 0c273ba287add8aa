package call

import (
	"strconv"
	"time"
)

// HeaderReadTimeout is where the SDKs of OpenAI, Anthropic and others say how many
// seconds they wait for the next byte.
const HeaderReadTimeout = "X-Stainless-Read-Timeout"

// ForCaller returns the time-outs of a call that has this [HeaderReadTimeout].
// Heartbeats keep a caller's own time-out from ever firing, so one below the SDKs'
// default becomes Idle, unless the user has set that.
func (t *Timeouts) ForCaller(readTimeout string) *Timeouts {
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
