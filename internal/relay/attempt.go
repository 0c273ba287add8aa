// Package relay carries a provider's response to a caller, for every API. It has
// the adapter read the bytes, has package normalize decide, and splices in what
// must change. It does no I/O and reads no clock.
//
// An [Attempt] is read as a whole body or as a [Stream], and gives an [End]. The
// end of the response is written only when the caller of this package asks for it.
package relay

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/internal/request"
	"github.com/finishline/finishline/internal/seam"
	"github.com/finishline/finishline/internal/splice"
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
	CutTorn                 bool // an event that does not parse ends the attempt, and is not passed on
	Unstored                bool // see [request.Effects]

	ReadsModel bool // look for the model that the response names

	// Reserve sets the room for a schema check to n bytes, and may wait for it. If it
	// reports false, the check is left out, and the attempt's End is not to be used. Nil is no bound.
	Reserve func(n int) bool

	MaxEvent            int
	Idle, Settle, Stall time.Duration
}

// Attempt is what has been read of the response to one request to a provider.
// It belongs to one goroutine, and is ready for use after [Attempt.Reset].
type Attempt struct {
	options   Options
	response  dialect.Response
	event     dialect.Event // of the frame or body that was read last
	choices   []choice      // by position in response.Choices
	sawOutput bool
	torn      bool         // some event did not parse
	id, model string       // as the response names them
	lifted    []byte       // a whole body, if its leaked calls have been made real
	edits     splice.Edits // of a whole body; empty between uses
	end       End
	stream    Stream // kept here, so that one Attempt used again allocates little
}

// choice is where one choice's ending stands.
type choice struct {
	end     normalize.Ending
	repairs normalize.Repairs // those that concern where the reason stands
	carrier *dialect.Mark     // the mention that is to carry the reason
	owed    bool              // end is decided and is yet to be written
	window  bool              // the context window may be what ran out
	sent    bool              // a reason has gone to the caller

	hadReason       bool
	finished        bool // it has a reason, and no output since
	outputAfterSent bool
}

func (c *choice) hidCap() bool {
	return c.end.Repairs&normalize.Unmasked != 0 && c.end.Reason.Class() == normalize.Length
}

// Reset readies a for a response, dropping all that it held of the last one.
func (a *Attempt) Reset(options *Options) {
	a.options, a.sawOutput, a.torn, a.id, a.model, a.lifted = *options, false, false, "", "", nil
	a.response.Reset(options.Reasons, dialect.Expected{
		KeepText: options.Promise.Asked, Offer: options.Offer, Seed: options.Seed,
		ListText: options.Continues || options.Lift || options.Hold != normalize.HoldNone, Earlier: options.Earlier,
	})
	a.dropEvent()
	a.edits.Reset()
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

func (a *Attempt) stateOf(c *dialect.Choice) *choice { return &a.choices[c.Position] }

// track makes a.choices as long as the response's list.
func (a *Attempt) track() {
	for len(a.choices) < len(a.response.Choices) {
		a.choices = append(a.choices, choice{})
	}
}

// trackAtLeastOne gives a response that named no choice one to end and to count.
func (a *Attempt) trackAtLeastOne() {
	if len(a.response.Choices) == 0 {
		a.response.Choice(0)
	}
	a.track()
}

// inOrder returns the choices by index. A stream mentions them in any order.
func (a *Attempt) inOrder() []*dialect.Choice {
	byIndex := func(a, b *dialect.Choice) int { return cmp.Compare(a.Index, b.Index) }
	choices := a.response.Choices
	if !slices.IsSortedFunc(choices, byIndex) {
		choices = slices.SortedFunc(slices.Values(choices), byIndex)
	}
	return choices
}

// context gives the rules the facts around the choices. closed says that the
// response ended properly.
func (a *Attempt) context(closed bool) normalize.Context {
	o, r := &a.options, &a.response
	in := normalize.Context{
		Closed: closed, Choices: len(r.Choices), OutputTokens: r.CapTokens, Cap: o.Cap,
		StopSequences: o.StopSequences, OwnWords: !o.API.Rewrites, Strict: o.Strict,
		FailMissing: o.FailMissing || r.SawPossibleError, TrustStop: o.TrustStop,
		ZeroUsage: r.SawZeroUsage && !r.HasUsage, Promised: o.Promise.Asked, Prefixed: o.Prefixed,
		NeedsEvidence: o.API.Rewrites && !o.InferMissing && a.stream.attempt != nil,
		Torn:          a.torn, AfterBareDone: o.AfterBareDone, CallOwed: o.CallOwed,
	}
	in.Cap = ending.ObeyedCap(&in, o.OtherCaps[:])
	if r.Error != nil {
		in.Error = a.classify(*r.Error)
	}
	return in
}

func (a *Attempt) classify(report normalize.Report) *normalize.Failure {
	report.Preset = a.options.Preset
	return normalize.Classify(report)
}

// resolve decides a choice's ending. A reason that was already sent is kept. If
// more output came after it and the new reason corrects it, the new one is sent too.
func (a *Attempt) resolve(c *dialect.Choice, in normalize.Context) normalize.Choice {
	facts, state := a.factsOf(c), a.stateOf(c)
	end := normalize.Resolve(facts, in)
	if state.outputAfterSent && ending.Corrects(end, state.end, in) {
		state.sent = false
	}
	if !state.sent {
		// Beside an error nothing is repaired, so a borrowed word stays where it is.
		state.end, state.owed = end, end.Word != "" && (in.Error == nil && !in.Torn || !facts.Borrowed)
		state.window = normalize.SuspectsWindow(facts, end, in)
	}
	return facts
}

// factsOf adds to a choice's facts those that take work to find. They matter only
// where it may have stopped with an answer.
func (a *Attempt) factsOf(c *dialect.Choice) normalize.Choice {
	facts, o := c.Facts(), &a.options
	facts.BlankText, facts.EndSeen = facts.BlankText && !o.Completes, a.response.EndSeen(c)
	if facts.Call || c.NoOutputExpected {
		return facts
	}
	if class := facts.Reason.Class(); class == normalize.Stop || class == normalize.None || class == normalize.ToolCalls {
		calls, _ := a.response.Leaked(c)
		facts.Leaked = calls != nil
		if o.Promise.Asked {
			facts.Promise = o.delivery(c)
		}
	}
	return facts
}

// judge ends every choice. If the caller must get an error in place of the
// response, refusal says for which ending.
func (a *Attempt) judge(in normalize.Context) (outcome normalize.Outcome, refusal string) {
	a.trackAtLeastOne()
	for _, c := range a.inOrder() {
		facts, end := a.resolve(c, in), a.stateOf(c).end
		if in.Error != nil {
			facts.Output = facts.Output || a.sawOutput // the error is the whole response's
		}
		judged, refuse := normalize.Judge(facts, end, in)
		if refuse && refusal == "" {
			outcome, refusal = judged, describe(end)
		}
		outcome = normalize.Worse(outcome, judged)
	}
	if cause, _ := outcome.Error.Cause(); cause == normalize.Unconfirmed {
		a.inferNothing()
	}
	return outcome, refusal
}

// inferNothing takes back the reasons that were inferred, so that a response in doubt passes as it came.
func (a *Attempt) inferNothing() {
	for i := range a.choices {
		if c := &a.choices[i]; c.end.Repairs&normalize.Inferred != 0 {
			c.end, c.owed = normalize.Ending{}, false
		}
	}
}

func describe(end normalize.Ending) string {
	if end.Word == "" {
		return "it has no finish reason"
	}
	return fmt.Sprintf("its finish reason is %.200q", end.Native)
}
