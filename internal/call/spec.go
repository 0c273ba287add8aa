package call

import (
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/relay"
	"github.com/finishline/finishline/internal/retry"
	"github.com/finishline/finishline/normalize"
)

// Timeouts are a call's waits. A zero Stall is off.
type Timeouts struct {
	FirstByte, Idle, Settle, Stall time.Duration
	Heartbeat                      relay.Pace
	// IdleSet says that the user chose Idle, so that a caller's own time-out does not replace it.
	IdleSet bool
}

// DefaultTimeouts are the waits that apply where none are set. Heartbeats in a provider's
// silence would defeat the caller's own stall timer, so they come only just before
// Node's fetch gives up, at five minutes.
var DefaultTimeouts = Timeouts{
	FirstByte: 30 * time.Minute, Idle: 10 * time.Minute, Settle: 10 * time.Second,
	Heartbeat: relay.Pace{Held: 15 * time.Second, Silent: 4 * time.Minute},
}

// SetHeartbeat sets the heartbeat that the user chose, which also holds in a provider's silence. Zero is off.
func (t *Timeouts) SetHeartbeat(every time.Duration) {
	t.Heartbeat = relay.Pace{Held: every, Silent: every}
}

// DefaultMaxBody is the limit on a body or an event where none is set.
const DefaultMaxBody = 64 << 20

// Provider is what a call needs to know of a provider that it asks.
type Provider struct {
	Name, Preset        string
	Vocabulary          normalize.Vocabulary
	FailMissing, Strict bool
	InferMissing        bool // a stream's [DONE] is evidence enough of its end
	TrustStop           bool // a stop is believed even when the output is exactly at its cap
	IgnoreLeaks         bool // call markup in the text is left for the caller to parse
	CapField            dialect.CapField
	AskUsage            bool                           // a chat stream may be asked for its usage
	Rates               func(model string) *price.Rate // for another model than the one asked; nil is none
	MissingKey          string                         // if the key to lend is not set, a message that says so

	// An answer in chat, or in Anthropic's Messages, is continued by prefill rather than by asking.
	PrefillChat, PrefillMessages bool
	TrimsPrefill                 bool          // it refuses or trims white space at the end of a last message
	Budget                       *retry.Budget // needed only with several attempts
}

// Target is where an attempt goes.
type Target struct {
	Provider   *Provider
	Model      string      // in memory of its own, and after [Clip]
	NewModel   string      // to put in the request in place of the caller's, if not ""
	Rate       *price.Rate // nil if the model has no price
	Source     Source
	CallersKey bool // the request goes with the caller's own key
}

// Spec describes a call, and connects it to the outside.
type Spec struct {
	API      *dialect.API
	Request  dialect.Request // read from Body
	Body     []byte
	Began    time.Time
	Timeouts *Timeouts
	MaxBody  int
	Inline   bool // put the invocation in the response
	// ClosingText is the text of an otherwise empty ending of the proxy's own.
	ClosingText string
	UserAgent   string // the caller's
	ReadsModel  bool   // an observer wants [Report.ResponseModel]

	Target    // of the first attempt
	Recovery  normalize.Recovery
	Fallbacks Fallbacks // nil is none

	Sink     Sink
	Record   Record
	Observer Observer
	Tap      Tap // nil is none
	Signals  *Signals
	Room     *Room // nil is no bound

	effects *dialect.Effects
}

func (s *Spec) mayRetry() bool { return s.Recovery.Attempts > 1 }

func (s *Spec) lifts() bool { return s.Recovery.LiftCalls && s.API.Lifts && !s.Request.LegacyTools }

// readEffects walks the request once more, which a sound whole response never needs.
func (s *Spec) readEffects() *dialect.Effects {
	if s.effects == nil {
		s.effects = new(s.API.ReadEffects(jsonscan.Of(s.Body)))
	}
	return s.effects
}

// mayContinue reports whether the request's answer can be pieced together from several attempts.
func (s *Spec) mayContinue() bool {
	if !s.mayRetry() || !s.Recovery.Continue || !s.Request.Stream || s.Request.Promise.Asked {
		return false
	}
	effects := s.readEffects()
	return !effects.KeptAsGiven && !effects.Constrained && !effects.SeveralChoices
}

// forget lets go of the request's bytes.
func (s *Spec) forget() {
	s.Body, s.Request = nil, s.Request.Detached()
	s.Source.Forget()
}
