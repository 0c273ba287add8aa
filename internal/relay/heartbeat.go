package relay

import (
	"time"

	"github.com/finishline/finishline/internal/dialect"
)

// ping has one newline, not two: a blank line would count toward the limit that
// some clients put on empty events in a row.
const ping = ": ping\n"

// Pace says how long a caller may hear nothing. A zero wait is off.
type Pace struct {
	Held   time.Duration // while the provider sends, and the proxy holds that back
	Silent time.Duration // while the provider is silent too
}

// heard is the strongest sign of life that the provider has given since the caller last got any.
type heard uint8

const (
	heardNothing heard = iota
	heardBytes         // a comment, or a part of an event
	heardEvent
)

// heartbeats is the part of an [Output] that keeps the caller's time-outs from firing
// sooner than they would without the proxy.
type heartbeats struct {
	Pace
	takesComments bool
	filler        string // see [dialect.API]
	envelope      []byte // of the frames that are held

	heard            heard
	pinged           bool
	began, lastFlush time.Duration
}

// HeadDue returns when the head and the opening leave, though another attempt might still replace them.
func (o *Output) HeadDue() time.Duration {
	if o.Held == 0 {
		return Never
	}
	return o.began + o.Held
}

// PingDue returns when the caller will have heard nothing for too long.
func (o *Output) PingDue() time.Duration {
	switch {
	case o.ready != nil:
		return Never
	case o.heard != heardNothing && o.Held > 0:
		return o.lastFlush + o.Held
	case o.takesComments && o.Silent > 0:
		return o.lastFlush + o.Silent
	}
	return Never
}

// Ping adds a heartbeat. In place of events that are held back it is an event too,
// since agents do not count comments.
func (o *Output) Ping() {
	heard := o.heard
	o.heard, o.pinged = heardNothing, true
	o.terminate()
	// An empty delta inside a call makes OpenAI's Go client report the call as finished.
	if heard == heardEvent && o.sent.content&dialect.CallPart == 0 {
		if f := o.writer.KeepAlive(dialect.KeepAlive{Envelope: o.envelope, Caller: o.caller}); f.Data != nil {
			o.add(f)
		}
		if reviser, ok := o.writer.(dialect.Reviser); ok && reviser.Ahead() {
			o.reviser = reviser
		}
	}
	switch {
	case len(o.Ready()) > 0:
	case o.takesComments:
		o.append([]byte(ping))
	case o.filler != "":
		o.append([]byte(o.filler))
	}
}
