// Package relay carries a provider's response to a caller, for every API. It has
// the adapter read the bytes, has package normalize decide, and splices in what
// must change. It does no I/O and reads no clock.
//
// An [Attempt] is read as a whole body or as a [Stream], is checked by the caller of this
// package, and gives an [End]. The end of the response is written only on request.
//
//	bytes → frames → join → read → queue (lifter → tail → placer → hold) → Output
package relay

import (
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/normalize"
)

// Rules are how a provider's endings are to be judged.
type Rules struct {
	Preset       string
	Reasons      normalize.Vocabulary
	FailMissing  bool // no reason is inferred
	InferMissing bool // a stream's [DONE] is evidence enough of its end
	Strict       bool
	TrustStop    bool // a stop is believed even when the output is exactly at its cap
}

// Options describe the request that a response answers.
type Options struct {
	API *dialect.API
	Rules

	Cap           int64
	OtherCaps     request.Caps // those that the provider may have obeyed in its place
	StopSequences bool
	Completes     bool           // see [request.Request]
	Offer         *request.Offer // nil if leaked calls are not looked for
	Prefixed      bool           // see [normalize.Context]
	Seed          uint64         // for the ids of calls that have none
	WireUsage     bool           // an ending of the proxy's own carries usage
	Promise       request.Promise
	DropUsage     bool  // only the proxy asked for a usage chunk, so the caller must not see it
	Estimate      bool  // guess usage that the provider does not report
	RequestSize   int64 // to guess the input from

	Hold    normalize.Hold
	Lift    bool       // make real calls of leaked ones; the Offer must have the schemas
	Earlier []byte     // the text that the response is to carry on, if any
	Seam    *seam.Seam // where it must join that text
	// Continues says that a later attempt may carry on this one's text.
	Continues               bool
	CallOwed, AfterBareDone bool // see [normalize.Context]
	CallForced              bool // see [normalize.Context]
	Loops, KeepCalls        bool // see [dialect.Expected]
	Tentative               bool // nothing of it may leave before its end, not even its opening
	CutTorn                 bool // an event that does not parse ends the attempt, and is not passed on
	Unstored, Foreign       bool // see [dialect.Joining]

	ReadsModel bool // look for the model that the response names

	MaxEvent            int
	Idle, Settle, Stall time.Duration
	FirstOutput         time.Duration // how long the first output or reasoning may take, from the request; 0 is no limit
}

// Attempt is what has been read of the response to one request to a provider.
// It belongs to one goroutine, and is ready for use after [Attempt.Reset].
type Attempt struct {
	judge
	event     dialect.Event // of the frame or body that was read last
	id, model string        // as the response names them
	whole     whole
	end       End
	stream    Stream // kept here, so that one Attempt used again allocates little
}

// Reset readies a for a response, dropping all that it held of the last one.
func (a *Attempt) Reset(options *Options) {
	a.options, a.id, a.model, a.whole.lifted, a.whole.editor, a.disordered = *options, "", "", nil, nil, false
	a.streamed, a.sawOutput, a.torn, a.finishedChoices, a.outputAfterReason = false, false, false, 0, false
	a.response.Reset(options.Reasons, dialect.Expected{
		KeepText: options.Promise.Asked, Offer: options.Offer, Seed: options.Seed, Loops: options.Loops, KeepCalls: options.KeepCalls,
		ListText: options.Continues || options.Lift || options.Hold != normalize.HoldNone, Earlier: options.Earlier,
	})
	a.dropEvent()
	a.whole.edits.Reset()
	a.stream.reset()
	a.choices, a.end = a.choices[:0], End{Endings: a.end.Endings[:0]}
}

// dropEvent leaves nothing in the event that points into the bytes it was read from.
func (a *Attempt) dropEvent() {
	clear(a.event.Fixes[:cap(a.event.Fixes)])
	clear(a.event.Marks[:cap(a.event.Marks)])
	clear(a.event.Texts[:cap(a.event.Texts)])
	a.event.Reset()
}

// HasOutput reports whether the model has produced output so far.
func (a *Attempt) HasOutput() bool { return a.sawOutput }

// ResponseID returns the provider's id for the response, or "".
func (a *Attempt) ResponseID() string { return a.id }

// ResponseModel returns the model that the response names, with [Options.ReadsModel], or "".
func (a *Attempt) ResponseModel() string { return a.model }

// readNames takes the names that are still missing from a body or event.
func (a *Attempt) readNames(idPath, modelPath string, data []byte) {
	if a.id == "" {
		a.id = dialect.NameAt(idPath, data)
	}
	if a.model == "" && a.options.ReadsModel {
		a.model = dialect.NameAt(modelPath, data)
	}
}

// Calls returns the tool calls of a response with one choice, if [Options.KeepCalls] is set.
func (a *Attempt) Calls() []*dialect.Call {
	if a.onlyChoice() == nil {
		return nil
	}
	return a.response.Calls.List
}

// MendCalls has the calls of a [ProviderEnding] changed as they leave.
func (a *Attempt) MendCalls(mends []dialect.Mend) {
	editor := &a.whole.editor
	if a.streamed {
		editor = &a.stream.outbox.editor
	}
	*editor = dialect.Then(*editor, a.options.API.Mending(mends))
	a.end.Endings[0].Repairs |= normalize.Mended
}
