package relay

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/finishline/finishline/internal/dialect"
	"github.com/finishline/finishline/internal/ending"
	"github.com/finishline/finishline/normalize"
)

// judge holds the facts of one response, and has the rules decide its endings.
type judge struct {
	options    Options
	response   dialect.Response
	choices    []choice // by position in response.Choices
	streamed   bool
	sawOutput  bool
	disordered bool // the order of the events loses output
	torn       bool // some event did not parse

	finishedChoices   int
	outputAfterReason bool
}

// choice is where one choice's ending stands.
type choice struct {
	end     normalize.Ending
	repairs normalize.Repairs // those that concern where the reason stands
	carrier *dialect.Mark     // the mention that is to carry the reason
	owed    bool              // end is decided and is yet to be written
	window  bool              // the context window may be what ran out
	sent    bool              // a reason has gone to the caller

	misfit bool // its JSON has failed the check of [Attempt.CheckAnswers]

	hadReason       bool
	finished        bool // it has a reason, and no output since
	outputAfterSent bool
}

func (c *choice) hidCap() bool {
	return c.end.Repairs&normalize.Unmasked != 0 && c.end.Reason.Class() == normalize.Length
}

func (j *judge) stateOf(c *dialect.Choice) *choice { return &j.choices[c.Position] }

// track makes j.choices as long as the response's list.
func (j *judge) track() {
	for len(j.choices) < len(j.response.Choices) {
		j.choices = append(j.choices, choice{})
	}
}

// trackAtLeastOne gives a response that named no choice one to end and to count.
func (j *judge) trackAtLeastOne() {
	if len(j.response.Choices) == 0 {
		j.response.Choice(0)
	}
	j.track()
}

// inOrder returns the choices by index. A stream mentions them in any order.
func (j *judge) inOrder() []*dialect.Choice {
	byIndex := func(x, y *dialect.Choice) int { return cmp.Compare(x.Index, y.Index) }
	choices := j.response.Choices
	if !slices.IsSortedFunc(choices, byIndex) {
		choices = slices.SortedFunc(slices.Values(choices), byIndex)
	}
	return choices
}

// context gives the rules the facts around the choices. closed says that the
// response ended properly.
func (j *judge) context(closed bool) normalize.Context {
	o, r := &j.options, &j.response
	in := normalize.Context{
		Closed: closed, Choices: len(r.Choices), OutputTokens: r.CapTokens, Cap: o.Cap,
		StopSequences: o.StopSequences, OwnWords: !o.API.Rewrites, Strict: o.Strict,
		FailMissing: o.FailMissing || r.SawPossibleError, TrustStop: o.TrustStop,
		ZeroUsage: r.SawZeroUsage && !r.HasUsage, Promised: o.Promise.Asked, Prefixed: o.Prefixed,
		NeedsEvidence: o.API.Rewrites && !o.InferMissing && j.streamed,
		Torn:          j.torn, AfterBareDone: o.AfterBareDone, CallOwed: o.CallOwed, CallForced: o.CallForced, Disordered: j.disordered,
	}
	in.Cap = ending.ObeyedCap(&in, o.OtherCaps[:])
	if r.Error != nil {
		in.Error = j.classify(*r.Error)
	}
	return in
}

func (j *judge) classify(report normalize.Report) *normalize.Failure {
	report.Preset = j.options.Preset
	return normalize.Classify(report)
}

// resolve decides a choice's ending. A reason that was already sent is kept. If
// more output came after it and the new reason corrects it, the new one is sent too.
func (j *judge) resolve(c *dialect.Choice, in normalize.Context) normalize.Choice {
	facts, state := j.factsOf(c), j.stateOf(c)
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
func (j *judge) factsOf(c *dialect.Choice) normalize.Choice {
	facts, o := c.Facts(), &j.options
	facts.BlankText, facts.EndSeen = facts.BlankText && !o.Completes, j.response.EndSeen(c)
	if mayBeAnswer(c, facts) {
		calls, _ := j.response.Leaked(c)
		facts.Leaked = calls != nil
		if o.Promise.Asked {
			facts.Promise = j.delivery(c)
		}
	}
	return facts
}

// endChoices ends every choice. If the caller must get an error in place of the
// response, refusal says for which ending.
func (j *judge) endChoices(in normalize.Context) (outcome normalize.Outcome, refusal string) {
	j.trackAtLeastOne()
	for _, c := range j.inOrder() {
		facts, end := j.resolve(c, in), j.stateOf(c).end
		if in.Error != nil {
			facts.Output = facts.Output || j.sawOutput // the error is the whole response's
		}
		judged, refuse := normalize.Judge(facts, end, in)
		if refuse && refusal == "" {
			outcome, refusal = judged, describe(end)
		}
		outcome = normalize.Worse(outcome, judged)
	}
	if cause, _ := outcome.Error.Cause(); cause == normalize.Unconfirmed {
		j.inferNothing()
	}
	return outcome, refusal
}

// inferNothing takes back the reasons that were inferred, so that a response in doubt passes as it came.
func (j *judge) inferNothing() {
	for i := range j.choices {
		if c := &j.choices[i]; c.end.Repairs&normalize.Inferred != 0 {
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

// holdsCalls reports whether the response has some part of a call that has not left.
func (j *judge) holdsCalls() bool {
	begun := func(c *dialect.Choice) bool { return c.CallBegun }
	return j.options.Hold != normalize.HoldNone && slices.ContainsFunc(j.response.Choices, begun)
}

// liftable reports whether a choice ends in a leaked call that may be made a real one.
func (j *judge) liftable(c *dialect.Choice, in normalize.Context) bool {
	facts := j.factsOf(c)
	outcome, _ := normalize.Judge(facts, normalize.Resolve(facts, in), in)
	return ending.Liftable(facts, outcome)
}

func mayBeAnswer(c *dialect.Choice, facts normalize.Choice) bool {
	class := facts.Reason.Class()
	return !facts.Call && !c.NoOutputExpected && (class == normalize.Stop || class == normalize.None || class == normalize.ToolCalls)
}

// onlyChoice returns the response's choice if it has exactly one, or nil.
func (j *judge) onlyChoice() *dialect.Choice {
	if len(j.response.Choices) == 1 {
		return j.response.Choices[0]
	}
	return nil
}

// follow notes which choices a frame finishes, and which it opens again.
func (j *judge) follow(e *dialect.Event) {
	for i := range e.Marks {
		m := &e.Marks[i]
		state := j.stateOf(m.Choice)
		if m.Output && state.hadReason {
			j.outputAfterReason, state.outputAfterSent = true, state.sent
		}
		switch {
		case m.Ends && !state.finished:
			state.finished, state.hadReason = true, true
			j.finishedChoices++
		case m.Output && !m.Ends && state.finished:
			state.finished = false
			j.finishedChoices--
		}
	}
}

// finished reports whether every choice of a stream so far has its reason.
func (j *judge) finished() bool { return j.finishedChoices > 0 && j.finishedChoices == len(j.choices) }

// openChoices returns the choices that have no ending to send, and have sent none.
func (j *judge) openChoices() (open []*dialect.Choice) {
	for _, c := range j.response.Choices {
		if state := j.stateOf(c); !state.owed && (!state.sent || state.outputAfterSent) {
			open = append(open, c)
		}
	}
	return open
}
