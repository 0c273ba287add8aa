package probe

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/finishline/finishline/normalize"
)

// The verdicts. A way to continue that does not always join is one to avoid, and no fault.
const (
	ok        = "ok"
	fault     = "fault"
	avoid     = "avoid"
	notTested = "not tested"
)

// A finding is one row of the report. What its check names happened Seen times, Of those that could show it.
type finding struct {
	Check   string `json:"check"`
	Verdict string `json:"verdict"`
	Seen    int    `json:"seen"`
	Of      int    `json:"of"`
	Note    string `json:"note,omitempty"`
}

// A test says whether an answer can show a thing, and whether it does.
type test func(answer) (counts, seen bool)

// count applies a test to the answers that have an ending. sound is what the test sees at a sound
// provider. unprovoked is the note if no answer counts.
func count(check string, sound bool, answers []answer, unprovoked string, shows test) finding {
	f, problem := finding{Check: check, Verdict: ok}, ""
	for _, a := range answers {
		problem = cmp.Or(problem, a.problem)
		counts, seen := shows(a)
		if !counts && a.Error != nil { // it says more than that nothing was provoked
			unprovoked = a.Error.Message
		}
		if !counts || a.problem != "" {
			continue
		}
		f.Of++
		if seen {
			f.Seen++
		}
		if seen != sound {
			f.Verdict = fault
		}
	}
	if f.Of == 0 {
		f.Verdict, problem = notTested, cmp.Or(problem, unprovoked)
	}
	f.Note = problem
	return f
}

func (a answer) repaired(r normalize.Repairs) bool { return a.ending.Repairs&r != 0 }

func (a answer) hasCall() bool {
	return a.ending.Reason.Class() == normalize.ToolCalls && a.Error == nil
}

// uncut returns the answers that the probe did not cut.
func (s *survey) uncut() []answer {
	all := slices.Concat(s.plain, s.capped, s.calls, []answer{s.forced, s.refused})
	return slices.DeleteFunc(all, func(a answer) bool { return a.requests == 0 })
}

func (s *survey) reasons() finding {
	unknown := ""
	f := count("gives reasons", true, s.uncut(), "", func(a answer) (bool, bool) {
		if a.Error.Has(normalize.UnrecognizedEnding) {
			unknown = a.ending.Native
			return true, false
		}
		return true, a.ending.Reason.Class() != normalize.None && !a.repaired(normalize.Inferred)
	})
	if unknown != "" {
		f.Note = "an unknown word: " + s.printable(unknown)
	}
	return f
}

func (s *survey) usage() finding {
	return count("gives usage", true, s.uncut(), "", func(a answer) (bool, bool) {
		isEstimate := a.Error.Has(normalize.Cut, normalize.Unconfirmed, normalize.Torn) // of a response that stops short
		return true, a.InputTokens+a.OutputTokens > 0 && !isEstimate
	})
}

func (s *survey) caps() finding {
	return count("owns up to a cap", true, s.capped, "no answer was seen to end at its cap", func(a answer) (bool, bool) {
		return a.ending.Reason.Class() == normalize.Length && !a.repaired(normalize.Inferred), !a.repaired(normalize.Unmasked)
	})
}

// offered returns the answers in which the model was free to call a tool.
func (s *survey) offered() []answer {
	return slices.DeleteFunc(append(slices.Clone(s.calls), s.forced), func(a answer) bool { return a.requests == 0 })
}

func (s *survey) stopBesideCalls() finding {
	const check = "says stop beside calls"
	if !s.api.hasCallWord {
		return finding{Check: check, Verdict: notTested, Note: "the API has no other word"}
	}
	return count(check, false, s.offered(), "no call came with a reason", func(a answer) (bool, bool) {
		return a.hasCall() && !a.repaired(normalize.Inferred), a.repaired(normalize.Upgraded)
	})
}

func (s *survey) leaks() finding {
	return count("leaks calls", false, s.offered(), "the model made no call", func(a answer) (bool, bool) {
		leaked := a.Error.Has(normalize.LeakedCall)
		return leaked || a.hasCall(), leaked
	})
}

// toolChoice passes only if a call was seen both to be forced and to be forbidden.
func (s *survey) toolChoice() finding {
	f := count("obeys tool_choice", true, []answer{s.forced}, "no call was seen to be forced", func(a answer) (bool, bool) {
		return a.hasCall() || a.Error.Has(normalize.MissingToolCall), a.hasCall()
	})
	forbidden := count("", true, []answer{s.refused}, "no call was seen to be forbidden", func(a answer) (bool, bool) {
		return a.hasCall() || a.Status == normalize.Completed && s.calls[1].hasCall(), !a.hasCall()
	})
	f.Seen, f.Of = f.Seen+forbidden.Seen, f.Of+forbidden.Of
	switch {
	case f.Verdict == fault:
		f.Note = "a demanded call did not come"
	case forbidden.Verdict == fault:
		f.Verdict, f.Note = fault, "a forbidden call came"
	case f.Verdict == ok:
		f.Verdict, f.Note = forbidden.Verdict, forbidden.Note
	}
	return f
}

// joins counts the cut answers that were carried on. The call loop cannot tell a prefill
// from a fresh answer in other words, so its text must also equal that of the uncut stream.
func (s *survey) joins(method string, answers []answer) finding {
	f := finding{Check: method + " joins", Verdict: notTested}
	if answers == nil {
		f.Note = "the API is always continued by ask"
	}
	for _, a := range answers {
		refused := a.status == http.StatusBadRequest || a.status == http.StatusUnprocessableEntity
		switch {
		case a.cutAfter == 0:
			f.Note = cmp.Or(a.problem, "the text came in one piece")
		case a.requests < 2:
			f.Note = "not carried on: " + a.NotRecovered
		case a.prefilled != (method == "prefill"):
			f.Note = "signed reasoning rules it out"
		case refused:
			f.Of, f.Note = f.Of+1, fmt.Sprintf("the provider refuses it with HTTP %d", a.status)
		case a.status != http.StatusOK || a.Error.Has(normalize.Unavailable, normalize.Throttled):
			f.Note = "a continuation was throttled or failed"
		case a.Status != normalize.Completed || len(a.text) <= a.cutAfter:
			f.Of++
		case a.prefilled && !slices.Equal(strings.Fields(a.text), strings.Fields(s.plain[1].text)):
			f.Of, f.Note = f.Of+1, "the joined text differs from the uncut answer"
		default:
			f.Of, f.Seen = f.Of+1, f.Seen+1
		}
	}
	if f.Seen < f.Of {
		f.Verdict = avoid
	} else if f.Of > 0 {
		f.Verdict = ok
	}
	return f
}
