// Package relay carries one response from a provider to a caller, for every API:
// it has the adapter read the bytes, has package normalize decide, and splices
// in what must change. It knows no HTTP and no clock, so the proxy, the explain
// command and the tests all drive the same code.
package relay

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/jsonscan"
	"github.com/finishline/finishline/internal/schema"
	"github.com/finishline/finishline/internal/splice"
	"github.com/finishline/finishline/internal/usage"
	"github.com/finishline/finishline/normalize"
)

// Options describe the call that a response answers.
type Options struct {
	API         *dialect.API
	Vocabulary  normalize.Vocabulary
	FailMissing bool
	Strict      bool
	Inline      bool // put the invocation on the wire

	Cap           int64
	StopSequences bool
	Promise       dialect.Promise
	AsksUsage     bool  // the caller asked for a usage chunk
	DropUsage     bool  // the proxy did, so the caller must not see it
	Estimate      bool  // guess usage that the provider does not report
	RequestSize   int64 // to guess the input from

	MaxEvent                int
	Idle, Settle, Heartbeat time.Duration
}

// Report is how a call ended. It is valid only during [Owner.Settle].
type Report struct {
	Outcome  normalize.Outcome
	Endings  []normalize.Ending // one for each choice, by index
	Usage    usage.Tokens
	Answered bool // the model produced something

	// Withdrawn is for the owner to set, if it learns that the call was cancelled.
	Withdrawn bool
}

// Owner is whoever keeps the record of the call.
type Owner interface {
	// Settle is called exactly once, before the caller can see the response's end.
	Settle(*Report)
	// Invocation returns the settled record as JSON.
	Invocation() []byte
	// Identify fills in the id, model and time of an ending that the proxy makes.
	Identify(*dialect.Closing)
}

// Relay is the state of one response. It belongs to one goroutine, and can be
// used again after [Relay.Reset].
type Relay struct {
	Options
	owner    Owner
	response dialect.Response
	event    dialect.Event
	choices  []choice
	edits    splice.Edits
	stencil  stencil
	report   Report
	settled  bool
	stream
}

// choice is what the relay itself knows of a choice, by its position.
type choice struct {
	end      normalize.Ending
	repairs  normalize.Repairs // those that concern where the reason stands
	last     *dialect.Mark     // the mention that is to carry the reason
	place    bool              // end is decided and is yet to be written
	sent     bool              // a reason has gone to the caller for good
	ended    bool              // it has a reason, and no output since
	hadWord  bool
	reopened bool // output came after the reason was sent
}

// Reset readies r for a response, dropping all that it held of the last one.
func (r *Relay) Reset(options *Options, owner Owner) {
	r.keep(0, nil)
	r.Options, r.owner, r.settled, r.stream = *options, owner, false, stream{}
	r.response.Reset(options.Vocabulary, options.Promise.Asked)
	clear(r.event.Marks[:cap(r.event.Marks)])
	r.event.Reset()
	r.edits.Reset()
	r.stencil.reset()
	r.choices, r.report = r.choices[:0], Report{Endings: r.report.Endings[:0]}
}

// Settled reports whether the owner has been told how the call ended.
func (r *Relay) Settled() bool { return r.settled }

// HasOutput reports whether the model has produced output so far.
func (r *Relay) HasOutput() bool { return r.sawOutput }

// track makes r.choices as long as the response's list.
func (r *Relay) track() {
	for len(r.choices) < len(r.response.Choices) {
		r.choices = append(r.choices, choice{})
	}
}

// trackAtLeastOne gives a response that named no choice one to end and to count.
func (r *Relay) trackAtLeastOne() {
	if len(r.response.Choices) == 0 {
		r.response.Choice(0)
	}
	r.track()
}

// inOrder returns the tracked choices by index. A stream mentions them in any order.
func (r *Relay) inOrder() []*dialect.Choice {
	byIndex := func(a, b *dialect.Choice) int { return cmp.Compare(a.Index, b.Index) }
	choices := r.response.Choices[:len(r.choices)]
	if !slices.IsSortedFunc(choices, byIndex) {
		choices = slices.SortedFunc(slices.Values(choices), byIndex)
	}
	return choices
}

func (r *Relay) context(closed bool) normalize.Context {
	in := normalize.Context{
		Closed: closed, Choices: len(r.response.Choices), OutputTokens: r.response.CapTokens, Cap: r.Cap,
		StopSequences: r.StopSequences, OwnWords: !r.API.Rewrites, Strict: r.Strict,
		FailMissing: r.FailMissing || r.response.Doubtful,
	}
	if r.response.Error != nil {
		in.Error = normalize.Classify(*r.response.Error)
	}
	return in
}

// resolve decides a choice's ending. One that the caller has already stands,
// unless later output makes it wrong: then a reason that outranks it follows.
func (r *Relay) resolve(c *dialect.Choice, in normalize.Context) normalize.Choice {
	facts, state := c.Facts(), &r.choices[c.Position]
	end := normalize.Resolve(facts, in)
	corrects := end.Reason.Outranks(state.end.Reason) || !r.API.Rewrites && end.Word != state.end.Word
	if state.reopened && corrects {
		state.sent = false
	}
	if !state.sent {
		// Beside an error nothing is repaired, so a borrowed word stays where it is.
		state.end, state.place = end, end.Word != "" && (in.Error == nil || !facts.Borrowed)
	}
	return facts
}

// judge ends every choice. If the caller must get an error in place of the
// response, refused is the ending to name in it.
func (r *Relay) judge(closed bool) (outcome normalize.Outcome, refused *normalize.Ending) {
	r.trackAtLeastOne()
	in := r.context(closed)
	for _, c := range r.inOrder() {
		facts, end := r.resolve(c, in), &r.choices[c.Position].end
		if in.Error != nil {
			facts.Output = facts.Output || r.sawOutput // the error is the whole response's
		}
		if r.Promise.Asked && !c.Unasked && end.Reason.Class() == normalize.Stop {
			facts.Promise = r.delivery(c)
		}
		own, refuse := normalize.Judge(facts, *end, in)
		if refuse && refused == nil {
			outcome, refused = own, end
		}
		outcome = normalize.Worse(outcome, own)
	}
	return outcome, refused
}

func (r *Relay) delivery(c *dialect.Choice) normalize.Delivery {
	text, refused := c.Answer()
	switch {
	case text.Overflow:
		return normalize.JSONOversized
	case refused || len(text.Bytes) == 0:
		return normalize.JSONMissing
	}
	var syntax jsonscan.Validator
	syntax.Write(text.Bytes)
	if !syntax.Whole() || r.Promise.Schema != "" && !schema.Satisfied(text.Bytes, r.Promise.Schema, r.Promise.OpenAPI) {
		return normalize.JSONInvalid
	}
	return normalize.Delivered
}

// settle reports the call to its owner. complete says that the provider came to
// its own end, so that any usage it reported is final.
func (r *Relay) settle(outcome normalize.Outcome, complete bool) {
	if r.settled {
		return
	}
	r.settled = true
	report := &r.report
	report.Outcome, report.Usage = outcome, r.response.Usage
	report.Answered = r.sawOutput || r.response.Size > 0 || r.response.HasUsage || r.response.Pending
	for _, c := range r.inOrder() {
		end := r.choices[c.Position].end
		end.Repairs |= r.choices[c.Position].repairs
		report.Endings = append(report.Endings, end)
		report.Answered = report.Answered || end.Native != "" && r.response.Error == nil
	}
	if r.Estimate && report.Answered && !r.response.Pending && (!complete || !r.response.HasUsage) {
		report.Usage = r.estimate()
	}
	r.owner.Settle(report)
}

// estimate fills in the usage that the provider did not get to report.
func (r *Relay) estimate() usage.Tokens {
	t := r.response.Usage
	if t.Input == 0 {
		t.Input, t.Estimated = usage.Estimate(r.RequestSize), true
	}
	output := usage.Estimate(r.response.Size)
	if slices.ContainsFunc(r.response.Choices, func(c *dialect.Choice) bool { return c.AtCap() }) {
		output = max(output, r.Cap) // the provider has counted, and hidden reasoning with it
	}
	if output > t.Output {
		t.Output, t.Estimated = output, true
	}
	return t
}

// Fail settles a call that has no response to relay, or whose caller has left.
func (r *Relay) Fail(outcome normalize.Outcome) {
	r.dropEndings()
	r.settle(outcome, false)
}

// dropEndings forgets the reasons that the caller will never see.
func (r *Relay) dropEndings() {
	r.track()
	for i := range r.choices {
		if c := &r.choices[i]; !c.sent {
			c.end = normalize.Ending{}
		}
	}
}

// Problem returns the error that tells the caller of a failed or cancelled
// outcome. detail, if any, says more about the cause.
func (r *Relay) Problem(outcome normalize.Outcome, detail string) dialect.Problem {
	p := dialect.Problem{Status: http.StatusBadRequest, Code: "cancelled", Message: "the invocation was cancelled"}
	if failure := outcome.Error; failure != nil {
		p.Status, p.Code, p.Message = http.StatusBadGateway, failure.Code, failure.Message
	}
	if detail != "" {
		p.Message += ": " + detail
	}
	p.Invocation = r.owner.Invocation()
	return p
}

// describe says which ending a response was refused for.
func describe(end *normalize.Ending) string {
	if end.Word == "" {
		return "it has no finish reason"
	}
	return fmt.Sprintf("its finish reason is %.200q", end.Native)
}

// write puts a choice's ending on the mention that is to carry it.
func (r *Relay) write(m *dialect.Mark, state *choice) {
	end := state.end
	state.last, state.place, state.sent, state.reopened = nil, false, true, false
	if !r.API.Rewrites {
		if end.Repairs&normalize.Upgraded != 0 && r.API.ToolWord != "" {
			r.edits.SetText(m.Holder, r.API.ReasonKey, r.API.ToolWord)
		}
		return
	}
	if m.Reason.Text() != end.Word && (m.Reason.IsString() || m.Reason.Raw != end.Word) {
		r.edits.SetText(m.Holder, r.API.ReasonKey, end.Word)
	}
	changed := end.Word != m.Choice.Word || m.Choice.Native != "" && state.repairs&normalize.Moved != 0
	if changed && end.Native != "" && !m.Holder.Member(dialect.NativeKey).Filled() {
		r.edits.SetText(m.Holder, dialect.NativeKey, end.Native)
	}
}

// aim makes m the carrier of its choice's ending, if that needs one. Called on
// mentions in order, it leaves the last.
func (r *Relay) aim(m *dialect.Mark) {
	if state := &r.choices[m.Choice.Position]; state.place && (m.Ends || r.API.Rewrites) {
		state.last = m
	}
}
