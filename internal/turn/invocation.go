package turn

import (
	"slices"
	"time"

	"github.com/finishline/finishline/internal/price"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// CallID tells one call of an invocation from the others. Zero is no call.
type CallID uint64

// Instant is a time in nanoseconds since the Unix epoch. Zero is no time.
type Instant int64

// At returns the instant of t.
func At(t time.Time) Instant { return Instant(t.UnixNano()) }

// Time returns the instant in UTC.
func (i Instant) Time() time.Time { return time.Unix(0, int64(i)).UTC() }

// Seal says what closed an invocation to further calls.
type Seal uint8

// An invocation that ended Unsealed may be retried.
const (
	Unsealed Seal = iota
	SealedByInterrupt
	SealedByCancel
	SealedByLimit
)

// Message is how one choice of one call ended. It holds no content.
type Message struct {
	Provider string            `json:"provider,omitempty"`
	Model    string            `json:"model,omitempty"`
	Reason   normalize.Reason  `json:"-"`
	Native   string            `json:"native,omitempty"`
	Repairs  normalize.Repairs `json:"-"`
	Window   bool              `json:"window,omitempty"` // the context window may be what ran out
	// The provider's names for the request, from its headers, and for the response, from its body.
	RequestID  string `json:"request_id,omitempty"`
	ResponseID string `json:"response_id,omitempty"`
	// Attempts are those of the call that were followed by another. Only a call's
	// first message has them, and they are never changed.
	Attempts []Attempt `json:"attempts,omitempty"`
	// NotRecovered is why no attempt followed a failure. It too is only on a call's first message.
	NotRecovered string `json:"not_recovered,omitempty"`
}

// Attempt is a request to a provider that failed, and was followed by another.
type Attempt struct {
	Provider  string `json:"provider,omitempty"`
	Model     string `json:"model,omitempty"`
	Error     string `json:"error"`                // the failure's code
	Detail    string `json:"detail,omitempty"`     // and its reason
	RequestID string `json:"request_id,omitempty"` // the provider's
	Action    string `json:"action"`               // what the next attempt did
}

// The actions of an [Attempt].
const (
	ActionRetry    = "retry"
	ActionContinue = "continue"
	ActionCorrect  = "correct"
)

// Result is how one call ended, and what it used.
type Result struct {
	// Outcome is Cancelled for a hang-up, and Running for a response that the
	// provider has not ended.
	Outcome  normalize.Outcome
	Messages []Message // copied, not kept
	Usage    usage.Tokens
	Cost     price.USD
	Priced   bool // Cost is known
	Answered bool // the model answered, so the call counts as an iteration
	// PendingID is the provider's id for a response that it has not ended.
	PendingID string
}

// Invocation is the record of one turn of an agent. The zero value has had no call yet.
//
// The fields are exported for stores to save, and their JSON names are those of the saved
// record. Apart from ID and SessionSpent, only this package changes them.
type Invocation struct {
	ID      string            `json:"-"`
	Outcome normalize.Outcome `json:"-"`
	Limits  Limits            `json:"limits,omitzero"`
	// Spent is the limit that has stopped or paused a turn of parallel calls. It becomes
	// the outcome when the last of them ends.
	Spent        normalize.StopReason `json:"spent_limit,omitempty"`
	Seal         Seal                 `json:"-"`
	OutputNeeded int64                `json:"output_needed,omitempty"` // the least output cap that the paused request can take

	SessionID    string    `json:"session_id,omitempty"`
	SessionSpent price.USD `json:"session_spent,omitempty"` // the store brings it up to date before each transition

	Calls
	Tally
	Times
	History
}

// Single returns the invocation of one settled call that had no limits.
func Single(id string, began, ended time.Time, r Result) Invocation {
	const call = 1
	inv := Invocation{ID: id}
	inv.Begin(&Request{Call: call, Now: began})
	inv.Settle(call, &r, ended)
	return inv
}

// Clone returns a copy that shares nothing that either can change.
func (inv *Invocation) Clone() *Invocation {
	clone := *inv
	clone.InFlight = slices.Clone(inv.InFlight)
	clone.Unsettled = slices.Clone(inv.Unsettled)
	clone.Messages = slices.Clone(inv.Messages)
	return &clone
}

// Reset makes inv new, but keeps its buffers.
func (inv *Invocation) Reset() {
	inFlight, unsettled, messages := inv.InFlight[:0], inv.Unsettled[:0], inv.Messages[:0]
	*inv = Invocation{}
	inv.InFlight, inv.Unsettled, inv.Messages = inFlight, unsettled, messages
}

// Standing is what an invocation has used, and the session that it counts toward.
type Standing struct {
	SessionID  string
	ModelCalls int64
	Cost       price.USD
	Priced     bool // Cost is known
}

// Standing returns where the invocation stands.
func (inv *Invocation) Standing() Standing {
	return Standing{SessionID: inv.SessionID, ModelCalls: inv.ModelCalls, Cost: inv.Cost, Priced: inv.Priced}
}

// full reports whether as many calls are in flight as may be.
func (inv *Invocation) full() bool {
	return len(inv.InFlight) >= max(int(inv.Limits.MaxParallel), 1)
}

// setOutcome is the one place where the status changes, so that the times that
// go with a status are always right.
func (inv *Invocation) setOutcome(outcome normalize.Outcome, now Instant) {
	inv.Outcome = outcome
	inv.enter(outcome.Status, now)
}
